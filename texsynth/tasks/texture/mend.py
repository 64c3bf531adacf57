"""Ever smaller patches mend what the seams of a mosaic cut, and the smallest ones vote."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from texsynth.search.field import SIDES, Field
from texsynth.search.index import PatchIndex
from texsynth.search.match import Search, match
from texsynth.search.ranking import Metric, Ranker, Target
from texsynth.synthesis.canvas import Canvas
from texsynth.synthesis.stitch import Mosaic
from texsynth.tasks.texture.kept import Kept
from texsynth.tasks.texture.presets import PATCH

_FIRST_PATCH = 0.27  # Of a block's side.
_LOYALTY = 3.0  # A patch must fit this much better to displace a block, whose stones are whole.


def patch_metrics(block: int) -> list[Metric]:
    """Each level's patches, from the largest, which fit where blocks of this side overlap."""
    first = max(int(_FIRST_PATCH * block) // PATCH, 1 if block < 6 * PATCH else 2)
    first -= first % 2 ** max(first.bit_length() - 2, 0)  # So that the index can be thinned.
    return [Metric(PATCH, first >> number) for number in range(first.bit_length())]


def mend(
    mosaic: Mosaic,
    rankers: list[Ranker],
    index: PatchIndex,
    canvas: Canvas,
    kept: Kept | None,
    has_stones: bool,
) -> Iterator[Field]:
    """Each level's matches. The first searches the `index`; the rest refine what they inherit."""
    field = None
    for ranker in rankers:
        grid = canvas.grid(ranker.metric.extent, ranker.metric.extent / 2)
        estimate, own = mosaic.copied(ranker.atlas.guide), mosaic.matches(grid)
        near = [own] if field is None else [own, field.carried_to(grid, 1).matches]
        if has_stones and ranker is not rankers[-1]:  # Each level halves a step in a stone's edge.
            near.append(own + SIDES * ranker.metric.step)
        loyalty = np.full((len(own), 1), _LOYALTY if has_stones else 1, np.float32)
        if kept:
            loyalty[kept.touches(grid)] = 1  # Its edge is a seam that could not be moved.
            kept.paste(ranker.atlas.guide, estimate)
            near.insert(0, (grid.origins - kept.corner)[:, None])
        target = Target(canvas.unrolled(estimate, grid.extent), grid)
        searched = index if field is None else None
        penalties = partial(_disloyalty, loyalty, own, ranker.metric.step + 1)
        field = match(target, ranker, searched, Search(), near, penalties)
        yield field
        displaced = (field.matches[:, 0] != own[:, 0]).any(axis=1) & ranker.allows(own[:, 0])
        mosaic = mosaic.patched(field, displaced)


def _disloyalty(
    loyalty: np.ndarray, own: np.ndarray, reach: int, candidates: np.ndarray
) -> np.ndarray:
    apart = abs(candidates[..., 0] - own[..., 0]) + abs(candidates[..., 1] - own[..., 1])
    return np.where(apart > reach, loyalty, np.float32(1))
