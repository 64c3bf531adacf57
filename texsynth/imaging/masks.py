"""Masks as users make them, as boolean arrays."""

from typing import Any

import numpy as np

from texsynth.errors import InputError
from texsynth.imaging.pictures import size_text


def as_mask(mask: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    """True where `mask` is marked. It must be as large as a picture of `shape`."""
    array = np.atleast_3d(np.asarray(mask))
    if array.shape[:2] != shape[:2]:
        raise InputError(
            f"{name} is {size_text(array.shape)} but its picture is {size_text(shape)}: "
            "make the mask the same size"
        )
    return array.max(axis=2) > array.max() / 2
