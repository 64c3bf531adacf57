"""Real detail, where a source overlaps the target and agrees with it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.degradation import Degradation
from texsynth.imaging.morphology import dilate
from texsynth.imaging.pictures import luma, with_channels
from texsynth.imaging.placement import Box
from texsynth.imaging.resample import blur, resize
from texsynth.tasks.superres.chroma import chroma_of, crisped
from texsynth.tasks.superres.guide import without_slopes
from texsynth.tasks.superres.scene import Overlap

_MAX_GAIN = 2.0  # Between the two pictures' local contrast, after the tone curve.
_MISFITS = 4.0  # The two agree if they differ by less than this many times the usual variance,
_SHARE = 0.04  # plus this share of the local variance.
_ISLAND = 6.0  # σ in small pixels of the surroundings, most of which must agree too.
_MAX_MISFIT = 0.012  # Three grey levels: more is no longer noise, however usual.


@dataclass(frozen=True, eq=False)
class RealDetail:
    """Sharp pixels of a source that stand in for `area` of a tile, as far as their `weights`."""

    area: tuple[slice, slice]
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

    area: tuple[slice, slice]
    trust: np.ndarray
    gain: np.ndarray
    pixels: np.ndarray
    grey: np.ndarray  # Sharp, and in the target's tones.

    @classmethod
    def of(
        cls, overlap: Overlap, box: Box, grey: np.ndarray, degradation: Degradation, channels: int
    ) -> Self | None:
        """Compare the source with `grey`, the target's pixels in `box`; None if it is elsewhere."""
        rows, columns = (
            range(max(mine.start, theirs.start - 1), min(mine.stop, theirs.stop + 1))
            for mine, theirs in zip(box, overlap.placed.box(), strict=True)
        )
        if not rows or not columns:
            return None
        zoom, top, left = degradation.zoom, rows.start - box[0].start, columns.start - box[1].start
        area = np.s_[top : top + len(rows), left : left + len(columns)]
        pixels, usable = overlap.placed.read((rows, columns), zoom, channels)
        covered = usable[::zoom, ::zoom] & usable[zoom - 1 :: zoom, zoom - 1 :: zoom]
        if not covered.any():
            return None
        sharp = overlap.tone(luma(pixels)[..., 0])
        gain, agreement = _compared(grey[area], degradation.reduced(sharp), covered, overlap.misfit)
        return cls(area, blur(agreement * ~dilate(~covered, 1), 0.6) * covered, gain, pixels, sharp)

    def detail(self, degradation: Degradation) -> RealDetail:
        zoom, shape, chroma = degradation.zoom, self.grey.shape, None
        if self.pixels.shape[2] > 1:
            chroma = chroma_of(self.pixels)
            chroma -= resize(crisped(degradation.reduced(chroma), degradation.noise), shape)
        rows, columns = (slice(span.start * zoom, span.stop * zoom) for span in self.area)
        brightness = without_slopes(self.grey, zoom) * resize(self.gain, shape)
        return RealDetail((rows, columns), resize(self.trust, shape).clip(0, 1), brightness, chroma)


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
    agreement = weights / (1 + np.minimum(gap / (floor + _SHARE * own), 100) ** 4)
    # A dark patch of a car agrees with any dark wall, so an island of agreement does not count.
    around = blur(agreement, _ISLAND) / (blur(weights, _ISLAND) + 1e-6)
    return gain, agreement * np.clip(4 * around - 2, 0, 1)
