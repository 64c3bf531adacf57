"""Principal components of a picture's windows."""

import numpy as np

from texsynth.errors import InputError
from texsynth.subwindow.basis import Basis
from texsynth.subwindow.eigen import check_count, leading_components
from texsynth.subwindow.signals import Images, Weights, collect
from texsynth.subwindow.statistics import Method, Subimages, moments
from texsynth.subwindow.window import Sides, WindowLike

_FIRST_TRY = 16  # Components, when a share of variance is asked for; doubled until it is reached.


def pca(
    image: Images,
    window: WindowLike,
    n_components: int | float,
    *,
    step: Sides = 1,
    weights: Weights = None,
    method: Method | None = None,
    remove_mean: bool = False,
    subimages: Subimages = "all",
    seed: int | None = None,
) -> Basis:
    """The orthonormal directions in which the windows vary most (the Karhunen-Loève transform).

    Parameters
    ----------
    n_components
        A count; or a float between 0 and 1, for the fewest that hold that share of the variance.
    remove_mean
        Analyse each window less its own mean in each channel. The components then sum to zero in
        each channel, so coefficients ignore a change of brightness.

    The other parameters are those of `covariance`.
    """
    collection = collect(image, window, step, weights)
    most = collection.dimension - remove_mean * collection.channels
    by_share = isinstance(n_components, float | np.floating)
    if by_share and not 0 < n_components < 1:
        raise InputError(
            f"n_components is {n_components}: give a count, or a share between 0 and 1"
        )
    count = min(_FIRST_TRY, max(most, 1)) if by_share else n_components
    check_count(count, most)  # type: ignore[arg-type]

    found = moments(collection, method, subimages, seed)
    matrix = found.covariance
    total = _remove_means(matrix, collection.channels) if remove_mean else float(matrix.trace())
    variances, components = leading_components(matrix, int(count))
    if by_share:
        while variances.sum() < n_components * total and len(variances) < most:
            variances, components = leading_components(matrix, min(2 * len(variances), most))
        count = int(np.sum(variances.cumsum() < n_components * total)) + 1
        variances, components = variances[:count], components[:count]
    # The paper's estimate can be slightly indefinite.
    return Basis(components, np.maximum(variances, 0), found.mean, collection.window, max(total, 0))


def _remove_means(matrix: np.ndarray, channels: int) -> float:
    """Turn C into P·C·P in place, where P removes a window's means, and return its trace.

    The flat windows get a negative eigenvalue, so that not even a flat picture chooses them.
    """
    samples = len(matrix) // channels
    means = matrix.reshape(samples, channels, -1).mean(axis=0)
    of_means = means.reshape(channels, samples, channels).mean(axis=1)
    total = float(matrix.trace()) - samples * float(of_means.trace())
    penalty = (abs(float(matrix.trace())) or 1.0) / len(matrix) / samples
    means -= np.tile(of_means - penalty * np.eye(channels, dtype=matrix.dtype), samples) / 2
    blocks = matrix.reshape(samples, channels, -1)
    blocks -= means
    matrix -= np.tile(means.T, samples)
    return total
