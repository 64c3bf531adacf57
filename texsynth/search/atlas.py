"""What is searched and copied from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.imaging.decoded import Picture


@dataclass(frozen=True)
class Atlas:
    """Exemplars packed in one collage, so that a match is just a (row, column).

    The `guide` is matched and the `payload` is copied, where `usable`. They may be one array.
    """

    guide: np.ndarray
    payload: np.ndarray
    usable: np.ndarray
    corners: np.ndarray  # (n, 2): where each exemplar starts.

    @classmethod
    def of(
        cls,
        exemplars: Sequence[Picture],
        payloads: Sequence[np.ndarray] | None = None,
        pitch: int = 1,
    ) -> Self:
        """Pack exemplars at multiples of `pitch`, with gaps that no patch can straddle."""
        corners, shape = _packed([exemplar.shape for exemplar in exemplars], pitch)

        def collage(layers: Sequence[np.ndarray]) -> np.ndarray:
            if len(layers) == 1:
                return np.ascontiguousarray(layers[0])
            whole = np.zeros(shape + layers[0].shape[2:], layers[0].dtype)
            for layer, (top, left) in zip(layers, corners, strict=True):
                whole[top : top + len(layer), left : left + layer.shape[1]] = layer
            return whole

        guide = collage([exemplar.pixels for exemplar in exemplars])
        payload = guide if payloads is None else collage(payloads)
        return cls(guide, payload, collage([exemplar.usable for exemplar in exemplars]), corners)

    def exemplar_at(self, positions: np.ndarray) -> np.ndarray:
        """The number of the exemplar that each of (..., 2) positions belongs to."""
        numbers = np.zeros(positions.shape[:-1], np.intp)
        for number, (top, left) in enumerate(self.corners):
            numbers[(positions[..., 0] >= top) & (positions[..., 1] >= left)] = number
        return numbers


def _packed(shapes: list[tuple[int, int]], pitch: int) -> tuple[np.ndarray, tuple[int, int]]:
    """Corners that fill columns from top to bottom, and the size of the whole."""
    rooms = -(-np.array(shapes) // pitch) * pitch + pitch
    corners, top, left, right = [], 0, 0, 0
    for height, width in rooms:
        if top + height > rooms[:, 0].max():
            top, left = 0, right
        corners.append((top, left))
        top, right = top + height, max(right, left + width)
    return np.array(corners, np.int32), (rooms[:, 0].max() - pitch, right - pitch)
