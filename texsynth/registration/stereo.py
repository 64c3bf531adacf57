"""Parallax that is too large or too abrupt for a flow, such as a column's before its wall."""

import cv2
import numpy as np
from scipy import ndimage

from texsynth.imaging.photometry import Exposure
from texsynth.imaging.pyramid import spread
from texsynth.imaging.resample import blur
from texsynth.registration.epipolar import LogPolar, parallax
from texsynth.registration.flow import as_bytes
from texsynth.registration.pair import Warp, looked_up, marked, through

_REACH = 0.25  # Of the picture's longer side, each way.
_BLOCK = 5
_SLOPE_COST, _JUMP_COST = 8, 64  # For each sample of a block.
_SPECKLE = 60  # Pixels; a smaller island of one depth is a mismatch.
_LENS_REACH, _LENS_BLUR = 2.0, 20.0  # Pixels: a lens bends epipolar lines a little, and slowly.


def stereo_warp(start: Warp, epipole: np.ndarray, exposure: Exposure) -> tuple[Warp, np.ndarray]:
    """Semi-global matching in colour (Hirschmüller 2008), and where it found a match."""
    pair = start.pair
    reach = int(_REACH * max(pair.shape))
    polar = LogPolar.about(epipole, pair.shape, reach)
    sideways = parallax(epipole, pair.indices, start.flow)[1]
    slight = start.agreed & (np.abs(sideways).max(axis=2) < _LENS_REACH)
    sideways = blur(spread(sideways, slight[..., None]), _LENS_BLUR)
    points = polar.points()
    theirs = pair.seen(through(start.homography, points + looked_up(sideways, points)))
    fixed, moving = (
        pair.standardised(pixels) * real[..., None]
        for pixels, real in (
            (looked_up(pair.fixed.pixels, points), marked(pair.known, points)),
            (exposure(theirs.pixels), theirs.known),
        )
    )
    cells = polar.cells(pair.indices).round().astype(int).clip(0, np.subtract(polar.shape, 1))
    columns = _disparities(fixed, moving, reach)[cells[..., 0], cells[..., 1]]
    found = np.isfinite(columns) & pair.known
    if not found.any():
        return start, found
    nearest = ndimage.distance_transform_edt(~found, return_distances=False, return_indices=True)
    columns = cv2.medianBlur(columns[*nearest], 5)
    return start.with_flow(polar.flow(pair.indices, columns) + sideways), found


def _disparities(fixed: np.ndarray, moving: np.ndarray, reach: int) -> np.ndarray:
    """Columns from each pixel of one picture to its match in the other; NaN where it has none."""
    samples = _BLOCK**2 * fixed.shape[2]
    matcher = cv2.StereoSGBM.create(
        minDisparity=-reach,
        numDisparities=max(reach // 8, 1) * 16,  # OpenCV wants a multiple of 16.
        blockSize=_BLOCK,
        P1=_SLOPE_COST * samples,
        P2=_JUMP_COST * samples,
        disp12MaxDiff=reach,  # No left-right check: the hole would fail its rim.
        preFilterCap=63,
        uniquenessRatio=5,
        speckleWindowSize=_SPECKLE,
        speckleRange=2,
    )
    sixteenths = matcher.compute(as_bytes(fixed), as_bytes(moving))
    return np.where(sixteenths < -16 * reach, np.float32(np.nan), sixteenths / np.float32(-16))
