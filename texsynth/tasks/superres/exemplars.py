"""The sets of examples that a scene offers."""

import math
from dataclasses import replace

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import dilate
from texsynth.imaging.resample import blur, resize
from texsynth.runtime.memo import Memo
from texsynth.runtime.threads import side_by_side
from texsynth.synthesis.regression import SIDE
from texsynth.tasks.superres.crops import own_crops, source_crops
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.guide import Guide
from texsynth.tasks.superres.presets import EFFORTS, Effort
from texsynth.tasks.superres.scene import Scene
from texsynth.tasks.superres.sharpen import sharpen

# The target is richer in fine detail than the result should be, so as its own example it can teach
# only a doubling. These sizes of it are relative to half of the result's.
_OWN_SIZES = (1.0, 0.8)
_OWN_SIZES_BESIDE = (0.5,)  # Beside a source, more of it only distracts the search.
_OWN_SHARE = 0.25  # Of the budget, for each level of the target's own pyramid.
_RESULT_PER_EXAMPLE = 6  # A larger result repays more examples, in proportion,
_MAX_EXAMPLE_PIXELS = 2_000_000  # up to this many, which bounds the index.

_FIRST_EFFORT = EFFORTS["standard"]
_FIRST_SIZES = (0.6, 0.4)  # At these, a first result is about as sharp as a true one.
_EDGE, _EDGE_REACH = 0.1, 6  # A step in brightness, and the small pixels kept around it.

_shared: Memo[Examples | None] = Memo(size=6)


def exemplars_for(scene: Scene, guide: Guide, effort: Effort, seed: int) -> list[Examples]:
    """The target with the sources that overlap it; then the other sources.

    Those others are kept apart: they are the same for every picture of a batch, and if they turn
    out to be unrelated they cannot crowd out the target's own examples.
    """
    channels = scene.target.samples.shape[2] if guide.window else 1
    multiple = max(math.prod(scene.shape) // (_RESULT_PER_EXAMPLE * effort.example_pixels), 1)
    budget = min(multiple * effort.example_pixels, _MAX_EXAMPLE_PIXELS)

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
        if effort.self_examples and not guide.window:
            quick = Examples.learn(toned + own, guide, _FIRST_EFFORT, seed)
            own += _self_examples(scene, quick, budget) if quick else []
        return Examples.learn(toned + own, guide, effort, seed)

    def learn_similar() -> Examples | None:
        parts = source_crops(scene.similar, scene.zoom, channels, budget)
        return Examples.learn([crop for part in parts for crop in part], guide, effort, seed)

    exemplars = [learn_own()]
    if scene.similar:
        sources = tuple((each.picture.digest, each.homography.tobytes()) for each in scene.similar)
        exemplars.append(
            _shared.get((sources, guide, effort, channels, budget, seed), learn_similar)
        )
    return [examples for examples in exemplars if examples is not None]


def _self_examples(scene: Scene, examples: Examples, budget: int) -> list[Picture]:
    """A first result, reduced: in perspective, the near repeats then teach the far ones.

    Only its edges are offered. Its walls would match well, yet lack the grain of real ones.
    """
    bare, crops = replace(scene, overlaps=(), views=()), []
    for small in own_crops(scene.target, [1.0], 1, budget / scene.zoom**2):
        grey, known = small.pixels, small.known
        if min(known.shape) <= _FIRST_EFFORT.passes[0].size:
            continue
        high = sharpen(small, Box.of(small.shape), bare, [examples], _FIRST_EFFORT).brightness
        edges = dilate(np.abs(grey - blur(grey, 1.5))[..., 0] > _EDGE, _EDGE_REACH)
        usable = edges & ~dilate(np.pad(~known, 1, constant_values=True), SIDE // 2 + 1)[1:-1, 1:-1]
        for size in _FIRST_SIZES:
            shape = (round(len(high) * size), round(high.shape[1] * size))
            crops.append(Picture(resize(high, shape)[..., None], resize(usable, shape) > 0.5))
    return crops
