"""Seams between overlapping blocks, placed where the blocks agree."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.facade.lines import Lines
from texsynth.runtime.threads import in_bands
from texsynth.search.field import Grid
from texsynth.synthesis.seams import choose_layers

_INTRUDING_COST = 0.3  # Beside a kept picture, its own floors and bays go on to their very edges.
_OUTSIDE_COST = 1e3  # Keeps a seam from giving a block pixels beyond its own.
_NEAR = 4  # Lines on each side of a sample: more than can overlap it.
_BAND_ROWS = 128  # Of samples, cut at once...
_BAND_MARGIN = 16  # ...with this many more on each side, so that seams meet.


@dataclass(frozen=True, eq=False)
class Mosaic:
    """The shift into the atlas of each `step` × `step` cell of the canvas."""

    shifts: np.ndarray
    step: int
    shape: tuple[int, int]

    def matches(self, grid: Grid) -> np.ndarray:
        """(n, 1, 2): where each patch is copied from, going by its middle."""
        rows, columns = (
            (lines + grid.extent // 2) % side
            for lines, side in zip((grid.rows, grid.columns), self.shape, strict=True)
        )
        shifts = self.shifts.take(rows // self.step, axis=0).take(columns // self.step, axis=1)
        shifts[..., 0] += rows[:, None] - grid.extent // 2
        shifts[..., 1] += columns - grid.extent // 2
        return shifts.astype(np.int32).reshape(-1, 1, 2)

    def copied(self, pixels: np.ndarray) -> np.ndarray:
        shape = self.shape
        flat = (self.shifts[..., 0] * pixels.shape[1] + self.shifts[..., 1]).astype(np.int32)
        flat = flat.repeat(self.step, axis=0).repeat(self.step, axis=1)[: shape[0], : shape[1]]
        flat = flat + np.arange(shape[0])[:, None] * pixels.shape[1] + np.arange(shape[1])
        return pixels.reshape(-1, pixels.shape[2]).take(flat, axis=0, mode="clip")


@dataclass(frozen=True)
class _Cover:
    """For each sample along an axis: the nearest even and odd line, and its place in them."""

    lines: np.ndarray
    within: np.ndarray
    depths: np.ndarray
    costs: np.ndarray
    turn: int

    @classmethod
    def of(cls, lines: Lines, side: int, step: int) -> Self:
        extent = lines.extent
        # An axis that wraps is cut through the middle of its first blocks, far from any seam.
        turn = extent // 2 // step if lines.lap else 0
        at = np.roll(np.arange(0, side, step), -turn)[:, None]
        # Only the few lines round a sample can be its nearest.
        count = len(lines.origins)
        around = np.searchsorted(lines.origins, at - extent // 2) + np.arange(-_NEAR, _NEAR)
        around = np.sort(around % count if lines.lap else around.clip(0, count - 1))
        within = at - lines.origins[around]
        if lines.lap:
            within = (within - extent // 2 + side // 2) % side + extent // 2 - side // 2
        depths = np.minimum(within, extent - 1 - within)
        best = np.stack(
            [(depths - 2 * side * (around % 2 != kind)).argmax(axis=1) for kind in (0, 1)], axis=1
        )
        covered = ((depths >= 0) & lines.pinned[around]).any(axis=1, keepdims=True)
        nearest, within, depths = (
            np.take_along_axis(each, best, axis=1) for each in (around, within, depths)
        )
        intruding = covered & ~lines.pinned[nearest]
        costs = np.where(depths < 0, _OUTSIDE_COST, _INTRUDING_COST * intruding)
        return cls(nearest, within, depths, costs.astype(np.float32), turn)


def stitch(
    lines: list[Lines], shape: tuple[int, int], matches: np.ndarray, guide: np.ndarray, step: int
) -> Mosaic:
    """Cut between the blocks at `matches`, on every `step`-th pixel of a canvas of `shape`.

    At most two blocks overlap along an axis, so the even and odd lines make four layers.
    """
    down, across = (_Cover.of(own, side, step) for own, side in zip(lines, shape, strict=True))
    width, height = guide.shape[1], len(down.lines)
    corners = (matches[:, 0] * width + matches[:, 1]).reshape(len(lines[0].origins), -1)

    def cut(start: int, stop: int) -> np.ndarray:
        first = max(start - _BAND_MARGIN, 0)

        def crossed(rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return rows[first : stop + _BAND_MARGIN, None, [0, 0, 1, 1]], columns[:, [0, 1, 0, 1]]

        places = corners[crossed(down.lines, across.lines)] + np.add(
            *crossed(down.within * width, across.within)
        )
        layers = guide.reshape(-1, guide.shape[2]).take(places, axis=0, mode="clip")
        present = np.minimum(*crossed(down.depths, across.depths)) >= 0
        costs = np.add(*crossed(down.costs, across.costs))
        labels = choose_layers(layers, present, costs, np.ones(places.shape[:2], bool))
        return np.take_along_axis(places, labels[..., None], axis=2)[
            start - first : stop - first, :, 0
        ]

    places = np.roll(np.vstack(in_bands(cut, height, _BAND_ROWS)), (down.turn, across.turn), (0, 1))
    shifts = np.stack(np.divmod(places, width)) - np.indices(places.shape) * step
    return Mosaic(np.stack(shifts, axis=2), step, shape)
