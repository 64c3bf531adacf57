"""Search and vote: the detail that the examples suggest for a small picture."""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.resample import blur
from texsynth.search.field import Field, Grid
from texsynth.search.ranking import Ranker, Target
from texsynth.synthesis.vote import taper, vote
from texsynth.tasks.superres.effort import Pass
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.weights import mixing_shares

T = dict(
    fl=3e-6, lam=0.15, tw=0.5, nb=2, gtw=2.0, gwp=1.0, gp=0, nl=0.0, hi=1.12, half=1.0, pw=0.5, cb=6
)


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
    variance = blur(np.square(guide - blur(guide, 1.5 * density)).mean(axis=2), 1.5 * density)
    sizes = np.array([each.size for each in passes]) ** T["pw"]
    fields: list[Field] = []
    for each, share in zip(passes, sizes / sizes.sum(), strict=True):
        target = Target(guide, Grid.over(guide.shape, each.size, each.stride, touching))
        fields.append(_searched(target, examples, each, fields[-1] if fields else None))
        voted = _voted(examples.rankers[each.size], target, fields[-1], variance, share)
        mean = voted if len(fields) == 1 else np.add(mean, voted, out=mean)
    field = fields[T["gp"]]
    sharpest = _sharpest(examples.rankers[field.grid.extent], field)
    return Detail(mean, sharpest, _error_map(fields[0], low.shape, density))


def _searched(target: Target, examples: Examples, effort: Pass, last: Field | None) -> Field:
    """The tree and the `last` pass propose, then neighbours pass on their matches."""
    ranker = examples.rankers[effort.size]
    candidates = [] if last is None else [_carried(last, target.grid)[:, : T["cb"]]]
    if effort.leaves:
        candidates.append(examples.indexes[effort.size].propose(target, effort.keep, effort.leaves))
    field = ranker.rank(target, np.hstack(candidates), effort.keep)
    for _ in range(effort.rounds):
        candidates = [
            field.matches,
            field.propagated(best=min(T["nb"], effort.keep)),
            field.nudged(),
        ]
        field = ranker.rank(target, np.hstack(candidates), effort.keep)
    return field


def _voted(
    ranker: Ranker, target: Target, field: Field, variance: np.ndarray, share: float
) -> np.ndarray:
    """`share` of the mean detail, in which close matches count most and poor ones are toned down."""
    errors = np.minimum(field.errors, 1) + T["fl"]
    centres = field.grid.origins + field.grid.extent // 2
    unexplained = errors[:, :1] / (variance[centres[:, 0], centres[:, 1], None] + 1e-5)
    strength = share * T["hi"] / (1 + np.minimum(unexplained / T["half"], 1.0) ** 3)
    matched = np.isfinite(field.errors).sum(axis=1, keepdims=True)
    gains = (
        strength * matched * field.gains * mixing_shares(ranker, target, field, T["lam"] * errors)
    )
    weights = np.broadcast_to(1 / errors[:, :1], errors.shape)
    window = taper(ranker.metric.extent, T["tw"])
    return vote(field, ranker.atlas.payload, weights, window, gains=gains)[..., 0]


def _sharpest(ranker: Ranker, field: Field) -> np.ndarray:
    """The detail of each window's best match, blended as little as will hide the joins."""
    weights, window = (
        (field.errors[:, :1] + T["fl"]) ** -T["gwp"],
        taper(ranker.metric.extent, T["gtw"]),
    )
    return vote(field, ranker.atlas.payload, weights, window, gains=field.gains[:, :1])[..., 0]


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
