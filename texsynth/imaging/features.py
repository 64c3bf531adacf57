"""Blobs at every scale, each described by its gradients, after Lowe (2004).

scikit-image's SIFT takes no mask, and importing it costs more than a whole super-resolution.
"""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.resample import blur
from texsynth.imaging.warp import sample

_LAYERS = 3  # To an octave.
_FIRST_SIGMA = 1.0  # Finer than Lowe's 1.6, since targets are small.
_MIN_SIDE = 16  # Of an octave that can still hold a blob's surroundings.
_MIN_RESPONSE = 0.002  # Half a grey level.
_PIXELS_EACH = 60  # Blobs any denser are mostly noise.
_SAMPLES = 12  # Along a descriptor's side, 1.1 σ apart.
_CELLS, _DIRECTIONS = 4, 8  # As Lowe has them.
_CAP = 0.25  # On one entry of a unit descriptor, so that no single edge rules it.


@dataclass(frozen=True, eq=False)
class Features:
    """Each blob's (row, column), its σ, and a unit vector for each turn that was asked for."""

    points: np.ndarray
    sizes: np.ndarray
    descriptors: np.ndarray  # (turns, blobs, length)


def find_features(
    grey: np.ndarray, known: np.ndarray, most: int, turns: tuple[float, ...] = (0.0,)
) -> Features:
    """Up to about `most` blobs, described as if the picture were turned by each angle."""
    most = min(most, grey.size // _PIXELS_EACH)
    sigmas = _FIRST_SIGMA * 2 ** (np.arange(_LAYERS + 3) / _LAYERS)
    length = _CELLS**2 * _DIRECTIONS
    points, sizes = [np.empty((0, 2))], [np.empty(0)]
    descriptors = [np.empty((len(turns), 0, length), np.float32)]
    layers, pitch = [blur(grey, 0.85 * _FIRST_SIGMA)], 1
    while min(layers[0].shape) >= _MIN_SIDE:
        for added in np.sqrt(np.diff(sigmas**2)):
            layers.append(blur(layers[-1], added))
        responses = np.diff(layers, axis=0)
        for i in range(1, _LAYERS + 1):
            at = _peaks(responses[i - 1 : i + 2], known[::pitch, ::pitch], most // (6 * pitch) + 20)
            points.append(at * pitch)
            sizes.append(np.full(len(at), sigmas[i] * pitch))
            descriptors.append(np.array([_describe(layers[i], at, sigmas[i], t) for t in turns]))
        layers, pitch = [layers[_LAYERS][::2, ::2]], 2 * pitch
    return Features(np.concatenate(points), np.concatenate(sizes), np.hstack(descriptors))


def _peaks(responses: np.ndarray, known: np.ndarray, most: int) -> np.ndarray:
    """The strongest points of the middle layer that top their neighbours, between pixels."""
    strength = np.abs(responses)
    around = strength.max(axis=0)
    around = np.maximum(np.maximum(around[:-2], around[2:]), around[1:-1])
    around = np.maximum(np.maximum(around[:, :-2], around[:, 2:]), around[:, 1:-1])
    middle = strength[1, 1:-1, 1:-1]
    y, x = np.nonzero((middle >= around) & (middle > _MIN_RESPONSE) & known[1:-1, 1:-1])
    best = np.argsort(-middle[y, x], kind="stable")[:most]
    y, x, layer = y[best] + 1, x[best] + 1, strength[1]
    down = _summit(layer[y - 1, x], layer[y, x], layer[y + 1, x])
    across = _summit(layer[y, x - 1], layer[y, x], layer[y, x + 1])
    return np.stack([y + down, x + across], axis=1)


def _summit(before: np.ndarray, at: np.ndarray, after: np.ndarray) -> np.ndarray:
    return 0.5 * (after - before) / np.maximum(2 * at - before - after, 1e-9)


def _describe(layer: np.ndarray, points: np.ndarray, sigma: float, turn: float) -> np.ndarray:
    steps = 1.1 * sigma * (np.arange(_SAMPLES + 2) - (_SAMPLES + 1) / 2)
    grid = (steps[:, None] + 1j * steps) * np.exp(1j * turn)
    rows, columns = points.T[..., None, None]
    patches = sample(layer, rows + grid.real, columns + grid.imag)
    down = patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]
    across = patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2]
    angles = np.arange(_DIRECTIONS, dtype=np.float32)[:, None, None, None] * np.float32(
        2 * np.pi / _DIRECTIONS
    )
    # Only gradients within 45° of a direction count towards it.
    along = np.cos(angles) * down + np.sin(angles) * across - np.hypot(down, across) * 0.7
    cells = (np.arange(_SAMPLES) + 0.5) * _CELLS / _SAMPLES - 0.5
    tents = np.maximum(1 - np.abs(cells[:, None] - np.arange(_CELLS)), 0).astype(np.float32)
    pooled = np.maximum(along, 0).reshape(-1, _SAMPLES**2) @ np.kron(tents, tents)
    vectors = np.hstack(list(pooled.reshape(_DIRECTIONS, len(points), _CELLS**2)))
    return _unit(np.sqrt(np.minimum(_unit(vectors), _CAP)))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
