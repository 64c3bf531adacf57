"""What all three tasks promise, whatever array they are given."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import texsynth

WHITE = {"u1": 255, "u2": 65535, ">u2": 65535, "f2": 1, "f4": 1, "f8": 1}


def middle(image):
    hole = np.zeros(np.shape(image)[:2], bool)
    height, width = hole.shape
    hole[height // 3 : height // 2 + 1, width // 3 : width // 2 + 1] = True
    return hole


TASKS = {
    "fill": lambda image, **more: texsynth.fill_holes(image, middle(image), **more),
    "super-resolve": lambda image, **more: texsynth.super_resolve(image, scale=2, **more),
    "synthesize": lambda image, **more: texsynth.synthesize(image, (70, 90), **more),
}
each_task = pytest.mark.parametrize("task", TASKS)


def result_shape(task, image):
    height, width, *channels = image.shape
    size = {"fill": (height, width), "super-resolve": (2 * height, 2 * width)}.get(task, (70, 90))
    return (*size, *channels)


def picture(facade, height, width, dtype="u1", channels=3):
    """`channels` 0 means no third axis. Alpha is clear in one corner."""
    crop = facade[300 : 300 + height, 400 : 400 + width]
    alpha = np.full((height, width, 1), 255)
    alpha[: height // 8, : width // 8] = 0
    colour = crop if channels > 2 else crop[..., 1:2]
    values = np.dstack([colour, alpha]) if channels in (2, 4) else colour
    return (values * (WHITE[dtype] / 255)).astype(dtype)[..., slice(None) if channels else 0]


@each_task
@given(
    height=st.integers(48, 80),
    width=st.integers(48, 80),
    dtype=st.sampled_from(list(WHITE)),
    channels=st.integers(0, 4),
    quality=st.sampled_from(["draft", "standard", "best"]),
)
def test_the_result_is_like_the_input_which_is_unchanged(
    facade, task, height, width, dtype, channels, quality
):
    image = picture(facade, height, width, dtype, channels)
    original = image.copy()
    result = TASKS[task](image, quality=quality).image
    assert (result.shape, result.dtype.name) == (result_shape(task, image), image.dtype.name)
    assert 0 <= result.min() < result.max() <= WHITE[dtype]
    assert np.array_equal(image, original)
    assert not np.shares_memory(result, image)


@each_task
@given(
    height=st.integers(1, 40),
    width=st.sampled_from([1, 2, 3, 7, 16, 33, 150]),
    turned=st.booleans(),
    flat=st.booleans(),
    channels=st.sampled_from([0, 3, 4]),
)
def test_tiny_thin_and_flat_pictures_work_or_are_refused(
    facade, task, height, width, turned, flat, channels
):
    image = picture(facade, height, width, "f4", channels)
    image = image.swapaxes(0, 1) if turned else image
    image = np.full_like(image, 0.75) if flat else image
    try:
        result = TASKS[task](image).image
    except texsynth.InputError as error:
        assert "\n" not in str(error)
        return
    assert result.shape == result_shape(task, image)
    assert np.isfinite(result).all()
    assert not flat or np.allclose(result, 0.75, atol=1e-3)


@each_task
@pytest.mark.parametrize("level", [0, 90, 255])
def test_a_flat_picture_stays_flat(task, level):
    assert (TASKS[task](np.full((64, 80, 3), level, np.uint8)).image == level).all()


@each_task
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_memory_layout_does_not_matter(facade, task, dtype):
    image = picture(facade, 61, 75, dtype)
    expected = TASKS[task](image).image
    frozen = image.copy()
    frozen.flags.writeable = False
    spread = image.repeat(2, axis=1)[:, ::2]
    for other in frozen, np.asfortranarray(image), spread, image[::-1].copy()[::-1]:
        assert np.array_equal(TASKS[task](other).image, expected)


@each_task
@pytest.mark.parametrize(
    ("mode", "plain"), [("RGB", "RGB"), ("LA", "LA"), ("P", "RGB"), ("CMYK", "RGB"), ("F", "F")]
)
def test_pil_images_act_as_their_arrays(facade, task, mode, plain):
    image = Image.fromarray(picture(facade, 60, 72)).convert(mode)
    expected = TASKS[task](np.asarray(image.convert(plain))).image
    assert np.array_equal(TASKS[task](image).image, expected)


@each_task
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nan_in_a_known_pixel_is_a_value_error(facade, task, value):
    image = picture(facade, 64, 64, "f4")
    image[60, 3, 1] = value
    with pytest.raises(ValueError, match="NaN"):
        TASKS[task](image)


@given(
    seed=st.integers(0, 1000),
    boxes=st.integers(1, 5),
    specks=st.sampled_from([0, 0.002]),
    dtype=st.sampled_from(["u1", "u2", "f4", "f8"]),
    channels=st.integers(0, 4),
)
def test_fill_keeps_known_pixels_and_ignores_the_rest(facade, seed, boxes, specks, dtype, channels):
    rng, image = np.random.default_rng(seed), picture(facade, 80, 96, dtype, channels)
    hole = rng.random(image.shape[:2]) < specks
    for top, left, height, width in rng.integers([-4, -4, 5, 5], [78, 94, 24, 24], (boxes, 4)):
        hole[max(top, 0) : top + height, max(left, 0) : left + width] = True
    result = texsynth.fill_holes(image, hole).image
    assert np.array_equal(result[~hole], image[~hole])
    colour = np.atleast_3d(image)[..., : 3 if channels > 2 else 1]
    colour[hole] = np.nan if dtype[0] == "f" else 7
    assert np.array_equal(texsynth.fill_holes(image, hole).image, result)


@each_task
@pytest.mark.parametrize(
    "image",
    [np.zeros((64, 64), int), np.zeros((64, 64, 5)), np.zeros((0, 64)), np.zeros(64), "wall.png"],
    ids=["int64", "five channels", "empty", "one axis", "path"],
)
def test_what_is_no_picture_is_refused(task, image):
    call = TASKS[task] if task != "fill" else lambda image: texsynth.fill_holes(image, None)
    with pytest.raises(texsynth.InputError):
        call(image)


@each_task
def test_progress_rises_to_one(facade, task):
    shares = []
    TASKS[task](picture(facade, 64, 64), progress=shares.append)
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] == 1


def test_threads_change_nothing(facade, monkeypatch):
    def result(task):
        return TASKS[task](picture(facade, 120, 160)).image.tobytes()

    monkeypatch.setenv("TEXSYNTH_THREADS", "1")
    expected = [result(task) for task in TASKS]
    monkeypatch.setenv("TEXSYNTH_THREADS", "3")
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(result, [*TASKS] * 2)) == expected * 2
