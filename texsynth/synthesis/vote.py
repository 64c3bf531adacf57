"""Overlapping matches vote on each pixel of the result."""

import numpy as np

from texsynth.runtime.jit import kernel
from texsynth.runtime.simd import WIDTH, load, padded, splat, store
from texsynth.runtime.threads import in_bands
from texsynth.search.field import Field

_BAND_ROWS = 32
_TAPER_FLOOR = 1e-6  # A pixel on the frame has only the rim of one window to go by.


def taper(extent: int, power: float = 1.0) -> np.ndarray:
    """Weights that fall from a window's centre to its rim; a higher `power` blends less."""
    profile = np.sin(np.pi * (np.arange(extent) + 0.5) / extent) ** (2 * power) + _TAPER_FLOOR
    return np.outer(profile, profile).astype(np.float32)


def vote(
    field: Field,
    payload: np.ndarray,
    weights: np.ndarray,
    window: np.ndarray,
    *,
    gains: np.ndarray | None = None,
    biases: np.ndarray | None = None,
) -> np.ndarray:
    """Each pixel's weighted mean of gain · payload + bias, over the matches that cover it.

    Parameters
    ----------
    field
        Its grid, times its zoom, gives the result's size. Pixels that no match covers are 0.
    payload
        Float32 (H, W, P), aligned with the atlas that was searched.
    weights, gains, biases
        (n, k), (n, k) and (n, k, P), for the best k matches of each window.
    window
        Square weights within a window, such as a `taper`; if smaller, only its middle votes.
    """
    grid, zoom, channels = field.grid, field.zoom, payload.shape[2]
    height, width = ((lines[-1] + grid.extent) * zoom for lines in (grid.rows, grid.columns))
    rim = int(grid.extent * zoom - len(window)) // 2
    rows, columns = field.matches[:, : weights.shape[1]].transpose(2, 0, 1) + rim
    starts = np.maximum((rows * np.int64(payload.shape[1]) + columns) * channels, 0)
    weights = np.where(rows < 0, 0, weights).astype(np.float32)
    factors = weights if gains is None else (weights * gains).astype(np.float32)
    addends = np.zeros((len(weights), channels), np.float32)
    if biases is not None:
        addends[:] = np.einsum("nk,nkp->np", weights, biases)
    origins, totals = (grid.origins * zoom + rim).astype(np.int32), weights.sum(axis=1)
    tops, extent = origins[:, 0].copy(), len(window)
    # The window for each sample and for each pixel, in whole vectors.
    windows = tuple(
        np.pad(np.float32(window).repeat(n, axis=1), [(0, 0), (0, padded(extent * n) - extent * n)])
        for n in (channels, 1)
    )
    samples, line = np.require(payload, np.float32, ["C", "W"]).ravel(), payload[0].size
    if starts.max(initial=0) + (extent - 1) * line + windows[0].shape[1] > samples.size:
        samples = np.pad(samples, (0, WIDTH))  # The last window is read in whole vectors too.
    result = np.empty((height, width, channels), np.float32)

    def vote_band(start: int, stop: int) -> None:
        near = slice(*np.searchsorted(tops, [start - extent + 1, stop]))
        voters = (
            origins[near],
            np.ascontiguousarray(starts[near]),
            factors[near],
            addends[near],
            totals[near],
        )
        _vote((samples, line), voters, windows, start, result[start:stop])

    in_bands(vote_band, height, _BAND_ROWS)
    return result


def vote_best(
    field: Field, payload: np.ndarray, window: np.ndarray, most_bias: float
) -> np.ndarray:
    """Each window's best match votes, relit by up to `most_bias` in the matched channels."""
    biases = np.zeros((len(field.matches), 1, payload.shape[2]), np.float32)
    biases[..., : field.biases.shape[2]] = np.clip(field.biases[:, :1], -most_bias, most_bias)
    return vote(field, payload, np.ones(biases.shape[:2]), window, biases=biases)


@kernel
def _vote(lines: tuple, voters: tuple, windows: tuple, start: int, band: np.ndarray) -> None:
    origins, starts, factors, addends, totals = voters
    (spread, window), (rows, width, channels) = windows, band.shape
    (extent, span), pitch = spread.shape, width + WIDTH
    sums, cover = (
        np.zeros((rows, pitch * channels), np.float32),
        np.zeros((rows, pitch), np.float32),
    )
    (payload, line), constant = lines, np.zeros(span, np.float32)
    for voter in range(len(origins)):
        top, left, total = origins[voter, 0] - start, origins[voter, 1], splat(totals[voter])
        for j in range(extent):
            for channel in range(channels):
                constant[j * channels + channel] = addends[voter, channel]
        for i in range(max(-top, 0), min(extent, rows - top)):
            corner = (top + i) * pitch + left
            for j in range(0, span, WIDTH):
                mixed, at = load(constant, j), corner * channels + j
                for match in range(starts.shape[1]):
                    values = load(payload, starts[voter, match] + i * line + j)
                    mixed = mixed + splat(factors[voter, match]) * values
                store(sums, at, load(sums, at) + load(spread, i * span + j) * mixed)
            for j in range(0, extent, WIDTH):
                weights = total * load(window, i * window.shape[1] + j)
                store(cover, corner + j, load(cover, corner + j) + weights)
    for y in range(rows):
        for x in range(width):
            share = np.float32(1) / cover[y, x] if cover[y, x] != 0 else np.float32(0)
            for channel in range(channels):
                band[y, x, channel] = sums[y, x * channels + channel] * share
