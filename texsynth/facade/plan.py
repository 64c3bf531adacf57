"""Which floors and which bays a facade's blocks should show, planned before any is laid.

Real floors and bays differ, and some can be followed by nothing. So each axis is planned whole, as
a path through strips of the example (after Lefebvre et al., architectural textures, 2010).
"""

import numpy as np

from texsynth.facade.lattice import SLACK
from texsynth.facade.lines import Lines
from texsynth.facade.profiles import row_differences
from texsynth.imaging.decoded import Picture

_MOST_STRIPS = 400  # Along an axis; a longer example is sampled more thinly.
_ACROSS = 96  # Samples across a strip.
_LEAST_SHOWN = 0.5  # Share of the most usable strip's pixels that a strip needs.
_JUMP_COST = 0.1  # Or a window would be lengthened wherever its sides are straight.
_DRIFT_COST = 0.01  # Of straying from the lattice, which would add up over many joins.
_USE_COST = 1.0  # About a poor join, so that odd floors turn up now and then.
_MEMORY = 0.9  # Use fades, or it would in the end force a way into floors that lead nowhere.
_CHANCE = 0.005  # Lets the seed choose among joins that are nearly as good.
_BARRED = 1e6  # Finite, so that some path always exists.


def plan_axis(example: Picture, lines: Lines, rng: np.random.Generator) -> np.ndarray:
    """Where in the example each line of blocks should start.

    Dynamic programming finds the cost still to come from each start. The path then takes the
    cheapest way, but for a little chance and a dislike of what it has just used.
    """
    axis, extent, period = lines.axis, lines.extent, lines.period
    origins, ideals, pinned = lines.origins, lines.ideals, lines.pinned
    step = example.shape[axis] // _MOST_STRIPS + 1
    thinning = example.shape[1 - axis] // _ACROSS + 1
    pixels, known = (
        np.moveaxis(each, axis, 0)[::step, ::thinning] for each in (example.pixels, example.known)
    )
    differences = row_differences(pixels.astype(float), known)
    differences /= differences.mean() + 1e-9  # So that unrelated lines differ by 1.
    starts, span = np.arange((example.shape[axis] - extent) // step + 1), extent // step
    shown = np.convolve(known.sum(axis=1), np.ones(span), "valid")[: len(starts)]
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


def _strayed(shifts: np.ndarray, period: float) -> np.ndarray:
    """The squared distance from a whole number of periods, in units of the usual slack."""
    periods = shifts / (period or np.inf)
    return ((periods - periods.round()) / SLACK) ** 2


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
