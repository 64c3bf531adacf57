"""The sets of examples that a scene offers."""

import math

from texsynth.errors import InputError
from texsynth.runtime.memo import Memo
from texsynth.tasks.superres.effort import Effort
from texsynth.tasks.superres.examples import Examples, Guide, room_needed
from texsynth.tasks.superres.pieces import own_pieces, source_pieces
from texsynth.tasks.superres.scene import Scene

T = dict(beside=(0.75,), alone=(1.0, 0.8, 0.64))
_OWN_SHARE = 0.15  # Of the budget, for each level of the target's own pyramid.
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
    found = source_pieces([each.placed for each in scene.overlaps], scene.zoom, channels, budget)
    pieces = [
        (overlap.tone(pixels), usable)
        for overlap, parts in zip(scene.overlaps, found, strict=True)
        for pixels, usable in parts
    ]
    sizes = T["beside"] if pieces else T["alone"]
    pieces += own_pieces(scene.target, sizes, channels, budget * _OWN_SHARE * len(sizes))

    def learn_similar() -> Examples | None:
        parts = source_pieces(scene.similar, scene.zoom, channels, budget)
        return Examples.learn([piece for part in parts for piece in part], guide, effort, seed)

    teachers = [Examples.learn(pieces, guide, effort, seed)]
    if scene.similar:
        sources = tuple((each.picture.digest, each.homography.tobytes()) for each in scene.similar)
        teachers.append(
            _shared.get((sources, guide, effort, channels, budget, seed), learn_similar)
        )
        if teachers[-1] is None:
            side = math.ceil(
                room_needed(guide, effort) * scene.shape[0] / scene.target.shape[0] / scene.zoom
            )
            raise InputError(
                f"a source is too small: it needs {side}x{side} usable pixels to hold a window"
            )
    return [examples for examples in teachers if examples is not None]
