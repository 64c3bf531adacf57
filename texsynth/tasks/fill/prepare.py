"""From a scene to the layouts and copies of the thick parts of its hole."""

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import without_thin
from texsynth.imaging.pyramid import spread
from texsynth.runtime.threads import parallel_map, side_by_side
from texsynth.tasks.fill.copies import Copy, make_copies
from texsynth.tasks.fill.forecast import Forecaster
from texsynth.tasks.fill.layout import Layout
from texsynth.tasks.fill.looks import Looks, pattern_of
from texsynth.tasks.fill.parts import thick_parts
from texsynth.tasks.fill.presets import Effort
from texsynth.tasks.fill.repeats import RepeatFinder
from texsynth.tasks.fill.scene import Scene

_THIN = 4  # Gaps up to about twice this, on the layout level, do not spoil a repeat.
_COPY_PIXELS = 15e6  # In all copies: large parts get fewer each, to bound the memory.


def lay_out(scene: Scene, effort: Effort, seed: int) -> tuple[list[Layout], list[Copy]]:
    """Find the repeats of each thick part of the hole, and copy the best over it."""
    parts = thick_parts(
        scene.holes[-1], scene.picture.at(scene.level).known, effort.parts, effort.rings
    )
    if not parts:
        return [], []
    finer, area = max(scene.level - 1, 0), sum(part.core[part.box].size for part in parts)
    patterns, looks, views = side_by_side(
        lambda: [pattern_of(view.at(finer), scene.colours, 2) for view in scene.views],
        lambda: [Looks.of(view.at(scene.level), scene.colours) for view in scene.views],
        lambda: [_bridged(scene, view.at(scene.level)) for view in scene.views],
    )
    finder = RepeatFinder(scene, effort, looks)

    def lay_out_part(number: int) -> tuple[list[Layout], list[Copy]]:
        part = parts[number]
        judge = Forecaster.of(part, finder.looks[0])
        repeats = finder.find(part, judge, np.random.default_rng([seed, number]))
        if not repeats:
            return [], []
        layout = Layout.of(scene, views, part, judge, repeats)
        affordable = int(_COPY_PIXELS / (area * 4**scene.level))
        return [layout], make_copies(
            scene, layout, patterns, min(max(affordable, 2), effort.copies)
        )

    found = parallel_map(lay_out_part, range(len(parts)))
    return [x for layouts, _ in found for x in layouts], [x for _, copies in found for x in copies]


def _bridged(scene: Scene, view: Picture) -> Picture:
    usable = ~without_thin(~view.usable, _THIN)
    return Picture(spread(scene.colour(view), view.usable[..., None]), usable)
