"""The true covariance at the cost of the paper's estimate. docs/subwindow.md derives it.

Window origins t fill an ny × nx box, and S[p, q] = Σₜ I(t + p) · I(t + q)ᵀ. Moving p and q together
by one pixel changes S only by the line of products that enters the box and the line that leaves. So
one FFT correlation starts every diagonal of S, and thin strips along the frame continue it.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texsynth.fourier import lagged_products
from texsynth.runtime.jit import kernel
from texsynth.runtime.threads import parallel_map
from texsynth.subwindow.estimate import half_of_lags
from texsynth.subwindow.signals import Collection

_BAND_ENTRIES = 1 << 17  # Entries of the matrix that repay a thread.
_MOST_BANDS = 8  # Each has its own set-up to pay for.
_PICTURES_AT_ONCE = 16  # Bounds the memory of sums that wait to be added.


class _Sums(NamedTuple):
    """What a picture adds to S, for an h × w window. Several pictures' sums add up."""

    windows: np.ndarray  # (d,): Σₜ I(t + p).
    starts: np.ndarray  # [dy, dx, a, b]: S[p, p + (dy, dx)], for the p furthest up and left.
    column_steps: np.ndarray  # [dy, (px, a), (qx, b)]: the change as (0, px), (dy, qx) move right.
    row_steps: np.ndarray  # [py, a, qy, qx, b]: the change as (py, 0), (qy, qx) move down.


def moments(centred: Collection) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of the windows of centred pictures or 1-D signals."""
    height, width = (*centred.window.size, 1)[:2]
    parts = [each.samples[phase] for each in centred.signals for phase in centred.window.phases()]
    pictures = [part.reshape(len(part), -1, centred.channels) for part in parts if part.size]
    pictures = [part for part in pictures if part.shape[0] >= height and part.shape[1] >= width]
    count = sum((part.shape[0] - height + 1) * (part.shape[1] - width + 1) for part in pictures)
    sums = _sums(pictures[0], height, width)
    for first in range(1, len(pictures), _PICTURES_AT_ONCE):
        group = pictures[first : first + _PICTURES_AT_ONCE]
        for other in parallel_map(lambda picture: _sums(picture, height, width), group):
            for total, term in zip(sums, other, strict=True):
                total += term
    corners = np.concatenate([_corners(picture, height, width) for picture in pictures])

    mean = (sums.windows / count).astype(centred.dtype)
    matrix = np.empty((len(mean), len(mean)), centred.dtype)
    bands = int(np.clip(matrix.size // _BAND_ENTRIES, 1, _MOST_BANDS))
    scale = centred.dtype.type(1 / count)
    parallel_map(
        lambda band: _walk_diagonals(*sums[1:], corners, scale, mean, matrix, band, bands),
        range(bands),
    )
    return mean, matrix


def _sums(picture: np.ndarray, height: int, width: int) -> _Sums:
    picture = np.ascontiguousarray(picture)
    rows, channels = len(picture) - height + 1, picture.shape[2]
    columns = picture.shape[1] - width + 1
    right = _column_products(picture[:, columns:], height)
    left = _column_products(picture[:, : width - 1], height)
    starts = lagged_products(picture[:rows], picture, half_of_lags((height, width)))
    # That correlation ran along whole rows: take off the pairs that begin right of the box.
    beyond = right.reshape(height, width - 1, channels, width - 1, channels)
    for x in range(width - 1):
        starts[:, width - 1 - x : 2 * width - 2 - x] -= beyond[:, x].swapaxes(1, 2)
    row_steps = _row_products(picture[rows:], width) - _row_products(picture[: height - 1], width)
    return _Sums(_window_sums(picture, height, width), starts, right - left, row_steps)


def _column_products(strip: np.ndarray, height: int) -> np.ndarray:
    """[dy, i, j] = Σ over y < ny of strip[y, i] · strip[y + dy, j]; i and j run over (x, C)."""
    lines = np.ascontiguousarray(strip).reshape(len(strip), -1)
    shifted = sliding_window_view(lines, len(lines) - height + 1, axis=0)
    return shifted[0] @ shifted.swapaxes(1, 2)


def _row_products(strip: np.ndarray, width: int) -> np.ndarray:
    """[y, a, z, dx, b] = Σ over x < nx of strip[y, x, a] · strip[z, x + dx, b]."""
    rows, columns, channels = strip.shape
    lines = np.ascontiguousarray(strip.swapaxes(0, 1)).reshape(columns, rows * channels)
    products = _column_products(lines, width).reshape(width, rows, channels, rows, channels)
    return np.ascontiguousarray(products.transpose(1, 2, 3, 0, 4))


def _window_sums(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    """Σₜ I(t + p) for each p, by running sums down and then across."""
    sums = picture
    for side in (height, width):
        count = len(sums) - side + 1
        first = sums[:count].sum(axis=0, keepdims=True, dtype=float)
        steps = np.subtract(sums[count:], sums[: side - 1], dtype=float)
        sums = np.concatenate([first, steps]).cumsum(axis=0).swapaxes(0, 1)
    return sums.ravel()


def _corners(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    """The four corners (4, h − 1, (w − 1)·C), whose products count as +, −, +, −."""
    top, bottom = picture[: height - 1], picture[len(picture) - height + 1 :]
    left, right = slice(width - 1), slice(picture.shape[1] - width + 1, None)
    corners = np.stack([top[:, left], top[:, right], bottom[:, right], bottom[:, left]])
    return corners.reshape(4, height - 1, (width - 1) * picture.shape[2])


@kernel
def _walk_diagonals(
    starts: np.ndarray,
    column_steps: np.ndarray,
    row_steps: np.ndarray,
    corners: np.ndarray,
    scale: float,
    mean: np.ndarray,
    matrix: np.ndarray,
    first: int,
    stride: int,
) -> None:
    """Fill the blocks (py, py + dy) of the covariance, and their mirrors, for every `stride`th dy.

    `starts` and `column_steps` are carried down from block to block, in place.
    """
    height, channels = starts.shape[0], starts.shape[2]
    width = (starts.shape[1] + 1) // 2
    side, inner = width * channels, (width - 1) * channels
    block = np.empty((side, side), matrix.dtype)
    for dy in range(first, height, stride):
        start, steps = starts[dy], column_steps[dy]
        for py in range(height - dy):
            qy = py + dy
            for x in range(width):
                for a in range(channels):
                    for b in range(channels):
                        block[a, x * channels + b] = start[width - 1 + x, a, b]
                        block[x * channels + a, b] = start[width - 1 - x, a, b]
            for i in range(inner):
                before, after, step = block[i], block[i + channels, channels:], steps[i]
                for j in range(inner):
                    after[j] = before[j] + step[j]

            our_mean, their_mean = mean[py * side :], mean[qy * side :]
            for i in range(side):
                line, target, level = block[i], matrix[py * side + i, qy * side :], our_mean[i]
                for j in range(side):
                    line[j] = line[j] * scale - level * their_mean[j]
                for j in range(side):
                    target[j] = line[j]
            for j in range(side):
                target = matrix[qy * side + j, py * side :]
                for i in range(side if dy > 0 else j):
                    target[i] = block[i, j]

            if qy == height - 1:
                break
            for x in range(width):
                for a in range(channels):
                    for b in range(channels):
                        start[width - 1 + x, a, b] += row_steps[py, a, qy, x, b]
                        if x > 0:
                            start[width - 1 - x, a, b] += row_steps[qy, b, py, x, a]
            for corner in range(0, len(corners), 2):
                added, removed = corners[corner, qy], corners[corner + 1, qy]
                for i in range(inner):
                    step, gain, loss = steps[i], corners[corner, py, i], corners[corner + 1, py, i]
                    for j in range(inner):
                        step[j] += gain * added[j] - loss * removed[j]
