import io

import numpy as np
import pytest
from PIL import Image

from texsynth.errors import InputError
from texsynth.imaging.strokes import KEEP, REMOVE, UNPAINTED, as_strokes

LABELS = np.full((96, 128), UNPAINTED)
LABELS[16:24, 16:80], LABELS[48:80, 96:104] = REMOVE, KEEP


@pytest.fixture
def picture(facade):
    return facade[300:396, 400:528]


def painted(ground, remove, keep):
    sheet = np.uint8(np.broadcast_to(ground, (*LABELS.shape, len(remove))))
    sheet = sheet.copy()
    sheet[LABELS == REMOVE], sheet[LABELS == KEEP] = remove, keep
    return sheet


@pytest.mark.parametrize(
    "colours",
    [
        (0, (255, 0, 0, 255), (0, 128, 0, 255)),
        (0, (255, 255, 255, 128), (0, 0, 0, 128)),
        (0, (255, 255, 255), (0, 0, 255)),
        (255, (237, 28, 36), (34, 177, 76)),
        (255, (255, 0, 255), (0, 0, 0)),
        (128, (255,), (0,)),
    ],
)
def test_paint_on_any_ground_gives_the_same_labels(picture, colours):
    assert np.array_equal(as_strokes(painted(*colours), picture, "it"), LABELS)
    assert np.array_equal(as_strokes(painted(*colours) / 255, picture, "it"), LABELS)


def test_paint_on_a_copy_of_the_picture_is_found_through_jpeg(picture):
    Image.fromarray(painted(picture, (255, 0, 0), (0, 255, 0))).save(file := io.BytesIO(), "JPEG")
    assert (as_strokes(Image.open(file), picture, "it") == LABELS).mean() > 0.98


def test_white_on_black_says_only_what_to_remove(picture):
    for white in True, np.uint8(1), np.uint8(255):
        labels = as_strokes((LABELS == REMOVE) * white, picture, "it")
        assert np.array_equal(labels, np.where(LABELS == REMOVE, REMOVE, UNPAINTED))


def test_another_photograph_is_refused(picture, facade):
    with pytest.raises(InputError, match="looks like a photograph"):
        as_strokes(facade[500:596, 100:228], picture, "it")
