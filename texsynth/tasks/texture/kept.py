"""The picture that stays in place while a facade is extended around it."""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import dilate
from texsynth.imaging.photometry import seam_correction
from texsynth.search.field import Grid

_MOST_LIGHT = 0.06  # A larger step at the rim is another object, and stays.
_FADE = 48  # Pixels over which the new parts are brought to the light of the kept ones.


@dataclass(frozen=True, eq=False)
class Kept:
    """The usable pixels of the first example, with its top left at `corner` of the canvas."""

    example: Picture
    corner: np.ndarray

    @property
    def box(self) -> Box:
        return Box.between(self.corner, self.corner + self.example.shape)

    def touches(self, grid: Grid) -> np.ndarray:
        return ((grid.origins < self.box.stop) & (grid.origins + grid.extent > self.box.start)).all(
            axis=1
        )

    def paste(self, layer: np.ndarray, onto: np.ndarray) -> np.ndarray:
        """Copy the first example's part of an atlas-shaped `layer` onto a canvas, in place."""
        known, own = self.example.known, layer[Box.of(self.example.shape)]
        np.copyto(onto[self.box], own, where=known if own.ndim == 2 else known[..., None])
        return onto

    def blend_into(self, colour: np.ndarray) -> None:
        """Remove, in place, any step in light between the voted pixels and the kept ones."""
        known = self.paste(self.example.known, np.zeros(colour.shape[:2], bool))
        rim = known & dilate(~known, 1)
        near, given = dilate(rim, _FADE), self.example.pixels[rim[self.box], : colour.shape[2]]
        colour[near] += seam_correction(given - colour[rim], rim, near, _MOST_LIGHT, settled=~near)
