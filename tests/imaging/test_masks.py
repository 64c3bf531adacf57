import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from scipy import ndimage

from texsynth.errors import InputError
from texsynth.imaging.masks import as_mask

ROWS, COLUMNS = np.indices((90, 120))
DEPTH = 25 - np.hypot(ROWS - 40.2, COLUMNS - 70.3)  # How far inside a disc.
HOLE = DEPTH > 0
WHITE = HOLE * np.uint8(255)
SOFT = (np.clip(DEPTH / 3 + 0.5, 0, 1) * 255).round().astype(np.uint8)


def painted(colour, background):
    return np.where(HOLE[..., None], colour, background).astype(np.uint8)


def as_jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=75)
    return Image.open(file)


def with_clear_margin(width=10):
    mask = painted((255, 255, 255, 255), (0, 0, 0, 255))
    mask[:, :width] = mask[:, -width // 2 :] = mask[: width // 4] = (255, 255, 255, 0)
    return mask


LABELS = np.where(COLUMNS[..., None] < 70, painted((255, 0, 0), 0), painted((0, 100, 0), 0))
FORMS = {
    "0/1": HOLE.astype(np.uint8),
    "0/1 in int64": HOLE.astype(np.int64),
    "0/255": WHITE,
    "0/255 in 16 bits": WHITE.astype(np.uint16),
    "16-bit": HOLE * np.uint16(65535),
    "float": HOLE.astype(np.float32),
    "float to 255": WHITE.astype(float),
    "labels": HOLE * (1 + COLUMNS % 4).astype(np.uint8),
    "lists": HOLE.tolist(),
    "1-bit": Image.fromarray(HOLE),
    "palette": Image.fromarray(painted((128, 0, 0), 0)).quantize(2),
    "RGB": painted((255, 255, 255), 0),
    "blue on black": painted((0, 0, 200), 0),
    "white on dark grey": painted((255, 255, 255), 70),
    "opaque RGBA": painted((255, 255, 255, 255), (0, 0, 0, 255)),
    "clear margin": with_clear_margin(),
    "wide clear margin": with_clear_margin(42),
    "palette with a dark label": Image.fromarray(LABELS).quantize(3),
    "labels in colour": LABELS,
    "JPEG": as_jpeg(WHITE),
    "antialiased": SOFT,
    "black strokes": painted((0, 0, 0, 255), (255, 255, 255, 0)),
    "faint red strokes": painted((255, 0, 0, 80), 0),
    "black and white strokes": np.dstack([(COLUMNS > 70) * np.uint8(255), WHITE]),
    "soft strokes": np.dstack([ROWS.astype(np.uint8), SOFT]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_hole(form):
    assert np.array_equal(as_mask(FORMS[form], HOLE.shape, "mask"), HOLE)


def test_red_in_a_jpeg_is_right_to_a_pixel():
    wrong = as_mask(as_jpeg(painted((255, 0, 0), 0)), HOLE.shape, "mask") != HOLE
    assert not (wrong & (abs(DEPTH) > 1)).any()


def test_strokes_on_white_act_like_black_on_white():
    assert np.array_equal(as_mask(painted((255, 0, 0), 255), HOLE.shape, "mask"), ~HOLE)


def test_labels_on_white_act_like_black_on_white():
    assert np.array_equal(
        as_mask(np.where(HOLE[..., None], LABELS, 255), HOLE.shape, "mask"), ~HOLE
    )


def test_a_black_and_a_white_stroke_on_a_layer_both_count():
    layer = painted((0, 0, 0, 255), 0)
    layer[70:80, 5:20] = 255
    assert np.array_equal(as_mask(layer, HOLE.shape, "mask"), layer[..., 3] > 0)


def test_a_wide_feather_is_still_a_mask():
    feathered = ndimage.gaussian_filter(WHITE, 6)
    assert (as_mask(feathered, HOLE.shape, "mask") != HOLE).mean() < 0.02


def test_booleans_are_not_copied():
    assert as_mask(HOLE, (90, 120, 3), "mask") is HOLE


@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)),
    st.sampled_from([np.uint8(1), np.uint8(255), np.uint16(65535), np.int32(7), np.float64(1)]),
    st.sampled_from([1, 3]),
)
def test_any_two_valued_mask_comes_back(hole, mark, channels):
    mask = np.dstack([hole * mark] * channels)
    assert np.array_equal(as_mask(mask, hole.shape, "mask"), hole)


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        (HOLE.T, "is 90x120 but its picture is 120x90"),
        (np.full(HOLE.shape, np.nan), "NaN"),
        ("mask.png", "not a mask"),
        (np.zeros((90, 120, 5)), "not a mask"),
    ],
)
def test_refusals(mask, cause):
    with pytest.raises(InputError, match=cause):
        as_mask(mask, HOLE.shape, "mask")


def test_a_photograph_is_no_mask(facade):
    with pytest.raises(InputError, match="looks like a photograph"):
        as_mask(facade, facade.shape, "mask")
