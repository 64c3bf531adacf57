"""Stains: the few patches of a wall whose colour is like no other, and would be seen to recur."""

import numpy as np
from scipy import ndimage

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.pyramid import blur_known
from texsynth.imaging.resample import resize

_SIDE = 96  # Stains are sought on a picture with the area of this square,
_SIZES = (1.2, 3.0)  # under blurs of these σ, which hide the joints,
_LIGHT = 20.0  # and apart from changes slower than this.
_FAINT = 0.008  # A spread of colour that nobody sees.
_LEAST = 5.5  # Standard deviations from the usual colour.
_MOST = 5  # More that are alike belong to the design,
_APART = 1.35  # so a stain stands this much higher than the next in line.
_SPECK = 20  # An area too small to be known again.
_EDGE = 0.6  # Of its peak.


def find_stains(example: Picture) -> np.ndarray:
    """(n, 2, 2): where the box round each starts and stops."""
    step = max(example.known.size**0.5 / _SIDE, 1)
    shape = tuple(max(round(side / step), 1) for side in example.shape)
    weights = resize(example.known, shape)[..., None].clip(0, 1)
    colour = resize(example.pixels * example.known[..., None], shape) / weights.clip(0.01)
    colour -= blur_known(colour, weights, _LIGHT)
    if not (known := weights[..., 0] > 0.5).any():
        return np.zeros((0, 2, 2), int)
    stained = np.zeros(shape, bool)
    for size in _SIZES:
        stained |= _outstanding(_rarity(blur_known(colour, weights, size), known))
    scale = np.divide(example.shape, shape)
    labels = ndimage.label(ndimage.binary_dilation(stained, iterations=2))[0]  # Close is one.
    boxes = (Box(*each) for each in ndimage.find_objects(labels * stained))
    corners = [(box.start, box.stop) for box in boxes if box.area > _SPECK]
    return (np.reshape(corners, (-1, 2, 2)) * scale).astype(int)


def unstained(usable: np.ndarray, stains: np.ndarray) -> np.ndarray:
    clean = usable.copy()
    for start, stop in stains:
        clean[Box.between(start, stop)] = False
    return clean


def _outstanding(rarity: np.ndarray) -> np.ndarray:
    """The highest hills, if they stand well above the rest."""
    hills = []
    for _ in range(_MOST + 1):
        at = np.unravel_index(rarity.argmax(), rarity.shape)
        labels = ndimage.label(rarity >= _EDGE * rarity[at])[0]
        hills.append((rarity[at], labels == labels[at]))
        rarity = rarity * ~ndimage.binary_dilation(labels == labels[at], iterations=2)
    least = max(_LEAST, _APART * hills[-1][0])
    return np.any([hill & (peak > least) for peak, hill in hills], axis=0)


def _rarity(colour: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The Mahalanobis distance from the colours of the more usual nine tenths of the wall."""
    usual = known
    for _ in range(2):
        gaps = colour - colour[usual].mean(axis=0)
        spread = gaps[usual].T @ gaps[usual] / usual.sum() + _FAINT**2 * np.eye(colour.shape[2])
        distances = np.sqrt(((gaps @ np.linalg.inv(spread)) * gaps).sum(axis=2).clip(0)) * known
        usual = known & (distances <= np.quantile(distances[known], 0.9))
    return distances
