"""What each quality setting spends."""

from dataclasses import dataclass

from texsynth.defaults import Quality

PATCH = 8  # Samples along the side of a patch; they lie closer together on each level.


@dataclass(frozen=True)
class Effort:
    proposals: int  # From the index, for each patch where a block overlaps its neighbours.
    seam_samples: int  # Along a block's side, on which seams are placed...
    seam_step: int  # ...though no closer than this, unless a block is tiny.


EFFORTS: dict[Quality, Effort] = {
    "draft": Effort(proposals=12, seam_samples=16, seam_step=5),
    "standard": Effort(proposals=32, seam_samples=32, seam_step=3),
    "best": Effort(proposals=128, seam_samples=48, seam_step=2),
}
