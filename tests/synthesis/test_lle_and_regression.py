import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from texsynth.imaging.decoded import Picture
from texsynth.imaging.degradation import Degradation
from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.resample import resize
from texsynth.search.atlas import Atlas
from texsynth.search.field import Grid
from texsynth.search.ranking import Metric, Ranker, Target
from texsynth.synthesis.lle import lle_weights
from texsynth.synthesis.regression import SIDE, Regression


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


@given(st.integers(2, 8))
def test_the_regression_beats_bicubic_on_turned_content(facade, zoom):
    high, degradation = facade[300:660, 200:560, 1:2] / np.float32(255), Degradation(zoom, 0.1)
    atlas = atlas_of(degradation.blurred(high), high)
    origins = np.flatnonzero(all_in_window(atlas.usable, SIDE * zoom))[::7]
    regression = Regression.learn(atlas, origins, zoom, 0.001, 4, 0)
    truth = np.rot90(facade[400:, 600:, 1])[: 30 * zoom, : 30 * zoom] / np.float32(255)
    low, result = degradation.reduced(truth), np.zeros(truth.shape, np.float32)
    regression.add_enlarged(result, low, regression.classify(low))
    inner = np.s_[3 * zoom : -3 * zoom, 3 * zoom : -3 * zoom]
    ours, bicubic = (
        np.square(each - truth)[inner].mean() for each in (result, resize(low, truth.shape))
    )
    assert ours < 0.95 * bicubic
