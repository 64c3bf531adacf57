"""What each quality level spends."""

from dataclasses import dataclass

from texsynth.defaults import Quality


@dataclass(frozen=True)
class Pass:
    """One search and vote, with windows of `size` small pixels that lie `stride` apart."""

    size: int
    stride: int
    keep: int  # Matches that vote for each window.
    rounds: int  # Of trying the neighbours' matches.
    leaves: int = 0  # Of the KD-tree; with none, the pass starts from the matches of the last.


@dataclass(frozen=True)
class Effort:
    passes: tuple[Pass, ...]
    example_pixels: int  # Taken from the sources for a result of the usual size.
    mirrored: bool
    components: int
    shapes: int  # Filters of the regression, each learnt from about `lessons` windows.
    lessons: int
    smoothing: int  # Steps of the edge-keeping diffusion.


EFFORTS: dict[Quality, Effort] = {
    "draft": Effort((Pass(6, 3, 2, 1, leaves=1),), 400_000, False, 8, 2, 2000, 0),
    "standard": Effort(
        (Pass(8, 2, 6, 2, leaves=3), Pass(5, 2, 6, 1, leaves=2)),
        600_000,
        False,
        10,
        12,
        2000,
        3,
    ),
    "best": Effort(
        (Pass(6, 1, 8, 1, leaves=4), Pass(9, 2, 8, 1), Pass(4, 1, 8, 1, leaves=2)),
        1_000_000,
        True,
        16,
        32,
        3000,
        4,
    ),
}
