"""What is searched and copied from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.morphology import all_in_window


@dataclass(frozen=True)
class Exemplar:
    """Aligned layers of one picture: `guide` is matched, `payload` is copied, where `usable`.

    Guide and payload are float32 (H, W, channels), and may be one array.
    """

    guide: np.ndarray
    payload: np.ndarray
    usable: np.ndarray

    def mirrored(self) -> Self:
        """A view flipped left to right."""
        guide = self.guide[:, ::-1]
        payload = guide if self.payload is self.guide else self.payload[:, ::-1]
        return type(self)(guide, payload, self.usable[:, ::-1])


@dataclass(frozen=True)
class Atlas(Exemplar):
    """Exemplars side by side in one collage, so that a match is just a (row, column)."""

    lefts: np.ndarray  # The column at which each exemplar starts.

    @classmethod
    def of(cls, exemplars: Sequence[Exemplar]) -> Self:
        # An unusable column between neighbours keeps windows from straddling them.
        edges = np.cumsum([0] + [exemplar.usable.shape[1] + 1 for exemplar in exemplars])
        shape = (max(len(exemplar.usable) for exemplar in exemplars), edges[-1] - 1)

        def collage(layers: list[np.ndarray]) -> np.ndarray:
            if len(layers) == 1:
                return np.ascontiguousarray(layers[0])
            whole = np.zeros(shape + layers[0].shape[2:], layers[0].dtype)
            for layer, left in zip(layers, edges, strict=False):
                whole[: len(layer), left : left + layer.shape[1]] = layer
            return whole

        guide = collage([exemplar.guide for exemplar in exemplars])
        shared = all(exemplar.payload is exemplar.guide for exemplar in exemplars)
        payload = guide if shared else collage([exemplar.payload for exemplar in exemplars])
        return cls(guide, payload, collage([exemplar.usable for exemplar in exemplars]), edges[:-1])

    def origins(self, extent: int) -> np.ndarray:
        """Where a square of `extent` pixels can be anchored with all of it usable."""
        return all_in_window(self.usable, extent)

    def exemplar_at(self, columns: np.ndarray) -> np.ndarray:
        """The number of the exemplar that each column belongs to."""
        return np.maximum(np.searchsorted(self.lefts, columns, side="right") - 1, 0)
