import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from texsynth.search.kdtree import KDTree


@given(st.integers(1, 700), st.integers(1, 9), st.integers(1, 6), st.booleans())
def test_visiting_every_leaf_is_exact(count, dimensions, neighbours, ties):
    points, queries = np.split(
        np.random.default_rng(count).normal(size=(count + 20, dimensions)).astype(np.float32),
        [count],
    )
    points = points.round() if ties else points
    tree = KDTree.build(points)
    found, distances = tree.query(queries, neighbours, leaves=len(tree.ids))
    squared, real = cdist(queries, points, "sqeuclidean"), min(count, neighbours)
    np.testing.assert_allclose(
        distances[:, :real], np.sort(squared)[:, :real], rtol=1e-4, atol=1e-6
    )
    claimed = np.take_along_axis(squared, found[:, :real], axis=1)
    np.testing.assert_allclose(claimed, distances[:, :real], rtol=1e-4, atol=1e-6)
    assert all(len(set(row)) == real for row in found[:, :real])
    assert (found[:, real:] == -1).all()


def test_a_few_leaves_find_most_nearest_neighbours():
    spectrum = 0.6 ** np.arange(12)
    cloud = (np.random.default_rng(0).normal(size=(20_300, 12)) * spectrum).astype(np.float32)
    points, queries = cloud[:20_000], cloud[20_000:]
    found, _ = KDTree.build(points).query(queries, 1, leaves=4)
    assert (found[:, 0] == cdist(queries, points).argmin(axis=1)).mean() > 0.8
