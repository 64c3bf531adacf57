"""Image quilting (Efros and Freeman 2001), with blocks that the PCA index proposes.

Blocks are laid outwards in waves. Each fits what is already there and is in phase with the
lattice, and regions that have been used less are preferred (Kaspar et al. 2015).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from texsynth.facade.lattice import SLACK, Lattice
from texsynth.facade.lines import Lines
from texsynth.imaging.box import Box
from texsynth.search.atlas import Atlas
from texsynth.search.blocks import BlockIndex
from texsynth.search.field import Field, Grid
from texsynth.search.match import Search, match
from texsynth.search.ranking import Ranker, Target
from texsynth.synthesis.canvas import Canvas

_UNPROPOSED = 24  # Random blocks: they start the quilt, and reach regions that resemble no other.
_USE_CELLS = 3  # Use is counted in cells this many to a block's side.
_SLIP_COST = 0.1  # Of missing the lattice by the usual slack.
_USE_COST = 0.25  # Of each time that a region was used more than the least used one.
_LEAVES = 4  # Of the tree: 128 patches, as many as the best quality asks for.
_ROUNDS = 2  # Of one-pixel moves, which reach the patches that the index leaves out.
_TOLERANCE = 0.4  # Share of the variance within which another example's block can stand in.
_SAME_LIGHT = 0.03  # A block that is brighter or darker by more would show as a square.
_SUBSTITUTED = 0.6  # Of the blocks that have such a substitute; the rest keep the first in use.


@dataclass(frozen=True)
class Quilter:
    """Chooses blocks of the `ranker`'s size, among those that the `index` proposes."""

    ranker: Ranker
    index: BlockIndex
    proposals: int  # For each patch of a block that is looked up.
    lattice: Lattice
    rng: np.random.Generator

    def quilt(self, canvas: Canvas, lines: list[Lines], start: np.ndarray) -> np.ndarray:
        """Each block's corner in the atlas. `start` is the canvas so far, and NaN where bare."""
        down, across = lines
        grid = Grid.at(down.origins, across.origins, down.extent)
        laid = np.isfinite(start[..., 0]).astype(np.float32)
        guide, laid = (canvas.unrolled(each, grid.extent) for each in (np.nan_to_num(start), laid))
        waves = down.waves[:, None] + across.waves
        corners = np.empty((*waves.shape, 2), np.int32)
        use = self.rng.random(self._use_shape)  # So the seed decides among blocks that fit alike.
        for wave in np.unique(waves):
            target = Target(guide, replace(grid, active=waves == wave), laid)
            rows, columns = target.grid.cells.T
            ideals = np.stack([down.ideals[rows], across.ideals[columns]], axis=1)
            chosen = self._match(target, self.ranker, ideals, use).matches[:, 0]
            corners[rows, columns] = chosen
            for origin, corner in zip(target.grid.origins, chosen, strict=True):
                block = self.ranker.atlas.guide[Box.between(corner, corner + grid.extent)]
                canvas.paste_under(block, origin, guide, laid)
                row, column = self._cells(corner)
                use[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] += 0.25
                use[row, column] += 0.75
        return corners.reshape(-1, 2)

    def substitute(self, plan: Grid) -> np.ndarray:
        """The corners of blocks planned in the first example, some swapped for similar ones.

        Other examples lend theirs for variety, and a block that the mask rules out is replaced.
        """
        atlas, corners = self.ranker.atlas, plan.origins.copy()
        if len(atlas.corners) > 1:
            others = atlas.usable & (atlas.exemplar_at(Box.of(atlas.usable.shape).points) > 0)
            field = self._most_similar(plan, replace(atlas, usable=others))
            swap = field.errors[:, 0] < _TOLERANCE * atlas.guide[atlas.usable].var(axis=0).mean()
            swap &= np.abs(field.biases[:, 0]).max(axis=1) < _SAME_LIGHT
            swap &= self.rng.random(len(swap)) < _SUBSTITUTED
            corners[swap] = field.matches[swap, 0]
        barred = ~self.ranker.allows(corners)
        if barred.any():
            some = replace(plan, active=barred.reshape(plan.active.shape))
            corners[barred] = self._most_similar(some, atlas).matches[:, 0]
        return corners

    def _most_similar(self, plan: Grid, among: Atlas) -> Field:
        target = Target(among.guide, plan, self.ranker.atlas.usable)
        return self._match(
            target, replace(self.ranker, atlas=among), plan.origins, np.zeros(self._use_shape)
        )

    def _match(self, target: Target, ranker: Ranker, ideals: np.ndarray, use: np.ndarray) -> Field:
        """The best compromise of fit, phase with the `ideals`, and little `use` so far."""

        def penalties(matches: np.ndarray) -> np.ndarray:
            slips, used = self._slips(matches, ideals) / SLACK, use[self._cells(matches)]
            least = used.min(axis=1, keepdims=True, initial=use.max(), where=ranker.allows(matches))
            overuse = 1 + _USE_COST * (used - least)
            return overuse * (1 + _SLIP_COST * (slips[..., 0] ** 2 + slips[..., 1] ** 2))

        drawn = self._pool[self.rng.integers(len(self._pool), size=(len(ideals), _UNPROPOSED))]
        in_phase = drawn - self._slips(drawn, ideals) @ self.lattice.vectors
        # The last group is in case a mask leaves no block in phase.
        near = [group.round().astype(np.int32) for group in (in_phase, ideals[:, None], drawn)]
        search = Search(keep=1, proposals=self.proposals, leaves=_LEAVES, rounds=_ROUNDS)
        return match(target, ranker, self.index, search, near, penalties)

    def _slips(self, matches: np.ndarray, ideals: np.ndarray) -> np.ndarray:
        """In periods, of (n, m, 2) matches in any example from (n, 2) places in the first."""
        atlas = self.ranker.atlas
        anchors = (atlas.corners + self.lattice.anchors).take(atlas.exemplar_at(matches), axis=0)
        return self.lattice.slip(matches - anchors - ideals[:, None])

    @cached_property
    def _pool(self) -> np.ndarray:
        return np.argwhere(self.ranker.allowed).astype(np.int32)

    @property
    def _cell(self) -> int:
        return max(self.ranker.metric.extent // _USE_CELLS, 1)

    @property
    def _use_shape(self) -> tuple[int, ...]:
        return tuple(side // self._cell + 1 for side in self.ranker.allowed.shape)

    def _cells(self, corners: np.ndarray) -> tuple[np.ndarray, ...]:
        """Where the use of blocks at (..., 2) corners is counted."""
        cells = np.clip(corners // self._cell, 0, np.subtract(self._use_shape, 1))
        return cells[..., 0], cells[..., 1]
