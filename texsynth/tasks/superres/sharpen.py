"""The sharp pixels of one tile: matched and real detail, made consistent with the target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.degradation import Degradation
from texsynth.imaging.resample import blur, resize
from texsynth.runtime.threads import parallel_map, side_by_side
from texsynth.synthesis.grain import finished, grain_of
from texsynth.synthesis.views import fuse_views
from texsynth.tasks.superres.detail import matched_detail
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.overlap import Comparison, RealDetail, shared_out
from texsynth.tasks.superres.presets import Effort
from texsynth.tasks.superres.scene import Scene

_TRUSTED = 0.9  # Real detail that is trusted this far needs no search.
_PREFERENCE = 3  # Between sets of examples, a pixel weighs each by this power of 1 / error.
_HANDICAP = 1.6  # A foreign source must match clearly better: among many windows, some do by luck.
_CLOSE = 0.3  # A match that leaves this share of the variance unexplained has half the confidence.
_NOISE_FLOOR = 4.0  # Times the noise's variance, since JPEG's errors gather at edges.
_NOISE_WIDTH = 1.4  # σ in small pixels: slower differences than this are kept.


@dataclass(frozen=True, eq=False)
class Sharpened:
    """A tile at the scene's zoom, and the confidence of each of its small pixels."""

    brightness: np.ndarray
    chroma: np.ndarray | None  # Real detail, to add to the target's own.
    confidence: np.ndarray


def sharpen(
    low: Picture, box: Box, scene: Scene, exemplars: Sequence[Examples], effort: Effort
) -> Sharpened:
    """Enlarge `low`, the target's pixels in `box`."""
    pixels, known, degradation = low.pixels, low.known, scene.degradation
    grey, channels = low.grey, pixels.shape[2] if effort.colour else 1
    shape = (grey.shape[0] * scene.zoom, grey.shape[1] * scene.zoom)
    compared = (Comparison.of(each, scene, box, pixels, channels) for each in scene.overlaps)
    comparisons, trust = shared_out(list(filter(None, compared)), grey.shape)
    wanted = known & (trust < _TRUSTED)

    details, classes, (reals, chroma) = side_by_side(
        lambda: [matched_detail(pixels, wanted, examples, effort) for examples in exemplars],
        lambda: [examples.regression.classify(grey) for examples in exemplars],
        lambda: _real_details(comparisons, degradation, shape),
    )

    def restored(number: int) -> tuple[np.ndarray, np.ndarray]:
        """The picture as one set of examples has it, and how poorly they matched."""
        found, regression = details[number], exemplars[number].regression

        def back_projected(high: np.ndarray) -> np.ndarray:
            """Add what the target shows and `high` does not yet explain."""
            missing = _without_noise(grey - degradation.reduced(high), degradation.noise)
            regression.add_enlarged(high, missing, classes[number])
            return high

        def first_estimate() -> np.ndarray:
            high = found.mean.copy()
            for real in reals:
                real.lay_over(high)
            return back_projected(high)

        if found.sharpest is None:
            return first_estimate(), found.unexplained
        high, grain = side_by_side(
            first_estimate, lambda: grain_of(found.sharpest, found.mean, degradation.noise)
        )
        return back_projected(finished(high, grain, effort.grain, 1 - trust)), found.unexplained

    if exemplars:
        high, unexplained = _blended(parallel_map(restored, range(len(exemplars))))
        confidence = np.maximum(trust, 1 / (1 + (unexplained / _CLOSE) ** 2))
    else:  # The picture is too small to be an example of anything.
        high, confidence = resize(grey, shape), np.zeros_like(grey)
    if scene.views:
        high = fuse_views(high, grey, box, scene.views, degradation)
    return Sharpened(high, chroma, confidence * known)


def _real_details(
    comparisons: list[Comparison], degradation: Degradation, shape: tuple[int, int]
) -> tuple[list[RealDetail], np.ndarray | None]:
    """Each source's detail, and all their detail of colour over the whole tile."""
    reals = [each.detail(degradation) for each in comparisons]
    if all(real.chroma is None for real in reals):
        return reals, None
    chroma = np.zeros((*shape, 3), np.float32)
    for real in reals:
        real.tint(chroma)
    return reals, chroma


def _without_noise(missing: np.ndarray, noise: float) -> np.ndarray:
    """A local Wiener filter: fine differences no larger than the noise are not worth adding."""
    fine, floor = missing - blur(missing, _NOISE_WIDTH), _NOISE_FLOOR * noise**2
    return missing - fine * floor / (blur(fine * fine, 1.5) + floor)


def _blended(results: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Mix (picture, error) pairs, favouring at each place the one that matched better."""
    high, error = results[0]
    for other, other_error in results[1:]:
        share = 1 / (1 + (_HANDICAP * (other_error + 1e-3) / (error + 1e-3)) ** _PREFERENCE)
        high += resize(share, high.shape) * (other - high)
        error = error + share * (other_error - error)
    return high, error
