"""A coarse fill of one part: a mosaic of its repeats, with seams where they agree."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.decoded import Picture
from texsynth.imaging.pyramid import blur_known, spread
from texsynth.imaging.resample import blur, resize
from texsynth.imaging.warp import marked_at, project, sample
from texsynth.synthesis.seams import choose_layers
from texsynth.tasks.fill.forecast import Forecaster
from texsynth.tasks.fill.parts import Part
from texsynth.tasks.fill.repeats import Repeat
from texsynth.tasks.fill.scene import Scene

SMOOTH = 4  # Light and forecasts vary slowly, and are worked out this many pixels apart.
_LIGHT_BLUR = 1.0  # In those steps; evens out the ring's own pattern.
_MOST_LIGHT = 0.1  # A larger difference is another object or a shadow, and must not be smeared in.
MOST_AVOIDED_LIGHT = 0.07  # Past this, an avoided pixel is a sign, which must cast no glow.
_TRUST_POWER = 4  # How sharply the consensus favours the repeat with the best forecast.
_FEATHER = 4  # Pixels over which a repeat fades out of the consensus where it ends.
_SOFTNESS = 0.3  # Share of the consensus in the start, which lets the search move a seam.

# A pixel's costs, beside the clash of 1 for each unit of difference along a seam.
_FORECAST_COST = 0.1
_DISSENT_COST = 0.1
_DRIFT_COST = 0.07  # From the light of the surroundings: no patch of sun deep in a shadow.
_DRIFT_BLUR = 3.0  # Leaves light, and no pattern.
_RIM_COST = 5.0  # A break at the hole's edge shows more than any other.
_ABSENT_COST = 0.5  # Worse than any real pixel.


@dataclass(frozen=True, eq=False)
class Layout:
    """Arrays over the part's box, on the layout level.

    Attributes
    ----------
    start, covered
        The mosaic, and where it has pixels.
    labels
        Which repeat each pixel was taken from.
    errors
        (h, w, repeat) forecasts; infinite where a repeat has nothing to show.
    light
        (h / SMOOTH, w / SMOOTH, repeat, colour) to add to each repeat.
    """

    part: Part
    repeats: list[Repeat]
    start: np.ndarray
    covered: np.ndarray
    labels: np.ndarray
    errors: np.ndarray
    light: np.ndarray

    @classmethod
    def of(
        cls,
        scene: Scene,
        views: list[Picture],
        part: Part,
        judge: Forecaster,
        repeats: list[Repeat],
    ) -> Self:
        """`views` are the scene's on the layout level, with their thin gaps smoothed over."""
        picture = scene.picture.at(scene.level)
        truth, known = scene.colour(picture)[part.box][:, :, None], picture.known[part.box]
        corner, shape = np.array([span.start for span in part.box]), known.shape
        layers, present = _laid_over(views, repeats, np.argwhere(np.ones(shape, bool)) + corner)
        layers, present = layers.reshape(*shape, len(repeats), -1), present.reshape(*shape, -1)
        seen = present & known[..., None]
        gaps, usable = truth - layers, picture.usable[part.box][..., None]
        light = _light(gaps, seen & (usable | (_mean_square(gaps) < MOST_AVOIDED_LIGHT**2)))
        layers += resize(light.reshape(*light.shape[:2], -1), shape).reshape(layers.shape)

        spots = (np.argwhere(np.ones(light.shape[:2], bool)) + 0.5) * shape / light.shape[
            :2
        ] + corner
        errors = judge.expected(np.array([repeat.ring_errors for repeat in repeats]), spots - 0.5)
        errors = np.exp(resize(np.log(errors.T).reshape(light.shape[:3]), shape))
        weights = (errors.min(axis=2, keepdims=True) / errors) ** _TRUST_POWER + 1e-12
        weights *= np.clip(2 * blur(present, _FEATHER / 2) - 1, 0.01, 1) ** 2 * present
        consensus = np.einsum(
            "yxr,yxrc->yxc", weights / (weights.sum(axis=2, keepdims=True) + 1e-30), layers
        )

        dissent = _mean_square(
            layers - np.where(known[..., None, None], truth, consensus[:, :, None])
        )
        rim = np.sqrt(blur_known(dissent, seen, 1.0)) * blur(known, 1.0)[..., None]
        costs = (
            _FORECAST_COST * np.sqrt(errors) + _DISSENT_COST * np.sqrt(dissent) + _RIM_COST * rim
        )
        drift = (layers - views[0].pixels[part.box][:, :, None]) * present[..., None]
        drift = blur(drift.reshape(*shape, -1), _DRIFT_BLUR).reshape(drift.shape)
        costs += _DRIFT_COST * np.sqrt(_mean_square(drift))
        costs[~present] = _ABSENT_COST
        free = scene.holes[-1][part.box]
        labels = choose_layers(layers, present, costs, free)
        mosaic = np.take_along_axis(layers, labels[..., None, None], axis=2)[:, :, 0]
        covered = free & np.take_along_axis(present, labels[..., None], axis=2)[..., 0]
        start = mosaic + _SOFTNESS * (consensus - mosaic)
        return cls(part, repeats, start, covered, labels, np.where(present, errors, np.inf), light)

    def favourites(self, most: int) -> list[int]:
        """The repeats that cover most of the mosaic, then those with the best forecasts."""
        areas = np.bincount(
            self.labels[self.covered & self.part.core[self.part.box]], minlength=len(self.repeats)
        )
        return [int(number) for number in np.argsort(-areas, kind="stable")[:most]]


def _laid_over(
    views: list[Picture], repeats: list[Repeat], points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(point, repeat, colour) values, and (point, repeat) whether they are real."""
    rows, columns = project(np.array([repeat.homography for repeat in repeats]), points)
    sources = list(zip((views[repeat.view] for repeat in repeats), rows, columns, strict=True))
    return (
        np.stack([sample(view.pixels, down, across) for view, down, across in sources], axis=1),
        np.stack([marked_at(view.usable, down, across) for view, down, across in sources], axis=1),
    )


def _mean_square(differences: np.ndarray) -> np.ndarray:
    return np.einsum("yxrc,yxrc->yxr", differences, differences) / differences.shape[3]


def _light(differences: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A membrane over the hole that meets each repeat's slow, small differences from the ring."""
    height, width, _, colours = differences.shape
    small = (-(-height // SMOOTH), -(-width // SMOOTH))
    trust = (seen / (1 + _mean_square(differences) / _MOST_LIGHT**2)).repeat(colours, axis=2)
    sums, trust = (
        resize(layer, small) for layer in (differences.reshape(trust.shape) * trust, trust)
    )
    smoothed = blur(np.maximum(trust, 0), _LIGHT_BLUR)
    light = spread(blur(sums, _LIGHT_BLUR) / (smoothed + 1e-3), np.clip(trust, 0, 1)).reshape(
        *small, -1, colours
    )
    return light * (_MOST_LIGHT / np.sqrt(_MOST_LIGHT**2 + _mean_square(light)))[..., None]
