"""Separable filtering and resizing of float32 (H, W, C) pictures, with exact adjoints."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from texsynth.runtime.jit import kernel
from texsynth.runtime.simd import WIDTH, load, splat, store, transpose
from texsynth.runtime.threads import in_bands

Edge = Literal["mirror", "wrap"]
Profile = Callable[[np.ndarray], np.ndarray]

_BAND_SAMPLES = 1 << 17  # Enough work to repay handing a band to a thread.
_GAUSSIAN_REACH = 3.0  # Standard deviations; 0.3% of the weight lies beyond.


def cubic(distance: np.ndarray) -> np.ndarray:
    """The Catmull-Rom profile of bicubic resampling; zero beyond 2."""
    x = np.abs(distance)
    return np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, -0.5 * (x - 1) * (x - 2) ** 2 * (x < 2))


def lanczos(distance: np.ndarray) -> np.ndarray:
    """Keeps more of the finest detail than `cubic` does; zero beyond 3."""
    return np.sinc(distance) * np.sinc(distance / 3) * (np.abs(distance) < 3)


@dataclass(frozen=True)
class Taps:
    """A banded matrix along one axis: output i = Σⱼ weights[i, j] · input[indices[i, j]]."""

    indices: np.ndarray
    weights: np.ndarray
    length: int  # Of the input.

    @classmethod
    def at(
        cls, centres: np.ndarray, profile: Profile, reach: float, length: int, edge: Edge = "mirror"
    ) -> Self:
        """Average the input under `profile`, out to `reach` pixels from each of `centres`."""
        first = np.floor(centres - reach).astype(np.int64) + 1
        indices = first[:, None] + np.arange(max(int(np.ceil(2 * reach)), 1))
        weights = profile(indices - centres[:, None])
        weights = weights / weights.sum(axis=1, keepdims=True)
        if edge == "mirror":
            indices = np.minimum(indices % (2 * length), (-1 - indices) % (2 * length))
        return cls((indices % length).astype(np.uint32), weights.astype(np.float32), length)

    @classmethod
    @functools.lru_cache(maxsize=64)
    def resizing(cls, length: int, new_length: int, edge: Edge = "mirror") -> Self:
        """Bicubic, widened against aliasing when it shrinks."""
        step = length / new_length
        width, centres = max(step, 1.0), (np.arange(new_length) + 0.5) * step - 0.5
        return cls.at(centres, lambda x: cubic(x / width), 2 * width, length, edge)

    @classmethod
    @functools.lru_cache(maxsize=64)
    def gaussian(cls, length: int, sigma: float, edge: Edge = "mirror") -> Self:
        reach = np.ceil(_GAUSSIAN_REACH * sigma) + 0.5
        centres, spread = np.arange(length, dtype=float), max(sigma, 1e-3)
        return cls.at(centres, lambda x: np.exp(-0.5 * (x / spread) ** 2), reach, length, edge)

    @property
    def nearest(self) -> np.ndarray:
        """The input that counts most for each output."""
        return self.indices[np.arange(len(self.indices)), self.weights.argmax(axis=1)]

    def transposed(self) -> Self:
        """The adjoint."""
        order = np.argsort(self.indices, axis=None, kind="stable")
        rows = self.indices.ravel()[order]
        slots = np.arange(rows.size) - np.searchsorted(rows, rows)
        indices = np.zeros((self.length, slots.max() + 1), np.uint32)
        weights = np.zeros(indices.shape, np.float32)
        indices[rows, slots] = order // self.indices.shape[1]
        weights[rows, slots] = self.weights.ravel()[order]
        return type(self)(indices, weights, len(self.indices))


def apply_taps(image: np.ndarray, down: Taps, across: Taps) -> np.ndarray:
    """Filter an (H, W) or (H, W, C) picture down its columns and across its rows."""
    pixels = np.require(np.atleast_3d(image), np.float32, ["C", "W"])
    shape = (len(down.indices), len(across.indices))
    result = np.empty((*shape, pixels.shape[2]), np.float32)
    tables = (down.indices, down.weights, across.indices, across.weights)
    block = _BLOCK * max(shape[1], across.length) * pixels.shape[2]
    band = _BLOCK * (_BAND_SAMPLES // block + 1)
    in_bands(lambda start, stop: _filter(pixels, *tables, result, start, stop), shape[0], band)
    return result.reshape(shape + image.shape[2:])


def resize(image: np.ndarray, shape: tuple[int, ...], edge: Edge = "mirror") -> np.ndarray:
    """Bicubic resizing to `shape` (rows, columns)."""
    return apply_taps(image, *(Taps.resizing(image.shape[i], shape[i], edge) for i in (0, 1)))


def blur(image: np.ndarray, sigma: float, edge: Edge = "mirror") -> np.ndarray:
    """Gaussian blur."""
    return apply_taps(image, *(Taps.gaussian(length, sigma, edge) for length in image.shape[:2]))


_BLOCK = 2 * WIDTH  # Rows filtered together, so that the pass across them is vectorised too.


@kernel
def _filter(
    image: np.ndarray,
    rows: np.ndarray,
    row_weights: np.ndarray,
    columns: np.ndarray,
    column_weights: np.ndarray,
    result: np.ndarray,
    start: int,
    stop: int,
) -> None:
    height, width, channels = image.shape
    length, whole = width * channels, width * channels // WIDTH * WIDTH
    new_length = len(columns) * channels
    lines, results = image.reshape(height, length), result.reshape(len(result), new_length)
    pitch = (max(length, new_length) + WIDTH - 1) // WIDTH * WIDTH
    block, turned = np.zeros((_BLOCK, pitch), np.float32), np.empty((pitch, _BLOCK), np.float32)
    filtered = np.zeros((pitch, _BLOCK), np.float32)
    for top in range(start, stop, _BLOCK):
        count = min(_BLOCK, stop - top)
        for i in range(count):
            sources, weights = rows[top + i], row_weights[top + i]
            for x in range(0, whole, WIDTH):
                sums = splat(0)
                for tap in range(len(sources)):
                    sums = sums + splat(weights[tap]) * load(image, sources[tap] * length + x)
                store(block, i * pitch + x, sums)
            for x in range(whole, length):
                block[i, x] = 0
                for tap in range(len(sources)):
                    block[i, x] += weights[tap] * lines[sources[tap], x]
        for x in range(0, length, WIDTH):
            for i in range(0, _BLOCK, WIDTH):
                transpose(block, i, x, turned)
        for x in range(len(columns)):
            for j in range(0, channels * _BLOCK, _BLOCK):
                upper = lower = splat(0)
                for tap in range(columns.shape[1]):
                    at = columns[x, tap] * channels * _BLOCK + j
                    upper = upper + splat(column_weights[x, tap]) * load(turned, at)
                    lower = lower + splat(column_weights[x, tap]) * load(turned, at + WIDTH)
                store(filtered, x * channels * _BLOCK + j, upper)
                store(filtered, x * channels * _BLOCK + j + WIDTH, lower)
        for x in range(0, new_length, WIDTH):
            for i in range(0, _BLOCK, WIDTH):
                transpose(filtered, x, i, block)
        for i in range(count):
            for x in range(new_length):
                results[top + i, x] = block[i, x]
