"""The fusion network: a residual U-Net of two levels, on the small picture's grid."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np

from texsynth.runtime.threads import in_bands
from texsynth.synthesis.convolution import BLOCK, add_convolved

WEIGHTS = files("texsynth.synthesis") / "fusion.npz"
LIMIT = 8.0  # Larger inputs are too rare to have been learnt.
_BAND_ROWS = 16


@dataclass(frozen=True, eq=False)
class Network:
    """`weights`, named as in `training/fusion/model.py`, are (taps, inputs, outputs) or biases."""

    weights: Mapping[str, np.ndarray]

    @classmethod
    @cache
    def shipped(cls) -> Self:
        with WEIGHTS.open("rb") as file:
            return cls({name: each.astype(np.float32) for name, each in np.load(file).items()})

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """From (h, w, inputs) to (h, w, outputs)."""
        height, width, channels = inputs.shape
        rows, columns = (-(-side // (2 * BLOCK)) * BLOCK for side in (height, width))
        x = np.zeros((2 * rows, 2 * columns, channels), np.float32)
        np.clip(inputs, -LIMIT, LIMIT, out=x[:height, :width])
        x = self._blocks("before", self._layer("first", x))
        squares = x.reshape(rows, 2, columns, -1).swapaxes(1, 2)
        coarse = self._blocks("below", self._layer("down", squares.reshape(rows, columns, -1)))
        squares += self._layer("up", coarse).reshape(squares.shape)
        return self._layer("last", self._blocks("after", x))[:height, :width]

    def _blocks(self, stage: str, x: np.ndarray) -> np.ndarray:
        """Residual blocks, in place."""
        number = 0
        while f"{stage}.{number}.0.weight" in self.weights:
            hidden = self._layer(f"{stage}.{number}.0", x)
            self._layer(f"{stage}.{number}.2", np.maximum(hidden, 0, out=hidden), onto=x)
            number += 1
        return x

    def _layer(self, name: str, x: np.ndarray, onto: np.ndarray | None = None) -> np.ndarray:
        weights, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        result = np.zeros((*x.shape[:2], len(bias)), np.float32) if onto is None else onto
        if len(weights) > 1:
            add_convolved(result, x, weights, bias)
        else:
            in_bands(
                lambda top, end: np.add(x[top:end] @ weights[0], bias, out=result[top:end]),
                len(x),
                _BAND_ROWS,
            )
        return result
