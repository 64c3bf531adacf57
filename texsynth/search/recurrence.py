"""Where a picture's patches recur and which do not, as the PCA index finds them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from texsynth.facade.features import Features
from texsynth.facade.repeats import Matches
from texsynth.imaging.decoded import Picture
from texsynth.imaging.pyramid import blur_known
from texsynth.imaging.resample import blur, resize
from texsynth.search.atlas import Atlas
from texsynth.search.field import Field, Grid
from texsynth.search.index import PatchIndex
from texsynth.search.match import Search, match
from texsynth.search.ranking import Metric, Ranker, Target

_PATCH = 8  # Small enough to match across the change of size from bay to bay.
_RING_STRIDE, _SURVEY_STRIDE = 3, 4
_LEAST_KNOWN = 0.4  # Share of a patch.
_COMPONENTS, _INDEXED = 10, 40_000
_THOROUGH = Search(keep=8, proposals=10, leaves=6, rounds=2, propagated=2)
_QUICK = Search(keep=1, proposals=10)  # The first few proposals are often the patch itself.


@dataclass(frozen=True, eq=False)
class Recurrence:
    """Searches the pattern of one view."""

    view: Features
    ranker: Ranker
    index: PatchIndex

    @classmethod
    def of(cls, view: Features) -> Self | None:
        """None if no patch fits in the view."""
        if min(view.usable.shape) < _PATCH:
            return None
        ranker = Ranker(Atlas.of([Picture(view.pattern[..., None], view.usable)]), Metric(_PATCH))
        if not ranker.allowed.any():
            return None
        return cls(view, ranker, PatchIndex.build(ranker, _COMPONENTS, _INDEXED))

    def matches(self, own: Features, ring: np.ndarray, way: int) -> Matches | None:
        """For the picture's `own` patches on a ring, which are mirrored if `way` is -1."""
        pattern, ring = (own.pattern * ring)[:, ::way], ring[:, ::way]
        grid, contrast = _patches(pattern, ring, _RING_STRIDE)
        if not grid.active.any():
            return None
        target = Target(pattern[..., None], grid, ring)
        field = self._match(target, _THOROUGH, own is self.view and way > 0)
        points, places = grid.origins + (_PATCH - 1) / 2, field.matches + (_PATCH - 1) / 2
        points[:, 1] = points[:, 1] if way > 0 else ring.shape[1] - 1 - points[:, 1]
        # A patch's vote counts by its contrast, and by how much of that its match explains.
        votes = np.sqrt(contrast[:, None]) / (1 + 3 * field.errors / contrast[:, None])
        return Matches(points, places, votes, way)

    def rarity(self) -> np.ndarray:
        """(H, W): the share of the pattern that no other place explains; high on signs."""
        pattern, usable = self.view.pattern * self.view.usable, self.view.usable
        grid, contrast = _patches(pattern, usable, _SURVEY_STRIDE)
        rarity = np.zeros(grid.active.shape, np.float32)
        if grid.active.any():
            errors = self._match(Target(pattern[..., None], grid, usable), _QUICK, True).errors
            # With the mean contrast added, the noise on a blank wall is not rare.
            rarity[grid.active] = np.minimum(errors[:, 0], contrast) / (contrast + contrast.mean())
        rarity = ndimage.maximum_filter(
            rarity, 3
        )  # Patches on the fringe of a sign hold some of it.
        return resize(
            blur_known(np.pad(rarity, (1, 0)), np.pad(grid.active, (1, 0)), 1.0), usable.shape
        )

    def _match(self, target: Target, search: Search, elsewhere: bool) -> Field:
        def penalties(candidates: np.ndarray) -> np.ndarray | None:
            if not elsewhere:
                return None
            moved = np.abs(candidates - target.grid.origins[:, None]) > _PATCH // 2
            return np.where(moved[..., 0] | moved[..., 1], np.float32(1), np.float32(np.inf))

        return match(target, self.ranker, self.index, search, penalties=penalties)


def _patches(pattern: np.ndarray, known: np.ndarray, stride: int) -> tuple[Grid, np.ndarray]:
    """The patches that are mostly known, and the mean square of each."""
    every = Grid.over(known.shape, _PATCH, stride)
    middles = np.ix_(every.rows + _PATCH // 2, every.columns + _PATCH // 2)
    share, energy = (blur(layer, _PATCH / 3)[middles] for layer in (known, pattern * pattern))
    active = share > _LEAST_KNOWN
    return Grid(every.rows, every.columns, active, _PATCH), energy[active] / share[active] + 1e-9
