"""Material maps that follow a picture: each gets the same correspondences, at its own depth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.errors import InputError
from texsynth.imaging.pictures import Encoding, ImageLike, as_array, size_text


@dataclass(frozen=True, eq=False)
class Companion:
    """A map as it was given, and how to read it."""

    samples: np.ndarray
    encoding: Encoding

    @classmethod
    def of(cls, image: ImageLike, known: np.ndarray, name: str) -> Self:
        samples = as_array(image, name)
        check_map_size(samples.shape, known.shape, name)
        return cls(samples, Encoding.of(samples, name, known, is_map=True))

    @property
    def channels(self) -> int:
        return np.atleast_3d(self.samples).shape[2]

    def encode(self, values: np.ndarray) -> np.ndarray:
        """(..., channels) floats as samples."""
        samples = self.encoding.encode(values)
        return samples if self.samples.ndim == 3 else samples[..., 0]


def check_map_size(shape: tuple[int, ...], picture: tuple[int, ...], name: str) -> None:
    if shape[:2] != picture[:2]:
        raise InputError(
            f"is {size_text(shape)} but its picture is {size_text(picture)}: "
            "make the map the same size",
            name,
        )


def split_among(companions: list[Companion], values: np.ndarray) -> list[np.ndarray]:
    """Samples for each companion, from floats that hold all their channels in turn."""
    ends = np.cumsum([companion.channels for companion in companions])
    pieces = np.split(values, ends, axis=-1) if companions else []
    return [companion.encode(piece) for companion, piece in zip(companions, pieces, strict=False)]
