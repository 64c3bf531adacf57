"""The sharp pixels of one tile: matched and real detail, made consistent with the target."""

from collections.abc import Sequence

import numpy as np

from texsynth.imaging.pictures import luma, with_channels
from texsynth.imaging.placement import Box
from texsynth.imaging.raster import Piece
from texsynth.imaging.resample import blur, resize
from texsynth.tasks.superres.detail import matched_detail
from texsynth.tasks.superres.effort import Effort
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.finish import finished, grain_of
from texsynth.tasks.superres.overlap import RealDetail
from texsynth.tasks.superres.scene import Scene
from texsynth.tasks.superres.views import fuse_views

_TRUSTED = 0.9  # Real detail that is trusted this far needs no search.
_PREFERENCE = 3  # Between sets of examples, a pixel weighs each by this power of 1 / error.
_CLOSE = 0.3  # A match that leaves this share of the variance unexplained has half the confidence.
_NOISE_FLOOR = 4.0  # Times the noise's variance, since JPEG's errors gather at edges.
_NOISE_WIDTH = 1.4  # σ in small pixels: slower differences than this are kept.


def sharpen(
    low: Piece, box: Box, scene: Scene, teachers: Sequence[Examples], effort: Effort
) -> tuple[np.ndarray, np.ndarray]:
    """The tile at the scene's zoom, less the target's own chroma; and each small pixel's confidence.

    The first is (H, W, 1) brightness, or RGB where a source adds detail in colour.
    """
    (pixels, known), degradation = low, scene.degradation
    grey, channels = luma(pixels)[..., 0], pixels.shape[2] if effort.colour else 1
    reals = [RealDetail.of(each, box, grey, degradation, channels) for each in scene.overlaps]
    reals, trust = [real for real in reals if real is not None], np.zeros_like(grey)
    for real in reals:
        trust[real.area] += real.trust * (1 - trust[real.area])

    def taught_by(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        classes = examples.regression.classify(grey)

        def make_consistent(high: np.ndarray) -> None:
            """Add what the target shows and `high` does not yet explain."""
            missing = _without_noise(grey - degradation.reduced(high), degradation.noise)
            examples.regression.add_enlarged(high, missing, classes)

        found = matched_detail(pixels, known & (trust < _TRUSTED), examples, effort)
        high = found.mean.copy()
        for real in reals:
            real.lay_over(high)
        make_consistent(high)
        if found.sharpest is not None:
            high = finished(
                high, grain_of(found.sharpest, found.mean, degradation.noise), 1 - trust
            )
            make_consistent(high)
        return high, found.unexplained

    if teachers:
        high, unexplained = _blended([taught_by(examples) for examples in teachers])
        confidence = np.maximum(trust, 1 / (1 + (unexplained / _CLOSE) ** 2))
    else:  # The picture is too small to be an example of anything.
        high, confidence = resize(grey, tuple(np.multiply(grey.shape, scene.zoom))), 0 * grey
    if scene.views:
        high = fuse_views(high, grey, box, scene.views, degradation)
    high = with_channels(high[..., None], channels if reals else 1)
    for real in reals:
        real.tint(high)
    return high, confidence * known


def _without_noise(missing: np.ndarray, noise: float) -> np.ndarray:
    """A local Wiener filter: fine differences no larger than the noise are not worth adding."""
    fine, floor = missing - blur(missing, _NOISE_WIDTH), _NOISE_FLOOR * noise**2
    return missing - fine * floor / (blur(fine * fine, 1.5) + floor)


def _blended(results: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Mix (picture, error) pairs, favouring at each place the one that matched better."""
    high, error = results[0]
    for other, other_error in results[1:]:
        share = 1 / (1 + ((other_error + 1e-3) / (error + 1e-3)) ** _PREFERENCE)
        high += resize(share, high.shape) * (other - high)
        error = error + share * (other_error - error)
    return high, error
