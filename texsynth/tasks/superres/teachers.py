"""The sets of examples that a scene offers."""

import math

from texsynth.runtime.memo import Memo
from texsynth.runtime.threads import side_by_side
from texsynth.tasks.superres.effort import Effort
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.guide import Guide
from texsynth.tasks.superres.pieces import own_pieces, source_pieces
from texsynth.tasks.superres.scene import Scene

# The target is richer in fine detail than the result should be, so as its own example it can teach
# only a doubling. These sizes of it are relative to half of the result's.
_OWN_SIZES = (1.0, 0.8)
_OWN_SIZES_BESIDE = (0.4,)  # Beside a source, more of it only distracts the search.
_OWN_SHARE = 0.25  # Of the budget, for each level of the target's own pyramid.
_RESULT_PER_EXAMPLE = 6  # A larger result repays more examples, in proportion,
_MAX_EXAMPLE_PIXELS = 2_000_000  # up to this many, which bounds the index.

_shared: Memo[Examples | None] = Memo(size=6)


def teachers_for(scene: Scene, guide: Guide, effort: Effort, seed: int) -> list[Examples]:
    """The target with the sources that overlap it; then the other sources.

    Those others are kept apart: they are the same for every picture of a batch, and if they turn
    out to be unrelated they cannot crowd out the target's own examples.
    """
    channels = scene.target.samples.shape[2] if guide.window else 1
    multiple = max(math.prod(scene.shape) // (_RESULT_PER_EXAMPLE * effort.example_pixels), 1)
    budget = min(multiple * effort.example_pixels, _MAX_EXAMPLE_PIXELS)

    def learn_own() -> Examples | None:
        placed = [overlap.placed for overlap in scene.overlaps]
        sizes = [size * scene.zoom / 2 for size in (_OWN_SIZES_BESIDE if placed else _OWN_SIZES)]
        found, own = side_by_side(
            lambda: source_pieces(placed, scene.zoom, channels, budget),
            lambda: own_pieces(scene.target, sizes, channels, budget * _OWN_SHARE * len(sizes)),
        )
        toned = [
            (overlap.tone(pixels), usable)
            for overlap, pieces in zip(scene.overlaps, found, strict=True)
            for pixels, usable in pieces
        ]
        return Examples.learn(toned + own, guide, effort, seed)

    def learn_similar() -> Examples | None:
        parts = source_pieces(scene.similar, scene.zoom, channels, budget)
        return Examples.learn([piece for part in parts for piece in part], guide, effort, seed)

    teachers = [learn_own()]
    if scene.similar:
        sources = tuple((each.picture.digest, each.homography.tobytes()) for each in scene.similar)
        teachers.append(
            _shared.get((sources, guide, effort, channels, budget, seed), learn_similar)
        )
    return [examples for examples in teachers if examples is not None]
