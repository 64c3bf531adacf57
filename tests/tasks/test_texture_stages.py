"""Each test fails if one stage or prior of texture synthesis is switched off."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from texsynth import Source, synthesize
from texsynth.facade.lattice import Lattice
from texsynth.imaging.decoded import Picture
from texsynth.search.atlas import Atlas
from texsynth.synthesis.canvas import Canvas
from texsynth.tasks.texture.initialise import block_metric


def noise(shape, sigma, seed=0):
    """With a standard deviation of 1."""
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma)
    return np.float32(values / values.std())


def origins(example, shape, **options):
    """The row and the column of the example that each pixel of the result is copied from."""
    places = list(np.indices(example.shape, np.float32))
    return synthesize(example, shape, also=places, **options).maps


def grid(shape=(150, 144), seed=0):
    rows, columns = np.indices(shape)
    glass = (rows % 30 > 16) & (columns % 24 > 13)
    return np.where(glass, 0.2, 0.7) + noise(shape, 1, seed) / 50


def test_the_index_finds_the_true_surroundings_of_a_crop_in_another_example():
    # Only one block in 100,000 continues each of the crop's sides: chance does not find it.
    whole = 0.5 + noise((360, 360), 1.5) / 10
    result = synthesize([whole[140:220, 140:220], whole], (160, 160), keep_at=(40, 40)).image
    assert np.mean(np.abs(result - whole[100:260, 100:260]) < 0.01) > 0.98


def test_quilting_does_not_settle_in_the_plain_half_of_an_example():
    example = 0.5 + noise((160, 160), 2) * np.linspace(0.02, 0.1, 160)
    assert 0.35 < np.mean(origins(example, (600, 600))[1] > 80) < 0.65


def test_quilted_courses_stay_in_phase_over_a_long_wall():
    rows = np.indices((160, 160))[0]
    example = 0.5 + np.cos(rows * np.pi / 10) / 6 + noise((160, 160), 2) / 15
    slips = origins(example, (100, 6000))[0] - np.arange(100)[:, None]
    assert np.abs(np.exp(2j * np.pi * slips / 20).mean()) > 0.85


def test_seams_go_round_things_and_the_vote_mends_what_they_cut():
    centres = np.zeros((200, 200), bool)
    for row, column in np.random.default_rng(0).integers(8, 192, (150, 2)):
        near = centres[max(row - 20, 0) : row + 20, max(column - 20, 0) : column + 20]
        centres[row, column] |= not near.any()
    example = 0.8 - 0.6 * (ndimage.distance_transform_edt(~centres) < 5)
    labels = ndimage.label(synthesize(example, (700, 700)).image < 0.5)[0]
    areas = np.bincount(labels.ravel())[np.unique(labels[12:-12, 12:-12])[1:]]
    assert np.mean(areas == 69) > 0.92


def test_steps_in_light_between_blocks_become_ramps():
    example = 0.45 + np.indices((160, 160)).sum(axis=0) / 3200
    steps = np.diff(synthesize(example, (400, 400)).image)
    assert np.sqrt(np.mean(steps**2)) < 2.4 / 3200  # Without relighting, 2.8 times the slope.


def test_new_wall_takes_the_light_of_the_kept_picture_at_its_edge():
    example = grid() + np.arange(144) / 1200
    result = synthesize(example, (150, 300), keep_at=(0, 80)).image
    wall = np.arange(150) % 30 < 16
    assert np.abs(np.diff(result[wall].mean(axis=0))[[79, 223]]).max() < 0.037


def test_the_step_at_a_kept_pictures_edge_is_healed():
    example = 0.5 + noise((160, 160), 3) / 8
    result = synthesize(example, (320, 320), keep_at=(80, 80)).image
    steps = [np.diff(image[80:240])[:, [79, 239]] for image in (result, result.T)]
    assert np.abs(steps).mean() < 3.5 * np.abs(np.diff(example)).mean()


def test_the_floors_of_a_kept_picture_go_on_sideways_to_their_very_edges():
    example = grid() + noise((150, 144), 3, seed=1) / 30
    rows = origins(example, (300, 400), keep_at=(90, 120))[0]
    beside = np.hstack([rows[94:236, :100], rows[94:236, 290:]])
    assert np.mean(np.abs(beside - np.arange(4, 146)[:, None]) < 2) > 0.96


def test_an_example_that_is_stretched_to_tile_stays_as_sharp():
    example = grid() + noise((150, 144), 0.4) / 20
    result = synthesize(example, (310, 250), tileable=True).image
    before, after = (np.median(np.abs(np.diff(image))) for image in (example, result))
    assert after > 0.88 * before


def test_every_floor_of_a_grid_is_used_however_far_it_grows():
    example = grid() + noise((150, 144), 3, seed=1) / 20
    floors = origins(example, (3000, 60))[0][1500:] // 30
    assert np.bincount(floors.astype(int).ravel(), minlength=5).min() > 0.1 * floors.size


@pytest.mark.parametrize(("light", "least", "most"), [(0, 0.25, 0.75), (-0.08, 0, 0.02)])
def test_a_second_picture_of_a_grid_lends_blocks_only_in_the_same_light(light, least, most):
    marks = [np.full((150, 144), mark, np.uint8) for mark in (0, 255)]
    result = synthesize([grid(), grid(seed=1) + light], (300, 300), also=[marks])
    assert least <= np.mean(result.maps[0] > 127) <= most


def test_a_second_picture_of_a_grid_lends_no_blocks_that_look_different():
    marks = [np.full((150, 144), mark, np.uint8) for mark in (0, 255)]
    rough = grid(seed=1) + noise((150, 144), 0.5, seed=3) / 5
    assert synthesize([grid(), rough], (300, 300), also=[marks]).maps[0].max() == 0


def test_floors_that_a_mask_mostly_hides_are_left_out_of_the_plan():
    allowed = np.ones((210, 144), bool)
    allowed[:90, 10:] = False
    example = Source(grid(allowed.shape) + noise(allowed.shape, 3, seed=1) / 30, allowed)
    labels = ndimage.label(synthesize(example, (600, 400)).image < 0.45)[0]
    areas = np.bincount(labels.ravel())[np.unique(labels[15:-15, 15:-15])[1:]]
    assert np.mean(areas == 13 * 10) > 0.85


def test_a_block_holds_a_whole_course_that_is_taller_than_the_usual_block():
    example = 0.5 + np.cos(np.indices((200, 200))[0] * np.pi / 40) / 6 + noise((200, 200), 2) / 15
    pictures = [Picture(np.float32(example)[..., None], np.ones(example.shape, bool))]
    canvas = Canvas((500, 500), (False, False))
    assert block_metric(Atlas.of(pictures), pictures, Lattice.of(pictures, 1), canvas).extent > 80


def test_a_kept_grid_that_tiles_shares_the_odd_pixels_among_the_new_bays():
    result = synthesize(grid(), (150, 490), keep_at=(0, 100), tileable="x").image
    glass = np.tile(result[20:28].mean(axis=0) < 0.45, 2)
    assert np.abs(np.diff(np.flatnonzero(glass[1:] & ~glass[:-1])) - 24).max() <= 2


def test_the_seed_changes_an_extension():
    gravel = data.gravel()[:160, :160]
    one, other = (synthesize(gravel, (160, 400), keep_at=(0, 0), seed=s).image for s in (1, 2))
    assert np.mean(one[:, 160:] != other[:, 160:]) > 0.7
