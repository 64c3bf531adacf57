import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data

from texsynth import InputError, retarget

BAY, FLOOR, ROOF, END = 30, 36, 20, 10
WINDOW, DOOR = (18, 12), (30, 18)


def house(bays=6, floors=4, door=None):
    """Dark windows in a grainy wall, under a red roof and between two blue quoins."""
    shape = (ROOF + floors * FLOOR, 2 * END + bays * BAY)
    picture = np.random.default_rng(0).normal((190, 180, 160), 3, (*shape, 3))
    for top in range(ROOF + 9, shape[0], FLOOR):
        for left in range(END + 9, shape[1] - END, BAY):
            picture[top : top + WINDOW[0], left : left + WINDOW[1]] = 40
    if door is not None:
        picture[-DOOR[0] :, END + 6 + door * BAY :][:, : DOOR[1]] = (20, 120, 20)
    picture[:, :END] = picture[:, -END:] = (150, 160, 220)
    picture[:ROOF] = (200, 90, 70)
    return (picture + np.random.default_rng(1).normal(0, 2, picture.shape)).astype(np.uint8)


def sizes(marked):
    boxes = ndimage.find_objects(ndimage.label(marked)[0])
    return np.array([marked[box].shape for box in boxes]).reshape(-1, 2)


def windows(picture):
    return sizes((picture[..., 0] < 115) & (picture[..., 1] < 90))


def doors(picture):
    return sizes((picture[..., 0] < 100) & (picture[..., 1] > 110))


@settings(max_examples=8)
@example(2, 2, 2, 1)
@given(st.integers(4, 8), st.integers(4, 6), st.integers(-2, 4), st.integers(-2, 3))
def test_a_drawn_house_becomes_the_one_that_has_so_many_bays_and_floors(bays, floors, more, higher):
    result = retarget(house(bays, floors), add_bays=more, add_floors=higher)
    truth = house(bays + more, floors + higher)
    assert result.notes[0] == f"Found {bays} bays and {floors} floors."
    assert result.notes[1] == f"The result has {bays + more} bays and {floors + higher} floors."
    assert result.image.shape == truth.shape
    assert np.abs(result.image.astype(int) - truth).max() < 45  # A misplaced edge gives 150.


def test_the_roof_the_ground_floor_and_the_ends_stay_bit_for_bit():
    given = house(door=2)
    taller, longer = retarget(given, add_floors=2).image, retarget(given, add_bays=-1).image
    assert (taller[: ROOF + 12] == given[: ROOF + 12]).all()
    assert (taller[-12:] == given[-12:]).all()
    assert (longer[:, :20] == given[:, :20]).all()
    assert (longer[:, -20:] == given[:, -20:]).all()


@pytest.mark.parametrize("door", [1, 2, 4])
@pytest.mark.parametrize("more", [-2, 4])
def test_a_door_is_neither_doubled_nor_lost(door, more):
    result = retarget(house(door=door), add_bays=more, add_floors=1).image
    assert len(doors(result)) == 1
    assert np.abs(doors(result) - DOOR).max() <= 1
    assert len(windows(result)) == (6 + more) * 5 - 1


@pytest.mark.parametrize("shape", [(131, 333), (250, 151), (164, 207)])
def test_an_exact_size_has_whole_windows_of_nearly_their_own_size(shape):
    result = retarget(house(), shape).image
    bays, floors = round((shape[1] - 2 * END) / BAY), round((shape[0] - ROOF) / FLOOR)
    assert result.shape[:2] == shape
    assert len(windows(result)) == bays * floors
    assert np.abs(windows(result) - WINDOW).max() <= 1


def test_a_sloping_cornice_and_a_change_of_light_show_no_step_at_a_join():
    given = np.float32(house(7, 4)[..., 1]) / 255
    rows, columns = np.indices(given.shape)
    given = ndimage.map_coordinates(given, [rows - columns / 14, columns], order=1, mode="nearest")
    result = retarget(given + columns / 1200, add_bays=3).image
    columns = np.arange(12, result.shape[1] - 12)
    eaves = (result[15:45, columns] > result[15:19, columns].mean(axis=0) + 0.17).argmax(axis=0)
    # A straight cut would step up by over 2 rows, and by 0.025 in light.
    assert np.abs(np.diff(eaves)).max() <= 1
    assert np.abs(np.diff(result[15:19].mean(axis=0))).max() < 0.02


def test_maps_are_cut_alike_and_are_not_relit():
    given = house(door=3)
    height, flat = given[..., 0] * np.uint16(257), np.full(given.shape[:2], 7.5, np.float32)
    result = retarget(given, (200, 300), also=[height, flat])
    assert [each.dtype for each in result.maps] == [np.uint16, np.float32]
    assert np.abs(result.maps[0] / 257 - result.image[..., 0]).max() < 4
    assert np.allclose(result.maps[1], 7.5)


@pytest.mark.parametrize(
    ("dtype", "white"), [("u2", 4095), (">u2", 65535), ("f2", 1), ("f4", 300), ("f8", 1)]
)
def test_the_type_and_range_of_the_samples_do_not_matter(dtype, white):
    expected = retarget(house(), add_bays=1).image
    result = retarget(np.asfortranarray(house() * (white / 255)).astype(dtype), add_bays=1).image
    assert result.dtype.name == np.dtype(dtype).name
    assert np.abs(result * (255 / white) - expected).mean() < 1


def test_what_is_transparent_stays_so_and_guides_nothing():
    opaque = np.ones(house().shape[:2], bool)
    opaque[:12], opaque[100:, :25] = False, False
    black, white = (
        retarget(
            np.dstack([np.where(opaque, house()[..., 1], under), opaque * np.uint8(255)]),
            add_bays=2,
        ).image
        for under in np.uint8([0, 255])
    )
    assert (black == white).all()
    expected = np.pad(opaque, [(0, 0), (0, 2 * BAY)], "edge") * 255
    assert np.abs(black[..., 1] - expected).max() < 8


def test_the_thread_count_changes_nothing(facade, monkeypatch):
    results = []
    for threads in "13":
        monkeypatch.setenv("TEXSYNTH_THREADS", threads)
        results.append(retarget(facade[250:500, 280:740], (270, 640)).image)
    assert (results[0] == results[1]).all()


def test_a_plain_wall_is_only_stretched_and_says_so():
    result = retarget(data.gravel()[:200, :200], (200, 260))
    assert result.notes[0] == "Found no bays that repeat and no floors that repeat."
    assert result.notes[1] == "Its width is stretched by 30.0%."
    assert result.doubt > 0.5 > retarget(house(), add_bays=1).doubt


@given(st.integers(1, 40), st.sampled_from([1, 2, 3, 7, 33, 150]), st.booleans(), st.booleans())
def test_tiny_thin_and_flat_pictures_meet_a_size(height, width, turned, flat):
    given = house()[ROOF : ROOF + height, :width]
    given = given.swapaxes(0, 1) if turned else given
    shape = tuple(side * 3 // 2 for side in given.shape[:2])
    result = retarget(np.full_like(given, 99) if flat else given, shape).image
    assert result.shape[:2] == shape
    assert not flat or (result == 99).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"add_bays": -5}, "has 6 bays.*remove at most 4"),
        ({"add_floors": 1.5}, "add_floors is 1.5"),
        ({"add_bays": 10**6}, "add_bays is 1000000"),
        ({"add_bays": 1, "shape": (9, 9)}, "not both"),
        ({"shape": (164, 20)}, "too far from 20"),
        ({"add_bays": 1000, "add_floors": 1000}, "past the limit"),
        ({"also": np.zeros((9, 9), np.uint8)}, "map 1 is 9x9"),
        ({"image": data.gravel(), "add_floors": 1}, "no floors that repeat"),
        ({"image": np.zeros((50, 50, 4), np.uint8)}, "wholly transparent"),
    ],
)
def test_impossible_requests_are_refused_by_name(arguments, cause):
    with pytest.raises(InputError, match=cause):
        retarget(**{"image": house(), **arguments})
