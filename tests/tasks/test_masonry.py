"""Drawn walls, in which every stone is known."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

from texsynth import synthesize
from texsynth.facade.lattice import Lattice
from texsynth.imaging.decoded import Picture

COURSE = 30


def wall(side=300, wander=0.0, slope=0.0):
    """Smooth stones of any length in rough mortar, and each one's number or 0."""
    rng = np.random.default_rng(0)
    rows, columns = np.indices((side, side))
    rows = rows - slope * columns + wander * np.sin(columns / 45 + rows / 70)
    courses, down = np.divmod(rows + side, COURSE)
    stones = np.zeros((side, side), int)
    for course in np.unique(courses):
        ends = np.cumsum(rng.integers(24, 44, side // 20)) - rng.integers(40)
        numbers = np.searchsorted(ends, columns)
        inside = (courses == course) & (down > 4) & (ends[numbers] - columns > 4)
        stones[inside] = (course * 50 + numbers + 1)[inside]
    shades = np.where(stones, rng.normal(0.6, 0.04, stones.max() + 1)[stones], 0.3)
    return np.float32(shades + rng.normal(size=shades.shape) * np.where(stones, 0.02, 0.1)), stones


def lattice_of(grey):
    return Lattice.of([Picture(grey[..., None], np.ones(grey.shape, bool))], 1)


def test_wandering_courses_are_found():
    lattice = lattice_of(wall(420, wander=9)[0])
    np.testing.assert_allclose(lattice.periods, (COURSE, 0), atol=0.7)


@pytest.mark.parametrize("slope", [0.02, -0.14])
def test_tilted_courses_have_their_slope_and_no_second_repeat(slope):
    lattice = lattice_of(wall(slope=slope)[0])
    assert lattice.locked.tolist() == [True, False]
    np.testing.assert_allclose(lattice.vectors, [(COURSE, 0), (slope, 1)], atol=0.005, rtol=0.01)


@pytest.mark.parametrize(("slope", "tileable"), [(0, False), (0, True), (0.03, True)])
def test_courses_come_out_level(slope, tileable):
    result = synthesize(wall(slope=slope)[0], (210, 900), tileable=tileable).image
    strips = result.reshape(210, 9, 100).mean(axis=2)
    phases = np.unwrap(np.angle(np.exp(2j * np.pi * np.arange(210) / COURSE) @ strips))
    assert np.ptp(phases) / (2 * np.pi) * COURSE < 4


def test_stones_stay_whole():
    example, stones = wall()
    (made,) = synthesize(example, (500, 500), also=np.float32(stones)).maps
    numbers = np.where(abs(made - made.round()) < 0.02, made.round(), -1).astype(int)
    pieces = measure.regionprops(measure.label(numbers.clip(0), connectivity=1), numbers)
    areas = np.bincount(stones.ravel())
    whole = sum(each.area for each in pieces if each.area > 0.85 * areas[int(each.intensity_max)])
    assert whole / np.count_nonzero(numbers) > 0.55  # About 0.62; 0.45 if seams ignore joints.


@pytest.mark.parametrize("kind", ["quilted", "planned"])
def test_a_stain_is_shown_once(kind):
    rows, columns = np.indices((240, 240))
    grid = np.float32(np.where((rows % 30 > 16) & (columns % 24 > 13), 0.45, 0.6))
    stain = np.hypot(rows - 100, columns - 130) < 14
    example = np.where(stain, 0, wall(240)[0] if kind == "quilted" else grid + wall(240)[0] / 20)
    (shown,) = synthesize(example, (600, 600), also=np.float32(stain)).maps
    assert ndimage.binary_opening(shown > 0.5).sum() <= 1.2 * stain.sum()
