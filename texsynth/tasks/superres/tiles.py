"""Cutting the work into tiles, and putting colour, alpha and maps back on each."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.companions import Companion, enlarged_with
from texsynth.imaging.morphology import dilate
from texsynth.imaging.pictures import Encoding, alpha_of, colour_of, luma
from texsynth.imaging.raster import Raster
from texsynth.imaging.resample import Taps, apply_taps, cubic, lanczos
from texsynth.runtime.threads import in_bands
from texsynth.synthesis.evidence import CELL, CHROMA
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.presets import Effort
from texsynth.tasks.superres.scene import Scene
from texsynth.tasks.superres.sharpen import sharpen

_SIDE = 1536  # Of a tile, in sharp pixels, at most; less below a zoom of 4, to bound the memory.
_ALIGNED = 4  # Tiles start at multiples of every stride, so that neighbours use the same windows.
_MARGIN = 12  # Small pixels of context: as far as a window and its neighbours reach.
_FRAME_MARGIN = 8  # Beyond the frame there is only a mirror image to see.
_BAND_ROWS = 64
_FLAT_REACH = 2  # Of bicubic interpolation, in small pixels.


@dataclass(frozen=True)
class Tile:
    """The target's pixels in `box` give the result's pixels in `area`."""

    box: Box
    area: Box


def tiles_of(scene: Scene, window: int) -> list[Tile]:
    """Tiles of about equal size, with room for a `window` of small pixels."""
    axes = []
    for length, result, wraps in zip(
        scene.target.shape, scene.shape, scene.target.wraps, strict=True
    ):
        count = math.ceil(length * max(scene.zoom, CELL) / _SIDE)
        edges = [*(length * i // count // _ALIGNED * _ALIGNED for i in range(count)), length]
        margins = [_MARGIN if wraps or 0 < edge < length else _FRAME_MARGIN for edge in edges]
        margins = [margin * math.ceil(window / _MARGIN) for margin in margins]
        spans = [slice(edges[i] - margins[i], edges[i + 1] + margins[i + 1]) for i in range(count)]
        areas = itertools.starmap(slice, itertools.pairwise(e * result // length for e in edges))
        axes.append(list(zip(spans, areas, strict=True)))
    return [
        Tile(Box(rows, columns), Box(down, across))
        for rows, down in axes[0]
        for columns, across in axes[1]
    ]


@dataclass(frozen=True, eq=False)
class Canvas:
    """The result, to which tiles are painted in any order.

    With `beneath`, only the colour under zero alpha is painted.
    """

    scene: Scene
    alpha: np.ndarray | None  # The target's.
    image: np.ndarray
    confidence: np.ndarray
    maps: tuple[tuple[Raster, np.ndarray], ...]  # Each with its result.
    beneath: bool = False

    @classmethod
    def like(cls, low: np.ndarray, maps: Sequence[Companion], scene: Scene) -> Self:
        def blank(given: np.ndarray) -> np.ndarray:
            return np.empty(scene.shape + given.shape[2:], given.dtype)

        known, wraps = np.broadcast_to(True, scene.target.shape), scene.target.wraps
        pairs = tuple(
            (Raster(np.atleast_3d(each.samples), known, each.encoding, wraps), blank(each.samples))
            for each in maps
        )
        return cls(scene, alpha_of(low), blank(low), np.empty(scene.shape, np.uint8), pairs)

    def paint(self, tile: Tile, exemplars: Sequence[Examples], effort: Effort) -> None:
        if self.beneath and self.image[*tile.area, -1].all():
            return
        target = self.scene.target
        low = target.crop(tile.box, target.samples.shape[2])
        high, fine_chroma, confidence = sharpen(low, tile.box, self.scene, exemplars, effort)
        chroma, flat = low.pixels - luma(low.pixels), _flat(low.pixels) & low.known[..., None]
        down, across = taps = self._taps(tile, 1)
        rows, columns = down.nearest, across.nearest
        colour, given = colour_of(self.image)[tile.area], target.cut(target.samples, tile.box)
        brightness = self._fitted(high, tile)
        tint = None if fine_chroma is None else self._fitted(fine_chroma, tile)

        def paint_band(start: int, stop: int) -> None:
            part = Taps(down.indices[start:stop], down.weights[start:stop], down.length)
            band = apply_taps(chroma, part, across)
            for channel in range(band.shape[2]):
                band[..., channel] += brightness[start:stop]
            if tint is not None:
                band += tint[start:stop] @ CHROMA
            samples, near = target.encoding.encode(band, sharpened=True), rows[start:stop]
            if flat[near].any():  # The detail of the brightness is not that channel's.
                values, where = (each[near].take(columns, 1) for each in (given, flat))
                np.copyto(samples, values, where=where)
            hidden = self.image[*tile.area, -1:][start:stop] == 0 if self.beneath else True
            np.copyto(colour[start:stop], samples, where=hidden)

        in_bands(paint_band, len(brightness), _BAND_ROWS)
        if self.beneath:
            return
        self.confidence[tile.area] = np.rint(255 * confidence).astype(np.uint8)[:, columns][rows]
        if self.alpha is not None:
            encoding = Encoding.of_alpha(self.alpha.dtype)
            clearness = 1 - encoding.decode(target.cut(self.alpha, tile.box))  # Opaque is exact.
            alpha = encoding.encode(1 - apply_taps(clearness, *taps))
            # Nor may rounding make a transparent float visible.
            alpha[~dilate(clearness < 1, _FLAT_REACH)[rows][:, columns]] = 0
            self.image[*tile.area, -1] = alpha
        for small, result in self.maps:
            given = small.cut(small.samples, tile.box)
            values = small.encoding.decode(given)
            enlarged = enlarged_with(values, low, brightness, taps, self.scene.degradation.noise)
            samples = small.encoding.encode(enlarged, sharpened=True)
            np.copyto(samples, given[rows][:, columns], where=_flat(values)[rows][:, columns])
            np.atleast_3d(result)[tile.area] = samples

    def _fitted(self, sharp: np.ndarray, tile: Tile) -> np.ndarray:
        """The tile's area of the result, from its box at the scene's zoom."""
        zoom, (height, width) = self.scene.zoom, self.scene.target.shape
        if self.scene.shape != (height * zoom, width * zoom):
            return apply_taps(sharp, *self._taps(tile, zoom))
        return sharp[tile.area.within(tile.box.scaled(zoom))]

    def _taps(self, tile: Tile, zoom: int) -> tuple[Taps, Taps]:
        """From the tile's pixels at `zoom` to the result's."""

        def along(axis: int) -> Taps:
            span, area, length = tile.box[axis], tile.area[axis], tile.box.shape[axis] * zoom
            step = self.scene.target.shape[axis] * zoom / self.scene.shape[axis]
            centres = (np.arange(area.start, area.stop) + 0.5) * step - 0.5 - span.start * zoom
            if step <= 1:
                return Taps.at(centres, cubic, 2, length)
            return Taps.at(centres, lambda x: lanczos(x / step), 3 * step, length)

        return along(0), along(1)


def _flat(pixels: np.ndarray) -> np.ndarray:
    """Where a channel is constant as far as interpolation reaches, and so must stay so."""
    square = np.ones((2 * _FLAT_REACH + 1,) * 2, np.uint8)
    return cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, square).reshape(pixels.shape) == 0
