"""Real detail, where a source overlaps the target and agrees with it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.degradation import Degradation
from texsynth.imaging.morphology import dilate
from texsynth.imaging.pictures import luma, with_channels
from texsynth.imaging.pyramid import blur_known
from texsynth.imaging.resample import blur, resize
from texsynth.registration.dense import at_full_size
from texsynth.registration.placement import Placement
from texsynth.tasks.superres.chroma import chroma_of, crisped
from texsynth.tasks.superres.guide import without_slopes
from texsynth.tasks.superres.scene import Overlap, Scene

_MAX_GAIN = 2.0  # Between the two pictures' local contrast, after the tone curve.
_MISFITS = 4.0  # The two agree if they differ by less than this many times the usual variance,
_SHARE = 0.12  # plus this share of the local variance.
_ISLAND = 6.0  # σ in small pixels of the surroundings, most of which must agree too.
_MAX_MISFIT = 0.012  # Three grey levels: more is no longer noise, however usual.
_BEND = 0.15  # Curvature of a flow, in small pixels, at which its detail is trusted half.
_PREFERENCE = 3  # Between sources, a pixel weighs each by this power of its fine detail.
_HUE_WIDTH = 2.5  # σ in small pixels. Finer colour is the source's: JPEG keeps none in the target.


@dataclass(frozen=True, eq=False)
class RealDetail:
    """Sharp pixels of a source that stand in for `area` of a tile, as far as their `weights`."""

    area: Box
    weights: np.ndarray
    brightness: np.ndarray
    chroma: np.ndarray | None

    def lay_over(self, detail: np.ndarray) -> None:
        """Blend into a tile's `detail` of brightness, in place."""
        part = detail[self.area]
        part += self.weights * (self.brightness - part)

    def tint(self, chroma: np.ndarray) -> None:
        """Blend into a tile's detail of `chroma`, in place."""
        if self.chroma is not None:
            part = chroma[self.area]
            part += with_channels(self.weights[..., None], 3) * (self.chroma - part)


@dataclass(frozen=True, eq=False)
class Comparison:
    """A source set against `area` of a tile, and how far each small pixel there can `trust` it."""

    area: Box
    trust: np.ndarray
    gain: np.ndarray
    pixels: np.ndarray
    grey: np.ndarray  # Sharp, and in the target's tones.
    low: np.ndarray

    @classmethod
    def of(
        cls, overlap: Overlap, scene: Scene, box: Box, low: np.ndarray, channels: int
    ) -> Self | None:
        """Compare the source with `low`, the target's pixels in `box`; None if it is elsewhere."""
        shown = box & overlap.placed.box().grown(1)
        if not shown.area:
            return None
        grey, degradation = luma(low)[..., 0], scene.degradation
        placed = at_full_size(scene.target, overlap.placed, shown)
        zoom, area = degradation.zoom, shown.within(box)
        seen = placed.read(shown, zoom, channels)
        covered = seen.known[::zoom, ::zoom] & seen.known[zoom - 1 :: zoom, zoom - 1 :: zoom]
        if not covered.any():
            return None
        sharp = overlap.tone(seen.grey)
        gain, agreement = _compared(grey[area], degradation.reduced(sharp), covered, overlap.misfit)
        agreement *= overlap.weight * _straightness(placed, shown) * ~dilate(~covered, 1)
        return cls(area, blur(agreement, 0.6) * covered, gain, seen.pixels, sharp, low[area])

    def fine_energy(self) -> np.ndarray:
        """How much it shows around each small pixel that is too fine for the target."""
        fine = self.grey - blur(self.grey, len(self.grey) / len(self.trust) / 2)
        return blur(resize(fine * fine, self.trust.shape).clip(0) * self.gain**2, 2.0)

    def detail(self, degradation: Degradation) -> RealDetail:
        zoom, shape, chroma = degradation.zoom, self.grey.shape, None
        if self.pixels.shape[2] > 1:
            # The tone curve was fitted to brightness alone, but colour has the same gain.
            chroma = chroma_of(self.pixels) * (self.grey.std() / (luma(self.pixels).std() + 1e-9))
            mine, theirs = chroma_of(self.low), degradation.reduced(chroma)
            light = blur_known(mine - theirs, self.trust[..., None] + 1e-3, _HUE_WIDTH)
            chroma -= resize(crisped(mine, degradation.noise) - light, shape)
        weights = resize(self.trust, shape).clip(0, 1)
        brightness = without_slopes(self.grey, zoom) * resize(self.gain, shape)
        return RealDetail(self.area.scaled(zoom), weights, brightness, chroma)


def shared_out(
    comparisons: list[Comparison], shape: tuple[int, ...]
) -> tuple[list[Comparison], np.ndarray]:
    """The sources, to be laid in turn so that the sharper counts for more; and the trust in all."""
    trusts, claims = np.zeros((2, len(comparisons), *shape), np.float32)
    for number, each in enumerate(comparisons):
        trusts[number][each.area] = each.trust
    total = 1 - np.prod(1 - trusts, axis=0)
    if len(comparisons) < 2:
        return comparisons, total
    for number, each in enumerate(comparisons):
        claims[number][each.area] = each.trust * each.fine_energy()
    claims = (claims / (claims.max(axis=0) + 1e-20)) ** _PREFERENCE
    shares = total * claims / (claims.sum(axis=0) + 1e-20)
    opacities = shares / (1 - total + np.cumsum(shares, axis=0) + 1e-6)
    laid = zip(comparisons, opacities, strict=True)
    return [replace(each, trust=opacity[each.area]) for each, opacity in laid], total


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
