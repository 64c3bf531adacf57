import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from texsynth.search.field import Field, Grid
from texsynth.synthesis.vote import taper, vote


@given(st.integers(5, 45), st.integers(1, 5), st.integers(1, 3), st.integers(1, 4))
def test_vote_is_the_weighted_mean_of_the_matches(side, extent, zoom, channels):
    rng = np.random.default_rng(side)
    grid, size = Grid.over((side, 9), extent, (extent + 1) // 2), extent * zoom
    payload, count = rng.random((30, 30, channels), np.float32), len(grid.origins)
    matches = rng.integers(0, 31 - size, (count, 2, 2), np.int32)
    (weights, gains), biases = rng.random((2, count, 2)), rng.random((count, 2, channels))
    field, window = Field(grid, matches, weights, gains, biases, zoom), taper(size)
    total, cover = np.zeros((2, side * zoom, 9 * zoom, channels))
    for (n, k), weight in np.ndenumerate(weights):
        (y, x), (top, left) = matches[n, k], grid.origins[n] * zoom
        copied = gains[n, k] * payload[y : y + size, x : x + size] + biases[n, k]
        total[top : top + size, left : left + size] += weight * window[..., None] * copied
        cover[top : top + size, left : left + size] += weight * window[..., None]
    result = vote(field, payload, weights, window, gains=gains, biases=biases)
    np.testing.assert_allclose(result, total / cover, rtol=1e-4)
