"""What a source shows of a part of the target that is hidden, where nothing can be compared.

The two are matched around the hole. The planes found there go on across it as layers, and a
layer is believed as far as the things that it continues from the rim reach: a column, say.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.morphology import dilate, distance_to, without_specks, without_thin
from texsynth.imaging.photometry import Exposure
from texsynth.imaging.pyramid import blur_known, double, halve, spread
from texsynth.imaging.raster import Raster
from texsynth.imaging.resample import blur
from texsynth.registration.epipolar import SIDEWAYS
from texsynth.registration.layers import fit_layers
from texsynth.registration.occluders import occluders
from texsynth.registration.pair import Pair, Warp, marked, through
from texsynth.registration.placement import Placement
from texsynth.registration.segments import random_walk
from texsynth.registration.stereo import stereo_warp
from texsynth.runtime.threads import parallel_map

_PIXELS = 160_000  # Stereo costs the cube of the side.
_RING = 20.0  # Pixels from the hole over which a match loses most of its say.
_RING_END = 4  # Times that, past which it has none.
_MIN_MATCHES = 100
_SPECK = 50  # Pixels; a smaller island of matches is luck.
_ALIKE = 0.5  # Colours, in standard deviations of the target's.
_DRIFT = 3.0  # Pixels; a match that a flow moves further than this was wrong.
_ON_LAYER = 1.5  # Pixels by which a match may miss its layer.
_BEND_BLUR = 3.0  # σ in pixels; a sharper bend would show in straight lines.
_RIM = 8  # Pixels around the hole from which a layer's fit is carried in.
_FITS = 0.35  # A difference there, in the units of `_ALIKE`, that leaves a third of the belief.
_SOFT = 0.8  # σ in pixels.
_SEEN_TWICE = 0.5  # Disbelief in a pixel of the source that was matched outside the hole.
_STEP = 0.3  # Slope of a flow past which it is a step in depth, not a slant.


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

        planes = fit_layers(best.flow, ring * sure, SIDEWAYS if epipole is None else epipole)
        flows, members = zip(*(_fitted(plane, best, sure) for plane in planes), strict=True)
        wall, exposure = best.with_flow(np.zeros_like(best.flow)), _exposure(best, sure)
        colours = pair.standardised(exposure(wall.seen.pixels))
        certain = without_specks(best.agreed & (np.max(members, axis=0) > 0.5), 4 * _SPECK)
        occluded = occluders(colours, wall, certain, _in_source(best, certain), flows)
        matched = _in_source(best, sure)

        def layer(flow: np.ndarray) -> Layer:
            warp, at = wall.with_flow(flow), pair.indices + flow
            shown = warp.seen.known & ~marked(occluded, at)
            belief = _continued(warp, exposure, shown, hole)
            return Layer(warp, shown, belief * (1 - _SEEN_TWICE * marked(matched, at)))

        layers = parallel_map(layer, flows)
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
    return Exposure.between(warp.seen.pixels[where], warp.pair.fixed.pixels[where])


def _alike(warp: Warp, exposure: Exposure) -> np.ndarray:
    """Where the colours agree, as they do on plain wall that has no pattern to compare."""
    pair = warp.pair
    gaps = pair.standardised(exposure(warp.seen.pixels)) - pair.standardised(pair.fixed.pixels)
    return (blur((gaps**2).mean(axis=2) * warp.overlap, 1.5) < _ALIKE**2) & warp.overlap


def _fitted(plane: np.ndarray, best: Warp, sure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A plane's flow, bent a little to meet its matches, and how far each match lies on it."""
    flow = through(plane, best.pair.indices) - best.pair.indices
    misses = best.flow - flow
    members = np.exp(-0.5 * (misses**2).sum(axis=2) / _ON_LAYER**2) * sure
    bend = spread(misses, ((members > 0.5) & best.agreed)[..., None])
    return flow + blur(bend, _BEND_BLUR), members


def _in_source(best: Warp, where: np.ndarray) -> np.ndarray:
    """The places in the source that some of the target's pixels are matched to."""
    landings = (best.pair.indices + best.flow)[where].round().astype(int)
    landed = np.zeros_like(where)
    landed[*landings[((landings >= 0) & (landings < where.shape)).all(axis=1)].T] = True
    return ~without_thin(~landed, 1)


def _continued(warp: Warp, exposure: Exposure, shown: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """How well a layer fits the rim, carried into the hole along what the layer shows there."""
    pair, box = warp.pair, Box.around(hole, _RIM)
    colours, known = pair.standardised(exposure(warp.seen.pixels[box])), (pair.known & shown)[box]
    # Blurred, since the two are seldom equally sharp.
    gaps = blur_known(colours - pair.standardised(pair.fixed.pixels[box]), known[..., None], _SOFT)
    gaps = (gaps**2).mean(axis=2)
    fit, cover = np.exp(-blur_known(gaps, known, 1.0) / _FITS**2) * known, halve(known)
    carried = np.zeros(hole.shape, np.float32)
    walked = random_walk(blur(halve(colours), 0.7), cover > 0.5, halve(fit) / (cover + 1e-6))
    carried[box] = double(walked, known.shape)
    return carried
