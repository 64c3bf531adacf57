"""Letting sources check each other inside a hole, where the picture itself cannot."""

import numpy as np
from scipy import ndimage

from texsynth.imaging.resample import blur

_SAME = 0.03  # Two sources that differ by less show the same thing; also the width of a bin.
_BINS = 48  # Of colour, along each channel.
_RARE = 1e-4  # Share of the picture in a bin at which a colour is half familiar.
_STRANGE = 2.0  # Disbelief in a colour that the picture lacks, if another source has one it knows.


def with_third_views(
    belief: np.ndarray, layers: np.ndarray, sources: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Belief, raised where another source shows the same, and lowered where it shows the likelier.

    `layers` is (H, W, n, C), `sources` says whose each is, and `own` are the picture's colours.
    """
    confirmed, rivalled = np.zeros_like(belief), np.zeros_like(belief)
    familiar, belief = _familiarity(layers, own), belief.clip(0)
    for k, source in enumerate(sources):
        others = sources != source
        gaps = blur(((layers[:, :, others] - layers[:, :, k, None]) ** 2).mean(axis=3), 2.0)
        confirmed[..., k] = (np.exp(-gaps / _SAME**2) * np.sqrt(belief[..., others])).max(axis=2)
        likelier = familiar[..., others] - familiar[..., k, None]
        rivalled[..., k] = (belief[..., others] * likelier).max(axis=2).clip(0)
    return belief * (1 + confirmed) - _STRANGE * rivalled * (1 - confirmed)


def _familiarity(colours: np.ndarray, own: np.ndarray) -> np.ndarray:
    """From 0 to 1, whether colours occur among the picture's `own`."""

    def bins(values: np.ndarray) -> tuple[np.ndarray, ...]:
        numbers = ((values - own.mean(axis=0)) / _SAME + _BINS / 2).clip(0, _BINS - 1)
        return tuple(np.moveaxis(numbers.astype(int), -1, 0))

    counts = np.zeros((_BINS,) * own.shape[1], np.float32)
    np.add.at(counts, bins(own), 1 / len(own))
    density = ndimage.gaussian_filter(counts, 0.7)[bins(colours)]
    return blur(density / (density + _RARE), 2.0)
