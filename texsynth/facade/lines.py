"""The rows or the columns of blocks on a canvas, and how each stands to the lattice."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Lines:
    """Lines of blocks `extent` wide, at `origins` along an axis."""

    axis: int
    extent: int
    period: float  # Of the lattice along the axis, or 0.
    lap: int  # The length of the canvas if it wraps on the axis, or 0.
    origins: np.ndarray
    ideals: np.ndarray  # For each line, a place in the example that is in phase with it.
    pinned: np.ndarray  # Whether it lies within a picture that is kept in place.

    def around(self, kept: slice) -> Self:
        """In phase with an example that is kept in place over this span of the axis."""
        ideals, room = self.origins - float(kept.start), kept.stop - kept.start - self.extent
        pinned = (ideals >= 0) & (ideals <= room)
        if self.lap and self.period:
            # The kept picture cannot be stretched, so the new lines share out the difference.
            slip = self.lap - round(self.lap / self.period) * self.period
            ideals += (ideals < 0) * self.lap
            ideals -= slip * np.clip((ideals - room) / (self.lap - room), 0, 1)
        return replace(self, ideals=ideals, pinned=pinned)

    @property
    def waves(self) -> np.ndarray:
        """How far each line is from the pinned ones, or from the first."""
        numbers = np.arange(len(self.origins))
        first, last = numbers[self.pinned][[0, -1]] if self.pinned.any() else (0, 0)
        return np.maximum(first - numbers, numbers - last).clip(0)
