import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from texsynth.imaging.decoded import Picture
from texsynth.search.atlas import Atlas
from texsynth.search.field import NOWHERE, Grid
from texsynth.search.ranking import Metric, Ranker, Target


def plain_error(query, match, weights, metric):
    weights = (weights / weights.sum())[..., None]
    query_mean, match_mean = (query * weights).sum((0, 1)), (match * weights).sum((0, 1))
    query, match, floor = query - query_mean, match - match_mean, metric.low_contrast**2
    gain = ((weights * query * match).sum() + floor) / ((weights * match**2).sum() + floor)
    gain = np.clip(gain, 1 / metric.max_gain, metric.max_gain)
    shift = metric.mean_weight * ((query_mean - match_mean) ** 2).sum()
    return ((weights * (query - gain * match) ** 2).sum() + shift) / query.shape[2]


@given(st.integers(2, 5), st.integers(1, 3), st.integers(1, 4), st.floats(0, 1), st.floats(1, 3))
def test_ranking_agrees_with_brute_force(size, step, channels, mean_weight, max_gain):
    rng = np.random.default_rng(size)
    source, guide = rng.random((2, 24, 24, channels), np.float32)
    weights = rng.random((24, 24))
    metric = Metric(size, step, mean_weight, max_gain)
    ranker = Ranker(Atlas.of([Picture(source, np.ones((24, 24), bool))]), metric)
    grid, everywhere = Grid.over(guide.shape, size, 9), np.argwhere(ranker.allowed)
    candidates = np.tile(everywhere, (len(grid.origins), 2, 1))
    field = ranker.rank(Target(guide, grid, weights), candidates, keep=3)
    for (top, left), errors in zip(grid.origins, field.errors, strict=True):
        window = np.s_[top : top + size, left : left + size]
        expected = [
            plain_error(
                guide[window], source[y::step, x::step][:size, :size], weights[window], metric
            )
            for y, x in everywhere
        ]
        np.testing.assert_allclose(errors, np.sort(expected)[:3], rtol=2e-3, atol=1e-6)


def test_no_match_touches_an_unusable_pixel_or_straddles_two_exemplars():
    picture, usable = np.zeros((6, 6, 1), np.float32), np.ones((6, 6), bool)
    usable[0, 0] = False
    exemplars = [Picture(picture, usable), Picture(picture[:, ::-1], usable[:, ::-1])]
    ranker = Ranker(Atlas.of(exemplars), Metric(4))
    candidates = np.array([[(0, 0), (1, 4), (-1, 2), (3, 0), (0, 9), (0, 7), (1, 0)]])
    field = ranker.rank(Target(picture[:4, :4], Grid.over((4, 4), 4, 1)), candidates, keep=3)
    assert field.matches.tolist() == [[[0, 7], [1, 0], [NOWHERE, NOWHERE]]]


def test_an_infinite_penalty_rules_out_even_a_perfect_match():
    picture = np.random.default_rng(0).random((8, 8, 1), np.float32)
    ranker = Ranker(Atlas.of([Picture(picture, np.ones((8, 8), bool))]), Metric(4))
    target, candidates = Target(picture[:4, :4], Grid.over((4, 4), 4, 1)), [[(0, 0), (4, 4)]]
    field = ranker.rank(target, np.array(candidates), 2, np.array([[np.inf, 1]]))
    assert field.matches.tolist() == [[[4, 4], [NOWHERE, NOWHERE]]]
