"""Part of the target and of a source at one working size, and warps of the one onto the other."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from texsynth.imaging.alignment import align
from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import grid_map, marked_at, transform
from texsynth.registration.flow import MIN_SIDE, contrast_of, flow_between, local_ncc, pattern
from texsynth.registration.placement import Placement
from texsynth.runtime.threads import side_by_side

AGREED = 0.75  # NCC. A flow bends unrelated pictures until they reach about 0.5.

_WINDOW = 3.0  # σ of the surroundings that are compared.
_FINER = 2  # The source is kept this much finer, so that a warp blurs it no more than the target.
_PARALLAX = 0.3  # Share of a box by which its place in the source may lie off the plane's.
_LONGEST = 4000  # Of a working picture. OpenCV's warps take sides of up to 32767.
_FAR = 3e4  # Off any working picture.


@dataclass(frozen=True, eq=False)
class Pair:
    """`grid` maps the pixels of `fixed` to the target, and `source_grid` those of `moving`."""

    source: Raster
    fixed: Picture
    grid: np.ndarray
    moving: Picture
    source_grid: np.ndarray

    @classmethod
    def of(
        cls, target: Raster, rough: Placement, box: Box, pixels: int, channels: int = 1
    ) -> Self | None:
        """A `box` of the target in at most so many `pixels`; None if too little of it is shown."""
        sides, source = np.array(box.shape), rough.picture
        step = max(np.sqrt(sides.prod() / pixels), sides.max() / _LONGEST, 1)
        seen, shown = _footprint(rough, box), rough.box() & box
        if min(*sides / step, *seen.shape, *shown.shape) < MIN_SIDE:
            return None
        scale = rough.scale_at(shown.corners.mean(axis=0))
        fine = max(step * scale / _FINER, max(seen.shape) / _FAR, 1)
        fixed, moving = side_by_side(
            lambda: target.reduced(step, box, channels),
            lambda: source.reduced(fine, seen, channels),
        )
        grid = grid_map((step, step), tuple(box.start))
        source_grid = grid_map((fine, fine), tuple(seen.start))
        return cls(source, fixed, grid, moving, source_grid)

    @property
    def known(self) -> np.ndarray:
        return self.fixed.known

    @property
    def shape(self) -> tuple[int, int]:
        return self.known.shape

    @property
    def step(self) -> float:
        """Pixels of the target along the side of a working one."""
        return float(self.grid[0, 0])

    @cached_property
    def pattern(self) -> np.ndarray:
        return pattern(self.fixed, contrast_of(self.fixed))

    @cached_property
    def source_contrast(self) -> float:
        return contrast_of(self.moving)

    @cached_property
    def indices(self) -> np.ndarray:
        """The (H, W, 2) row and column of each pixel."""
        return np.dstack(list(np.indices(self.shape, np.float32)))

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation of the target's colours."""
        known = self.fixed.pixels[self.known]
        return float(known.mean()), float(known.std()) + 1e-9

    def standardised(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self.moments[0]) / self.moments[1]

    def warp(self, placed: Placement) -> "Warp":
        """A placement at this size."""
        homography = np.linalg.inv(self.source_grid) @ placed.homography @ self.grid
        flow = placed.flow_at(through(self.grid, self.indices)) / np.float32(self.step)
        return Warp(self, homography, flow)

    def seen(self, points: np.ndarray) -> Picture:
        """The source at (H, W, 2) points of `moving`, each a working pixel wide."""
        height, width = points.shape[:2]
        fine = looked_up(self.moving.pixels, cv2.resize(points, (_FINER * width, _FINER * height)))
        pixels = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
        return Picture(np.atleast_3d(pixels), marked(self.moving.known, points))


@dataclass(frozen=True, eq=False)
class Warp:
    """Pixel p of a pair's `fixed` shows what its `moving` has at `homography`·(p + `flow`[p])."""

    pair: Pair
    homography: np.ndarray
    flow: np.ndarray

    @cached_property
    def points(self) -> np.ndarray:
        return through(self.homography, self.pair.indices + self.flow)

    @cached_property
    def seen(self) -> Picture:
        return self.pair.seen(self.points)

    @cached_property
    def overlap(self) -> np.ndarray:
        return self.seen.known & self.pair.known

    @cached_property
    def patterns(self) -> tuple[np.ndarray, np.ndarray]:
        """The target's and the source's, over their overlap."""
        theirs = pattern(Picture(self.seen.pixels, self.overlap), self.pair.source_contrast)
        return self.pair.pattern * self.overlap, theirs

    @cached_property
    def ncc(self) -> np.ndarray:
        return local_ncc(*self.patterns, _WINDOW) * self.overlap

    @cached_property
    def agreed(self) -> np.ndarray:
        return self.ncc > AGREED

    def with_flow(self, flow: np.ndarray) -> Self:
        return type(self)(self.pair, self.homography, flow.astype(np.float32, copy=False))

    def aligned(self) -> Self:
        """With the homography fitted to the pixels. There must be no flow."""
        if self.overlap.sum() < MIN_SIDE**2:
            return self
        (mine, theirs), start = self.patterns, np.eye(3)[None]
        weights, moving = self.overlap.astype(np.float32), (theirs, self.overlap)
        change = align(mine, weights, moving, start, steps=6, points=4000, stiffness=(0.0,) * 8)[0]
        return type(self)(self.pair, self.homography @ change[0], self.flow)

    def refined(self) -> Self:
        """With the flow that is left added to its own."""
        change = flow_between(*self.patterns)
        return self.with_flow(change + looked_up(self.flow, self.pair.indices + change))

    def flow_from(self, homography: np.ndarray) -> np.ndarray:
        """The flow that leads to the same points through another homography."""
        return through(np.linalg.inv(homography), self.points) - self.pair.indices

    def placement(self) -> Placement:
        pair, (mine, theirs) = self.pair, self.patterns
        ncc = np.vdot(mine, theirs) / np.sqrt(np.vdot(mine, mine) * np.vdot(theirs, theirs) + 1e-9)
        homography = pair.source_grid @ self.homography @ np.linalg.inv(pair.grid)
        flow = (self.flow * np.float32(pair.step), pair.grid) if self.flow.any() else (None, None)
        return Placement(pair.source, homography, float(ncc), pair.step, *flow)


def through(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(H, W, 2) points under a homography; those behind the camera land off the picture."""
    mapped = cv2.perspectiveTransform(points, homography)
    mapped[cv2.transform(points, homography[2:]) <= 0] = -_FAR
    return mapped


def looked_up(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Bilinear values at (H, W, 2) points; the edge repeats outwards."""
    rows, columns = cv2.split(np.clip(points, -1, _FAR, dtype=np.float32))
    values = cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(rows.shape + image.shape[2:])


def marked(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    return marked_at(mask, points[..., 0], points[..., 1])


def _footprint(rough: Placement, box: Box) -> Box:
    """The part of the source that may show a box of the target."""
    corners, whole = box.corners, rough.picture.box
    corners += 2 * _PARALLAX * (corners - corners.mean(axis=0))
    if (corners @ rough.homography[2, :2] + rough.homography[2, 2] <= 0).any():
        return whole
    at = np.clip(transform(rough.homography, corners), 0, rough.picture.shape).astype(int)
    return Box.between(at.min(axis=0), at.max(axis=0))
