"""Giving one photograph the light of another."""

from dataclasses import dataclass
from typing import Self

import numpy as np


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
