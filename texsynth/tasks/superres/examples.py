"""Sharp pictures, blurred as the target was and indexed for search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.pictures import luma
from texsynth.runtime.threads import parallel_map, side_by_side
from texsynth.search.atlas import Atlas
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Ranker
from texsynth.tasks.superres.guide import Guide, without_slopes
from texsynth.tasks.superres.presets import Pass

_FLAT = 0.05  # Patches with less contrast than this are thinned out of the index,
_FLAT_SHARE = 0.2  # down to this share of the flattest.
_BLANK = 1e-4  # A crop with a smaller range teaches nothing.
_INDEX_LIMIT = 1 << 19  # Patches in a tree, which bounds its memory.


@dataclass(frozen=True, eq=False)
class Examples:
    """The atlas's payload is the exemplars' brightness less its slow changes."""

    guide: Guide
    ranker: Ranker
    index: PatchIndex

    @classmethod
    def learn(cls, crops: Sequence[Picture], guide: Guide, effort: Pass, seed: int) -> Self | None:
        """None if every crop is blank, or has no room for a patch."""
        metric = guide.metric(effort.size)
        crops = [
            crop
            for crop in crops
            if np.ptp(crop.pixels) > _BLANK and all_in_window(crop.known, metric.extent).any()
        ]
        if not crops:
            return None
        if effort.mirrored:
            crops += [Picture(crop.pixels[:, ::-1], crop.known[:, ::-1]) for crop in crops]
        guides, payloads = side_by_side(
            lambda: parallel_map(guide.of_example, crops),
            lambda: [without_slopes(luma(crop.pixels), guide.zoom) for crop in crops],
        )
        ranker = Ranker(Atlas.of(guides, payloads), metric)
        return cls(guide, ranker, _index(ranker, effort, seed))


def _index(ranker: Ranker, effort: Pass, seed: int) -> PatchIndex:
    """Index some phases, and few flat patches; nudges reach the rest."""
    atlas, metric = ranker.atlas, ranker.metric
    widest = max(metric.step // effort.phases, 1)
    pitch = max(n for n in range(1, widest + 1) if metric.step % n == 0)
    guide = np.ascontiguousarray(atlas.guide[::pitch, ::pitch])
    thinned = Atlas.of([Picture(guide, atlas.usable[::pitch, ::pitch])])
    sparse = Ranker(thinned, replace(metric, step=metric.step // pitch))
    allowed = ranker.allowed[::pitch, ::pitch]
    step, middle = sparse.metric.step, sparse.metric.extent // 2
    grey = np.roll(guide[..., 0], -middle, (0, 1))  # Amid the patch that starts here.
    contrast = np.abs(grey - np.roll(grey, step, 0)) + np.abs(grey - np.roll(grey, step, 1))
    lots = np.random.default_rng(seed).random(contrast.shape, np.float32)
    among = allowed & (_FLAT * (lots - _FLAT_SHARE) < contrast)
    index = PatchIndex.build(
        sparse, effort.components, _INDEX_LIMIT, among if among.any() else None
    )
    return replace(index, positions=index.positions * pitch)
