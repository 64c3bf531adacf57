"""Samples of 1 to 15 bits, stretched over their type so that white and opaque mean what they do."""

import numpy as np


def stretched(samples: np.ndarray, white: int) -> np.ndarray:
    """uint8 or uint16, from samples that run up to `white`."""
    dtype, most = ("uint8", 255) if white <= 255 else ("uint16", 65535)
    if white == most:
        return samples.astype(dtype, copy=False)
    levels = np.linspace(0, most, white + 1).round().astype(dtype)
    return levels.take(samples, mode="clip")


def as_stored(samples: np.ndarray, white: int | None) -> np.ndarray:
    """Undo `stretched`, exactly."""
    if white is None:
        return samples
    levels = np.linspace(0, white, np.iinfo(samples.dtype).max + 1).round()
    return levels.astype(samples.dtype)[samples]
