import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from texsynth.imaging.hole_colour import painted_hole


@pytest.fixture
def hole(facade):
    rows, columns = np.indices(facade.shape[:2])
    disc = np.hypot(rows - 400, columns - 500) < 70
    return disc | (abs(columns - 800 - rows // 20) < 5)


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (255, 0, 255), (90, 200, 10)])
@pytest.mark.parametrize("white", [np.uint8(255), np.uint16(65535), np.float32(1)])
def test_finds_exactly_what_was_painted(facade, hole, colour, white):
    painted = np.where(hole[..., None], colour, facade)
    image = (painted * (float(white) / 255)).astype(white.dtype)
    assert np.array_equal(painted_hole(image, colour), hole)


def test_the_black_of_windows_is_no_hole(facade, hole):
    image = facade.copy()
    rng = np.random.default_rng(0)
    shade = ndimage.gaussian_filter(rng.normal(size=(80, 60)), 1.2) * 20
    image[100:180, 100:160] = shade.clip(0)[..., None]
    image[30:40, 600:610] = 0
    image[rng.random(hole.shape) < 0.001] = 0
    image[hole] = 0
    found = painted_hole(image, (0, 0, 0))
    assert found[hole].all()
    assert not found[~ndimage.maximum_filter(hole, 5)].any()


def test_grey_pictures_match_by_brightness(facade, hole):
    assert np.array_equal(painted_hole(facade.max(axis=2) * ~hole, (0, 0, 0)), hole)


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 0, 255)])
def test_paint_is_found_through_jpeg(facade, hole, colour):
    file = io.BytesIO()
    painted = np.where(hole[..., None], colour, facade).astype(np.uint8)
    Image.fromarray(painted).save(file, "JPEG", quality=90)
    found = painted_hole(np.asarray(Image.open(file)), colour, lossy=True)
    assert found[hole].all()
    assert not found[~ndimage.maximum_filter(hole, 25)].any()


@pytest.mark.parametrize("quality", [75, 92])
@pytest.mark.parametrize("colour", [(255, 127, 39), (237, 28, 36)])
def test_vivid_paint_is_told_from_a_wall_of_nearly_its_colour(facade, colour, quality):
    outline, file = Image.new("1", (256, 256)), io.BytesIO()
    ImageDraw.Draw(outline).polygon([(90, 170), (170, 160), (120, 80)], fill=1)
    triangle = np.asarray(outline)
    painted = np.where(triangle[..., None], colour, facade[300:556, 300:556]).astype(np.uint8)
    Image.fromarray(painted).save(file, "JPEG", quality=quality)
    found = painted_hole(np.asarray(Image.open(file)), colour, lossy=True)
    assert found[triangle].all()
    assert found[~ndimage.maximum_filter(triangle, 7)].mean() < 0.005
    assert not found[~ndimage.maximum_filter(triangle, 25)].any()


def test_no_paint_is_no_hole(facade):
    assert not painted_hole(facade, (0, 0, 0)).any()
