import numpy as np

from texsynth.imaging.peaks import subpixel_peak


def test_the_top_of_a_paraboloid_is_found_exactly():
    rows, columns = np.indices((9, 12))
    values = -((rows - 3.3) ** 2) - 2 * (columns - 7.6) ** 2
    np.testing.assert_allclose(subpixel_peak(values), (3.3, 7.6))


def test_a_lesser_peak_can_be_asked_for_and_one_on_the_frame_stays_there():
    values = np.array([9.0, 1, 0, 3, 3, 0])
    assert subpixel_peak(values, [3]) == 3.5
    assert subpixel_peak(values) == 0
