import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from texsynth import InputError, subwindow


def windows_of(image, size, step):
    """Every window, by plain slicing."""
    spans = [(n - 1) * s + 1 for n, s in zip(size, step, strict=True)]
    origins = itertools.product(
        *(range(n - span + 1) for n, span in zip(image.shape, spans, strict=False))
    )
    return np.array(
        [
            image[
                tuple(slice(o, o + span, s) for o, span, s in zip(at, spans, step, strict=True))
            ].ravel()
            for at in origins
        ]
    )


def brute_force(windows, weights=None):
    return np.atleast_2d(np.cov(windows.T, bias=True, aweights=weights))


def papers_estimate(image, size, step, weights):
    """Section 5's formula, entry by entry."""
    axes = tuple(range(len(size)))
    weights = weights[..., None]
    weighted = weights * (image - (image * weights).sum(axes) / weights.sum())
    places = np.array(list(np.ndindex(*size))) * step

    def entry(lag):
        here = tuple(
            slice(max(-v, 0), n - max(v, 0)) for v, n in zip(lag, image.shape, strict=False)
        )
        there = tuple(
            slice(max(v, 0), n - max(-v, 0)) for v, n in zip(lag, image.shape, strict=False)
        )
        pairs = (weights[here] * weights[there]).sum()
        return np.tensordot(weighted[here], weighted[there], (axes, axes)) / (pairs or 1)

    return np.block([[entry(q - p) for q in places] for p in places])


@st.composite
def problems(draw, most_axes=2, longest=5):
    axes = draw(st.integers(1, most_axes))
    size = [draw(st.integers(1, longest)) for _ in range(axes)]
    step = [draw(st.integers(1, 3)) for _ in range(axes)]
    shape = [(n - 1) * s + 1 + draw(st.integers(0, 12)) for n, s in zip(size, step, strict=True)]
    random = np.random.default_rng(draw(st.integers(0, 99)))
    return random.random((*shape, draw(st.integers(1, 4)))), size, step


@pytest.mark.parametrize("method", ["exact", "direct"])
@given(problems(), st.sampled_from([0, 1e6]))
def test_true_methods_match_brute_force(method, problem, level):
    image, size, step = problem
    found = subwindow.covariance(image + level, size, step=step, method=method)
    expected = brute_force(windows_of(image + level - level, size, step))
    np.testing.assert_allclose(found, expected, atol=1e-12, rtol=0)
    np.testing.assert_array_equal(found, found.T)


@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-12), ("f4", 1e-5), ("u1", 1e-12)])
def test_exact_on_a_photograph_of_many_tiles(facade, dtype, tolerance):
    image = facade[100:330, 200:480].astype(dtype)
    expected = brute_force(subwindow.Window((7, 9)).view(image).reshape(-1, 189))
    found = subwindow.covariance(image, (7, 9))
    assert found.dtype == ("f4" if dtype == "f4" else "f8")
    assert np.abs(found - expected).max() < tolerance * expected.max()


@pytest.mark.parametrize("method", ["fft", "lookup"])
@given(problems(most_axes=3, longest=3), st.booleans())
def test_estimate_follows_the_papers_formula(method, problem, weighted):
    image, size, step = problem
    weights = np.random.default_rng(0).random(image.shape[:-1])
    weights = np.where(weights < 0.2, 0, weights) if weighted else np.ones_like(weights)
    found = subwindow.covariance(
        image, size, step=step, method=method, weights=weights if weighted else None
    )
    np.testing.assert_allclose(found, papers_estimate(image, size, step, weights), atol=1e-11)


def test_pooling_is_the_covariance_of_all_windows():
    random = np.random.default_rng(1)
    images = [random.random((12, 15, 2)), 3 + random.random((20, 9, 2))]
    expected = brute_force(np.vstack([windows_of(image, (3, 4), (2, 2)) for image in images]))
    np.testing.assert_allclose(subwindow.covariance(images, (3, 4), step=2), expected, atol=1e-12)


def test_pooled_estimate_is_that_of_a_masked_collage():
    random = np.random.default_rng(1)
    left, right = random.random((12, 15)), 1 + random.random((12, 9))
    collage = np.hstack([left, np.full((12, 4), np.nan), right])
    np.testing.assert_allclose(
        subwindow.covariance([left, right], 4, method="fft"),
        subwindow.covariance(collage, 4, weights=np.isfinite(collage)),
        atol=1e-12,
    )


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_only_the_ratios_of_weights_matter(scale):
    image, weights = np.random.default_rng(2).random((2, 20, 20), np.float32)
    expected = subwindow.covariance(image, 3, weights=weights)
    found = subwindow.covariance(image, 3, weights=weights * scale)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_one_subimage_keeps_the_windows_on_the_grid():
    image = np.random.default_rng(2).random((25, 30))
    on_grid = windows_of(image, (3, 3), (4, 4)).reshape(17, 22, 9)[::4, ::4].reshape(-1, 9)
    found = subwindow.covariance(image, 3, step=4, subimages="one")
    np.testing.assert_allclose(found, brute_force(on_grid), atol=1e-12)


def test_direct_weighs_a_window_by_its_lightest_pixel():
    image, weights = np.random.default_rng(3).random((2, 14, 16))
    lightest = windows_of(weights, (2, 3), (2, 1)).min(axis=1)
    found = subwindow.covariance(image, (2, 3), step=(2, 1), weights=weights, method="direct")
    np.testing.assert_allclose(found, brute_force(windows_of(image, (2, 3), (2, 1)), lightest))


def test_sampling_on_a_grid_and_at_random():
    image = np.random.default_rng(4).random((32, 32))
    blocks = image.reshape(4, 8, 4, 8).swapaxes(1, 2).reshape(16, 64)
    on_grid = subwindow.covariance(image, 8, method="sampled")
    np.testing.assert_allclose(on_grid, brute_force(blocks), atol=1e-12)
    first, again, other = (
        subwindow.covariance(image, 8, method="sampled", seed=s) for s in (1, 1, 2)
    )
    assert np.linalg.matrix_rank(first, tol=1e-9) == 15
    assert np.array_equal(first, again) and not np.allclose(first, other)


ONES = np.ones((20, 20))


@pytest.mark.parametrize(
    ("image", "window", "options", "cause"),
    [
        (ONES, 21, {}, "larger than image"),
        (ONES, 8, {"step": 3}, "larger than image"),
        (ONES, 0, {}, "window is 0"),
        (ONES, 2.5, {}, "window is 2.5"),
        (ONES, 2, {"step": (1, 1, 1)}, "step is"),
        (np.broadcast_to(np.uint8(0), (3000, 3000, 3)), 2000, {}, "memory"),
        (ONES * np.nan, 3, {}, "NaN"),
        (np.float32(ONES * -3e38), 3, {}, "past"),
        (ONES * 1j, 3, {}, "real numbers"),
        (ONES, 3, {"weights": 0 * ONES}, "all zero"),
        (ONES, 3, {"weights": -ONES}, "negative"),
        (ONES, 3, {"weights": ONES * np.nan}, "NaN"),
        (ONES, 3, {"weights": ONES[1:]}, "shape"),
        (ONES, 3, {"weights": ONES, "method": "exact"}, "no weights"),
        (ONES, 3, {"weights": np.eye(20), "method": "direct"}, "no window"),
        (np.ones((5, 5, 5)), (2, 2, 2), {"method": "exact"}, "two axes"),
        (ONES, 3, {"method": "quick"}, "choose from"),
        (ONES, 3, {"seed": 1}, "seed"),
        ([], 3, {}, "empty"),
        ([ONES, np.ones((9, 9, 3))], 3, {}, "channels"),
        ([ONES, ONES], 3, {"weights": ONES}, "list"),
    ],
)
def test_what_cannot_fit_is_refused_by_name(image, window, options, cause):
    with pytest.raises(InputError, match=cause):
        subwindow.covariance(image, window, **options)
