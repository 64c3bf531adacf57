"""The guided filter (He, Sun and Tang, "Guided image filtering", ECCV 2010)."""

import cv2
import numpy as np

from texsynth.runtime.threads import parallel_map


def guided(values: np.ndarray, guide: np.ndarray, radius: int, noise: float) -> np.ndarray:
    """(H, W, C) `values`, smoothed so that their edges move onto those of an RGB `guide`.

    In each window they are fitted as a linear function of the guide, whose variation counts for
    little below the variance `noise`. Each pixel gets the mean of the fits that cover it.
    """

    def mean(plane: np.ndarray) -> np.ndarray:
        return cv2.blur(plane, (2 * radius + 1,) * 2)

    def centred_products(plane: np.ndarray, centre: np.ndarray) -> np.ndarray:
        return np.array([mean(each * plane) for each in colours]) - centres * centre

    colours = np.ascontiguousarray(np.moveaxis(guide, 2, 0))
    centres = np.array([mean(each) for each in colours])
    rows = np.array(list(map(centred_products, colours, centres)), float)
    rows += noise * np.eye(3)[..., None, None]
    # By cofactors, since LAPACK takes ten times as long over so many 3×3 matrices.
    cofactors = np.array([np.cross(rows[n - 2], rows[n - 1], axis=0) for n in range(3)])
    inverse = (cofactors / (cofactors[0] * rows[0]).sum(axis=0)).astype(np.float32)

    def filtered(plane: np.ndarray) -> np.ndarray:
        centre = mean(plane)
        slopes = (inverse * centred_products(plane, centre)).sum(axis=1)
        offset = mean(centre - (slopes * centres).sum(axis=0))
        return offset + (np.array([mean(each) for each in slopes]) * colours).sum(axis=0)

    return np.dstack(parallel_map(filtered, np.ascontiguousarray(np.moveaxis(values, 2, 0))))
