"""Giving a vote back the fine contrast that unlike matches average away."""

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

    def energy(colour: np.ndarray) -> np.ndarray:
        grey = luma(colour)
        return blur(np.square(grey - blur(grey, _DETAIL)), _SURROUNDINGS) + _FLAT

    wanted, present = side_by_side(
        lambda: energy(vote_best(field, guide, taper(field.grid.extent, _UNBLENDED), 0)),
        lambda: energy(voted[..., : guide.shape[2]]),
    )
    detail = voted - blur(voted, _DETAIL)
    detail *= np.sqrt(wanted / present).clip(1, _MOST_GAIN) - 1
    voted += detail
