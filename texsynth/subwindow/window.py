"""The shape of a sliding window."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texsynth.errors import InputError

Sides = int | Sequence[int] | np.ndarray


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def _per_axis(sides: Any, axes: int, name: str) -> tuple[int, ...]:
    values = tuple(sides) if np.ndim(sides) else (sides,) * axes
    if not 0 < len(values) == axes or not all(map(is_count, values)):
        raise InputError(
            f"{name} is {sides!r}: give a whole number from 1 up, or one for each axis"
        )
    return tuple(map(int, values))


@dataclass(frozen=True, init=False)
class Window:
    """`size` samples along each axis, `step` pixels apart. One number means a square."""

    size: tuple[int, ...]
    step: tuple[int, ...]

    def __init__(self, size: Sides, step: Sides = 1) -> None:
        axes = np.size(size) if np.ndim(size) else 2
        object.__setattr__(self, "size", _per_axis(size, axes, "window"))
        object.__setattr__(self, "step", _per_axis(step, axes, "step"))

    @property
    def axes(self) -> int:
        return len(self.size)

    @property
    def samples(self) -> int:
        return math.prod(self.size)

    @property
    def extent(self) -> tuple[int, ...]:
        """The pixels spanned along each axis."""
        return tuple((size - 1) * step + 1 for size, step in zip(self.size, self.step, strict=True))

    def positions(self, shape: Sequence[int]) -> tuple[int, ...]:
        """How many windows fit along each axis of a picture of this shape."""
        return tuple(max(n - span + 1, 0) for n, span in zip(shape, self.extent, strict=False))

    def phases(self) -> list[tuple[slice, ...]]:
        """The slices that repack a picture into sub-images, where windows are dense (4.1)."""
        starts = ([slice(start, None, step) for start in range(step)] for step in self.step)
        return list(itertools.product(*starts))

    def one_axis_at_a_time(self) -> list["Window"]:
        """Line-shaped windows that, applied in turn, cover this one."""
        return [Window(sides, self.step) for sides in np.where(np.eye(self.axes), self.size, 1)]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """For each pixel, the sum of `values` (*positions) over the windows that sample it."""
        sums = np.pad(values, [(span - 1, span - 1) for span in self.extent])[..., None]
        for line in self.one_axis_at_a_time():
            sums = line.view(sums).sum(axis=tuple(range(self.axes, 2 * self.axes)))
        return sums[..., 0]

    def view(self, signal: np.ndarray) -> np.ndarray:
        """Every window of (..., C), uncopied, as (*positions, *size, C)."""
        spans = sliding_window_view(signal, self.extent, axis=tuple(range(self.axes)))  # type: ignore[call-overload]
        samples: tuple[Any, ...] = (..., *self.phases()[0])
        return np.moveaxis(spans[samples], self.axes, -1)


WindowLike = Sides | Window


def as_window(window: WindowLike, step: Sides, array_axes: int) -> Window:
    """Read a caller's window. One number spans a 1-D signal, a picture, or (..., C) from 4-D up."""
    if isinstance(window, Window):
        if np.any(np.not_equal(step, 1)):
            raise InputError("step is given twice: leave it to the Window")
        return window
    axes = array_axes if array_axes < 3 else array_axes - 1
    return Window(window if np.ndim(window) else _per_axis(window, max(axes, 1), "window"), step)
