import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from texsynth.facade.lattice import Lattice
from texsynth.imaging.decoded import Picture

ROWS, COLUMNS = np.indices((200, 200))


def lattice_of(grey):
    return Lattice.of([Picture(np.float32(grey)[..., None], np.ones(grey.shape, bool))], 1)


def noise(sigma, shape=ROWS.shape):
    values = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), sigma)
    return values / values.std()


def test_a_period_is_measured_over_many_repeats():
    lattice = lattice_of(((ROWS % 11.3 < 4) & (COLUMNS % 14.7 < 6)) + noise(1) / 5)
    np.testing.assert_allclose(lattice.periods, (11.3, 14.7), atol=0.025)
    assert lattice.gridded


def test_the_shortest_repeat_wins_over_a_slightly_better_multiple():
    shades = 1 + 0.2 * (ROWS // 20 % 2)
    lattice = lattice_of(((ROWS % 20 < 8) & (COLUMNS % 24 < 9)) * shades)
    np.testing.assert_allclose(lattice.periods, (20, 24), atol=0.1)


def test_a_chequerboard_repeats_along_the_axes_rather_than_its_diagonals():
    lattice = lattice_of((ROWS // 15 + COLUMNS // 12) % 2)
    np.testing.assert_allclose(lattice.vectors, [(30, 0), (0, 24)], atol=0.1)


@pytest.mark.parametrize("slope", [0, 0.03])
def test_courses_repeat_on_one_axis_and_are_no_grid(slope):
    lattice = lattice_of(np.cos((ROWS - slope * COLUMNS) * np.pi / 20) + noise(1) / 3)
    assert lattice.locked.tolist() == [True, False]
    np.testing.assert_allclose(lattice.vectors[1], (slope, 1), atol=0.005)
    assert not lattice.gridded


@pytest.mark.parametrize("grey", [data.gravel()[:200, :200] / 255, noise(5)])
def test_an_irregular_texture_has_no_lattice(grey):
    assert not lattice_of(grey).locked.any()
