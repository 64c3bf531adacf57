"""Overlap-save tiles: FFTW is four times as fast, per sample, on tiles that stay in cache."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from texsynth.runtime.jit import kernel

Index = tuple[int, ...]

_LONGEST_CODELET = 128  # FFTW has straight-line code for powers of two up to this.
_TILE_OVERHEAD = 20_000  # The Python around one tile, in the units of `_transform_cost`.
_MOST_BANDS = 16  # Each band sets up its own buffers and plans.
_LEAST_BAND_COST = 600_000  # Less work than this does not repay a thread.


def _transform_cost(shape: Index) -> float:
    """Roughly the nanoseconds of one complex transform."""
    passes = sum(math.log2(side) * (1 if side <= _LONGEST_CODELET else 2) for side in shape)
    return math.prod(shape) * max(passes, 1) / 5


@dataclass(frozen=True)
class Tiling:
    """Tiles of one `shape`, whose leading `core` parts cover `region` without overlap."""

    region: Index
    shape: Index
    core: Index
    tile_cost: float

    @property
    def count(self) -> int:
        return math.prod(
            -(-side // core) for side, core in zip(self.region, self.core, strict=True)
        )

    def bands(self, multiple: int = 1, most: int = _MOST_BANDS) -> list[list[Index]]:
        """The tiles' origins in runs, each a thread's share and a `multiple` of tiles long."""
        origins = list(itertools.product(*map(range, [0] * len(self.core), self.region, self.core)))
        wanted = min(len(origins) * self.tile_cost / _LEAST_BAND_COST, most, _MOST_BANDS)
        count = 1 << int(math.log2(max(wanted, 1)))  # A power of two shares out evenly.
        run = multiple * math.ceil(len(origins) / (count * multiple))
        return [origins[start : start + run] for start in range(0, len(origins), run)]


@functools.lru_cache(maxsize=256)
def cheapest_tiling(region: Index, overlap: Index, per_tile: float, once: float) -> Tiling:
    """Choose the tile, given the transforms that each tile takes and those needed only once."""

    def sides(length: int, extra: int) -> list[int]:
        return [1 << n for n in range(extra.bit_length(), (length + extra - 1).bit_length() + 1)]

    def tiling(shape: Index) -> Tiling:
        core = tuple(side - extra for side, extra in zip(shape, overlap, strict=True))
        return Tiling(region, shape, core, per_tile * _transform_cost(shape) + _TILE_OVERHEAD)

    return min(
        map(tiling, itertools.product(*map(sides, region, overlap))),
        key=lambda tiles: tiles.count * tiles.tile_cost + once * _transform_cost(tiles.shape),
    )


def box(start: Sequence[int], size: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(first, first + length) for first, length in zip(start, size, strict=True))


def planes_of(signal: np.ndarray) -> np.ndarray:
    """A view with the channels moved from the last axis to the first."""
    return signal.transpose(-1, *range(signal.ndim - 1))


@kernel
def multiply_spectra(left: np.ndarray, right: np.ndarray, total: np.ndarray, add: bool) -> None:
    """A matrix product per frequency: total[i, j, f] (+)= Σ left[i, c, f] · right[c, j, f]."""
    for i in range(total.shape[0]):
        for j in range(total.shape[1]):
            for c in range(right.shape[0]):
                if add or c > 0:
                    for f in range(total.shape[2]):
                        total[i, j, f] += left[i, c, f] * right[c, j, f]
                else:
                    for f in range(total.shape[2]):
                        total[i, j, f] = left[i, c, f] * right[c, j, f]
