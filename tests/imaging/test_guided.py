import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texsynth.imaging.guided import guided


def test_a_pixel_gets_the_mean_of_the_ridge_fits_that_cover_it():
    guide, values = np.split(np.random.default_rng(0).random((5, 5, 5), np.float32), [3], axis=2)
    fits = []
    for window in sliding_window_view(np.dstack([guide, values]), (3, 3), (0, 1)).reshape(9, 5, 9):
        mean = window.mean(axis=1)
        x, y = np.split(window.T - mean, [3], axis=1)
        slopes = np.linalg.solve(x.T @ x / 9 + 0.01 * np.eye(3), x.T @ y / 9)
        fits.append((guide[2, 2] - mean[:3]) @ slopes + mean[3:])
    assert np.allclose(guided(values, guide, 1, 0.01)[2, 2], np.mean(fits, axis=0), atol=1e-4)
