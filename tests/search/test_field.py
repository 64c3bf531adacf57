import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from texsynth.search.field import SIDES, Field, Grid


@given(st.integers(6, 20), st.integers(1, 3), st.integers(1, 3), st.integers(1, 2))
def test_propagation_continues_each_neighbours_matches(side, reach, zoom, best):
    rng = np.random.default_rng(side)
    grid = Grid.over((side, 17), 4, 3, np.eye(side, 17, dtype=bool))
    matches = rng.integers(0, 99, (len(grid.origins), 3, 2), np.int32)
    found = Field(grid, matches, None, None, None, zoom).propagated(reach, best)
    numbers = {tuple(cell): n for n, cell in enumerate(np.argwhere(grid.active))}
    for cell, n in numbers.items():
        cells = np.clip(cell + reach * SIDES, 0, np.subtract(grid.active.shape, 1))
        others = [numbers.get(tuple(other), n) for other in cells]
        expected = [matches[m, :best] + zoom * (grid.origins[n] - grid.origins[m]) for m in others]
        np.testing.assert_array_equal(found[n], np.concatenate(expected))
