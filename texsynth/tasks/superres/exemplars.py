"""The sets of examples that a scene offers."""

import itertools
import math

from texsynth.imaging.decoded import Picture
from texsynth.runtime.memo import Memo
from texsynth.runtime.threads import side_by_side
from texsynth.tasks.superres.crops import own_crops, source_crops
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.guide import Guide
from texsynth.tasks.superres.presets import Effort
from texsynth.tasks.superres.scene import Scene

# The target is richer in fine detail than the result should be, so as its own example it can teach
# only a doubling. These sizes of it are relative to half of the result's.
_OWN_SIZES = (1.0, 0.8)
_OWN_SIZES_BESIDE = (0.5,)  # Beside a source, more of it only distracts the search.
_OWN_SHARE = 0.25  # Of the budget, for each level of the target's own pyramid.
_RESULT_PER_EXAMPLE = 6  # A larger result repays more examples, in proportion,
_MAX_EXAMPLE_PIXELS = 2_000_000  # up to this many, which bounds the index.

_shared: Memo[Examples | None] = Memo(size=6)


def exemplars_for(scene: Scene, guide: Guide, effort: Effort) -> list[Examples]:
    """The target with the sources that overlap it; then the other sources.

    Those others are kept apart: they are the same for every picture of a batch, and if they turn
    out to be unrelated they cannot crowd out the target's own examples.
    """
    channels = scene.target.samples.shape[2] if guide.window else 1
    multiple = max(math.prod(scene.shape) // (_RESULT_PER_EXAMPLE * effort.exemplar_pixels), 1)
    budget = min(multiple * effort.exemplar_pixels, _MAX_EXAMPLE_PIXELS)

    def learn_own() -> Examples | None:
        overlaps = [overlap for overlap in scene.overlaps if overlap.weight == 1]
        # A flow bends what it cannot match, so examples come from the plane alone.
        placed = [overlap.placed.flat()[0] for overlap in overlaps]
        sizes = [size * scene.zoom / 2 for size in (_OWN_SIZES_BESIDE if placed else _OWN_SIZES)]
        found, own = side_by_side(
            lambda: source_crops(placed, scene.zoom, channels, budget),
            lambda: own_crops(scene.target, sizes, channels, budget * _OWN_SHARE * len(sizes)),
        )
        toned = [
            Picture(overlap.tone(crop.pixels), crop.known)
            for overlap, crops in zip(overlaps, found, strict=True)
            for crop in crops
        ]
        return Examples.learn(toned + own, guide, effort.exemplars, effort.seed)

    def learn_similar() -> Examples | None:
        crops = itertools.chain(*source_crops(scene.similar, scene.zoom, channels, budget))
        return Examples.learn(list(crops), guide, effort.exemplars, effort.seed)

    exemplars = [learn_own()]
    if scene.similar:
        sources = tuple((each.picture.digest, each.homography.tobytes()) for each in scene.similar)
        exemplars.append(_shared.get((sources, guide, effort, channels, budget), learn_similar))
    return [examples for examples in exemplars if examples is not None]
