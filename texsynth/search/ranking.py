"""Pixel distances decide among the candidates for each window."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.warp import marked_at
from texsynth.runtime.jit import kernel
from texsynth.runtime.simd import WIDTH, load, padded, splat, store, total
from texsynth.runtime.threads import in_bands
from texsynth.search.atlas import Atlas
from texsynth.search.field import NOWHERE, Field, Grid

_BAND_SAMPLES = 1 << 20  # Enough work to repay handing a band to a thread.


@dataclass(frozen=True)
class Metric:
    """How two windows are compared: `size` × `size` samples, `step` atlas pixels apart.

    Notes
    -----
    With a tilde for a window less its channel means, the error of match s for query q is the
    weighted mean of (q̃ − g·s̃)² + `mean_weight` · (mean q − mean s)². The gain g is the best one
    within a factor `max_gain` of 1, drawn towards 1 in windows with less than `low_contrast`.
    With a `taper`, samples count for less towards the window's rim.
    """

    size: int
    step: int = 1
    mean_weight: float = 1.0
    max_gain: float = 1.0
    low_contrast: float = 0.01
    taper: float = 0.0

    @property
    def extent(self) -> int:
        """The side of the square of atlas pixels that a window stands for."""
        return self.size * self.step

    @property
    def sample_weights(self) -> np.ndarray:
        """(size, size), summing to 1."""
        profile = np.sin(np.pi * (np.arange(self.size) + 0.5) / self.size) ** self.taper
        return (np.outer(profile, profile) / profile.sum() ** 2).astype(np.float32)


@dataclass(frozen=True)
class Target:
    """The windows to be matched: `guide` on `grid`, with optional per-pixel `weights`.

    The target may be coarser than the atlas by a factor of the metric's step.
    """

    guide: np.ndarray
    grid: Grid
    weights: np.ndarray | None = None


@dataclass(frozen=True)
class Ranker:
    """Compares windows of any target with windows of one atlas."""

    atlas: Atlas
    metric: Metric

    @cached_property
    def allowed(self) -> np.ndarray:
        """Where a match may be anchored."""
        return all_in_window(self.atlas.usable, self.metric.extent)

    @cached_property
    def _samples(self) -> np.ndarray:
        """The guide, flat, with its columns sorted by phase, so that a patch's row is one run."""
        guide, step = self.atlas.guide, self.metric.step
        if step > 1:
            guide = np.pad(guide, [(0, 0), (0, -guide.shape[1] % step), (0, 0)])
            guide = guide.reshape(len(guide), -1, step, guide.shape[2]).swapaxes(1, 2)
        samples = np.require(guide, np.float32, ["C", "W"]).ravel()
        # Rows are read in whole vectors, which must not run off the end.
        return (
            np.pad(samples, (0, WIDTH))
            if self.atlas.usable.flat[-WIDTH:].any() or step > 1
            else samples
        )

    def allows(self, matches: np.ndarray) -> np.ndarray:
        """Which of (..., 2) matches are allowed."""
        return marked_at(self.allowed, matches[..., 0], matches[..., 1])

    def rank(
        self,
        target: Target,
        candidates: np.ndarray,
        keep: int = 1,
        penalties: np.ndarray | None = None,
    ) -> Field:
        """Keep the best of (n, m, 2) `candidates`, the earlier of equals first.

        Repeated candidates count once, and those not `allowed` are skipped. Ranks go by the error
        times the (n, m) `penalties`, of which an infinite one rules a candidate out.
        """
        metric, origins, allowed = self.metric, target.grid.origins, self.allowed
        guide = np.ascontiguousarray(target.guide, np.float32)
        count, channels, step = len(origins), guide.shape[2], target.grid.extent // metric.size
        candidates = np.ascontiguousarray(candidates, np.int32)
        penalties = np.ones((0, 0)) if penalties is None else penalties
        weights = np.ones((0, 0)) if target.weights is None else target.weights
        penalties, weights = (np.ascontiguousarray(a, np.float32) for a in (penalties, weights))
        matches = np.full((count, keep, 2), NOWHERE, np.int32)
        fits = np.zeros((count, keep, 2 + channels), np.float32)
        fits[..., 0] = np.inf
        sampling, samples = (
            (metric.sample_weights, step, padded(metric.size * channels)),
            self._samples,
        )
        fitting = (float(metric.mean_weight), float(metric.max_gain), metric.low_contrast**2)

        def rank_band(start: int, stop: int) -> None:
            band = slice(start, stop)
            _rank(
                (guide, weights, origins[band], sampling),
                (samples, allowed, metric.step),
                (candidates[band], penalties[band]),
                fitting,
                matches[band],
                fits[band],
            )

        work = metric.size**2 * channels * candidates.shape[1]
        in_bands(rank_band, count, _BAND_SAMPLES // work + 1)
        zoom = metric.step // step
        return Field(target.grid, matches, fits[..., 0], fits[..., 1], fits[..., 2:], zoom)


@kernel
def _rank(
    target: tuple,
    atlas: tuple,
    choice: tuple,
    fitting: tuple,
    matches: np.ndarray,
    fits: np.ndarray,
) -> None:
    guide, pixel_weights, origins, (shape, step, span) = target
    size = len(shape)
    samples, allowed, phases = atlas
    candidates, penalties = choice
    mean_weight, max_gain, floor = fitting
    (height, width), channels, last = allowed.shape, guide.shape[2], matches.shape[1] - 1
    query, weights = np.zeros((size, span), np.float32), np.zeros((size, span), np.float32)
    sums, run = np.empty(span, np.float32), -(-width // phases) * channels
    means, gaps = np.empty(channels, np.float32), np.empty(channels, np.float32)
    costs, seen = np.empty(last + 1, np.float64), np.empty(candidates.shape[1], np.int64)
    for window in range(len(origins)):
        top, left = origins[window, 0], origins[window, 1]
        variance = _read_window(
            guide, pixel_weights, top, left, shape, step, query, weights, sums, means
        )
        for place in range(last + 1):
            costs[place] = np.inf
        tried = 0
        for candidate in range(candidates.shape[1]):
            row, column = candidates[window, candidate, 0], candidates[window, candidate, 1]
            if not (0 <= row < height and 0 <= column < width and allowed[row, column]):
                continue
            first = (row * phases + column % phases) * run + column // phases * channels
            repeats = 0
            for i in range(tried):
                repeats += seen[i] == first
            if repeats:
                continue
            seen[tried] = first
            tried += 1

            # Sums over the difference d = s - q are exactly zero for a perfect match.
            all_squares = all_products = splat(np.float32(0))
            for j in range(0, span, WIDTH):
                column_sums = splat(np.float32(0))
                for i in range(size):
                    value = load(query, i * span + j)
                    difference = load(samples, first + i * phases * phases * run + j) - value
                    weighted = load(weights, i * span + j) * difference
                    column_sums = column_sums + weighted
                    all_squares = all_squares + weighted * difference
                    all_products = all_products + weighted * value
                store(sums, j, column_sums)
            squares, product, shift = total(all_squares), total(all_products), np.float32(0)
            for channel in range(channels):
                gap = np.float32(0)
                for j in range(size):
                    gap += sums[np.uint32(j * channels + channel)]
                gaps[channel] = gap
                shift += gap * gap
                product -= gap * means[channel]
            squares -= shift
            gain = (variance + product + floor) / (variance + 2 * product + squares + floor)
            gain = min(max(gain, 1 / max_gain), max_gain)
            error = (1 - gain) * ((1 - gain) * variance - 2 * gain * product) + gain**2 * squares
            error = max(error + mean_weight * shift, 0.0) / channels

            cost = error * penalties[window, candidate] if penalties.size else error
            if not cost < costs[last]:  # Nor if a perfect match has an infinite penalty.
                continue
            place = last
            while place > 0 and cost < costs[place - 1]:
                costs[place] = costs[place - 1]
                for i in range(2):
                    matches[window, place, i] = matches[window, place - 1, i]
                for i in range(2 + channels):
                    fits[window, place, i] = fits[window, place - 1, i]
                place -= 1
            costs[place], matches[window, place, 0], matches[window, place, 1] = cost, row, column
            fits[window, place, 0], fits[window, place, 1] = error, gain
            for channel in range(channels):
                bias = (1 - gain) * means[channel] - gain * gaps[channel]
                fits[window, place, 2 + channel] = bias


@kernel
def _read_window(
    guide: np.ndarray,
    pixel_weights: np.ndarray,
    top: int,
    left: int,
    shape: np.ndarray,
    step: int,
    query: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    means: np.ndarray,
) -> float:
    """Fill in one window's samples, weights (summing to 1) and means; return its variance."""
    size, channels, mass = len(shape), len(means), np.float32(0)
    for i in range(size):
        for j in range(size):
            row, column = np.uint32(top + i * step), np.uint32(left + j * step)
            weight = shape[i, j] * (
                pixel_weights[row, column] if pixel_weights.size else np.float32(1)
            )
            mass += weight
            for channel in range(channels):
                lane = np.uint32(j * channels + channel)
                query[i, lane], weights[i, lane] = guide[row, column, channel], weight
    share, variance = splat(np.float32(1 / mass if mass > 0 else 0)), splat(np.float32(0))
    span = query.shape[1]
    for j in range(0, span, WIDTH):
        column_sums = splat(np.float32(0))
        for at in range(j, size * span, span):
            store(weights, at, load(weights, at) * share)
            column_sums = column_sums + load(weights, at) * load(query, at)
        store(sums, j, column_sums)
    for channel in range(channels):
        means[channel] = 0
        for j in range(size):
            means[channel] += sums[j * channels + channel]
        for j in range(size):
            sums[j * channels + channel] = means[channel]
    for j in range(0, span, WIDTH):
        for at in range(j, size * span, span):
            centred = load(query, at) - load(sums, j)
            variance = variance + load(weights, at) * centred * centred
    return total(variance)
