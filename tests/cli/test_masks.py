"""`texsynth mask`, and `auto` in place of a mask, with a stand-in that takes green for a plant."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image
from scipy import ndimage

from texsynth.files.reading import read_mask

pytestmark = pytest.mark.usefixtures("green_is_clutter")


def pixels(path):
    return np.asarray(Image.open(path))


def greens(path):
    red, green, _ = np.moveaxis(pixels(path)[..., :3].astype(int), 2, 0)
    return green > red + 60


@pytest.fixture(autouse=True)
def streets(folder, save, wall):
    rows, columns = np.indices(wall.shape[:2])
    for name, left in ("a", 65), ("b", 100):
        bush = np.hypot(rows - 42, columns - left)[..., None] < 12
        save(f"in/{name}.png", np.where(bush, np.uint8([20, 170, 30]), wall))


def test_auto_fills_what_the_mask_command_marks(command, green_is_clutter):
    assert "plant" in command("mask in/a.png -o found.png").out
    assert (pixels("found.png") > 0)[greens("in/a.png")].all()
    command("fill in/a.png --mask auto --avoid auto --quality draft -o auto.png")
    assert not greens("auto.png").any()
    beyond = ndimage.maximum_filter(pixels("found.png"), 5) == 0
    assert np.array_equal(*(pixels(p)[beyond] for p in ("in/a.png", "auto.png")))
    assert len(green_is_clutter) == 1


def test_auto_adds_to_a_painted_hole(command, save):
    painted = pixels("in/a.png").copy()
    painted[70:90, 10:30] = 255, 0, 255
    save("painted.png", painted)
    command("fill painted.png --mask auto --hole-color #ff00ff --quality draft -o out.png")
    assert not greens("out.png").any()
    assert not (pixels("out.png") == (255, 0, 255)).all(axis=2).any()


@pytest.mark.parametrize(
    "line",
    [
        "fill in/a.png --mask mask.png --source in/b.png --source-mask auto",
        "fill in/a.png --mask auto --source in/*.png --source-mask auto",
        "synthesize in/a.png --mask auto --size 96x96",
    ],
)
def test_no_clutter_is_copied_from_an_auto_source(command, green_is_clutter, line):
    command(f"{line} --quality draft -o out.png")
    assert green_is_clutter and not greens("out.png").any()


def test_in_a_config_auto_names_no_file_and_a_dry_run_needs_no_weights(command, green_is_clutter):
    Path("city").mkdir()
    Path("city/jobs.yaml").write_text(
        "jobs:\n- {task: fill, input: ../in, mask: auto, avoid: auto, source: '../in/*.png', "
        "output: out/}\n- {task: mask, input: ../in, example: [[../in/a.png, ../mask.png]], "
        "output: masks/}"
    )
    assert "4 to do" in command("run city/jobs.yaml --dry-run").out
    assert not green_is_clutter


def test_a_batch_masks_its_example_but_not_the_strokes(command, save, hole):
    save("in/strokes.png", hole)
    listed = command("mask in --example in/a.png in/strokes.png -o masks --dry-run").out
    assert "masks/a.png" in listed and "2 to do" in listed


def test_a_mask_lies_where_its_picture_does_and_has_no_void(command):
    placing = {"transform": rasterio.Affine(0.5, 0, 4e5, 0, -0.5, 5e6), "crs": "EPSG:32633"}
    sizes = {"width": 128, "height": 96, "count": 3, "dtype": "uint16", "nodata": 0}
    with rasterio.open("a.tif", "w", **sizes, **placing) as raster:
        raster.write(np.moveaxis(pixels("in/a.png"), 2, 0).astype(np.uint16) + 1)
    command("mask a.tif -o m.tif")
    command("mask a.tif -o m.exr")
    with rasterio.open("m.tif") as raster:
        assert (raster.transform, raster.count, raster.nodata) == (placing["transform"], 1, None)
        assert np.array_equal(raster.read(1) == 255, read_mask("m.exr", (96, 128)))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("mask wall.png --example wall.png low.png", "strokes low.png is 64x48"),
        ("mask wall.png --example in/*.png mask.png", "with no pattern"),
        ("fill wall.png --mask auto --invert-mask", "all but the clutter"),
        ("fill wall.png --mask mask.png --source-mask auto", "for each --source"),
    ],
)
def test_bad_input_is_one_line(command, line, words):
    (said,) = command(f"{line} -o out.png", status=1).err.splitlines()
    assert words in said and not Path("out.png").exists()
