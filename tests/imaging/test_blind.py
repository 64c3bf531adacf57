import numpy as np
import pytest
from scipy import ndimage

from texsynth.imaging.blind import guess_degradation, is_smooth
from texsynth.imaging.raster import Raster


def raster(image):
    return Raster.of(image, np.ones(image.shape[:2], bool), "the picture")


@pytest.mark.parametrize("noise", [0, 3])
def test_a_busy_texture_is_not_taken_for_noise(noise):
    rng = np.random.default_rng(0)
    wall = rng.uniform(20, 230, (96, 96, 1)) + np.array([10, 0, -10])
    image = np.rint(wall + rng.normal(0, noise, wall.shape)).clip(0, 255).astype(np.uint8)
    guessed = 255 * guess_degradation(raster(image), 4).noise
    assert guessed == pytest.approx(0.67 * noise, abs=0.3)  # The share that reaches brightness.


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_one_small_step_makes_hills_rough(dtype, facade):
    hills = 100 + 50 * np.sin(np.arange(80) / 5) * np.cos(np.arange(60) / 7)[:, None]
    house = hills.copy()
    house[20:26, 30:36] += 8
    soft = ndimage.gaussian_filter(facade[300:360, 300:380, 1] / 1.0, 0.7)
    rasters = [raster(each.astype(dtype)) for each in (hills, house, soft)]
    assert [is_smooth(each, each.box) for each in rasters] == [True, False, False]
