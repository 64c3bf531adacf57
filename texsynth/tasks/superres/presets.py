"""What each quality level spends."""

from dataclasses import dataclass

from texsynth.defaults import Quality
from texsynth.search.match import Search


@dataclass(frozen=True)
class Pass:
    """One search and vote, with patches of `size` small pixels that lie `stride` apart."""

    size: int
    stride: int
    search: Search
    phases: int = 2  # Of the exemplars' small grid that are indexed, along each axis; at least.
    components: int = 10
    mirrored: bool = False  # Add a mirror image of each exemplar,
    reductions: tuple[float, ...] = ()  # and copies this small: near repeats then teach far ones.


@dataclass(frozen=True)
class Effort:
    exemplars: Pass
    exemplar_pixels: int  # Taken from the sources for a result of the usual size.
    repeats: tuple[Pass, ...] = ()  # Searches of the result so far.
    turns: int = 1  # Of a tile, that the network averages; with none, the plain vote stands.
    seed: int = 0


_REPEATS = Pass(5, 2, Search(7, 8, 4, 2, 2), reductions=(0.78,))
_THOROUGH = Pass(5, 1, Search(8, 12, 8, 3, 2), mirrored=True, reductions=(0.85, 0.7, 0.5))
EFFORTS: dict[Quality, Effort] = {
    "draft": Effort(Pass(8, 4, Search(2, 2, 2, 2, 2), phases=1, components=8), 300_000),
    "standard": Effort(Pass(8, 2, Search(7, 7, 5, 3, 2)), 600_000, (_REPEATS,)),
    "best": Effort(
        Pass(8, 2, Search(10, 10, 12, 4, 2), components=12, mirrored=True),
        1_000_000,
        (_REPEATS, _THOROUGH),
        turns=8,
    ),
}
