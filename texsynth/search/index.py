"""The KD-tree over the PCA coefficients of an atlas's windows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texsynth import subwindow
from texsynth.runtime.threads import in_bands
from texsynth.search.field import NOWHERE
from texsynth.search.kdtree import KDTree
from texsynth.search.ranking import Metric, Ranker, Target

_BAND_WINDOWS = 1024
_TYPICAL_CONTRAST = 0.1  # Windows of this contrast keep their scale against the means.


@dataclass(frozen=True)
class PatchIndex:
    """Proposes windows of an atlas that look like a target's."""

    metric: Metric
    basis: subwindow.Basis  # The principal components, then the weighted channel means.
    components: int
    positions: np.ndarray  # Of the tree's points, and lastly of no point.
    tree: KDTree

    @classmethod
    def build(
        cls, ranker: Ranker, components: int, limit: int, among: np.ndarray | None = None
    ) -> Self:
        """Index at most `limit` of the windows that `ranker` allows, optionally only `among` some.

        Too many windows are thinned evenly; nudging a match reaches those left out.
        """
        atlas, metric = ranker.atlas, ranker.metric
        channels = atlas.guide.shape[2]
        components = min(components, (metric.size**2 - 1) * channels)
        weights = None if atlas.usable.all() else atlas.usable
        basis = subwindow.pca(
            atlas.guide,
            metric.size,
            components,
            step=metric.step,
            weights=weights,
            remove_mean=True,
        )
        if metric.mean_weight:
            means = np.tile(np.eye(channels, dtype=np.float32), metric.size**2)
            axes = np.vstack([basis.components, means * (metric.mean_weight**0.5 / metric.size)])
            basis = replace(
                basis, components=axes, variances=np.pad(basis.variances, (0, channels))
            )
        flat = _thinned(
            np.flatnonzero(ranker.allowed if among is None else ranker.allowed & among), limit
        )
        positions = np.stack(np.divmod(flat, ranker.allowed.shape[1]), axis=1).astype(np.int32)
        coefficients = basis.project(atlas.guide)
        points = coefficients.reshape(-1, len(basis.components)).take(
            positions[:, 0] * coefficients.shape[1] + positions[:, 1], axis=0
        )
        del coefficients
        tree = KDTree.build(_normalised(points, components, metric))
        return cls(
            metric, basis, components, np.vstack([positions, np.full(2, NOWHERE, np.int32)]), tree
        )

    def propose(self, target: Target, count: int, leaves: int) -> np.ndarray:
        """(n, `count`, 2) candidates for each target window, from the tree's likeliest `leaves`."""
        origins, size = target.grid.origins, self.metric.size
        step = target.grid.extent // size
        shape = ((size - 1) * step + 1,) * 2 + target.guide.shape[2:]
        windows = sliding_window_view(target.guide, shape)[:, :, 0, ::step, ::step]

        # Queries are too sparse to repay projecting every window by FFT.
        def search(start: int, stop: int) -> np.ndarray:
            samples = windows[origins[start:stop, 0], origins[start:stop, 1]]
            points = self.basis.coefficients(samples.reshape(stop - start, -1))
            found, _ = self.tree.query(
                _normalised(points, self.components, self.metric), count, leaves
            )
            return self.positions.take(found, axis=0)

        return np.concatenate(in_bands(search, len(origins), _BAND_WINDOWS))


def _thinned(items: np.ndarray, limit: int) -> np.ndarray:
    """One item from each of `limit` equal runs; jittered, so as not to beat with a pattern."""
    if len(items) <= limit:
        return items
    edges = np.arange(limit + 1) * len(items) // limit
    jitter = np.random.default_rng(0).random(limit) * np.diff(edges)
    return items[edges[:-1] + jitter.astype(np.int64)]


def _normalised(points: np.ndarray, components: int, metric: Metric) -> np.ndarray:
    """Where a gain will be fitted, bring strong and faint forms of a pattern halfway together."""
    if metric.max_gain > 1:
        pattern = points[:, :components]
        energy = np.einsum("nk,nk->n", pattern, pattern) / metric.size**2 + metric.low_contrast**2
        pattern *= np.sqrt(_TYPICAL_CONTRAST / np.sqrt(energy))[:, None]
    return points
