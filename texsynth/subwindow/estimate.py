"""The paper's estimate: covariance as a function of the lag between two samples (3 to 5)."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texsynth.runtime.threads import parallel_map
from texsynth.subwindow.signals import Collection, Signal
from texsynth.subwindow.window import Window

Lags = tuple[range, ...]
Correlator = Callable[[np.ndarray, np.ndarray, Lags], np.ndarray]

_ROUNDING = 16  # An FFT's error is below this many epsilons of its largest sum.


def half_of_lags(size: tuple[int, ...]) -> Lags:
    """The lags within a window that do not point up. Symmetry gives the others."""
    return (range(size[0]), *(range(1 - side, side) for side in size[1:]))


def moments(centred: Collection, correlator: Correlator) -> tuple[np.ndarray, np.ndarray]:
    """C(v) = Σₜ WI(t) · WI(t + v) / Σₜ W(t) · W(t + v), for weights W and a centred picture I.

    The samples of `centred` are overwritten.
    """
    size = centred.window.size
    sums = parallel_map(lambda signal: _sums(signal, centred.window, correlator), centred.signals)
    products, pairs = (np.sum(terms, axis=0, dtype=float) for terms in zip(*sums, strict=True))
    seen = pairs > _ROUNDING * np.finfo(centred.dtype).eps * pairs.max()
    table = np.divide(products, pairs, out=np.zeros_like(products), where=seen)
    return np.zeros(centred.dimension), _matrix_from(table.astype(centred.dtype), size)


def _sums(signal: Signal, window: Window, correlator: Correlator) -> tuple[np.ndarray, np.ndarray]:
    """The formula's numerator and denominator for each lag."""
    lags = half_of_lags(window.size)

    def autocorrelation(values: np.ndarray) -> np.ndarray:
        stack = _repacked(values, window)
        return correlator(stack, stack, (range(1), *lags))[0]

    if signal.weights is None:
        axes = zip(signal.samples.shape, window.step, lags, strict=False)
        counts = (length - step * np.abs(span) for length, step, span in axes)
        pairs = np.prod(np.meshgrid(*counts, indexing="ij"), axis=0)
        return autocorrelation(signal.samples), pairs[..., None, None]
    weights = signal.weights[..., None]
    weighted = np.multiply(signal.samples, weights, out=signal.samples)  # Saves a copy's memory.
    return autocorrelation(weighted), autocorrelation(weights)


def _repacked(values: np.ndarray, window: Window) -> np.ndarray:
    """The sub-images (4.1) along a new first axis, padded with zeros to one shape."""
    parts = [values[phase] for phase in window.phases()]
    if len(parts) == 1:
        return values[None]
    stack = np.zeros((len(parts), *parts[0].shape), values.dtype)
    for layer, part in zip(stack, parts, strict=True):
        layer[*map(slice, part.shape)] = part
    return stack


def _matrix_from(half: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Entry [(p, a), (q, b)] of the matrix is entry [q − p, a, b] of the table."""
    axes = tuple(range(len(size)))
    mirrored = np.flip(half, axes).swapaxes(-1, -2)
    table = np.concatenate([mirrored[:-1], (mirrored[-1:] + half[:1]) / 2, half[1:]])
    by_channel = np.ascontiguousarray(np.moveaxis(table, -2, 0))  # So that long runs are copied.
    rows = sliding_window_view(by_channel, size, axis=tuple(axis + 1 for axis in axes))  # type: ignore[call-overload]
    rows = np.moveaxis(rows, (0, len(size) + 1), (len(size), -1))
    dimension = np.prod(size) * half.shape[-1]
    return np.flip(rows, axes).copy().reshape(dimension, dimension)


def summed_products(first: np.ndarray, second: np.ndarray, lags: Lags) -> np.ndarray:
    """The table of `fourier.lagged_products`, one lag at a time: the paper's O(nd) method."""
    # With zeros after each row, a lag is a plain offset into the flattened picture.
    padding = [*((0, span.stop - 1) for span in lags), (0, 0)]
    padded = np.pad(first, padding)
    left = padded.reshape(-1, first.shape[-1])
    right = np.pad(second, padding).reshape(left.shape)
    strides = np.cumprod([1, *padded.shape[-2:0:-1]])[::-1]

    def product(lag: tuple[int, ...]) -> np.ndarray:
        offset = int(strides @ lag)
        ahead, behind = max(offset, 0), max(-offset, 0)
        return left[behind : len(left) - ahead].T @ right[ahead : len(left) - behind]

    table = np.array(parallel_map(product, itertools.product(*lags)))
    return table.reshape(*map(len, lags), *table.shape[1:])
