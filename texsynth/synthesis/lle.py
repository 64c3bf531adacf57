"""How much each match of a patch counts: locally linear embedding (Roweis and Saul 2000)."""

import numpy as np

from texsynth.runtime.jit import kernel
from texsynth.runtime.simd import WIDTH, load, padded, splat, total
from texsynth.runtime.threads import in_bands
from texsynth.search.field import Field
from texsynth.search.ranking import Ranker, Target

_BAND_WINDOWS = 512


def lle_weights(ranker: Ranker, target: Target, field: Field, ridges: np.ndarray) -> np.ndarray:
    """The (n, k) shares, summing to 1, in which each patch's matches best add up to it.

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
    emphasis = np.sqrt(ranker.metric.sample_weights / channels).repeat(channels)
    emphasis = np.pad(emphasis, (0, padded(len(emphasis)) - len(emphasis)))
    terms = (field.gains, field.biases, ridges, emphasis)
    fits = tuple(np.ascontiguousarray(each, np.float32) for each in terms)
    in_bands(lambda *band: _solve(mine, theirs, fits, shares, *band), len(shares), _BAND_WINDOWS)
    return shares


@kernel
def _solve(
    mine: tuple, theirs: tuple, fits: tuple, shares: np.ndarray, start: int, stop: int
) -> None:
    (query, query_starts, query_offsets), (atlas, starts, offsets) = mine, theirs
    gains, biases, ridges, emphasis = fits
    most, length, channels, pitch = shares.shape[1], len(offsets), biases.shape[2], len(emphasis)
    window, gaps = np.empty(length, np.float32), np.zeros((most, pitch), np.float32)
    system, solution = np.empty((most, most + 1), np.float32), np.empty(most, np.float32)
    for n in range(start, stop):
        for i in range(length):
            window[i] = query[np.uint64(query_starts[n] + query_offsets[i])]
        count = 0
        while count < most and starts[n, count] >= 0:
            gain, first = gains[n, count], starts[n, count]
            for channel in range(channels):
                bias = biases[n, count, channel]
                for pixel in range(length // channels):
                    at = np.uint64(pixel * channels + channel)
                    value = gain * atlas[np.uint64(first + offsets[at])] + bias
                    gaps[count, at] = emphasis[at] * (value - window[at])
            count += 1
        for a in range(count):
            for b in range(a, count):
                sums = splat(0)
                for i in range(0, pitch, WIDTH):
                    sums = sums + load(gaps, a * pitch + i) * load(gaps, b * pitch + i)
                system[a, b] = total(sums)
            system[a, a] += ridges[n, a]
            system[a, count] = 1
        for a in range(count):  # Positive definite, so the upper half and no pivoting will do.
            for b in range(a + 1, count):
                factor = system[a, b] / system[a, a]
                for c in range(np.uint64(b), np.uint64(count + 1)):
                    system[b, c] -= factor * system[a, c]
        whole = np.float32(0)
        for a in range(count - 1, -1, -1):
            value = system[a, count]
            for b in range(a + 1, count):
                value -= system[a, b] * solution[b]
            solution[a] = value / system[a, a]
            whole += solution[a]
        for a in range(count):
            shares[n, a] = solution[a] / whole
