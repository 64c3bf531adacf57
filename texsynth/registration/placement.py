"""Another picture as seen from the target: a homography, and a flow for what is not flat."""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import marked_at, sample, transform

_MAX_STRETCH = 3.0  # Towards the horizon a picture is stretched too thin to be of use.


@dataclass(frozen=True, eq=False)
class Placement:
    """The target's point p shows what `picture` has at `homography`·(p + flow(p)).

    Attributes
    ----------
    ncc
        How well the two agree where they overlap, up to 1; 0 for a picture that was not found
        in the target and is only scaled to suit it.
    step
        The side of the pixels on which they were compared, in the target's.
    flow
        (h, w, 2) in target pixels, on a grid that `flow_grid` maps to the target.
    planes
        The homographies of further planes, such as a side wall, which the flow follows too.
    epipole
        The target's homogeneous point to or from which whatever is off a plane seems to move.
        None if one plane explains it all.
    """

    picture: Raster
    homography: np.ndarray
    ncc: float = 0.0
    step: float = 1.0
    flow: np.ndarray | None = None
    flow_grid: np.ndarray | None = None
    planes: tuple[np.ndarray, ...] = ()
    epipole: np.ndarray | None = None

    def points(self, at: np.ndarray) -> np.ndarray:
        """Where the target's (..., 2) points lie in the picture."""
        return transform(self.homography, at if self.flow is None else at + self.flow_at(at))

    def flow_at(self, at: np.ndarray) -> np.ndarray:
        if self.flow is None or self.flow_grid is None:
            return np.zeros(at.shape, np.float32)
        cells = transform(np.linalg.inv(self.flow_grid), at)
        return sample(self.flow, cells[..., 0], cells[..., 1])

    def flat(self) -> "list[Placement]":
        """On each of its planes with no flow, the main one first."""
        return [Placement(self.picture, plane) for plane in (self.homography, *self.planes)]

    def share_of(self, shape: tuple[int, ...]) -> float:
        """How much of a target of `shape` the picture shows; never quite 0."""
        box = self.box(shape)
        down, across = np.linspace(box.start - 0.5, box.stop - 0.5, 129)[1::2].T
        at = self.points(np.stack(np.meshgrid(down, across), axis=-1))
        shown = marked_at(self.picture.known, at[..., 0], at[..., 1]).mean()
        return float(max(shown * box.area, 1) / (shape[0] * shape[1]))

    def scale_within(self, shape: tuple[int, ...]) -> float:
        """Its scale in the middle of what it shows of a target of `shape`."""
        return self.scale_at(self.box(shape).corners.mean(axis=0))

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
        usual = np.median(mapped[mapped[:, 2] > 0, 2]) if (mapped[:, 2] > 0).any() else np.inf
        mapped = mapped[mapped[:, 2] > usual / _MAX_STRETCH]
        if not len(mapped):
            return Box.of((0, 0))
        at = mapped[:, :2] / mapped[:, 2:]
        box = Box.between(np.floor(at.min(axis=0) + 0.51), np.ceil(at.max(axis=0) + 0.49))
        return box if within is None else box & Box.of(within)

    def read(self, box: Box, zoom: float, channels: int) -> Picture:
        """The picture over a box of the target, with `zoom` pixels to each of the target's."""
        rows, columns = (
            first + (np.arange(max(round(side * zoom), 1)) + 0.5) / zoom - 0.5
            for first, side in zip(box.start, box.shape, strict=True)
        )
        matrix = self.homography / self.homography[2, 2]
        if self.flow is None and not matrix[[0, 1, 2, 2], [1, 0, 0, 1]].any():
            down, across = matrix[0, 0] * rows + matrix[0, 2], matrix[1, 1] * columns + matrix[1, 2]
            return self.picture.on_grid(down, across, channels)
        at = self.points(np.stack(np.meshgrid(rows, columns, indexing="ij"), axis=-1))
        step = self.scale_at(np.array([rows.mean(), columns.mean()])) / zoom
        return self.picture.at(at[..., 0], at[..., 1], step, channels)
