"""What search and vote do in a hole: known pixels stay, and the repeats are preferred."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from texsynth.facade.guide import Guide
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
        (copy, 2) from a patch to the same patch of each copy in the atlas.
    doubts
        (patch, copy) factors on the error of following each copy; infinite where there is none.
    guide, corner, scale
        The guide to the whole scene, where our pixels start in it, and their size in its pixels.
    """

    picture: Picture
    hole: np.ndarray
    offsets: np.ndarray
    doubts: np.ndarray
    guide: Guide
    corner: np.ndarray
    scale: float

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.picture.known + self.hole * _GUESS_WEIGHT

    def target(self, estimate: np.ndarray) -> Target:
        return Target(estimate, self.grid, self._weights)

    def hints(self) -> np.ndarray:
        copies = self.grid.origins[:, None] + self.offsets
        return np.where(np.isfinite(self.doubts)[..., None], copies, -1)

    def penalties(self, candidates: np.ndarray) -> np.ndarray:
        centres, places = self.centres(self.grid.origins + self.corner), self.centres(candidates)
        # The root, since a patch's own error says more than a repeat's predicted one.
        penalties = _STRAYING * np.sqrt(self.guide.factors(centres, *places.T).T.copy())
        _favour_copies(candidates, self.grid.origins, self.offsets, self.doubts, penalties)
        return penalties

    def centres(self, corners: np.ndarray) -> np.ndarray:
        """On the layout level, the middles of patches."""
        return (corners + np.float32(self.grid.extent / 2)) * np.float32(self.scale)

    def voted(self, field: Field, payload: np.ndarray) -> np.ndarray:
        """The vote on every pixel that the patches cover, known or not."""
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
    """A candidate within a pixel of its patch's place in a copy pays only that copy's doubt."""
    for patch in range(len(candidates)):
        for copy in range(len(offsets)):
            if doubts[patch, copy] < _STRAYING:
                row = origins[patch, 0] + offsets[copy, 0]
                column = origins[patch, 1] + offsets[copy, 1]
                for i in range(candidates.shape[1]):
                    down, across = candidates[patch, i, 0] - row, candidates[patch, i, 1] - column
                    if abs(down) <= 1 and abs(across) <= 1:
                        penalties[patch, i] = doubts[patch, copy]
