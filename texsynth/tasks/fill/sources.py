"""Other photographs to copy from. One that shows the same facade is first laid over the picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from texsynth.imaging.morphology import Box
from texsynth.imaging.placement import Placement
from texsynth.imaging.pyramid import View
from texsynth.imaging.raster import Raster
from texsynth.imaging.registration import register

_MOST_GAIN = 3.0  # Between the light of two photographs.
_SURVEY_STEP = 4  # Between the pixels on which that light is compared.


@dataclass(frozen=True, eq=False)
class OtherPhotograph:
    target: Raster
    picture: Raster
    colours: int

    @cached_property
    def placement(self) -> Placement | None:
        return register(self.target, self.picture, (1.0, 1.0))

    @cached_property
    def _as_given(self) -> View:
        rows, columns = self.picture.shape
        pixels, known = self.picture.crop(range(rows), range(columns), self.colours)
        return View(pixels * known[..., None], known, known)

    def view(self, box: Box, around: View) -> View:
        """What it offers for filling `around`, which is the picture from `box` on."""
        if self.placement is not None:
            height, width = around.known.shape
            spans = (
                range(box[0].start, box[0].start + height),
                range(box[1].start, box[1].start + width),
            )
            pixels, known = self.placement.read(spans, 1, self.colours)
            both = (known & around.known)[::_SURVEY_STEP, ::_SURVEY_STEP]
            if both.any():
                ours, theirs = (
                    image[::_SURVEY_STEP, ::_SURVEY_STEP][both] for image in (around.pixels, pixels)
                )
                gain = np.clip(
                    (ours.std(axis=0) + 1e-3) / (theirs.std(axis=0) + 1e-3),
                    1 / _MOST_GAIN,
                    _MOST_GAIN,
                )
                relit = gain * pixels + np.median(ours - gain * theirs, axis=0)
                return View(relit * known[..., None], known, known)
        return self._as_given
