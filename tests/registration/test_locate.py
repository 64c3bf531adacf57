import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

from texsynth.imaging.blind import guess_degradation
from texsynth.imaging.degradation import MIN_NOISE, Degradation
from texsynth.imaging.pictures import Encoding, colour_of, full_scale
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import grid_map, transform
from texsynth.registration.calibration import calibrate
from texsynth.registration.locate import Locator


def register(target, source, scales):
    return Locator(target, scales).place(source)


def raster(image):
    encoding = Encoding(image.dtype, 0, full_scale(image.dtype))
    return Raster(colour_of(image), np.ones(image.shape[:2], bool), encoding)


@pytest.fixture(scope="module")
def grey(facade):
    return facade[..., 1] / np.float32(255)


@pytest.fixture(scope="module")
def target(grey):
    return raster(Degradation(4).reduced(grey))


def misses(placed, to_source):
    """In target pixels, over the middle of the overlap."""
    at = placed.box().grown(-10).points.astype(float)
    return (
        np.linalg.norm(to_source(transform(grid_map((4, 4)), at)) - placed.points(at), axis=-1) / 4
    )


@pytest.mark.parametrize("scales", [(4, 4), None])
def test_a_crop_in_other_light_is_found_to_the_pixel(grey, target, scales):
    placed = register(target, raster(0.8 * grey[301:560, 203:600] ** 1.2), scales)
    assert misses(placed, lambda at: at - (301, 203)).max() < 1e-6


def test_a_turned_view_in_perspective_is_found(grey, target):
    to_photo = np.array([[1.1, 0.3, 120], [-0.25, 1.2, 330], [2e-4, 1e-4, 1]])
    at = transform(to_photo, np.stack(np.mgrid[:360, :400], axis=-1))
    source = ndimage.map_coordinates(grey, at.transpose(2, 0, 1))
    placed = register(target, raster(source), None)
    assert np.median(misses(placed, lambda at: transform(np.linalg.inv(to_photo), at))) < 0.1


def test_flow_follows_a_facade_that_is_not_flat(grey, target):
    def bulge(rows):
        return 9 * np.sin(rows / 60)

    rows, columns = np.mgrid[250:650, 300:700]
    source = ndimage.map_coordinates(grey, [rows, columns + bulge(rows)])
    placed = register(target, raster(source), (4, 4))

    def to_source(at):
        return np.stack([at[..., 0] - 250, at[..., 1] - bulge(at[..., 0]) - 300], axis=-1)

    assert np.median(misses(placed, to_source)) < 0.15


@pytest.mark.parametrize("scales", [(4, 4), None])
def test_the_right_one_of_many_like_windows_is_chosen(grey, scales):
    stains = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(640, 768)), 5)
    wall = (0.8 * np.tile(grey[400:528, 400:496], (5, 8)) + 0.1 + 0.8 * stains).clip(0, 1)
    placed = register(raster(Degradation(4).reduced(wall)), raster(wall[270:560, 310:620]), scales)
    assert misses(placed, lambda at: at - (270, 310)).max() < 0.1


@pytest.mark.parametrize("scales", [(4, 4), None])
def test_the_next_bays_are_not_taken_for_the_same_wall(grey, scales):
    stains = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(640, 1152)), 5)
    wall = (0.8 * np.tile(grey[400:528, 400:496], (5, 12)) + 0.1 + 0.8 * stains).clip(0, 1)
    left = raster(Degradation(4).reduced(wall[:, :576]))
    assert register(left, raster(wall[:, 576:]), scales) is None
    placed = register(left, raster(wall[:, 384:]), scales)
    assert misses(placed, lambda at: at - (0, 384)).max() < 0.1


def test_a_small_close_up_is_found_in_a_large_picture(grey):
    large = np.kron(np.random.default_rng(0).random((60, 80)), np.ones((40, 40))) / 2
    large[1000:1192, 2000:2256] = Degradation(4).reduced(grey)
    placed = register(raster(large), raster(np.rot90(grey)), None)
    assert np.abs(placed.points(np.array([1100.0, 2100.0])) - (621.5, 401.5)).max() < 2


@pytest.mark.parametrize("picture", [data.gravel(), np.zeros((200, 200)), np.eye(5)])
def test_an_unrelated_picture_is_not_found(target, picture):
    assert register(target, raster(picture), (4, 4)) is None


@pytest.mark.parametrize("truth", [Degradation(4, 0, 1, 0.002), Degradation(4, 0.3, 0, 0.01)])
def test_blur_noise_and_tone_are_measured_on_the_overlap(grey, truth):
    low = truth.reduced(grey)
    target = raster((low + np.random.default_rng(0).normal(0, truth.noise, low.shape)).clip(0, 1))
    true = grey[300:600, 200:700]
    source = 0.8 * true**1.15
    found = calibrate(target, register(target, raster(source), (4, 4)), 4)
    assert found.degradation.blur == pytest.approx(truth.blur, abs=0.03)
    assert found.degradation.noise == pytest.approx(truth.noise, abs=0.001)
    assert np.abs(found.tone(source) - true).mean() < 0.01


def test_blur_and_noise_are_judged_without_a_source(grey):
    sharp, soft = (Degradation(4, spread, 1).reduced(grey).clip(0, 1) for spread in (0, 0.45))
    file = io.BytesIO()
    Image.fromarray(np.uint8(sharp * 255)).save(file, "JPEG", quality=70)
    noisy = sharp + np.random.default_rng(0).normal(0, 4 / 255, sharp.shape)
    assert guess_degradation(raster(sharp), 4).spread == 0
    assert guess_degradation(raster(sharp), 4).noise == pytest.approx(MIN_NOISE)
    assert 0.1 < guess_degradation(raster(soft), 4).spread <= 0.45
    assert guess_degradation(raster(noisy), 4).noise >= 2 / 255
    assert guess_degradation(raster(np.asarray(Image.open(file))), 4).noise >= 2 / 255
