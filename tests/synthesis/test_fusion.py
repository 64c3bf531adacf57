import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from texsynth.imaging.decoded import Picture
from texsynth.imaging.degradation import Degradation
from texsynth.imaging.resample import resize
from texsynth.synthesis.backprojection import back_projected
from texsynth.synthesis.convolution import add_convolved
from texsynth.synthesis.evidence import Evidence, from_cells, resampled, to_cells, turned
from texsynth.synthesis.fusion import Fusion
from texsynth.synthesis.network import LIMIT, WEIGHTS, Network


def noise(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def convolved(x, weights, bias):
    if len(weights) == 1:
        return x @ weights[0] + bias
    padded, (height, width) = np.pad(x, [(1, 1), (1, 1), (0, 0)]), x.shape[:2]
    shifted = (padded[i : i + height, j : j + width] for i in range(3) for j in range(3))
    return sum(each @ tap for each, tap in zip(shifted, weights, strict=True)) + bias


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 3), st.integers(1, 3))
def test_winograd_equals_nine_shifted_products(rows, columns, inputs, outputs):
    x, result = noise(4 * rows, 4 * columns, 8 * inputs), noise(4 * rows, 4 * columns, 8 * outputs)
    weights, bias = noise(9, 8 * inputs, 8 * outputs), noise(8 * outputs)
    expected = result + convolved(x, weights, bias)
    add_convolved(result, x, weights, bias)
    np.testing.assert_allclose(result, expected, atol=2e-3)


def test_the_network_is_the_u_net_that_its_weights_name():
    network, inputs = Network.shipped(), 3 * noise(16, 24, 88)

    def layer(name, x):
        return convolved(x, network.weights[f"{name}.weight"], network.weights[f"{name}.bias"])

    def blocks(stage, count, x):
        for number in range(count):
            x = x + layer(f"{stage}.{number}.2", layer(f"{stage}.{number}.0", x).clip(0))
        return x

    corners = [np.s_[i::2, j::2] for i in (0, 1) for j in (0, 1)]
    x = blocks("before", 1, layer("first", inputs.clip(-LIMIT, LIMIT)))
    coarse = layer("up", blocks("below", 3, layer("down", np.dstack([x[at] for at in corners]))))
    for at, part in zip(corners, np.dsplit(coarse, 4), strict=True):
        x[at] += part
    expected = layer("last", blocks("after", 2, x))
    np.testing.assert_allclose(network(inputs), expected, atol=1e-4 * np.abs(expected).max())
    assert len(WEIGHTS.read_bytes()) < 2_000_000


@given(st.integers(1, 6), st.integers(1, 6), st.integers(2, 8))
def test_cells_hold_the_sharp_pixels_of_each_small_one(rows, columns, side):
    sharp = noise(rows * side, columns * side)
    cells = to_cells(sharp, side)
    np.testing.assert_array_equal(cells[-1, 0], sharp[-side:, :side].ravel())
    np.testing.assert_array_equal(from_cells(cells), sharp)
    larger = resampled(cells, side + 3)
    np.testing.assert_allclose(larger.mean(axis=2), cells.mean(axis=2), atol=1e-5)
    np.testing.assert_allclose(resampled(larger, side), cells, atol=1e-5)


def test_turning_cells_turns_the_sharp_picture():
    sharp = noise(12, 20)
    cells, ways = to_cells(sharp, 4), [np.rot90(s, k) for s in (sharp, sharp.T) for k in range(4)]
    moved = [turned(cells, turn, slice(16)) for turn in range(8)]
    assert {from_cells(each).tobytes() for each in moved} == {way.tobytes() for way in ways}
    for turn, each in enumerate(moved):
        np.testing.assert_array_equal(turned(each, turn, slice(16), back=True), cells)


def test_all_eight_turns_make_the_fusion_symmetric(facade):
    def enlarged(pixels):
        low = Picture(np.ascontiguousarray(pixels), np.ones(pixels.shape[:2], bool))
        evidence = Evidence(low, Degradation(4), False, None)
        return Fusion.of(evidence, Network.shipped(), 8).brightness()

    low = facade[400:464:4, 400:496:4] / np.float32(255)
    np.testing.assert_allclose(enlarged(np.rot90(low)), np.rot90(enlarged(low)), atol=1e-4)


@pytest.mark.parametrize("zoom", [2, 4, 7])
def test_back_projection_explains_the_picture_but_not_its_noise(zoom):
    truth = ndimage.gaussian_filter(noise(30 * zoom, 30 * zoom), zoom) * np.float32(zoom)
    clean, noisy = Degradation(zoom, 0.05), Degradation(zoom, 0.05, noise=0.02)
    low = clean.reduced(truth)
    start = resize(low, truth.shape)
    before, after = (
        np.std(clean.reduced(each) - low) for each in (start, back_projected(start, low, clean))
    )
    assert after < 0.3 * before
    assert np.std(back_projected(truth, low + 0.02 * noise(30, 30), noisy) - truth) < 0.01
