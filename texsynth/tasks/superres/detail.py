"""Search and vote: the detail that the examples suggest for a small picture."""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.resample import blur
from texsynth.search.field import Field, Grid
from texsynth.search.ranking import Target
from texsynth.synthesis.vote import taper, vote
from texsynth.tasks.superres.effort import Pass
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.weights import mixing_shares

T = dict(fl=3e-6, lam=0.25, tw=0.5, wp=1.0, nb=2, gtw=2.0, gwp=1.0, gp=0, nl=0.0)


@dataclass(frozen=True, eq=False)
class Detail:
    """What the matches agree on, the best match alone, and their error at each small pixel."""

    mean: np.ndarray
    sharpest: np.ndarray
    error: np.ndarray


def matched_detail(
    low: np.ndarray, wanted: np.ndarray, examples: Examples, passes: tuple[Pass, ...]
) -> Detail:
    """Match the `wanted` pixels of `low` at each window size in turn, and average the votes."""
    if not wanted.any():
        nothing = np.zeros(np.multiply(wanted.shape, examples.regression.zoom), np.float32)
        return Detail(nothing, nothing, np.zeros(wanted.shape, np.float32))
    guide, density = examples.guide.of_target(low), examples.guide.density
    touching = wanted.repeat(density, 0).repeat(density, 1)
    fields: list[Field] = []
    votes = []
    for each in passes:
        ranker = examples.rankers[each.size]
        target = Target(guide, Grid.over(guide.shape, each.size, each.stride, touching))
        candidates = [_carried(fields[0], target.grid)] if fields else []
        if each.leaves:
            candidates.append(examples.indexes[each.size].propose(target, each.keep, each.leaves))
        field = ranker.rank(target, np.hstack(candidates), each.keep)
        for _ in range(each.rounds):
            candidates = [
                field.matches,
                field.propagated(best=min(T["nb"], each.keep)),
                field.nudged(),
            ]
            field = ranker.rank(target, np.hstack(candidates), each.keep)
        errors = np.minimum(field.errors, 1) + T["fl"]
        shares = mixing_shares(ranker, target, field, T["lam"] * errors)
        window = taper(ranker.metric.extent, T["tw"])
        weights = np.broadcast_to(errors[:, :1] ** -T["wp"], errors.shape)
        gains = np.isfinite(field.errors).sum(axis=1, keepdims=True) * shares * field.gains
        votes.append(vote(field, ranker.atlas.payload, weights, window, gains=gains)[..., 0])
        fields.append(field)
    field = fields[T["gp"]]
    ranker = examples.rankers[field.grid.extent]
    weights = (field.errors[:, :1] + T["fl"]) ** -T["gwp"]
    window = taper(ranker.metric.extent, T["gtw"])
    sharpest = vote(field, ranker.atlas.payload, weights, window, gains=field.gains[:, :1])[..., 0]
    return Detail(
        sum(votes[1:], votes[0]) / len(votes), sharpest, _error_map(fields[0], low.shape, density)
    )


def _carried(field: Field, grid: Grid) -> np.ndarray:
    """The matches of the nearest window of `field`, moved to suit each window of `grid`."""
    nearest = field.grid.nearest(grid.origins + (grid.extent - field.grid.extent) / 2)
    steps = (grid.origins - field.grid.origins[nearest]) * field.zoom
    return field.matches[nearest] + steps[:, None]


def _error_map(field: Field, shape: tuple[int, ...], density: int) -> np.ndarray:
    grid = field.grid
    errors = np.zeros(grid.active.shape, np.float32)
    errors[grid.active] = np.minimum(field.errors[:, 0], 1)
    rows, columns = (
        np.searchsorted(lines[:-1] + grid.extent / 2, np.arange(length) * density)
        for lines, length in zip((grid.rows, grid.columns), shape, strict=False)
    )
    return blur(errors[rows][:, columns], 1.5)
