"""Not every pixel or channel is a visible colour."""

import io
import itertools

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from texsynth import InputError, Source, fill_holes, super_resolve, synthesize

ROWS, COLUMNS = np.indices((256, 256))
GABLE = abs(COLUMNS - 128) * 0.9 - 5 < ROWS
GUTTERS = (ROWS % 128 < 3) | (COLUMNS % 85 < 3)


@pytest.fixture(scope="module")
def wall(facade):
    return facade[300:556, 300:556]


@pytest.fixture(scope="module")
def low(wall):
    return resized(wall, 64)


def resized(image, side):
    return np.asarray(Image.fromarray(image).resize((side, side), Image.BICUBIC))


def psnr(image, truth, part=np.s_[:]):
    return 10 * np.log10(255**2 / np.mean((image[part] / 1.0 - truth[part]) ** 2))


def box(top, left, side):
    return (top <= ROWS) & (top + side > ROWS) & (left <= COLUMNS) & (left + side > COLUMNS)


def with_alpha(colour, alpha):
    return np.dstack([colour, alpha]).astype(np.uint8)


@pytest.mark.parametrize("shown", [21, 0])
def test_colour_under_zero_alpha_is_enlarged_like_the_rest(wall, low, shown):
    gloss = 180 * (COLUMNS[:64, :64] < shown)
    glossy, plain = (super_resolve(each, scale=4).image for each in (with_alpha(low, gloss), low))
    for part in np.s_[:, :80], np.s_[:, 96:]:
        assert psnr(glossy[..., :3], wall, part) > psnr(plain, wall, part) - 0.2
    assert np.abs(glossy[..., 3] / 1.0 - resized(gloss.astype(np.uint8), 256)).max() <= 1


@pytest.mark.parametrize("soft", [0, 1.5])
def test_an_erased_area_in_a_larger_mask_becomes_opaque_and_an_outline_stays(wall, soft):
    erased, on_edge = box(150, 110, 50), box(50, 40, 60)
    alpha = np.rint(ndimage.gaussian_filter(255.0 * ~erased, soft)) * GABLE
    hole = ndimage.maximum_filter(erased, 5) | on_edge
    result = fill_holes(with_alpha(wall * ~erased[..., None], alpha), hole).image
    assert np.array_equal(result[..., 3], np.where(hole & ~on_edge, 255, alpha))
    assert result[erased, :3].mean() == pytest.approx(wall[erased].mean(), rel=0.15)


def test_gloss_in_alpha_is_not_taken_for_an_erased_area(wall):
    gloss = np.where(box(120, 120, 8), 90, 200)
    assert np.array_equal(fill_holes(with_alpha(wall, gloss), box(99, 99, 50)).image[..., 3], gloss)


@pytest.mark.parametrize(
    ("shown", "colour"),
    [
        *itertools.product([GABLE, ~GUTTERS], [0, 128, 255, (255, 0, 255)]),
        (GABLE, "JPEG's black"),
        (GABLE, "JPEG's grey"),
    ],
)
def test_a_flat_surround_acts_as_a_transparent_one(wall, shown, colour):
    hole = box(50, 40, 60) & shown
    if isinstance(colour, str):
        flat = np.where(shown[..., None], wall, np.uint8(0 if "black" in colour else 200))
        Image.fromarray(flat).save(file := io.BytesIO(), "JPEG", quality=90)
        image = np.asarray(Image.open(file))
    else:
        image = np.where(shown[..., None], wall, np.uint8(colour))
    result, clear = (fill_holes(x, hole).image for x in (image, with_alpha(wall, 255 * shown)))
    assert psnr(result, wall, hole) > psnr(clear[..., :3], wall, hole) - 0.7
    assert np.array_equal(result[~hole], image[~hole])
    assert (synthesize(image, (300, 300)).image == image[0, 0]).all(axis=2).mean() < 1e-3


def test_a_mark_on_the_surround_is_filled_with_the_surround(wall):
    image, mark, hole = wall * GABLE[..., None], box(8, 8, 20), box(60, 50, 50) & GABLE
    result = fill_holes(image, mark | hole).image
    assert result[mark].max() == 0
    assert result[hole].mean() == pytest.approx(wall[hole].mean(), rel=0.15)


def test_an_outline_goes_on_straight_through_a_hole(facade):
    rows, columns = np.indices((256, 256))
    inside, hole = rows > 40 + columns // 4, (rows < 120) & (abs(columns - 128) < 20)
    result = fill_holes(facade[300:556, 300:556] * inside[..., None], hole).image.max(axis=2)
    assert (result[hole & (rows < 36 + columns // 4)] < 10).mean() > 0.98
    assert (result[hole & (rows > 43 + columns // 4)] > 10).mean() > 0.98


def test_a_sources_surround_is_not_copied(facade, wall):
    dark, hole = wall // 4 + 30, box(90, 90, 70)
    source = np.where(GABLE[..., None], facade[100:356, 600:856].clip(60), np.uint8(40))
    bare, masked = (
        fill_holes(dark, hole, avoid=~hole, sources=each).image[hole]
        for each in (source, Source(source, GABLE))
    )
    assert bare.mean() == pytest.approx(masked.mean(), abs=2)
    assert bare.std(axis=0).mean() > 0.8 * masked.std(axis=0).mean()


def test_a_kept_picture_keeps_its_surround(wall):
    image = wall * GABLE[..., None]
    assert np.array_equal(synthesize(image, (256, 400), keep_at=(0, 0)).image[:, :256], image)


def test_a_burnt_out_sky_and_flat_mortar_are_part_of_the_picture(wall):
    sky = ndimage.gaussian_filter(1.0 * ~GABLE, 0.8)[..., None]
    photo, hole = np.rint(wall + sky * (255 - wall)).astype(np.uint8), box(50, 40, 60)
    assert fill_holes(photo, hole).image[hole & ~GABLE].mean() > 220
    mortar = (ROWS % 16 < 3) | ((COLUMNS + ROWS // 16 * 20) % 40 < 3)
    made = synthesize(wall.clip(40) * ~mortar[..., None], (200, 200)).image
    assert (made.max(axis=2) < 20).mean() == pytest.approx(mortar.mean(), rel=0.2)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_a_channel_stays_constant_where_it_is(wall, low, dtype):
    packed = low.astype(dtype)
    packed[..., 2] = np.where(COLUMNS[:64, :64] < 40, 0, 77)
    result = super_resolve(packed, wall[:, :100].astype(dtype), scale=4, also=packed)
    for image in result.image, result.maps[0]:
        assert (image[:, :152, 2] == 0).all()
        assert (image[:, 168:, 2] == 77).all()
    packed[..., 2] = 0
    assert not fill_holes(packed, box(20, 20, 20)[:64, :64]).image[..., 2].any()
    assert not synthesize(packed, (90, 90)).image[..., 2].any()


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1), ("f4", None)])
def test_normals_keep_their_length_as_a_map_or_as_the_picture(low, dtype, white):
    vectors = np.dstack([*np.gradient(low[..., 1] / 40), np.ones((64, 64))])
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    normals = ((vectors + 1) / 2 * white if white else vectors).astype(dtype)
    for made in (
        super_resolve(low, scale=3, also=normals).maps[0],
        super_resolve(normals, scale=3).image,
        fill_holes(normals, box(20, 20, 20)[:64, :64]).image,
        synthesize(normals, (90, 90)).image,
    ):
        lengths = np.linalg.norm(made / white * 2 - 1 if white else made, axis=2)
        assert np.abs(lengths - 1).max() < 0.03


def test_a_grey_whose_length_is_about_one_is_no_normal(low):
    plaster = np.where(box(20, 20, 12)[:64, :64, None], 128, 197 + low[..., [1] * 3] // 32)
    result = super_resolve(plaster.astype(np.uint8), scale=2, also=plaster.astype(np.uint8))
    for image in result.image, result.maps[0]:
        assert np.abs(image[48:56, 48:56] - 128.0).max() < 3


def test_a_map_gains_the_pictures_detail_only_if_it_follows_the_picture(facade, wall, low):
    maps = [255 - wall[..., 0], facade[100:356, 600:856, 1]]
    result = super_resolve(low, wall[:, :110], also=[resized(each, 64) for each in maps])
    related, unrelated = (
        psnr(made, truth) - psnr(resized(resized(truth, 64), 256), truth)
        for made, truth in zip(result.maps, maps, strict=True)
    )
    assert related > 2
    assert unrelated > 0
    assert np.array_equal(result.image, super_resolve(low, wall[:, :110]).image)


def test_a_map_tiles_with_its_picture_at_any_size(low):
    height = low[..., 0].astype(np.uint16) * 257
    results = [
        super_resolve(
            np.roll(low, by, 1), shape=(100, 160), tileable=True, also=np.roll(height, by, 1)
        )
        for by in (0, 32)
    ]
    gaps = np.roll(results[0].maps[0], 80, 1) / 257 - results[1].maps[0] / 257
    assert np.abs(gaps[:, 79:81]).mean() < 2 * np.abs(gaps).mean()
    with pytest.raises(InputError, match="map 1 is 64x9"):
        super_resolve(low, scale=2, also=height[:9])
