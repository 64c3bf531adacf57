"""What belongs where in a hole, before anything is copied: a guide to the search.

A copy should bring the light, and the class of surface, that a membrane over the hole leads one to
expect. It should come from about the same height, and not from something that occurs only once.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import dilate
from texsynth.imaging.pyramid import blur_known, spread
from texsynth.imaging.resample import blur
from texsynth.runtime.jit import kernel

_LIGHT_BLUR = 3.0  # Leaves light, and no pattern.
_EDGE_BLUR = 5.0  # About a window of a facade: over this, its edges meet at right angles.
_DECISIVE = 4  # Power of the classes, which draws a line between them.
_FAINT = 0.008  # A gradient that has no direction to speak of.

# A copy's error is multiplied by e to the sum of these, each times what it weighs.
_DRIFT = 0.15  # The logarithm of the squared difference in light...
_SAME_LIGHT = 1e-3  # ...in units of this.
_CLASS = 2.0  # The share of the classes that differs.
_CLIMB = 2.0  # The change of height, in sides of the picture.
_DISORDER = 3.0  # The share of the edges that no building would have, above the median.
_RARITY = 3.0  # The share of the pattern that occurs nowhere else, above the median.


@dataclass(frozen=True, eq=False)
class Guide:
    """The `expected` picture, its smooth `light` and `classes`, and the cost of each place."""

    expected: np.ndarray
    light: np.ndarray
    classes: np.ndarray
    oddness: np.ndarray

    @classmethod
    def of(cls, picture: Picture, rarity: np.ndarray | float, classes: np.ndarray) -> Self:
        """`classes` are (H, W, n) probabilities, which clutter leaves short of 1; n may be 0."""
        known = picture.known[..., None]
        expected, shares = spread(picture.pixels, known), classes.sum(axis=2, keepdims=True)
        if classes.size:
            seen = known & (shares > 0.5)
            classes = spread(classes / np.maximum(shares, 0.5), seen) ** _DECISIVE + 1e-9
            classes /= classes.sum(axis=2, keepdims=True)
            # Each surface has its own light, so that none is expected to fade into the next.
            surfaces = np.split(classes, classes.shape[2], axis=2)
            lights = [share * spread(picture.pixels, share * known) for share in surfaces]
            expected = np.where(known, picture.pixels, np.sum(lights, axis=0))
        odd = _DISORDER * _disorder(picture) + _RARITY * rarity
        odd = np.maximum(odd - np.median(odd[picture.known]), 0, dtype=np.float32)
        return cls(expected, blur(expected, _LIGHT_BLUR), classes, odd)

    def factors(self, points: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Factors of at least 1 on the errors of copying n×m places to their (m, 2) points."""
        factors = np.empty(rows.shape, np.float32)
        points, rows, columns = (
            np.ascontiguousarray(x, np.float32) for x in (points, rows, columns)
        )
        _weigh(self.light, self.classes, self.oddness, points, rows, columns, factors)
        return factors


def _disorder(picture: Picture) -> np.ndarray:
    """High on leaves and cars: their edges are neither upright nor at right angles."""
    weights = picture.known.astype(np.float32)
    down, across = np.gradient(np.pad(blur_known(picture.grey, weights, 0.6), 1, "edge"))
    gradient = (across + 1j * down)[1:-1, 1:-1]
    strength = np.abs(gradient)
    doubled = np.square(gradient / (strength + 1e-9))  # The direction, at twice its angle.
    square, upright = np.square(doubled), np.square(np.square(np.square((1 + doubled.real) / 2)))
    layers = (
        np.dstack([np.ones_like(upright), square.real, square.imag, upright]) * strength[..., None]
    )
    means = blur_known(layers, ~dilate(~picture.known, 2)[..., None], _EDGE_BLUR)
    every, orderly = means[..., 0], (np.hypot(means[..., 1], means[..., 2]) + means[..., 3]) / 2
    return (every - orderly) / (every + _FAINT)


@kernel
def _weigh(
    light: np.ndarray,
    classes: np.ndarray,
    oddness: np.ndarray,
    points: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    factors: np.ndarray,
) -> None:
    height, width, colours = light.shape
    for m in range(len(points)):
        row, column = int(min(points[m, 0], height - 1)), int(min(points[m, 1], width - 1))
        for n in range(len(rows)):
            if not (-1 < rows[n, m] < height and -1 < columns[n, m] < width):
                factors[n, m] = 1
                continue
            y, x, drift, differing = int(rows[n, m]), int(columns[n, m]), 0.0, 0.0
            for channel in range(colours):
                drift += (light[y, x, channel] - light[row, column, channel]) ** 2
            for kind in range(classes.shape[2]):
                differing += abs(classes[y, x, kind] - classes[row, column, kind]) / 2
            cost = _DRIFT * np.log(np.float32(1 + drift / (colours * _SAME_LIGHT)))
            cost += _CLASS * differing + _CLIMB * abs(y - row) / np.sqrt(height * width)
            factors[n, m] = np.exp(np.float32(cost + oddness[y, x]))
