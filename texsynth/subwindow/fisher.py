"""Fisher's linear discriminants between classes of windows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from texsynth.errors import InputError
from texsynth.runtime.threads import serial_blas
from texsynth.subwindow.basis import Basis
from texsynth.subwindow.eigen import check_count, with_fixed_signs
from texsynth.subwindow.explicit import window_weights
from texsynth.subwindow.signals import Collection, Images, Signal, collect, is_list
from texsynth.subwindow.statistics import Method, moments
from texsynth.subwindow.window import Sides, WindowLike, is_count

_ROUNDING = 100  # Epsilons of the largest variance: a direction with less holds only noise.


@serial_blas()
def lda(
    image: Images,
    window: WindowLike,
    labels: ArrayLike | Sequence[ArrayLike],
    n_components: int | None = None,
    *,
    step: Sides = 1,
    method: Method | None = None,
    pca_components: int | None = None,
) -> Basis:
    """The unit directions that maximise scatter between classes over scatter within them.

    Parameters
    ----------
    labels
        An integer label image, negative where unlabelled. For a list of images, a list that has a
        label, or a label image, for each. A class in a label image acts as a mask in `covariance`.
    n_components
        At most, and by default, one fewer than the classes.
    pca_components
        Look only within this many principal components. There are never more than windows less
        classes, nor any without variance, since the within-class scatter would then be singular.
    """
    if pca_components is not None and not is_count(pca_components):
        raise InputError(f"pca_components is {pca_components!r}: give a whole number from 1 up")
    classes = _classes(image, window, step, labels)
    counts = np.array([_count_windows(label, members) for label, members in classes.items()])
    shares, first = counts / counts.sum(), next(iter(classes.values()))
    means, within = [], 0.0
    for share, members in zip(shares, classes.values(), strict=True):
        found = moments(members, method)
        means.append(found.mean)
        within = within + share * found.covariance
    mean = shares @ np.array(means)
    offsets = np.sqrt(shares)[:, None] * (means - mean)
    total = within + offsets.T @ offsets

    # Between over total has the same maxima as between over within, and cannot divide by zero.
    most = min(int(counts.sum()) - len(classes), pca_components or len(total))
    whitening = _whitening(total, most, first.dtype)
    directions = np.linalg.svd(offsets @ whitening.T, full_matrices=False).Vh[: len(classes) - 1]
    count = len(directions) if n_components is None else n_components
    check_count(count, len(directions))
    components = directions[:count] @ whitening
    lengths = np.linalg.norm(components, axis=1)
    arrays = with_fixed_signs(components / lengths[:, None]), lengths**-2, mean
    components, variances, mean = (array.astype(first.dtype) for array in arrays)
    return Basis(components, variances, mean, first.window, float(total.trace()))


def _classes(image: Any, window: WindowLike, step: Sides, labels: Any) -> dict[int, Collection]:
    images, labels = (image, labels) if is_list(image) else ([image], [labels])
    if not hasattr(labels, "__len__") or len(labels) != len(images):
        raise InputError(f"there are {len(images)} images: give a list of as many labels")
    marks = [np.asarray(label) for label in labels]
    if any(mark.dtype.kind not in "bui" for mark in marks):
        raise InputError("the labels are not whole numbers: give integers, negative for none")
    for mark, each in zip(marks, images, strict=True):
        if mark.shape != np.shape(each)[: mark.ndim]:
            raise InputError(
                f"the labels have shape {mark.shape} but their image has {np.shape(each)}"
            )
    checked = collect(images, window, step, [mark >= 0 if mark.ndim else None for mark in marks])
    members = defaultdict(list)
    for signal, mark in zip(checked.signals, marks, strict=True):
        for label in np.unique(mark[mark >= 0]):
            members[int(label)].append(Signal(signal.samples, mark == label if mark.ndim else None))
    if len(members) < 2:
        raise InputError("the labels name fewer than two classes: give at least two")
    return {label: Collection(signals, checked.window) for label, signals in members.items()}


def _count_windows(label: int, members: Collection) -> int:
    if count := sum(window_weights(signal, members.window).sum() for signal in members.signals):
        return int(count)
    raise InputError(f"no window fits inside class {label}: use a smaller window")


def _whitening(total: np.ndarray, most: int, dtype: np.dtype) -> np.ndarray:
    """The leading principal directions as rows, each scaled to unit variance."""
    values, vectors = np.linalg.eigh(total)
    # The paper's estimate can be indefinite. Its lowest eigenvalue then shows how far to trust it.
    floor = max(_ROUNDING * np.finfo(dtype).eps * values[-1], -2 * values[0])
    kept = np.flatnonzero(values > floor)[::-1][:most]
    if len(kept) == 0:
        raise InputError("the windows do not vary within their classes: give more of them")
    return (vectors[:, kept] / np.sqrt(values[kept])).T
