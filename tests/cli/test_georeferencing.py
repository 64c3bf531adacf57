"""Where GDAL places results."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio.control import GroundControlPoint

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

WORLD = "0.5\n0.01\n0.02\n-0.5\n101.25\n199.75\n"
ENLARGE = "super-resolve --scale 2 --quality draft"


def corners(path):
    with rasterio.open(path) as raster:
        return np.array([raster.xy(*at, offset="ul") for at in ((0, 0), raster.shape)])


def assert_placed_at(path, expected):
    assert np.abs(corners(path) - expected).max() < 1e-9


def write_with_gdal(path, wall, **placing):
    placing = placing or {"transform": rasterio.Affine(0.5, 0.1, 4e5, 0.2, -0.5, 5e6)}
    with rasterio.open(
        path, "w", width=128, height=96, count=3, dtype="uint8", crs="EPSG:32633", **placing
    ) as raster:
        raster.write(np.moveaxis(wall, 2, 0))


@pytest.mark.parametrize(
    "text", [WORLD.replace(".", ","), f"{WORLD}made by hand\n", WORLD.replace("\n", "\r\n\r\n")]
)
def test_a_world_file_is_read_as_gdal_does(command, save, wall, text):
    save("U.PNG", wall)
    Path("U.PGW").write_text(text)
    Path("U.PRJ").write_text("PROJCS")
    command(f"{ENLARGE} U.PNG -o out.png")
    assert corners("U.PNG")[0, 0] == pytest.approx(101, abs=0.02)
    assert_placed_at("out.png", corners("U.PNG"))
    assert Path("out.prj").read_text() == "PROJCS"


@pytest.mark.parametrize(
    ("name", "output"),
    [("a.png", "b.png"), ("a.png", "b.tif"), ("a.png", "a.png"), ("a.tif", "a.tif")],
)
def test_what_gdal_wrote_covers_the_same_ground(command, wall, name, output):
    write_with_gdal(name, wall)
    before = corners(name)
    command(f"{ENLARGE} {name} -o {output} --overwrite")
    assert_placed_at(output, before)
    with rasterio.open(output) as raster:
        assert (raster.crs.to_epsg(), raster.width) == (32633, 256)


def test_control_points_beside_a_picture_are_rescaled(command, wall):
    write_with_gdal("a.png", wall, gcps=[GroundControlPoint(n, 9 * n, n, -n) for n in (1, 2, 5)])
    command(f"{ENLARGE} a.png -o b.png")
    with rasterio.open("b.png") as raster:
        assert [(at.row, at.col, at.x) for at in raster.gcps[0]][2] == (10, 90, 5)


@pytest.mark.parametrize("option", ["--redo", "--overwrite"])
def test_a_world_file_that_two_pictures_would_share_stays_true(command, save, wall, option):
    save("tfw.tif", wall)
    Path("tfw.tfw").write_text(WORLD)
    assert (
        "would misplace tfw.tiff"
        in command(f"{ENLARGE} tfw.tif -o tfw.tiff {option}", status=1).err
    )
    assert not Path("tfw.tiff").exists()
    command(f"fill tfw.tif --mask mask.png -o tfw.tiff {option}")
    assert_placed_at("tfw.tiff", corners("tfw.tif"))
    assert Path("tfw.tfw").read_text() == WORLD


def test_the_side_files_of_an_earlier_result_go_with_it(command, wall):
    write_with_gdal("a.png", wall)
    Path("a.pgw").write_text(WORLD)
    command(f"{ENLARGE} a.png -o out.png")
    assert len(list(Path().glob("out.*"))) == 3
    command(f"{ENLARGE} wall.png -o out.png")
    assert list(Path().glob("out.*")) == [Path("out.png")]


def test_someone_elses_side_files_go_only_on_request(command, wall):
    write_with_gdal("out.png", wall)
    Path("out.png.ovr").write_text("The old picture, smaller.")
    Path("wall.pgw").write_text(WORLD)
    assert "out.png.aux.xml would be" in command(f"{ENLARGE} wall.png -o out.png", status=1).err
    command(f"{ENLARGE} wall.png -o out.png --overwrite")
    assert_placed_at("out.png", corners("wall.png"))
    assert not Path("out.png.ovr").exists()


def test_a_viewers_statistics_do_not_stand_in_the_way(command):
    command(line := "fill wall.png --mask mask.png -o out.png")
    with rasterio.open("out.png") as raster:
        raster.stats()
    assert Path("out.png.aux.xml").exists()
    command(line)


def test_a_batch_follows_a_world_file_that_comes_changes_and_goes(command, save, wall):
    save("in/a.png", wall)
    Path("city.yaml").write_text(
        "jobs:\n- {task: fill, input: in, mask: mask.png, output: mid}\n"
        "- {task: super-resolve, input: mid, scale: 2, quality: draft, output: out}"
    )
    for text in WORLD, WORLD.replace("101", "707"), None, WORLD:
        Path("in/a.pgw").write_text(text) if text else Path("in/a.pgw").unlink()
        assert "2 done" in command("run city.yaml").out
        assert "2 up to date" in command("run city.yaml").out
        assert_placed_at("out/a.png", corners("in/a.png")) if text else None
        assert Path("out/a.pgw").exists() == bool(text)


def test_the_placing_inside_a_jpeg_2000_is_not_lost_silently(command, save, wall):
    write_with_gdal("placed.jp2", wall)
    save("plain.jp2", wall)
    Path("placed.jp2.aux.xml").unlink(missing_ok=True)
    assert "lacks georeferencing" in command("fill placed.jp2 --mask mask.png -o out.png").err
    assert "lacks" not in command("fill plain.jp2 --mask mask.png -o out.png").err
