import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage import data, transform

from texsynth import InputError, Source, super_resolve
from texsynth.imaging.degradation import Degradation
from texsynth.tasks.superres import exemplars, tiles
from texsynth.tasks.superres.examples import Examples

BEYOND_SOURCE = np.s_[8:-8, 176:-8]


def resized(image, factor, profile=Image.BICUBIC):
    size = (round(image.shape[1] * factor), round(image.shape[0] * factor))
    return np.asarray(Image.fromarray(image).resize(size, profile))


def psnr(image, truth, part=np.s_[8:-8, 8:-8]):
    return 10 * np.log10(255**2 / np.mean((image[part] / 1.0 - truth[part]) ** 2))


def gradient(image):
    return np.abs(np.diff(image / 1.0, axis=1)).mean()


@pytest.fixture(scope="module")
def truth(facade):
    return facade[360:600, 300:684]


@pytest.fixture(scope="module")
def low(truth):
    return resized(truth, 1 / 4)


@pytest.fixture(scope="module")
def source(truth):
    return truth[:, :160]


@pytest.fixture(scope="module")
def result(low, source):
    return super_resolve(low, source, scale=4)


def test_it_is_truer_and_sharper_than_bicubic_beyond_the_source(result, low, truth):
    bicubic = resized(low, 4)
    assert psnr(result.image, truth, BEYOND_SOURCE) > psnr(bicubic, truth, BEYOND_SOURCE) + 0.8
    assert gradient(result.image[BEYOND_SOURCE]) > 1.3 * gradient(bicubic[BEYOND_SOURCE])


def test_the_frame_has_no_halo(result, low, truth):
    for rim in (np.s_[:4, 176:], np.s_[-4:, 176:], np.s_[:, -4:]):
        assert psnr(result.image, truth, rim) > psnr(resized(low, 4), truth, rim) - 0.5


def test_it_reduces_to_its_input(result, low):
    assert psnr(resized(result.image, 1 / 4), low, np.s_[2:-2, 2:-2]) > 42


def test_the_overlap_has_the_real_detail_and_says_so(result, truth):
    assert psnr(result.image, truth, np.s_[16:-16, 16:144]) > 40
    assert result.confidence[16:-16, 16:144].mean() > 235 > result.confidence[BEYOND_SOURCE].mean()
    assert "overlaps 42%" in result.notes[0]


def test_confidence_tells_repeats_from_guesses(truth):
    wall = np.hstack([truth[:, :128]] * 2 + [np.rot90(truth[:128, 144:])])
    result = super_resolve(resized(wall, 1 / 4), wall[:, :128], scale=4)
    repeat, guess = np.s_[24:-24, 152:232], np.s_[24:-24, 280:-24]
    assert (
        psnr(result.image, wall, repeat) > psnr(resized(resized(wall, 1 / 4), 4), wall, repeat) + 6
    )
    assert result.confidence[repeat].mean() > 215 > 170 > result.confidence[guess].mean()


def test_draft_lies_between_bicubic_and_standard(result, low, source, truth):
    draft = super_resolve(low, source, scale=4, quality="draft").image
    scores = [psnr(each, truth, BEYOND_SOURCE) for each in (resized(low, 4), draft, result.image)]
    assert scores == sorted(scores)


def test_best_uses_a_facades_symmetry(truth):
    wall = np.hstack([truth[:, :193], truth[:, 191:0:-1]])
    low, far_half = resized(wall, 1 / 4), np.s_[8:-8, 232:-8]
    standard, best = (
        psnr(super_resolve(low, wall[:, :160], scale=4, quality=quality).image, wall, far_half)
        for quality in ("standard", "best")
    )
    assert best > standard + 3


def test_the_papers_window_beats_bicubic(result, low, source, truth):
    image = super_resolve(low, source, scale=4, window=32).image
    assert psnr(image, truth, BEYOND_SOURCE) > psnr(resized(low, 4), truth, BEYOND_SOURCE) + 0.5
    assert (image != result.image).any()


def test_the_scale_is_found(low, source, result):
    found = super_resolve(low, source)
    assert psnr(found.image + 1e-3, result.image) > 45
    assert "Scale 4×" in found.notes[1]


@pytest.mark.parametrize("scale", [1.25, 1.5, 2, 3, 4.8, 8])
def test_any_scale_beats_bicubic(facade, scale):
    truth = facade[360:600, 300:660]
    low = resized(truth, 1 / scale)
    image = super_resolve(low, truth[:, :160], scale=scale).image
    assert psnr(image, truth, BEYOND_SOURCE) > psnr(resized(low, scale), truth, BEYOND_SOURCE) + 0.2


def test_an_exact_size_may_stretch(low, truth):
    expected, bicubic = (np.asarray(Image.fromarray(p).resize((301, 150))) for p in (truth, low))
    assert psnr(super_resolve(low, shape=(150, 301)).image, expected) > psnr(bicubic, expected)


def test_the_target_wins_where_the_source_disagrees(low, source, truth, result):
    blocked, car = source.copy(), np.s_[96:144, 48:112]
    blocked[car] = data.gravel()[:48, :64, None]
    changed = super_resolve(low, blocked, scale=4)
    assert psnr(changed.image, truth, car) > psnr(resized(low, 4), truth, car)
    assert psnr(changed.image, truth, np.s_[16:70, 16:144]) > psnr(resized(low, 4), truth) + 15


def test_two_sources_both_give_their_detail(low, truth):
    image = super_resolve(low, [truth[:, :160], truth[:, 240:]], scale=4).image
    assert min(psnr(image, truth, np.s_[16:-16, at : at + 110]) for at in (16, 256)) > 40


def test_a_similar_source_helps_and_an_unrelated_one_does_no_harm(facade, low, truth):
    alone, similar, unrelated = (
        psnr(super_resolve(low, given, scale=4).image, truth)
        for given in ([], facade[360:760, 690:], data.gravel())
    )
    assert similar > alone > psnr(resized(low, 4), truth) + 0.3
    assert unrelated > alone - 0.02


def test_a_like_bay_is_not_taken_to_show_the_blur(facade):
    truth = facade[144:624, 432:752]
    low = resized(truth, 1 / 4)
    image = super_resolve(low, facade[144:624, 272:432], scale=4).image
    assert psnr(image, truth) > psnr(resized(low, 4), truth) + 0.6


def test_eight_views_gain_two_decibels(truth):
    shifts = np.random.default_rng(0).uniform(-4, 4, (7, 2))
    moved = [ndimage.shift(truth / 1.0, (*shift, 0), mode="reflect") for shift in shifts]
    low, *views = (
        Degradation(3).reduced(each).clip(0, 255).round().astype("u1") for each in (truth, *moved)
    )
    views[0][20:40, 30:70] = 255 - views[0][20:40, 30:70]  # Something that passed by.
    one, eight = (super_resolve(low, scale=3, views=given).image for given in ([], views))
    assert psnr(eight, truth) > psnr(one, truth) + 2


@pytest.mark.parametrize("scale", [4, 2.5])
def test_a_tiling_picture_keeps_tiling(scale):
    low = ndimage.gaussian_filter(np.random.default_rng(0).random((46, 52)), 1.2, mode="wrap")
    image = super_resolve(low, scale=scale, tileable=True).image
    rolled = super_resolve(np.roll(low, 24, (0, 1)), scale=scale, tileable=True).image
    inland = np.roll(rolled, -int(24 * scale), (0, 1))  # The same place, made far from any edge.
    for axis in (0, 1):  # A seam shows as a kink, four times as strong as the picture's own.
        ours, theirs = (
            np.abs(np.diff(np.roll(each, 3, axis), 2, axis)).mean(axis=1 - axis)[:4].max()
            for each in (image, inland)
        )
        assert ours < 1.3 * theirs


@pytest.mark.parametrize("scale", [4, 2.5])
def test_tiles_leave_no_seams(low, source, scale, monkeypatch):
    whole = super_resolve(low, source, scale=scale, quality="draft").image
    monkeypatch.setattr(tiles, "_SIDE", 150)
    tiled = super_resolve(low, source, scale=scale, quality="draft").image
    assert np.quantile(np.abs(tiled - whole / 1.0), 0.999) <= 3


def test_tiles_meet_though_each_has_its_own_repeats(low, source, truth, result, monkeypatch):
    monkeypatch.setattr(tiles, "_SIDE", 150)
    tiled = super_resolve(low, source, scale=4).image
    steps = [np.abs(np.diff(each / 1.0, axis=1))[:, 255].mean() for each in (tiled, result.image)]
    assert steps[0] < 1.1 * steps[1]
    assert psnr(tiled, truth, BEYOND_SOURCE) > psnr(result.image, truth, BEYOND_SOURCE) - 0.15


def test_a_huge_source_is_sampled_within_the_budget(facade, low, monkeypatch):
    sizes, learn = [], Examples.learn
    monkeypatch.setattr(
        Examples,
        "learn",
        lambda pieces, *rest: (
            sizes.append(sum(p.known.size for p in pieces)) or learn(pieces, *rest)
        ),
    )
    super_resolve(low, np.tile(data.gravel(), (5, 5)), scale=4, quality="draft")
    assert 200_000 < max(sizes) < 400_000


def test_a_shared_source_is_analysed_once_to_the_same_bytes(low, monkeypatch):
    gravel, reads, read = data.gravel()[:200, :200].copy(), [], exemplars.source_crops
    monkeypatch.setattr(
        exemplars, "source_crops", lambda given, *rest: reads.extend(given) or read(given, *rest)
    )
    first, second = (super_resolve(low, gravel, scale=4).image for _ in range(2))
    np.testing.assert_array_equal(first, second)
    super_resolve(low.clip(20, 240), gravel, scale=4)
    assert len(reads) == 1
    gravel[:100] = 255 - gravel[:100]
    super_resolve(low, gravel, scale=4)
    assert len(reads) == 2


def test_masked_and_transparent_pixels_have_no_effect(low, source):
    alpha, allowed = np.full(low.shape[:2], 255, np.uint8), np.ones(source.shape[:2], bool)
    alpha[20:35, 50:70], allowed[100:140, 40:90] = 0, False

    def with_hidden(colour):
        target = np.dstack([np.where(alpha[..., None], low, np.uint8(colour)), alpha])
        example = np.where(allowed[..., None], source, np.uint8(colour))
        return super_resolve(target, Source(example, allowed), scale=4).image

    image, other = with_hidden([255, 0, 255]), with_hidden([0, 255, 0])
    visible = image[..., 3] > 0
    np.testing.assert_array_equal(image[visible], other[visible])
    assert (other[~visible] == [0, 255, 0, 0]).all()
    assert np.abs(image[..., 3] / 1.0 - resized(alpha, 4)).mean() < 0.1


@pytest.mark.parametrize("threads", ["1", "3"])
def test_threads_change_nothing(low, source, result, threads, monkeypatch):
    monkeypatch.setenv("TEXSYNTH_THREADS", threads)
    with ThreadPoolExecutor(2) as pool:
        for again in pool.map(lambda _: super_resolve(low, source, scale=4), range(2)):
            np.testing.assert_array_equal(again.image, result.image)


def test_progress_rises_to_one(low):
    shares = []
    super_resolve(low, scale=2, progress=shares.append)
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1


@given(
    st.tuples(st.integers(1, 45), st.integers(1, 45)),
    st.sampled_from([(), (1,), (2,), (3,), (4,)]),
    st.sampled_from(["u1", "u2", ">u2", "f2", "f4", "f8"]),
    st.floats(1.25, 8),
    st.sampled_from(["draft", "standard", "best"]),
    st.sampled_from([False, True, "x"]),
    st.booleans(),
)
def test_any_small_picture_gives_a_result(size, channels, dtype, scale, quality, tileable, flat):
    values = np.random.default_rng(0).random(size + channels) * (not flat) * 0.5 + 0.25
    white = 1 if "f" in dtype else np.iinfo(dtype).max
    low = np.asfortranarray((values * white).astype(dtype))
    low.flags.writeable = False
    image = super_resolve(low, scale=scale, quality=quality, tileable=tileable).image
    assert image.shape == tuple(int(side * scale + 0.5) for side in size) + channels
    assert image.dtype == low.dtype
    back = transform.resize_local_mean(image / white, low.shape[:2])
    assert np.abs(back - low / white).mean() < (0.003 if flat else 0.07)  # A blank has 0.125.
    assert abs((image / white).mean() - (low / white).mean()) < 0.05


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give --scale"),
        ({"sources": data.gravel()}, "give --scale"),
        ({"scale": 1.2}, "from 1.25 to 8"),
        ({"scale": float("nan")}, "from 1.25 to 8"),
        ({"scale": "4"}, "from 1.25 to 8"),
        ({"scale": 2, "shape": (120, 192)}, "only one"),
        ({"shape": (60, 96)}, "1.25 to 8 times"),
        ({"scale": 2, "window": 4}, "window"),
        ({"scale": 4, "sources": np.eye(10)}, "source 1 is too small"),
        (
            {"scale": 4, "sources": [data.gravel(), Source(np.eye(99), np.eye(99))]},
            "source 2 is too small",
        ),
        ({"scale": 4, "sources": np.full((99, 99), np.nan)}, "source 1 has NaN"),
        ({"scale": 4, "views": data.gravel()[:60, :96]}, "view 1 was not found"),
    ],
)
def test_bad_requests_name_their_cause(low, options, cause):
    with pytest.raises(InputError, match=cause):
        super_resolve(low, **options)


def test_a_source_no_sharper_than_the_target_asks_for_the_scale(truth):
    with pytest.raises(InputError, match=r"only 1\.00 times.*--scale"):
        super_resolve(truth, truth[:, :200])


@given(
    st.tuples(st.integers(1, 50), st.integers(1, 50)),
    st.tuples(st.integers(0, 100), st.integers(0, 100), st.integers(1, 200), st.integers(1, 200)),
    st.sampled_from([None, 1.25, 2, 3.5, 4, 8]),
    st.sampled_from([None, None, 8, 21]),
    st.sampled_from(["draft", "standard", "best"]),
    st.sampled_from(["plain", "grey", "flat", "speckled", "viewed"]),
)
def test_any_source_gives_a_sane_result_or_a_refusal(
    facade, size, part, scale, window, quality, kind
):
    scene, (top, left, height, width) = facade[300:, 300:], part
    low, source = resized(scene[:400, :400], 1 / 4)[: size[0], : size[1]], scene[top:, left:]
    source, mask = source[:height, :width], np.ones((height, width), bool)
    mask[::47, ::53] = kind != "speckled"
    source = {"grey": source[..., 1], "flat": source * 0}.get(kind, source)
    views = [low[1:, 1:]] if kind == "viewed" else []
    options = {"scale": scale, "window": window, "quality": quality, "views": views}
    try:
        image = super_resolve(low / 255, Source(source, mask), **options).image
    except InputError as refusal:
        assert re.search("give --scale|source 1 is too small|view 1", str(refusal))
    else:
        back = np.asarray(Image.fromarray(np.float32(image[..., 1])).resize(size[::-1], Image.BOX))
        assert np.abs(back - low[..., 1] / 255).mean() < 0.05
