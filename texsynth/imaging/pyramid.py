"""Pyramids of partly known pictures, in which what is unknown never leaks into what is known."""

import functools

import numpy as np

from texsynth.imaging.resample import Taps, apply_taps, blur

_TINY = np.float32(1e-12)
_PULL_BOOST = np.float32(2)  # A coarse pixel with half of its area known is trusted in full.


@functools.lru_cache(maxsize=256)
def _halving(length: int) -> Taps:
    return Taps.at(np.arange(0, length, 2) + 0.5, lambda x: 2 - np.abs(x), 2, length)


@functools.lru_cache(maxsize=256)
def _doubling(length: int) -> Taps:
    return Taps.at(np.arange(length) / 2 - 0.25, lambda x: 1 - np.abs(x), 1, (length + 1) // 2)


def halve(image: np.ndarray) -> np.ndarray:
    """Blur and keep every other pixel; pixel i stands for pixels 2i and 2i + 1."""
    return apply_taps(image, *(_halving(length) for length in image.shape[:2]))


def double(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Interpolate a halved picture back to its `shape`."""
    return apply_taps(image, _doubling(shape[0]), _doubling(shape[1]))


def halve_mask(known: np.ndarray) -> np.ndarray:
    """True where all the pixels that it stands for are."""
    known = np.pad(known, [(0, side % 2) for side in known.shape], "edge")
    known = known[::2] & known[1::2]
    return known[:, ::2] & known[:, 1::2]


def blur_known(image: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian average in which each pixel counts by its weight, (H, W, 1 or C)."""
    return blur(image * weights, sigma) / (blur(weights, sigma) + _TINY)


def band_pass(grey: np.ndarray, known: np.ndarray, fine: float, broad: float) -> np.ndarray:
    """The (H, W) changes of an (H, W, 1) picture that lie between two blurs."""
    weights = known[..., None].astype(np.float32)
    return (blur_known(grey, weights, fine) - blur_known(grey, weights, broad))[..., 0]


def spread(image: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Keep the pixels of weight 1, and stretch a smooth membrane over those of weight 0.

    Push-pull interpolation (Gortler et al. 1996). `weights` is (H, W, 1 or C).
    """
    weights = weights.astype(np.float32, copy=False)
    return _push_pull(image * weights, weights)


def _push_pull(weighted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if max(weights.shape[:2]) == 1:
        return weighted / (weights + _TINY)
    half, half_weights = halve(weighted), halve(weights)
    boost = np.minimum(1 / (half_weights + _TINY), _PULL_BOOST)
    result = double(_push_pull(half * boost, half_weights * boost), weights.shape)
    result *= 1 - weights
    result += weighted
    return result
