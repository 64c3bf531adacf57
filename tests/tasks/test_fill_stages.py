"""Each stage and prior of the fill, on a picture that goes wrong without it."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage.feature import match_template

from texsynth import fill_holes, find_clutter


def noise(shape, sigma, seed=0):
    """With a standard deviation of 1."""
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma)
    return np.float32(values / values.std())


def box(shape, top, left, height, width):
    hole = np.zeros(shape[:2], bool)
    hole[top : top + height, left : left + width] = True
    return hole


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def lettering(text="FRESH 27"):
    sign = Image.new("F", (64, 20))
    ImageDraw.Draw(sign).text((2, 2), text, 1, ImageFont.load_default(13))
    return np.asarray(sign)


def shop(shape=(200, 300)):
    """A symmetric front of unequal piers between two bands."""
    rows, columns = np.indices(shape)
    piers = np.isin(np.abs(columns - (shape[1] - 1) / 2) // 6, [0, 3, 19, 20, 23])
    bands = np.isin(rows // 6, [8, 9, 22])
    return np.float32(0.7 - 0.3 * (piers | bands)) + noise(shape, 0.8) / 100


def street(shape=(240, 300)):
    """Sky, wall and ground, whose borders slope; and which of them each pixel is."""
    rows, columns = np.indices(shape)
    zones = (rows > 50 + columns / 12).astype(int) + (rows > 190 - columns / 15)
    glass = (abs(rows - 125) < 40) & (rows % 30 > 14) & (columns % 26 > 14)
    colours = np.float32([(0.6, 0.7, 0.85), (0.6, 0.35, 0.3), (0.6, 0.6, 0.6)])[zones]
    return colours * (1 - 0.7 * glass[..., None]) + noise((*shape, 1), 0.7) / 80, zones


def test_the_index_finds_the_one_place_where_each_holes_surroundings_recur():
    truth, hole = 0.5 + noise((310, 310), 0.5) / 10, np.zeros((310, 310), bool)
    for n, (left, twin) in enumerate([(10, 231), (85, 14), (160, 92), (235, 163)]):
        truth[20:56, left : left + 36] = truth[200 + 9 * n :, twin:][:36, :36] * 0.99
        hole[28:48, left + 8 : left + 28] = True
    assert rms((fill_holes(truth, hole).image - truth)[hole]) < 0.02


def test_blended_patches_get_their_contrast_back():
    truth = 0.5 + noise((200, 200), 0.7) / 10
    hole = box(truth.shape, 0, 90, 200, 6) | box(truth.shape, 60, 0, 6, 200)
    assert fill_holes(truth, hole).image[hole].std() > 0.61 * truth.std()  # 0.56 without.


def test_no_step_in_light_is_left_on_the_rim():
    rows, columns = np.indices((160, 160)) - 80
    truth = np.float32(0.3 + 0.5 * np.exp(-(rows**2 + columns**2) / 3000))
    hole = box(truth.shape, 55, 55, 50, 50)
    steps = np.abs(np.diff(fill_holes(truth, hole).image))[55:105, [54, 104]]
    assert steps.mean() < 0.0048  # 0.0053 without.


def test_a_fill_takes_the_shade_that_its_repeats_agree_on():
    tile = np.tile(noise((30, 30), 1.0) / 10, (10, 10))
    truth = 0.5 + tile + noise(tile.shape, 4, 1) / 12
    hole = box(truth.shape, 100, 100, 100, 100)
    stains = ndimage.gaussian_filter(fill_holes(truth, hole).image - tile - 0.5, 2)
    assert rms(stains[115:185, 115:185]) < 0.04  # 0.05 without.


@pytest.mark.parametrize("way", [1, -1], ids=["cloned", "mirrored"])
def test_a_sign_is_not_copied(way):
    image, sign = shop(), lettering()
    image[80:100, 50:114] -= 0.6 * sign
    filled = fill_holes(image, box(image.shape, 66, 176, 56, 96)).image
    assert match_template(filled[60:130, 170:280], sign[:, ::way]).max() < 0.5
    assert rms((filled - shop())[66:122, 176:272]) < 0.05


def test_sky_wall_and_ground_each_stay_in_their_place():
    truth, zones = street()
    hole = box(truth.shape, 25, 110, 195, 80)
    maps = fill_holes(truth, hole, also=[np.float32(zones == zone) for zone in range(3)]).maps
    assert (np.argmax(maps, axis=0) != zones)[hole].mean() < 0.025


def test_an_automatic_mask_fills_the_clutter_and_a_narrow_margin(green_is_clutter):
    truth, _ = street((252, 294))
    image, tree = truth.copy(), box(truth.shape, 98, 112, 70, 56)
    image[tree] = (0.1, 0.6, 0.1)
    filled, found = fill_holes(image, "auto").image, ndimage.maximum_filter(find_clutter(image), 7)
    assert np.array_equal(filled[~found], image[~found])
    assert (filled != image).any(axis=2).sum() > 1.1 * find_clutter(image).sum()
    assert rms((filled - truth)[tree]) < 0.08
    assert fill_holes(truth, "auto").notes == (
        "No clutter was found, so the picture is unchanged.",
    )


def test_clutter_that_is_avoided_automatically_stays_and_is_not_copied(green_is_clutter):
    image, _ = street((252, 294))
    image[98:168, 0:112] = image[98:168, 154:] = (0.1, 0.6, 0.1)
    hole = box(image.shape, 110, 112, 46, 42)
    filled = fill_holes(image, hole, avoid="auto").image
    assert np.array_equal(filled[~hole], image[~hole])
    assert (filled[hole, 1] > filled[hole, 0] + 0.1).mean() < 0.02


def test_transparent_pixels_can_be_filled_along_with_a_mask():
    truth, _ = street()
    hole, gap = box(truth.shape, 100, 60, 30, 30), box(truth.shape, 0, 270, 240, 30)
    image = np.dstack([truth, np.ones(hole.shape, np.float32)]) * ~gap[..., None]
    image[hole, :3] = 1
    filled = fill_holes(image, hole, transparent=True).image
    assert (filled[..., 3] == 1).all()
    assert rms((filled[..., :3] - truth)[hole | gap]) < 0.08
    assert (fill_holes(image, hole).image[gap] == 0).all()


def test_doubt_rises_as_less_can_be_foreseen():
    regular, irregular = street()[0], 0.5 + noise((240, 300), 2) / 6
    small, large = (box(regular.shape, 90, 110, side, side) for side in (8, 70))
    doubt = fill_holes(irregular, large).doubt
    assert 0.3 < doubt < 1
    assert max(fill_holes(regular, large).doubt, fill_holes(irregular, small).doubt) < doubt / 4
