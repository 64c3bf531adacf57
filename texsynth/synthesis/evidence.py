"""What the fusion network is shown: sharp proposals, and how well each explains the picture.

A proposal v has the detail v − U·D·H·v, where U is bicubic enlargement. The network sees it in
units of the local contrast, in a cell of `CELL`² samples for each small pixel, whatever the zoom.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.degradation import Degradation
from texsynth.imaging.pictures import luma
from texsynth.imaging.resample import blur, resize
from texsynth.runtime.threads import side_by_side

CELL = 4
PROPOSALS = 4  # Registered, mean vote, sharpest vote, repeats.
# The input's channels: each proposal's cell, then these.
PICTURE, REGISTERED = slice(64, 74), slice(74, 78)
MEAN, SHARPEST, REPEATS = slice(78, 82), slice(82, 84), slice(84, 88)
TRUST = REGISTERED.stop - 1
# Two orthonormal directions in RGB along which brightness does not change.
CHROMA = np.array([[0.8911, -0.4539, 0.0], [-0.0774, -0.1520, 0.9853]], np.float32)

_SLOW = 2.0  # σ in small pixels: slower changes say nothing about detail.
_MIN_CONTRAST = 1e-3  # A quarter of a grey level.


class Votes(NamedTuple):
    """What a search found: two sharp pictures, and for each small pixel how good they look."""

    mean: np.ndarray
    sharpest: np.ndarray  # Of each patch's best match alone.
    error: np.ndarray  # That match's; zero where nothing was sought.
    coherence: np.ndarray


class Registered(NamedTuple):
    """Sharp pixels of the sources that overlap, and for each small pixel how good they look."""

    brightness: np.ndarray
    covered: np.ndarray
    trust: np.ndarray
    area: Box  # Around all that is covered.
    chroma: np.ndarray  # Of that area.


class Evidence:
    """That of one tile. The `inputs` of a proposal are zero until it is added."""

    def __init__(
        self, low: Picture, degradation: Degradation, calibrated: bool, real: Registered | None
    ):
        self.grey, self.chroma, self.real = low.grey, chroma_of(low.pixels), real
        self.degradation, zoom = degradation, degradation.zoom
        colours = np.dstack([self.grey, self.chroma])
        colours -= blur(colours, _SLOW)
        variance = blur(np.square(colours) @ np.array([1, 1 / 3, 1 / 3], np.float32), _SLOW)
        self.contrast = np.sqrt(variance + _MIN_CONTRAST**2 + float(degradation.noise) ** 2)
        self._pattern = colours[..., 0]
        self.details = np.zeros((PROPOSALS, *low.shape, zoom**2), np.float32)
        self.inputs = np.zeros((*low.shape, REPEATS.stop), np.float32)
        self._show(
            PICTURE,
            *colours.transpose(2, 0, 1) / self.contrast,
            degradation.noise / self.contrast,
            2 * self.grey.clip(0, 1) - 1,
            np.log(np.minimum(self.contrast, 0.5) / 0.03) / 2,
            4 * degradation.spread,
            degradation.crispness - 0.6,
            calibrated - 0.5,
            np.log2(zoom / CELL),
        )
        if real is not None:
            self._add(0, REGISTERED, real.brightness, real.covered, real.covered, real.trust)

    @property
    def trust(self) -> np.ndarray:
        """In the registered detail, from 0 to 1."""
        return self.inputs[..., TRUST]

    def add_votes(self, votes: Votes) -> None:
        sought, error = votes.error > 0, self._level(votes.error)
        side_by_side(
            lambda: self._add(1, MEAN, votes.mean, sought, error, votes.coherence),
            lambda: self._add(2, SHARPEST, votes.sharpest, sought),
        )

    def add_repeats(self, votes: Votes) -> None:
        self._add(
            3, REPEATS, votes.mean, votes.error > 0, self._level(votes.error), votes.coherence
        )

    def _add(
        self, number: int, at: slice, sharp: np.ndarray, present: np.ndarray, *cues: np.ndarray
    ) -> None:
        reduced = self.degradation.reduced(sharp)
        miss = self._pattern - reduced + blur(reduced, _SLOW)
        cues = (miss / self.contrast, self._level(blur(miss * miss, 1.0)), *cues)
        self._show(at, *(present * cue for cue in cues))
        detail = to_cells(sharp - resize(reduced, sharp.shape), self.degradation.zoom)
        np.multiply(detail, present[..., None], out=self.details[number])
        cells = self.inputs[..., number * CELL**2 : (number + 1) * CELL**2]
        np.divide(resampled(self.details[number], CELL), self.contrast[..., None], out=cells)

    def _show(self, at: slice, *cues: np.ndarray | float) -> None:
        self.inputs[..., at] = np.stack(np.broadcast_arrays(*cues), -1, dtype=np.float32)

    def _level(self, energy: np.ndarray) -> np.ndarray:
        """A squared error against the contrast, on a scale of about −2 to 2."""
        return np.log(np.clip(energy / self.contrast**2, 1e-3, 8)) / 2 + 1.5


def chroma_of(pixels: np.ndarray) -> np.ndarray:
    """The two coordinates of colour apart from brightness; zeros for grey."""
    if pixels.shape[2] == 1:
        return np.zeros((*pixels.shape[:2], 2), np.float32)
    return (pixels - luma(pixels)) @ CHROMA.T


def to_cells(sharp: np.ndarray, side: int) -> np.ndarray:
    """(h, w, side²): the sharp pixels of each small one."""
    rows = np.ascontiguousarray(sharp).view(f"V{side * sharp.itemsize}")  # Copied a row at a time.
    rows = rows.reshape(len(rows) // side, side, -1).swapaxes(1, 2)
    return np.ascontiguousarray(rows).view(sharp.dtype)


def from_cells(cells: np.ndarray) -> np.ndarray:
    """The inverse of `to_cells`."""
    side = round(cells.shape[2] ** 0.5)
    rows = np.ascontiguousarray(cells).view(f"V{side * cells.itemsize}").swapaxes(1, 2)
    return np.ascontiguousarray(rows).view(cells.dtype).reshape(len(cells) * side, -1)


def turned(
    picture: np.ndarray, turn: int, cells: slice | np.ndarray, back: bool = False
) -> np.ndarray:
    """Mirrored and turned in one of eight ways, or `back`, as are the `cells` in its channels."""

    def moved(array: np.ndarray) -> np.ndarray:
        array = array.swapaxes(0, 1) if turn & 4 and back else array
        array = np.flip(array, tuple(axis for axis in (0, 1) if turn >> axis & 1))
        return array.swapaxes(0, 1) if turn & 4 and not back else array

    channels = np.arange(picture.shape[2])
    squares = np.moveaxis(channels[cells].reshape(-1, CELL, CELL), 0, 2)
    channels[cells] = np.moveaxis(moved(squares), 2, 0).ravel()
    return moved(picture).take(channels, axis=2)


def resampled(cells: np.ndarray, side: int) -> np.ndarray:
    """Cells of another `side`, through their DCT, so that an enlargement can be undone."""
    return cells if cells.shape[2] == side**2 else cells @ _resampling(cells.shape[2], side)


@cache
def _resampling(samples: int, new_side: int) -> np.ndarray:
    side = round(samples**0.5)
    old, new = (dct(np.eye(n), norm="ortho")[:, : min(side, new_side)] for n in (side, new_side))
    return (np.kron(old @ new.T, old @ new.T) * new_side / side).astype(np.float32)
