"""The imaging model: how a camera far away turns a sharp picture into a small one."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from texsynth.imaging.resample import Taps, apply_taps, cubic

MIN_SPREAD = -1 / 12 + 0.005  # A square pixel has a variance of 1/12, and cannot lose more.
MIN_NOISE = 0.2 / 255  # What rounding three channels to 8 bits leaves in their brightness.
_TABLE_STEP = 1 / 8  # Of the tabulated profile, in sharp pixels.
_NEGLIGIBLE = 2e-3  # Share of the profile's peak below which its tails are cut.


@dataclass(frozen=True)
class Degradation:
    """low = D·H·G·high + noise: warp by G, blur by H, and keep one pixel in `zoom` by D.

    Attributes
    ----------
    zoom
        Sharp pixels along the side of a small one.
    spread
        Variance of the lens's Gaussian blur, in small pixels squared. Below zero, the pixel
        gathers light from less than its own area, and the picture aliases more.
    crispness
        The pixel's profile, from 0 for a plain average to 1 for a bicubic reduction; beyond that,
        a picture that was sharpened.
    noise
        Standard deviation, where white is 1.
    """

    zoom: int
    spread: float = 0.0
    crispness: float = 0.0
    noise: float = 0.0

    @cached_property
    def profile(self) -> tuple[np.ndarray, np.ndarray]:
        """H along one axis, as (distance in sharp pixels, weight)."""
        sigma = self.zoom * np.sqrt(max(self.spread, 1e-8))
        width = self.zoom * np.sqrt(1 + 12 * np.clip(self.spread, MIN_SPREAD, 0))
        half = int((2 * self.zoom + 3 * sigma) / _TABLE_STEP)
        x = np.arange(-half, half + 1) * _TABLE_STEP
        average = np.clip((width + 1) / 2 - np.abs(x), 0, 1)
        pixel = average + self.crispness * (cubic(x / max(width, 1)) - average)
        weights = np.convolve(pixel, np.exp(-0.5 * (x / sigma) ** 2), "same")
        kept = np.abs(x) <= np.abs(x[np.abs(weights) > _NEGLIGIBLE * weights.max()]).max() + 0.25
        return x[kept], weights[kept]

    @property
    def blur(self) -> float:
        """The Gaussian that passes as much of a four-pixel period, as a σ in small pixels."""
        x, weights = self.profile
        frequency = 2 * np.pi / 4
        passed = weights @ np.cos(frequency * x / self.zoom) / weights.sum()
        return float(np.sqrt(2 * np.log(1 / np.clip(passed, 1e-6, 1))) / frequency)

    def blurred(self, high: np.ndarray) -> np.ndarray:
        """H·high: at [y, x], the small pixel whose top left corner is sharp pixel [y, x]."""
        return apply_taps(high, *(_taps(self, length, 1) for length in high.shape[:2]))

    def blurred_adjoint(self, image: np.ndarray) -> np.ndarray:
        """Hᵀ·image."""
        return apply_taps(image, *(_taps(self, n, 1).transposed() for n in image.shape[:2]))

    def reduced(self, high: np.ndarray) -> np.ndarray:
        """D·H·high."""
        return apply_taps(high, *(_taps(self, length, self.zoom) for length in high.shape[:2]))


@lru_cache(maxsize=32)
def _taps(degradation: Degradation, length: int, step: int) -> Taps:
    """H along one axis, at every `step`th pixel."""
    x, weights = degradation.profile
    centres = np.arange(0, length, step) + (degradation.zoom - 1) / 2
    return Taps.at(centres, lambda at: np.interp(at, x, weights, 0, 0), x[-1], length)


@dataclass(frozen=True, eq=False)
class Sampling:
    """D·G for a view from another position: bilinear samples of H·high, with the adjoint."""

    shape: tuple[int, ...]
    corners: np.ndarray  # (4, points): flat indices of the pixels around each point.
    shares: np.ndarray

    @classmethod
    def at(cls, points: np.ndarray, shape: tuple[int, ...]) -> "Sampling":
        """Each of (n, 2) `points` must have four pixels of a picture of `shape` around it."""
        (down, top), (across, left) = map(np.modf, points.T)
        first = top.astype(np.intp) * shape[1] + left.astype(np.intp)
        corners = first + np.array([0, 1, shape[1], shape[1] + 1])[:, None]
        shares = [y * x for y in (1 - down, down) for x in (1 - across, across)]
        return cls(shape[:2], corners, np.array(shares, np.float32))

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return (image.ravel()[self.corners] * self.shares).sum(axis=0)

    def adjoint(self, values: np.ndarray) -> np.ndarray:
        size = self.shape[0] * self.shape[1]
        sums = np.bincount(self.corners.ravel(), (self.shares * values).ravel(), size)
        return sums.astype(np.float32).reshape(self.shape)
