import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data

from texsynth import InputError, Source, synthesize


def windows(period=(30, 24), shape=(150, 144)):
    """A wall with a grid of windows, each of its own shade."""
    rng = np.random.default_rng(0)
    (floors, down), (bays, across) = map(np.divmod, np.indices(shape), period)
    glass = (down > 8) & (down < 22) & (across > 6) & (across < 17)
    shade = rng.uniform(20, 70, (floors.max() + 1, bays.max() + 1))[floors, bays]
    return (np.where(glass, shade, 190) + rng.normal(0, 4, shape)).astype(np.uint8)


def window_spacings(image, axis):
    glass = (image < 128).mean(axis=1 - axis) > 0.15
    return np.diff(np.flatnonzero(glass[1:] & ~glass[:-1]))


def roughness(image):
    return np.hypot(*np.gradient(image.astype(float))).mean()


@pytest.fixture(scope="module")
def gravel():
    return data.gravel()[:160, :160]


@pytest.mark.parametrize("quality", ["draft", "standard", "best"])
def test_a_grid_of_windows_keeps_its_spacing_and_whole_windows(quality):
    result = synthesize(windows(), (330, 400), quality=quality).image
    assert np.abs(window_spacings(result, 0) - 30).max() <= 1
    assert np.abs(window_spacings(result, 1) - 24).max() <= 1
    areas = np.bincount(ndimage.label(result < 128)[0].ravel())[1:]
    assert np.mean(np.abs(areas - 13 * 10) < 15) > 0.7  # The frame cuts the others.


def test_a_size_off_the_lattice_is_absorbed_evenly_round_the_wrap():
    tiled = np.tile(synthesize(windows(), (310, 250), tileable=True).image, (2, 2))
    assert np.abs(window_spacings(tiled, 0) - 31).max() <= 1
    assert np.abs(window_spacings(tiled, 1) - 25).max() <= 1


def test_a_slanted_lattice_keeps_its_repeat():
    rows, columns = np.indices((200, 200))
    pattern = np.cos((rows * 3 + columns) * np.pi / 50) + np.cos((columns * 3 - rows) * np.pi / 50)
    example = 0.5 + pattern / 5 + np.random.default_rng(0).normal(0, 0.01, pattern.shape)
    result = synthesize(example, (400, 400)).image
    assert np.corrcoef(result[:-150, :-50].ravel(), result[150:, 50:].ravel())[0, 1] > 0.85


@pytest.mark.parametrize(("tileable", "axes"), [(True, (0, 1)), ("y", (0,)), ("x", (1,))])
def test_the_step_across_a_wrap_is_like_any_other(gravel, tileable, axes):
    result = synthesize(gravel, (230, 290), tileable=tileable).image.astype(float)
    for axis in (0, 1):
        steps = np.abs(result - np.roll(result, 1, axis)).mean(axis=1 - axis)
        assert (steps[0] <= steps[1:].max()) == (axis in axes)


def test_gravel_is_as_sharp_as_its_example_everywhere_and_does_not_repeat(gravel):
    result = synthesize(gravel, (400, 400)).image
    assert roughness(result) == pytest.approx(roughness(gravel), rel=0.1)
    blocks = result.reshape(5, 80, 5, 80).swapaxes(1, 2).reshape(-1, 80, 80)
    assert min(map(roughness, blocks)) > 0.75 * roughness(gravel)
    centred = result - result.mean()
    likeness = np.fft.irfft2(np.abs(np.fft.rfft2(centred)) ** 2) / (centred**2).sum()
    assert likeness[12:-12].max() < 0.3
    assert likeness[:, 12:-12].max() < 0.3


def test_the_seed_decides_and_the_thread_count_does_not(gravel, monkeypatch):
    results = []
    for seed, threads in [(1, "1"), (1, "3"), (2, "3")]:
        monkeypatch.setenv("TEXSYNTH_THREADS", threads)
        results.append(synthesize(gravel, (200, 200), seed=seed).image)
    assert (results[0] == results[1]).all()
    assert (results[0] != results[2]).mean() > 0.8


@pytest.mark.parametrize("tileable", [False, True])
@pytest.mark.parametrize("example", [windows(), data.gravel()[:150, :144]])
def test_masked_pixels_are_never_copied(example, tileable):
    allowed = np.ones(example.shape, bool)
    allowed[50:90, 40:80] = False
    black, white = (
        synthesize(Source(np.where(allowed, example, sign), allowed), (200, 210), tileable=tileable)
        for sign in np.uint8([0, 255])
    )
    assert (black.image == white.image).all()
    assert (black.image == 0).mean() < 0.01


def test_every_example_is_used(gravel):
    marks = [np.full(gravel.shape, mark, np.uint8) for mark in (0, 255)]
    result = synthesize([gravel, data.gravel()[300:460, 300:460]], (300, 300), also=[marks])
    assert 0.25 < (result.maps[0] > 127).mean() < 0.75


def test_an_extended_facade_is_kept_and_its_grid_goes_on():
    example = windows()
    result = synthesize(example, (260, 400), keep_at=(70, 111)).image
    assert (result[70:220, 111:255] == example).all()
    assert np.abs(window_spacings(result, 0) - 30).max() <= 1
    assert np.abs(window_spacings(result, 1) - 24).max() <= 1


def test_maps_follow_the_picture_at_their_own_depth_and_normals_stay_unit(gravel):
    height = gravel.astype(np.uint16) * 257
    normals = np.dstack([*np.gradient(gravel / 40), np.ones(gravel.shape)])
    normals = np.rint((normals / np.linalg.norm(normals, axis=2, keepdims=True) + 1) * 127.5)
    result = synthesize(gravel, (200, 240), also=[height, normals.astype(np.uint8)])
    assert [each.dtype for each in result.maps] == [np.uint16, np.uint8]
    assert np.abs(result.maps[0] / 257 - result.image).max() < 9  # Only the picture is relit.
    assert np.abs(np.linalg.norm(result.maps[1] / 127.5 - 1, axis=2) - 1).max() < 0.03


@given(
    st.tuples(st.integers(8, 60), st.integers(8, 60)),
    st.tuples(st.integers(16, 90), st.integers(16, 90)),
    st.sampled_from([False, True, "x", "y"]),
    st.booleans(),
    st.booleans(),
)
def test_any_sizes_give_only_the_examples_shades(size, shape, tileable, keep, striped):
    example = np.random.default_rng(0).integers(100, 110, size, np.uint8)
    example[::6] += np.uint8(40 * striped)
    keep_at = "centre" if keep and all(np.less_equal(size, shape)) else None
    result = synthesize(example, shape, tileable=tileable, keep_at=keep_at).image
    assert result.shape == shape
    assert 70 < result.min() <= result.max() < 180


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"example": np.zeros((7, 90), np.uint8)}, "no room for a 8x8 window"),
        ({"example": []}, "no example"),
        ({"also": [np.zeros((9, 9), np.uint8)]}, "map 1 is 9x9"),
        ({"shape": (0, 5)}, "height"),
        ({"shape": (9, 90), "tileable": True}, "too small to tile"),
        ({"keep_at": (30, 0)}, "does not fit"),
    ],
)
def test_impossible_requests_are_refused_by_name(arguments, cause):
    with pytest.raises(InputError, match=cause):
        synthesize(**{"example": np.zeros((40, 40), np.uint8), "shape": (50, 50), **arguments})


def test_diagonal_stripes_count_as_one_repeat():
    stripes = (np.indices((120, 120)).sum(axis=0) // 9 % 2 * 200).astype(np.uint8)
    result = synthesize(stripes, (200, 200)).image > 100
    assert (result[1:, :-1] == result[:-1, 1:]).mean() > 0.97


@pytest.mark.parametrize("kind", ["masked", "two"])
def test_a_mask_or_a_second_example_leaves_the_grid_whole(kind):
    allowed = np.ones((150, 144), bool)
    allowed[60:90, 50:80] = False
    examples = [Source(windows(), allowed)] if kind == "masked" else [windows(), windows()[37:, 9:]]
    result = synthesize(examples, (330, 400)).image
    assert np.abs(window_spacings(result, 0) - 30).max() <= 1
    areas = np.bincount(ndimage.label(result < 128)[0].ravel())[1:]
    assert np.mean(np.abs(areas - 13 * 10) < 15) > 0.7


def test_float_maps_of_several_examples_keep_their_values(gravel):
    heights = [np.full(gravel.shape, level, np.float32) for level in (10, 500)]
    result = synthesize([gravel, gravel.T], (300, 300), also=[heights])
    np.testing.assert_allclose([result.maps[0].min(), result.maps[0].max()], [10, 500], rtol=1e-4)


@pytest.mark.parametrize("shape", [(16, 12_000), (12_000, 16)])
def test_a_long_strip_needs_memory_in_proportion_to_its_pixels(facade, shape):
    def peak(shape):
        tracemalloc.start()
        synthesize(facade[300:364, 400:464], shape, tileable=True, quality="draft")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak((16, 16))  # Loads the kernels.
    assert peak(shape) < 12 * peak(tuple(max(side // 8, 16) for side in shape))
