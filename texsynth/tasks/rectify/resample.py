"""A photograph and its maps, resampled on a view's grid a tile at a time."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy import ndimage

from texsynth.imaging.box import Box
from texsynth.imaging.pictures import with_data
from texsynth.imaging.ranges import survey
from texsynth.imaging.warp import inside
from texsynth.runtime.threads import parallel_map
from texsynth.tasks.rectify.view import View

_TILE = 384  # Its coordinates stay in the cache, and its source within OpenCV's 32767 a side.
_REACH = 3  # Pixels that interpolation reads around a point.
_MOST_LABELS = 16  # A map with no more values than this is a mask, and must get no new ones.
_NATIVE = ("uint8", "uint16", "float64")  # Other types are interpolated as float32.


@dataclass(frozen=True, eq=False)
class Layer:
    samples: np.ndarray  # (H, W, C).
    known: np.ndarray | None  # Where its values may be blended; None for a mask.

    @classmethod
    def of_map(cls, image: np.ndarray) -> Self:
        samples, known = np.atleast_3d(image), with_data(image)
        is_mask = len(np.unique(survey(samples, known), axis=0)) <= _MOST_LABELS
        return cls(samples, None if is_mask else known)

    def at(self, box: Box, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Its values at points in a `box`, counted from that box's corner."""
        part = self.samples[box]
        if self.known is None:
            return _nearest(part, rows, columns)
        if (known := self.known[box]).all():
            return _cubic(part, rows, columns)
        # What is unknown stays as it is, and must not bleed into its neighbours.
        result, wanted = _nearest(part, rows, columns), _nearest(known, rows, columns)
        if wanted.any():
            _, closest = ndimage.distance_transform_cdt(~known, return_indices=True)
            result[wanted] = _cubic(part[*closest], rows, columns)[wanted]
        return result


def resampled(view: View, layers: Sequence[Layer]) -> list[np.ndarray]:
    """Each layer in the view. What the photograph does not show is zero."""
    if view.is_identity:
        return [layer.samples.copy() for layer in layers]
    results = [np.zeros(view.shape + each.samples.shape[2:], each.samples.dtype) for each in layers]
    photograph = Box.of(view.lens.shape)

    def fill(corner: tuple[int, ...]) -> None:
        tile = Box.between(corner, np.add(corner, _TILE)) & Box.of(view.shape)
        rows, columns = view.sources(tile)
        ends = np.floor([(rows.min(), columns.min()), (rows.max(), columns.max())])
        wanted = Box.between(ends[0], ends[1] + 1).grown(_REACH)
        if not (box := wanted & photograph).area:
            return
        unseen = None if box == wanted else ~inside(view.lens.shape, rows, columns)
        rows, columns = rows - box[0].start, columns - box[1].start
        for layer, result in zip(layers, results, strict=True):
            result[tile] = layer.at(box, rows, columns)
            if unseen is not None:
                np.copyto(result[tile], result.dtype.type(0), where=unseen[..., None])

    parallel_map(fill, itertools.product(*(range(0, side, _TILE) for side in view.shape)))
    return results


def _nearest(part: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    down, across = (
        np.rint(at).clip(0, side - 1).astype(np.intp)
        for at, side in zip((rows, columns), part.shape, strict=False)
    )
    return part[down, across]


def _cubic(part: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Doubled bicubically and then read linearly, which takes half the time of a bicubic warp."""
    source = np.ascontiguousarray(part, part.dtype.name if part.dtype.name in _NATIVE else "f4")
    doubled = cv2.resize(source, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    at = 2 * columns + 0.5, 2 * rows + 0.5
    values = cv2.remap(doubled, *at, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    if part.dtype == np.uint8:
        return np.atleast_3d(values)
    # These may be heights or have 12 bits, so they keep to the given range.
    return np.atleast_3d(values).clip(part.min(axis=0).min(axis=0), part.max(axis=0).max(axis=0))
