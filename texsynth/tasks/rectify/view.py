"""The result's grid of pixels on a wall, and where each lies in the photograph."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from texsynth.defaults import MAX_PIXELS
from texsynth.facade.wall import Wall
from texsynth.imaging.box import Box
from texsynth.imaging.lens import Lens
from texsynth.imaging.warp import grid_map, inside, jacobians, mapped_grid, transform, translation

_PROBES = np.stack(np.meshgrid(*[np.linspace(0, 1, 17)] * 2), axis=-1).reshape(-1, 2)
_SURVEY = 128  # Points along a side, to tell how much is unseen.
_PITCH = 8  # Pixels between exact positions. Those between are off by a hundredth of a pixel.
_MOST_GROWTH = 16  # Times the photograph's pixels. Only a wall at a grazing angle asks for more.
_TRUE = np.radians(1)  # A picture whose sides lean less on the wall was rectified already.
_HEAD_ON = np.radians(3)  # So was one within this...
_FOREGROUND = 0.2  # ...unless this share of its height is a street in front of the wall.
_BOWED = 0.06  # Rectified pictures often keep less distortion, whose centre is then not known.


@dataclass(frozen=True, eq=False)
class View:
    lens: Lens
    to_ideal: np.ndarray  # From the result's pixels.
    shape: tuple[int, int]
    detail: float = 1.0  # The share of the photograph's finest resolution that is kept.
    is_identity: bool = False

    @classmethod
    def of(cls, wall: Wall, aspect: float) -> Self:
        """With pixels no larger than the photograph's, in any direction and at any place."""
        plane, probes = wall.frame @ np.diag([1, 1 / aspect, 1]), _PROBES * (1, aspect)
        seen = inside(wall.lens.shape, *wall.lens.pixels(*transform(plane, probes).T))
        stretches = np.linalg.norm(jacobians(plane, probes[seen | ~seen.any()]), 2, axis=(1, 2))
        wanted = stretches.max() * wall.lens.radius
        room = min(_MOST_GROWTH * math.prod(wall.lens.shape), MAX_PIXELS / 2)
        height = min(wanted, np.sqrt(room / aspect))
        shape = max(round(height), 1), max(round(height * aspect), 1)
        to_square = np.diag([1 / shape[0], 1 / shape[1], 1]) @ translation(0.5, 0.5)
        return cls(wall.lens, wall.frame @ to_square, shape, float(height / wanted))

    @classmethod
    def whole(cls, wall: Wall, is_photograph: bool) -> Self | None:
        """All of the picture at its own size, if it shows the wall head on already."""
        is_bowed = is_photograph or abs(wall.lens.distortion) > _BOWED
        lens = wall.lens if is_bowed else Lens(wall.lens.shape)
        as_it_is = np.diag([1 / lens.radius] * 2 + [1]) @ translation(*np.negative(lens.centre))
        corners = transform(as_it_is, Box.of(lens.shape).corners - 0.5)
        plane = wall.frame @ np.diag([1, 1 / wall.aspect, 1])
        down, across = jacobians(np.linalg.inv(plane), corners).transpose(2, 1, 0)
        lean = np.abs([np.arctan2(down[1], down[0]), np.arctan2(across[0], across[1])]).max()
        foot = transform(wall.frame, np.array([1, 0.5]))[0] * lens.radius / lens.shape[0] + 0.5
        if lean > (_HEAD_ON if foot > 1 - _FOREGROUND else _TRUE):
            return None
        if lean < _TRUE and not lens.distortion:
            return cls(lens, as_it_is, lens.shape, is_identity=True)
        centre = transform(np.linalg.inv(plane), np.zeros((1, 2)))
        steps = 1 / np.linalg.norm(jacobians(plane, centre)[0], axis=0)
        return cls(
            lens, plane @ translation(*centre[0]) @ np.diag([*steps, 1]) @ as_it_is, lens.shape
        )

    def sources(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the columns in the photograph of a box of the result."""
        nodes = np.add(box.shape, 3 * _PITCH - 1) // _PITCH
        grid = translation(*box.start) @ grid_map((_PITCH, _PITCH), (-_PITCH, -_PITCH))
        rows, columns = (
            cv2.resize(at, None, fx=_PITCH, fy=_PITCH)[
                Box.between(_PITCH, np.add(box.shape, _PITCH))
            ]
            for at in self.lens.pixels(*mapped_grid(self.to_ideal @ grid, tuple(nodes)))
        )
        return rows, columns

    @cached_property
    def unseen(self) -> float:
        """The share that the photograph does not show. Any such part reaches the frame."""
        rows, columns = (np.linspace(0, side - 1, _SURVEY) for side in self.shape)
        ideal = transform(self.to_ideal, np.stack(np.meshgrid(rows, columns), axis=-1))
        return 1 - inside(self.lens.shape, *self.lens.pixels(*ideal.T)).mean()

    @property
    def homography(self) -> np.ndarray:
        """From the photograph to the result: the nearest one, if the lens bends lines."""
        scale = translation(*self.lens.centre) @ np.diag([self.lens.radius] * 2 + [1])
        probes = _PROBES * self.shape
        pixels = np.column_stack(self.lens.pixels(*transform(self.to_ideal, probes).T))
        seen = inside(self.lens.shape, *pixels.T)
        if self.lens.distortion and seen.mean() > 0.25:
            return cv2.findHomography(pixels[seen], probes[seen])[0]
        return np.linalg.inv(scale @ self.to_ideal)
