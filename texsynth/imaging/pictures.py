"""Users' pictures to and from the form used inside: float32 (H, W, C) in [0, 1]."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from texsynth.defaults import MAX_PIXELS
from texsynth.errors import InputError

ImageLike = np.ndarray | Image.Image

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # Rec. 601, as in JPEG.
_NO_DATA = 1e30  # GIS files mark gaps with the largest float, which would drown every real value.


@dataclass(frozen=True)
class Source:
    """A picture to copy from.

    Attributes
    ----------
    mask
        True where copying is allowed.
    points
        Four or more pairs of (row, column) points, each (in the source, in the picture), that say
        where the source lies. Without them, its place is found.
    """

    image: ImageLike
    mask: ImageLike | None = None
    points: ArrayLike | None = None


def size_text(shape: tuple[int, ...]) -> str:
    """Width x height, as picture viewers give it."""
    return f"{shape[1]}x{shape[0]}"


def as_array(image: Any, name: str) -> np.ndarray:
    """Check that `image` is a picture and return it as an array, uncopied where possible."""
    if isinstance(image, str | os.PathLike):
        raise InputError(f"{name} is a path: open it first, as with PIL.Image.open")
    array = samples_of(image)
    if array.dtype.kind != "f" and array.dtype.name not in ("uint8", "uint16"):
        raise InputError(f"{name} has type {array.dtype}: give a uint8, uint16 or float picture")
    if array.ndim not in (2, 3) or array.size == 0 or np.atleast_3d(array).shape[2] > 4:
        raise InputError(f"{name} has shape {array.shape}: give (height, width[, 1 to 4 channels])")
    check_size(array.shape, name)
    return array


def check_size(shape: tuple[int, ...], name: str) -> None:
    if shape[0] * shape[1] > MAX_PIXELS:
        raise InputError(
            f"{name} is {size_text(shape)}, past the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def plain_mode(image: Image.Image) -> str:
    """The mode in which a PIL image's samples are plain grey or RGB, with any alpha."""
    if image.mode.startswith("I"):
        return "I;16" if image.mode == "I" else image.mode
    if image.mode == "F":
        return "F"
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
    return colour if colour.shape[-1] == 1 else (colour @ _LUMA)[..., None]


def with_channels(colour: np.ndarray, channels: int) -> np.ndarray:
    """Float grey or RGB pixels as grey (1) or RGB (3)."""
    if colour.shape[-1] == channels:
        return colour
    return luma(colour) if channels == 1 else np.repeat(colour, 3, axis=-1)


@dataclass(frozen=True)
class Encoding:
    """How stored samples map to [0, 1]. Floats outside that range, such as heights, are scaled."""

    dtype: np.dtype
    black: float
    white: float

    @classmethod
    def of(cls, samples: np.ndarray, name: str, known: np.ndarray | None = None) -> Self:
        """Find the encoding from the `known` pixels, which must be finite."""
        if samples.dtype.kind != "f":
            return cls(samples.dtype, 0.0, full_scale(samples.dtype))
        samples, where = np.atleast_3d(samples), True if known is None else known[..., None]
        black = float(samples.min(initial=0.0, where=where))
        white = float(samples.max(initial=1.0, where=where))
        if not -_NO_DATA < black <= white < _NO_DATA:
            raise InputError(f"{name} has NaN, infinite or no-data pixels: mask or replace them")
        return cls(samples.dtype, black, white)

    def shared_with(self, others: "Iterable[Encoding]") -> Self:
        """For floats, widened to the range of other floats, so that equal values stay equal."""
        if self.dtype.kind != "f":
            return self
        floats: list[Encoding] = [self, *(other for other in others if other.dtype.kind == "f")]
        return type(self)(
            self.dtype, min(each.black for each in floats), max(each.white for each in floats)
        )

    def decode(self, samples: np.ndarray) -> np.ndarray:
        """A new, contiguous float32 array in [0, 1]."""
        shifted = samples - np.float64(self.black) if self.black else samples
        return np.multiply(shifted, 1 / (self.white - self.black), dtype=np.float32, order="C")

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Samples of the original type, clipped to its range."""
        samples = np.clip(values, 0, 1)
        samples *= self.white - self.black
        samples += self.black if self.dtype.kind == "f" else 0.5
        return samples.astype(self.dtype, copy=False)
