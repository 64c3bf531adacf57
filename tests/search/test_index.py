import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist

from texsynth.imaging.decoded import Picture
from texsynth.search.atlas import Atlas
from texsynth.search.field import Grid
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Metric, Ranker, Target


@pytest.mark.parametrize("step", [1, 2])
def test_the_tree_proposes_matches_nearly_as_good_as_exhaustive_search(facade, step):
    source, guide = (np.float32(facade[y : y + 90, 300:400] / 255) for y in (300, 420))
    ranker = Ranker(Atlas.of([Picture(source, np.ones((90, 100), bool))]), Metric(6, step))
    target = Target(guide, Grid.over(guide.shape, 6, 2))  # So many that none decides.
    field = ranker.rank(target, PatchIndex.build(ranker, 16, 10_000).propose(target, 8, leaves=4))
    windows = sliding_window_view(source, (6 * step, 6 * step, 3))[:, :, 0, ::step, ::step]
    queries = [guide[y : y + 6, x : x + 6].ravel() for y, x in target.grid.origins]
    best = cdist(queries, windows.reshape(-1, 108), "sqeuclidean").min(axis=1) / 108
    assert (field.errors[:, 0] >= best * 0.999).all()
    assert field.errors.mean() < 1.2 * best.mean()
