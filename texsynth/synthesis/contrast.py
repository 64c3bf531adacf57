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

    def energy(detail: np.ndarray) -> np.ndarray:
        return blur(np.square(detail), _SURROUNDINGS) + _FLAT

    def unblended() -> np.ndarray:
        grey = luma(vote_best(field, guide, taper(field.grid.extent, _UNBLENDED), 0))
        return energy(grey - blur(grey, _DETAIL))

    wanted, detail = side_by_side(unblended, lambda: voted - blur(voted, _DETAIL))
    present = energy(luma(detail[..., : guide.shape[2]]))
    detail *= np.sqrt(wanted / present).clip(1, _MOST_GAIN) - 1
    voted += detail
