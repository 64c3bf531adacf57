from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import texsynth


@pytest.fixture
def house(save):
    """Five bays and four floors."""
    rows, columns = np.indices((128, 150))
    glass = (abs(rows % 32 - 16) < 9) & (abs(columns % 30 - 15) < 6)
    house = np.uint8(np.where(glass, 50, 180) + np.random.default_rng(0).normal(0, 4, glass.shape))
    save("house.png", house)
    return house


def read(name):
    return np.asarray(Image.open(name))


def test_the_command_and_a_config_give_what_the_function_does(command, save, house):
    save("height.png", house * np.uint16(200))
    said = command("retarget house.png --add-bays 2 --add-floors -1 --also height.png -o out.png")
    result = texsynth.retarget(house, add_bays=2, add_floors=-1, also=house * np.uint16(200))
    assert "Found 5 bays and 4 floors." in said.out + said.err
    assert np.array_equal(read("out.png"), result.image)
    assert np.array_equal(read("out_height.png"), result.maps[0])
    Path("job.yaml").write_text(
        "jobs: [{task: retarget, input: house.png, add-bays: 2, add_floors: -1, output: job.png}]"
    )
    command("run job.yaml")
    assert np.array_equal(read("job.png"), result.image)


def test_a_folder_meets_one_size_and_names_the_picture_that_cannot(command, save, house):
    save("in/a.png", house)
    save("in/b.png", house.T)
    save("in/speck.png", house[:20, :20])
    said = command("retarget in --size 260x100 -o fitted", status=1)
    assert {path.name: read(path).shape for path in Path("fitted").glob("*.png")} == {
        "a.png": (100, 260),
        "b.png": (100, 260),
    }
    assert "speck.png" in said.err


def test_voids_in_the_picture_and_in_a_map_move_with_their_pixels(command, house):
    for name, void in ("in.tif", np.s_[:5]), ("map.tif", np.s_[-4:]):
        heights = np.float32(house)
        heights[void] = np.nan
        tifffile.imwrite(name, heights)
    command("retarget in.tif --also map.tif --add-bays 1 --add-floors 1 -o out.tif")
    rows = np.indices((160, 180))[0]
    assert np.array_equal(np.isnan(tifffile.imread("out.tif")), rows < 5)
    assert np.array_equal(np.isnan(tifffile.imread("out_map.tif")), rows >= 156)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "give either --size, or --add-bays"),
        ("--size 90x90 --add-bays 1", "give either"),
        ("--add-floors 1.5", "--add-floors is '1.5'"),
        ("--add-bays -4", "house.png: the picture has 5 bays"),
    ],
)
def test_a_bad_request_gets_one_line_and_no_file(command, house, options, cause):
    said = command(f"retarget house.png {options} -o out.png", status=1)
    assert cause in said.err
    assert not Path("out.png").exists()
