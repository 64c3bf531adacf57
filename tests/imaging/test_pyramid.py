import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from texsynth.imaging.decoded import Picture
from texsynth.imaging.pyramid import double, halve, spread


@given(st.integers(1, 50), st.integers(1, 50), st.floats(0, 0.3))
def test_the_unknown_never_darkens_a_flat_picture(height, width, share):
    known = np.random.default_rng(height).random((height, width)) >= share
    known[0, 0] = True
    pixels = np.float32(0.6) * known[..., None]
    quarter = Picture(pixels, known).at(2)
    np.testing.assert_allclose(quarter.pixels[..., 0], 0.6 * quarter.known, atol=1e-5)
    np.testing.assert_allclose(spread(pixels, known[..., None]), 0.6, atol=1e-4)


def test_halving_and_doubling_leave_a_ramp_in_place():
    ramp = np.add.outer(np.arange(40), 2 * np.arange(30)).astype(np.float32)
    np.testing.assert_allclose(double(halve(ramp), ramp.shape)[4:-4, 4:-4], ramp[4:-4, 4:-4], 1e-5)
