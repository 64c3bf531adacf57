import numpy as np
import pytest
from scipy import ndimage

from texsynth import subwindow


@pytest.mark.parametrize("channel", range(6))
def test_gist_answers_to_the_direction_of_a_wave(channel):
    y, x = np.indices((48, 56))
    angle = np.radians(30 * channel)
    features = subwindow.gist(5 + np.cos(np.pi / 2 * (x * np.cos(angle) + y * np.sin(angle))))
    assert features.shape == (45, 53, 6)
    assert (features[10:-10, 10:-10].argmax(axis=2) == channel).all()
    assert features[20, 20, channel] == pytest.approx(16 / 2, rel=0.01)
    assert subwindow.covariance(features, subwindow.GIST_WINDOW).shape == (384, 384)


def test_gist_sums_over_cells(facade):
    single = subwindow.gist(facade[300:330, 400:440], cell=1)
    summed = subwindow.gist(facade[300:330, 400:440])
    np.testing.assert_allclose(summed[5, 9], single[5:9, 9:13].sum(axis=(0, 1)))


def test_gaussian_stack_agrees_with_scipy():
    image = np.random.default_rng(0).random((40, 50))
    sharp, _, soft = subwindow.gaussian_stack(image, 3)
    np.testing.assert_allclose(sharp, image, atol=1e-7)
    np.testing.assert_allclose(
        soft, ndimage.gaussian_filter(image, np.sqrt(2**2 - 0.25)), atol=1e-3
    )


def test_a_pixel_takes_the_mean_weight_of_the_windows_over_it():
    patches = np.random.default_rng(0).random((5, 6))
    sums, counts = np.zeros((2, 7, 10))
    for (row, column), weight in np.ndenumerate(patches):
        covered = np.s_[row : row + 3 : 2, column : column + 5 : 2]
        sums[covered] += weight
        counts[covered] += 1
    np.testing.assert_allclose(subwindow.pixel_weights(patches, (2, 3), step=2), sums / counts)
