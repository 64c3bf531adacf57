"""Overlapping matches vote on each pixel of the result."""

import numpy as np

from texsynth.runtime.jit import kernel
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
    matches = field.matches[:, : weights.shape[1]] + rim
    weights = np.where(matches[..., 0] < 0, 0, weights).astype(np.float32)
    factors = weights if gains is None else (weights * gains).astype(np.float32)
    addends = np.zeros((len(weights), channels), np.float32)
    if biases is not None:
        addends[:] = np.einsum("nk,nkp->np", weights, biases)
    origins, totals = (grid.origins * zoom + rim).astype(np.int32), weights.sum(axis=1)
    tops, window = origins[:, 0].copy(), np.ascontiguousarray(window, np.float32)
    lines = np.ascontiguousarray(payload, np.float32).reshape(len(payload), -1)
    result = np.empty((height, width, channels), np.float32)

    def vote_band(start: int, stop: int) -> None:
        near = slice(*np.searchsorted(tops, [start - len(window) + 1, stop]))
        voters = (origins[near], matches[near], factors[near], addends[near], totals[near])
        _vote(lines, voters, window, start, result[start:stop].reshape(stop - start, -1))

    in_bands(vote_band, height, _BAND_ROWS)
    return result


@kernel
def _vote(
    payload: np.ndarray, voters: tuple, window: np.ndarray, start: int, band: np.ndarray
) -> None:
    origins, matches, factors, addends, totals = voters
    extent, channels, (rows, samples) = len(window), addends.shape[1], band.shape
    span = np.uint64(extent * channels)  # Unsigned indices let the inner loops be vectorised.
    spread, constant = np.empty((extent, extent * channels), np.float32), np.empty(span, np.float32)
    line, cover = np.empty(span, np.float32), np.zeros((rows, samples // channels), np.float32)
    for i in range(extent):
        for j in range(extent * channels):
            spread[i, j] = window[i, j // channels]
    for y in range(rows):
        for x in range(samples):
            band[y, x] = 0
    for voter in range(len(origins)):
        top, left = origins[voter, 0] - start, origins[voter, 1]
        column, first, total = np.uint64(left), np.uint64(left * channels), totals[voter]
        for j in range(extent):
            for channel in range(channels):
                constant[j * channels + channel] = addends[voter, channel]
        for i in range(max(-top, 0), min(extent, rows - top)):
            for j in range(span):
                line[j] = constant[j]
            for match in range(matches.shape[1]):
                factor = factors[voter, match]
                if factor != 0:
                    row, at = matches[voter, match, 0] + i, matches[voter, match, 1] * channels
                    for j in range(span):
                        line[j] += factor * payload[row, np.uint64(at) + j]
            for j in range(span):
                band[top + i, first + j] += spread[i, j] * line[j]
            for j in range(np.uint64(extent)):
                cover[top + i, column + j] += total * window[i, j]
    for y in range(rows):
        for x in range(samples // channels):
            share = np.float32(1) / cover[y, x] if cover[y, x] != 0 else np.float32(0)
            for channel in range(channels):
                band[y, x * channels + channel] *= share
