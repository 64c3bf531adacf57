import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data, transform
from skimage.metrics import peak_signal_noise_ratio

from texsynth import InputError, Source, fill_holes
from texsynth.imaging.raster import Raster
from texsynth.tasks.fill.rim import leftover_rim


def box(shape, top, left, height, width):
    hole = np.zeros(shape[:2], bool)
    hole[top : top + height, left : left + width] = True
    return hole


def wall(shape=(360, 420)):
    """A noisy wall with a window every 60 rows and 52 columns."""
    down, across = np.indices(shape) % np.array([60, 52])[:, None, None]
    glass = (down > 14) & (down < 46) & (across > 14) & (across < 36)
    pattern = ndimage.gaussian_filter(np.where(glass, 0.2, 0.7) - 0.2 * (down < 4), 0.8)
    return (pattern + np.random.default_rng(0).normal(0, 0.01, shape)).astype(np.float32)


def error(result, truth, hole):
    return np.sqrt(np.mean((result.image[hole].astype(float) - truth[hole]) ** 2))


def roughness(image, where):
    return np.hypot(*np.gradient(image.astype(float)))[where].mean()


@pytest.mark.parametrize("quality", ["draft", "standard", "best"])
def test_hidden_windows_come_back_on_the_grid(quality):
    truth = wall()
    hole = box(truth.shape, 110, 150, 130, 120)
    assert error(fill_holes(truth, hole, quality=quality), truth, hole) < 0.02


@pytest.mark.parametrize(
    "hole",
    [
        box((360, 420), 0, 0, 100, 110),
        box((360, 420), 0, 0, 360, 210),
        box((360, 420), 100, 0, 4, 420) | box((360, 420), 0, 200, 360, 9),
        ndimage.maximum_filter(np.random.default_rng(1).random((360, 420)) < 2e-4, 25),
    ],
    ids=["corner", "half", "thin", "many"],
)
def test_holes_of_every_kind_are_filled_truly(hole):
    assert error(fill_holes(wall(), hole), wall(), hole) < 0.04


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_facade_in_perspective_keeps_its_grid(by_hand):
    corners = np.array([(-40, -20), (90, 500), (330, 500), (480, -20)])
    frontal = np.array([(0, 0), (0, 700), (480, 700), (480, 0)])
    to_wall = transform.estimate_transform("projective", corners[:, ::-1], frontal[:, ::-1])
    truth = transform.warp(wall((480, 700)), to_wall, output_shape=(420, 480), mode="wrap", order=3)
    hole = box(truth.shape, 150, 170, 110, 110)
    result = fill_holes(truth, hole, corners=corners if by_hand else None)
    assert error(result, truth, hole) < 0.04
    assert "perspective" in result.notes[0]


def test_a_mirror_image_supplies_what_never_repeats(facade):
    half = facade[200:500, 100:300]
    truth = np.hstack([half, np.clip(half[:, ::-1] * 0.95, 0, 255).astype(np.uint8)])
    hole = box(truth.shape, 100, 50, 90, 90)
    assert error(fill_holes(truth, hole), truth, hole) < 6


def test_a_slow_change_of_light_leaves_no_seam():
    truth = wall() * np.linspace(0.75, 1.2, 420, dtype=np.float32)
    hole = box(truth.shape, 110, 150, 130, 120)
    assert error(fill_holes(truth, hole), truth, hole) < 0.022


def test_a_photograph_is_filled_better_than_by_its_mean_and_stays_sharp(facade):
    holes = [box(facade.shape, top, left, 110, 110) for top, left in [(380, 300), (500, 150)]]
    hole, flat = holes[0] | holes[1], facade.copy()
    for each in holes:
        flat[each] = facade[each].mean(axis=0)
    result = fill_holes(facade, hole).image
    scores = [peak_signal_noise_ratio(facade[hole], each[hole]) for each in (result, flat)]
    assert scores[0] > scores[1]
    assert roughness(result[..., 1], hole) > 0.75 * roughness(facade[..., 1], hole)


def test_a_texture_without_repeats_stays_sharp():
    gravel = data.gravel()
    hole = box(gravel.shape, 180, 200, 130, 130)
    assert roughness(fill_holes(gravel, hole).image, hole) > 0.8 * roughness(gravel, hole)


@given(
    st.integers(2, 40),
    st.integers(2, 40),
    st.integers(0, 70),
    st.integers(1, 80),
    st.sampled_from(["u1", "u2", "f8"]),
)
def test_an_exactly_periodic_picture_is_restored_exactly(down, across, corner, side, dtype):
    tile = np.random.default_rng(down).random((down, across, 3))
    tile = tile if dtype == "f8" else (tile * np.iinfo(dtype).max).astype(dtype)
    truth = np.tile(tile, (80, 80, 1))[:150, :160]
    hole = box(truth.shape, corner, corner, side, side)
    assert (fill_holes(truth * ~hole[..., None], hole).image == truth).all()


@given(st.integers(14, 90), st.integers(14, 90), st.floats(0.001, 0.02), st.integers(1, 15))
def test_known_pixels_stay_and_hidden_ones_have_no_effect(height, width, density, thickness):
    rng = np.random.default_rng(height)
    image = 0.5 + rng.random((height, width, 3)) / 10
    hole = ndimage.maximum_filter(rng.random((height, width)) < density, thickness)
    hole[:6, :6] = False
    result = fill_holes(image, hole).image
    assert (result[~hole] == image[~hole]).all()
    assert (result == fill_holes(np.where(hole[..., None], np.nan, image), hole).image).all()
    assert np.abs(result - 0.55).max() < 0.2


def test_the_thread_count_has_no_effect(facade, monkeypatch):
    results = []
    for threads in "13":
        monkeypatch.setenv("TEXSYNTH_THREADS", threads)
        results.append(fill_holes(facade, box(facade.shape, 300, 300, 120, 150)).image)
    assert (results[0] == results[1]).all()


@pytest.mark.parametrize("by", ["avoid", "alpha"])
def test_forbidden_pixels_are_never_copied(by):
    image = np.dstack([wall()] * 3)
    hole = box(image.shape, 130, 160, 60, 60)
    sign = box(image.shape, 100, 0, 120, 420) & ~ndimage.maximum_filter(hole, 41)
    image[sign, 0] += 0.25
    if by == "avoid":
        result = fill_holes(image, hole, avoid=sign).image
    else:
        result = fill_holes(np.dstack([image, ~sign]), hole).image
        assert (result[..., 3] == ~sign).all()
    assert np.abs(result[hole, 0] - result[hole, 1]).max() < 0.05


def test_another_photograph_shows_what_was_hidden(facade):
    truth = facade[250:600, 200:650]
    source = (
        transform.rescale(facade[200:700, 150:750], 1.3, channel_axis=2, order=3) * 0.8
    ).astype("f4")
    hole = box(truth.shape, 110, 160, 120, 120)
    alone, helped = (fill_holes(truth, hole, sources=s) for s in ([], [source]))
    assert error(helped, truth, hole) < 0.3 * error(alone, truth, hole)


def test_a_masked_part_of_a_source_has_no_effect():
    truth, allowed = wall()[:150, :160], ~box((200, 200), 60, 60, 50, 50)
    hole = box(truth.shape, 50, 50, 60, 60)
    sources = [Source(np.where(allowed, wall()[77:277, 90:290], junk), allowed) for junk in (0, 1)]
    first, second = (fill_holes(truth, hole, sources=source).image for source in sources)
    assert (first == second).all()


def test_erased_pixels_and_their_soft_edge_become_opaque():
    truth = np.rint(wall() * 255).astype(np.uint8)
    alpha = ndimage.gaussian_filter(255.0 * ~box(truth.shape, 100, 100, 70, 70), 1).round()
    result = fill_holes(np.dstack([truth * (alpha == 255), alpha]).astype(np.uint8)).image
    assert (result[..., 1] == 255).all()
    assert np.abs(result[..., 0].astype(int) - truth)[alpha < 255].mean() < 5


def test_growing_takes_in_what_a_tight_mask_missed():
    truth = wall()
    hole, stain = box(truth.shape, 100, 100, 50, 50), box(truth.shape, 97, 97, 56, 56)
    assert error(fill_holes(truth * ~stain, hole, grow=3), truth, stain) < 0.02


@pytest.mark.parametrize("colour", [(20, 70, 30), (210, 210, 215)])
@pytest.mark.parametrize(("radius", "tight"), [(30, 1), (30, 2), (12, 2)])
@pytest.mark.parametrize("with_source", [False, True])
def test_what_a_tight_mask_leaves_stays_and_tints_nothing(
    facade, colour, radius, tight, with_source
):
    truth, distance = facade[300:556, 300:556], np.hypot(*np.indices((256, 256)) - 128)
    cover, hole = (radius - distance).clip(0, 1)[..., None], distance < radius - 1 - tight
    image = np.rint(truth + cover * (colour - truth / 1.0)).astype(np.uint8)
    sources = [facade[270:600, 270:600]] if with_source else []
    result, clean = (fill_holes(each, hole, sources=sources) for each in (image, truth))
    assert np.array_equal(result.image[~hole], image[~hole])
    assert np.abs(result.image[hole].mean(axis=0) - truth[hole].mean(axis=0)).max() < 12
    assert error(result, truth, hole) < 1.4 * error(clean, truth, hole) + 1


def test_a_cornice_along_one_side_of_the_hole_is_continued():
    truth = wall()
    truth[98:130] = 0.1 + truth[98:130] / 10
    hole = box(truth.shape, 100, 150, 60, 60)
    assert not leftover_rim(Raster.of(truth, ~hole, "wall"), hole).any()


@pytest.mark.parametrize("count", [1, 2])
def test_maps_of_one_channel_change_no_colour(facade, count):
    image = facade[100:700, 100:900]
    hole = box(image.shape, 220, 250, 120, 170) | box(image.shape, 0, 600, 600, 9)
    result = fill_holes(image, hole, also=[image[..., 0]] * count)
    assert np.array_equal(result.image, fill_holes(image, hole).image)


def test_maps_are_filled_from_the_same_places(facade):
    image = facade[200:560, 200:600]
    hole, height = box(image.shape, 120, 150, 90, 90), image[..., 1].astype(np.uint16) * 257
    result = fill_holes(image, hole, also=[height * ~hole])
    assert (result.maps[0][~hole] == height[~hole]).all()
    # Only the picture is relit, so the two differ in their slow changes.
    slopes = [np.gradient(each / 1.0)[1][hole] for each in (result.maps[0], result.image[..., 1])]
    assert np.corrcoef(slopes)[0, 1] > 0.97


def test_a_normal_map_is_never_mirrored():
    ramp = np.linspace(0, 1, 150, dtype=np.float32) * wall((200, 150))
    image = np.hstack([ramp, ramp[:, ::-1] + 0.001])
    normals = np.zeros((200, 300, 3), np.float32) + np.float32([0.8, 0.5, 0.9])
    result = fill_holes(image, box(image.shape, 70, 50, 60, 60), also=[normals])
    assert "mirror" not in result.notes[0]
    assert np.abs(result.maps[0] - normals).max() < 1e-4


def test_holes_far_apart_in_a_large_picture_are_filled_separately():
    truth = wall((300, 4200))
    hole = box(truth.shape, 100, 100, 70, 70) | box(truth.shape, 150, 4000, 70, 70)
    shares = []
    assert error(fill_holes(truth, hole, progress=shares.append), truth, hole) < 0.02
    assert shares == sorted(shares)
    assert {0.5, 1} < set(shares)


def test_a_strip_in_perspective_needs_memory_in_proportion_to_its_pixels(facade):
    def peak(length):
        strip = np.tile(facade[300:340], (1, 6, 1))[:, :length]
        strip = strip ^ np.random.default_rng(0).integers(0, 4, strip.shape, np.uint8)
        corners = [(0, 0), (5, length), (35, length), (40, 0)]
        tracemalloc.start()
        fill_holes(strip, box(strip.shape, 5, 5, 1, 1), grow=length // 2, corners=corners)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(200)  # Loads the kernels.
    assert peak(2400) < 6 * peak(600)


def test_the_trace_says_where_pixels_came_from():
    truth = wall((256, 256))
    hole = box(truth.shape, 90, 90, 70, 70)
    result = fill_holes(truth, hole, trace=True)
    assert {"repeats", "layout", "level-1", "origins"} <= set(result.stages)
    columns, rows, _ = (
        np.rint(result.stages["origins"][hole].T * (256 / 255)).astype(int).clip(0, 255)
    )
    assert hole[rows, columns].mean() < 0.02
    assert np.corrcoef(truth[rows, columns], result.image[hole])[0, 1] > 0.95


def test_an_empty_mask_changes_nothing_and_says_so():
    result = fill_holes(wall(), np.zeros((360, 420), bool))
    assert (result.image == wall()).all()
    assert "empty" in result.notes[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"hole": np.ones((40, 40), bool)}, "covers the whole picture"),
        ({"hole": np.indices((40, 40)).sum(axis=0) % 2 == 0}, "nothing to copy from"),
        ({"avoid": np.ones((40, 40), bool)}, "nothing to copy from"),
        ({"hole": np.ones((9, 9), bool)}, "the mask is 9x9"),
        ({"hole": None}, "give a mask"),
        ({"corners": [(0, 0), (9, 9), (0, 9), (9, 0)]}, "do not outline"),
        ({"corners": [(0, 0), (9,)]}, "four points"),
        ({"window": 8.0}, "window"),
        ({"grow": -1}, "grow"),
    ],
)
def test_impossible_requests_are_refused_by_name(arguments, cause):
    with pytest.raises(InputError, match=cause):
        fill_holes(**{"image": wall((40, 40)), "hole": box((40, 40), 9, 9, 9, 9), **arguments})


@pytest.mark.parametrize(("margin", "most"), [(0, 1e-4), (50, 0.1)])
def test_an_avoided_sign_casts_no_glow_into_the_hole(margin, most):
    image = np.dstack([wall()] * 3)
    hole, sign = box(image.shape, 130, 160, 60, 60), box(image.shape, 130, 220, 60, 70)
    image[sign] = (0.8, 0.1, 0.1)
    avoid = ndimage.maximum_filter(sign, 4 * margin + 1)  # A wide one takes in all of the rim.
    beside = fill_holes(image, hole, avoid=avoid).image[130:190, 214:220]
    assert (beside[..., 0] - beside[..., 1]).mean() < most


@pytest.mark.parametrize("mark", [np.nan, np.finfo(np.float32).min])
@pytest.mark.parametrize("margin", [0, 200])
def test_no_data_is_refused_unless_it_is_avoided(mark, margin):
    truth = 300 + 100 * wall()
    hole, gap = box(truth.shape, 70, 70, 50, 50), box(truth.shape, 0, 0, 8, 8)
    heights, avoid = np.where(gap, mark, truth), gap | box(truth.shape, 0, 0, margin, margin)
    with pytest.raises(InputError, match="no-data"):
        fill_holes(heights, hole)
    assert error(fill_holes(heights, hole, avoid=avoid), truth, hole) < 3
    (filled,) = fill_holes(wall(), hole, avoid=avoid, also=[heights]).maps
    assert np.abs(filled - truth)[hole].mean() < 3


def test_corners_whose_horizon_crosses_the_hole_do_no_harm():
    truth = wall((290, 290))
    hole, corners = (
        box(truth.shape, 80, 80, 50, 50),
        [(0, 95), (0, 115), (52.25, 110), (52.25, 100)],
    )
    assert error(fill_holes(truth, hole, corners=corners), truth, hole) < 0.04
