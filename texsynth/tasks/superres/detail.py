"""Search and vote: the detail that the examples suggest for a small picture."""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.resample import blur
from texsynth.runtime.threads import side_by_side
from texsynth.search.field import Field, Grid
from texsynth.search.match import Search, match
from texsynth.search.ranking import Ranker, Target
from texsynth.synthesis.lle import lle_weights
from texsynth.synthesis.vote import taper, vote
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.presets import Effort, Pass

_MIN_ERROR = 3e-6  # Half a grey level, squared: closer matches than that are all as good.
_MIN_VARIANCE = 1e-5  # About a grey level, squared.
_RIDGE = 0.15  # Of a match's error: holds the shares near to a plain weighted mean.
_BLENDING, _COPYING = 0.4, 1.75  # Taper powers: a wide blend for the mean, a narrow one for grain.
_PROPAGATED, _CARRIED = 2, 4  # Matches offered to a neighbour, and to the next pass.
_COHERENCE_REACH = 3  # Patches; nearer neighbours overlap so much that they always agree.
# Fitted on held-back truth: averaging weakens the detail of true repeats, which can be
# strengthened, while the detail of poor matches is half wrong.
_STRENGTH, _REPEAT_STRENGTH = 0.91, 0.6
_EDGE_VARIANCE = 1e-3  # At this variance of the guide, small windows get half of
_EDGE_SHARE = 0.6  # this share of the vote;
_MIN_EDGE_SHARE = 0.27  # below this share they fade out, which saves searching flat walls.


@dataclass(frozen=True, eq=False)
class Detail:
    """What the matches agree on, and on request what the best match alone says.

    `unexplained` is, for each small pixel, the best match's error over the local variance.
    """

    mean: np.ndarray
    sharpest: np.ndarray | None
    unexplained: np.ndarray


def matched_detail(
    low: np.ndarray, wanted: np.ndarray, examples: Examples, effort: Effort
) -> Detail:
    """Match the `wanted` pixels of `low` at each patch size in turn, and mix the votes.

    The first pass has large windows, which tell true repeats and textures apart. Smaller windows
    follow only where there are strong edges, which they fit more closely.
    """
    if not wanted.any():
        nothing = np.zeros(np.multiply(wanted.shape, examples.regression.zoom), np.float32)
        return Detail(nothing, None, np.zeros(wanted.shape, np.float32))
    guide, density = examples.guide.of_target(low), examples.guide.density
    variance = blur(np.square(guide - blur(guide, 1.5 * density)).mean(axis=2), 1.5 * density)
    variance += _MIN_VARIANCE
    wanted = wanted.repeat(density, 0).repeat(density, 1)
    first, *later = effort.passes
    edge_share = _EDGE_SHARE * bool(later) * variance / (variance + _EDGE_VARIANCE)
    edge_share *= np.clip(edge_share / _MIN_EDGE_SHARE * 4 - 3, 0, 1)

    target = Target(guide, Grid.over(guide.shape, first.size, first.stride, wanted))
    ranker, field = examples.rankers[first.size], _searched(target, examples, first)
    unexplained = _spread(np.minimum(field.errors[:, 0], 1), field.grid, density) / variance
    edges = wanted & (edge_share > 0)

    def first_vote() -> tuple[np.ndarray, np.ndarray]:
        coherence = _spread(_coherence(field), field.grid, density)
        strength = _STRENGTH + _REPEAT_STRENGTH * np.sqrt(coherence)
        strength /= 1 + np.minimum(unexplained, 1) ** 3
        return strength, _voted(ranker, target, field, strength * (1 - edge_share))

    def search_edges(each: Pass) -> tuple[Ranker, Target, Field]:
        windows = Target(guide, Grid.over(guide.shape, each.size, each.stride, edges))
        return examples.rankers[each.size], windows, _searched(windows, examples, each, field)

    finer, (strength, mean), sharpest = side_by_side(
        lambda: [search_edges(each) for each in later if edges.any()],
        first_vote,
        lambda: _sharpest(ranker, field) if effort.grain else None,
    )
    for judge, windows, found in finer:
        mean += _voted(judge, windows, found, strength * edge_share / len(later))
    return Detail(mean, sharpest, unexplained[::density, ::density])


def _searched(
    target: Target, examples: Examples, effort: Pass, first: Field | None = None
) -> Field:
    """Starting from the tree, and from the matches of the `first` pass."""
    near = [] if first is None else [_carried(first, target.grid)]
    ranker, index = examples.rankers[effort.size], examples.indexes[effort.size]
    search = Search(effort.keep, effort.keep, effort.leaves, effort.rounds, _PROPAGATED)
    return match(target, ranker, index, search, near)


def _carried(field: Field, grid: Grid) -> np.ndarray:
    """The best matches of the nearest patch of `field`, moved to suit each patch of `grid`."""
    nearest = field.grid.nearest(grid.origins + (grid.extent - field.grid.extent) / 2)
    steps = (grid.origins - field.grid.origins[nearest]) * field.zoom
    return field.matches[nearest, :_CARRIED] + steps[:, None]


def _coherence(field: Field) -> np.ndarray:
    """The share of a patch's farther neighbours that continue its match, as on a true repeat."""
    gaps = np.abs(field.propagated(_COHERENCE_REACH) - field.matches[:, :1])
    return (np.maximum(gaps[..., 0], gaps[..., 1]) <= 2).mean(axis=1)


def _voted(ranker: Ranker, target: Target, field: Field, strength: np.ndarray) -> np.ndarray:
    """The mean detail, in which close matches count most, times a `strength` for each sample."""
    errors = np.minimum(field.errors, 1) + _MIN_ERROR
    rows, columns = (field.grid.origins + field.grid.extent // 2).T
    shares = lle_weights(ranker, target, field, _RIDGE * errors)
    # The vote divides by the number of matches, which the shares have already done.
    matched = np.count_nonzero(np.isfinite(field.errors), axis=1)
    gains = (strength[rows, columns] * matched).astype(np.float32)[:, None] * field.gains * shares
    weights = np.broadcast_to(1 / errors[:, :1], errors.shape)
    window = taper(ranker.metric.extent, _BLENDING)
    return vote(field, ranker.atlas.payload, weights, window, gains=gains)[..., 0]


def _sharpest(ranker: Ranker, field: Field) -> np.ndarray:
    """The detail of each patch's best match, blended as little as will hide the joins."""
    weights, window = 1 / (field.errors[:, :1] + _MIN_ERROR), taper(ranker.metric.extent, _COPYING)
    return vote(field, ranker.atlas.payload, weights, window)[..., 0]


def _spread(values: np.ndarray, grid: Grid, density: int) -> np.ndarray:
    """A value for each patch as a smooth picture; zero where there are no windows."""
    cells = np.zeros(grid.active.shape, np.float32)
    cells[grid.active] = values
    rows, columns = (
        np.searchsorted(lines[:-1] + grid.extent / 2, np.arange(lines[-1] + grid.extent))
        for lines in (grid.rows, grid.columns)
    )
    return blur(cells[rows][:, columns], 1.5 * density)
