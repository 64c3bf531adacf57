"""What each quality setting spends."""

from dataclasses import dataclass

from texsynth.defaults import Quality


@dataclass(frozen=True)
class Effort:
    cores: int  # Of a hole that get repeats of their own, besides any as deep as the first.
    rings: tuple[int, ...]  # Widths of the ring around a core; each gives a layout, and they vote.
    offsets: int  # On each plane, that are judged.
    repeats: int  # That are aligned, and make a core's consensus.
    copies: int  # Of those, that compete for its mosaic and are resampled at full size.
    rounds: int  # Of search and vote on each level; the coarsest has one more.
    indexed_levels: int  # From the coarsest, that search the KD-tree.


EFFORTS: dict[Quality, Effort] = {
    "draft": Effort(
        cores=1, rings=(10,), offsets=40, repeats=8, copies=3, rounds=1, indexed_levels=1
    ),
    "standard": Effort(
        cores=5, rings=(10,), offsets=60, repeats=16, copies=8, rounds=2, indexed_levels=1
    ),
    "best": Effort(
        cores=6,
        rings=(10, 5, 18),
        offsets=200,
        repeats=28,
        copies=10,
        rounds=3,
        indexed_levels=2,
    ),
}
