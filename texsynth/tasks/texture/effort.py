"""What each quality setting spends."""

from dataclasses import dataclass

from texsynth.defaults import Quality


@dataclass(frozen=True)
class Effort:
    trials: int  # Places in the examples that are tried for each block.
    rounds: int  # Of search and vote at each window size but the smallest.
    indexed_levels: int  # From the largest windows, that search the KD-tree.
    seam_samples: int  # Along a block's side, on which seams are placed...
    seam_step: int  # ...though no closer than this, unless a block is tiny.


EFFORTS: dict[Quality, Effort] = {
    "draft": Effort(trials=120, rounds=1, indexed_levels=1, seam_samples=16, seam_step=5),
    "standard": Effort(trials=320, rounds=1, indexed_levels=1, seam_samples=32, seam_step=3),
    "best": Effort(trials=2400, rounds=3, indexed_levels=2, seam_samples=48, seam_step=2),
}
