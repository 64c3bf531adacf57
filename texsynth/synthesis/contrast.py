"""Giving back the fine contrast that a vote or an interpolation averages away."""

import numpy as np

from texsynth.imaging.pictures import luma
from texsynth.imaging.resample import blur
from texsynth.runtime.threads import side_by_side
from texsynth.search.field import Field
from texsynth.synthesis.vote import taper, vote_best

_UNBLENDED = 8  # A taper of this power leaves nearly every pixel to one window.
_DETAIL = 2.0  # σ in pixels: slower changes are alike in all matches, and survive the vote.
_SURROUNDINGS = 3.0  # σ over which the strength of the detail is measured.
_FLAT = 1e-6  # The square of a quarter of a grey level.
_MOST_GAIN = 2.0  # Undoes the mean of four unrelated matches.


def restore_contrast(voted: np.ndarray, field: Field, guide: np.ndarray) -> None:
    """Scale the detail of `voted`, in place, to the strength that it has in single matches.

    `guide` is the atlas's, and holds the first channels of `voted`. Where the matches agree,
    nothing changes.
    """

    def unblended() -> np.ndarray:
        return local_contrast(vote_best(field, guide, taper(field.grid.extent, _UNBLENDED), 0))

    wanted, detail = side_by_side(unblended, lambda: _detail(voted))
    voted += detail * _shortfall(detail[..., : guide.shape[2]], wanted)


def raise_contrast(colour: np.ndarray, wanted: np.ndarray) -> None:
    """Scale the detail of a picture, in place, up to the `wanted` local contrast."""
    detail = _detail(colour)
    colour += detail * _shortfall(detail, wanted)


def local_contrast(colour: np.ndarray) -> np.ndarray:
    """The (H, W, 1) mean square of the fine detail round each pixel."""
    return _energy(_detail(luma(colour)))


def _shortfall(detail: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The share of the detail that has to be added again."""
    return np.sqrt(wanted / _energy(luma(detail))).clip(1, _MOST_GAIN) - 1


def _detail(image: np.ndarray) -> np.ndarray:
    return image - blur(image, _DETAIL)


def _energy(detail: np.ndarray) -> np.ndarray:
    return blur(np.square(detail), _SURROUNDINGS) + _FLAT
