"""Giving one picture the light of another: overall, and along a seam."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.pyramid import halve_mask, spread
from texsynth.imaging.resample import blur, resize
from texsynth.imaging.warp import sample

_TINT = 0.2  # Light changes brightness far more than hue, and a green wall shows at once.


@dataclass(frozen=True, eq=False)
class Exposure:
    """A gain and a bias for each channel."""

    gain: np.ndarray
    bias: np.ndarray

    @classmethod
    def between(cls, given: np.ndarray, wanted: np.ndarray) -> Self:
        """What gives (n, C) colours the mean and the spread of those at the same places."""
        given, wanted = given.astype(float), wanted.astype(float)
        gain = (wanted.std(axis=0) + 1e-6) / (given.std(axis=0) + 1e-6)
        bias = wanted.mean(axis=0) - gain * given.mean(axis=0)
        return cls(gain.astype(np.float32), bias.astype(np.float32))

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        return self.gain * pixels + self.bias


def seam_correction(
    steps: np.ndarray,
    rim: np.ndarray,
    region: np.ndarray,
    most: float,
    settled: np.ndarray | None = None,
) -> np.ndarray:
    """Smooth values for the pixels of `region` that take up the `steps` on the pixels of `rim`.

    They fall to 0 where `settled`. A step much over `most` is another object, not another light,
    and is left as it is. The membrane is solved at half size, and pixels go in reading order.
    """
    shape = tuple(-(-side // 2) for side in rim.shape)
    cells = tuple(axis // 2 for axis in np.divmod(np.flatnonzero(rim), rim.shape[1]))
    sums, counts = np.zeros((*shape, steps.shape[1]), np.float32), np.zeros(shape, np.float32)
    np.add.at(counts, cells, np.float32(1))
    steps = steps / (1 + mean_square(steps)[:, None] / most**2)
    np.add.at(sums, cells, steps / counts[cells][:, None])
    fixed = counts > 0 if settled is None else (counts > 0) | halve_mask(settled)
    rows, columns = np.divmod(np.flatnonzero(region), region.shape[1])
    return sample(spread(sums, fixed[..., None]), rows / 2 - 0.25, columns / 2 - 0.25)


def relighting(gaps: np.ndarray, seen: np.ndarray, most: float, step: int) -> np.ndarray:
    """Membranes that meet the slow, small parts of (H, W, layer, C) `gaps`, where they are `seen`.

    They have a sample every `step` pixels, and stay under `most`.
    """
    height, width, _, colours = gaps.shape
    small = (-(-height // step), -(-width // step))
    trust = seen / (1 + mean_square(gaps) / most**2)
    sums = blur(resize((gaps * trust[..., None]).reshape(height, width, -1), small), 1.0)
    trust = resize(trust, small).clip(0, 1)
    near = blur(trust, 1.0).repeat(colours, axis=2)
    light = spread(sums / (near + 1e-3), trust.repeat(colours, axis=2))
    return limited_light(light.reshape(*small, -1, colours), most)


def limited_light(change: np.ndarray, most: float | np.ndarray) -> np.ndarray:
    """A (..., C) change of colour, held softly under `most`. Its tint is held much lower."""
    change = untinted(change, most)
    return change * (most / np.sqrt(most**2 + mean_square(change)[..., None]))


def untinted(change: np.ndarray, most: float | np.ndarray) -> np.ndarray:
    """A (..., C) change of colour, with its tint held softly to a small share of `most`."""
    grey = change.mean(axis=-1, keepdims=True)
    tint, most = change - grey, _TINT * most
    limited = grey + tint * (most / np.sqrt(most**2 + mean_square(tint)[..., None]))
    return limited.clip(
        np.minimum(change, 0), np.maximum(change, 0)
    )  # A constant channel stays so.


def mean_square(differences: np.ndarray) -> np.ndarray:
    """Over the last axis, which holds the channels."""
    channels = differences.shape[-1]
    return np.square(differences) @ np.full(channels, 1 / channels, np.float32)
