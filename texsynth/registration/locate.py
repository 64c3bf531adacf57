"""Finding another photograph of the same wall in the target."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import transform
from texsynth.registration.dense import dense_warp, smoothed
from texsynth.registration.epipolar import epipole_of
from texsynth.registration.evidence import is_same_wall
from texsynth.registration.flow import MIN_SIDE, merit
from texsynth.registration.keypoints import Keypoints, matched
from texsynth.registration.pair import Pair, Warp
from texsynth.registration.placement import Placement
from texsynth.registration.planes import planes_in
from texsynth.registration.shifts import as_shift, likely_shifts
from texsynth.runtime.memo import Memo
from texsynth.runtime.opencv import limit_opencv
from texsynth.runtime.threads import parallel_map, side_by_side

Scales = tuple[float, float] | None

_KEYPOINT_PIXELS = 600_000  # Enough to fill the budget of keypoints.
_CLOSER = 5  # Times as many, for a source that shows little of a large target, or much more.
_TILTS = np.radians([0, 45, 90, 135])
_PLANES = 5  # A front, two wings, a portal and the ground.
_DENSE_PIXELS = 300_000  # The tasks look closer where they need to.
_SURE = 0.9  # NCC of a plain shift that needs no further proof.
_FLAT = 0.97  # NCC that leaves a flow nothing to find.
_CLICK = 0.03  # Of the target's size: how far from a given plane its keypoints may lie.
_SAMPLED = 6  # Pixels between the matches of a flow that place the epipole.

_of_sources: Memo[Keypoints] = Memo(size=16)


@dataclass(frozen=True, eq=False)
class Locator:
    """Places sources on one `target`.

    `scales` is a guess at a source's pixels to a target pixel, down and across. If it is right and
    the source is only shifted, no keypoints are needed.
    """

    target: Raster
    scales: Scales = None

    def place(self, source: Raster, guess: np.ndarray | None = None) -> Placement | None:
        """None if `source` shows another wall. A homography as `guess` is refined, not refused."""
        limit_opencv()
        if min(*self.target.shape, *source.shape) < MIN_SIDE:
            return None if guess is None else Placement(source, guess)
        if guess is not None:
            return self._near(source, guess)
        shifts = []
        for shift in likely_shifts(self.target, source, self.scales) if self.scales else ():
            for plane in self._warps(source, [shift]):
                placed = plane.placement()
                if placed.ncc > _SURE and (plain := self._as_shift(placed)):
                    return plain
                shifts.append(placed.homography)
        for mine, matches in self._matches(source):
            planes = self._warps(source, planes_in(matches, mine.precision, _PLANES) + shifts)
            while planes:
                flat = planes[0].placement().ncc > _FLAT
                best, used = (planes[0], planes[:1]) if flat else dense_warp(planes)
                if flat or is_same_wall(best, mine):
                    return self._finished(best, used, matches)
                planes = [plane for plane in planes if plane not in used]
                planes[:1] = [plane.aligned() for plane in planes[:1]]
            shifts = []
        return None

    def _near(self, source: Raster, guess: np.ndarray) -> Placement:
        mine, matches = next(self._matches(source))
        misses = transform(np.linalg.inv(guess), matches[:, 1]) - matches[:, 0]
        matches = matches[np.linalg.norm(misses, axis=1) < _CLICK * max(self.target.shape)]
        planes = self._warps(source, [guess, *planes_in(matches, mine.precision, _PLANES)])
        return self._finished(*dense_warp(planes), matches) if planes else Placement(source, guess)

    @functools.cached_property
    def _keypoints(self) -> Keypoints:
        return Keypoints.of(self.target, _KEYPOINT_PIXELS)

    @functools.cached_property
    def _closer_keypoints(self) -> Keypoints:
        return Keypoints.of(self.target, _CLOSER * _KEYPOINT_PIXELS)

    def _matches(self, source: Raster) -> Iterator[tuple[Keypoints, np.ndarray]]:
        """The target's keypoints and their pairs: plain, then for a steep view, then closer."""

        def of_source(tilt: float | None = None, pixels: int = _KEYPOINT_PIXELS) -> Keypoints:
            key = (source.digest, pixels, tilt)
            return _of_sources.get(key, lambda: Keypoints.of(source, pixels, tilt))

        mine, theirs = side_by_side(lambda: self._keypoints, of_source)
        yield mine, matched(mine, [theirs])
        yield mine, matched(mine, [theirs, *parallel_map(of_source, _TILTS)])
        if self.target.known.size > 2 * _KEYPOINT_PIXELS:
            yield self._closer_keypoints, matched(self._closer_keypoints, [theirs])
        if source.known.size > 2 * _KEYPOINT_PIXELS:
            yield mine, matched(mine, [of_source(pixels=_CLOSER * _KEYPOINT_PIXELS)])

    def _warps(self, source: Raster, homographies: Sequence[np.ndarray]) -> list[Warp]:
        """Each over all that they cover, the likeliest first. That one is fitted to the pixels."""
        shape = self.target.shape
        rough = [Placement(source, homography) for homography in homographies]
        rough = [each for each in rough if min(each.box(shape).shape) >= MIN_SIDE]
        if not rough:
            return []
        box = functools.reduce(Box.__or__, (each.box(shape) for each in rough))
        pair = Pair.of(self.target, rough[0], box, _DENSE_PIXELS)
        if pair is None:
            return []
        planes = [pair.warp(each) for each in rough]
        if len(planes) > 1:
            merits = parallel_map(lambda p: -merit(p.placement().ncc, p.overlap.sum()), planes)
            planes = [planes[number] for number in np.argsort(merits, kind="stable")]
        return [planes[0].aligned(), *planes[1:]]

    def _as_shift(self, flat: Placement) -> Placement | None:
        shift = as_shift(flat, self.target, self.scales)
        return None if shift is None else Placement(flat.picture, shift, flat.ncc)

    def _finished(self, best: Warp, used: list[Warp], matches: np.ndarray) -> Placement:
        flat = used[0].placement()
        if plain := self._as_shift(flat):
            return plain
        if flat.ncc > _FLAT:
            return flat
        best, planes = smoothed(best), tuple(plane.placement().homography for plane in used[1:])
        return replace(best.placement(), planes=planes, epipole=_epipole(best, matches))


def _epipole(warp: Warp, matches: np.ndarray) -> np.ndarray:
    """From the flow, and from the keypoints, which also reach what stands far off the plane."""
    pair, sampled = warp.pair, np.s_[::_SAMPLED, ::_SAMPLED]
    here, flow = (each[sampled][warp.agreed[sampled]] for each in (pair.indices, warp.flow))
    mine = transform(np.linalg.inv(pair.grid), matches[:, 0])
    theirs = transform(np.linalg.inv(pair.source_grid @ warp.homography), matches[:, 1])
    near = np.abs(theirs - mine).max(axis=1, initial=0) < max(pair.shape) / 4
    found = epipole_of(np.vstack([here, mine[near]]), np.vstack([here + flow, theirs[near]]))
    return pair.grid @ found
