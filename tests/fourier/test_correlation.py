from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from texsynth import fourier


@given(st.integers(1, 5000))
def test_fast_lengths_are_close_above(length):
    assert length <= fourier.fast_length(length) <= 1.25 * length + 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(12, 15), (16, 20)])
def test_transforms_agree_with_numpy(dtype, shape):
    planes = np.random.default_rng(0).random((3, 10, 13), dtype)
    spectrum = fourier.forward(planes, shape)
    restored = fourier.inverse(spectrum, shape)
    np.testing.assert_allclose(spectrum, np.fft.rfft2(planes, shape), atol=1e-4)
    np.testing.assert_allclose(restored[:, :10, :13], planes, atol=1e-5)
    assert restored.dtype == dtype


@pytest.mark.parametrize(
    ("shape", "window"),
    [((5000,), (33,)), ((150, 210), (7, 12)), ((9, 9), (9, 1)), ((20, 31, 40), (3, 4, 5))],
)
@pytest.mark.parametrize("count", [1, 4, 7])
def test_correlate_agrees_with_scipy(shape, window, count):
    random = np.random.default_rng(0)
    image, filters = random.random((*shape, 2)), random.random((count, *window, 2))
    expected = np.concatenate([signal.correlate(image, each, "valid") for each in filters], axis=-1)
    np.testing.assert_allclose(fourier.correlate(image, filters), expected, atol=1e-10)


def test_threads_can_share_a_filter_bank():
    random = np.random.default_rng(0)
    bank, images = fourier.FilterBank(random.random((6, 5, 5, 1))), random.random((8, 200, 200, 1))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(bank.correlate, images))
    np.testing.assert_array_equal(together, [bank.correlate(image) for image in images])


@given(st.integers(0, 99), st.integers(0, 9), st.integers(0, 9), st.integers(1, 3))
def test_masked_comparisons_agree_with_a_loop(seed, above, beside, channels):
    random = np.random.default_rng(seed)
    image, template = random.random((12, 15, channels)), random.random((5, 6, channels))
    known, wanted = random.random((12, 15)) < 0.8, random.random((5, 6)) < 0.8
    image[~known], template[~wanted] = np.nan, np.nan
    picture = fourier.MaskedPicture(image, known, (above, beside))
    squares, overlap = picture.differences(template, wanted)
    unbiased, _ = picture.differences(template, wanted, remove_mean=True)
    correlation, _ = picture.correlation(template, wanted)

    padded = np.pad(image, [(above, above), (beside, beside), (0, 0)], constant_values=np.nan)
    assert squares.shape == (8 + 2 * above, 10 + 2 * beside)
    for row, column in np.ndindex(squares.shape):
        under = padded[row : row + 5, column : column + 6]
        both = np.isfinite(under + template).all(axis=2)
        ours, theirs = under[both], template[both]
        expected = [both.sum(), ((ours - theirs) ** 2).sum(), 0, 0]
        if both.sum() > 1:
            ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
            norms = np.linalg.norm(ours) * np.linalg.norm(theirs)
            expected[2:] = ((ours - theirs) ** 2).sum(), (ours * theirs).sum() / norms
        found = [each[row, column] for each in (overlap, squares, unbiased, correlation)]
        assert np.abs(np.subtract(found, expected)).max() < 1e-6


def test_a_flat_area_correlates_with_nothing(facade):
    image = facade[200:300, 300:420].astype(np.float32) / 255
    image[:40] = 0.9
    correlation, _ = fourier.MaskedPicture(image).correlation(image[60:80, 50:70])
    assert not correlation[:21].any()
    assert correlation[60, 50] == correlation.max() == pytest.approx(1, abs=1e-4)
