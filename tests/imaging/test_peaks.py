import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from texsynth.imaging.peaks import modes, subpixel_peak


def test_the_top_of_a_paraboloid_is_found_exactly():
    rows, columns = np.indices((9, 12))
    values = -((rows - 3.3) ** 2) - 2 * (columns - 7.6) ** 2
    np.testing.assert_allclose(subpixel_peak(values), (3.3, 7.6))


def test_a_lesser_peak_can_be_asked_for_and_one_on_the_frame_stays_there():
    values = np.array([9.0, 1, 0, 3, 3, 0])
    assert subpixel_peak(values, [3]) == 3.5
    assert subpixel_peak(values) == 0


@given(st.integers(0, 99))
def test_modes_are_the_maxima_of_the_blurred_histogram(seed):
    rng = np.random.default_rng(seed)
    points, weights = rng.integers(-20, 20, (60, 2)), rng.random(60)
    counts = np.zeros((44, 44))
    np.add.at(counts, tuple(points.T + 22), weights)
    density = ndimage.convolve(counts, np.outer((1, 2, 1), (1, 2, 1))) * (counts > 0)
    peaks = np.argwhere((density == ndimage.maximum_filter(density, 3)) & (counts > 0))
    expected = peaks[np.argsort(-density[*peaks.T])[:5]] - 22
    assert np.array_equal(modes(points, weights, 5), expected)
