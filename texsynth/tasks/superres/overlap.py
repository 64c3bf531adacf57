"""Real detail, where a source overlaps the target, and how well the two agree there."""

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import dilate
from texsynth.imaging.pictures import luma
from texsynth.imaging.resample import blur, resize
from texsynth.registration.dense import at_full_size
from texsynth.registration.placement import Placement
from texsynth.synthesis.evidence import Registered, chroma_of
from texsynth.tasks.superres.guide import without_slopes
from texsynth.tasks.superres.scene import Overlap, Scene

_MAX_GAIN = 2.0  # Between the two pictures' local contrast, after the tone curve.
_MISFITS = 4.0  # The two agree if they differ by less than this many times the usual variance,
_SHARE = 0.12  # plus this share of the local variance.
_ISLAND = 6.0  # σ in small pixels of the surroundings, most of which must agree too.
_MAX_MISFIT = 0.012  # Three grey levels: more is no longer noise, however usual.
_BEND = 0.15  # Curvature of a flow, in small pixels, at which its detail is trusted half.
_PREFERENCE = 3  # Between sources, a pixel weighs each by this power of its trusted fine detail.


def registered(scene: Scene, box: Box, low: Picture) -> Registered | None:
    """All sources laid on `low`, the target's pixels in `box`; the sharper count for more."""
    zoom, grey = scene.zoom, low.grey
    sharp = np.zeros((len(grey) * zoom, grey.shape[1] * zoom, 3), np.float32)
    (covered, trust), claims = np.zeros((2, *grey.shape), np.float32), np.zeros(grey.shape)
    for overlap in scene.overlaps:
        shown = box & overlap.placed.box().grown(1)
        if not shown.area:
            continue
        area = shown.within(box)
        layers, inside, agreement = _laid(overlap, scene, shown, low.pixels[area])
        part, claim = sharp[area.scaled(zoom)], inside.astype(float)
        if len(scene.overlaps) > 1:
            fine = np.square(layers[..., 0] - blur(layers[..., 0], zoom / 2))
            energy = blur(resize(fine, inside.shape).clip(0), 2.0) + 1e-9
            claim *= ((agreement + 1e-3) * energy) ** _PREFERENCE
        claims[area] += claim
        share = np.float32(claim / (claims[area] + 1e-60)).repeat(zoom, 0).repeat(zoom, 1)
        part += share[..., None] * (layers - part)
        covered[area] = np.maximum(covered[area], inside)
        trust[area] += agreement * (1 - trust[area])
    if not covered.any():
        return None
    area = Box.around(covered > 0)
    return Registered(sharp[..., 0], covered, trust, area, sharp[area.scaled(zoom)][..., 1:].copy())


def _laid(
    overlap: Overlap, scene: Scene, box: Box, low: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A source's brightness and chroma in the target's light; where it shows; the trust in it."""
    zoom, placed = scene.zoom, at_full_size(scene.target, overlap.placed, box)
    seen = placed.read(box, zoom, low.shape[2])
    covered = seen.known[::zoom, ::zoom] & seen.known[zoom - 1 :: zoom, zoom - 1 :: zoom]
    grey = overlap.tone(seen.grey)
    reduced = scene.degradation.reduced(grey)
    gain, agreement = _compared(luma(low)[..., 0], reduced, covered, overlap.misfit)
    agreement *= overlap.weight * _straightness(placed, box) * ~dilate(~covered, 1)
    # The tone curve was fitted to brightness alone, but colour has the same gain.
    chroma = chroma_of(seen.pixels) * (grey.std() / (seen.grey.std() + 1e-9))
    brightness = without_slopes(grey, zoom) * resize(gain, grey.shape)
    return np.dstack([brightness, chroma]), covered, blur(agreement, 0.6) * covered


def _straightness(placed: Placement, box: Box) -> np.ndarray | float:
    """From 0 to 1. Where a flow bends, it has forced a match, and would bend the detail."""
    if placed.flow is None or min(box.shape) < 2:
        return 1.0
    flow = placed.flow_at(box.points)
    bend = sum(np.gradient(np.gradient(flow, axis=axis), axis=axis) ** 2 for axis in (0, 1))
    return 1 / (1 + blur(np.sum(bend, axis=2), 1.0) / _BEND**2)


def _compared(
    mine: np.ndarray, theirs: np.ndarray, covered: np.ndarray, misfit: float
) -> tuple[np.ndarray, np.ndarray]:
    """The local gain from `theirs` to `mine`, and their agreement from 0 to 1."""
    weights = covered.astype(np.float32)
    sums = blur(np.dstack([mine * weights, theirs * weights, weights]), 2.0)
    mine, theirs = (
        (layer - sums[..., i] / (sums[..., 2] + 1e-6)) * weights
        for i, layer in enumerate((mine, theirs))
    )
    floor = _MISFITS * min(misfit, _MAX_MISFIT) ** 2 + 1e-6
    shared, other = blur(np.dstack([mine * theirs, theirs * theirs]), 4.0).transpose(2, 0, 1)
    gain = np.clip((shared + floor) / (other + floor), 1 / _MAX_GAIN, _MAX_GAIN)
    gap, own = blur(np.dstack([(mine - gain * theirs) ** 2, mine * mine]), 1.2).transpose(2, 0, 1)
    agreement = weights / (1 + np.minimum(gap / (floor + _SHARE * own), 100) ** 2)
    # A dark patch of a car agrees with any dark wall, so an island of agreement does not count.
    around = blur(agreement, _ISLAND) / (blur(weights, _ISLAND) + 1e-6)
    return gain, agreement * np.clip(4 * around - 1, 0, 1)
