"""Repeats laid over the hole at full size: resampled once, and given the light around it."""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.pyramid import double
from texsynth.imaging.resample import resize
from texsynth.imaging.warp import grid_map, mapped_grid, marked_at, sample, transform, translation
from texsynth.runtime.threads import parallel_map
from texsynth.tasks.fill.layout import Layout
from texsynth.tasks.fill.repeats import Repeat, aligned
from texsynth.tasks.fill.scene import Scene

_SNAP = 0.35  # A map this close to a whole-pixel shift becomes one, and copies with no blur.


@dataclass(frozen=True, eq=False)
class Copy:
    """A repeat's pixels, from `corner` of the picture on; `errors` are on the layout level."""

    repeat: Repeat
    homography: np.ndarray
    corner: np.ndarray
    pixels: np.ndarray
    usable: np.ndarray
    errors: np.ndarray


def make_copies(scene: Scene, layout: Layout, patterns: list[np.ndarray], most: int) -> list[Copy]:
    """Copy a layout's favourite repeats, aligned on the views' `patterns` of one level finer."""
    zoom, finer = 1 << scene.level, max(scene.level - 1, 0)
    corner = np.array([span.start for span in layout.part.box]) * zoom
    shape = (layout.labels.shape[0] * zoom, layout.labels.shape[1] * zoom)
    ring = double(layout.part.ring, patterns[0].shape) if scene.level else layout.part.ring

    favourites = layout.favourites(most)
    homographies: dict[int, np.ndarray] = {}
    for view in {layout.repeats[number].view for number in favourites}:
        own = [number for number in favourites if layout.repeats[number].view == view]
        rough = _enlarged(
            np.array([layout.repeats[number].homography for number in own]), zoom >> finer
        )
        moving = (patterns[view], scene.views[view].at(finer).usable)
        foci = np.array([layout.repeats[number].focus for number in own])
        fitted = aligned(patterns[0], ring, moving, rough, foci, zoom >> finer)
        homographies |= dict(zip(own, _enlarged(fitted, 1 << finer), strict=True))

    def copy(number: int) -> Copy:
        repeat, homography = layout.repeats[number], homographies[number]
        source = scene.views[repeat.view]
        pixels, usable = _resampled(source, homography @ translation(*corner), shape)
        pixels[..., : scene.colours] += resize(layout.light[:, :, number], shape)
        pixels.reshape(usable.size, -1)[np.flatnonzero(~usable)] = 0
        return Copy(repeat, homography, corner, pixels, usable, layout.errors[..., number])

    copies = parallel_map(copy, favourites)
    _patch_gaps(copies, zoom)
    return copies


def _enlarged(homography: np.ndarray, zoom: int) -> np.ndarray:
    to_large = grid_map((zoom, zoom))
    return to_large @ homography @ np.linalg.inv(to_large)


def _resampled(
    source: Picture, homography: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * shape
    found, plain = (
        transform(homography, corners),
        np.diag([1, np.sign(np.linalg.det(homography)), 1]),
    )
    plain = translation(*(found - transform(plain, corners)).mean(axis=0).round()) @ plain
    whole = np.abs(transform(plain, corners) - found).max() < _SNAP
    points = mapped_grid(plain if whole else homography, shape)
    return sample(source.pixels, *points), marked_at(
        source.usable if whole else source.clear, *points
    )


def _patch_gaps(copies: list[Copy], zoom: int) -> None:
    """Where a pole or a cable crosses one repeat, the others stand in, so windows can span it."""
    for copy in copies:
        promised = np.isfinite(copy.errors).repeat(zoom, axis=0).repeat(zoom, axis=1)
        gaps = np.flatnonzero(promised & ~copy.usable)
        for other in copies:
            found = other.usable.ravel()[gaps]
            at, gaps = np.divmod(gaps[found], promised.shape[1]), gaps[~found]
            copy.pixels[at], copy.usable[at] = other.pixels[at], True
