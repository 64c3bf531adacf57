"""The rows or the columns of blocks on a canvas, and how each stands to the lattice."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.search.field import Grid
from texsynth.tasks.texture.canvas import Canvas
from texsynth.tasks.texture.kept import Kept
from texsynth.tasks.texture.lattice import Lattice


@dataclass(frozen=True, eq=False)
class Lines:
    """Lines of blocks at `origins` along an axis.

    `ideals` are places in the example that are in step with each; `pinned` ones lie within the
    kept picture, and `waves` count outwards from there.
    """

    axis: int
    period: float  # Of the lattice along the axis, or 0.
    lap: int  # The length of the canvas if it wraps on the axis, or 0.
    origins: np.ndarray
    ideals: np.ndarray
    pinned: np.ndarray
    waves: np.ndarray

    @classmethod
    def of(
        cls,
        axis: int,
        grid: Grid,
        canvas: Canvas,
        lattice: Lattice,
        kept: Kept | None,
        rng: np.random.Generator,
    ) -> Self:
        origins, period = (grid.rows, grid.columns)[axis], lattice.periods[axis]
        numbers, lap = np.arange(len(origins)), canvas.shape[axis] * canvas.wraps[axis]
        if kept is None:
            return cls(
                axis, period, lap, origins, origins + rng.random() * period, numbers < 0, numbers
            )
        ideals, length = (origins - kept.corner[axis]).astype(float), kept.view.known.shape[axis]
        beyond = np.maximum(-ideals, ideals + grid.extent - length).clip(0)
        if lap and period:
            # The kept picture cannot be stretched, so the new lines share out the difference.
            slip = lap - round(lap / period) * period
            turned = (ideals < 0) * lap
            ideals += turned - slip * np.clip(
                (ideals + turned + grid.extent - length) / (lap - length + grid.extent), 0, 1
            )
        nearest = np.flatnonzero(beyond == beyond.min())
        return cls(
            axis,
            period,
            lap,
            origins,
            ideals,
            beyond == 0,
            np.maximum(nearest[0] - numbers, numbers - nearest[-1]).clip(0),
        )
