"""What each quality setting spends."""

from dataclasses import dataclass

from texsynth.defaults import Quality


@dataclass(frozen=True)
class Effort:
    parts: int  # Of a hole that get repeats of their own, besides any as deep as the first.
    rings: tuple[int, ...]  # Widths of the ring around a part; each gives a layout, and they vote.
    peaks: int  # Of each correlation that are judged.
    pieces: int  # Of the ring around a part that are also searched for on their own.
    repeats: int  # That compete for a part.
    copies: int  # Of those, that are resampled at full size.
    rounds: int  # Of search and vote on each level; the coarsest has one more.
    indexed_levels: int  # From the coarsest, that search the KD-tree.


EFFORTS: dict[Quality, Effort] = {
    "draft": Effort(
        parts=1, rings=(10,), peaks=40, pieces=2, repeats=5, copies=3, rounds=1, indexed_levels=1
    ),
    "standard": Effort(
        parts=5, rings=(10,), peaks=60, pieces=6, repeats=10, copies=8, rounds=2, indexed_levels=1
    ),
    "best": Effort(
        parts=6,
        rings=(10, 5, 18),
        peaks=200,
        pieces=16,
        repeats=18,
        copies=10,
        rounds=3,
        indexed_levels=2,
    ),
}
