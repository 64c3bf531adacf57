"""What each quality level spends."""

from dataclasses import dataclass

from texsynth.defaults import Quality


@dataclass(frozen=True)
class Pass:
    """One search and vote, with windows of `size` small pixels that lie `stride` apart."""

    size: int
    stride: int
    keep: int  # Matches that vote for each patch.
    rounds: int  # Of trying the neighbours' matches.
    leaves: int  # Of the KD-tree, visited by each patch.


@dataclass(frozen=True)
class Effort:
    passes: tuple[Pass, ...]
    example_pixels: int  # Taken from the sources for a result of the usual size.
    phases: int  # Of the examples' small grid that are indexed, along each axis; at least.
    components: int
    shapes: int  # Filters of the regression.
    mirrored: bool = False  # Add a mirror image of each example.
    self_examples: bool = False  # Add a first result, reduced, to the examples.
    grain: float = 0.6  # Share of the best matches' grain that is restored; with 0, no finishing.
    colour: bool = True  # Take real detail in colour, and not only in brightness.


EFFORTS: dict[Quality, Effort] = {
    "draft": Effort(
        (Pass(8, 4, keep=2, rounds=2, leaves=2),),
        example_pixels=300_000,
        phases=1,
        components=8,
        shapes=2,
        grain=0,
        colour=False,
    ),
    "standard": Effort(
        (Pass(8, 2, keep=7, rounds=3, leaves=5), Pass(5, 2, keep=8, rounds=1, leaves=4)),
        example_pixels=600_000,
        phases=2,
        components=10,
        shapes=12,
    ),
    "best": Effort(
        (Pass(9, 2, keep=10, rounds=4, leaves=12), Pass(5, 1, keep=8, rounds=1, leaves=6)),
        example_pixels=1_000_000,
        phases=2,
        components=12,
        shapes=24,
        mirrored=True,
        self_examples=True,
        grain=0.8,  # More matches average more of it away.
    ),
}
