"""Which floors and which bays a facade's blocks should show, planned before any is laid.

Real floors and bays differ, and some can be followed by nothing. So each axis is planned whole, as
a path through strips of the example (after Lefebvre et al., architectural textures, 2010).
"""

import numpy as np

from texsynth.imaging.pyramid import View
from texsynth.search.field import Grid
from texsynth.search.ranking import Ranker, Target
from texsynth.tasks.texture.lattice import SLACK, Lattice
from texsynth.tasks.texture.lines import Lines

_MOST_STRIPS = 400  # Along an axis; a longer example is sampled more thinly.
_ACROSS = 96  # Samples across a strip.
_LEAST_SHOWN = 0.5  # Share of the most usable strip's pixels that a strip needs.
_JUMP_COST = 0.1  # Or a window would be lengthened wherever its sides are straight.
_DRIFT_COST = 0.01
_USE_COST = 1.0  # About a poor join, so that odd floors turn up now and then.
_MEMORY = 0.9  # Use fades, or it would in the end force a way into floors that lead nowhere.
_CHANCE = 0.005
_BARRED = 1e6
_STAND_INS = 6
_TOLERANCE = 0.05  # Share of the variance within which a stand-in leaves the plan as it looks.


def plan_axis(example: View, lines: Lines, extent: int, rng: np.random.Generator) -> np.ndarray:
    """Where in the example each line of blocks should start.

    Dynamic programming finds the cost still to come from each start. The path then takes the
    cheapest way, but for a little chance and a dislike of what it has just used.
    """
    axis, origins, ideals, period, pinned = (
        lines.axis,
        lines.origins,
        lines.ideals,
        lines.period,
        lines.pinned,
    )
    step = example.known.shape[axis] // _MOST_STRIPS + 1
    differences, shown = _line_differences(example, axis, step)
    starts, span = np.arange((example.known.shape[axis] - extent) // step + 1), extent // step
    shown = np.convolve(shown, np.ones(span), "valid")[: len(starts)]
    costs = _DRIFT_COST * _strayed(starts * step - ideals[:, None], period)
    costs += _BARRED * (shown < _LEAST_SHOWN * shown.max())
    costs[pinned] = np.abs(starts * step - ideals[pinned, None]) * _BARRED / extent
    strides = np.rint(np.diff(origins, append=origins[0] + lines.lap) / step).astype(int)
    jumps = (starts - starts[:, None]) * step
    joins = {
        stride: _join_costs(differences, len(starts), stride, span)
        + _JUMP_COST * _strayed(jumps - stride * step, period)
        for stride in set(strides[strides > 0])
    }
    to_go = [np.zeros(len(starts))]
    if lines.lap:  # The path has to come back to where it starts.
        first = int(
            np.argmin(costs[0] + joins[strides[0]].min(axis=1) + joins[strides[-1]].min(axis=0))
        )
        costs[0, starts != first], to_go = _BARRED**2, [joins[strides[-1]][:, first]]
    for line in range(len(origins) - 1, 0, -1):
        to_go.insert(0, (joins[strides[line - 1]] + costs[line] + to_go[0]).min(axis=1))

    path, use = list[int](), np.zeros(len(starts))
    for line, later in enumerate(to_go):
        total = (
            costs[line]
            + later
            + _USE_COST * np.minimum(use, 1)
            - _CHANCE * rng.gumbel(size=len(starts))
        )
        path.append(int(np.argmin(total + (joins[strides[line - 1]][path[-1]] if path else 0))))
        use = _MEMORY * use + np.maximum(1 - np.abs(starts - path[-1]) / (span / 2), 0) / 2
    return np.where(pinned, np.rint(ideals).astype(int), np.array(path) * step)


def varied(
    ranker: Ranker,
    rows: np.ndarray,
    columns: np.ndarray,
    lattice: Lattice,
    rng: np.random.Generator,
) -> np.ndarray:
    """The planned blocks' corners, some swapped for look-alikes from other floors and bays.

    A block that the mask rules out gets its closest look-alike.
    """
    atlas = ranker.atlas
    grid = Grid.at(rows, columns, ranker.metric.extent)
    target, planned = Target(atlas.guide, grid, atlas.usable), grid.origins[:, None]
    pool = np.argwhere(ranker.allowed)
    anywhere = pool[rng.integers(len(pool), size=(len(planned), _STAND_INS))]
    in_step = np.rint(anywhere - lattice.slip(anywhere - planned) @ lattice.vectors)
    in_step = np.where((np.abs(in_step - planned) < 3).all(axis=2, keepdims=True), -1, in_step)
    field = ranker.rank(target, np.hstack([in_step, anywhere[:, :1]]))
    for distance in (2, 1):
        field = ranker.rank(target, np.hstack([field.matches, field.nudged(distance)]))
    alike = field.errors < _TOLERANCE * atlas.guide[atlas.usable].var(axis=0).mean()
    swapped = (alike & (rng.random(alike.shape) < 0.5)) | ~ranker.allows(planned)
    return np.where(swapped, field.matches[:, 0], grid.origins)


def _strayed(shifts: np.ndarray, period: float) -> np.ndarray:
    """The squared distance from a whole number of periods, in units of the usual slack."""
    periods = shifts / (period or np.inf)
    return ((periods - periods.round()) / SLACK) ** 2


def _line_differences(example: View, axis: int, step: int) -> tuple[np.ndarray, np.ndarray]:
    """How much every two lines differ, where unrelated ones differ by 1; and each one's pixels."""
    thinning = example.known.shape[1 - axis] // _ACROSS + 1
    pixels = np.moveaxis(example.pixels, axis, 0)[::step, ::thinning].astype(float)
    known = np.moveaxis(example.known, axis, 0)[::step, ::thinning].astype(float)
    lines, squares = (
        (pixels * known[..., None]).reshape(len(known), -1),
        (pixels**2).sum(axis=2) * known,
    )
    shared = known @ known.T
    differences = (squares @ known.T + known @ squares.T - 2 * lines @ lines.T) / np.maximum(
        shared, 1
    )
    typical = differences.mean() + 1e-9
    return np.where(shared > 0, differences / typical, 1), known.sum(axis=1)


def _join_costs(differences: np.ndarray, count: int, stride: int, span: int) -> np.ndarray:
    """(from, to): the mismatch where a strip overlaps the one that follows it by `stride`."""
    overlap = max(span - stride, 1)
    ahead = min(stride, span - 1)
    return (
        sum(
            (differences[ahead + i : ahead + i + count, i : i + count] for i in range(overlap)),
            np.zeros((count, count)),
        )
        / overlap
    )
