"""Users' pictures to and from the form used inside: float32 (H, W, C), about 0 to 1."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from texsynth.defaults import MAX_PIXELS, Auto
from texsynth.errors import InputError
from texsynth.imaging import ranges
from texsynth.imaging.normals import are_normals, restore_length

ImageLike = np.ndarray | Image.Image

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # Rec. 601, as in JPEG.
_NO_DATA = 1e30  # GIS files mark gaps with the largest float, which would drown every real value.
_SENSOR_WHITES = (2**10 - 1, 2**12 - 1, 2**14 - 1)  # Cameras store these depths in 16 bits.
_ALIKE = 2.5  # Whites that differ by more are of another exposure or depth, not another subject.


@dataclass(frozen=True)
class Source:
    """A picture to copy from.

    Attributes
    ----------
    mask
        True where copying is allowed, or "auto" for all but what `find_clutter` marks.
    points
        Four or more pairs of (row, column) points, each (in the source, in the picture), that say
        where the source lies. Without them, its place is found.
    """

    image: ImageLike
    mask: ImageLike | Auto | None = None
    points: ArrayLike | None = None


def size_text(shape: tuple[int, ...]) -> str:
    """Width x height, as picture viewers give it."""
    return f"{shape[1]}x{shape[0]}"


def as_array(image: Any, name: str) -> np.ndarray:
    """Check that `image` is a picture and return it as an array, uncopied where possible."""
    if isinstance(image, str | os.PathLike):
        raise InputError("is a path: open it first, as with PIL.Image.open", name)
    array = samples_of(image)
    if array.dtype.kind != "f" and array.dtype.name not in ("uint8", "uint16"):
        raise InputError(f"has type {array.dtype}: give a uint8, uint16 or float picture", name)
    if array.ndim not in (2, 3) or array.size == 0 or np.atleast_3d(array).shape[2] > 4:
        raise InputError(f"has shape {array.shape}: give (height, width[, 1 to 4 channels])", name)
    check_size(array.shape, name)
    return array


def check_size(shape: tuple[int, ...], name: str) -> None:
    if shape[0] * shape[1] > MAX_PIXELS:
        raise InputError(
            f"is {size_text(shape)}, past the limit of {MAX_PIXELS // 10**6} megapixels", name
        )


def plain_mode(image: Image.Image) -> str:
    """The mode in which a PIL image's samples are plain grey or RGB, with any alpha."""
    if image.mode == "I" and all(0 <= end < 1 << 16 for end in np.ravel(image.getextrema())):
        return "I;16"
    if image.mode.startswith(("I", "F")):
        return image.mode
    colour = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    return f"{colour}A" if image.has_transparency_data else colour


def samples_of(image: Any) -> np.ndarray:
    """An array or a PIL image as an array, uncopied where possible."""
    if isinstance(image, Image.Image) and image.mode != (mode := plain_mode(image)):
        image = image.convert(mode)
    return np.asarray(image)


def colour_of(array: np.ndarray) -> np.ndarray:
    """A view of the grey or RGB channels, as (H, W, 1 or 3)."""
    array = np.atleast_3d(array)
    return array[..., : 1 if array.shape[2] < 3 else 3]


def alpha_of(array: np.ndarray) -> np.ndarray | None:
    """A view of the alpha channel, if there is one."""
    return array[..., -1] if array.ndim == 3 and array.shape[2] in (2, 4) else None


def opaque_within(image: np.ndarray, area: np.ndarray) -> np.ndarray:
    """A copy with an alpha channel, which is zero outside the `area`."""
    alpha = alpha_of(image)
    opacity = image.dtype.type(full_scale(image.dtype)) if alpha is None else alpha
    return np.dstack([*np.moveaxis(colour_of(image), 2, 0), np.where(area, opacity, 0)])


def with_data(image: np.ndarray) -> np.ndarray:
    """The pixels that hold no NaN, infinity or no-data mark."""
    if image.dtype.kind != "f":
        return np.ones(image.shape[:2], bool)
    return (np.abs(np.atleast_3d(image)) < np.float32(_NO_DATA)).all(axis=2)


def pixels_at(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`image[mask]` for an (H, W, C) picture, in a fraction of the time."""
    return image.reshape(mask.size, -1).take(np.flatnonzero(mask), axis=0)


def full_scale(dtype: np.dtype) -> float:
    """The value of white, and of opaque."""
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype).max)


def luma(colour: np.ndarray) -> np.ndarray:
    """The brightness of float grey or RGB pixels, as (H, W, 1)."""
    # BLAS rounds a strided product otherwise, and maps beside the colours would change them.
    return colour if colour.shape[-1] == 1 else (np.ascontiguousarray(colour) @ _LUMA)[..., None]


def with_channels(colour: np.ndarray, channels: int) -> np.ndarray:
    """Float grey or RGB pixels as grey (1) or RGB (3)."""
    if colour.shape[-1] == channels:
        return colour
    return luma(colour) if channels == 1 else np.repeat(colour, 3, axis=-1)


@dataclass(frozen=True)
class Encoding:
    """How stored samples map to 0 to 1: by the range that they use, not that of their type.

    So every threshold in a task means the same for 12 bits, a dark picture and heights in metres.

    Attributes
    ----------
    black, white
        The samples that become 0 and 1.
    extremes
        The lowest and the highest sample. Outliers beyond black and white are compressed.
    normals
        Whether pixels are unit vectors, and must be so again when they are encoded.
    """

    dtype: np.dtype
    black: float
    white: float
    extremes: ranges.Span | None = field(default=None, repr=False)  # So not in a digest either.
    normals: bool = False

    @classmethod
    def of(
        cls, samples: np.ndarray, name: str, known: np.ndarray | None = None, is_map: bool = False
    ) -> Self:
        """Find the encoding from the `known` pixels, which must be finite."""
        samples = np.atleast_3d(samples)
        known = np.ones(samples.shape[:2], bool) if known is None else known
        extremes = ranges.extremes(samples, known)
        if not -_NO_DATA < extremes[0] <= extremes[1] < _NO_DATA:
            raise InputError("has NaN, infinite or no-data pixels: mask or replace them", name)
        some, full = ranges.survey(samples, known), full_scale(samples.dtype)
        if are_normals(some / full, extremes[0] < 0, tangent_space=not is_map):
            black, white = -1.0 if extremes[0] < 0 else 0.0, max(full, extremes[1])
            return cls(samples.dtype, min(black, extremes[0]), white, normals=True)
        low, high = ranges.without_outliers(samples, known, some, extremes)
        if low == high:
            return cls(samples.dtype, min(low, 0), max(high, 0) if high else full, extremes)
        # Light starts at zero. Values far from there, such as heights, still get half the range.
        return cls(samples.dtype, max(min(low, 0), 2 * low - high), high, extremes)

    @classmethod
    def of_alpha(cls, dtype: np.dtype) -> Self:
        return cls(dtype, 0.0, full_scale(dtype))

    def is_like(self, other: "Encoding") -> bool:
        """Whether the two seem to give the same meaning to the same share of their types' range."""
        mine, theirs = (max(-e.black, e.white) / full_scale(e.dtype) for e in (self, other))
        return mine / _ALIKE < theirs < mine * _ALIKE

    def shared_with(self, others: "Iterable[Encoding]") -> Self:
        """Widened to the range of others, so that equal values stay equal."""
        ends = np.array([self._ends_as(self.dtype), *(e._ends_as(self.dtype) for e in others)])
        (black, _, lowest, _), (_, white, _, highest) = ends.min(0).tolist(), ends.max(0).tolist()
        return replace(self, black=black, white=white, extremes=(lowest, highest))

    def _ends_as(self, dtype: np.dtype) -> np.ndarray:
        ends = (self.black, self.white, *(self.extremes or (self.black, self.white)))
        return np.multiply(ends, full_scale(dtype)) / full_scale(self.dtype)

    def _limits(self, sharpened: bool) -> ranges.Span:
        """Only sharpening may pass the extremes, and only those of a photograph, not of heights."""
        if self.extremes is None or not sharpened:
            return self.extremes or (self.black, self.white)
        (lowest, highest), full = self.extremes, full_scale(self.dtype)
        if self.dtype.kind == "f":
            return (0.0, 1.0) if 0 <= lowest <= highest <= 1 else self.extremes
        return 0.0, min((full, *(white for white in _SENSOR_WHITES if white >= highest)))

    @property
    def _has_outliers(self) -> bool:
        lowest, highest = self.extremes or (self.black, self.white)
        return lowest < self.black or highest > self.white

    def decode(self, samples: np.ndarray) -> np.ndarray:
        """A new, contiguous float32 array."""
        shifted = samples - np.float64(self.black) if self.black else samples
        # Rounded only once, so that the same picture at another scale gives the same bits.
        precision, values = np.result_type(shifted, np.float32), np.empty(samples.shape, np.float32)
        np.divide(shifted, self.white - self.black, out=values, dtype=precision)
        if self._has_outliers:
            ranges.compress(values)
        return values

    def encode(self, values: np.ndarray, *, sharpened: bool = False) -> np.ndarray:
        """Samples of the original type, within the range of those that were given."""
        values = ranges.expanded(values) if self._has_outliers else values
        precision = np.result_type(values.dtype, self.dtype)
        samples = np.multiply(values, self.white - self.black, dtype=precision)
        if self.black:
            samples += self.black
        if self.normals:
            restore_length(samples, self.black < 0, full_scale(self.dtype))
        samples.clip(*self._limits(sharpened), out=samples)
        if self.dtype.kind != "f":
            samples += 0.5
        return samples.astype(self.dtype, copy=False)
