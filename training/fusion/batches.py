"""Batches: crops of stored samples, mirrored and turned, some with evidence withheld."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from texsynth.synthesis.evidence import CELL, MEAN, PROPOSALS, REPEATS, TRUST, turned

# Crops and their side. Small ones are more varied; large ones have pixels far from any edge.
_SHAPES = [(8, 32), (8, 32), (8, 32), (4, 48)]
_CELLS = np.r_[: PROPOSALS * CELL**2, REPEATS.stop : REPEATS.stop + 3 * CELL**2].reshape(
    -1, CELL**2
)
_NO_REPEATS, _NO_VOTES = 0.15, 0.02  # As in the first pass, and in a picture too small to search.


def batch_of(paths: Sequence[Path], step: int) -> np.ndarray:
    rng, (count, side) = np.random.default_rng(step), _SHAPES[step % len(_SHAPES)]
    chosen = rng.integers(len(paths), size=count)
    return np.stack([_crop(rng, np.load(paths[number], "r"), side) for number in chosen])


def _crop(rng: np.random.Generator, sample: np.ndarray, side: int) -> np.ndarray:
    corners = rng.integers(np.subtract(sample.shape[:2], side - 1), size=(rng.integers(1, 3), 2))
    crop = max((sample[y : y + side, x : x + side] for y, x in corners), key=_difficulty)
    crop = turned(crop, rng.integers(8), _CELLS.ravel())
    if (lot := rng.random()) < _NO_REPEATS:
        crop[..., _CELLS[3]] = crop[..., REPEATS] = 0
    if lot < _NO_VOTES:
        crop[..., _CELLS[1:3]] = crop[..., MEAN.start : REPEATS.start] = 0
    return crop


def _difficulty(crop: np.ndarray) -> float:
    """Sky, and what a source shows exactly, are soon learnt."""
    return float(np.float32(crop[::4, ::4, -1] * (1.2 - crop[::4, ::4, TRUST])).mean())
