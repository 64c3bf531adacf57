"""Pictures that repeat sample for sample, such as tiled textures, have one right answer."""

from collections.abc import Iterator

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.morphology import dilate

_PROBES = 64  # Known pixels on which a shift is tried before the whole picture is.
_MOST_CANDIDATES = 20_000  # A flat area makes twins of all its pixels.
_TRIED = 24  # Shifts that are checked in full: the shortest, and some of every length.
_LEAST_OVERLAP = 0.1  # Share of the known pixels on which a shift must hold.


def exact_copies(
    samples: np.ndarray, known: np.ndarray, usable: np.ndarray, hole: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 2) pixels of the hole that exact repeats reach, and the usable pixel each equals."""
    shifts = list(_exact_shifts(samples, known, hole))
    if not shifts:
        return np.zeros((0, 2), int), np.zeros((0, 2), int)
    origins = np.where(usable, np.arange(known.size, dtype=np.int32).reshape(known.shape), -1)
    left, before = np.argwhere(hole), -1
    while len(left) != before:
        before = len(left)
        for shift in shifts + [-shift for shift in shifts]:
            # Doubling the stride crosses a wide hole in few steps.
            while len(left) and (found := _values_at(origins, left + shift, -1) >= 0).any():
                origins[tuple(left[found].T)] = origins[tuple((left[found] + shift).T)]
                left, shift = left[~found], 2 * shift
    reached = hole & (origins >= 0)
    return np.argwhere(reached), np.stack(np.divmod(origins[reached], known.shape[1]), axis=1)


def _values_at(array: np.ndarray, points: np.ndarray, outside: int) -> np.ndarray:
    rows, columns = points.T
    within = (rows >= 0) & (rows < array.shape[0]) & (columns >= 0) & (columns < array.shape[1])
    return np.where(within, array[rows * within, columns * within], outside)


def _exact_shifts(samples: np.ndarray, known: np.ndarray, hole: np.ndarray) -> Iterator[np.ndarray]:
    """Shifts under which every two known pixels that meet are equal."""
    box = Box.around(hole, _PROBES)
    near = np.argwhere((known[box] & dilate(hole[box], _PROBES))[::3, ::3]) * 3 + [
        s.start for s in box
    ]
    if not len(near):
        return
    probes = np.random.default_rng(0).choice(near, _PROBES)
    channel = samples[..., samples.shape[2] // 2]
    values = channel[probes[:, 0], probes[:, 1]]
    anchor = np.abs(values - np.median(values)).argmax()  # The rarest shade has the fewest twins.
    twins = np.flatnonzero((channel == values[anchor]) & known)
    shifts = np.stack(np.divmod(twins, known.shape[1]), axis=1) - probes[anchor]
    shifts = shifts[np.argsort(np.abs(shifts).sum(axis=1), kind="stable")[1:_MOST_CANDIDATES]]
    met = np.zeros(len(shifts), int)
    for probe, value in zip(probes, values, strict=True):
        seen = _values_at(known, shifts + probe, 0) > 0
        holds = ~seen | (_values_at(channel, shifts + probe, 0) == value)
        shifts, met = shifts[holds], (met + seen)[holds]
        if not len(shifts):
            return
    shifts = shifts[met > _LEAST_OVERLAP * _PROBES]
    picks = (
        np.geomspace(1, len(shifts), _TRIED).astype(int) - 1
        if len(shifts) > _TRIED
        else range(len(shifts))
    )
    for shift in shifts[np.unique(picks).astype(int)]:
        here, there = (
            tuple(
                slice(max(step, 0), side + min(step, 0))
                for step, side in zip(way, known.shape, strict=True)
            )
            for way in (-shift, shift)
        )
        both = known[here] & known[there]
        differs = (samples[here] != samples[there]) & both[..., None]
        if both.sum() > _LEAST_OVERLAP * known.sum() and not differs.any():
            yield shift
