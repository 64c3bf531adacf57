"""What search and vote do in a hole: known pixels stay, and the repeats are preferred."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.pictures import pixels_at
from texsynth.runtime.jit import kernel
from texsynth.search.field import Field
from texsynth.search.ranking import Target
from texsynth.synthesis.optimize import Level
from texsynth.synthesis.vote import taper, vote_best

_GUESS_WEIGHT = np.float32(0.06)  # Of a filled pixel in a match, beside 1 for a known one.
_STRAYING = np.float32(1.5)  # Factor on the error of a match that follows no repeat.
_MOST_BIAS = 0.04  # By which a match's colour may be shifted to suit its place.


@dataclass(frozen=True, eq=False)
class FillLevel(Level):
    """The `picture` around the `hole`, on one level.

    Attributes
    ----------
    offsets
        (copy, 2) from a window to the same window of each copy in the atlas.
    doubts
        (window, copy) factors on the error of following each copy; infinite where there is none.
    elsewhere
        (window, m, 2) further candidates, to which no preference is given.
    """

    picture: Picture
    hole: np.ndarray
    offsets: np.ndarray
    doubts: np.ndarray
    elsewhere: np.ndarray

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.picture.known + self.hole * _GUESS_WEIGHT

    def target(self, estimate: np.ndarray) -> Target:
        return Target(estimate, self.grid, self._weights)

    def hints(self) -> np.ndarray:
        copies = self.grid.origins[:, None] + self.offsets
        return np.hstack(
            [np.where(np.isfinite(self.doubts)[..., None], copies, -1), self.elsewhere]
        )

    def penalties(self, candidates: np.ndarray) -> np.ndarray:
        penalties = np.full(candidates.shape[:2], _STRAYING)
        _favour_copies(candidates, self.grid.origins, self.offsets, self.doubts, penalties)
        return penalties

    def voted(self, field: Field, payload: np.ndarray) -> np.ndarray:
        """The vote on every pixel that the windows cover, known or not."""
        return vote_best(field, payload, taper(self.grid.extent), _MOST_BIAS)

    def render(self, field: Field) -> np.ndarray:
        estimate = self.voted(field, self.ranker.atlas.guide)
        guesses = pixels_at(estimate, self.hole)
        estimate[:] = self.picture.pixels
        estimate.reshape(self.hole.size, -1)[np.flatnonzero(self.hole)] = guesses
        return estimate


@kernel
def _favour_copies(
    candidates: np.ndarray,
    origins: np.ndarray,
    offsets: np.ndarray,
    doubts: np.ndarray,
    penalties: np.ndarray,
) -> None:
    """A candidate within a pixel of its window's place in a copy pays only that copy's doubt."""
    for window in range(len(candidates)):
        for copy in range(len(offsets)):
            if doubts[window, copy] < _STRAYING:
                row = origins[window, 0] + offsets[copy, 0]
                column = origins[window, 1] + offsets[copy, 1]
                for i in range(candidates.shape[1]):
                    down, across = candidates[window, i, 0] - row, candidates[window, i, 1] - column
                    if abs(down) <= 1 and abs(across) <= 1:
                        penalties[window, i] = doubts[window, copy]
