"""A coarse fill of one core: a mosaic of its repeats, with seams where they agree."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.facade.cores import Core
from texsynth.facade.judge import Judge
from texsynth.facade.repeats import Repeat
from texsynth.facade.ring import with_floor
from texsynth.imaging.decoded import Picture
from texsynth.imaging.photometry import mean_square, relighting
from texsynth.imaging.pyramid import blur_known
from texsynth.imaging.resample import blur, resize
from texsynth.imaging.warp import marked_at, project, sample
from texsynth.synthesis.seams import choose_layers

_SMOOTH = 4  # Light and errors vary slowly, and are worked out this many pixels apart.
_MOST_LIGHT = 0.1  # A larger difference is another object or a shadow, and must not be smeared in.
MOST_AVOIDED_LIGHT = 0.07  # Past this, an avoided pixel is a sign, which must cast no glow.
_PREDICTION = 0.05  # Weight of the ring's prediction, beside that of the known pixels close by.
_TRUST_POWER = 2  # How sharply the consensus favours the repeat with the least error.
_FEATHER = 4  # Pixels over which a repeat fades out of the consensus where it ends.
_SOFTNESS = 0.3  # Share of the consensus in the start, which lets the search move a seam.

# A pixel's costs, beside the clash of 1 for each unit of difference along a seam.
_ERROR_COST = 0.1
_DISSENT_COST = 0.15
_RIM_COST = 5.0  # A break at the hole's edge shows more than any other.
_ABSENT_COST = 0.5  # Worse than any real pixel.


@dataclass(frozen=True, eq=False)
class Layout:
    """Arrays over the core's box, on the layout level.

    Attributes
    ----------
    repeats
        Those that competed for the mosaic, the most used first.
    mosaic, covered
        The mosaic, and where it has pixels.
    consensus
        The mean of all repeats, each by its error: blurred, but nearest to the truth.
    errors
        (h, w, repeat) predicted; infinite where a repeat has nothing to show.
    light
        (h / 4, w / 4, repeat, colour) to add to each repeat.
    """

    core: Core
    repeats: list[Repeat]
    mosaic: np.ndarray
    covered: np.ndarray
    consensus: np.ndarray
    errors: np.ndarray
    light: np.ndarray

    @classmethod
    def of(
        cls,
        picture: Picture,
        hole: np.ndarray,
        views: list[Picture],
        judge: Judge,
        repeats: list[Repeat],
        most: int,
    ) -> Self:
        """`views` are the picture and its sources, with their thin gaps smoothed over."""
        core, box = judge.core, judge.core.box
        truth, known, free = picture.pixels[box][:, :, None], picture.known[box], hole[box]
        layers, present = _laid_over(views, repeats, core)
        seen, gaps = present & known[..., None], truth - layers
        telling = picture.usable[box][..., None] | (mean_square(gaps) < MOST_AVOIDED_LIGHT**2)
        light = relighting(gaps, seen & telling, _MOST_LIGHT, _SMOOTH)
        layers += resize(light.reshape(*light.shape[:2], -1), known.shape).reshape(layers.shape)
        misfits = mean_square(truth - layers) * seen
        errors = np.where(present, _errors(judge, repeats, misfits, seen, light.shape[:2]), np.inf)
        weights = _trust(errors, present)
        consensus = (weights[:, :, None] @ layers)[:, :, 0]

        dissent = mean_square(layers - consensus[:, :, None])
        # The repeats that count most where they disagree compete for the mosaic.
        stakes = with_floor((weights * dissent).sum(axis=2)) * core.mask[box]
        best = np.argsort(-np.tensordot(stakes, weights), kind="stable")[:most]
        layers, present, seen, misfits = (x.take(best, 2) for x in (layers, present, seen, misfits))
        rim = np.sqrt(blur_known(misfits, seen, 1.0)) * blur(known, 1.0)[..., None]
        costs = _ERROR_COST * np.sqrt(errors[..., best]) + _DISSENT_COST * np.sqrt(
            dissent[..., best]
        )
        labels = choose_layers(
            layers, present, np.where(present, costs + _RIM_COST * rim, _ABSENT_COST), free
        )
        mosaic = np.take_along_axis(layers, labels[..., None, None], axis=2)[:, :, 0]
        mosaic += _SOFTNESS * (consensus - mosaic)
        covered = free & np.take_along_axis(present, labels[..., None], axis=2)[..., 0]
        areas = np.bincount(labels[covered & core.mask[box]], minlength=len(best))
        best = best[np.argsort(-areas, kind="stable")]
        used = [repeats[number] for number in best]
        return cls(core, used, mosaic, covered, consensus, errors[..., best], light[:, :, best])


def _laid_over(
    views: list[Picture], repeats: list[Repeat], core: Core
) -> tuple[np.ndarray, np.ndarray]:
    """Over the core's box, (h, w, repeat, colour) values and (h, w, repeat) which are real."""
    shape = core.mask[core.box].shape
    points = np.argwhere(np.ones(shape, bool)) + core.box.start
    rows, columns = project(np.array([repeat.homography for repeat in repeats]), points)
    sources = list(zip((views[repeat.view] for repeat in repeats), rows, columns, strict=True))
    layers = np.stack([sample(view.pixels, down, across) for view, down, across in sources], 1)
    real = np.stack([marked_at(view.usable, down, across) for view, down, across in sources], 1)
    return layers.reshape(*shape, len(repeats), -1), real.reshape(*shape, -1)


def _errors(
    judge: Judge,
    repeats: list[Repeat],
    misfits: np.ndarray,
    seen: np.ndarray,
    small: tuple[int, ...],
) -> np.ndarray:
    """Each repeat's `misfits` close by, or failing those the ring's, times its unlikeliness."""
    shape, count = seen.shape[:2], len(repeats)
    spots = (np.argwhere(np.ones(small, bool)) + 0.5) * shape / small + judge.core.box.start - 0.5
    predicted, factors = (each.T.reshape(*small, count) for each in judge.at(repeats, spots))
    sums, counts = (np.maximum(blur(resize(x, small), 1.0), 0) for x in (misfits, seen))
    errors = factors * (sums + _PREDICTION * predicted) / (counts + _PREDICTION)
    return np.exp(resize(np.log(errors), shape))


def _trust(errors: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The repeats' shares of the consensus."""
    weights = (errors.min(axis=2, keepdims=True, initial=1e9) / errors) ** _TRUST_POWER
    weights *= np.clip(2 * blur(present, _FEATHER / 2) - 1, 0.01, 1) ** 2
    return weights / (weights.sum(axis=2, keepdims=True) + 1e-30)
