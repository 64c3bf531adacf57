"""Giving one picture the light of another: overall, and along a seam."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.pyramid import halve_mask, spread
from texsynth.imaging.warp import sample


@dataclass(frozen=True, eq=False)
class Exposure:
    """A gain and a bias for each channel."""

    gain: np.ndarray
    bias: np.ndarray

    @classmethod
    def between(cls, given: np.ndarray, wanted: np.ndarray) -> Self:
        """What gives (n, C) colours the mean and the spread of those at the same places."""
        given, wanted = given.astype(float), wanted.astype(float)
        gain = (wanted.std(axis=0) + 1e-6) / (given.std(axis=0) + 1e-6)
        bias = wanted.mean(axis=0) - gain * given.mean(axis=0)
        return cls(gain.astype(np.float32), bias.astype(np.float32))

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        return self.gain * pixels + self.bias


def seam_correction(
    steps: np.ndarray,
    rim: np.ndarray,
    region: np.ndarray,
    most: float,
    settled: np.ndarray | None = None,
) -> np.ndarray:
    """Smooth values for the pixels of `region` that take up the `steps` on the pixels of `rim`.

    They fall to 0 where `settled`. A step much over `most` is another object, not another light,
    and is left as it is. The membrane is solved at half size, and pixels go in reading order.
    """
    shape = tuple(-(-side // 2) for side in rim.shape)
    cells = tuple(axis // 2 for axis in np.divmod(np.flatnonzero(rim), rim.shape[1]))
    sums, counts = np.zeros((*shape, steps.shape[1]), np.float32), np.zeros(shape, np.float32)
    np.add.at(counts, cells, np.float32(1))
    squares = (steps * steps).mean(axis=1, keepdims=True)
    np.add.at(sums, cells, steps / (1 + squares / most**2) / counts[cells][:, None])
    fixed = counts > 0 if settled is None else (counts > 0) | halve_mask(settled)
    rows, columns = np.divmod(np.flatnonzero(region), region.shape[1])
    return sample(spread(sums, fixed[..., None]), rows / 2 - 0.25, columns / 2 - 0.25)
