"""A rectangle of pixels."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike


class Box(NamedTuple):
    """It indexes an array if it lies within the frame."""

    rows: slice
    columns: slice

    @classmethod
    def between(cls, start: ArrayLike, stop: ArrayLike) -> Self:
        """From one (row, column) up to another, or empty if that comes first."""
        ends = zip(np.broadcast_to(start, 2), np.broadcast_to(stop, 2), strict=True)
        return cls(*(slice(int(first), int(max(first, last))) for first, last in ends))

    @classmethod
    def of(cls, shape: tuple[int, ...]) -> Self:
        """A whole frame."""
        return cls(slice(0, shape[0]), slice(0, shape[1]))

    @classmethod
    def around(cls, mask: np.ndarray, margin: int = 0) -> Self:
        """The true pixels, with a `margin` as far as the frame."""
        rows = np.flatnonzero(mask.any(axis=1))
        columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
        tight = cls.between((rows[0], columns[0]), (rows[-1] + 1, columns[-1] + 1))
        return tight.grown(margin) & cls.of(mask.shape)

    @property
    def start(self) -> np.ndarray:
        return np.array([self.rows.start, self.columns.start])

    @property
    def stop(self) -> np.ndarray:
        return np.array([self.rows.stop, self.columns.stop])

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    @property
    def area(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def corners(self) -> np.ndarray:
        """As (4, 2) points."""
        rows, columns = ((span.start, span.stop) for span in self)
        return np.array([(row, column) for row in rows for column in columns], float)

    @property
    def points(self) -> np.ndarray:
        """The (H, W, 2) row and column of each pixel."""
        return np.dstack(list(np.mgrid[self.rows, self.columns]))

    def grown(self, margin: ArrayLike) -> Self:
        return self.between(self.start - margin, self.stop + margin)

    def scaled(self, zoom: int) -> Self:
        return self.between(self.start * zoom, self.stop * zoom)

    def within(self, outer: "Box") -> Self:
        """As an index into what `outer` cuts out."""
        return self.between(self.start - outer.start, self.stop - outer.start)

    def __and__(self, other: "Box") -> Self:
        return self.between(np.maximum(self.start, other.start), np.minimum(self.stop, other.stop))

    def __or__(self, other: "Box") -> Self:
        return self.between(np.minimum(self.start, other.start), np.maximum(self.stop, other.stop))
