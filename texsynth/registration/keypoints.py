"""Keypoints that two photographs share: SIFT (Lowe 2004), compared as RootSIFT."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import grid_map, to_opencv, transform, translation
from texsynth.runtime.threads import in_bands

_MOST = 5000  # Matching costs the square of this.
_PIXELS_EACH = 200  # A closer look may find more, or a small part would have too few.
_CONTRAST = 0.015  # Below Lowe's 0.04: stains on plaster are what tells one bay from the next.
_MOST_ENLARGED = 2.0  # A small picture is enlarged to show its finest keypoints.
_RATIO = 0.85  # Of the nearest descriptor's distance to the next one's.
_TILT = 2.0  # Foreshortening at 60°.
_BAND = 512  # Rows of the table of similarities that are held at once.


@dataclass(frozen=True, eq=False)
class Keypoints:
    """(n, 2) points of a picture and their unit descriptors, found on pixels `step` wide."""

    points: np.ndarray
    descriptors: np.ndarray
    step: float

    @classmethod
    def of(cls, picture: Raster, pixels: float, tilt_angle: float | None = None) -> Self:
        """On a copy of about so many `pixels`.

        With a `tilt_angle`, the copy is first foreshortened in that direction, as a camera far to
        one side would see it (Morel and Yu 2009).
        """
        step = max(float(np.sqrt(picture.known.size / pixels)), 1 / _MOST_ENLARGED)
        copy = picture.reduced(step, picture.box, 1)
        grey, known = copy.grey, copy.known
        image, mask, to_picture = _as_bytes(grey, known), known.astype(np.uint8), np.eye(3)
        if tilt_angle is not None:
            image, mask, to_picture = _tilted(image, mask, tilt_angle)
        most = max(_MOST, grey.size // _PIXELS_EACH)
        sift = cv2.SIFT.create(most, contrastThreshold=_CONTRAST, enable_precise_upscale=True)
        found, descriptors = sift.detectAndCompute(image, mask)
        if not found:
            return cls(np.zeros((0, 2)), np.zeros((0, 128), np.float32), step)
        points = np.array([keypoint.pt[::-1] for keypoint in found])
        roots = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-9))
        return cls(transform(grid_map((step, step)) @ to_picture, points), roots, step)

    @property
    def precision(self) -> float:
        """Pixels by which two keypoints of one feature may miss each other."""
        return max(2 * self.step, 1.5)


def matched(target: Keypoints, copies: Sequence[Keypoints]) -> np.ndarray:
    """(n, 2, 2) pairs of points, in the target and in the source, whose copies these are."""
    pairs = [np.zeros((0, 2, 2))]
    for source in copies:
        if min(len(target.points), len(source.points)) > 1:
            mine, theirs = _distinct_matches(target.descriptors, source.descriptors)
            pairs.append(np.stack([target.points[mine], source.points[theirs]], axis=1))
    return np.unique(np.concatenate(pairs), axis=0)  # A keypoint may come in two orientations.


def _distinct_matches(mine: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lowe's ratio test. A matrix product is several times as fast as OpenCV's matcher."""

    def nearest_two(start: int, stop: int) -> np.ndarray:
        cosines, rows = mine[start:stop] @ theirs.T, np.arange(stop - start)
        best = cosines.argmax(axis=1)
        first = cosines[rows, best]
        cosines[rows, best] = 0
        return np.where(1 - first < _RATIO**2 * (1 - cosines.max(axis=1)), best, -1)

    best = np.concatenate(in_bands(nearest_two, len(mine), _BAND))
    return np.flatnonzero(best >= 0), best[best >= 0]


def _as_bytes(grey: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Stretched over the range, so that exposure does not matter."""
    dark, light = np.quantile(grey[known][::7], (0.01, 0.99)) if known.any() else (0, 1)
    return np.clip((grey - dark) * (255 / max(light - dark, 1e-6)), 0, 255).astype(np.uint8)


def _tilted(
    image: np.ndarray, mask: np.ndarray, angle: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The picture and its mask turned and squeezed, and the map back from there."""
    cosine, sine = np.cos(angle), np.sin(angle)
    turn = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
    corners = transform(turn, np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * image.shape)
    turn = translation(*-corners.min(axis=0)) @ turn
    height, width = np.ceil(np.ptp(corners, axis=0)).astype(int)
    narrow = max(round(width / _TILT), 1)
    image, mask = (
        cv2.resize(
            cv2.warpAffine(layer, to_opencv(turn)[:2], (width, height), borderMode=border),
            (narrow, height),
            interpolation=cv2.INTER_AREA,
        )
        for layer, border in ((image, cv2.BORDER_REPLICATE), (mask, cv2.BORDER_CONSTANT))
    )
    return image, mask, np.linalg.inv(turn) @ grid_map((1, width / narrow))
