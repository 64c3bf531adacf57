"""Repeats laid over the hole at full size: resampled once, and given the light around it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from texsynth.facade.repeats import Repeat
from texsynth.imaging.decoded import Picture
from texsynth.imaging.resample import resize
from texsynth.imaging.warp import mapped_grid, marked_at, sample, transform, translation
from texsynth.runtime.threads import parallel_map
from texsynth.synthesis.layout import Layout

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


def make_copies(
    layout: Layout, homographies: np.ndarray, views: Sequence[Picture], zoom: int
) -> list[Copy]:
    """Copy a layout's first repeats by their `homographies`, from views `zoom` times its size."""
    corner, shape = layout.core.box.start * zoom, layout.core.box.scaled(zoom).shape

    def copy(number: int) -> Copy:
        repeat, homography = layout.repeats[number], homographies[number]
        source = views[repeat.view]
        pixels, usable = _resampled(source, homography @ translation(*corner), shape)
        pixels[..., : layout.light.shape[3]] += resize(layout.light[:, :, number], shape)
        pixels.reshape(usable.size, -1)[np.flatnonzero(~usable)] = 0
        return Copy(repeat, homography, corner, pixels, usable, layout.errors[..., number])

    return parallel_map(copy, range(len(homographies)))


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
