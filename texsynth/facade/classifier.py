"""What each part of a street photograph shows: a small network on DINOv2's patch features.

`training/clutter/train.py` fits it, and has the same layers in torch.
"""

import functools
import hashlib
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax

from texsynth.facade.dinov2 import PATCH, patch_features
from texsynth.facade.pretrained import dinov2_weights
from texsynth.imaging.decoded import Picture
from texsynth.imaging.raster import Raster
from texsynth.runtime.memo import Memo

CLASSES = ("building", "ground", "sky", "plant", "vehicle", "person", "pole")
CLUTTER = slice(CLASSES.index("plant"), None)
DEPTHS = (8, 10)  # DINOv2's last two blocks add nothing here, and cost a fifth more.
CELLS = 4  # Along a patch's side, each with classes of its own.
WEIGHTS_FILE = Path(__file__).with_name("classifier.npz")

_PATCHES = 1100  # Seen at once. Half as many again take twice as long, for 0.005 in IoU.
_LEAST_ROWS = 20  # Patches across a panorama, which is seen in several pieces...
_MOST_PIECES = 12  # ...but no more than these.
_OVERLAP = 4  # Patches that a piece sees of its neighbours.
_MOST_ENLARGED = 2.5

_features: Memo[np.ndarray] = Memo(24)  # About 3 MB each: a batch's examples and sources.


def in_patches(picture: Raster) -> Picture:
    """RGB from 0 to 1 at the size that the network sees, in whole patches."""
    shape = np.array(picture.shape)
    zoom = np.sqrt(_PATCHES / shape.prod())
    zoom = np.clip(_LEAST_ROWS / shape.min(), zoom, zoom * np.sqrt(_MOST_PIECES))
    counts = np.rint(shape * min(zoom, _MOST_ENLARGED / PATCH)).clip(1, _PATCHES)
    # A hair less, or rounding could drop the last row.
    small = picture.reduced(tuple(shape / (counts * PATCH + 1e-6)), picture.box, 3)
    return Picture(small.pixels.clip(0, 1) * small.known[..., None], small.known)


def features_of(rgb: np.ndarray) -> np.ndarray:
    """(rows, columns, features), for a picture in whole patches."""
    key = rgb.shape, hashlib.sha256(rgb.tobytes()).digest()
    return _features.get(key, lambda: _in_pieces(rgb))


def _in_pieces(rgb: np.ndarray) -> np.ndarray:
    """Attention costs the square of the patches, so a long picture is cut up."""
    axis, counts = int(np.argmax(rgb.shape[:2])), np.floor_divide(rgb.shape[:2], PATCH)
    pieces = []
    for own in np.array_split(np.arange(counts[axis]), max(round(counts.prod() / _PATCHES), 1)):
        start, stop = max(own[0] - _OVERLAP, 0), min(own[-1] + 1 + _OVERLAP, counts[axis])
        part = rgb.take(range(start * PATCH, stop * PATCH), axis)
        pieces.append(patch_features(part, dinov2_weights(), DEPTHS).take(own - start, axis))
    return np.concatenate(pieces, axis)


def standardised(features: np.ndarray) -> np.ndarray:
    """With zero mean and unit variance over the training scenes."""
    return (features - _weights()["mean"]) / _weights()["spread"]


def class_probabilities(features: np.ndarray) -> np.ndarray:
    """(rows × CELLS, columns × CELLS, CLASSES)."""
    rows, columns, _ = features.shape
    hidden = np.maximum(_layer(standardised(features), "reduce"), 0)
    around = sliding_window_view(np.pad(hidden, [(1, 1), (1, 1), (0, 0)], "edge"), (3, 3), (0, 1))
    hidden += np.maximum(_layer(around, "context"), 0)
    scores = _layer(hidden, "classify").reshape(rows, columns, len(CLASSES), CELLS, CELLS)
    return softmax(scores.transpose(0, 3, 1, 4, 2).reshape(rows * CELLS, columns * CELLS, -1), -1)


def _layer(values: np.ndarray, name: str) -> np.ndarray:
    matrix, bias = (_weights()[f"{name}.{part}"] for part in ("weight", "bias"))
    return values.reshape(*values.shape[:2], -1) @ matrix.reshape(len(bias), -1).T + bias


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_FILE) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}
