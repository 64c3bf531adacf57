"""Callers' pictures, signals and volumes, checked and put in one form."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from texsynth.errors import InputError
from texsynth.fourier import precision
from texsynth.subwindow.window import Sides, Window, WindowLike, as_window

Images = ArrayLike | Sequence[ArrayLike]
Weights = ArrayLike | Sequence[ArrayLike | None] | None


@dataclass(frozen=True)
class Signal:
    """Samples (..., C) and, optionally, a weight (...) for each pixel."""

    samples: np.ndarray
    weights: np.ndarray | None = None

    def __getitem__(self, where: tuple[slice, ...]) -> "Signal":
        return Signal(self.samples[where], None if self.weights is None else self.weights[where])


@dataclass(frozen=True)
class Collection:
    """Signals whose windows are pooled. They have the same number of channels."""

    signals: list[Signal]
    window: Window

    @property
    def channels(self) -> int:
        return self.signals[0].samples.shape[-1]

    @property
    def dimension(self) -> int:
        return self.window.samples * self.channels

    @property
    def dtype(self) -> np.dtype:
        return np.result_type(*{precision(signal.samples.dtype) for signal in self.signals})

    @property
    def weighted(self) -> bool:
        return any(signal.weights is not None for signal in self.signals)

    def centred(self) -> tuple["Collection", np.ndarray]:
        """A copy less each channel's weighted mean, zero wherever the weight is; and that mean."""
        heaviest = max(1 if each.weights is None else each.weights.max() for each in self.signals)
        known = [_known_samples(signal, self.dtype, heaviest) for signal in self.signals]
        sums = sum(_weighted_sums(signal) for signal in known)
        level = np.divide(sums[:-1], sums[-1]).astype(self.dtype)  # type: ignore[index]
        for signal in known:
            # Along whole rows, since NumPy is slow on an inner axis as short as the channels.
            rows = signal.samples.reshape(-1, signal.samples.shape[-2] * self.channels)
            rows -= np.tile(level, signal.samples.shape[-2])
        return Collection(known, self.window), level


def _known_samples(signal: Signal, dtype: np.dtype, heaviest: float) -> Signal:
    """A copy, with weights scaled to at most one so that their squares stay in range."""
    samples = signal.samples.astype(dtype, order="C")
    if signal.weights is None:
        return Signal(
            samples, None if heaviest == 1 else np.full(samples.shape[:-1], 1 / heaviest, dtype)
        )
    samples[signal.weights == 0] = 0
    weights = np.empty(signal.weights.shape, dtype)
    return Signal(samples, np.divide(signal.weights, heaviest, out=weights))


def _weighted_sums(signal: Signal) -> np.ndarray:
    """Each channel's sum, and then the sum of the weights."""
    rows = signal.samples.reshape(-1, *signal.samples.shape[-2:])
    weights = np.ones(rows.shape[:2], rows.dtype) if signal.weights is None else signal.weights
    sums = (weights.reshape(len(rows), 1, -1) @ rows).sum(axis=(0, 1), dtype=float)
    return np.append(sums, weights.sum(dtype=float))


def is_list(image: Any) -> bool:
    """Whether `image` is several images. A list of plain numbers is one signal."""
    return isinstance(image, list | tuple) and all(map(np.ndim, image[:1]))


def collect(image: Images, window: WindowLike, step: Sides, weights: Weights) -> Collection:
    """Check one picture, or a list of them with a list of weights."""
    several = is_list(image)
    images: Any = image if several else [image]
    masks: Any = [weights] if not several else [None] * len(images) if weights is None else weights
    if not images:
        raise InputError("the list of images is empty: give at least one")
    if not isinstance(masks, list | tuple) or len(masks) != len(images):
        raise InputError(f"there are {len(images)} images: give a list of as many weights")
    shape = as_window(window, step, np.ndim(images[0]))
    signals = [
        as_signal(item, shape, mask, f"image {number}" if several else "image")
        for number, (item, mask) in enumerate(zip(images, masks, strict=True), 1)
    ]
    if len(channels := {signal.samples.shape[-1] for signal in signals}) > 1:
        raise InputError(f"the images have {sorted(channels)} channels: give them all the same")
    if not any(signal.weights is None or signal.weights.any() for signal in signals):
        raise InputError("the weights are all zero: give some pixels a weight")
    return Collection(signals, shape)


def as_signal(image: Any, window: Window, weights: Any = None, name: str = "image") -> Signal:
    """Check that `window` fits in `image`, and that every sample that counts is finite."""
    samples = np.asarray(image)
    if samples.dtype.kind not in "buif":
        raise InputError(f"{name} has type {samples.dtype}: give an array of real numbers")
    if samples.ndim not in (window.axes, window.axes + 1) or samples.size == 0:
        raise InputError(
            f"{name} has shape {samples.shape}: give {window.axes} axes, as the window has, "
            "and optionally one more for channels"
        )
    shape = samples.shape[: window.axes]
    if 0 in window.positions(shape):
        raise InputError(
            f"the window spans {window.extent}, larger than {name}, whose shape is {shape}: "
            "use a smaller window or step"
        )
    signal = Signal(samples.reshape(*shape, -1), _checked_weights(weights, shape, name))
    if samples.dtype.kind == "f":
        _check_range(signal, name)
    return signal


def _check_range(signal: Signal, name: str) -> None:
    # A cube root leaves room to square the samples and add them up.
    limit = np.cbrt(np.finfo(precision(signal.samples.dtype)).max)
    if -limit < signal.samples.min() and signal.samples.max() < limit:
        return
    broken = ~(np.abs(signal.samples) < limit).all(axis=-1)
    if signal.weights is None or signal.weights[broken].any():
        raise InputError(
            f"{name} has NaN or infinite samples, or some past ±{limit:.0e}: replace or mask them"
        )


def _checked_weights(weights: Any, shape: tuple[int, ...], name: str) -> np.ndarray | None:
    if weights is None:
        return None
    array = np.asarray(weights)
    if array.shape != shape:
        raise InputError(f"the weights have shape {array.shape} but {name} has {shape}: match them")
    if array.dtype.kind not in "buif" or not 0 <= array.min() <= array.max() < np.inf:
        raise InputError(f"the weights of {name} are negative, NaN or infinite: give 0 or more")
    return array


def check_memory(size: int, what: str, remedy: str) -> None:
    """Refuse `size` bytes if the machine has fewer. Windows has no `sysconf`, nor overcommit."""
    if hasattr(os, "sysconf") and size > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise InputError(
            f"{what} needs {size / 2**30:,.0f} GiB, more than this machine's memory: {remedy}"
        )
