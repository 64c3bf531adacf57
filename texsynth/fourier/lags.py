"""Cross-correlation of every pair of channels, at short lags only."""

import functools
import math

import numpy as np

from texsynth.fourier.tiles import Index, Tiling, box, cheapest_tiling, multiply_spectra, planes_of
from texsynth.fourier.transforms import aligned, plan, precision
from texsynth.runtime.threads import parallel_map

_HELD_AT_ONCE = 1 << 24  # Numbers in all the bands' cross-spectra, which grow as channels².


def lagged_products(first: np.ndarray, second: np.ndarray, lags: tuple[range, ...]) -> np.ndarray:
    """The table [*v, a, b] = Σₜ first[t, a] · second[t + v, b], for each v in the box `lags`.

    Both signals are (..., C), and zero outside their bounds. Each range must include zero.

    Notes
    -----
    The tiles' cross-spectra are added up, so one small inverse transform serves a signal of any
    size. Two tiles travel as one complex tile: the real part of the result is the sum of theirs.
    """
    channels, overlap = first.shape[-1], tuple(len(span) - 1 for span in lags)
    tiling = cheapest_tiling(first.shape[:-1], overlap, channels, channels**2)
    start = tuple(span.start for span in lags)
    work = functools.partial(_cross_spectra, planes_of(first), planes_of(second), start, tiling)
    most = _HELD_AT_ONCE // (channels**2 * math.prod(tiling.shape))
    total, *others = parallel_map(work, tiling.bands(multiple=2, most=most))
    for other in others:
        total += other
    plan(total, total, range(2, total.ndim), backward=True).execute()
    table = total.real[:, :, *(slice(len(span)) for span in lags)]
    return np.divide(
        table.transpose(*range(2, total.ndim), 0, 1), math.prod(tiling.shape), order="C"
    )


def _cross_spectra(
    first: np.ndarray, second: np.ndarray, start: Index, tiling: Tiling, origins: list[Index]
) -> np.ndarray:
    channels, dtype = len(first), np.result_type(precision(first.dtype), np.complex64)
    tiles = aligned((2, channels, *tiling.shape), dtype)
    total = aligned((channels, channels, *tiling.shape), dtype)
    cores, surrounds = tiles
    forward = plan(tiles, tiles, range(2, tiles.ndim))
    for pair in range(0, len(origins), 2):
        tiles.fill(0)
        for origin, part in zip(origins[pair : pair + 2], (tiles.real, tiles.imag), strict=False):
            _copy(first, origin, tiling.core, part[0])
            _copy(second, tuple(map(sum, zip(origin, start, strict=True))), tiling.shape, part[1])
        forward.execute()
        np.conjugate(cores, out=cores)
        multiply_spectra(
            cores.reshape(channels, 1, -1),
            surrounds.reshape(1, channels, -1),
            total.reshape(channels, channels, -1),
            pair > 0,
        )
    return total


def _copy(planes: np.ndarray, origin: Index, size: Index, tile: np.ndarray) -> None:
    """Copy what `planes` has of the box at `origin`, which may hang over any edge."""
    inside = (slice(max(at, 0), max(at + n, 0)) for at, n in zip(origin, size, strict=True))
    piece = planes[:, *inside]
    tile[:, *box([max(-at, 0) for at in origin], piece.shape[1:])] = piece
