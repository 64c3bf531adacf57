import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from texsynth import InputError, subwindow


def windows_of(image, window):
    view = window.view(image.reshape(*image.shape[: window.axes], -1))
    return view.reshape(*view.shape[: window.axes], -1)


@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-9), ("f4", 3e-3)])
@pytest.mark.parametrize("side", [4, 12])
@pytest.mark.parametrize("remove_mean", [False, True])
def test_pca_agrees_with_a_full_decomposition(facade, dtype, tolerance, side, remove_mean):
    image = facade[300:380, 400:500].astype(dtype)
    basis = subwindow.pca(image, side, 15, remove_mean=remove_mean)
    windows = basis.window.view(image).reshape(-1, side * side, 3).astype(float)
    windows -= remove_mean * windows.mean(axis=1, keepdims=True)
    values = np.linalg.eigvalsh(np.cov(windows.reshape(len(windows), -1).T, bias=True))[::-1]
    coefficients = basis.project(image).reshape(-1, 15)

    np.testing.assert_allclose(basis.variances, values[:15], rtol=tolerance)
    np.testing.assert_allclose(coefficients.var(axis=0), values[:15], rtol=tolerance)
    np.testing.assert_allclose(basis.components @ basis.components.T, np.eye(15), atol=1e-5)
    assert basis.total_variance == pytest.approx(values.sum(), rel=1e-4)
    assert coefficients.dtype == dtype


@given(
    st.lists(
        st.tuples(st.integers(2, 4), st.integers(1, 3), st.integers(0, 9)), min_size=1, max_size=3
    )
)
def test_projection_is_a_dot_product_in_any_number_of_axes(axes):
    size, step, spare = np.transpose(axes)
    image = 1e5 + np.random.default_rng(0).random((*((size - 1) * step + 1 + spare), 2))
    basis = subwindow.pca(image, size, 3, step=step)
    expected = (windows_of(image, basis.window) - basis.mean) @ basis.components.T
    np.testing.assert_allclose(basis.project(image), expected, atol=1e-10)


@pytest.mark.parametrize("side", [3, 12])
@pytest.mark.parametrize("level", [0, 0.3])
@pytest.mark.parametrize("stripes", [0, 0.5])
@pytest.mark.parametrize("masked", [False, True])
def test_flat_and_striped_pictures_give_a_valid_basis(side, level, stripes, masked):
    image = np.full((40, 40, 3), level, np.float32)
    image[::2] += stripes
    weights = np.tri(40, k=20) if masked else None
    basis = subwindow.pca(image, side, 12, remove_mean=True, weights=weights)
    np.testing.assert_allclose(basis.components @ basis.components.T, np.eye(12), atol=1e-5)
    np.testing.assert_allclose(basis.patches.sum(axis=(1, 2)), 0, atol=1e-2)
    assert np.isfinite(basis.project(image)).all()


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_of_the_samples_does_not_matter(facade, unit):
    image = facade[300:380, 400:500] / np.float32(255)
    found = subwindow.pca(image * np.float32(unit), 12, 5).variances / unit**2
    np.testing.assert_allclose(found, subwindow.pca(image, 12, 5).variances, rtol=1e-4)


@pytest.mark.parametrize("share", [0.5, 0.995])
def test_a_share_of_variance_takes_the_fewest_components(facade, share):
    basis = subwindow.pca(facade[300:400, 400:500], 8, share)
    assert basis.variances[:-1].sum() < share * basis.total_variance <= basis.variances.sum()


def test_the_thread_count_changes_no_bit(facade, monkeypatch):
    image = facade[:300, :400].astype(np.float32)
    results = []
    for threads in "13":
        monkeypatch.setenv("TEXSYNTH_THREADS", threads)
        results.append(subwindow.pca(image, 20, 9).project(image))
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("count", [0, 10, 1.5, True, "3"])
def test_an_impossible_count_is_refused(count):
    with pytest.raises(InputError, match="n_components"):
        subwindow.pca(np.eye(9), 3, count)
