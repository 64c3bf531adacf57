import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from texsynth.imaging.morphology import all_in_window, dilate, distance_to


@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 12))
def test_dilation_and_windows_match_their_definitions(height, width, size):
    mask = np.random.default_rng(size).random((height, width)) < 0.02
    assert (dilate(mask, size) == ndimage.maximum_filter(mask, 2 * size + 1, mode="constant")).all()
    for (y, x), fits in np.ndenumerate(all_in_window(~mask, size + 1)):
        assert fits == ((~mask[y : y + size + 1, x : x + size + 1]).sum() == (size + 1) ** 2)


def test_growing_far_along_a_strip_needs_memory_in_proportion_to_its_pixels():
    mask = np.zeros((40, 40_000), bool)
    mask[5, 7] = True
    tracemalloc.start()
    grown, peak = dilate(mask, 30_000), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (grown == (np.arange(40_000) <= 30_007)).all()
    assert peak < 30 * mask.size


@given(st.integers(1, 30), st.integers(1, 30))
def test_distances_match_scipy(height, width):
    mask = np.random.default_rng(height).random((height, width)) < 0.05
    mask[0, -1] = True
    assert (distance_to(mask) == ndimage.distance_transform_cdt(~mask, "taxicab")).all()
