"""The match features by which repeats are found and judged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.pictures import luma
from texsynth.imaging.pyramid import band_pass, blur_known

_PATTERN_BLUR = 0.6  # Forgives a repeat that falls between pixels.
_LIGHT_BLUR = 4.0  # Changes slower than this are light, not pattern.


def pattern_of(view: Picture, zoom: int = 1) -> np.ndarray:
    """The (H, W) brightness less its slow changes, for a view `zoom` times the usual size."""
    return band_pass(luma(view.pixels), view.known, _PATTERN_BLUR, _LIGHT_BLUR * zoom)


@dataclass(frozen=True, eq=False)
class Features:
    """Repeats are found by a view's `pattern`, and judged by its `colour`."""

    pattern: np.ndarray
    colour: np.ndarray
    usable: np.ndarray

    @classmethod
    def of(cls, view: Picture) -> Self:
        colour = blur_known(view.pixels, view.known[..., None], _PATTERN_BLUR)
        return cls(pattern_of(view), colour, view.usable)
