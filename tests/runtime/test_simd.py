import numba
import numpy as np
import pytest

from texsynth.runtime.simd import load, splat, store, total, transpose


def combine(values, start, result):
    mixed = load(values, start) * splat(2) - load(values, 0) + splat(0.5)
    store(result, 1, mixed)
    return total(mixed)


def test_lanes_compute_as_numpy_does():
    values, result = np.arange(12, dtype=np.float32) ** 2, np.zeros(10, np.float32)
    expected = values[3:11] * 2 - values[:8] + 0.5
    assert numba.njit(combine)(values, 3, result) == expected.sum()
    np.testing.assert_array_equal(result, [0, *expected, 0])


def test_bounds_checks_cover_the_last_lane():
    with pytest.raises(IndexError):
        numba.njit(combine, boundscheck=True)(np.ones(12, np.float32), 5, np.ones(10, np.float32))


def test_a_square_is_transposed_to_its_mirrored_place():
    source = np.arange(12 * 11, dtype=np.float32).reshape(12, 11)
    result, expected = np.zeros((2, 10, 13), np.float32)
    numba.njit(lambda a, b: transpose(a, 3, 1, b))(source, result)
    expected[1:9, 3:11] = source[3:11, 1:9].T
    np.testing.assert_array_equal(result, expected)
