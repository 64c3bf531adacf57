"""The camera that best explains a photograph's vanishing points, by robust least squares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import OptimizeResult, least_squares
from scipy.spatial.transform import Rotation

from texsynth.facade.vanishing import Segments
from texsynth.imaging.lens import FILM_RADIUS, Lens

# What is believed beforehand, each with its σ. The lines decide wherever they can.
_USUAL_FOCAL, _USUAL_SPREAD = 32.0, 0.2  # Millimetres on film, and the σ of its logarithm.
_STATED_SPREAD = 0.01  # EXIF rounds to whole millimetres.
_OFF_CENTRE = 0.01  # Half diagonals, from the picture's centre to the lens's axis.
_OFF_SQUARE = np.radians(2)  # Of a building's corner.
_LENS_SPREAD = 0.05
_SHARED_ERROR = 3.0  # Neighbouring segments err together, so each counts as this much less sure.
_CRISPEST = 0.2  # The least scatter of segments that is believed, in their σ.
_LONG = 50  # Pixels, from which a segment counts in full.
_CLEAR, _ENOUGH = 2.0, 80  # Distortion is believed from so many σ, and of so many segments.
_VISIBLE_DISTORTION = 0.012  # Less is as likely to be the wall's own, and bows an edge by 0.2%.


@dataclass(frozen=True, eq=False)
class Camera:
    lens: Lens
    focal: float  # In half diagonals, as is the principal point.
    principal: np.ndarray
    rotation: np.ndarray  # Its columns: down the wall, along it, and through it.
    turns: np.ndarray  # The angles from that wall to the others.

    @property
    def intrinsics(self) -> np.ndarray:
        return np.column_stack([np.eye(3, 2) * self.focal, [*self.principal, 1]])

    @property
    def vanishing_points(self) -> np.ndarray:
        """The zenith, then one for each wall."""
        turns = np.r_[0, self.turns]
        level = np.column_stack([0 * turns, np.cos(turns), np.sin(turns)])
        return np.vstack([[1, 0, 0], level]) @ (self.intrinsics @ self.rotation).T

    def facing(self, point: np.ndarray) -> np.ndarray:
        """The homography from the wall to ideal points, upright and unmirrored about that one."""
        down, along, _ = self.rotation.T
        down = down * np.sign(down[0])
        through = np.cross(down, along)
        side = np.sign(through @ np.linalg.solve(self.intrinsics, [*point, 1]))
        return self.intrinsics @ np.column_stack([down, side * along, side * through])

    @classmethod
    def through(cls, lens: Lens, points: Sequence[np.ndarray], focal_length: float | None) -> Self:
        """A first guess, from the zenith and each wall's vanishing point."""
        focal = (focal_length or _USUAL_FOCAL) / FILM_RADIUS
        down, *level = np.multiply(points, (1, 1, focal))
        through = np.cross(down, level[0])
        rotation = np.column_stack([down, np.cross(through, down), through])
        rotation /= np.linalg.norm(rotation, axis=0)
        _, along, across = (np.reshape(level[1:], (-1, 3)) @ rotation).T
        return cls(lens, focal, np.zeros(2), rotation, np.arctan2(across, along))


def calibrated(
    points: Sequence[np.ndarray], families: Sequence[Segments], focal_length: float | None
) -> Camera:
    """Fit to the segments of the zenith and of each wall, which meet near these `points`."""
    segments = replace(families[0], ends=np.concatenate([each.ends for each in families]))
    owners = np.repeat(np.arange(len(families)), [len(each.ends) for each in families])
    start = Camera.through(segments.lens, points, focal_length)

    def camera_of(values: np.ndarray) -> Camera:
        return Camera(
            replace(start.lens, distortion=float(values[0])),
            start.focal * np.exp(values[1].clip(-2, 3)),
            values[2:4],
            Rotation.from_rotvec(values[4:7]).as_matrix() @ start.rotation,
            start.turns + values[7:],
        )

    # Crisp lines should outweigh what is believed beforehand, and ragged ones should not.
    scatter = max(np.median(np.abs(segments.misses(np.array(points)[owners]))), _CRISPEST)

    # Rounded corners turn short segments all the same way, which no number of them averages out.
    weights = np.minimum(segments.lengths / (_LONG * segments.pixel), 1) / _SHARED_ERROR

    def residuals(values: np.ndarray, lens_spread: float) -> np.ndarray:
        camera = camera_of(values)
        misses = replace(segments, lens=camera.lens).misses(camera.vanishing_points[owners])
        return np.r_[
            _cauchy(misses) * weights / scatter,
            values[0] / lens_spread,
            # A crop keeps its EXIF and moves the centre, and a corner may be far from square.
            3 * _cauchy(values[1] / _STATED_SPREAD / 3) if focal_length else 0,
            values[1] / _USUAL_SPREAD,
            _cauchy(camera.principal / _OFF_CENTRE),
            _cauchy(np.cos(camera.turns) / _OFF_SQUARE),
        ]

    def fitted(values: np.ndarray, lens_spread: float) -> OptimizeResult:
        return least_squares(residuals, values, method="lm", ftol=1e-4, args=(lens_spread,))

    fit = fitted(np.r_[start.lens.distortion, np.zeros(6 + len(start.turns))], _LENS_SPREAD)
    spread = np.sqrt(np.linalg.pinv(fit.jac.T @ fit.jac)[0, 0])
    if len(owners) >= _ENOUGH and abs(fit.x[0]) > max(_VISIBLE_DISTORTION, _CLEAR * spread):
        return camera_of(fit.x)
    return camera_of(np.r_[0, fitted(np.r_[0, fit.x[1:]], 1e-6).x[1:]])


def _cauchy(errors: np.ndarray) -> np.ndarray:
    """Residuals whose squares add up to Cauchy's loss."""
    return np.copysign(np.sqrt(np.log1p(errors * errors)), errors)
