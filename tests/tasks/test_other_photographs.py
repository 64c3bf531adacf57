"""Both tasks with a second photograph, on a scene whose true view is known from everywhere."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage import data, transform

from texsynth import InputError, Source, fill_holes, super_resolve

SIDE = 384
HOLE = np.zeros((SIDE, SIDE), bool)
HOLE[140:250, 130:260] = True


@pytest.fixture(scope="module")
def wall():
    """Nothing in it repeats, so that only another photograph can show what a hole hides."""
    return data.astronaut()[:448, 32:480] / 255


def camera(yaw=0.0, roll=0.0, zoom=1.0, side=SIDE):
    """From the (x, y) of the head-on picture to those of one `side` pixels wide."""
    yaw, roll, distance = np.radians(yaw), np.radians(roll), 2 * SIDE
    turn = np.array([[np.cos(yaw), 0, 0], [0, 1, 0], [np.sin(yaw) / distance, 0, 1]])
    lens = transform.SimilarityTransform(scale=zoom, rotation=roll, translation=(side / 2,) * 2)
    return lens.params @ turn @ np.array([[1, 0, -SIDE / 2], [0, 1, -SIDE / 2], [0, 0, 1]])


def photograph(picture, view, side=SIDE):
    """In other light."""
    seen = transform.warp(picture, np.linalg.inv(view), output_shape=(side, side), order=3)
    return np.uint8(255 * 0.8 * seen.clip(0, 1) ** 1.1 + 12.5)


def head_on(picture):
    return np.uint8(255 * picture[:SIDE, :SIDE] + 0.5)


def with_column(wall, parallax):
    """A striped column before the wall, as seen from a step to one side."""
    scene, stripes = wall.copy(), 0.08 * ndimage.zoom(data.gravel()[:112, :9] / 255, 4)[..., None]
    scene[:, 180 + parallax : 216 + parallax] = np.array([0.15, 0.45, 0.7]) + 4 * stripes - 0.15
    return scene.clip(0, 1)


def with_van(wall, top, left):
    scene = wall.copy()
    scene[top : top + 60, left : left + 90] = (0.1, 0.9, 0.1)
    return scene


def psnr(result, truth, where=...):
    return -10 * np.log10((((result / 255 - truth / 255)[where]) ** 2).mean() + 1e-12)


def reduced(picture):
    return np.asarray(Image.fromarray(picture).reduce(4))


def green(picture):
    return (picture[..., 1] - picture[..., ::2].max(axis=2).astype(int) > 60).sum()


@pytest.mark.parametrize(
    ("yaw", "roll", "zoom"), [(15, 0, 1), (35, 170, 1.3), (60, 0, 1.3), (60, 95, 1.3)]
)
def test_a_hole_is_filled_from_any_side_and_way_up(wall, yaw, roll, zoom):
    truth, source = head_on(wall), photograph(wall, camera(yaw, roll, zoom, 600), 600)
    result = fill_holes(truth, HOLE, sources=[source])
    assert psnr(result.image, truth, HOLE) > 26
    assert np.array_equal(result.image[~HOLE], truth[~HOLE])
    assert result.overlaps[0] > 0.9
    assert "gave 100% of the hole" in result.notes[0]


@pytest.mark.parametrize(("yaw", "roll"), [(20, 5), (55, 200)])
def test_a_photograph_in_perspective_gives_its_real_detail(wall, yaw, roll):
    truth, source = head_on(wall), photograph(wall, camera(yaw, roll, 1.4, 640), 640)
    result, alone = (super_resolve(reduced(truth), s, scale=4) for s in ([source], []))
    assert psnr(result.image, truth) > psnr(alone.image, truth) + 3


def test_a_softer_photograph_of_a_rough_wall_still_comes_first():
    rough = np.dstack([data.gravel() / 255] * 3)
    source = photograph(ndimage.gaussian_filter(rough, (1.3, 1.3, 0)), camera(30, 0, 1, 500), 500)
    assert "gave 100%" in fill_holes(head_on(rough), HOLE, sources=[source]).notes[0]


def test_a_column_keeps_its_place_before_the_wall(wall):
    truth, source = head_on(with_column(wall, 0)), photograph(with_column(wall, 24), camera(10))
    result = fill_holes(truth, HOLE, sources=[source]).image
    assert psnr(result, truth, np.s_[140:250, 183:213]) > 24
    assert psnr(result, truth, np.s_[140:250, 130:176]) > 24


def test_what_reaches_out_of_the_hole_in_the_source_is_left_out(wall):
    source = photograph(with_van(wall, 170, 215), camera(12))
    result = fill_holes(head_on(wall), HOLE, sources=[source]).image
    assert green(result) == 0
    assert psnr(result, head_on(wall), np.s_[140:250, 130:200]) > 26


@pytest.mark.parametrize("order", [1, -1])
def test_a_third_view_rules_out_what_only_one_source_shows(wall, order):
    sources = [photograph(with_van(wall, 165, 150), camera(8)), photograph(wall, camera(-25))]
    result = fill_holes(head_on(wall), HOLE, sources=sources[::order]).image
    assert green(result) == 0
    assert psnr(result, head_on(wall), HOLE) > 26


def test_what_has_moved_gives_no_detail(wall):
    truth, source = head_on(wall), photograph(with_van(wall, 165, 150), camera(10, 0, 1.2))
    assert green(super_resolve(reduced(truth), [source], scale=4).image) == 0


@pytest.mark.parametrize("further", ["distant", "blurred", "steep", "unrelated"])
def test_a_further_source_does_no_harm(wall, further):
    truth, good = head_on(wall), photograph(wall[:, :280], camera(10, 0, 1.2, 500), 500)
    poor = {
        "distant": photograph(
            ndimage.gaussian_filter(wall, (1, 1, 0)), camera(0, 3, 0.3, 130), 130
        ),
        "blurred": photograph(ndimage.gaussian_filter(wall, (2, 2, 0)), camera(0, 3)),
        "steep": photograph(ndimage.gaussian_filter(wall, (0, 1, 0)), camera(62, 0, 0.8)),
        "unrelated": data.coffee(),
    }[further]
    low = reduced(truth)
    for first in ([], [good]):
        before, after = (super_resolve(low, s, scale=4).image for s in (first, [*first, poor]))
        assert psnr(after, truth) > psnr(before, truth) - 0.3
    before, after = (fill_holes(truth, HOLE, sources=s).image for s in ([good], [poor, good]))
    assert psnr(after, truth, HOLE) > psnr(before, truth, HOLE) - 0.3


def test_each_source_has_its_share_and_its_line(wall):
    truth = head_on(wall)
    sources = [data.coffee(), truth[:, 96:288]]
    for result in (
        fill_holes(truth, HOLE, sources=sources),
        super_resolve(reduced(truth), sources, scale=4),
    ):
        assert result.overlaps == pytest.approx((0, 0.5), abs=0.01)
        assert result.notes[0].startswith("Source 1 does not overlap")
        assert result.notes[1].startswith("Source 2 overlaps 50% of the picture")


def test_points_overrule_the_place_that_would_be_found(wall):
    twice = np.hstack([head_on(wall)[:, :192]] * 2)
    source, hole = head_on(wall)[:, :192], np.roll(HOLE, -80, axis=1)
    corners = np.array([(20, 20), (20, 170), (360, 170), (360, 20)])
    for shift, share in ((0, "100%"), (192, "0%")):
        points = np.stack([corners, corners + np.array([2, shift - 2])], axis=1)  # Roughly clicked.
        result = fill_holes(twice, hole, sources=[Source(source, points=points)])
        assert f"gave {share} of the hole" in result.notes[0]
        assert psnr(result.image, twice, hole) > 40


def test_points_place_a_source_that_has_too_little_in_common(wall):
    truth, hole = head_on(wall), np.ones((SIDE, SIDE), bool)
    hole[:, :10] = False
    view, corners = camera(25, 10, 1.2, 600), np.array([(0, 0), (380, 0), (380, 380), (0, 380)])
    source = photograph(wall, view, 600)
    points = np.stack([transform.ProjectiveTransform(view)(corners), corners], axis=1)[..., ::-1]
    assert fill_holes(truth, hole, sources=[source], quality="draft").overlaps == (0,)
    result = fill_holes(truth, hole, sources=[Source(source, points=points)])
    assert psnr(result.image, truth) > 18


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([((0, 0), (0, 0))] * 3, "four or more pairs"),
        ("0,0=0,0", "four or more pairs"),
        ([((i, i), (i, i)) for i in (0, 20, 40, 60)], "do not fit one wall"),
        ([((y, x), (y, 90 - x)) for y in (0, 90) for x in (0, 90)], "do not fit one wall"),
        ([((y, x), (y, 9 * x)) for y in (0, 90) for x in (0, 90)], "outside the picture"),
    ],
)
def test_bad_points_are_refused_by_their_cause(wall, points, cause):
    with pytest.raises(InputError, match=f"source 1.*{cause}"):
        fill_holes(head_on(wall), HOLE, sources=[Source(head_on(wall), points=points)])


def test_threads_change_nothing(wall, monkeypatch):
    truth = head_on(with_column(wall, 0))
    sources = [photograph(with_column(with_van(wall, 170, 215), p), camera(p)) for p in (20, -14)]
    results = []
    for threads in "31":
        monkeypatch.setenv("TEXSYNTH_THREADS", threads)
        filled = fill_holes(truth, HOLE, sources=sources).image
        results.append([filled, super_resolve(reduced(truth), sources, scale=4).image])
    assert np.array_equal(*results)


@settings(max_examples=30)
@given(
    size=st.tuples(st.integers(10, 200), st.integers(10, 380)),
    hole=st.tuples(*[st.floats(0, 0.9)] * 2, *[st.floats(0.01, 0.6)] * 2),
    view=st.tuples(st.floats(-50, 50), st.floats(0, 360), st.floats(0.3, 2)),
    grey=st.tuples(st.booleans(), st.booleans()),
    placed=st.booleans(),
)
def test_any_frame_hole_and_view_leave_the_rest_alone(wall, size, hole, view, grey, placed):
    picture, source = head_on(wall)[: size[0], : size[1]], photograph(wall, camera(*view, 900), 900)
    picture, source = (a[..., 1] if g else a for a, g in zip((picture, source), grey, strict=True))
    (top, left), (height, width) = np.int32(np.reshape(hole, (2, 2)) * size)
    mask = np.zeros(size, bool)
    mask[top : top + height + 1, left : left + width + 1] = True
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size[::-1]
    there = transform.ProjectiveTransform(camera(*view, 900))(corners)
    placed &= bool(((there > 0) & (there < 900)).all())
    sources = [Source(source, points=np.stack([there, corners], 1)[..., ::-1] if placed else None)]
    result = fill_holes(picture, mask, sources=sources, quality="draft")
    assert np.array_equal(result.image[~mask], picture[~mask])
    assert result.overlaps[0] > 0.5 or not placed
    larger = super_resolve(picture, sources, scale=2, quality="draft").image
    assert psnr(np.asarray(Image.fromarray(larger).reduce(2)), picture) > 27
