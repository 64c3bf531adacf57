import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from texsynth.imaging.decoded import Picture
from texsynth.search.atlas import Atlas
from texsynth.search.field import Grid
from texsynth.search.ranking import Metric, Ranker, Target
from texsynth.synthesis.lle import lle_weights


def atlas_of(guide, payload):
    return Atlas.of([Picture(guide, np.ones(guide.shape[:2], bool))], [payload])


@given(st.integers(2, 7), st.integers(1, 3), st.sampled_from([1, 3]), st.integers(1, 6))
def test_shares_solve_the_ridge_problem(size, step, channels, keep):
    random = np.random.default_rng(0)
    guide, low = (random.random((side, side, channels), np.float32) for side in (40, size))
    ranker = Ranker(atlas_of(guide, guide), Metric(size, step, 0.1, max_gain=2, taper=1))
    target = Target(low, Grid.over(low.shape, size, 1))
    field = ranker.rank(target, np.int32([[(i, 2 * i) for i in range(keep)]]), keep)
    windows = np.array([guide[y::step, x::step][:size, :size] for y, x in field.matches[0]])
    gaps = field.gains[0, :, None, None, None] * windows + field.biases[0, :, None, None] - low
    gram = np.einsum("ayxc,byxc,yx->ab", gaps, gaps, ranker.metric.sample_weights) / channels
    expected = np.linalg.solve(gram + np.diag(0.2 * field.errors[0]), np.ones(keep))
    shares = lle_weights(ranker, target, field, 0.2 * field.errors)
    np.testing.assert_allclose(shares[0], expected / expected.sum(), atol=1e-3)
