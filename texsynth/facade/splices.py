"""Which floors to repeat or to drop: a shortest path with both ends pinned.

After Lefebvre, Hornus and Lasram, "By-example synthesis of architectural textures", 2010. A path
goes from each floor to the next, but for its jumps. One from a back to b repeats floors b to a.
"""

from itertools import pairwise

import numpy as np

from texsynth.facade.strips import Strips

_ODD_COST = 1.0  # Of repeating or dropping a floor, beside a clash as large as its oddity.
_POWER = 3  # Of both, since one plain fault is worse than several faint ones.
_END_COST = 10.0  # Of repeating the top or the ground floor: worse than any join.
_USE_COST = 0.1  # Share added for each earlier copy, so that equally plain floors take turns.
_STRETCH_COST = 10.0  # For each floor, times the squared stretch: past 5%, even a poor join wins.
_STEPS = 16  # To a period, in which a length is counted.


def by_count(strips: Strips, change: int) -> list[int]:
    """The floors in their new order, with `change` more. At least two must be left."""
    numbers = np.arange(len(strips.centres))
    sizes = np.sign(change) * (numbers[:, None] + 1 - numbers)
    return _path(strips, sizes, np.append(np.full(abs(change), np.inf), 0), change > 0)


def by_length(strips: Strips, length: int) -> list[int]:
    """The floors in an order that needs little stretching to be `length` rows long."""
    change = length - len(strips.busy)
    if not (change and len(strips.centres)):
        return list(range(len(strips.centres)))
    unit = np.median(np.diff(strips.centres)) / _STEPS
    totals = np.arange(int(abs(change) / unit) + 2 * _STEPS) * unit
    sizes = np.rint(np.sign(change) * strips.gains / unit).astype(int)
    stretches = (totals - abs(change)) / length
    floors = length / (unit * _STEPS)
    return _path(strips, sizes, _STRETCH_COST * floors * stretches**2, change > 0)


def jumps(order: list[int]) -> list[tuple[int, int]]:
    """The floors that follow each other in an order, but not in the picture."""
    return [(a, b) for a, b in pairwise(order) if b != a + 1]


def spliced_length(strips: Strips, order: list[int]) -> int:
    gains = strips.gains
    return len(strips.busy) + sum(int(gains[jump]) for jump in jumps(order))


def _path(strips: Strips, sizes: np.ndarray, endings: np.ndarray, grows: bool) -> list[int]:
    """Jump (a, b) makes `sizes[a, b]` of the change, and a total of t costs `endings[t]`."""
    count = len(strips.centres)
    a, b = np.indices((count, count))
    burdens = _ODD_COST * strips.oddities**_POWER
    burdens[[0, -1]] += _END_COST, 2 * _END_COST
    possible = (b <= a if grows else b > a + 1) & (sizes > 0)

    def passed(values: np.ndarray) -> np.ndarray:
        """Their sum over the floors that each jump repeats or drops."""
        sums = np.append(0, values.cumsum())
        return abs(sums[a + 1] - sums[b])

    costs = np.where(possible, strips.clashes**_POWER + passed(burdens), np.inf)
    sizes = sizes * possible
    # The least cost still to come, by the total so far and the floor that the path has reached.
    to_go = np.full((len(endings) + sizes.max(), count), np.inf)
    for total in reversed(range(len(endings))):
        onward = (costs + to_go[total + sizes, b]).min(axis=1)
        to_go[total] = np.minimum(np.minimum.accumulate(onward[::-1])[::-1], endings[total])

    chosen, total, floor, use = [], 0, 0, np.zeros(count)
    while to_go[total, floor] < endings[total]:
        worn = costs * (1 + _USE_COST * passed(use))
        ahead = np.where(a >= floor, worn + to_go[total + sizes, b], np.inf)
        start, stop = divmod(int(ahead.argmin()), count)
        chosen.append((start, stop))
        use[stop : start + 1] += 1
        # Repeats can be made in any order, but what is dropped cannot be dropped again.
        total, floor = total + sizes[start, stop], 0 if grows else stop

    order, floor = list[int](), 0
    for start, stop in sorted(chosen):
        order, floor = order + list(range(floor, start + 1)), stop
    return order + list(range(floor, count))
