"""Real detail, where a source overlaps the target and agrees with it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.degradation import Degradation
from texsynth.imaging.morphology import dilate
from texsynth.imaging.pictures import luma
from texsynth.imaging.placement import Box
from texsynth.imaging.resample import blur, resize
from texsynth.tasks.superres.chroma import chroma_of, crisped
from texsynth.tasks.superres.examples import without_slopes
from texsynth.tasks.superres.scene import Overlap

_MAX_GAIN = 2.0  # Between the two pictures' local contrast, after the tone curve.
_MISFITS = 4.0  # The two agree if they differ by less than this many times the usual variance,
_SHARE = 0.04  # plus this share of the local variance.
_MAX_MISFIT = 0.012  # Three grey levels: more is no longer noise, however usual.


@dataclass(frozen=True, eq=False)
class RealDetail:
    """A source's detail within `area` of a tile, and how far each small pixel can `trust` it."""

    area: tuple[slice, slice]
    trust: np.ndarray
    weights: np.ndarray  # The trust of each sharp pixel.
    brightness: np.ndarray
    chroma: np.ndarray | None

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
        trust = blur(agreement * ~dilate(~covered, 1), 0.6) * covered
        brightness = without_slopes(sharp, zoom) * resize(gain, sharp.shape)
        chroma = None
        if channels > 1:
            chroma = chroma_of(pixels)
            chroma -= resize(crisped(degradation.reduced(chroma), degradation.noise), sharp.shape)
        return cls(area, trust, resize(trust, sharp.shape).clip(0, 1), brightness, chroma)

    def lay_over(self, detail: np.ndarray) -> None:
        """Blend into a tile's `detail` of brightness, in place."""
        part = self._part_of(detail)
        part += self.weights * (self.brightness - part)

    def tint(self, high: np.ndarray) -> None:
        """Blend the detail of colour into a tile's RGB pixels, in place."""
        if self.chroma is not None:
            part = self._part_of(high)
            part += self.weights[..., None] * (self.chroma - chroma_of(part))

    def _part_of(self, tile: np.ndarray) -> np.ndarray:
        zoom = len(self.weights) // len(self.trust)
        return tile[tuple(slice(span.start * zoom, span.stop * zoom) for span in self.area)]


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
    return gain, 1 / (1 + np.minimum(gap / (floor + _SHARE * own), 100) ** 4)
