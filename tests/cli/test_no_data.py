"""Voids, data channels and unusual samples, in files that GDAL writes and reads."""

from pathlib import Path

import numpy as np
import OpenEXR
import pytest
import rasterio
from rasterio.enums import ColorInterp, MaskFlags

import texsynth
from texsynth.files.reading import read_picture

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

VOID = np.zeros((96, 128), bool)
VOID[60:80, 10:40] = True
ENLARGE = "super-resolve in.tif --scale 2 --quality draft"


def write(samples, name="in.tif", mask=None, beside=False, **options):
    samples = np.moveaxis(np.atleast_3d(samples), 2, 0)
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=not beside),
        rasterio.open(
            name, "w", width=128, height=96, count=len(samples), dtype=samples.dtype, **options
        ) as raster,
    ):
        raster.write(samples)
        if mask is not None:
            raster.write_mask(mask)


def read(name="out.tif"):
    """The samples as (H, W, C), and the void."""
    with rasterio.open(name) as raster:
        samples = np.moveaxis(raster.read(), 0, 2)
        return samples, (raster.dataset_mask() == 0) | np.isnan(samples).any(axis=2)


def doubled(array):
    return array.repeat(2, axis=0).repeat(2, axis=1)


@pytest.fixture(
    params=["-9999", "NaN", "unsaid", "int16", "uint16", "black", "mask band", "mask file"]
)
def values(request, wall):
    """Writes in.tif with a void of one kind, and returns the range of its real values."""
    heights, colours = 100 + wall[..., 1] / np.float32(255 / 20), wall.clip(1)
    samples, mark, options = {
        "-9999": (heights, -9999, {"nodata": -9999}),
        "NaN": (heights, np.nan, {"nodata": np.nan}),
        "unsaid": (heights, np.nan, {}),
        "int16": (wall[..., 1] * np.int16(2) - 100, -32768, {"nodata": -32768}),
        "uint16": (wall[..., 1] * np.uint16(2) + 5000, 65535, {"nodata": 65535}),
        "black": (colours, 0, {"nodata": 0}),
        "mask band": (colours // 2, 255, {"mask": ~VOID}),
        "mask file": (colours // 2, 255, {"mask": ~VOID, "beside": True}),
    }[request.param]
    low, high = float(samples.min()), float(samples.max())
    samples[VOID] = mark
    write(samples, **options)
    return low, high


def assert_within(values, samples):
    assert values[0] <= samples.min() <= samples.max() <= values[1]


def test_enlarging_keeps_a_void_and_keeps_it_out_of_the_values(command, values):
    command(f"{ENLARGE} -o out.tif")
    (before, _), (after, void) = read("in.tif"), read()
    assert np.array_equal(void, doubled(VOID))
    assert (after.dtype, after.shape[2]) == (before.dtype, before.shape[2])
    assert_within(values, after[~void])


def test_a_void_is_the_hole_of_a_fill_with_no_mask(command, values):
    command("fill in.tif -o out.tif")
    (before, _), (after, void) = read("in.tif"), read()
    assert not void.any()
    assert np.array_equal(after[~VOID], before[~VOID])
    assert_within(values, after)


def test_a_void_beside_a_mask_stays_and_is_not_copied(command, values, hole):
    command("fill in.tif --mask mask.png -o out.tif")
    (before, _), (after, void) = read("in.tif"), read()
    assert np.array_equal(void, VOID)
    assert np.array_equal(after[~hole], before[~hole], equal_nan=True)
    assert_within(values, after[hole])


def test_a_texture_has_no_void(command, values):
    command("synthesize in.tif --size 200x150 --quality draft -o out.tif")
    after, void = read()
    assert not void.any()
    assert_within(values, after)


def test_a_maps_void_is_filled_only_under_the_mask(command, values, save, hole):
    save("wide.png", wide := hole | (VOID & (np.arange(128) < 20)))
    command("fill wall.png --mask wide.png --also in.tif --also-output out.tif -o out.png")
    after, void = read()
    assert np.array_equal(void, VOID & ~wide)
    assert_within(values, after[~void])


def test_a_void_is_transparent_in_a_png_and_real_black_is_no_void(command, wall):
    dark = np.where(wall[..., :1] > 150, wall, 1).clip(1)  # Its edges ring below zero.
    write(dark * ~VOID[..., None], nodata=0)
    for name in "out.png", "out.tif":
        command(f"{ENLARGE} -o {name}")
        assert np.array_equal(read(name)[1], doubled(VOID))
    assert "no data" in command(f"{ENLARGE} -o out.jpg").err


@pytest.mark.parametrize(
    "task", ["fill --mask mask.png", "super-resolve --scale 2", "synthesize --size 150x100"]
)
def test_infrared_is_data_and_not_alpha(command, wall, hole, task):
    infrared = np.where(np.arange(96)[:, None] > 88, 0, wall[..., 0]).astype(np.uint8)
    infrared[hole] = 255 if "fill" in task else infrared[hole]
    write(np.dstack([wall, infrared]), photometric="RGB", alpha="UNSPECIFIED")
    command(f"{task} in.tif -o out.tif")
    command(f"{task} wall.png -o plain.png")
    with rasterio.open("out.tif") as raster:
        assert raster.colorinterp[3] == ColorInterp.undefined
        assert raster.mask_flag_enums[0] == [MaskFlags.all_valid]
    after = read()[0].astype(int)
    assert (after[..., :3].max(axis=2) == 0).mean() < 0.01
    if "synthesize" not in task:
        assert np.abs(after[..., :3] - read("plain.png")[0]).mean() < 1
    if "fill" in task:
        assert np.array_equal(after[..., 3], texsynth.fill_holes(wall, hole, also=infrared).maps[0])
    else:
        assert np.median(np.abs(after[..., 3] - after[..., 0])) < 12  # It is a copy of the red.
    assert "data channels" in command(f"{task} in.tif -o out.png", status=1).err


@pytest.mark.parametrize(
    ("dtype", "bands", "options"),
    [
        ("uint16", 3, {}),
        ("uint16", 3, {"nbits": 12}),
        ("uint16", 1, {"nbits": 12}),
        ("int16", 1, {}),
        ("int32", 1, {}),
        ("float32", 2, {}),
        ("uint16", 6, {"interleave": "band"}),
    ],
)
def test_samples_come_back_as_they_were_stored(command, wall, hole, dtype, bands, options):
    before = np.dstack([wall, wall[::-1]])[..., :bands].astype(dtype) * 16 - 999 * (dtype[0] != "u")
    write(before, **options)
    command("fill in.tif --mask mask.png -o out.tif")
    after = read()[0]
    assert after.dtype == dtype
    assert np.array_equal(after[~hole], before[~hole])
    assert_within((float(before.min()), float(before.max())), after[hole])
    with rasterio.open("in.tif") as given, rasterio.open("out.tif") as made:
        assert made.colorinterp == given.colorinterp
        assert made.tags(1, "IMAGE_STRUCTURE") == given.tags(1, "IMAGE_STRUCTURE")


def test_a_pgm_keeps_its_white(command, wall, hole):
    before = wall[..., 0] * np.uint16(4)
    Path("in.pgm").write_bytes(b"P5 128 96 1023\n" + before.astype(">u2").tobytes())
    command("fill in.pgm --mask mask.png -o out.pgm")
    assert np.array_equal(read("out.pgm")[0][~hole, 0], before[~hole])


def test_a_folder_of_exr_stays_exr(command, wall, hole):
    Path("in").mkdir()
    light = (wall / 60).astype(np.float16)
    OpenEXR.File({"owner": "Ann"}, {"RGB": light}).write("in/a.exr")
    command("fill in --mask mask.png -o out")
    result = OpenEXR.File("out/a.exr")
    assert np.array_equal(result.channels()["RGB"].pixels, texsynth.fill_holes(light, hole).image)
    assert result.header()["owner"] == "Ann"


def test_a_sources_void_is_not_copied(command, wall, hole):
    write(wall.clip(1) * ~hole[..., None], nodata=0)
    command("fill wall.png --mask mask.png --source in.tif -o out.png")
    assert read_picture("out.png").pixels[hole].mean() > 0.7 * wall[hole].mean()


def test_a_picture_with_infrared_takes_a_source(command, wall, hole):
    write(
        np.dstack([wall, np.where(hole, 0, wall[..., 0].clip(99))]),
        photometric="RGB",
        alpha="UNSPECIFIED",
    )
    said = command("fill in.tif --mask mask.png --source wall.png -o out.tif")
    assert "data channels were filled from the picture alone" in said.out
    assert read()[0][hole, 3].min() > 50
