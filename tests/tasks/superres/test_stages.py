"""Each stage is taken out in turn, and the result must come further from the held-back truth."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats

from texsynth import super_resolve
from texsynth.imaging.decoded import Picture
from texsynth.imaging.degradation import Degradation
from texsynth.search.index import PatchIndex
from texsynth.synthesis import fusion
from texsynth.synthesis.evidence import Evidence
from texsynth.synthesis.network import Network
from texsynth.tasks.superres import detail, presets, sharpen
from texsynth.tasks.superres.examples import Examples
from texsynth.tasks.superres.guide import Guide

STANDARD = presets.EFFORTS["standard"]


def resized(image, factor):
    size = (round(image.shape[1] * factor), round(image.shape[0] * factor))
    return np.asarray(Image.fromarray(image).resize(size, Image.BICUBIC))


def score(truth, known=0, part=None, **options):
    """PSNR, by default beyond the `known` columns that are the source."""
    sources, part = [truth[:, :known]] * (known > 0), part or np.s_[8:-8, known + 16 : -8]
    image = super_resolve(resized(truth, 1 / 4), sources, scale=4, **options).image
    return 10 * np.log10(255**2 / np.mean((image[part] / 1.0 - truth[part]) ** 2))


def with_effort(monkeypatch, **changes):
    monkeypatch.setitem(presets.EFFORTS, "standard", replace(STANDARD, **changes))


@pytest.fixture(scope="module")
def wall(facade):
    return facade[360:600, 300:684]


@pytest.fixture(scope="module")
def bays(facade):
    """One bay over and over, each time at another phase of the small grid."""
    return np.tile(facade[380:441, 420:495], (4, 5, 1))[:240, :372]


@pytest.fixture(scope="module")
def receding(bays):
    view = (1.0, 0, 0, -0.1, 1.0, 40, -0.0012, 0)
    large = Image.fromarray(np.tile(bays[:122, :150], (8, 8, 1)))
    return np.asarray(large.transform((384, 240), Image.PERSPECTIVE, view, Image.BICUBIC))


def at_random(monkeypatch):
    def propose(index, target, count, leaves):
        rng = np.random.default_rng(0)
        return rng.choice(index.positions[:-1], (len(target.grid.origins), count))

    monkeypatch.setattr(PatchIndex, "propose", propose)


def no_search(monkeypatch):
    monkeypatch.setattr(sharpen, "pooled_votes", lambda *arguments: None)
    monkeypatch.setattr(Evidence, "add_votes", lambda *arguments: None)
    with_effort(monkeypatch, repeats=())


def no_network(monkeypatch):
    monkeypatch.setattr(Network, "shipped", lambda: None)


def no_repeats(monkeypatch):
    with_effort(monkeypatch, repeats=())


def trivial_repeats(monkeypatch):
    monkeypatch.setattr(detail, "_TRIVIAL", -1)


def no_reductions(monkeypatch):
    with_effort(monkeypatch, repeats=tuple(replace(r, reductions=()) for r in STANDARD.repeats))


def no_back_projection(monkeypatch):
    monkeypatch.setattr(fusion, "back_projected", lambda high, *rest: high)


@pytest.mark.parametrize(
    ("taken_out", "picture", "known", "loss"),
    [
        (at_random, "wall", 160, 0.2),
        (at_random, "bays", 160, 1),
        (no_search, "wall", 160, 0.4),
        (no_network, "wall", 160, 0.1),
        (no_network, "wall", 0, 0.2),
        (no_repeats, "receding", 0, 0.05),
        (trivial_repeats, "bays", 0, 0.1),
        (no_reductions, "receding", 0, 0.02),
        (no_back_projection, "bays", 160, 0.03),
    ],
)
def test_the_result_is_worse_without(taken_out, picture, known, loss, request, monkeypatch):
    truth = request.getfixturevalue(picture)
    whole = score(truth, known)
    taken_out(monkeypatch)
    assert whole - score(truth, known) > loss


def test_matches_that_err_in_step_are_mixed_so_as_to_cancel(wall, monkeypatch):
    truth, known = wall[:96, :96, 1:2] / np.float32(255), np.ones((96, 96), bool)
    stains = np.random.default_rng(0).normal(0, 0.1, truth.shape).astype(np.float32)
    guide, effort = Guide(Degradation(4)), STANDARD.exemplars
    crops = [Picture(truth + share * stains, known) for share in (1, 1.5, 2, -2)]
    examples, low = Examples.learn(crops, guide, effort, 0), guide.degradation.reduced(truth)

    def error():
        mean = detail.votes_of(low, known[::4, ::4], examples, effort).mean
        return np.diff(mean - truth[..., 0]).std()

    mixed = error()
    monkeypatch.setattr(detail, "_RIDGE", 1e4)
    assert mixed < 0.97 * error()


def test_grain_restores_some_of_the_finest_detail(wall, monkeypatch):
    def finest(image):
        return np.abs(np.diff(image / 1.0, 2, axis=1))[:, 176:].mean()

    grainy = super_resolve(resized(wall, 1 / 4), wall[:, :160], scale=4).image
    monkeypatch.setattr(fusion.Fusion, "with_grain", lambda self, high: high)
    waxy = super_resolve(resized(wall, 1 / 4), wall[:, :160], scale=4).image
    assert finest(wall) > finest(grainy) > 1.05 * finest(waxy)


def test_three_equal_channels_stay_equal(wall):
    image = super_resolve(resized(wall[..., [1, 1, 1]], 1 / 4), scale=4).image
    assert np.ptp(image, axis=2).mean() < 1e-3


def test_the_papers_window_uses_no_network(wall, monkeypatch):
    monkeypatch.delattr(Network, "shipped")
    assert score(wall, 160, window=32) > 20


def test_real_detail_has_its_colour(wall):
    tinted = wall.copy()
    tinted[:, ::4] = (tinted[:, ::4] * [0.5, 1, 0.5] + [60, 0, 0]).astype(np.uint8)
    assert score(tinted, 160, np.s_[16:-16, 16:144]) > 38


def test_confidence_foretells_the_error(wall):
    truth = np.vstack([wall, np.rot90(wall, 2)[:120] // 3 + 80])
    result = super_resolve(resized(truth, 1 / 4), truth[:, :160], scale=4)
    expected = 8 * np.sqrt(255 / result.confidence[::4, ::4].clip(1) - 1)
    actual = np.sqrt(np.square(result.image / 1.0 - truth).reshape(90, 4, 96, 4, 3).mean((1, 3, 4)))
    assert stats.spearmanr(expected[:, 44:].ravel(), actual[:, 44:].ravel()).statistic > 0.7
    assert 0.7 < expected.mean() / actual.mean() < 1.4


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("width", [10, 60])
def test_smooth_heights_stay_within_twice_bicubics_error(dtype, width):
    hills = ndimage.gaussian_filter(np.random.default_rng(0).random((320, 320)), width, truncate=6)
    hills = hills[37:-43, 41:-39]  # Or else it would be level at the frame.
    hills = (hills - hills.min()) / np.ptp(hills) * {"u1": 255, "u2": 65535, "f4": 20}[dtype]
    low = resized(np.float32(hills), 1 / 4)
    low = (low if dtype == "f4" else low.round()).astype(dtype)
    ours, bicubic = (
        np.sqrt(np.square(each - hills)[8:-8, 8:-8].mean())
        for each in (super_resolve(low, scale=4).image, resized(np.float32(low), 4))
    )
    assert ours < 2 * bicubic


@pytest.mark.parametrize("noise", [0, 2])
def test_a_sources_brick_does_not_appear_on_the_sky(noise):
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:240, :384]
    brick = 120 + 50 * ((y % 6 == 0) | ((x + y // 6 * 7) % 14 == 0))
    brick = brick + 300 * ndimage.gaussian_filter(rng.normal(0, 1, y.shape), 5)
    truth = np.where((x > 200) & (y < 140), 150 + y / 8, brick)
    low = (resized(np.float32(truth), 1 / 4) + rng.normal(0, noise, (60, 96))).round()
    image = super_resolve(np.uint8(low), np.uint8(truth[:, :160]), scale=4).image / 1.0
    assert np.abs(np.diff(image, 2, axis=0))[16:116, 224:-16].mean() < 1  # On the brick it is 33.
