"""A user's picture, decoded a piece at a time so that a huge one is never copied whole."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from texsynth.imaging.pictures import Encoding, colour_of, luma, with_channels
from texsynth.imaging.resample import Taps, apply_taps, blur, cubic
from texsynth.imaging.warp import inside, sample

Piece = tuple[np.ndarray, np.ndarray]  # Float (H, W, C) pixels, and which of them are real.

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
    def box(self) -> tuple[range, range]:
        return range(self.shape[0]), range(self.shape[1])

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

    def cut(self, array: np.ndarray, rows: range, columns: range) -> np.ndarray:
        """Part of an array of this picture's size; it wraps or mirrors beyond the frame."""
        if all(
            s.start >= 0 and s.stop <= n for s, n in zip((rows, columns), self.shape, strict=True)
        ):
            return array[rows.start : rows.stop, columns.start : columns.stop]
        down, across = map(_folded, (rows, columns), self.shape, self.wraps)
        box = array[down.min() : down.max() + 1, across.min() : across.max() + 1]
        return box[down - down.min()].take(across - across.min(), axis=1)

    def crop(self, rows: range, columns: range, channels: int) -> Piece:
        """Grey (1) or RGB (3) pixels, which may lie beyond the frame."""
        known = np.ones((len(rows), len(columns)), bool)
        if not self._complete:
            known = self.cut(self.known, rows, columns)
        if channels == 1 and self._grey is not None:
            return np.ascontiguousarray(self.cut(self._grey, rows, columns)), known
        samples = self.cut(self.samples, rows, columns)
        if known.all():
            return with_channels(self.encoding.decode(samples), channels), known
        pixels = self.encoding.decode(np.where(known[..., None], samples, 0)) * known[..., None]
        return _spread(with_channels(pixels, channels), known), known

    def on_grid(self, rows: np.ndarray, columns: np.ndarray, channels: int) -> Piece:
        """Pixels where evenly spaced `rows` and `columns` cross, without aliasing."""
        axes = (rows, columns)
        steps = [max(float(at[1] - at[0]), 1.0) if len(at) > 1 else 1.0 for at in axes]
        if all(np.abs(at - round(at[0]) - np.arange(len(at))).max() < 1e-3 for at in axes):
            down, across = (range(round(at[0]), round(at[0]) + len(at)) for at in axes)
            pixels = self.crop(down, across, channels)[0]
        else:
            pixels = self._filtered(rows, columns, steps, channels)
        nearest = [np.floor(at + 0.5).astype(np.intp) for at in axes]
        framed = [(at >= 0) & (at < n) for at, n in zip(nearest, self.shape, strict=True)]
        known = framed[0][:, None] & framed[1]
        if not self._complete:
            known &= self.known.take(nearest[0], 0, mode="clip").take(nearest[1], 1, mode="clip")
        return pixels, known

    def at(self, rows: np.ndarray, columns: np.ndarray, step: float, channels: int) -> Piece:
        """Pixels at any points, which lie about `step` apart."""
        framed = inside(self.shape, rows, columns)
        rows, columns = (
            np.clip(np.nan_to_num(at), 0, length - 1)
            for at, length in zip((rows, columns), self.shape, strict=True)
        )
        known = framed & self.known[np.rint(rows).astype(np.intp), np.rint(columns).astype(np.intp)]
        if not known.any():
            return np.zeros((*rows.shape, channels), np.float32), known
        pitch = max(step / _OVERSAMPLING, 1.0)
        down, across = (
            np.arange(at[framed].min() // pitch - 4, at[framed].max() // pitch + 6) * pitch
            for at in (rows, columns)
        )
        pixels = self._filtered(down, across, [max(step, 1.0)] * 2, channels)
        return sample(pixels, (rows - down[0]) / pitch, (columns - across[0]) / pitch), known

    def reduced(
        self, step: float | tuple[float, float], box: tuple[range, range], channels: int
    ) -> Piece:
        """A `box` of the picture, with pixels `step` times as large; or as tall and as wide."""
        rows, columns = (
            span.start + (np.arange(max(int(len(span) / pitch), 1)) + 0.5) * pitch - 0.5
            for span, pitch in zip(box, np.broadcast_to(step, 2), strict=True)
        )
        bands = min(len(box[0]) * len(box[1]) // _BAND_PIXELS + 1, max(len(rows) // 2, 1))
        pieces = [self.on_grid(band, columns, channels) for band in np.array_split(rows, bands)]
        pixels, known = map(np.vstack, zip(*pieces, strict=True))
        return pixels, known

    def _filtered(
        self, rows: np.ndarray, columns: np.ndarray, widths: list[float], channels: int
    ) -> np.ndarray:
        (down, row_taps), (across, column_taps) = map(_cubic_taps, (rows, columns), widths)
        return apply_taps(self.crop(down, across, channels)[0], row_taps, column_taps)


def grey_of(piece: Piece) -> Piece:
    """The piece with (H, W) brightness in place of its pixels."""
    return luma(piece[0])[..., 0], piece[1]


def _cubic_taps(centres: np.ndarray, width: float) -> tuple[range, Taps]:
    span = range(int(np.floor(centres[0] - 2 * width)), int(centres[-1] + 2 * width) + 2)
    return span, Taps.at(centres - span.start, lambda x: cubic(x / width), 2 * width, len(span))


def _folded(span: range, length: int, wraps: bool) -> np.ndarray:
    at = np.arange(span.start, span.stop)
    return at % length if wraps else np.minimum(at % (2 * length), (-1 - at) % (2 * length))


def _spread(pixels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Carry known colours a few pixels into the unknown, which must be zero."""
    weighted = np.dstack([pixels, known.astype(np.float32)])
    sums = np.sum([weight * blur(weighted, sigma) for sigma, weight in _SPREADS], axis=0)
    return np.where(known[..., None], pixels, sums[..., :-1] / (sums[..., -1:] + 1e-12))
