from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from texsynth.facade.profiles import row_differences
from texsynth.facade.splices import by_count
from texsynth.facade.strips import Strips


@given(st.integers(0, 1000), st.integers(1, 4))
def test_no_other_floors_are_cheaper_to_drop(seed, fewer):
    clashes = np.random.default_rng(seed).random((7, 7))
    strips = Strips(np.arange(7) * 10, np.zeros(70), np.full((7, 7), 10), clashes, np.zeros(7))

    def cost(order):
        return sum(clashes[a, b] ** 3 for a, b in pairwise(order) if b != a + 1)

    choices = (np.flatnonzero([1, *kept, 1]) for kept in product((0, 1), repeat=5))
    orders = [each.tolist() for each in choices if len(each) == 7 - fewer]
    assert by_count(strips, -fewer) == min(orders, key=cost)


def test_equally_plain_floors_take_turns():
    clashes = 1 - 0.8 * np.eye(5)
    strips = Strips(np.arange(5) * 10, np.zeros(50), np.full((5, 5), 10), clashes, np.zeros(5))
    assert np.bincount(by_count(strips, 6)).tolist() == [1, 3, 3, 3, 1]


def test_rows_are_compared_where_both_are_known():
    rng = np.random.default_rng(0)
    pixels, known = rng.random((6, 20, 3)), rng.random((6, 20)) > 0.3
    expected = [
        [((pixels[a] - pixels[b]) ** 2).sum(axis=1)[known[a] & known[b]].mean() for b in range(6)]
        for a in range(6)
    ]
    np.testing.assert_allclose(row_differences(pixels, known), expected, atol=1e-12)
