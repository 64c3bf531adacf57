"""What repeats are compared by: pattern, roughness and light, each on its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.pictures import luma
from texsynth.imaging.pyramid import View, band_pass, blur_known

_PATTERN_BLUR = 0.6  # Forgives a repeat that falls between pixels.
_LIGHT_BLUR = 4.0  # Changes slower than this are light, not pattern.
_ROUGHNESS_WEIGHT = 1.0  # Without it, a blank wall would beat a window that is slightly off.
_LIGHT_WEIGHT = 0.3  # Light can be corrected, so it counts for less.


def pattern_of(view: View, colours: int, zoom: int = 1) -> np.ndarray:
    """The (H, W) brightness less its slow changes, for a view `zoom` times the usual size."""
    return band_pass(
        luma(view.pixels[..., :colours]), view.known, _PATTERN_BLUR, _LIGHT_BLUR * zoom
    )


@dataclass(frozen=True, eq=False)
class Looks:
    """A view's fine `pattern`, and its `broad` features: roughness, then the colour of its light."""

    pattern: np.ndarray
    broad: np.ndarray
    usable: np.ndarray

    @classmethod
    def of(cls, view: View, colours: int) -> Self:
        pattern = pattern_of(view, colours)
        layers = np.dstack([pattern * pattern, view.pixels[..., :colours]])
        broad = blur_known(layers, view.known[..., None], _LIGHT_BLUR / 2)
        broad[..., 0] = _ROUGHNESS_WEIGHT * np.sqrt(broad[..., 0])
        broad[..., 1:] *= _LIGHT_WEIGHT / colours**0.5
        return cls(pattern, broad, view.usable)
