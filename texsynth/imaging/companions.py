"""Material maps that follow a picture: each gets the same correspondences, at its own depth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.errors import InputError
from texsynth.imaging.pictures import Encoding, ImageLike, as_array, size_text

_UNIT_SLACK = 0.02  # Eight bits store a unit vector's length to within this.
_NORMAL_SLACK = 0.1  # Lossy or resized normal maps stray this far...
_NORMAL_SHARE = 0.9  # ...on at least this share of their pixels.
_SURVEY = 4096  # Pixels that suffice to tell.


@dataclass(frozen=True, eq=False)
class Companion:
    """A map as it was given, and how to read it."""

    samples: np.ndarray
    encoding: Encoding
    normals: bool

    @classmethod
    def of(cls, image: ImageLike, known: np.ndarray, name: str) -> Self:
        samples = as_array(image, name)
        if samples.shape[:2] != known.shape:
            raise InputError(
                f"{name} is {size_text(samples.shape)} but its picture is "
                f"{size_text(known.shape)}: make the map the same size"
            )
        encoding, step = Encoding.of(samples, name, known), int((known.size / _SURVEY) ** 0.5) + 1
        survey = np.atleast_3d(samples)[::step, ::step][known[::step, ::step]]
        if survey.shape[1] < 3 or not len(survey):
            return cls(samples, encoding, normals=False)
        lengths = np.linalg.norm(_vectors(encoding.decode(survey), encoding), axis=1)
        return cls(
            samples, encoding, bool((abs(lengths - 1) < _NORMAL_SLACK).mean() > _NORMAL_SHARE)
        )

    @property
    def channels(self) -> int:
        return np.atleast_3d(self.samples).shape[2]

    def encode(self, values: np.ndarray) -> np.ndarray:
        """(..., channels) floats as samples. Normals that were blended get their length back."""
        if self.normals:
            vectors = _vectors(values, self.encoding)
            lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
            units = vectors / np.where(abs(lengths - 1) > _UNIT_SLACK, lengths + 1e-9, 1)
            values = values.copy()
            values[..., :3] += (units - vectors) / _span(self.encoding)
        samples = self.encoding.encode(values)
        return samples if self.samples.ndim == 3 else samples[..., 0]


def _span(encoding: Encoding) -> float:
    """How far a component moves from black to white. Floats may hold components as they are."""
    return encoding.white - encoding.black if encoding.black < 0 else 2.0


def _vectors(values: np.ndarray, encoding: Encoding) -> np.ndarray:
    return values[..., :3] * _span(encoding) + (encoding.black if encoding.black < 0 else -1.0)


def split_among(companions: list[Companion], values: np.ndarray) -> list[np.ndarray]:
    """Samples for each companion, from floats that hold all their channels in turn."""
    ends = np.cumsum([companion.channels for companion in companions])
    pieces = np.split(values, ends, axis=-1) if companions else []
    return [companion.encode(piece) for companion, piece in zip(companions, pieces, strict=False)]
