"""The sharp brightness of one tile."""

from collections.abc import Sequence

import numpy as np

from texsynth.imaging.pictures import luma
from texsynth.imaging.placement import Box
from texsynth.imaging.raster import Piece
from texsynth.imaging.resample import blur, resize
from texsynth.tasks.superres.detail import matched_detail
from texsynth.tasks.superres.effort import Effort
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.finish import finished
from texsynth.tasks.superres.overlap import RealDetail
from texsynth.tasks.superres.scene import Scene
from texsynth.tasks.superres.views import fuse_views

_TRUSTED = 0.9  # Real detail that is trusted this far needs no search.
_PREFERENCE = 3  # Between sets of examples, a pixel weighs each by this power of 1 / error.
_CLOSE = 0.08  # A match whose error is this share of the local variance has half the confidence.
T = dict(res=2.0, rf=0.0, gb=1.2)


def sharpen(
    low: Piece, box: Box, scene: Scene, teachers: Sequence[Examples], effort: Effort
) -> tuple[np.ndarray, np.ndarray]:
    """The tile at the scene's zoom, and the confidence of each of its small pixels."""
    (pixels, known), degradation = low, scene.degradation
    grey = luma(pixels)[..., 0]
    shape = (grey.shape[0] * scene.zoom, grey.shape[1] * scene.zoom)
    reals = [
        real for each in scene.overlaps if (real := RealDetail.of(each, box, grey, degradation))
    ]
    trust = np.zeros_like(grey)
    for real in reals:
        trust[real.area] += real.trust * (1 - trust[real.area])

    def taught_by(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        classes = examples.regression.classify(grey)

        def restore(high: np.ndarray) -> None:
            """Add what the target shows and `high` does not yet explain."""
            missing = grey - degradation.reduced(high)
            fine = missing - blur(missing, 0.9)
            floor = T["res"] * (degradation.noise**2 + T["rf"] ** 2)
            missing -= fine * floor / (blur(fine * fine, 1.5) + floor)
            examples.regression.add_enlarged(high, missing, classes)

        found = matched_detail(pixels, known & (trust < _TRUSTED), examples, effort.passes)
        high, grain = found.mean.copy(), found.sharpest - found.mean
        grain -= blur(grain, T["gb"])
        for real in reals:
            real.lay_over(high)
        restore(high)
        high = finished(high, grain, 1 - trust, effort.smoothing)
        if effort.smoothing:
            restore(high)
        return high, found.error

    if teachers:
        high, error = _blended([taught_by(examples) for examples in teachers])
        confidence = np.maximum(trust, _confidence(grey, error, degradation.noise))
    else:  # The picture is too small to be an example of anything.
        high, confidence = resize(grey, shape), np.zeros_like(grey)
    if scene.views:
        high = fuse_views(high, grey, box, scene.views, degradation)
    return high, confidence * known


def _blended(results: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Mix (picture, error) pairs, favouring at each place the one that matched better."""
    high, error = results[0]
    for other, other_error in results[1:]:
        share = 1 / (1 + ((other_error + 1e-7) / (error + 1e-7)) ** _PREFERENCE)
        high += resize(share, high.shape) * (other - high)
        error = error + share * (other_error - error)
    return high, error


def _confidence(grey: np.ndarray, error: np.ndarray, noise: float) -> np.ndarray:
    """From 0 to 1, by how much of the local pattern the best match leaves unexplained."""
    variance = blur((grey - blur(grey, 1.0)) ** 2, 1.5) + 1e-5
    return 1 / (1 + np.maximum(error - noise**2, 0) / (_CLOSE * variance))
