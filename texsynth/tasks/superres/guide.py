"""What super-resolution matches, and what it copies."""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.degradation import Degradation
from texsynth.imaging.pictures import luma
from texsynth.imaging.resample import Taps, apply_taps, cubic, resize
from texsynth.search.ranking import Metric

_MAX_GAIN = 2.0  # The same window in sun and in shade.
_LOW_CONTRAST = 0.05  # Fainter windows hardly have their gain fitted: it would fit noise.
_MEAN_WEIGHT = 0.03  # Just enough to prefer wall for wall and glass for glass.
_TAPER = 2.5  # The vote takes mostly a window's middle, so that must match best.
_WHITENING = 0.7  # Share of the four neighbours' mean that is taken off each sample,
_WHITENING_NOISE = 0.01  # and the noise at which that share is halved.
_SLOPE_PITCH = 8  # Small pixels: slower changes than this are left out of the detail.


@dataclass(frozen=True)
class Guide:
    """What is matched.

    By default it is brightness on the small grid, with its slopes played down, since the finest
    wrinkles say most about what is missing. In an example, such a window is every `zoom`th pixel
    of the blurred picture (the paper's sub-sampled window), which offers every phase. With
    `window`, it is that many enlarged pixels in colour, as in the paper's figure 7.
    """

    degradation: Degradation
    window: int | None = None

    @property
    def zoom(self) -> int:
        return self.degradation.zoom

    @property
    def density(self) -> int:
        """Samples along the side of a small pixel."""
        return self.zoom if self.window else 1

    def metric(self, size: int) -> Metric:
        step = self.zoom // self.density
        return Metric(size, step, _MEAN_WEIGHT, _MAX_GAIN, _LOW_CONTRAST, _TAPER)

    def of_target(self, low: np.ndarray) -> np.ndarray:
        if self.window:
            return resize(low, (low.shape[0] * self.density, low.shape[1] * self.density))
        return self._whitened(luma(low), 1)

    def of_example(self, crop: Picture) -> Picture:
        zoom, blurred = self.zoom, self.degradation.blurred(crop.pixels)
        if not self.window:
            return Picture(self._whitened(blurred, zoom), crop.known)
        taps = (
            Taps.at(np.arange(n) - (zoom - 1) / 2, lambda x: cubic(x / zoom), 2 * zoom, n)
            for n in blurred.shape[:2]
        )
        return Picture(apply_taps(blurred, *taps), crop.known)

    def _whitened(self, grey: np.ndarray, step: int) -> np.ndarray:
        padded = np.pad(grey, ((step, step), (step, step), (0, 0)), "symmetric")
        around = padded[: -2 * step, step:-step] + padded[2 * step :, step:-step]
        around += padded[step:-step, : -2 * step]
        around += padded[step:-step, 2 * step :]
        around *= -_WHITENING / (1 + (self.degradation.noise / _WHITENING_NOISE) ** 2) / 4
        return np.add(grey, around, out=around)


def without_slopes(grey: np.ndarray, zoom: int) -> np.ndarray:
    """Sharp pixels less the slow changes, which the target knows better."""
    coarse = resize(grey, tuple(max(side // (_SLOPE_PITCH * zoom), 1) for side in grey.shape[:2]))
    return grey - resize(coarse, grey.shape)
