"""Many filters run over one signal, in any number of axes."""

import math

import numpy as np

from texsynth.fourier.tiles import Index, Tiling, box, cheapest_tiling, multiply_spectra, planes_of
from texsynth.fourier.transforms import aligned, plan, precision
from texsynth.runtime.threads import parallel_map


class FilterBank:
    """Filters (k, *window, C) that keep their spectra from one signal to the next.

    The response to a window is the sum of filter · (window − `centre`).

    Notes
    -----
    Two real filters travel as one complex filter, which halves the inverse transforms. FFTW writes
    their responses interleaved, which is already the (..., k) layout of the result.
    """

    def __init__(self, filters: np.ndarray, centre: np.ndarray | None = None) -> None:
        self._count, self._window, self._channels = (
            len(filters),
            filters.shape[1:-1],
            filters.shape[-1],
        )
        self._pairs = (self._count + 1) // 2
        even = np.zeros((2 * self._pairs, *filters.shape[1:]))
        even[: self._count] = filters
        paired = even[0::2] + 1j * even[1::2]
        self._planes = planes_of(paired)
        # The level comes off before the transform, so that a large mean costs no precision.
        centre = np.zeros(filters.shape[1:]) if centre is None else centre
        self._level = centre.reshape(-1, self._channels).mean(axis=0)
        self._bias = (paired * (centre - self._level)).reshape(self._pairs, -1).sum(axis=1)
        self._spectra: dict[tuple[Index, np.dtype], np.ndarray] = {}

    def correlate(self, signal: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """The responses (*positions, k) at every position where the window fits in (..., C)."""
        overlap = tuple(side - 1 for side in self._window)
        region = tuple(n - extra for n, extra in zip(signal.shape[:-1], overlap, strict=True))
        responses = (
            np.empty((*region, self._count), precision(signal.dtype)) if out is None else out
        )
        transforms = self._channels + self._pairs
        tiling = cheapest_tiling(region, overlap, transforms, self._channels * self._pairs)
        spectra = self._spectra_for(tiling.shape, np.result_type(responses, np.complex64))
        parallel_map(
            lambda origins: self._filter_tiles(signal, spectra, tiling, origins, responses),
            tiling.bands(),
        )
        return responses

    def _spectra_for(self, tile: Index, dtype: np.dtype) -> np.ndarray:
        if (tile, dtype) not in self._spectra:
            spectra = aligned((self._channels, self._pairs, *tile), dtype)

            def transform(channel: int) -> None:
                planes = spectra[channel]
                planes.fill(0)
                planes[:, *map(slice, self._window)] = self._planes[channel] / math.prod(tile)
                plan(planes, planes, range(1, planes.ndim), backward=True).execute()

            parallel_map(transform, range(self._channels))
            self._spectra[tile, dtype] = spectra.reshape(self._channels, self._pairs, -1)
        return self._spectra[tile, dtype]

    def _filter_tiles(
        self,
        signal: np.ndarray,
        spectra: np.ndarray,
        tiling: Tiling,
        origins: list[Index],
        responses: np.ndarray,
    ) -> None:
        axes = range(1, signal.ndim)
        tile = aligned((self._channels, *tiling.shape), spectra.dtype)
        products = aligned((self._pairs, *tiling.shape), spectra.dtype)
        filtered = aligned((*tiling.shape, self._pairs), spectra.dtype)
        forward = plan(tile, tile, axes)
        backward = plan(products, planes_of(filtered), axes, backward=True)
        flat_tile = tile.reshape(1, self._channels, -1)
        flat_products = products.reshape(1, self._pairs, -1)
        unpaired = filtered.view(responses.dtype)[..., : self._count]
        level = self._level.reshape(-1, *[1] * len(axes)).astype(tile.dtype)
        planes = planes_of(signal)
        for origin in origins:
            piece = planes[:, *box(origin, tiling.shape)]
            if piece.shape != tile.shape:
                tile[...] = level
            tile[*map(slice, piece.shape)] = piece
            tile -= level
            forward.execute()
            multiply_spectra(flat_tile, spectra, flat_products, False)
            flat_products[0, :, 0] -= self._bias
            backward.execute()
            target = responses[box(origin, tiling.core)]
            target[...] = unpaired[*map(slice, target.shape)]


def correlate(signal: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """Slide `filters` (k, *window, C) over `signal` (..., C), and return (*positions, k)."""
    return FilterBank(filters, np.zeros(filters.shape[1:], precision(signal.dtype))).correlate(
        signal
    )
