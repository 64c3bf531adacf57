"""The start of a texture: large blocks of the examples, each in step with the lattice.

Blocks are laid outwards in waves, as in Efros and Freeman's quilting (2001). Each fits what is
already there, and regions that have been used less are preferred (Kaspar et al. 2015).
"""

from dataclasses import dataclass, replace

import numpy as np

from texsynth.search.field import NOWHERE, SIDES, Grid
from texsynth.search.ranking import Ranker, Target
from texsynth.tasks.texture.canvas import Canvas
from texsynth.tasks.texture.lattice import SLACK, Lattice

_SHORTLIST = 24  # Best fits among which use, slip and chance decide.
_FALLBACKS = 8  # Candidates that ignore the lattice, in case the mask leaves none on it.
_USE_CELLS = 3  # Use is counted in cells this many to a block's side.

# Simply carrying on always fits best, and would tile the whole example. So a block's cost is its
# misfit over that of the third best, and no less than a floor; a lattice has less to forgive.
_AS_GOOD_RANK = 3
_FREE_FLOOR = 1.0
_LATTICE_FLOOR = 0.7
_SLIP_COST = 0.1
_USE_COST = 0.25
_MOST_OVERUSE = 6  # Past this, use would force in regions that fit nowhere.
_CHANCE = 0.08  # Lets the seed choose among blocks that fit nearly as well.


@dataclass
class Quilter:
    """Lays the blocks of `grid` on a `guide` picture, which is real where `laid` is 1."""

    ranker: Ranker
    canvas: Canvas
    grid: Grid
    lattice: Lattice
    guide: np.ndarray
    laid: np.ndarray
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self._pool = np.flatnonzero(self.ranker.allowed)
        self._cell = max(self.grid.extent // _USE_CELLS, 1)
        self._use = np.zeros(np.array(self.ranker.allowed.shape) // self._cell + 1)
        self._matches = np.full((len(self.grid.origins), 2), NOWHERE, np.int32)
        self._beside = self.grid.beside(1)

    def lay(self, waves: np.ndarray, ideals: np.ndarray, trials: int) -> np.ndarray:
        """Choose each block's corner in the atlas, in the order of `waves`.

        A block is in step if it starts a whole repeat away from its entry in `ideals`.
        """
        order = np.argsort(waves, kind="stable")
        for blocks in np.split(order, np.flatnonzero(np.diff(waves[order])) + 1):
            active = np.zeros(self.grid.active.shape, bool)
            active.ravel()[blocks] = True
            target = Target(self.guide, replace(self.grid, active=active), self.laid)
            chosen = self._choose(
                target, self._candidates(blocks, ideals[blocks], trials), ideals[blocks]
            )
            self._matches[blocks] = chosen
            for origin, match in zip(self.grid.origins[blocks], chosen, strict=True):
                self._paste(origin, match)
                row, column = self._cells(match)
                self._use[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] += 0.25
                self._use[row, column] += 0.75
        return self._matches

    def _candidates(self, blocks: np.ndarray, ideals: np.ndarray, trials: int) -> np.ndarray:
        drawn = self._pool[self.rng.integers(len(self._pool), size=(len(blocks), trials))]
        anywhere = np.stack(np.divmod(drawn, self.ranker.allowed.shape[1]), axis=2)
        beside, origins = self._beside[blocks], self.grid.origins
        continued = self._matches[beside] + origins[blocks, None] - origins[beside]
        if not self.lattice.locked.any():
            return np.hstack([continued, anywhere, ideals[:, None].round()]).astype(np.int32)
        stray = self.rng.normal(0, SLACK, anywhere.shape) * self.rng.integers(0, 2, anywhere.shape)
        in_step = (
            anywhere
            + (
                stray * self.lattice.locked
                - self.lattice.slip_in(self.ranker.atlas, anywhere, ideals)
            )
            @ self.lattice.vectors
        )
        # Some keep the floor of the block alongside, and some the bay of the block above or below.
        for axis, sides in enumerate(([1, 2], [0, 3])):
            line, some = (
                continued[:, sides, axis].max(axis=1, keepdims=True),
                in_step[:, axis::6, axis],
            )
            some[:] = np.where(line >= 0, line, some)
        groups = [ideals[:, None].round(), continued, in_step.round(), anywhere[:, :_FALLBACKS]]
        return np.hstack(groups).astype(np.int32)

    def _choose(self, target: Target, candidates: np.ndarray, ideals: np.ndarray) -> np.ndarray:
        def slip_costs(matches: np.ndarray) -> np.ndarray:
            slips = self.lattice.slip_in(self.ranker.atlas, matches, ideals) / SLACK
            return _SLIP_COST * (slips[..., 0] ** 2 + slips[..., 1] ** 2)

        penalties = (1 + self._use_costs(candidates)) * (1 + slip_costs(candidates))
        field = self.ranker.rank(target, candidates, _SHORTLIST, penalties)
        errors = field.errors[:, :_AS_GOOD_RANK]
        as_good = errors.max(axis=1, keepdims=True, initial=1e-5, where=np.isfinite(errors))
        costs = np.maximum(
            field.errors / as_good, _LATTICE_FLOOR if self.lattice.locked.any() else _FREE_FLOOR
        )
        costs += slip_costs(field.matches) + self._use_costs(field.matches)
        costs -= _CHANCE * self.rng.gumbel(size=costs.shape)
        chosen = field.matches[np.arange(len(costs)), costs.argmin(axis=1), None]
        distance = self.ranker.metric.step
        while distance:
            nearby = np.hstack([chosen, chosen + distance * SIDES])
            chosen = self.ranker.rank(target, nearby, 1, 1 + slip_costs(nearby)).matches
            distance //= 2
        return chosen[:, 0]

    def _cells(self, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = (
            np.clip((matches[..., axis] + self.grid.extent // 2) // self._cell, 0, count - 1)
            for axis, count in enumerate(self._use.shape)
        )
        return rows, columns

    def _use_costs(self, matches: np.ndarray) -> np.ndarray:
        """For how much more each candidate's region has been used than the least used one's."""
        use = self._use[self._cells(matches)]
        least = use.min(axis=1, keepdims=True, initial=np.inf, where=self.ranker.allows(matches))
        return _USE_COST * np.clip(use - least, 0, _MOST_OVERUSE)

    def _paste(self, origin: np.ndarray, match: np.ndarray) -> None:
        extent = self.grid.extent
        block = self.ranker.atlas.guide[match[0] : match[0] + extent, match[1] : match[1] + extent]
        for top, left in self.canvas.laps(origin):
            here = np.s_[max(top, 0) : max(top + extent, 0), max(left, 0) : max(left + extent, 0)]
            bare = self.laid[here] == 0
            if not bare.any():
                continue
            piece = block[max(-top, 0) :, max(-left, 0) :][: bare.shape[0], : bare.shape[1]]
            lines = self.guide[here].reshape(len(bare), -1)  # Long rows copy faster than pixels.
            np.copyto(lines, piece.reshape(lines.shape), where=bare.repeat(piece.shape[2], axis=1))
            self.laid[here] = 1
