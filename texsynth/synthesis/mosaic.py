"""What other photographs show of a hole, as one mosaic of their layers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import dilate
from texsynth.imaging.photometry import seam_correction
from texsynth.imaging.pyramid import blur_known, spread
from texsynth.imaging.resample import blur
from texsynth.imaging.warp import sample, transform
from texsynth.registration.hidden import Layer, Sighting
from texsynth.registration.third_views import with_third_views
from texsynth.runtime.threads import parallel_map
from texsynth.synthesis.seams import choose_layers

_CONTRAST = 0.12  # A facade's usual standard deviation. Colours are scaled to it.
_HALF = np.s_[::2, ::2]  # Layers are chosen at half the working size.
_LIGHT = 0.04  # A larger difference on the rim is another object, not another light.
_RIM = 5.0  # Cost of a difference along the rim, as against one along a seam.
_BELIEF = 0.15  # What a pixel of a certain layer is worth, in the same units.
_SEARCH_MISS, _SEARCH_BELIEF = 0.05, 0.5  # What the patch search is taken to offer instead.


@dataclass(frozen=True, eq=False)
class Offer:
    """A layer of one of the `source`s, with the `light` to add that suits it to the rim."""

    source: int
    sighting: Sighting
    layer: Layer
    light: np.ndarray
    pixels: np.ndarray

    @classmethod
    def of(cls, source: int, sighting: Sighting, layer: Layer, unit: float) -> Self:
        known, pixels = sighting.pair.known, sighting.exposure(layer.warp.seen.pixels)
        gaps = sighting.pair.fixed.pixels - pixels
        misses = blur((gaps**2).mean(axis=2), 1.5) / (_LIGHT * unit) ** 2
        trust = ((known & layer.shown) / (1 + misses) ** 2)[..., None].astype(np.float32)
        settled = np.clip(2 * blur(trust, 2.0), 0, 1) * known[..., None]
        light = spread(blur_known(gaps, trust + 1e-6, 4.0), settled)
        return cls(source, sighting, layer, light, (pixels + light)[_HALF] / unit)

    def at(self, cells: np.ndarray) -> Picture:
        """Its colours at (n, 2) points of the working grid, read from the source at full size."""
        placed, points = self.layer.warp.placement(), transform(self.sighting.pair.grid, cells)
        step, channels = placed.scale_at(points.mean(axis=0)), self.light.shape[2]
        rows, columns = placed.points(points).T
        seen = placed.picture.at(rows, columns, step, channels)
        relit = self.sighting.exposure(seen.pixels) + sample(self.light, *cells.T)
        return Picture(relit, seen.known)


@dataclass(frozen=True, eq=False)
class Mosaic:
    """`labels` number the offers. One past the last is for the search, and -1 is known."""

    offers: list[Offer]
    labels: np.ndarray
    unit: float
    doubt: float

    @classmethod
    def of(cls, sightings: Mapping[int, Sighting]) -> Self:
        first = next(iter(sightings.values()))
        pair, free = first.pair, dilate(first.hole, 2)[_HALF]
        unit = pair.moments[1] / _CONTRAST
        listed = [(n, each, layer) for n, each in sightings.items() for layer in each.layers]
        offers = parallel_map(lambda parts: Offer.of(*parts, unit), listed)
        own, known = pair.fixed.pixels[_HALF] / unit, pair.known[_HALF]
        layers = np.stack([offer.pixels for offer in offers], axis=2)
        shown = np.dstack([offer.layer.shown[_HALF] for offer in offers])
        belief = np.dstack([offer.layer.belief[_HALF] for offer in offers]) * shown
        if len(sightings) > 1:
            sources = np.array([offer.source for offer in offers])
            belief = with_third_views(belief, layers, sources, own[known])
        labels = _chosen(layers, shown, belief, Picture(own, known), free)
        taken = free & (labels < len(offers))
        doubt = (1 - belief[taken, labels[taken]].clip(0, 1)).sum() / free.sum()
        return cls(offers, np.where(free, labels, -1), unit, float(doubt))

    def painted(self, picture: Picture, hole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At full size, the colours and the source of each pixel of the hole; -1 for none."""
        own, known, at = picture.pixels, picture.known, np.argwhere(dilate(hole, 1))
        colours, origins = np.zeros_like(own), np.full(hole.shape, -1)
        cells = (at + 0.5) / self.offers[0].sighting.pair.step - 0.5
        colours[*at.T], origins[*at.T] = self._blended(cells, own.shape[2])
        rim, taken = known & (origins >= 0), hole & (origins >= 0)
        if rim.any() and taken.any():
            steps = own[rim] - colours[rim]
            colours[taken] += seam_correction(steps, rim, taken, _LIGHT * self.unit)
        return colours, np.where(hole, origins, -1)

    def _blended(self, cells: np.ndarray, channels: int) -> tuple[np.ndarray, np.ndarray]:
        """The offers at (n, 2) points of the working grid, feathered, and their main sources."""
        sums = np.zeros((len(cells), channels), np.float32)
        (total, most), sources = np.zeros((2, len(cells)), np.float32), np.full(len(cells), -1)
        for label in np.unique(self.labels[self.labels >= 0]):
            weights, source = sample(blur(self.labels == label, 1.0), *cells.T / 2), -1
            if label < len(self.offers) and len(near := np.flatnonzero(weights > 1e-3)):
                offer = self.offers[label]
                seen, source = offer.at(cells[near]), offer.source
                weights[near] *= seen.known
                sums[near] += weights[near, None] * seen.pixels
                total[near] += weights[near]
            sources[weights > most], most = source, np.maximum(most, weights)
        return sums / (total[:, None] + 1e-9), np.where(total > 0, sources, -1)


def _chosen(
    layers: np.ndarray, shown: np.ndarray, belief: np.ndarray, picture: Picture, free: np.ndarray
) -> np.ndarray:
    """Labels that meet the rim and follow the beliefs. The last is for no layer at all."""
    own, known, edge = picture.pixels, picture.known, _RIM * blur(picture.known, 0.8)
    misses = ((layers - own[:, :, None]) ** 2).mean(axis=3)
    rim = np.sqrt(np.maximum(blur_known(misses, shown & known[..., None], 0.8), 0))
    costs = np.where(shown, rim * edge[..., None] - _BELIEF * belief, 1)
    return choose_layers(
        np.dstack([layers, layers[:, :, :1]]),
        np.dstack([shown, np.zeros_like(known)]),
        np.dstack([costs, _SEARCH_MISS * edge - _BELIEF * _SEARCH_BELIEF]),
        free,
    )
