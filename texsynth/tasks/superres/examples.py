"""Sharp pictures, blurred as the target was, indexed for search and regressed upon."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from texsynth.imaging.degradation import Degradation
from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.pictures import luma
from texsynth.imaging.raster import Piece
from texsynth.imaging.resample import Taps, apply_taps, cubic, resize
from texsynth.runtime.threads import parallel_map
from texsynth.search.exemplar import Atlas, Exemplar
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Metric, Ranker
from texsynth.tasks.superres.effort import Effort
from texsynth.tasks.superres.regression import SIDE, Regression

_MAX_GAIN = 2.0
_LOW_CONTRAST = 0.05  # Fainter windows hardly have their gain fitted: it would fit noise.
_MEAN_WEIGHT = 0.03  # Just enough to prefer wall for wall and glass for glass.
_TAPER = 2.5
_WHITENING = 0.7  # Share of the four neighbours' mean that is taken off each sample,
_WHITENING_NOISE = 0.01  # and the noise at which that share is halved.
_SLOPE_PITCH = 8  # Small pixels: slower changes than this are left out of the detail.
_FLAT = 0.05  # Windows with less contrast than this are thinned out of the index.
_NOISE_MARGIN = 1.5  # The regression expects more than the mean noise, which gathers at edges.
_LESSONS = 2000  # Windows from which each filter of the regression is learnt.
_INDEX_LIMIT = 1 << 19


@dataclass(frozen=True)
class Guide:
    """What is matched.

    By default it is brightness on the small grid, with its slopes played down, since the finest
    wrinkles say most about what is missing. In an example, such a window is every `zoom`th pixel
    of the blurred picture (the paper's sub-sampled window), which offers every phase. With
    `window`, it is that many enlarged pixels in colour, as in the paper's figure 7.
    """

    degradation: Degradation
    window: int | None = None

    @property
    def density(self) -> int:
        """Samples along the side of a small pixel."""
        return self.degradation.zoom if self.window else 1

    def metric(self, size: int) -> Metric:
        step = self.degradation.zoom // self.density
        return Metric(size, step, _MEAN_WEIGHT, _MAX_GAIN, _LOW_CONTRAST, _TAPER)

    def of_target(self, low: np.ndarray) -> np.ndarray:
        if self.window:
            return resize(low, (low.shape[0] * self.density, low.shape[1] * self.density))
        return self._whitened(luma(low), 1)

    def of_example(self, blurred: np.ndarray) -> np.ndarray:
        zoom = self.degradation.zoom
        if not self.window:
            return self._whitened(blurred, zoom)
        taps = (
            Taps.at(np.arange(n) - (zoom - 1) / 2, lambda x: cubic(x / zoom), 2 * zoom, n)
            for n in blurred.shape[:2]
        )
        return apply_taps(blurred, *taps)

    def _whitened(self, grey: np.ndarray, step: int) -> np.ndarray:
        padded = np.pad(grey, ((step, step), (step, step), (0, 0)), "symmetric")
        around = padded[: -2 * step, step:-step] + padded[2 * step :, step:-step]
        around += padded[step:-step, : -2 * step]
        around += padded[step:-step, 2 * step :]
        around *= -_WHITENING / (1 + (self.degradation.noise / _WHITENING_NOISE) ** 2) / 4
        return np.add(grey, around, out=around)


@dataclass(frozen=True, eq=False)
class Examples:
    """The atlas's payload is the examples' brightness less its slow changes."""

    guide: Guide
    rankers: dict[int, Ranker]  # By window size.
    indexes: dict[int, PatchIndex]
    regression: Regression

    @classmethod
    def learn(cls, pieces: Sequence[Piece], guide: Guide, effort: Effort, seed: int) -> Self | None:
        """None if no piece has room for a window."""
        zoom, first = guide.degradation.zoom, guide.metric(effort.passes[0].size)
        pieces = [
            piece for piece in pieces if all_in_window(piece[1], room_needed(guide, effort)).any()
        ]
        if not pieces:
            return None
        plain, searched = zip(
            *parallel_map(lambda piece: _prepared(piece, guide), pieces), strict=True
        )
        if effort.mirrored:
            searched += tuple(_mirrored(exemplar, first.step) for exemplar in searched)
        atlas = Atlas.of(searched)
        rankers = {each.size: Ranker(atlas, guide.metric(each.size)) for each in effort.passes}
        sizes = {each.size for each in effort.passes}
        indexes = {size: _index(rankers[size], effort, seed) for size in sizes}
        taught = Atlas.of(plain)
        lessons = _lessons(taught, zoom, effort.shapes * _LESSONS, seed)
        noise = guide.degradation.noise * _NOISE_MARGIN
        return cls(
            guide,
            rankers,
            indexes,
            Regression.learn(taught, lessons, zoom, noise, effort.shapes, seed),
        )


def room_needed(guide: Guide, effort: Effort) -> int:
    """The side of the smallest example, in sharp pixels."""
    return max(guide.metric(effort.passes[0].size).extent, SIDE * guide.degradation.zoom)


def without_slopes(grey: np.ndarray, zoom: int) -> np.ndarray:
    """Sharp pixels less the slow changes, which the target knows better."""
    coarse = resize(grey, tuple(max(side // (_SLOPE_PITCH * zoom), 1) for side in grey.shape[:2]))
    return grey - resize(coarse, grey.shape)


def _prepared(piece: Piece, guide: Guide) -> tuple[Exemplar, Exemplar]:
    """One piece as the regression and as the search take it."""
    pixels, usable = piece
    blurred, grey = guide.degradation.blurred(pixels), luma(pixels)
    detail = without_slopes(grey, guide.degradation.zoom)
    return Exemplar(luma(blurred), grey, usable), Exemplar(
        guide.of_example(blurred), detail, usable
    )


def _mirrored(exemplar: Exemplar, step: int) -> Exemplar:
    """A guide sample stands for the `step` pixels to its right, which a flip puts to its left."""
    flipped, width = exemplar.mirrored(), exemplar.usable.shape[1] - step + 1
    return Exemplar(
        flipped.guide[:, step - 1 :], flipped.payload[:, :width], flipped.usable[:, :width]
    )


def _contrast(guide: np.ndarray, step: int, pitch: int, extent: int) -> np.ndarray:
    """Roughly how much happens amid the window at every `pitch`th row and column."""
    grey, middle = guide[..., 0], max(extent // 2 - step, 0)
    here, below, right = (
        grey[middle + y :: pitch, middle + x :: pitch] for y, x in [(0, 0), (step, 0), (0, step)]
    )
    rows, columns = len(below), right.shape[1]
    contrast = np.zeros(grey[::pitch, ::pitch].shape, np.float32)
    contrast[:rows, :columns] = np.abs(here[:rows] - below)[:, :columns]
    contrast[:rows, :columns] += np.abs(here[:, :columns] - right)[:rows]
    return contrast


def _index(ranker: Ranker, effort: Effort, seed: int) -> PatchIndex:
    """Index some phases, and few flat windows; nudges reach the rest."""
    atlas, metric = ranker.atlas, ranker.metric
    pitch = max(
        n for n in range(1, max(metric.step // effort.phases, 1) + 1) if not metric.step % n
    )
    guide, usable = (
        np.ascontiguousarray(atlas.guide[::pitch, ::pitch]),
        atlas.usable[::pitch, ::pitch],
    )
    sparse = Ranker(
        Atlas(guide, guide, usable, atlas.corners), replace(metric, step=metric.step // pitch)
    )
    allowed = ranker.allowed[::pitch, ::pitch]
    contrast = _contrast(atlas.guide, metric.step, pitch, metric.extent)
    lots = np.random.default_rng(seed).random(contrast.shape, np.float32)
    among = allowed & (_FLAT * (lots - 0.2) < contrast)
    index = PatchIndex.build(
        sparse, effort.components, _INDEX_LIMIT, among if among.any() else None
    )
    return replace(index, positions=index.positions * pitch)


def _lessons(atlas: Atlas, zoom: int, count: int, seed: int) -> np.ndarray:
    """Flat positions of about `count` windows, drawn more often where there is contrast."""
    random, allowed = (
        np.random.default_rng(seed),
        np.flatnonzero(all_in_window(atlas.usable, SIDE * zoom)),
    )
    drawn = allowed[np.sort(random.integers(len(allowed), size=3 * count))]
    down = zoom * atlas.usable.shape[1]
    guide, middle = atlas.guide.ravel(), drawn + SIDE // 2 * (down + zoom)
    odds = sum(np.abs(guide[middle + step] - guide[middle - step]) for step in (zoom, down)) + 0.02
    return drawn[random.random(len(drawn)) < odds / (3 * odds.mean())]
