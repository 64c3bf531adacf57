"""Linear filters, learnt from the examples, that enlarge and deblur along edges.

Each small pixel is classed by the pattern around it, and its class's filter predicts the sharp
pixels there. Mirrored and turned patterns share one filter, so every example counts eight times.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texsynth.runtime.jit import kernel
from texsynth.runtime.simd import WIDTH, load, padded, splat, store
from texsynth.runtime.threads import in_bands, parallel_map
from texsynth.search.atlas import Atlas

SIDE = 5  # Small pixels that a filter reads, along a side.
_REACH = 3  # Small pixels that it writes; overlapping predictions are averaged.
_FOCUS = 1.2  # σ of the weights under which patterns are compared.
_FAINT = 0.02  # Contrast below which an example is not worth more than a flat one.
_PRIOR = 100  # Examples' worth of pull towards the filter that suits all classes.
_CLUSTER_ROUNDS, _CLUSTER_SAMPLES = 4, 150  # The classes need only be rough.
_BAND = 16  # Rows.


def _symmetries(side: int) -> np.ndarray:
    """The eight ways to mirror and turn a square, as orders of its pixels."""
    square = np.arange(side * side).reshape(side, side)
    return np.array([np.rot90(start, k).ravel() for start in (square, square.T) for k in range(4)])


def _pattern_matrix() -> np.ndarray:
    """Takes a patch to its weighted differences from its weighted mean."""
    profile = np.exp(-0.5 * ((np.arange(SIDE) - SIDE // 2) / _FOCUS) ** 2)
    weights = np.outer(profile, profile).ravel()
    return ((np.eye(SIDE**2) - weights[:, None] / weights.sum()) * weights).astype(np.float32)


_PATTERN, _TURNS = _pattern_matrix(), _symmetries(SIDE)


@dataclass(frozen=True, eq=False)
class Regression:
    """A patch's class is the column of `probes` to which it responds most, with either sign."""

    probes: np.ndarray  # (SIDE², classes)
    filters: np.ndarray  # In the order in which `_add_filtered` reads them.
    zoom: int

    @classmethod
    def learn(
        cls, atlas: Atlas, origins: np.ndarray, zoom: int, noise: float, shapes: int, seed: int
    ) -> Self:
        """Fit `shapes` filters on the windows at flat `origins`, for inputs with `noise`."""
        random, width = np.random.default_rng(seed), atlas.usable.shape[1]
        reads = _offsets(np.arange(SIDE) * zoom, width)
        writes = _offsets(np.arange(_REACH * zoom) + (SIDE - _REACH) // 2 * zoom, width)
        inputs = atlas.guide.take(origins[:, None] + reads)
        noisy = inputs + noise * (random.random(inputs.shape, np.float32) - 0.5) * 12**0.5
        probes = _cluster(noisy @ _PATTERN, shapes, random)
        shape_of, turn_of = np.divmod(_classes(noisy, probes), len(_TURNS))
        turned_writes = _symmetries(_REACH * zoom)

        def moments(shape: int) -> np.ndarray:
            """XᵀX beside XᵀY, with every example of the shape turned the same way up."""
            members = np.flatnonzero(shape_of == shape)
            pairs = np.empty((len(members), len(reads) + len(writes)), np.float32)
            layers = (noisy, atlas.payload.ravel(), origins)
            _pair_up(layers, members, turn_of, _TURNS, writes[turned_writes], pairs)
            return pairs[:, : len(reads)].T @ pairs

        sums = np.array(parallel_map(moments, range(shapes)), float)
        sums += _PRIOR * sums.sum(axis=0) / len(origins) + _interpolation_prior(zoom)
        upright = np.linalg.solve(sums[..., : len(reads)], sums[..., len(reads) :])
        upright[:, len(reads) // 2] += 1 - upright.sum(axis=1)  # The centre was taken off.
        ramp = np.sin(np.pi * (np.arange(_REACH * zoom) + 0.5) / (_REACH * zoom)) ** 2 * 2 / _REACH
        upright = (upright * np.outer(ramp, ramp).ravel()).astype(np.float32)
        orders = zip(np.argsort(_TURNS), np.argsort(turned_writes), strict=True)
        filters = np.stack([upright[:, read][..., write] for read, write in orders], axis=1)
        side = _REACH * zoom
        filters = filters.reshape(-1, len(reads), side, side)
        filters = np.pad(filters, [(0, 0)] * 3 + [(0, padded(side) - side)])
        filters = filters.reshape(*filters.shape[:2], _REACH, zoom, -1, WIDTH)
        filters = filters.transpose(0, 3, 4, 1, 2, 5)
        return cls(probes, np.ascontiguousarray(filters), zoom)

    def classify(self, grey: np.ndarray) -> np.ndarray:
        """The class of each pixel of a small (H, W) picture."""
        windows = sliding_window_view(np.pad(grey, SIDE // 2, "symmetric"), (SIDE, SIDE))
        return _classes(windows.reshape(grey.size, -1), self.probes).reshape(grey.shape)

    def add_enlarged(self, high: np.ndarray, low: np.ndarray, classes: np.ndarray) -> None:
        """Add `low`, enlarged by the filters of `classes`, to all but the rim of `high`."""
        rim, (height, width) = SIDE // 2, low.shape

        def add_band(top: int) -> None:
            order = np.argsort(
                classes[top : min(top + _BAND, height - rim), rim:-rim], None, "stable"
            )
            rows, columns = np.divmod(order, width - 2 * rim)
            _add_filtered(low, classes, rows + top, columns + rim, self.filters, high)

        # Neighbouring bands write to the same rows, so they take turns.
        for first in (rim, rim + _BAND):
            parallel_map(add_band, range(first, height - rim, 2 * _BAND))


def _offsets(steps: np.ndarray, width: int) -> np.ndarray:
    return (steps[:, None] * width + steps).ravel()


def _interpolation_prior(zoom: int) -> np.ndarray:
    """Faint moments of a smooth random surface: flat examples then teach plain interpolation."""
    small = np.arange(SIDE) - SIDE // 2.0
    sharp = (np.arange(_REACH * zoom) + 0.5) / zoom - _REACH / 2
    reads, writes = ((at[:, None] + 1j * at).ravel() for at in (small, sharp))
    points = np.concatenate([reads, writes])
    covariance = (
        abs(reads[:, None]) ** 1.5 + abs(points) ** 1.5 - abs(reads[:, None] - points) ** 1.5
    )
    return 1e-3 * covariance + 1e-9 * np.eye(len(reads), len(points))


def _classes(windows: np.ndarray, probes: np.ndarray) -> np.ndarray:
    def classes_of(start: int, stop: int) -> np.ndarray:
        responses = windows[start:stop] @ probes
        return np.abs(responses, out=responses).argmax(axis=1).astype(np.int16)

    return np.concatenate(in_bands(classes_of, len(windows), 2048))


def _cluster(patterns: np.ndarray, shapes: int, random: np.random.Generator) -> np.ndarray:
    """K-means up to sign and symmetry; returns each centre in its eight turns, as probes."""
    patterns = patterns[:: len(patterns) // (shapes * _CLUSTER_SAMPLES) + 1]
    patterns = patterns / (np.linalg.norm(patterns, axis=1, keepdims=True) + _FAINT)
    centres = patterns[random.integers(len(patterns), size=shapes)]
    for _ in range(_CLUSTER_ROUNDS + 1):
        centres = centres / (np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9)
        turned = centres[:, np.argsort(_TURNS)].reshape(-1, SIDE**2)
        nearest = _classes(patterns, turned.T)
        shape, turn = np.divmod(nearest, len(_TURNS))
        pulls = (shape == np.arange(shapes)[:, None]) * (patterns * turned[nearest]).sum(axis=1)
        centres = 1e-3 * centres + pulls @ np.take_along_axis(patterns, _TURNS[turn], axis=1)
    return _PATTERN @ turned.T


@kernel
def _pair_up(
    layers: tuple,
    members: np.ndarray,
    turn_of: np.ndarray,
    reads: np.ndarray,
    writes: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Inputs then outputs, less the centre, scaled so that strong edges do not drown the rest."""
    inputs, payload, origins = layers
    count = reads.shape[1]
    for row in range(len(members)):
        member = members[row]
        turn, origin = turn_of[member], origins[member]
        centre, energy = inputs[member, count // 2], np.float32(0)
        for i in range(count):
            energy += (inputs[member, i] - centre) * (inputs[member, i] - centre)
        scale = np.float32(1 / np.sqrt(np.sqrt(energy / count) + _FAINT))
        for i in range(count):
            pairs[row, i] = scale * (inputs[member, np.uint64(reads[turn, i])] - centre)
        for i in range(writes.shape[1]):
            pairs[row, count + i] = scale * (payload[np.uint64(origin + writes[turn, i])] - centre)


@kernel
def _add_filtered(
    low: np.ndarray,
    classes: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    filters: np.ndarray,
    high: np.ndarray,
) -> None:
    (zoom, vectors), width = filters.shape[1:3], high.shape[1]
    window = np.empty(SIDE * SIDE, np.float32)
    for pixel in range(len(rows)):
        y, x = rows[pixel], columns[pixel]
        for i in range(SIDE):
            for j in range(SIDE):
                window[i * SIDE + j] = low[
                    np.uint64(y - SIDE // 2 + i), np.uint64(x - SIDE // 2 + j)
                ]
        corner = ((y - _REACH // 2) * width + x - _REACH // 2) * zoom
        tap = classes[y, x] * (filters.size // len(filters))
        for row in range(zoom):
            for vector in range(vectors):
                # One row from each third of the block at once, so that no sum waits for another.
                at, last = corner + row * width + vector * WIDTH, 2 * zoom * width
                upper, middle, lower = (
                    load(high, at),
                    load(high, at + last // 2),
                    load(high, at + last),
                )
                for k in range(SIDE * SIDE):
                    value = splat(window[k])
                    upper = upper + value * load(filters, tap)
                    middle = middle + value * load(filters, tap + WIDTH)
                    lower = lower + value * load(filters, tap + 2 * WIDTH)
                    tap += 3 * WIDTH
                store(high, at, upper)
                store(high, at + last // 2, middle)
                store(high, at + last, lower)
