"""A user's picture, decoded a piece at a time so that a huge one is never copied whole."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.pictures import Encoding, colour_of, luma, with_channels
from texsynth.imaging.resample import Taps, apply_taps, blur, cubic
from texsynth.imaging.warp import inside, sample

_BAND_PIXELS = 1 << 22  # Decoded at once while reducing a whole picture.
_DIGEST_ROWS = 256
_OVERSAMPLING = 1.5  # Keeps a low-passed picture smooth enough to interpolate without loss.
_SPREADS = ((1.0, 1.0), (3.0, 1e-3))  # (σ, weight): unknown pixels take the nearest known colours.


@dataclass(frozen=True, eq=False)
class Raster:
    """Stored samples, and which of them are `known`. The others never show in what is read."""

    samples: np.ndarray
    known: np.ndarray
    encoding: Encoding
    wraps: tuple[bool, bool] = (False, False)

    @classmethod
    def of(
        cls,
        image: np.ndarray,
        known: np.ndarray,
        name: str,
        wraps: tuple[bool, bool] = (False,) * 2,
    ) -> Self:
        colour = colour_of(image)
        return cls(colour, known, Encoding.of(colour, name, known), wraps)

    @property
    def shape(self) -> tuple[int, int]:
        return self.samples.shape[0], self.samples.shape[1]

    @property
    def box(self) -> Box:
        return Box.of(self.shape)

    @cached_property
    def digest(self) -> bytes:
        """The same for pictures with the same contents."""
        digest = hashlib.sha256(repr((self.samples.shape, self.encoding, self.wraps)).encode())
        for top in range(0, len(self.samples), _DIGEST_ROWS):
            digest.update(self.samples[top : top + _DIGEST_ROWS].tobytes())
            digest.update(np.packbits(self.known[top : top + _DIGEST_ROWS]).tobytes())
        return digest.digest()

    @cached_property
    def _complete(self) -> bool:
        return bool(self.known.all())

    @cached_property
    def _grey(self) -> np.ndarray | None:
        """A small picture's brightness is read many times, so it is decoded only once."""
        small = self._complete and self.known.size <= _BAND_PIXELS
        return luma(self.encoding.decode(self.samples)) if small else None

    def cut(self, array: np.ndarray, box: Box) -> np.ndarray:
        """Part of an array of this picture's size; it wraps or mirrors beyond the frame."""
        if box & self.box == box:
            return array[box]
        down, across = map(_folded, box, self.shape, self.wraps)
        part = array[down.min() : down.max() + 1, across.min() : across.max() + 1]
        return part[down - down.min()].take(across - across.min(), axis=1)

    def crop(self, box: Box, channels: int) -> Picture:
        """Grey (1) or RGB (3) pixels, which may lie beyond the frame."""
        known = np.ones(box.shape, bool)
        if not self._complete:
            known = self.cut(self.known, box)
        if channels == 1 and self._grey is not None:
            return Picture(np.ascontiguousarray(self.cut(self._grey, box)), known)
        samples = self.cut(self.samples, box)
        if known.all():
            return Picture(with_channels(self.encoding.decode(samples), channels), known)
        pixels = self.encoding.decode(np.where(known[..., None], samples, 0)) * known[..., None]
        return Picture(_spread(with_channels(pixels, channels), known), known)

    def on_grid(self, rows: np.ndarray, columns: np.ndarray, channels: int) -> Picture:
        """Pixels where evenly spaced `rows` and `columns` cross, without aliasing."""
        axes = (rows, columns)
        steps = [max(float(at[1] - at[0]), 1.0) if len(at) > 1 else 1.0 for at in axes]
        if all(np.abs(at - round(at[0]) - np.arange(len(at))).max() < 1e-3 for at in axes):
            box = Box(*(slice(round(at[0]), round(at[0]) + len(at)) for at in axes))
            pixels = self.crop(box, channels).pixels
        else:
            pixels = self._filtered(rows, columns, steps, channels)
        nearest = [np.floor(at + 0.5).astype(np.intp) for at in axes]
        framed = [(at >= 0) & (at < n) for at, n in zip(nearest, self.shape, strict=True)]
        known = framed[0][:, None] & framed[1]
        if not self._complete:
            known &= self.known.take(nearest[0], 0, mode="clip").take(nearest[1], 1, mode="clip")
        return Picture(pixels, known)

    def at(self, rows: np.ndarray, columns: np.ndarray, step: float, channels: int) -> Picture:
        """Pixels at any points, which lie about `step` apart."""
        framed = inside(self.shape, rows, columns)
        rows, columns = (
            np.clip(np.nan_to_num(at), 0, length - 1)
            for at, length in zip((rows, columns), self.shape, strict=True)
        )
        known = framed & self.known[np.rint(rows).astype(np.intp), np.rint(columns).astype(np.intp)]
        if not known.any():
            return Picture(np.zeros((*rows.shape, channels), np.float32), known)
        pitch = max(step / _OVERSAMPLING, 1.0)
        down, across = (
            np.arange(at[framed].min() // pitch - 4, at[framed].max() // pitch + 6) * pitch
            for at in (rows, columns)
        )
        pixels = self._filtered(down, across, [max(step, 1.0)] * 2, channels)
        return Picture(
            sample(pixels, (rows - down[0]) / pitch, (columns - across[0]) / pitch), known
        )

    def reduced(self, step: float | tuple[float, float], box: Box, channels: int) -> Picture:
        """A `box` of the picture, with pixels `step` times as large; or as tall and as wide."""
        rows, columns = (
            first + (np.arange(max(int(side / pitch), 1)) + 0.5) * pitch - 0.5
            for first, side, pitch in zip(
                box.start, box.shape, np.broadcast_to(step, 2), strict=True
            )
        )
        bands = min(box.area // _BAND_PIXELS + 1, max(len(rows) // 2, 1))
        parts = [self.on_grid(band, columns, channels) for band in np.array_split(rows, bands)]
        return Picture(np.vstack([p.pixels for p in parts]), np.vstack([p.known for p in parts]))

    def _filtered(
        self, rows: np.ndarray, columns: np.ndarray, widths: list[float], channels: int
    ) -> np.ndarray:
        (down, row_taps), (across, column_taps) = map(_cubic_taps, (rows, columns), widths)
        return apply_taps(self.crop(Box(down, across), channels).pixels, row_taps, column_taps)


def _cubic_taps(centres: np.ndarray, width: float) -> tuple[slice, Taps]:
    start, stop = int(np.floor(centres[0] - 2 * width)), int(centres[-1] + 2 * width) + 2
    taps = Taps.at(centres - start, lambda x: cubic(x / width), 2 * width, stop - start)
    return slice(start, stop), taps


def _folded(span: slice, length: int, wraps: bool) -> np.ndarray:
    at = np.arange(span.start, span.stop)
    return at % length if wraps else np.minimum(at % (2 * length), (-1 - at) % (2 * length))


def _spread(pixels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Carry known colours a few pixels into the unknown, which must be zero."""
    weighted = np.dstack([pixels, known.astype(np.float32)])
    sums = np.sum([weight * blur(weighted, sigma) for sigma, weight in _SPREADS], axis=0)
    return np.where(known[..., None], pixels, sums[..., :-1] / (sums[..., -1:] + 1e-12))
