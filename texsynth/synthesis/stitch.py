"""Seams between overlapping blocks, placed where the blocks agree."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from texsynth.facade.lines import Lines
from texsynth.imaging.resample import blur
from texsynth.runtime.threads import in_bands
from texsynth.search.field import Field, Grid
from texsynth.synthesis.seams import choose_layers

_INTRUDING_COST = 0.3  # Beside a kept picture, its own floors and bays go on to their very edges.
_OUTSIDE_COST = 1e3  # Keeps a seam from giving a block pixels beyond its own.
_NEAR = 4  # Lines on each side of a sample: more than can overlap it.
_BAND_ROWS = 128  # Of samples, cut at once...
_MARGIN = 24  # ...with this many more on each side and round each wrap, so that seams meet.
_RAMP = 0.1  # σ, as a share of a block, over which the light of two blocks is blended.
_MOST_LIGHT = 0.25  # A larger step is another stone, and stays.
_JOINT_TOLL = 0.05  # Of a seam along a joint, beside one through a stone.


@dataclass(frozen=True, eq=False)
class Mosaic:
    """For each `step` × `step` cell of the canvas: its shift into the atlas, and added light."""

    shifts: np.ndarray
    light: np.ndarray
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
        result = pixels.reshape(-1, pixels.shape[2]).take(flat, axis=0, mode="clip")
        light = np.pad(self.light, [(0, 0), (0, 0), (0, pixels.shape[2] - self.light.shape[2])])
        light = light.repeat(self.step, axis=1)[:, : shape[1]]
        for row in range(self.step):
            result[row :: self.step] += light[: len(result[row :: self.step])]
        return result

    def patched(self, field: Field, chosen: np.ndarray) -> Self:
        """With the `chosen` patches' matches in the cells that are nearest to their middles."""
        grid, nearest, starts = field.grid, list[np.ndarray](), []
        for origins, side in zip((grid.rows, grid.columns), self.shape, strict=True):
            at = np.arange(0, side, self.step)
            if origins[-1] + grid.extent > side:  # The last patches come round to the start.
                origins = np.r_[origins - side, origins]
            middles = origins + (grid.extent - self.step) / 2
            lines = np.searchsorted((middles[1:] + middles[:-1]) / 2, at)
            nearest.append(lines % grid.numbers.shape[len(nearest)])
            starts.append(origins[lines])
        patches = grid.numbers[np.ix_(*nearest)]
        rows, columns = np.nonzero(chosen[patches])
        shifts, corners = self.shifts.copy(), np.stack([starts[0][rows], starts[1][columns]], 1)
        shifts[rows, columns] = field.matches[patches[rows, columns], 0] - corners
        return replace(self, shifts=shifts)


@dataclass(frozen=True)
class _Cover:
    """For each sample along an axis: the nearest even and odd line, and its place in them."""

    lines: np.ndarray
    within: np.ndarray
    costs: np.ndarray
    own: slice  # Round a wrap, there are more samples before and after these.
    turn: int

    @classmethod
    def of(cls, lines: Lines, side: int, step: int) -> Self:
        extent, margin = lines.extent, _MARGIN if lines.lap else 0
        # An axis that wraps is cut through the middle of its first blocks, far from any seam.
        turn = extent // 2 // step if lines.lap else 0
        at = np.pad(np.roll(np.arange(0, side, step), -turn), margin, "wrap")[:, None]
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
        # A block keeps its middle, where the nearest line of the other kind changes.
        others = depths[:, ::-1]
        barred = (others >= extent // 2 - step) & (others > depths) & ~lines.pinned[nearest]
        costs = np.where(
            barred | (depths < 0),
            _OUTSIDE_COST,
            _INTRUDING_COST * intruding,
        )
        return cls(nearest, within, costs.astype(np.float32), slice(margin, len(at) - margin), turn)


def stitch(
    lines: list[Lines],
    shape: tuple[int, int],
    matches: np.ndarray,
    guide: np.ndarray,
    joint: float,
    step: int,
) -> Mosaic:
    """Cut between the blocks at `matches`, on every `step`-th pixel of a canvas of `shape`.

    At most two blocks overlap along an axis, so the even and odd lines make four layers. The last
    channel of the `guide` is `joint` on the outlines of stones, which seams follow; 0 if none.
    """
    down, across = (_Cover.of(own, side, step) for own, side in zip(lines, shape, strict=True))
    width, height = guide.shape[1], len(down.lines[down.own])
    corners = (matches[:, 0] * width + matches[:, 1]).reshape(len(lines[0].origins), -1)

    def cut(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        start, stop = start + down.own.start, stop + down.own.start
        first = max(start - _MARGIN, 0)

        def crossed(rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return rows[first : stop + _MARGIN, None, [0, 0, 1, 1]], columns[:, [0, 1, 0, 1]]

        places = corners[crossed(down.lines, across.lines)] + np.add(
            *crossed(down.within * width, across.within)
        )
        layers = guide.reshape(-1, guide.shape[2]).take(places, axis=0, mode="clip")
        tolls = 1 + _JOINT_TOLL - np.clip(layers[..., -1] / joint, 0, 1) if joint else None
        costs = np.add(*crossed(down.costs, across.costs))
        # What lies just beyond a block counts too, or its straight edge would seem a good seam.
        present = np.ones(places.shape, bool)
        labels = choose_layers(layers, present, costs, present[..., 0], tolls)
        own = slice(start - first, stop - first), across.own
        light = _light(layers, costs < _OUTSIDE_COST, labels, _RAMP * lines[0].extent / step)
        return np.take_along_axis(places, labels[..., None], axis=2)[own][..., 0], light[own]

    places, light = (
        np.roll(np.vstack(bands), (down.turn, across.turn), (0, 1))
        for bands in zip(*in_bands(cut, height, _BAND_ROWS), strict=True)
    )
    shifts = np.stack(np.divmod(places, width)) - np.indices(places.shape) * step
    return Mosaic(np.stack(shifts, axis=2), light, step, shape)


def _light(layers: np.ndarray, within: np.ndarray, labels: np.ndarray, sigma: float) -> np.ndarray:
    """What turns the steps in light at the seams into ramps (Burt and Adelson 1983, two bands)."""
    chosen = labels[..., None] == np.arange(layers.shape[2])

    def beside_chosen(values: np.ndarray) -> np.ndarray:
        return values - np.take_along_axis(values, labels[..., None, None], axis=2)

    gaps = beside_chosen(layers[..., :-1]) * within[..., None]  # Joints are not light.
    gaps = blur(gaps.reshape(*labels.shape, -1), sigma / 2).reshape(gaps.shape)
    gaps = beside_chosen(gaps / blur(within, sigma / 2)[..., None].clip(0.1))
    gaps /= 1 + np.einsum("yxnc,yxnc->yxn", gaps, gaps)[..., None] / _MOST_LIGHT**2
    return np.einsum("yxn,yxnc->yxc", blur(chosen, sigma), gaps)
