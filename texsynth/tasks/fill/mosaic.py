"""What other photographs show of a hole, as one mosaic of their layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from texsynth.imaging.morphology import dilate
from texsynth.imaging.pyramid import blur_known, spread
from texsynth.imaging.raster import Piece
from texsynth.imaging.resample import blur
from texsynth.imaging.warp import sample, transform
from texsynth.registration.hidden import Layer, Sighting
from texsynth.runtime.threads import parallel_map
from texsynth.synthesis.levelling import seam_correction
from texsynth.synthesis.seams import choose_layers

_CONTRAST = 0.12  # A facade's usual standard deviation. Colours are scaled to it.
_HALF = np.s_[::2, ::2]  # Layers are chosen at half the working size.
_RELIT = 0.04  # A difference on the rim past which it is another object, not another light.
_LIGHT_STEP = 0.05
_RIM = 2.0  # Cost of a difference along the rim, as against one along a seam.
_BELIEF = 0.04  # What a pixel of a certain layer is worth, in the same units.
_SEARCH_MISS, _SEARCH_BELIEF = 0.05, 0.25  # What the patch search offers instead.
_FEATHER = 1.0  # σ in labels.
_SAME = 0.03  # Two sources that differ by less show the same thing.
_STRANGE = 2.0  # Disbelief in a colour that the picture lacks, if another source has one it knows.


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
        (own, known), pixels = sighting.pair.fixed, sighting.exposure(layer.warp.seen[0])
        gaps = own - pixels
        misses = blur((gaps**2).mean(axis=2), 1.5) / (_RELIT * unit) ** 2
        trust = ((known & layer.shown) / (1 + misses) ** 2)[..., None].astype(np.float32)
        light = spread(
            blur_known(gaps, trust + 1e-6, 4.0),
            np.clip(2 * blur(trust, 2.0), 0, 1) * known[..., None],
        )
        return cls(source, sighting, layer, light, (pixels + light)[_HALF] / unit)

    def at(self, cells: np.ndarray) -> Piece:
        """Its colours at (n, 2) points of the working grid, read from the source at full size."""
        placed, points = self.layer.warp.placement(), transform(self.sighting.pair.grid, cells)
        step, channels = placed.scale_at(points.mean(axis=0)), self.light.shape[2]
        rows, columns = placed.points(points).T
        pixels, real = placed.picture.at(rows, columns, step, channels)
        return self.sighting.exposure(pixels) + sample(self.light, *cells.T), real


@dataclass(frozen=True, eq=False)
class Mosaic:
    """`labels` number the offers. One past the last is for the search, and -1 is known."""

    offers: list[Offer]
    labels: np.ndarray
    unit: float
    doubt: float

    @classmethod
    def of(cls, sightings: Sequence[Sighting]) -> Self:
        pair = sightings[0].pair
        unit = pair.moments[1] / _CONTRAST
        listed = [
            (number, each, layer) for number, each in enumerate(sightings) for layer in each.layers
        ]
        offers = parallel_map(lambda parts: Offer.of(*parts, unit), listed)
        own, known = pair.fixed[0][_HALF] / unit, pair.known[_HALF]
        layers = np.stack([offer.pixels for offer in offers], axis=2)
        shown = np.dstack([offer.layer.shown[_HALF] for offer in offers])
        belief = np.dstack([offer.layer.belief[_HALF] for offer in offers])
        if len(sightings) > 1:
            belief = _with_third_views(
                belief, layers, np.array([offer.source for offer in offers]), own[known]
            )
        misses, edge = ((layers - own[:, :, None]) ** 2).mean(axis=3), blur(known, 0.8)
        rim = np.sqrt(np.maximum(blur_known(misses, shown & known[..., None], 0.8), 0))
        costs = np.where(shown, _RIM * rim * edge[..., None] - _BELIEF * belief, 1)
        search = _RIM * _SEARCH_MISS * edge - _BELIEF * _SEARCH_BELIEF
        free = dilate(sightings[0].hole, 2)[_HALF]
        labels = choose_layers(
            np.dstack([layers, layers[:, :, :1]]),
            np.dstack([shown, np.zeros_like(known)]),
            np.dstack([costs, search]),
            free,
        )
        taken = free & (labels < len(offers))
        chosen = belief[taken, labels[taken]].clip(0, 1)
        return cls(
            offers, np.where(free, labels, -1), unit, float((1 - chosen).sum() / free.sum() / 2)
        )

    def painted(self, picture: Piece, hole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At full size, the colours and the source of each pixel of the hole; -1 for none."""
        at = np.argwhere(dilate(hole, 1))
        cells = (at + 0.5) / self.offers[0].sighting.pair.step - 0.5
        sums, total = (
            np.zeros((len(at), picture[0].shape[2]), np.float32),
            np.zeros(len(at), np.float32),
        )
        most, sources = np.zeros(len(at), np.float32), np.full(len(at), -1)
        for label in np.unique(self.labels[self.labels >= 0]):
            weights, source = sample(blur(self.labels == label, _FEATHER), *cells.T / 2), -1
            if label < len(self.offers) and len(near := np.flatnonzero(weights > 1e-3)):
                (pixels, real), source = (
                    self.offers[label].at(cells[near]),
                    self.offers[label].source,
                )
                weights[near] *= real
                sums[near] += weights[near, None] * pixels
                total[near] += weights[near]
            sources[weights > most], most = source, np.maximum(most, weights)
        colours, origins = np.zeros_like(picture[0]), np.full(hole.shape, -1)
        colours[*at.T], origins[*at.T] = (
            sums / (total[:, None] + 1e-9),
            np.where(total > 0, sources, -1),
        )
        rim, taken = picture[1] & (origins >= 0), hole & (origins >= 0)
        if rim.any() and taken.any():
            colours[taken] += seam_correction(
                picture[0][rim] - colours[rim], rim, taken, _LIGHT_STEP * self.unit
            )
        return colours, np.where(hole, origins, -1)


def _with_third_views(
    belief: np.ndarray, layers: np.ndarray, sources: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Raised where another source shows the same, and lowered where it shows something likelier."""
    confirmed, rivalled = np.zeros_like(belief), np.zeros_like(belief)
    familiar, trusted = _familiarity(layers, own), belief.clip(0)
    for k, source in enumerate(sources):
        others = sources != source
        gaps = blur(((layers[:, :, others] - layers[:, :, k, None]) ** 2).mean(axis=3), 2.0)
        same = np.exp(-gaps / _SAME**2)
        confirmed[..., k] = (same * np.sqrt(trusted[..., others])).max(axis=2)
        rivalled[..., k] = (
            (trusted[..., others] * (familiar[..., others] - familiar[..., k, None]))
            .max(axis=2)
            .clip(0)
        )
    return belief + trusted * confirmed - _STRANGE * rivalled * (1 - confirmed)


def _familiarity(colours: np.ndarray, own: np.ndarray) -> np.ndarray:
    """From 0 to 1, whether colours occur among the picture's `own`."""

    def bins(values: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(
            np.moveaxis(((values - own.mean(axis=0)) / 0.03 + 24).clip(0, 47).astype(int), -1, 0)
        )

    counts = np.zeros((48,) * own.shape[1], np.float32)
    np.add.at(counts, bins(own), 1 / len(own))
    density = ndimage.gaussian_filter(counts, 0.7)[bins(colours)]
    return blur(density / (density + 1e-4), 2.0)
