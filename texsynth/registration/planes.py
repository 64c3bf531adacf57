"""The planes that matched points lie on, each as a homography from the target to the source."""

import cv2
import numpy as np

from texsynth.imaging.warp import jacobians, transform

_MIN_INLIERS = 10  # Chance gives up to about eight.
_MAX_TILT = 5.0  # Foreshortening past which a photograph shows nothing of a wall.
_MOSTLY = 0.9  # A few inliers lie near the horizon, where anything fits.
_TRIALS = 5000  # Finds a plane with a sixth of the matches 98 times in 100.


def planes_in(pairs: np.ndarray, tolerance: float, most: int) -> list[np.ndarray]:
    """Sequential RANSAC on (n, 2, 2) pairs; `tolerance` is in the target's pixels."""
    planes = []
    for _ in range(most):
        if len(pairs) < _MIN_INLIERS:
            break
        here, there = pairs[:, 0], pairs[:, 1]
        back, _ = cv2.findHomography(there, here, cv2.USAC_MAGSAC, tolerance, maxIters=_TRIALS)
        if back is None or np.linalg.matrix_rank(back) < 3:
            break
        inliers = np.linalg.norm(transform(back, there) - here, axis=1) < tolerance
        enough = len(np.unique(there[inliers], axis=0)) >= _MIN_INLIERS
        if enough and (plane := _possible(np.linalg.inv(back), here[inliers])) is not None:
            planes.append(plane)
        pairs = pairs[~inliers]
    return planes


def plane_through(pairs: np.ndarray) -> np.ndarray | None:
    """The least-squares homography, or None if no wall could give these pairs."""
    if min(np.linalg.matrix_rank(side - side[0], tol=1) for side in pairs.transpose(1, 0, 2)) < 2:
        return None
    homography, _ = cv2.findHomography(pairs[:, 0], pairs[:, 1])
    return None if homography is None else _possible(homography, pairs[:, 0])


def _possible(homography: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    """Scaled to a positive depth at `points`; None if it shows them mirrored or edge on."""
    with np.errstate(all="ignore"):
        homography = homography / np.median(points @ homography[2, :2] + homography[2, 2])
        slopes = np.nan_to_num(jacobians(homography, points), posinf=0, neginf=0)
    long, short = np.linalg.svd(slopes, compute_uv=False).T
    possible = (np.linalg.det(slopes) > 0) & (long < _MAX_TILT * short)
    return homography if possible.mean() > _MOSTLY else None
