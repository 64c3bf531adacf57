"""How much each of a window's matches should count."""

import numpy as np

from texsynth.runtime.jit import kernel
from texsynth.runtime.threads import in_bands
from texsynth.search.field import Field
from texsynth.search.ranking import Ranker, Target

_BAND_WINDOWS = 512


def mixing_shares(ranker: Ranker, target: Target, field: Field, ridges: np.ndarray) -> np.ndarray:
    """The (n, k) shares, summing to 1, in which each window's matches best add up to it.

    Notes
    -----
    Minimises ‖Σₖ cₖ·dₖ‖² + Σₖ ridgeₖ·cₖ², where dₖ is match k less the window. Matches that err
    in opposite ways cancel, which a plain average would leave to chance.
    """
    size, step = ranker.metric.size, ranker.metric.step
    channels, shares = target.guide.shape[2], np.zeros(field.errors.shape, np.float32)

    def offsets(guide: np.ndarray, step: int) -> np.ndarray:
        rows, columns, channel = np.mgrid[:size, :size, :channels]
        return ((rows * guide.shape[1] + columns) * step * channels + channel).ravel()

    def side(guide: np.ndarray, at: np.ndarray, step: int) -> tuple:
        starts = (at[..., 0].astype(np.int64) * guide.shape[1] + at[..., 1]) * channels
        return guide.ravel(), starts, offsets(guide, step)

    mine, theirs = (
        side(target.guide, field.grid.origins, 1),
        side(ranker.atlas.guide, field.matches, step),
    )
    fits = tuple(np.ascontiguousarray(a, np.float32) for a in (field.gains, field.biases, ridges))
    in_bands(lambda *band: _solve(mine, theirs, fits, shares, *band), len(shares), _BAND_WINDOWS)
    return shares


@kernel
def _solve(
    mine: tuple, theirs: tuple, fits: tuple, shares: np.ndarray, start: int, stop: int
) -> None:
    (query, query_starts, query_offsets), (atlas, starts, offsets) = mine, theirs
    gains, biases, ridges = fits
    most, length, channels = shares.shape[1], len(offsets), biases.shape[2]
    window, gaps = np.empty(length, np.float32), np.empty((length, most), np.float32)
    system, solution = np.empty((most, most + 1), np.float32), np.empty(most, np.float32)
    for n in range(start, stop):
        for i in range(length):
            window[i] = query[np.uint64(query_starts[n] + query_offsets[i])]
        count = 0
        while count < most and starts[n, count] >= 0:
            gain, first = gains[n, count], starts[n, count]
            for channel in range(channels):
                bias = biases[n, count, channel]
                for i in range(channel, length, channels):
                    gaps[i, count] = gain * atlas[np.uint64(first + offsets[i])] + bias - window[i]
            count += 1
        for a in range(count):
            for b in range(count):
                system[a, b] = 0
            for i in range(length):
                gap = gaps[i, a]
                for b in range(count):
                    system[a, b] += gap * gaps[i, b]
            system[a, a] += ridges[n, a] * length
            system[a, count] = 1
        for a in range(count):  # Positive definite, so elimination needs no pivoting.
            for b in range(a + 1, count):
                factor = system[b, a] / system[a, a]
                for c in range(count + 1):
                    system[b, c] -= factor * system[a, c]
        total = np.float32(0)
        for a in range(count - 1, -1, -1):
            value = system[a, count]
            for b in range(a + 1, count):
                value -= system[a, b] * solution[b]
            solution[a] = value / system[a, a]
            total += solution[a]
        for a in range(count):
            shares[n, a] = solution[a] / total
