"""Against a ray-traced house, whose true corners are known."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image
from scipy import ndimage
from skimage import data

import texsynth
from texsynth.imaging.warp import inside, jacobians, transform

FRONT = np.array([(0, 0, 0), (0, 12, 0), (8, 12, 0), (8, 0, 0)])
SIDE = np.array([(0, 12, 0), (0, 12, 9), (8, 12, 9), (8, 12, 0)])


def errors(result, corners, aspect):
    """The worst side's lean in degrees, and the error in proportions."""
    points = transform(result.homography, corners) @ (1j, 1)
    sides = (np.roll(points, -1) - points) / 1j ** np.arange(4)
    found = abs(sides[::2]).sum() / abs(sides[1::2]).sum()
    return abs(np.angle(sides, deg=True)).max(), abs(found / aspect - 1)


@settings(max_examples=5, phases=[Phase.generate])
@given(st.integers(-40, -15), st.integers(10, 20), st.integers(-8, 8), st.integers(24, 35))
def test_the_main_wall_comes_out_true_framed_and_with_all_its_detail(
    photograph, yaw, pitch, roll, millimetres
):
    picture, project = photograph(yaw, pitch, roll, millimetres)
    result, corners = texsynth.rectify(picture), project(FRONT)
    degrees, proportions = errors(result, corners, 1.5)
    assert degrees < 0.5 and proportions < 0.025
    frame = FRONT[:, :2] / (8, 12)
    assert abs(transform(result.homography, corners) / result.image.shape[:2] - frame).max() < 0.15
    assert np.linalg.svd(jacobians(result.homography, corners)).S.min() > 0.98


def test_the_frame_follows_pilasters_down_to_the_ground():
    """The basilica's side has level lines only at its eaves."""
    result = texsynth.rectify(Image.open(Path(__file__).parents[2] / "data/aula_palatina.webp"))
    eaves_and_foot = transform(result.homography, np.array([(200, 780), (590, 780)]))
    assert inside(result.image.shape, *eaves_and_foot.T).all()


def test_at_picks_the_other_wall(photograph):
    picture, project = photograph(yaw=-50)
    degrees, proportions = errors(
        texsynth.rectify(picture, at=project(SIDE).mean(axis=0)), project(SIDE), 9 / 8
    )
    assert degrees < 0.7 and proportions < 0.04


def test_corners_become_the_frame(photograph):
    picture, project = photograph()
    result = texsynth.rectify(picture, corners=project(FRONT))
    height, width = result.image.shape
    assert width / height == pytest.approx(1.5, rel=0.015)
    rows, columns = np.indices((height, width)) + 0.5
    down, right = rows * 8 / height, columns * 12 / width
    windows = (abs(down % 2 - 1) < 0.6) & (abs(right % 1.5 - 0.75) < 0.4)
    assert ((result.image < 100) == windows).mean() > 0.99
    height, width = texsynth.rectify(picture, corners=project(FRONT), aspect=3).image.shape
    assert width / height == pytest.approx(3, rel=0.01)


def test_exif_gives_the_proportions_that_the_lines_cannot(photograph):
    """With a level camera and one wall, any lens could have taken the picture."""
    picture, project = photograph(yaw=-35, pitch=0, roll=0, millimetres=70, away=32)
    image = Image.fromarray(picture)
    assert errors(texsynth.rectify(image), project(FRONT), 1.5)[1] > 0.1
    image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 70
    assert errors(texsynth.rectify(image), project(FRONT), 1.5)[1] < 0.015


def test_barrel_distortion_is_straightened(photograph):
    picture, _ = photograph(yaw=-15, barrel=0.08, away=11, shape=(400, 540))
    result = texsynth.rectify(picture)
    assert "barrel" in result.notes[1]
    grey = np.atleast_3d(result.image)[..., 0]
    labels, count = ndimage.label((grey < 100) & (grey > 0))
    areas = np.bincount(labels.ravel())[1:]
    whole = np.flatnonzero(abs(areas / np.median(areas) - 1) < 0.03) + 1
    rows = np.sort(np.array(ndimage.center_of_mass(labels > 0, labels, whole))[:, 0])
    floors = np.split(rows, np.flatnonzero(np.diff(rows) > 20) + 1)
    assert len(whole) > 0.7 * count and max(map(np.ptp, floors)) < 1.5


def test_a_rectified_picture_comes_back_as_it_is(photograph):
    picture, _ = photograph(yaw=0, pitch=0, roll=0)
    for image in picture, texsynth.rectify(photograph()[0]).image:
        result = texsynth.rectify(image)
        assert np.array_equal(result.image, image)
        assert np.allclose(result.homography, np.eye(3))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.float64])
def test_what_is_unseen_is_transparent_and_maps_go_along(photograph, dtype):
    picture, project = photograph(away=9, shape=(150, 200))
    white = 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max
    image = np.dstack([picture / 255 * white] * 3).astype(dtype)
    ramps = np.dstack(np.indices(picture.shape)).astype(np.float32) + 1000
    result = texsynth.rectify(image, corners=project(FRONT), also=[ramps, picture < 100])
    assert result.image.dtype == dtype
    pixels = np.dstack(np.indices(result.image.shape[:2]))
    origins = transform(np.linalg.inv(result.homography), pixels)
    depth = np.minimum(origins + 0.5, np.subtract(picture.shape, 0.5) - origins).min(axis=2)
    assert (result.image[depth > 0.1, 3] == white).all()
    assert (depth < -0.1).any() and not result.image[depth < -0.1].any()
    assert abs(result.maps[0] - 1000 - origins)[depth > 2].max() < 0.1
    assert result.maps[1].dtype == bool
    assert (result.maps[1] == (result.image[..., 0] < white * 0.39))[depth > 0].mean() > 0.96


def test_no_data_stays_where_it_is_and_does_not_spread(photograph):
    picture, project = photograph(shape=(150, 200))
    image = picture / 255
    image[70:80, 90:100] = np.nan
    result = texsynth.rectify(image, corners=project(FRONT), also=np.isnan(image))
    assert result.maps[0].any() and np.array_equal(np.isnan(result.image), result.maps[0])


def test_any_thread_count_gives_the_same_bits(photograph, monkeypatch):
    results = []
    for threads in "13":
        monkeypatch.setenv("TEXSYNTH_THREADS", threads)
        results.append(texsynth.rectify(photograph()[0]).image)
    assert np.array_equal(*results)


@pytest.mark.parametrize(
    "picture", [data.chelsea(), data.grass(), np.zeros((40, 40)), np.zeros((1, 1), np.uint8)]
)
def test_a_picture_with_no_wall_is_refused(picture):
    with pytest.raises(texsynth.InputError, match="shows no wall"):
        texsynth.rectify(picture)


@settings(max_examples=40, phases=[Phase.generate])
@given(st.lists(st.floats(-25, 25), min_size=8, max_size=8))
def test_any_convex_corners_on_a_blank_picture_are_met(shifts):
    corners = np.reshape(shifts, (4, 2)) + FRONT[:, :2] * (15, 10)
    result = texsynth.rectify(np.ones((100, 100)), corners=corners)
    frame = FRONT[:, :2] / (8, 12) * result.image.shape[:2] - 0.5
    assert np.allclose(transform(result.homography, corners), frame, atol=0.01)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"at": (5, 99)}, "at must be a point in the picture"),
        ({"aspect": 2}, "give its corners too"),
        ({"corners": FRONT[::-1, :2]}, "would mirror"),
        ({"corners": FRONT[[0, 2, 1, 3], :2]}, "do not outline"),
        ({"corners": FRONT[:, :2] + 500}, "outside the picture"),
        ({"corners": FRONT[:, :2], "at": (1, 1)}, "not both"),
        ({"corners": FRONT[:, :2], "aspect": 0}, "aspect is 0"),
        ({"focal_length": np.nan}, "focal_length is nan"),
        ({"also": np.zeros((3, 3))}, "map 1 is 3x3"),
    ],
)
def test_bad_arguments_are_refused(options, words):
    with pytest.raises(texsynth.InputError, match=words):
        texsynth.rectify(np.zeros((20, 20)), **options)
