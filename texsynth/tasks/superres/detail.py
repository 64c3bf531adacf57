"""Search and vote: the detail that a set of exemplars suggests for a small picture."""

from collections.abc import Sequence

import numpy as np

from texsynth.imaging.resample import blur, resize
from texsynth.runtime.threads import parallel_map, side_by_side
from texsynth.search.field import Field, Grid
from texsynth.search.match import match
from texsynth.search.ranking import Target
from texsynth.synthesis.evidence import Votes
from texsynth.synthesis.lle import lle_weights
from texsynth.synthesis.vote import taper, vote
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.presets import Pass

_MIN_ERROR = 3e-6  # Half a grey level, squared: closer matches than that are all as good.
_RIDGE = 0.15  # Of a match's error: holds the LLE weights near to a plain weighted mean.
_BLENDING, _COPYING = 0.4, 1.75  # Taper powers: a wide blend for the mean, a narrow one for grain.
_COHERENCE_REACH = 3  # Patches; nearer neighbours overlap so much that they always agree.
_TRIVIAL = 1.5  # Small pixels: a match this near to its own patch says nothing new.
_PREFERENCE = 3  # Between sets of exemplars, a pixel weighs each by this power of 1 / error.


def votes_of(
    low: np.ndarray, wanted: np.ndarray, examples: Examples, effort: Pass, itself: bool = False
) -> Votes:
    """Match the `wanted` pixels of `low`. With `itself`, the first exemplar is `low` enlarged."""
    guide, density, ranker = examples.guide.of_target(low), examples.guide.density, examples.ranker
    wanted = wanted.repeat(density, 0).repeat(density, 1)
    target = Target(guide, Grid.over(guide.shape, effort.size, effort.stride, wanted))
    zoom = examples.guide.zoom
    homes = target.grid.origins[:, None] * zoom

    def unless_trivial(candidates: np.ndarray) -> np.ndarray | None:
        if not itself:
            return None
        near = np.abs(candidates - homes) <= int(_TRIVIAL * zoom)
        return np.where(near[..., 0] & near[..., 1], np.float32(np.inf), np.float32(1))

    field = match(target, ranker, examples.index, effort.search, penalties=unless_trivial)
    errors, payload = np.minimum(field.errors, 1) + _MIN_ERROR, ranker.atlas.payload
    weights, extent = np.broadcast_to(1 / errors[:, :1], errors.shape), ranker.metric.extent

    def mean() -> np.ndarray:
        # The vote divides by the number of matches, which the LLE weights have already done.
        gains = lle_weights(ranker, target, field, _RIDGE * errors) * field.gains
        gains *= np.count_nonzero(np.isfinite(field.errors), axis=1, keepdims=True)
        return vote(field, payload, weights, taper(extent, _BLENDING), gains=gains)[..., 0]

    return Votes(
        *side_by_side(
            mean,
            lambda: vote(field, payload, weights[:, :1], taper(extent, _COPYING))[..., 0],
            lambda: _spread(errors[:, 0], field.grid, density),
            lambda: _spread(_coherence(field), field.grid, density),
        )
    )


def pooled_votes(
    low: np.ndarray, wanted: np.ndarray, sets: Sequence[Examples], effort: Pass
) -> Votes:
    """The votes of one or two `sets`, favouring at each place the one that matched better."""
    votes, *others = parallel_map(lambda each: votes_of(low, wanted, each, effort), sets)
    for other in others:
        share = 1 / (1 + ((other.error + _MIN_ERROR) / (votes.error + _MIN_ERROR)) ** _PREFERENCE)
        pairs = zip(votes, other, strict=True)
        votes = Votes(*(a + resize(share, a.shape).clip(0, 1) * (b - a) for a, b in pairs))
    return votes


def _coherence(field: Field) -> np.ndarray:
    """The share of a patch's farther neighbours that continue its match, as on a true repeat."""
    gaps = np.abs(field.propagated(_COHERENCE_REACH) - field.matches[:, :1])
    return (np.maximum(gaps[..., 0], gaps[..., 1]) <= 2).mean(axis=1)


def _spread(values: np.ndarray, grid: Grid, density: int) -> np.ndarray:
    """A value for each patch as a smooth small picture; zero where there are no patches."""
    cells = np.zeros(grid.active.shape, np.float32)
    cells[grid.active] = values
    rows, columns = (
        np.searchsorted(lines[:-1] + grid.extent / 2, np.arange(lines[-1] + grid.extent))
        for lines in (grid.rows, grid.columns)
    )
    return blur(cells[rows[::density]][:, columns[::density]], 1.5)
