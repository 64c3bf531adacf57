"""One region of filling work, decoded: the pictures, their masks and their pyramids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.pyramid import halve_mask


@dataclass(frozen=True, eq=False)
class Scene:
    """The picture's `hole` is to be filled. Its other unknown pixels are simply left out.

    Attributes
    ----------
    colours
        The number of channels that are matched. Any after them are companion maps.
    level
        The number of halvings after which the layout is found. The picture's sides allow them.
    corners
        Of a rectangle on the facade, if the user gave them.
    mirrors
        Whether mirrored repeats may be used.
    classes
        On the layout level, the probabilities of building, ground and sky, or of no class at all.
    """

    picture: Picture
    hole: np.ndarray
    sources: tuple[Picture, ...]
    colours: int
    level: int
    corners: np.ndarray | None
    mirrors: bool
    classes: np.ndarray

    @property
    def views(self) -> tuple[Picture, ...]:
        return (self.picture, *self.sources)

    @cached_property
    def holes(self) -> list[np.ndarray]:
        """The pixels that touch the hole, on each level."""
        clear = [~self.hole]
        for _ in range(self.level):
            clear.append(halve_mask(clear[-1]))
        return [~mask for mask in clear]

    def colours_at(self, level: int) -> list[Picture]:
        """The views on one level, without their companion maps."""
        views = (view.at(level) for view in self.views)
        return [Picture(v.pixels[..., : self.colours], v.known, v.usable) for v in views]
