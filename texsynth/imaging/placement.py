"""Another picture as seen from the target: a homography, and a flow for what is not flat."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from texsynth.imaging.raster import Piece, Raster
from texsynth.imaging.warp import sample, transform

Box = tuple[range, range]  # Rows and columns.

_MAX_STRETCH = 3.0  # Towards the horizon a picture is stretched too thin to be of use.


def corners_of(box: Box) -> np.ndarray:
    """The box's four corners, as points."""
    rows, columns = ((span.start, span.stop) for span in box)
    return np.array([(row, column) for row in rows for column in columns], float)


@dataclass(frozen=True, eq=False)
class Placement:
    """The target's point p shows what `picture` has at `homography`·(p + flow(p)).

    Attributes
    ----------
    flow
        (h, w, 2) in target pixels, on a grid that `flow_grid` maps to the target.
    likeness
        How well the two agree where they overlap, up to 1; 0 for a picture that was not found
        in the target and is only scaled to suit it.
    """

    picture: Raster
    homography: np.ndarray
    likeness: float = 0.0
    flow: np.ndarray | None = None
    flow_grid: np.ndarray | None = None

    def moved(self, homography: np.ndarray) -> Self:
        """With the target's points first sent through `homography`."""
        return replace(self, homography=self.homography @ homography)

    def points(self, at: np.ndarray) -> np.ndarray:
        """Where the target's (..., 2) points lie in the picture."""
        if self.flow is not None and self.flow_grid is not None:
            cells = transform(np.linalg.inv(self.flow_grid), at)
            at = at + sample(self.flow, cells[..., 0], cells[..., 1])
        return transform(self.homography, at)

    def target_points(self, at: np.ndarray) -> np.ndarray:
        """The inverse of `points`, by fixed-point iteration on the flow."""
        inverse = np.linalg.inv(self.homography)
        found = flat = transform(inverse, at)
        for _ in range(0 if self.flow is None else 2):
            found = found + flat - transform(inverse, self.points(found))
        return found

    def scale_at(self, point: np.ndarray) -> float:
        """Pixels of the picture along the side of a target pixel."""
        depth = abs(self.homography[2] @ [*point, 1]) + 1e-12
        return float(np.sqrt(abs(np.linalg.det(self.homography)) / depth**3))

    def box(self, within: tuple[int, ...] | None = None) -> Box:
        """The target's pixels around the picture, optionally only those of a frame `within`."""
        sides = (np.linspace(-0.5, side - 0.5, 9) for side in self.picture.shape)
        points = np.stack([*np.meshgrid(*sides), np.ones((9, 9))], axis=-1).reshape(-1, 3)
        mapped = points @ np.linalg.inv(self.homography).T
        mapped = mapped[mapped[:, 2] / mapped[len(mapped) // 2, 2] > 1 / _MAX_STRETCH]
        at = mapped[:, :2] / mapped[:, 2:]
        first, last = np.floor(at.min(axis=0) + 0.51), np.ceil(at.max(axis=0) + 0.49)
        if within is not None:
            first, last = np.maximum(first, 0), np.minimum(last, within[:2])
        return range(int(first[0]), int(last[0])), range(int(first[1]), int(last[1]))

    def read(self, box: Box, zoom: float, channels: int) -> Piece:
        """The picture over a box of the target, with `zoom` pixels to each of the target's."""
        rows, columns = (
            span.start + (np.arange(max(round(len(span) * zoom), 1)) + 0.5) / zoom - 0.5
            for span in box
        )
        matrix = self.homography / self.homography[2, 2]
        if self.flow is None and not matrix[[0, 1, 2, 2], [1, 0, 0, 1]].any():
            down, across = matrix[0, 0] * rows + matrix[0, 2], matrix[1, 1] * columns + matrix[1, 2]
            return self.picture.on_grid(down, across, channels)
        at = self.points(np.stack(np.meshgrid(rows, columns, indexing="ij"), axis=-1))
        step = self.scale_at(np.array([rows.mean(), columns.mean()])) / zoom
        return self.picture.at(at[..., 0], at[..., 1], step, channels)
