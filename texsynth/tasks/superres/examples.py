"""Sharp pictures, blurred as the target was, indexed for search and regressed upon."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.degradation import Degradation
from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.pictures import luma
from texsynth.runtime.threads import parallel_map, side_by_side
from texsynth.search.atlas import Atlas
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Ranker
from texsynth.synthesis.regression import SIDE, Regression
from texsynth.tasks.superres.guide import Guide, without_slopes
from texsynth.tasks.superres.presets import Effort

Layers = tuple[Picture, np.ndarray]  # A guide and its payload.

_FLAT = 0.05  # Patches with less contrast than this are thinned out of the index,
_FLAT_SHARE = 0.2  # down to this share of the flattest.
_NOISE_MARGIN = 1.5  # The regression expects more than the mean noise, which gathers at edges.
_SAMPLES = 2000  # Patches from which each filter of the regression is learnt.
_PIXELS_PER_SHAPE = 1000  # Small pixels of example, without which a filter would overfit.
_BLANK = 1e-4  # A crop with a smaller range teaches nothing.
_INDEX_LIMIT = 1 << 19  # Patches in a tree, which bounds its memory.


@dataclass(frozen=True, eq=False)
class Examples:
    """The atlas's payload is the examples' brightness less its slow changes."""

    guide: Guide
    rankers: dict[int, Ranker]  # By patch size.
    indexes: dict[int, PatchIndex]
    regression: Regression

    @classmethod
    def learn(
        cls, crops: Sequence[Picture], guide: Guide, effort: Effort, seed: int
    ) -> Self | None:
        """None if every crop is blank, or has no room for a window."""
        room = room_needed(guide, effort)
        crops = [
            crop
            for crop in crops
            if np.ptp(crop.pixels) > _BLANK and all_in_window(crop.known, room).any()
        ]
        if not crops:
            return None
        if effort.mirrored:
            crops += [Picture(crop.pixels[:, ::-1], crop.known[:, ::-1]) for crop in crops]
        prepared = parallel_map(lambda crop: _prepared(crop, guide), crops)
        atlas = _atlas([searched for _, searched in prepared])
        rankers = {each.size: Ranker(atlas, guide.metric(each.size)) for each in effort.passes}
        indexes, regression = side_by_side(
            lambda: parallel_map(lambda ranker: _index(ranker, effort, seed), rankers.values()),
            lambda: _regression([plain for plain, _ in prepared], guide.degradation, effort, seed),
        )
        return cls(guide, rankers, dict(zip(rankers, indexes, strict=True)), regression)


def room_needed(guide: Guide, effort: Effort) -> int:
    """The side of the smallest example, in sharp pixels."""
    return max(guide.metric(effort.passes[0].size).extent, SIDE * guide.zoom)


def _prepared(crop: Picture, guide: Guide) -> tuple[Layers, Layers]:
    """One crop as the regression and as the search take it."""
    pixels, usable = crop.pixels, crop.known
    blurred, grey = guide.degradation.blurred(pixels), luma(pixels)
    searched = Picture(guide.of_example(blurred), usable), without_slopes(grey, guide.zoom)
    return (Picture(luma(blurred), usable), grey), searched


def _atlas(layers: list[Layers]) -> Atlas:
    return Atlas.of([guide for guide, _ in layers], [payload for _, payload in layers])


def _contrast(guide: np.ndarray, step: int, pitch: int, extent: int) -> np.ndarray:
    """Roughly how much happens amid the patch at every `pitch`th row and column."""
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
    widest = max(metric.step // effort.phases, 1)
    pitch = max(n for n in range(1, widest + 1) if metric.step % n == 0)
    guide = np.ascontiguousarray(atlas.guide[::pitch, ::pitch])
    thinned = Atlas.of([Picture(guide, atlas.usable[::pitch, ::pitch])])
    sparse = Ranker(thinned, replace(metric, step=metric.step // pitch))
    allowed = ranker.allowed[::pitch, ::pitch]
    contrast = _contrast(atlas.guide, metric.step, pitch, metric.extent)
    lots = np.random.default_rng(seed).random(contrast.shape, np.float32)
    among = allowed & (_FLAT * (lots - _FLAT_SHARE) < contrast)
    index = PatchIndex.build(
        sparse, effort.components, _INDEX_LIMIT, among if among.any() else None
    )
    return replace(index, positions=index.positions * pitch)


def _regression(
    plain: list[Layers], degradation: Degradation, effort: Effort, seed: int
) -> Regression:
    """Learn from windows that are drawn more often where there is contrast."""
    atlas, zoom, random = (
        _atlas(plain),
        degradation.zoom,
        np.random.default_rng(seed),
    )
    allowed = np.flatnonzero(all_in_window(atlas.usable, SIDE * zoom))
    shapes = min(len(allowed) // (zoom**2 * _PIXELS_PER_SHAPE) + 1, effort.shapes)
    drawn = allowed[np.sort(random.integers(len(allowed), size=3 * shapes * _SAMPLES))]
    down = zoom * atlas.usable.shape[1]
    guide, middle = atlas.guide.ravel(), drawn + SIDE // 2 * (down + zoom)
    below, right = (np.abs(guide[middle + step] - guide[middle - step]) for step in (down, zoom))
    odds = below + right + _FLAT_SHARE * 2 * _FLAT
    samples = drawn[random.random(len(drawn)) < odds / (3 * odds.mean())]
    return Regression.learn(atlas, samples, zoom, degradation.noise * _NOISE_MARGIN, shapes, seed)
