"""A place in the source for each pixel of the target: the best of several planes, with a flow."""

from collections.abc import Sequence

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.raster import Raster
from texsynth.imaging.resample import blur
from texsynth.registration.pair import Pair, Warp, marked
from texsynth.registration.placement import Placement
from texsynth.runtime.threads import parallel_map

_MARGIN = 0.05  # Of NCC, by which a further plane must be better.
_PLAUSIBLE = 0.5  # NCC that it must reach to move a pixel far.
_FAR = 8  # Pixels: beyond the reach of a flow.
_CELL = 4  # Of the source's working picture, for noting what is matched already.
_USEFUL = 0.01  # Share that a plane must add to what agrees.
_RIPPLE = 1.2  # σ in pixels.


def dense_warp(planes: Sequence[Warp]) -> tuple[Warp, list[Warp]]:
    """One warp on the first plane's homography, and the planes that it takes anything from."""
    best, *others = parallel_map(Warp.refined, planes)
    used = [planes[0]]
    for plane, other in zip(planes[1:], others, strict=True):
        flow = other.flow_from(best.homography)
        better = _better(best, other, far=np.abs(flow - best.flow).max(axis=2) > _FAR)
        if (better & other.agreed & ~best.agreed).sum() > _USEFUL * best.agreed.sum():
            best = best.with_flow(np.where(better[..., None], flow, best.flow))
            used.append(plane)
    return best, used


def smoothed(warp: Warp) -> Warp:
    """Refined once more, and rid of the ripples that would show in straight edges."""
    return warp.with_flow(blur(warp.refined().flow, _RIPPLE))


def at_full_size(target: Raster, placed: Placement, box: Box) -> Placement:
    """A placement that was found on a reduced target, made exact within a `box` of it."""
    pair = Pair.of(target, placed, box, box.area) if placed.step > 1 else None
    return placed if pair is None else smoothed(pair.warp(placed)).placement()


def _better(best: Warp, other: Warp, far: np.ndarray) -> np.ndarray:
    """Where `other` fits better. A place in the source is not matched to its repeats as well."""
    taken = np.zeros(np.add(best.pair.moving.known.shape, 2 * _CELL) // _CELL, bool)
    taken[*(best.points[best.agreed] / _CELL).astype(int).T] = True
    doubtful = marked(taken, other.points / _CELL - 0.5) | (blur(other.ncc, 2.0) < _PLAUSIBLE)
    return (
        (blur(other.ncc - best.ncc, 2.0) > _MARGIN)
        & other.overlap
        & best.overlap
        & ~(far & doubtful)
    )
