"""The levels of texture optimisation: ever smaller patches heal the seams of a mosaic."""

from dataclasses import dataclass

import numpy as np

from texsynth.search.field import Field
from texsynth.search.ranking import Metric, Target
from texsynth.synthesis.canvas import Canvas
from texsynth.synthesis.optimize import Level
from texsynth.synthesis.stitch import Mosaic
from texsynth.synthesis.vote import taper
from texsynth.tasks.texture.kept import Kept
from texsynth.tasks.texture.presets import PATCH

_FIRST_PATCH = 0.27  # Of a block's side.
_SHARPNESS = 2  # Of the taper: where two matches meet, they blend over about two pixels.
_MOST_BIAS = 0.03  # By which a match may be relit, so that a step in light becomes a ramp.


def patch_metrics(block: int) -> list[Metric]:
    """Each level's patches, from the largest, which fit where blocks of this side overlap."""
    first = max(int(_FIRST_PATCH * block) // PATCH, 1 if block < 6 * PATCH else 2)
    return [Metric(PATCH, first >> number) for number in range(first.bit_length())]


@dataclass(frozen=True, eq=False)
class TextureLevel(Level):
    """Every patch is free, but for those of a picture that is `kept` in place."""

    canvas: Canvas
    mosaic: Mosaic
    kept: Kept | None

    def target(self, estimate: np.ndarray) -> Target:
        if self.kept:
            self.kept.paste(self.ranker.atlas.guide, estimate)
        return Target(self.canvas.unrolled(estimate, self.grid.extent), self.grid)

    def hints(self) -> np.ndarray:
        in_place = [(self.grid.origins - self.kept.corner)[:, None]] if self.kept else []
        return np.hstack([*in_place, self.mosaic.matches(self.grid)])

    def voted(self, field: Field, payload: np.ndarray) -> np.ndarray:
        return self.canvas.vote(field, payload, taper(self.grid.extent, _SHARPNESS), _MOST_BIAS)

    def render(self, field: Field) -> np.ndarray:
        return self.voted(field, self.ranker.atlas.guide)
