"""Other photographs for the patch search. One of the same wall is warped to the picture's view."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.photometry import Exposure
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import mapped_grid, marked_at, translation
from texsynth.registration.hidden import Sighting
from texsynth.registration.placement import Placement
from texsynth.runtime.threads import parallel_map
from texsynth.synthesis.mosaic import Mosaic
from texsynth.tasks.fill.regions import Region

_SURVEY_STEP = 4  # Between the pixels on which the light is compared.


@dataclass(eq=False)
class OtherPhotograph:
    """`revealed` counts the pixels that it has given to the hole."""

    picture: Raster
    placed: Placement | None
    colours: int
    revealed: int = 0
    _walls: list[tuple[Placement, np.ndarray, np.ndarray]] = field(default_factory=list)

    def remember(self, sighting: Sighting) -> None:
        """Keep the plane of the wall at a hole, and what stands in front of it there."""
        self._walls.append((sighting.wall.placement(), sighting.pair.grid, sighting.occluded))

    @cached_property
    def _as_given(self) -> Picture:
        whole = self.picture.crop(self.picture.box, self.colours)
        return Picture(whole.pixels * whole.known[..., None], whole.known)

    def view(self, box: Box, around: Picture) -> Picture:
        """What it offers for filling `around`, which is the picture from `box` on."""
        if self.placed is None:
            return self._as_given
        shape, corner = around.shape, box.start
        wall, front, nearest = self.placed.flat()[0], np.zeros(shape, bool), 0
        for placed, grid, occluded in self._walls:
            points = mapped_grid(np.linalg.inv(grid) @ translation(*corner), shape)
            area = (marked_at(np.ones_like(occluded), *points) & ~around.known).sum()
            if area > nearest:
                wall, nearest = placed, area
            front |= marked_at(occluded, *points)
        seen = wall.read(Box.between(corner, corner + shape), 1, self.colours)
        pixels, known = seen.pixels, seen.known & ~front
        survey = np.s_[::_SURVEY_STEP, ::_SURVEY_STEP]
        if not (both := (known & around.known)[survey]).any():
            return self._as_given
        exposure = Exposure.between(
            pixels[survey][both], around.pixels[survey][both][:, : self.colours]
        )
        return Picture(exposure(pixels) * known[..., None], known)


def revealed(
    target: Raster, region: Region, sources: list[OtherPhotograph]
) -> tuple[np.ndarray, np.ndarray, float] | None:
    """The region with what the sources show of its hole, each pixel's source, and a doubt."""

    def sighted(source: OtherPhotograph) -> Sighting | None:
        placed = source.placed
        return Sighting.of(target, placed, region.box, region.hole) if placed else None

    seen = {n: sighting for n, sighting in enumerate(parallel_map(sighted, sources)) if sighting}
    if not seen:
        return None
    mosaic = Mosaic.of(seen)
    picture = target.crop(region.box, target.samples.shape[2])
    colours, origins = mosaic.painted(picture, region.hole)
    for number, sighting in seen.items():
        sources[number].remember(sighting)
        sources[number].revealed += int(np.count_nonzero(origins == number))
    return np.where(origins[..., None] >= 0, colours, picture.pixels), origins, mosaic.doubt
