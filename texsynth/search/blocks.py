"""Proposals for large, partly known blocks, from an index of smaller patches."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texsynth.search.atlas import Atlas
from texsynth.search.field import NOWHERE, Grid
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Ranker, Target

_RIM = np.argwhere([(1, 1, 1), (1, 0, 1), (1, 1, 1)])  # A block's corners and sides, in halves.


@dataclass(frozen=True)
class BlockIndex:
    """Looks up the known patches round a block's rim, so one tree serves every shape of overlap."""

    patches: PatchIndex

    def propose(self, target: Target, count: int, leaves: int) -> np.ndarray:
        """(n, m, 2) blocks: for each such patch, `count` that hold a match for it in its place."""
        assert target.weights is not None
        extent, step = self.patches.metric.extent, self.patches.metric.step
        offsets = _RIM * (target.grid.extent - extent) // 2
        origins = target.grid.origins[:, None] + offsets
        weights = sliding_window_view(target.weights, (extent, extent))[..., ::step, ::step]
        known = weights[origins[..., 0], origins[..., 1]].all(axis=(2, 3))
        found = np.full((*known.shape, count, 2), NOWHERE, np.int32)
        if known.any():
            grid, numbers = _grid_through(origins[known], extent)
            found[known] = self.patches.propose(Target(target.guide, grid), count, leaves)[numbers]
        return (found - offsets[:, None])[:, known.any(axis=0)].reshape(len(found), -1, 2)


def thinned_index(ranker: Ranker, blur: float, components: int, limit: int) -> PatchIndex:
    """The index of an atlas that is smooth over `blur` pixels, from only as many as it needs."""
    atlas, metric = ranker.atlas, ranker.metric
    every = math.gcd(metric.step, 2 ** max(int(blur).bit_length() - 1, 0))
    guide, usable = (each[::every, ::every].copy() for each in (atlas.guide, atlas.usable))
    thin = Ranker(
        Atlas(guide, guide, usable, atlas.corners // every),
        replace(metric, step=metric.step // every),
    )
    index = PatchIndex.build(thin, components, limit)
    return replace(index, metric=metric, positions=np.maximum(index.positions * every, NOWHERE))


def _grid_through(origins: np.ndarray, extent: int) -> tuple[Grid, np.ndarray]:
    """A grid that is active at (n, 2) origins, and the number of each in it."""
    (rows, down), (columns, across) = (np.unique(at, return_inverse=True) for at in origins.T)
    grid = Grid(rows, columns, np.zeros((len(rows), len(columns)), bool), extent)
    grid.active[down, across] = True
    return grid, grid.numbers[down, across]
