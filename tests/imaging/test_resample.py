import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from texsynth.imaging.resample import Taps, apply_taps, blur, resize
from texsynth.imaging.warp import mapped_grid, marked_at, sample

sides = st.integers(1, 40)


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@given(sides, sides, sides, sides, st.sampled_from(["mirror", "wrap"]))
def test_transposed_taps_are_the_adjoint(height, width, new_height, new_width, edge):
    down, across = Taps.resizing(height, new_height, edge), Taps.resizing(width, new_width, edge)
    x, y = noise(height, width, 2), noise(new_height, new_width, 2)
    back = apply_taps(y, down.transposed(), across.transposed())
    np.testing.assert_allclose(np.vdot(apply_taps(x, down, across), y), np.vdot(x, back), rtol=1e-4)


def test_resize_matches_pillow_away_from_the_frame():
    image = noise(60, 80)
    for shape in [(20, 31), (150, 170)]:
        expected = np.asarray(Image.fromarray(image).resize(shape[::-1], Image.BICUBIC))
        np.testing.assert_allclose(
            resize(image, shape)[6:-6, 6:-6], expected[6:-6, 6:-6], atol=1e-5
        )


@given(sides, sides)
def test_blur_matches_scipy(height, width):
    image = noise(height, width, 3)
    expected = ndimage.gaussian_filter(image, (2, 2, 0), truncate=3)
    np.testing.assert_allclose(blur(image, 2), expected, atol=1e-5)


def test_sampling_reproduces_a_quadratic():
    def surface(rows, columns):
        return rows * rows / 50 + rows * columns / 30 - columns

    homography = np.array([[0.9, 0.1, 3.3], [-0.05, 1.1, 4.6], [1e-3, 2e-3, 1]])
    points = mapped_grid(homography, (20, 20))
    values = sample(surface(*np.mgrid[:40, :40]), *points)
    np.testing.assert_allclose(values, surface(*points), atol=1e-4)


def test_a_mask_is_read_at_the_nearest_pixel_and_is_false_beyond_the_frame():
    mask, points = noise(7, 9) > 0.4, noise(2, 500) * 14 - 3
    expected = ndimage.map_coordinates(mask, points, order=0, mode="grid-constant")
    np.testing.assert_array_equal(marked_at(mask, *points), expected)
    assert not marked_at(mask | True, np.array([np.nan, np.inf, -1e30]), np.ones(3)).any()


def test_points_on_or_beyond_the_horizon_leave_the_picture():
    with np.errstate(all="raise"):
        points = mapped_grid(np.array([[1, 0, -9], [0, 1, -9], [-0.5, 0, 1]]), (6, 6))
    assert not marked_at(np.ones((99, 99), bool), *points)[2:].any()
