"""The forward pass of DINOv2-small, a vision transformer whose patch features tell things apart.

Oquab et al., "DINOv2: Learning robust visual features without supervision", TMLR 2024.
"""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from texsynth.runtime.threads import in_bands, serial_blas

PATCH = 14  # Pixels along the side of a patch.
_HEADS = 6
_MEAN, _SPREAD = np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32)  # ImageNet's.
_BAND = 192  # Tokens worked on at once, whose attention to all the others stays in the cache.

Weights = Mapping[str, np.ndarray]  # Under their names in `transformers`.


@serial_blas()
def patch_features(rgb: np.ndarray, weights: Weights, depths: Sequence[int]) -> np.ndarray:
    """(rows, columns, 384 for each depth): the features after so many of the twelve blocks.

    `rgb` is float32 from 0 to 1, and its sides are whole patches.
    """
    rows, columns = rgb.shape[0] // PATCH, rgb.shape[1] // PATCH
    tokens, features = _embedded(rgb, rows, columns, weights), []
    for block in range(max(depths)):
        _transform(tokens, weights, f"encoder.layer.{block}")
        if block + 1 in depths:
            features.append(_normalised(tokens[1:], weights, "layernorm"))
    return np.hstack(features).reshape(rows, columns, -1)


def _embedded(rgb: np.ndarray, rows: int, columns: int, weights: Weights) -> np.ndarray:
    """The class token, then one for each patch, each with the embedding of its position."""
    patches = ((rgb - _MEAN) / _SPREAD).reshape(rows, PATCH, columns, PATCH, 3)
    patches = patches.transpose(0, 2, 4, 1, 3).reshape(rows * columns, -1)
    tokens = _linear(patches, weights, "embeddings.patch_embeddings.projection")
    positions = weights["embeddings.position_embeddings"][0]
    side = round((len(positions) - 1) ** 0.5)
    down, across = (
        cv2.resize(np.eye(side, dtype=np.float32), (side, count), interpolation=cv2.INTER_CUBIC)
        for count in (rows, columns)
    )
    grid = across @ (down @ positions[1:].reshape(side, -1)).reshape(rows, side, -1)
    first = weights["embeddings.cls_token"][0] + positions[0]
    return np.vstack([first, tokens + grid.reshape(tokens.shape)])


def _transform(tokens: np.ndarray, weights: Weights, block: str) -> None:
    """One block, in place: self-attention, then a perceptron, each added to its input."""
    count, width = tokens.shape
    queries, keys, values = np.empty((3, _HEADS, count, width // _HEADS), np.float32)

    def project(start: int, stop: int) -> None:
        normal = _normalised(tokens[start:stop], weights, f"{block}.norm1")
        for heads, name in (queries, "query"), (keys, "key"), (values, "value"):
            whole = _linear(normal, weights, f"{block}.attention.attention.{name}")
            heads[:, start:stop] = whole.reshape(stop - start, _HEADS, -1).swapaxes(0, 1)

    def update(start: int, stop: int) -> None:
        own = tokens[start:stop]
        seen = np.hstack(list(map(_attention, queries[:, start:stop], keys, values)))
        seen = _linear(seen, weights, f"{block}.attention.output.dense")
        own += seen * weights[f"{block}.layer_scale1.lambda1"]
        hidden = _linear(_normalised(own, weights, f"{block}.norm2"), weights, f"{block}.mlp.fc1")
        change = _linear(_gelu(hidden), weights, f"{block}.mlp.fc2")
        own += change * weights[f"{block}.layer_scale2.lambda1"]

    in_bands(project, count, _BAND)
    in_bands(update, count, _BAND)


def _attention(queries: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    scores = (queries * queries.shape[1] ** -0.5) @ keys.T
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    return scores @ values / (scores @ np.ones(len(keys), np.float32))[:, None]


def _linear(tokens: np.ndarray, weights: Weights, name: str) -> np.ndarray:
    matrix = weights[f"{name}.weight"]
    product = tokens @ matrix.reshape(len(matrix), -1).T
    product += weights[f"{name}.bias"]
    return product


def _normalised(tokens: np.ndarray, weights: Weights, name: str) -> np.ndarray:
    centred = tokens - tokens.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + 1e-6)
    return centred * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _gelu(x: np.ndarray) -> np.ndarray:
    """The usual tanh form, within 0.0005 of the exact one: SciPy's erf has no SIMD."""
    return 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))
