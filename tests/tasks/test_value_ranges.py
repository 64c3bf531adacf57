"""The range of the values changes nothing but the range of the result."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from texsynth import InputError, Source, fill_holes, super_resolve, synthesize

HOLE = np.zeros((256, 256), bool)
HOLE[100:150, 110:160] = True
OVERLAP = np.s_[12:-12, 12:96]


@pytest.fixture(scope="module")
def wall(facade):
    return facade[300:556, 300:556]


def reduced(image, by=4):
    means = image.reshape(len(image) // by, by, -1, by, *image.shape[2:]).mean(axis=(1, 3))
    return (means if image.dtype.kind == "f" else means.round()).astype(image.dtype)


def psnr(image, truth, part=np.s_[:]):
    return 10 * np.log10(255**2 / np.mean((image[part] / 1.0 - truth[part]) ** 2))


def run(task, image, hidden, seed):
    """The visible part of a result, for a picture whose `hidden` pixels are masked out."""
    if task == "fill":
        return fill_holes(image, hidden, seed=seed)
    if task == "synthesize":
        return synthesize(Source(image, ~hidden), (90, 110), seed=seed)
    opaque = 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max
    alpha = (~hidden * opaque).astype(image.dtype)
    result = super_resolve(np.dstack([image, alpha]), scale=2, seed=seed)
    result.image[result.image[..., -1] == 0] = 0
    result.image[..., -1] = 0
    return result


@pytest.mark.parametrize("task", ["fill", "super-resolve", "synthesize"])
@settings(max_examples=20)
@given(
    seed=st.integers(0, 1000),
    grey=st.booleans(),
    stored=st.sampled_from(
        [("u2", 3), ("u2", 16), ("u2", 257), ("f4", 2**-20), ("f4", 7), ("f8", 5**-4), ("f8", 1e9)]
    ),
)
def test_scaling_only_scales_and_what_is_masked_changes_nothing(facade, task, seed, grey, stored):
    rng, (dtype, factor) = np.random.default_rng(seed), stored
    top, left = rng.integers([200, 100], [600, 800])
    image = facade[top : top + 72, left : left + 88, 1 if grey else slice(None)]
    hidden = np.zeros(image.shape[:2], bool)
    for y, x, height, width in rng.integers([0, 0, 4, 4], [64, 80, 20, 20], (2, 4)):
        hidden[y : y + height, x : x + width] = True
    scaled = (image * np.float64(factor)).astype(dtype)
    junk = rng.integers(0, 2**16, scaled[hidden].shape)
    scaled[hidden] = junk if dtype == "u2" else np.where(junk % 2, junk, np.nan)
    plain, other = (run(task, each, hidden, seed) for each in (image, scaled))
    # Types differ in how far a result may pass the picture's extremes.
    span = image[~hidden].min(), image[~hidden].max()
    gap = plain.image.clip(*span) - (other.image / factor).clip(*span)
    assert np.abs(gap).max() < 1
    assert other.doubt == pytest.approx(plain.doubt, abs=1e-3)


@pytest.mark.parametrize(("dtype", "factor"), [("u2", 4), ("u2", 16), ("f4", 1e-5)])
def test_few_bits_find_a_source_of_either_depth(wall, dtype, factor):
    low, source = reduced(wall), wall[:, :110]
    plain = super_resolve(low, source)
    for given_source in source, source.astype(dtype) * factor:
        result = super_resolve(low.astype(dtype) * factor, given_source)
        assert psnr(result.image / factor, wall, OVERLAP) > psnr(plain.image, wall, OVERLAP) - 0.5
        assert result.doubt == pytest.approx(plain.doubt, abs=0.01)
        assert dtype == "f4" or result.image.max() < 256 * factor


def test_a_dark_picture_is_doubted_as_much_as_a_bright_one(wall):
    dark = np.rint(wall / 8).astype(np.uint8)
    for task in lambda x: fill_holes(x, HOLE), lambda x: synthesize(x, (200, 300)):
        assert task(dark).doubt == pytest.approx(task(wall).doubt, abs=0.03)


@pytest.mark.parametrize("lamp", [20, 5000, -9999])
def test_a_lamp_leaves_the_rest_as_it_is_and_stays_lit(wall, lamp):
    light, rest = ((wall / 255) ** 2.2).astype(np.float32), np.ones((256, 256), bool)
    lit, low = light.copy(), reduced(light)
    lit[32:40, 192:200], low[6:14, 46:54], rest[12:68, 172:228] = lamp, lamp, False

    def score(result, part):
        return psnr(255 * result.image.clip(0, 1) ** (1 / 2.2), wall, part)

    with_lamp, without = (super_resolve(each, scale=4) for each in (low, reduced(light)))
    assert score(with_lamp, rest) > score(without, rest) - 0.1
    assert 0.7 < with_lamp.image[24:56, 184:216].mean() / lamp <= 1
    assert score(fill_holes(lit, HOLE), HOLE) > score(fill_holes(light, HOLE), HOLE) - 0.5
    with_lamp, without = (synthesize(each, (300, 300)) for each in (lit, light))
    assert with_lamp.doubt == pytest.approx(without.doubt, abs=0.05)
    lit[::40, ::40] = lamp
    assert np.sort(synthesize(lit, (200, 200)).image / lamp, axis=None)[-30] > 0.7


@pytest.mark.parametrize("ground", [100, -120, 8000])
def test_heights_stay_in_their_range_and_their_level_does_not_matter(wall, ground):
    relief = wall[..., 1] * (20 / 255)
    for task, given_relief in [
        (lambda x: super_resolve(x, scale=3), reduced(relief)),
        (lambda x: fill_holes(x, HOLE), relief),
        (lambda x: synthesize(x, (600, 600)), relief),
    ]:
        heights = (ground + given_relief).astype(np.float32)
        result = task(heights)
        assert heights.min() <= result.image.min() < result.image.max() <= heights.max()
        assert result.doubt == pytest.approx(task(given_relief).doubt, abs=0.2)


def test_a_darker_example_or_source_keeps_its_values():
    made = synthesize([data.gravel()[:9, :9], data.gravel()[-128:, -128:] // 8], (300, 300))
    assert (made.image < 32).mean() > 0.3
    stripes = np.tile(np.uint8([60, 60, 130, 130]), (80, 20))
    picture, avoid = stripes.copy(), np.ones((80, 80), bool)
    picture[0, 0] = 255
    filled = fill_holes(picture, HOLE[70:150, 90:170], avoid=avoid, sources=stripes[:14]).image
    assert np.abs(filled[1:] - stripes[1:].astype(int)).max() < 8


def test_a_pil_image_of_32_bits_is_taken_only_if_its_values_fit(wall):
    values = wall[..., 0].astype(np.int32) * 200
    assert np.array_equal(fill_holes(Image.fromarray(values), HOLE).image[~HOLE], values[~HOLE])
    for beyond in values - 999, values * 9:
        with pytest.raises(InputError, match="int32"):
            fill_holes(Image.fromarray(beyond), HOLE)
