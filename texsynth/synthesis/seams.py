"""Choosing one of several aligned layers at each pixel, so that they change where they agree."""

import numpy as np

from texsynth.runtime.jit import kernel

_SWEEPS = 4  # Forwards and back; more hardly moves a seam.
_FLOOR = 0.03  # Added to a clash that pays tolls, since unlike stones can have one colour.
_BLIND = 0.08  # The clash assumed where one of two layers is missing.


def choose_layers(
    layers: np.ndarray,
    present: np.ndarray,
    costs: np.ndarray,
    free: np.ndarray,
    tolls: np.ndarray | None = None,
) -> np.ndarray:
    """The (H, W) labels that about minimise the pixels' costs plus the clashes along the seams.

    `layers` is (H, W, n, C), and `present` and `costs` are (H, W, n). A change of layer between
    two `free` pixels costs the difference of the layers at both (Kwatra et al. 2003). The solver
    is sequential tree-reweighted message passing (Kolmogorov 2006). With (H, W, n) `tolls`, each
    difference is multiplied by the sum of the two layers' tolls.
    """
    tolls = None if tolls is None else tolls[free]
    layers, present, costs, free = (
        np.pad(array, [(1, 1)] * 2 + [(0, 0)] * (array.ndim - 2))
        for array in (layers.astype(np.float32), present, costs.astype(np.float32), free)
    )
    pixels, count, width = np.flatnonzero(free), costs.shape[2], free.shape[1]
    numbers = np.full(free.size, -1)
    numbers[pixels] = np.arange(len(pixels))
    layers, present, costs = (
        array.reshape(free.size, *array.shape[2:]).take(pixels, axis=0)
        for array in (layers, present, costs)
    )
    clashes = np.empty((len(pixels), count, count), np.float32)
    _measure_clashes(layers, present, clashes)
    if tolls is not None:
        clashes += _FLOOR * (1 - np.eye(count, dtype=np.float32))
        clashes *= tolls[:, :, None] + tolls[:, None]
    beside = numbers[pixels[:, None] + [-width, -1, 1, width]]
    inbox = np.zeros((len(pixels), 4, count), np.float32)
    _pass_messages(costs, clashes, beside, inbox)
    labels = np.zeros(free.shape, np.intp)
    labels.ravel()[pixels] = _read_labels(costs, clashes, beside, inbox)
    return labels[1:-1, 1:-1]


@kernel
def _measure_clashes(layers: np.ndarray, present: np.ndarray, clashes: np.ndarray) -> None:
    pixels, count, channels = layers.shape
    for p in range(pixels):
        for a in range(count):
            clashes[p, a, a] = 0
            for b in range(a):
                squares = np.float32(0)
                for channel in range(channels):
                    squares += (layers[p, a, channel] - layers[p, b, channel]) ** 2
                clash = np.sqrt(squares / channels) if present[p, a] and present[p, b] else _BLIND
                clashes[p, a, b] = clashes[p, b, a] = clash


@kernel
def _pass_messages(
    costs: np.ndarray, clashes: np.ndarray, beside: np.ndarray, inbox: np.ndarray
) -> None:
    """`inbox[p, side]` is the message from pixel `beside[p, side]`, for which p is on 3 - side."""
    pixels, count = costs.shape
    own = np.empty(count, np.float32)
    for sweep in range(2 * _SWEEPS):
        backwards = sweep % 2
        for i in range(pixels):
            p = pixels - 1 - i if backwards else i
            for side in range(2 - 2 * backwards, 4 - 2 * backwards):
                q, least = beside[p, side], np.float32(np.inf)
                if q < 0:
                    continue
                for a in range(count):
                    heard = inbox[p, 0, a] + inbox[p, 1, a] + inbox[p, 2, a] + inbox[p, 3, a]
                    own[a] = np.float32(0.5) * (costs[p, a] + heard) - inbox[p, side, a]
                    least = min(least, own[a])
                for b in range(count):
                    message = own[b]
                    for a in range(count):
                        message = min(message, own[a] + clashes[p, b, a] + clashes[q, b, a])
                    inbox[q, 3 - side, b] = message - least


@kernel
def _read_labels(
    costs: np.ndarray, clashes: np.ndarray, beside: np.ndarray, inbox: np.ndarray
) -> np.ndarray:
    """In reading order, each pixel suits the labels before it and the messages from after it."""
    labels = np.empty(len(costs), np.int64)
    for p in range(len(costs)):
        least, labels[p] = np.float32(np.inf), 0
        for a in range(costs.shape[1]):
            cost = costs[p, a] + inbox[p, 2, a] + inbox[p, 3, a]
            for side in range(2):
                q = beside[p, side]
                if q >= 0:
                    cost += clashes[p, a, labels[q]] + clashes[q, a, labels[q]]
            if cost < least:
                least, labels[p] = cost, a
    return labels
