"""What each quality setting spends."""

from dataclasses import dataclass

from texsynth.defaults import Quality

PATCH = 8  # Samples along the side of a patch; they lie closer together on each level.


@dataclass(frozen=True)
class Effort:
    proposals: int  # From the index, for each patch where a block overlaps its neighbours.
    seam_step: int  # Pixels between the places of a seam, on an example of up to about 640.


EFFORTS: dict[Quality, Effort] = {
    "draft": Effort(proposals=12, seam_step=5),
    "standard": Effort(proposals=32, seam_step=3),
    "best": Effort(proposals=128, seam_step=2),
}
