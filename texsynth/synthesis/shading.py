"""Giving a sharp picture the light and shade of a blurred one that is nearer to the truth."""

import numpy as np
from scipy import ndimage

from texsynth.imaging.photometry import limited_light, mean_square
from texsynth.imaging.pyramid import blur_known
from texsynth.imaging.resample import blur, resize

_SHADE_BLUR = 1.0  # Finer differences would be ghosts of the other picture's edges.
_DETAIL_BLUR = 1.5
_MASKING = 3.0  # Times the local contrast, by which a texture can be shaded unnoticed.
_REACH = 7  # The least contrast within this square counts, or the sky beside a roof would smoke.


def shade_towards(colour: np.ndarray, wanted: np.ndarray, where: np.ndarray) -> None:
    """Shade `colour` in place, as far as its texture hides that. The other two may be smaller."""
    small = resize(colour, where.shape)
    gap = blur_known(wanted - small, where[..., None], _SHADE_BLUR)
    contrast = np.sqrt(blur(mean_square(small - blur(small, _DETAIL_BLUR)), _DETAIL_BLUR))
    most = _MASKING * blur(ndimage.minimum_filter(contrast, _REACH), _DETAIL_BLUR) + 1e-6
    colour += resize(limited_light(gap, most[..., None]), colour.shape)
