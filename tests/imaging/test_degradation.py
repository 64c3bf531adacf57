import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from texsynth.imaging.degradation import Degradation, Sampling

degradations = st.builds(Degradation, st.integers(2, 8), st.floats(-0.08, 1), st.floats(0, 2))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


def test_a_crisp_pixel_is_pillows_bicubic_reduction():
    high = noise(96, 120)
    expected = np.asarray(Image.fromarray(high).resize((40, 32), Image.BICUBIC))
    low = Degradation(3, crispness=1).reduced(high)
    np.testing.assert_allclose(low[2:-2, 2:-2], expected[2:-2, 2:-2], atol=2e-3)


def test_spread_is_a_gaussian_before_a_plain_average():
    high = noise(96, 120)
    expected = ndimage.gaussian_filter(high, 2).reshape(24, 4, 30, 4).mean((1, 3))
    np.testing.assert_allclose(Degradation(4, spread=0.25).reduced(high), expected, atol=3e-3)


@given(degradations)
def test_the_blurred_picture_holds_every_phase_of_the_reduced_one(degradation):
    high, zoom = noise(160, 160), degradation.zoom
    phase = degradation.blurred(high)[1::zoom, ::zoom][7:12]
    np.testing.assert_allclose(phase, degradation.reduced(high[1:])[7:12], atol=1e-5)


@given(degradations, st.integers(2, 30), st.integers(2, 30))
def test_a_warped_view_has_its_adjoint(degradation, height, width):
    points = noise(50, 2) * np.float32([height - 1.01, width - 1.01])
    view, x, y = Sampling.at(points, (height, width)), noise(height, width), noise(50) - 0.3
    back = degradation.blurred_adjoint(view.adjoint(y))
    np.testing.assert_allclose(view(degradation.blurred(x)) @ y, np.vdot(x, back), rtol=1e-3)
