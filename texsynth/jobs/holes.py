"""What a fill is to remove from a picture, from its mask and its paint."""

from typing import Any

import numpy as np

import texsynth
from texsynth.defaults import AUTO
from texsynth.errors import InputError
from texsynth.files.reading import read_mask
from texsynth.imaging.pictures import alpha_of
from texsynth.jobs.common_settings import Hole
from texsynth.jobs.layers import Layers
from texsynth.tasks.arguments import opaque_pixels

_RIM = 2  # Pixels by which a mask is often too tight.


def marked(hole: Hole, picture: Layers) -> np.ndarray | None:
    """True where to fill, or None for the transparent pixels and the voids.

    The clutter of an `auto` mask is not among these marks: finding it is part of the work.
    """
    marks = None
    if hole.mask and hole.mask != AUTO:
        marks = read_mask(hole.mask, picture.pixels.shape, picture.name)
        marks = ~marks if hole.invert_mask else marks
        if marks.all():
            raise InputError(
                f"{hole.mask} covers everything, which leaves nothing to copy from: "
                "white marks what to fill"
            )
        if hole.invert_mask is None and _seems_inverted(marks):
            raise InputError(
                f"{hole.mask} marks {marks.mean():.0%} of the picture and all of its border: give "
                "--invert-mask to fill the rest, or --no-invert-mask if that is meant"
            )
    if hole.hole_color:
        from texsynth.imaging.hole_colour import painted_hole  # SciPy is slow to import.

        lossy = picture.picture.metadata.lossy
        painted = painted_hole(picture.pixels, hole.hole_color, lossy=lossy)
        marks = painted if marks is None else marks | painted
    if hole.transparent:
        from texsynth.imaging.erased import with_soft_edge

        unseen, alpha = ~opaque_pixels(picture.pixels), alpha_of(picture.pixels)
        unseen = unseen if alpha is None else with_soft_edge(unseen, alpha)
        marks = unseen if marks is None else marks | unseen
    return marks


def unwanted(hole: Hole, picture: Layers) -> np.ndarray:
    """All that the picture's own job removes or avoids, which no other may copy from it."""
    from scipy import ndimage

    marks, shape = marked(hole, picture), picture.pixels.shape
    marks = ~opaque_pixels(picture.pixels) if marks is None else marks
    marks = ndimage.maximum_filter(marks, [2 * min(hole.grow + _RIM, n) + 1 for n in shape[:2]])
    return marks if (avoid := avoided(hole, picture)) is None else marks | avoid


def avoided(hole: Hole, picture: Layers) -> np.ndarray | None:
    if hole.avoid and hole.avoid != AUTO:
        return read_mask(hole.avoid, picture.pixels.shape, picture.name)
    return None


def with_clutter(marks: np.ndarray | None, mask: str | None, picture: Layers) -> Any:
    """The `marks`, and the clutter if the `mask` is auto."""
    if mask != AUTO:
        return marks
    clutter = texsynth.find_clutter(picture.pixels)
    return clutter if marks is None else marks | clutter


def _seems_inverted(marks: np.ndarray) -> bool:
    return bool(marks[[0, -1]].all() and marks[:, [0, -1]].all() and marks.mean() > 0.5)
