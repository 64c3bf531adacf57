"""Everything round the network, with a stand-in that takes green for a plant."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import texsynth
from texsynth.tasks.mask import segment

pytestmark = pytest.mark.usefixtures("green_is_clutter")

GREEN, BLUE = (20, 170, 30), (30, 40, 220)


def disc(shape, row, column, radius):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(rows - row, columns - column) < radius


def street(facade, left=60, blue_left=150):
    picture = facade[300:428, 400:592].copy()
    bush, kiosk = disc(picture.shape, 70, left, 25), disc(picture.shape, 60, blue_left, 22)
    picture[bush], picture[kiosk] = GREEN, BLUE
    return picture, bush, kiosk


def assert_outlines(mask, truth):
    assert mask[truth].mean() > 0.995
    assert mask.sum() < 1.45 * truth.sum()


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        Image.fromarray,
        lambda picture: picture.astype(np.uint16) * 16,
        lambda picture: picture / 255,
        lambda picture: np.float16(picture) * 3,
    ],
)
def test_the_mask_follows_the_outline_in_any_type(facade, convert):
    picture, bush, _ = street(facade)
    mask = texsynth.find_clutter(convert(picture))
    assert mask.dtype == bool
    assert_outlines(mask, bush)


def test_what_is_transparent_or_has_no_data_is_never_marked(facade):
    picture, bush, _ = street(facade)
    left = np.indices(bush.shape)[1] < 60
    for image in (
        np.dstack([picture, ~left * np.uint8(255)]),
        np.where(left[..., None], np.nan, picture),
    ):
        mask = texsynth.find_clutter(image)
        assert not mask[left].any()
        assert_outlines(mask, bush & ~left)
    assert not texsynth.find_clutter(np.zeros((20, 20, 4), np.uint8)).any()


@settings(max_examples=12)
@given(st.integers(1, 70), st.integers(1, 300), st.sampled_from([(), (1,), (2,), (3,), (4,)]))
def test_any_shape_gets_a_mask_and_probabilities(height, width, channels):
    found = segment(np.random.default_rng(0).random((height, width, *channels)))
    assert found.mask.shape == (height, width)
    assert np.allclose(found.probabilities.sum(axis=2), 1, atol=1e-5)
    assert 0 <= found.doubt <= 1


def test_a_panorama_is_seen_in_pieces_that_join_up(facade, green_is_clutter):
    picture, bush, _ = street(facade)
    assert_outlines(texsynth.find_clutter(np.tile(picture, (1, 5, 1))), np.tile(bush, 5))
    assert len(green_is_clutter) > 1


def test_strokes_teach_what_to_mark_and_what_to_keep_in_other_pictures(facade):
    example, _, _ = street(facade)
    other, bush, kiosk = street(facade, left=140, blue_left=45)
    strokes = np.full(bush.shape, -1)
    strokes[59:62, 135:165], strokes[69:72, 45:75], strokes[10:13] = 1, 0, 0
    mask = texsynth.find_clutter(other, examples=[(example, strokes)])
    assert mask[kiosk].mean() > 0.9
    assert mask[~kiosk].mean() < 0.03


def test_strokes_of_one_kind_add_to_what_is_known(facade):
    picture, bush, kiosk = street(facade)
    mask = texsynth.find_clutter(picture, examples=[(picture, disc(bush.shape, 60, 150, 8))])
    assert mask[kiosk].mean() > 0.9 and mask[bush].mean() > 0.8
    assert mask[~kiosk & ~bush].mean() < 0.05


def test_an_auto_source_lends_all_but_its_clutter(facade):
    picture, _, _ = street(facade)
    auto, drawn = (
        texsynth.synthesize(texsynth.Source(picture, mask), (64, 64), quality="draft").image
        for mask in ("auto", ~texsynth.find_clutter(picture))
    )
    assert np.array_equal(auto, drawn)


@pytest.mark.parametrize(
    ("examples", "words"),
    [
        (lambda picture: (picture, picture), "list of .picture, strokes. pairs"),
        (lambda picture: [(picture, np.zeros((5, 5), bool))], "strokes 1 is 5x5"),
        (lambda picture: [(picture, np.zeros_like(picture))], "strokes 1 marks nothing"),
        (lambda picture: [(picture, np.ones(picture.shape[:2], bool))], "all of one kind"),
        (lambda picture: [("a.png", picture)], "example 1 is a path"),
    ],
)
def test_bad_examples_are_refused(facade, examples, words):
    picture, _, _ = street(facade)
    with pytest.raises(texsynth.InputError, match=words):
        texsynth.find_clutter(picture, examples=examples(picture))
