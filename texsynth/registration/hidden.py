"""What a source shows of a part of the target that is hidden, where nothing can be compared.

The two are matched around the hole. The planes found there go on across it as layers, and the
source's own edges tell which layer each of its pixels belongs to, and what stands in front.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from texsynth.imaging.morphology import dilate, distance_to, without_specks, without_thin
from texsynth.imaging.photometry import Exposure
from texsynth.imaging.pyramid import double, halve, spread
from texsynth.imaging.raster import Raster
from texsynth.imaging.resample import blur
from texsynth.registration.layers import fit_layers
from texsynth.registration.occluders import occluders
from texsynth.registration.pair import Pair, Warp, looked_up, marked, through
from texsynth.registration.placement import Box, Placement
from texsynth.registration.segments import random_walk
from texsynth.registration.stereo import stereo_warp

_PIXELS = 160_000  # Stereo costs the cube of the side.
_RING = 20.0  # Pixels from the hole over which a match loses most of its say.
_RING_END = 4  # Times that, past which it has none.
_MIN_MATCHES = 100
_SPECK = 50  # Pixels; a smaller island of matches is luck.
_ALIKE = 0.5  # Colours, in standard deviations of the target's.
_DRIFT = 3.0  # Pixels; a match that a flow moves further than this was wrong.
_ON_LAYER = 1.5  # Pixels by which a match may miss its layer.
_BEND_BLUR = 3.0  # σ in pixels; a sharper bend would show in straight lines.
_NEARER = 4.0  # Pixels of parallax by which a layer stands clear of another.
_PRIOR = 0.05  # Belief in the main layer, where the source's edges say nothing.
_FOREIGN = 0.3  # Disbelief in a layer where the source's pixel belongs elsewhere.
_STEP = 0.3  # Slope of a flow past which it is a step in depth, not a slant.
_SIDEWAYS = np.array([0.0, 1.0, 0.0])  # The epipole, where it makes no difference.


@dataclass(frozen=True, eq=False)
class Layer:
    """One surface across the hole. `belief`, up to 1, is that the target would show it there."""

    warp: Warp
    shown: np.ndarray
    belief: np.ndarray


@dataclass(frozen=True, eq=False)
class Sighting:
    """A source around a hole, at a `pair`'s working size.

    Attributes
    ----------
    wall
        The source on the main plane there.
    occluded
        Where `wall` shows something that stands in front, or has moved.
    """

    pair: Pair
    hole: np.ndarray
    exposure: Exposure
    wall: Warp
    occluded: np.ndarray
    layers: list[Layer]

    @classmethod
    def of(cls, target: Raster, placed: Placement, box: Box, hole: np.ndarray) -> Self | None:
        """None if nothing agrees near the `hole`, which is a mask over `box`."""
        pair = Pair.of(target, placed, box, _PIXELS, target.samples.shape[2])
        if pair is None:
            return None
        hole = hole.astype(np.float32)
        hole = cv2.resize(hole, pair.shape[::-1], interpolation=cv2.INTER_AREA) > 0
        distance = distance_to(hole) / np.float32(_RING)
        ring = np.exp(-distance) * (distance < _RING_END) * pair.known
        start = _on_nearest_plane(pair, placed, ring)
        if start.agreed.sum() < _MIN_MATCHES:
            return None
        epipole = None if placed.epipole is None else np.linalg.inv(pair.grid) @ placed.epipole
        best, sure = _matched(start, epipole)
        if np.count_nonzero(ring * sure) < _MIN_MATCHES:
            return None

        planes = fit_layers(best.flow, ring * sure, _SIDEWAYS if epipole is None else epipole)
        flows, members = zip(*(_fitted(plane, best, sure) for plane in planes), strict=True)
        wall, exposure = best.with_flow(np.zeros_like(best.flow)), _exposure(best, sure)
        colours = pair.standardised(exposure(wall.seen[0]))
        certain = without_specks(best.agreed & (np.max(members, axis=0) > 0.5), 4 * _SPECK)
        occluded = occluders(colours, wall, _in_source(best, certain), flows)

        owners, matched = _owners(colours, best, sure, members, ring), _in_source(best, sure)
        explained = (ring * (sure | _alike(wall, exposure))).sum() / (ring * best.overlap).sum()
        layers = _layers(wall, flows, owners, matched, occluded, explained)
        return cls(pair, hole, exposure, wall, occluded, layers)


def _on_nearest_plane(pair: Pair, placed: Placement, ring: np.ndarray) -> Warp:
    """The placement on the plane from which the `ring` slants least, with its flow refined."""
    start = pair.warp(placed)
    if placed.planes:
        planes = [pair.warp(plane) for plane in placed.flat()]
        flows = np.array([start.flow_from(plane.homography) for plane in planes])
        slopes = np.abs(np.gradient(flows, axis=(1, 2))).sum(axis=(0, 4)).clip(0, _STEP)
        nearest = (slopes * ring * start.agreed).sum(axis=(1, 2)).argmin()
        start = planes[nearest].with_flow(flows[nearest])
    return start if placed.flow is None else start.refined()


def _matched(start: Warp, epipole: np.ndarray | None) -> tuple[Warp, np.ndarray]:
    """The best warp, and where it is right: by stereo if there is relief, or else by the flow."""
    exposure = _exposure(start, start.agreed)
    if epipole is None:
        best, sure = start, start.agreed | _alike(start, exposure)
    else:
        rough, found = stereo_warp(start, epipole, exposure)
        best = rough.refined()
        sure = found & (np.abs(best.flow - rough.flow).max(axis=2) < _DRIFT)
        sure &= best.agreed | _alike(best, exposure)
        flowed = start.agreed & _alike(start, exposure) & ~sure
        best = best.with_flow(np.where(flowed[..., None], start.flow, best.flow))
        sure |= flowed
    return best, without_specks(sure & ~dilate(~start.pair.known, 2), _SPECK)


def _exposure(warp: Warp, where: np.ndarray) -> Exposure:
    return Exposure.between(warp.seen[0][where], warp.pair.fixed[0][where])


def _alike(warp: Warp, exposure: Exposure) -> np.ndarray:
    """Where the colours agree, as they do on plain wall that has no pattern to compare."""
    pair = warp.pair
    gaps = pair.standardised(exposure(warp.seen[0])) - pair.standardised(pair.fixed[0])
    return (blur((gaps**2).mean(axis=2) * warp.overlap, 1.5) < _ALIKE**2) & warp.overlap


def _fitted(plane: np.ndarray, best: Warp, sure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A plane's flow, bent a little to meet its matches, and how far each match lies on it."""
    flow = through(plane, best.pair.indices) - best.pair.indices
    misses = best.flow - flow
    members = np.exp(-0.5 * (misses**2).sum(axis=2) / _ON_LAYER**2) * sure
    bend = spread(misses, ((members > 0.5) & best.agreed)[..., None])
    return flow + blur(bend, _BEND_BLUR), members


def _carried(best: Warp, where: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The `values` of some of the target's pixels at their places in the source; 0 elsewhere."""
    landings = (best.pair.indices + best.flow).round().astype(int)
    where = where & ((landings >= 0) & (landings < where.shape)).all(axis=2)
    carried = np.zeros_like(values)
    carried[*landings[where].T] = values[where]
    return carried


def _in_source(best: Warp, where: np.ndarray) -> np.ndarray:
    return ~without_thin(~_carried(best, where, where), 1)


def _owners(
    colours: np.ndarray,
    best: Warp,
    sure: np.ndarray,
    members: tuple[np.ndarray, ...],
    ring: np.ndarray,
) -> np.ndarray:
    """The (H, W, n) share that each pixel of the source has in each layer."""
    stacked = np.dstack(members).astype(np.float32)
    cover, values = halve(_carried(best, sure, sure)), halve(_carried(best, sure, stacked))
    shares = random_walk(blur(halve(colours), 0.7), cover > 0.5, values / (cover[..., None] + 1e-6))
    sizes = np.tensordot(ring, stacked, 2)
    return double(shares, sure.shape) + _PRIOR * sizes / (sizes.max() + 1e-9)


def _layers(
    wall: Warp,
    flows: tuple[np.ndarray, ...],
    owners: np.ndarray,
    matched: np.ndarray,
    occluded: np.ndarray,
    explained: float,
) -> list[Layer]:
    """What the target shows outside the hole is `matched`, and cannot lie in the hole as well."""
    claims = owners * ~matched[..., None] * np.float32(explained)
    rivals = np.maximum(owners.max(axis=2, keepdims=True) - owners, matched[..., None])
    warps, shown, owned, foreign = [wall.with_flow(flow) for flow in flows], [], [], []
    for number, warp in enumerate(warps):
        at = wall.pair.indices + warp.flow
        shown.append(warp.seen[1] & ~marked(occluded, at))
        owned.append(looked_up(claims[..., number], at).clip(0, 1) * shown[-1])
        foreign.append(looked_up(rivals[..., number], at))
    # What stands out from the wall hides it.
    heights = np.linalg.norm(flows, axis=3)
    hidden = np.array([(owned * (heights > height + _NEARER)).max(axis=0) for height in heights])
    beliefs = owned * (1 - hidden) - _FOREIGN * np.array(foreign)
    return [Layer(*parts) for parts in zip(warps, shown, beliefs, strict=True)]
