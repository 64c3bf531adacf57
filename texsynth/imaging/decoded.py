"""A picture as the tasks compute on it. `Raster` is its lazy counterpart."""

from functools import cached_property
from typing import Self

import numpy as np

from texsynth.imaging.morphology import dilate
from texsynth.imaging.pictures import luma
from texsynth.imaging.pyramid import halve, halve_mask
from texsynth.runtime.threads import side_by_side


class Picture:
    """Float32 (H, W, C) pixels, which of them are `known`, and which are `usable` for copying."""

    def __init__(self, pixels: np.ndarray, known: np.ndarray, usable: np.ndarray | None = None):
        self.pixels, self.known = pixels, known
        self.usable = known if usable is None else usable

    @property
    def shape(self) -> tuple[int, int]:
        return self.known.shape

    @property
    def grey(self) -> np.ndarray:
        """The (H, W) brightness of grey or RGB pixels."""
        return luma(self.pixels)[..., 0]

    @cached_property
    def half(self) -> Self:
        """The next level of a pyramid. Unknown pixels must be zero."""

        def masks() -> tuple[np.ndarray, ...]:
            known, shares = halve_mask(self.known), halve(self.known).ravel()
            usable = known if self.usable is self.known else halve_mask(self.usable)
            # Only pixels beside the unknown took in zeros, and need their weight made up.
            edge = np.flatnonzero((shares > 0) & (shares < 1))
            return known, usable, edge, known.ravel()[edge] / shares[edge]

        pixels, (known, usable, edge, gains) = side_by_side(lambda: halve(self.pixels), masks)
        pixels.reshape(known.size, -1)[edge] *= gains[:, None]
        return type(self)(pixels, known, usable)

    @cached_property
    def clear(self) -> np.ndarray:
        """Where interpolation reads only usable pixels."""
        return ~dilate(~self.usable, 2)

    def at(self, level: int) -> Self:
        """Halved `level` times."""
        return self if level == 0 else self.half.at(level - 1)
