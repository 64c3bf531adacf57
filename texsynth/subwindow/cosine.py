"""The discrete cosine transform as a basis: what PCA tends to on smooth, stationary pictures."""

import functools

import numpy as np

from texsynth.runtime.threads import serial_blas
from texsynth.subwindow.basis import Basis
from texsynth.subwindow.eigen import check_count
from texsynth.subwindow.signals import Images, Weights, collect
from texsynth.subwindow.statistics import Method, moments
from texsynth.subwindow.window import Sides, WindowLike


@serial_blas()
def dct(
    image: Images,
    window: WindowLike,
    n_components: int | None = None,
    *,
    step: Sides = 1,
    weights: Weights = None,
    method: Method | None = None,
) -> Basis:
    """The orthonormal DCT-II over the window and its channels, ranked by its variance in `image`.

    All d components are kept unless `n_components` is given. The rest is as in `covariance`.
    """
    from scipy import fft  # Slow to import, and the tasks do not need it.

    collection = collect(image, window, step, weights)
    count = collection.dimension if n_components is None else n_components
    check_count(count, collection.dimension)
    found = moments(collection, method)
    sides = (*collection.window.size, collection.channels)
    factors = (
        fft.dct(np.eye(side, dtype=collection.dtype), norm="ortho", axis=0) for side in sides
    )
    cosines = functools.reduce(np.kron, factors)
    variances = np.maximum(np.vecdot(cosines @ found.covariance, cosines), 0)
    kept = np.argsort(-variances, kind="stable")[:count]
    return Basis(
        cosines[kept], variances[kept], found.mean, collection.window, float(variances.sum())
    )
