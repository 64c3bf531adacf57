"""`texsynth rectify` on files, and `fill --transparent` after it."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import ExifTags, Image

from texsynth.files.reading import read_picture
from texsynth.files.writing import write_picture

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

BEYOND = "--corners", "-15,10 120,5 120,90 5,85"


def test_fill_completes_the_unseen_along_with_a_mask(command, save, wall, hole):
    save("tree.png", np.where(hole[..., None], np.uint8([0, 255, 0]), wall))
    command("rectify tree.png --also mask.png -o flat.png", *BEYOND)
    flat, mask = (np.asarray(Image.open(name)) for name in ("flat.png", "flat_mask.png"))
    assert (flat[..., 3] == 0).any() and set(np.unique(mask)) == {0, 255}
    command("fill flat.png --mask flat_mask.png --grow 2 --transparent --quality draft -o done.png")
    done = np.asarray(Image.open("done.png")).astype(int)
    assert (done[..., 3] == 255).all() and (done[..., 1] - done[..., 0]).max() < 60
    assert done[flat[..., 3] == 0, :3].mean() > 60
    command("fill wall.png --mask mask.png --transparent --quality draft -o opaque.png")


@pytest.mark.parametrize("tags", ["stated", "sensor"])
def test_the_focal_length_is_read_and_not_passed_on(command, photograph, exiftool, tags):
    exif, names = Image.Exif(), ExifTags.Base
    exif[names.Artist] = "A"
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {names.FocalLengthIn35mmFilm: 70}
        if tags == "stated"
        else {names.FocalLength: 35.0, names.FocalPlaneXResolution: 587.0}  # 17.3 mm across.
    )
    picture, _ = photograph(yaw=-35, pitch=0, roll=0, millimetres=70, away=32)
    Image.fromarray(picture).save("house.png", exif=exif)
    assert "70 mm lens" in command("rectify house.png -o flat.png").out
    assert exiftool("flat.png", "-Artist", "-FocalLength*") == {"Artist": "A"}


def test_the_unseen_is_a_void_in_a_file_that_has_voids(command, wall):
    pixels = wall[..., 0].astype(np.int16)
    pixels[40:50, 40:50] = -99
    with rasterio.open("a.tif", "w", width=128, height=96, count=1, dtype="int16", nodata=-99) as a:
        a.write(pixels, 1)
    command("rectify a.tif -o b.tif", *BEYOND)
    with rasterio.open("b.tif") as raster:
        (values,) = raster.read(masked=True)
    assert values.mask[0, 0] and 0.02 < values.mask.mean() < 0.15 and values.min() >= 0


@pytest.mark.parametrize("suffix", ["exr", "tif"])
def test_a_float_file_gains_alpha(command, wall, suffix):
    write_picture(f"a.{suffix}", wall / np.float32(100))
    command(f"rectify a.{suffix} -o b.{suffix}", *BEYOND)
    assert set(np.unique(read_picture(f"b.{suffix}").pixels[..., 3])) == {0, 1}


def test_in_a_folder_a_picture_with_no_wall_fails_alone_and_by_name(command, save, photograph):
    save("in/house.png", photograph()[0])
    save("in/fog.png", np.full((60, 80), 200, np.uint8))
    ended = command("rectify in -o out", status=1)
    assert "in/fog.png: the image shows no wall" in ended.err
    assert [path.name for path in Path("out").glob("*.png")] == ["house.png"]


def test_jpeg_cannot_take_what_is_unseen(command):
    assert "write .png" in command("rectify wall.png -o flat.jpg", *BEYOND, status=1).err
    assert not Path("flat.jpg").exists()
