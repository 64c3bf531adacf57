"""What a fill is to replace, what it must suit, and what it may copy."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from texsynth.errors import InputError
from texsynth.imaging.erased import erased_within, with_soft_edge
from texsynth.imaging.masks import as_mask
from texsynth.imaging.morphology import grown
from texsynth.imaging.pictures import Encoding, ImageLike, alpha_of, full_scale, with_data
from texsynth.imaging.resample import resize
from texsynth.tasks.arguments import is_auto, opaque_pixels

Mask = ImageLike | Literal["auto"] | None

_MARGIN = 0.01  # Of the picture's side. Takes in the car roofs and leaves that an outline cuts off.
_SURFACE = 0.75  # Probability of building, ground or sky below which nothing is copied.


@dataclass(frozen=True, eq=False)
class Masks:
    """The `hole` becomes opaque where `erased`. `classes` come with an automatic mask."""

    hole: np.ndarray
    known: np.ndarray
    usable: np.ndarray
    erased: np.ndarray | None
    classes: np.ndarray | None

    @classmethod
    def of(cls, samples: np.ndarray, hole: Mask, avoid: Mask, transparent: bool, grow: int) -> Self:
        opaque, alpha, classes = opaque_pixels(samples), alpha_of(samples), None
        if hole is None and alpha is None:
            raise InputError("the image has no transparent pixels to fill: give a mask")
        if is_auto(hole) or is_auto(avoid):
            from texsynth.tasks.mask import segment  # Slow to import.

            found = segment(samples)
            clutter, classes = grown(found.mask, round(_MARGIN * opaque.size**0.5)), found.surfaces
            hole, avoid = (clutter if is_auto(mask) else mask for mask in (hole, avoid))
        marked = np.zeros_like(opaque) if hole is None else as_mask(hole, samples.shape, "the mask")
        erased, wider = None, grown(marked, grow)
        if alpha is not None:
            erased = erased_within(wider, alpha, opaque) if opaque[marked].any() else wider
            if transparent or hole is None:
                erased = erased | grown(with_soft_edge(~opaque, alpha), grow)
                wider = wider | erased
        usable = ~wider
        if avoid is not None:
            usable &= ~as_mask(avoid, samples.shape, "the avoid mask")
        if samples.dtype.kind == "f":  # Refuses NaN where transparent, and in alpha.
            Encoding.of(samples, "the image", usable)
        usable &= opaque
        known = usable.copy() if avoid is None else ~wider & opaque & with_data(samples)
        if classes is not None:  # Leaves that the mask has missed would tint the fill, or spread.
            sure = usable & (resize(classes.sum(axis=2), usable.shape) > _SURFACE)
            usable = sure if 2 * sure.sum() > usable.sum() else usable  # Unless it is no street.
        return cls(wider, known, usable, erased, classes)

    def check_enough_is_left(self) -> None:
        if self.hole.all():
            raise InputError("the mask covers the whole picture: leave something to copy from")
        if not self.known.any():
            raise InputError(
                "the picture is transparent outside the mask: there is nothing to copy from"
            )

    def make_opaque(self, result: np.ndarray) -> None:
        if (alpha := alpha_of(result)) is not None:
            alpha[self.erased | (self.hole & ~np.isfinite(alpha))] = full_scale(alpha.dtype)
