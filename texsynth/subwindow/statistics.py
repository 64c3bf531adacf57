"""The mean and covariance of a picture's windows, by any of the five methods."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from texsynth.errors import InputError
from texsynth.fourier import lagged_products
from texsynth.runtime.threads import serial_blas
from texsynth.subwindow import estimate, exact, explicit
from texsynth.subwindow.signals import Collection, Images, Weights, check_memory, collect
from texsynth.subwindow.window import Sides, Window, WindowLike

Method = Literal["exact", "fft", "lookup", "direct", "sampled"]
Subimages = Literal["all", "one"]
METHODS: tuple[Method, ...] = get_args(Method)

_WORKING_COPIES = 3  # Of the matrix, at the peak of the hungriest method.


@dataclass(frozen=True)
class Moments:
    mean: np.ndarray
    covariance: np.ndarray


def covariance(
    image: Images,
    window: WindowLike,
    *,
    step: Sides = 1,
    weights: Weights = None,
    method: Method | None = None,
    subimages: Subimages = "all",
    seed: int | None = None,
) -> np.ndarray:
    """The covariance of all windows, as `np.cov(windows, rowvar=False, bias=True)` defines it.

    Parameters
    ----------
    image
        A picture (H, W[, C]), a signal or a volume; or a list of them, whose windows are pooled.
        Samples are taken at face value. Float32 is worked in float32, and all else in float64.
    window, step
        The samples along a side, and the distance between them: one number, or one for each axis.
    weights
        A mask, or a weight for each pixel (5); a list, if `image` is. Pixels of zero weight have
        no effect, and may be NaN.
    method
        "exact": the true matrix at the cost of FFTs. The default where it applies, which is up to
        two axes and without weights.
        "fft": the paper's estimate (3.1), and the default elsewhere.
        "lookup": the same estimate, from the paper's O(nd) table.
        "direct": the true matrix by brute force. A window weighs as much as its lightest pixel.
        "sampled": brute force on one window in `window`² (7).
    subimages
        With a step, "one" uses only the windows whose origin is a multiple of it (4.1).
    seed
        Makes "sampled" draw its windows at random, and not from a regular grid.

    Returns
    -------
    ndarray (d, d)
        Features run in (row, column, channel) order.
    """
    return moments(collect(image, window, step, weights), method, subimages, seed).covariance


@serial_blas()
def moments(
    collection: Collection,
    method: Method | None = None,
    subimages: Subimages = "all",
    seed: int | None = None,
) -> Moments:
    method = _checked_method(collection, method, seed)
    dimension = collection.dimension
    size = _WORKING_COPIES * dimension**2 * collection.dtype.itemsize
    check_memory(size, f"a covariance of {dimension:,} features", "use a smaller window and a step")
    centred, level = _chosen_subimages(collection, subimages).centred()
    if method == "exact":
        mean, matrix = exact.moments(centred)
    elif method == "fft":
        mean, matrix = estimate.moments(centred, lagged_products)
    elif method == "lookup":
        mean, matrix = estimate.moments(centred, estimate.summed_products)
    else:
        mean, matrix = explicit.moments(centred, sampled=method == "sampled", seed=seed)
    return Moments((mean.reshape(-1, len(level)) + level).astype(level.dtype).ravel(), matrix)


def _checked_method(collection: Collection, method: Method | None, seed: int | None) -> Method:
    if method is None:
        method = "fft" if collection.weighted or collection.window.axes > 2 else "exact"
    if method not in METHODS:
        raise InputError(f"method is {method!r}: choose from {', '.join(METHODS)}")
    if method == "exact" and collection.weighted:
        raise InputError("the exact method takes no weights: use method 'fft' or 'direct'")
    if method == "exact" and collection.window.axes > 2:
        raise InputError("the exact method stops at two axes: use method 'fft' or 'direct'")
    if seed is not None and method != "sampled":
        raise InputError(f"method {method!r} draws nothing at random: leave out the seed")
    return method


def _chosen_subimages(collection: Collection, subimages: Subimages) -> Collection:
    if subimages not in get_args(Subimages):
        raise InputError(f"subimages is {subimages!r}: choose 'all' or 'one'")
    if subimages == "all":
        return collection
    firsts = [signal[collection.window.phases()[0]] for signal in collection.signals]
    if not any(first.weights is None or first.weights.any() for first in firsts):
        raise InputError("the weights are all zero in the first sub-image: use all sub-images")
    return Collection(firsts, Window(collection.window.size))
