"""Material maps that follow a picture: each gets the same correspondences, at its own depth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.errors import InputError
from texsynth.imaging.decoded import Picture
from texsynth.imaging.pictures import Encoding, ImageLike, as_array, luma, size_text
from texsynth.imaging.resample import Taps, apply_taps, blur

_SOFTNESS = 0.55  # σ in small pixels of what a reduction and a bicubic enlargement lose together.
_NOISY = 1 / 255  # At this noise, only half of that is put back.
_DETAIL = 1.0  # σ in small pixels: the finest octave tells most about the one beyond it.
_SURROUNDINGS = 2.0  # σ over which the gain is fitted: enough pixels not to fit chance.
_FAINT = 1e-5  # The square of a grey level. Fainter detail would be amplified noise.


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


def enlarged_with(
    values: np.ndarray, low: Picture, high: np.ndarray, taps: tuple[Taps, Taps], noise: float
) -> np.ndarray:
    """A map's `values`, with the detail that `high` adds to `low` as far as their own follows it.

    The gain is the local regression of He, Sun and Tang, "Guided image filtering", 2010.
    """

    def enlarged(small: np.ndarray) -> np.ndarray:
        lost = (small - blur(small, _SOFTNESS)) / (1 + (noise / _NOISY) ** 2)
        return apply_taps(small + lost, *taps)

    grey = luma(low.pixels)
    guide, own = (each - blur(each, _DETAIL) for each in (grey, values))
    shared, guide_energy, own_energy = (
        blur(product, _SURROUNDINGS) for product in (guide * own, guide * guide, own * own)
    )
    gains = shared / (guide_energy + _FAINT) * low.known[..., None]
    gains *= gains * shared / (own_energy + 1e-12)  # Weighed by the share it explains.
    return enlarged(values) + apply_taps(gains, *taps) * (high[..., None] - enlarged(grey))
