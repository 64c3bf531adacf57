"""A lens: its radial distortion, and its focal length as EXIF states it."""

import contextlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL.ExifTags import Base

from texsynth.defaults import FOCAL_LENGTHS

FILM_RADIUS = math.hypot(24, 36) / 2  # Millimetres, of the frame that equivalent lengths refer to.
FOCAL_TAGS = (Base.FocalLengthIn35mmFilm, Base.FocalLength)
_MILLIMETRES = {2: 25.4, 3: 10.0, 4: 1.0}  # By FocalPlaneResolutionUnit.


@dataclass(frozen=True)
class Lens:
    """Between pixels and ideal points, which count from the centre in half diagonals.

    A pixel at radius r shows the ideal point at r / (1 + distortion r²), so a barrel is negative
    (Fitzgibbon, "Simultaneous linear estimation of multiple view geometry and lens distortion").
    """

    shape: tuple[int, int]
    distortion: float = 0.0

    @property
    def radius(self) -> float:
        return math.hypot(*self.shape) / 2

    @property
    def centre(self) -> tuple[float, float]:
        return (self.shape[0] - 1) / 2, (self.shape[1] - 1) / 2

    def ideal(self, pixels: np.ndarray) -> np.ndarray:
        """For (..., 2) points."""
        points = (pixels - self.centre) / self.radius
        return points / (1 + self.distortion * (points[..., :1] ** 2 + points[..., 1:] ** 2))

    def pixels(self, down: np.ndarray, across: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the columns of ideal points."""
        zoom: Any = self.radius
        if self.distortion:
            room = np.maximum(1 - 4 * self.distortion * (down * down + across * across), 0)
            zoom = 2 * self.radius / (1 + np.sqrt(room))
        return down * zoom + self.centre[0], across * zoom + self.centre[1]


def equivalent_focal_length(tags: Mapping[int, Any], shape: tuple[int, ...]) -> float | None:
    """In millimetres on 35 mm film, from the camera's EXIF tags, if they give a likely one."""

    def stated() -> float:
        return float(tags[Base.FocalLengthIn35mmFilm])

    def from_the_sensor() -> float:
        sides = tags.get(Base.ExifImageHeight, shape[0]), tags.get(Base.ExifImageWidth, shape[1])
        unit = _MILLIMETRES[tags.get(Base.FocalPlaneResolutionUnit, 2)]
        radius = math.hypot(*sides) / 2 * unit / float(tags[Base.FocalPlaneXResolution])
        return float(tags[Base.FocalLength]) * FILM_RADIUS / radius

    for way in stated, from_the_sensor:
        with contextlib.suppress(ArithmeticError, LookupError, TypeError, ValueError):
            if FOCAL_LENGTHS[0] <= (length := way()) <= FOCAL_LENGTHS[1]:
                return length
    return None
