"""The paper's baselines, which read the windows one block at a time: all of them, or a sample."""

import numpy as np

from texsynth.errors import InputError
from texsynth.runtime.threads import parallel_map
from texsynth.subwindow.signals import Collection, Signal
from texsynth.subwindow.window import Window

_BLOCK = 2048  # Windows in one matrix product: enough for BLAS to reach its full speed.
_BLOCKS_AT_ONCE = 4  # Each holds a d×d product until it is added.

Block = tuple[np.ndarray, np.ndarray, np.ndarray]  # A view of windows, flat indices, weights.


def moments(
    centred: Collection, *, sampled: bool, seed: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance by O(nd²) products, which NumPy hands to BLAS's `syrk`."""
    random = None if seed is None else np.random.default_rng(seed)
    blocks: list[Block] = []
    for signal in centred.signals:
        weights = window_weights(signal, centred.window)
        chosen = np.flatnonzero(_sample(weights, centred.window, random) if sampled else weights)
        view = centred.window.view(signal.samples)
        for start in range(0, len(chosen), _BLOCK):
            blocks.append((view, chosen[start : start + _BLOCK], weights))
    if not blocks:
        raise InputError("no window lies wholly on pixels with weight: use method 'fft'")
    total, sums = 0.0, np.zeros(centred.dimension)
    scatter = np.zeros((centred.dimension, centred.dimension), centred.dtype)
    for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
        for weight, first, second in parallel_map(_sums, blocks[start : start + _BLOCKS_AT_ONCE]):
            total += weight
            sums += first
            scatter += second
    mean = (sums / total).astype(centred.dtype)
    scatter /= total
    scatter -= np.outer(mean, mean)
    return mean, scatter


def window_weights(signal: Signal, window: Window) -> np.ndarray:
    """The weight of each window's lightest pixel."""
    if signal.weights is None:
        return np.ones(window.positions(signal.samples.shape), bool)
    weights = signal.weights[..., None]
    for line in window.one_axis_at_a_time():
        weights = line.view(weights).min(axis=tuple(range(window.axes, 2 * window.axes)))
    return weights[..., 0]


def _sample(weights: np.ndarray, window: Window, random: np.random.Generator | None) -> np.ndarray:
    """A mask of one usable window in w²: those on a grid, or as many drawn at random."""
    chosen = np.zeros(weights.shape, bool)
    grid = tuple(slice(None, None, side) for side in window.size)
    chosen[grid] = weights[grid] > 0
    if random is not None:
        chosen[weights > 0] = random.permutation(chosen[weights > 0])
    return chosen


def _sums(block: Block) -> tuple[float, np.ndarray, np.ndarray]:
    view, indices, weights = block
    where = np.unravel_index(indices, weights.shape)
    windows = view[where].reshape(len(indices), -1)
    roots = np.sqrt(weights[where], dtype=windows.dtype)
    if weights.dtype != bool:
        windows *= roots[:, None]
    return float(weights[where].sum(dtype=float)), roots @ windows, windows.T @ windows
