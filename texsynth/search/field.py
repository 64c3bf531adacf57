"""Which window of the atlas stands for which window of the target."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from texsynth.imaging.morphology import all_in_window
from texsynth.runtime.jit import kernel

NOWHERE = -(1 << 24)  # The coordinate of no match; still off the atlas after any shift.
SIDES = np.array([(-1, 0), (0, -1), (0, 1), (1, 0)], np.int32)


@dataclass(frozen=True)
class Grid:
    """The target's square windows: at each of `rows` × `columns` that is `active`."""

    rows: np.ndarray
    columns: np.ndarray
    active: np.ndarray
    extent: int

    @classmethod
    def at(cls, rows: np.ndarray, columns: np.ndarray, extent: int) -> Self:
        """A window wherever `rows` and `columns` cross."""
        active = np.ones((len(rows), len(columns)), bool)
        return cls(rows.astype(np.int32), columns.astype(np.int32), active, extent)

    @classmethod
    def over(
        cls, shape: tuple[int, ...], extent: int, stride: int, touching: np.ndarray | None = None
    ) -> Self:
        """Windows `stride` apart that cover `shape`, or only its pixels marked in `touching`."""
        rows, columns = (
            np.append(np.arange(0, side - extent, stride), side - extent).astype(np.int32)
            for side in shape[:2]
        )
        if touching is None:
            return cls.at(rows, columns, extent)
        return cls(rows, columns, ~all_in_window(~touching, extent)[rows][:, columns], extent)

    @cached_property
    def cells(self) -> np.ndarray:
        return np.stack(np.divmod(np.flatnonzero(self.active), len(self.columns)), axis=1)

    @cached_property
    def origins(self) -> np.ndarray:
        """The (n, 2) top-left corners of the active windows, row by row."""
        return np.stack([self.rows[self.cells[:, 0]], self.columns[self.cells[:, 1]]], axis=1)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each cell's place in `origins`, or -1."""
        numbers = np.full(self.active.shape, -1, np.int32)
        numbers[self.active] = np.arange(len(self.cells))
        return numbers

    def beside(self, reach: int) -> np.ndarray:
        """The (n, 4) windows `reach` cells away on each side; a window itself if there is none."""
        beside = np.empty((len(self.cells), len(SIDES)), np.int32)
        _find_neighbours(self.cells, self.numbers, reach, beside)
        return beside

    def nearest(self, origins: np.ndarray) -> np.ndarray:
        """The window anchored nearest to each of (..., 2) `origins`, or -1 if it is not active."""
        rows, columns = (
            np.searchsorted((lines[1:] + lines[:-1]) / 2, origins[..., axis])
            for axis, lines in enumerate((self.rows, self.columns))
        )
        return self.numbers[rows, columns]


@dataclass(frozen=True)
class Field:
    """For each of a grid's n windows, its k best matches: target ≈ gain · match + bias.

    Attributes
    ----------
    matches
        (n, k, 2) int32 top-left corners in the atlas, best first; `NOWHERE` if there are fewer.
    errors
        (n, k) mean squared error of a guide sample; infinite where there is no match.
    gains, biases
        (n, k) and (n, k, guide channels).
    zoom
        Atlas pixels to a target pixel.
    """

    grid: Grid
    matches: np.ndarray
    errors: np.ndarray
    gains: np.ndarray
    biases: np.ndarray
    zoom: int = 1

    def propagated(self, reach: int = 1, best: int = 1) -> np.ndarray:
        """Candidates that continue the `best` matches of the four windows `reach` cells away."""
        matches = np.ascontiguousarray(self.matches)
        found = np.empty((len(matches), len(SIDES), best, 2), np.int32)
        _continue(matches, self.grid.origins, self.grid.beside(reach), self.zoom, found)
        return found.reshape(len(found), -1, 2)

    def nudged(self, distance: int = 1) -> np.ndarray:
        """Candidates `distance` pixels to each side of the best match."""
        best = np.tile(self.matches[:, 0], len(SIDES))
        return (best + distance * SIDES.ravel()).reshape(-1, len(SIDES), 2)

    def taken(self, grid: Grid, windows: np.ndarray) -> "Field":
        """A field on `grid` whose windows have the matches of our `windows`."""
        layers = (self.matches, self.errors, self.gains, self.biases)
        matches, errors, gains, biases = (layer.take(windows, axis=0) for layer in layers)
        return Field(grid, matches, errors, gains, biases, self.zoom)

    def carried_to(self, grid: Grid, zoom: int) -> "Field":
        """Each window of `grid`, on a level `zoom` times as fine, follows the nearest of ours."""
        parents = self.grid.nearest((grid.origins + grid.extent / 2) / zoom - self.grid.extent / 2)
        field, within = self.taken(grid, parents), grid.origins - zoom * self.grid.origins[parents]
        return replace(field, matches=np.maximum(zoom * field.matches + within[:, None], NOWHERE))


@kernel
def _find_neighbours(
    cells: np.ndarray, numbers: np.ndarray, reach: int, beside: np.ndarray
) -> None:
    for window in range(len(cells)):
        for side in range(len(SIDES)):
            row = min(max(cells[window, 0] + reach * SIDES[side, 0], 0), numbers.shape[0] - 1)
            column = min(max(cells[window, 1] + reach * SIDES[side, 1], 0), numbers.shape[1] - 1)
            beside[window, side] = window if numbers[row, column] < 0 else numbers[row, column]


@kernel
def _continue(
    matches: np.ndarray, origins: np.ndarray, beside: np.ndarray, zoom: int, found: np.ndarray
) -> None:
    for window in range(len(found)):
        for side in range(len(SIDES)):
            other = np.uint32(beside[window, side])
            for axis in range(2):
                step = (origins[window, axis] - origins[other, axis]) * zoom
                for place in range(found.shape[2]):
                    found[window, side, place, axis] = matches[other, place, axis] + step
