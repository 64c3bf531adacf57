"""Checks on the arguments that all tasks share."""

import numbers
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from texsynth.defaults import AUTO, Quality, Tiling
from texsynth.errors import InputError
from texsynth.imaging.masks import as_mask
from texsynth.imaging.pictures import ImageLike, Source, alpha_of, as_array, check_size, full_scale

Sources = ImageLike | Source | Sequence[ImageLike | Source]


def check_effort(quality: Quality, seed: int) -> None:
    if quality not in get_args(Quality):
        raise InputError(f"is {quality!r}: choose from {', '.join(get_args(Quality))}", "quality")
    check_count(seed, "seed")


def check_count(value: int, name: str, least: int = 0) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < least:
        raise InputError(f"is {value!r}: give a whole number of at least {least}", name)


def check_window(window: int | None, sides: range) -> None:
    if window is not None and not (isinstance(window, numbers.Integral) and window in sides):
        raise InputError(f"is {window!r}: give {sides[0]} to {sides[-1]} pixels", "window")


def as_shape(shape: Sequence[int]) -> tuple[int, int]:
    """A result's (height, width)."""
    if np.ndim(shape) != 1 or len(shape) != 2:
        raise InputError(f"is {shape!r}: give (height, width)", "shape")
    check_count(shape[0], "the height", least=1)
    check_count(shape[1], "the width", least=1)
    height, width = int(shape[0]), int(shape[1])
    check_size((height, width), "the result")
    return height, width


def as_points(points: ArrayLike) -> np.ndarray:
    """Finite numbers in any shape, which the caller checks; anything else gives none."""
    try:
        given = np.asarray(points, float)
    except (TypeError, ValueError):
        return np.zeros(0)
    return given if np.isfinite(given).all() else np.zeros(0)


def as_corners(corners: ArrayLike, *, clockwise: bool = False) -> np.ndarray:
    """Four points in order round a rectangle that is seen in perspective."""
    points = as_points(corners)
    if points.shape != (4, 2):
        raise InputError("corners must be four points of two numbers each")
    sides = np.roll(points, -1, axis=0) - points
    turns = sides[:, 0] * np.roll(sides[:, 1], -1) - sides[:, 1] * np.roll(sides[:, 0], -1)
    if not ((turns > 0).all() or (turns < 0).all()):
        raise InputError("the corners do not outline a rectangle: give them in order around it")
    if clockwise and turns[0] > 0:
        raise InputError("the corners would mirror the wall: give them clockwise from its top left")
    return points


def wrapped_axes(tileable: bool | Tiling) -> tuple[bool, bool]:
    """Whether (rows, columns) wrap around."""
    if tileable not in (False, True, *get_args(Tiling)):
        raise InputError(f"is {tileable!r}: give True, False, 'both', 'x' or 'y'", "tileable")
    return tileable in (True, "both", "y"), tileable in (True, "both", "x")


def as_list(pictures: Any) -> list[Any]:
    """One picture stands for a list of one."""
    return [pictures] if isinstance(pictures, ImageLike | Source) else list(pictures)


def opaque_pixels(image: np.ndarray) -> np.ndarray:
    """Where a picture may be copied from: the colour of a see-through pixel is not the facade's."""
    alpha = alpha_of(image)
    return np.ones(image.shape[:2], bool) if alpha is None else alpha > full_scale(image.dtype) / 2


def is_auto(mask: object) -> bool:
    return isinstance(mask, str) and mask == AUTO


def read_source(given: ImageLike | Source, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Its samples, uncopied, and where they may be copied from."""
    source = given if isinstance(given, Source) else Source(given)
    image = as_array(source.image, name)
    usable = opaque_pixels(image)
    if is_auto(source.mask):
        from texsynth.tasks.mask import find_clutter  # Slow to import, and it imports this file.

        usable &= ~find_clutter(image)
    elif source.mask is not None:
        usable &= as_mask(source.mask, image.shape, f"the mask of {name}")
    return image, usable


def read_sources(sources: Sources, name: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """Pictures that are only copied from, and not placed on another."""
    listed = list(enumerate(as_list(sources), 1))
    for number, given in listed:
        if isinstance(given, Source) and given.points is not None:
            raise InputError(
                "has points, but no picture to lie on: leave them out", f"{name} {number}"
            )
    return [read_source(given, f"{name} {number}") for number, given in listed]
