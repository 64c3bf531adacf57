import io

import numpy as np
import pytest
from scipy import fft, linalg

from texsynth import InputError, subwindow
from texsynth.subwindow import Basis


@pytest.fixture
def crop(facade):
    return facade[300:340, 400:450] / 255


@pytest.mark.parametrize("make", [subwindow.pca, subwindow.dct])
@pytest.mark.parametrize("step", [1, (2, 3)])
def test_a_whole_basis_gives_back_the_windows_and_the_picture(crop, make, step):
    basis = make(crop, (3, 4), 36, step=step)
    coefficients = basis.project(crop)
    windows = basis.window.view(crop).reshape(coefficients.shape)
    np.testing.assert_allclose(basis.reconstruct(coefficients), windows, atol=1e-10)
    np.testing.assert_allclose(basis.reconstruct_image(coefficients), crop, atol=1e-10)


def test_dct_is_scipys_ranked_by_variance_and_packs_less_than_pca(crop):
    basis = subwindow.dct(crop, 4)
    expected = fft.dctn(basis.window.view(crop), axes=(2, 3, 4), norm="ortho").reshape(-1, 48)
    np.testing.assert_allclose(basis.variances, np.sort(expected.var(axis=0))[::-1], atol=1e-12)
    assert (basis.variances.cumsum() <= subwindow.pca(crop, 4, 48).variances.cumsum() + 1e-12).all()


@pytest.mark.parametrize("as_label_image", [False, True])
def test_lda_solves_the_generalised_eigenproblem(as_label_image):
    random = np.random.default_rng(0)
    images = [random.random((12, width, 3)) + random.random(3) for width in (10, 14, 18)]
    classes = [subwindow.Window(2).view(image).reshape(-1, 12) for image in images]
    within = sum(len(each) * np.cov(each.T, bias=True) for each in classes)
    total = np.cov(np.vstack(classes).T, bias=True) * sum(map(len, classes))
    expected = linalg.eigh(total - within, within)[1].T[:-3:-1]
    if as_label_image:
        labels = np.tile(np.repeat([0, 5, 2, -1], [10, 14, 18, 4]), (12, 1))
        collage = np.hstack([*images, np.full((12, 4, 3), np.nan)])
        basis = subwindow.lda(collage, 2, labels, method="direct")
    else:
        basis = subwindow.lda(images, 2, [0, 1, 2])
    cosines = np.vecdot(basis.components, expected) / np.linalg.norm(expected, axis=1)
    np.testing.assert_allclose(np.abs(cosines), 1)
    coefficients = basis.coefficients(np.vstack(classes))
    np.testing.assert_allclose(coefficients.var(axis=0), basis.variances)
    np.testing.assert_allclose(basis.coefficients(basis.reconstruct(coefficients)), coefficients)


def test_lda_by_fft_finds_the_faint_colour_that_pca_ignores():
    random = np.random.default_rng(1)
    image = random.random((60, 80, 1)) + 0.01 * random.random((60, 80, 3))
    labels = np.indices((60, 80))[1] // 40
    image[..., 0] += 0.02 * labels
    scores = subwindow.lda(image, 4, labels).project(image)[..., 0]
    assert abs(scores[:, :36].mean() - scores[:, 40:].mean()) > 10 * scores[:, :36].std()


def test_lda_copes_with_fewer_windows_than_features():
    random = np.random.default_rng(2)
    labels = np.repeat(np.arange(3), 4)
    images = random.random((3, 8, 8))[labels] + 0.05 * random.random((12, 8, 8))
    points = subwindow.lda(list(images), 8, labels).coefficients(images.reshape(12, 64))
    nearest = np.linalg.norm(points[:, None] - points[::4], axis=2).argmin(axis=1)
    np.testing.assert_array_equal(nearest, labels)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.zeros((9, 9), int), "two classes"),
        (np.eye(9, dtype=int), "class 1"),
        (np.eye(9), "whole"),
        (np.eye(8, dtype=int), "labels have shape"),
    ],
)
def test_unusable_labels_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        subwindow.lda(np.eye(9), 2, labels)


def test_a_basis_survives_saving(crop, tmp_path):
    basis = subwindow.pca(crop, (3, 5), 4, step=2)
    basis.save(tmp_path / "basis")
    loaded = Basis.load(tmp_path / "basis")
    np.testing.assert_array_equal(loaded.project(crop), basis.project(crop))
    assert (loaded.window, loaded.total_variance) == (basis.window, basis.total_variance)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "version 2"),
        ({"mean": np.array([{}])}, "damaged"),
        ({"mean": [1]}, "damaged"),
    ],
)
def test_a_foreign_archive_is_refused(crop, tmp_path, change, cause):
    subwindow.pca(crop, 3, 4).save(file := io.BytesIO())
    np.savez(tmp_path / "other.npz", **{**np.load(io.BytesIO(file.getvalue())), **change})
    with pytest.raises(InputError, match=cause):
        Basis.load(tmp_path / "other.npz")


def test_missing_and_broken_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        Basis.load(tmp_path / "none.npz")
    with pytest.raises(InputError, match="damaged"):
        Basis.load(io.BytesIO(b"text"))


@pytest.mark.parametrize("kind", ["decaying", "diagonal", "low rank", "blocks"])
def test_leading_components_agree_with_lapack(kind):
    random = np.random.default_rng(0)
    values = 1 / np.arange(1, 301) * (np.arange(300) < 4 if kind == "low rank" else 1)
    turn = np.linalg.qr(random.normal(size=(300, 300))).Q
    if kind == "diagonal":
        turn = random.permutation(np.eye(300))
    elif kind == "blocks":
        turn = linalg.block_diag(1, np.linalg.qr(turn[1:, 1:]).Q)
    matrix = turn * values @ turn.T
    found, vectors = subwindow.leading_components(matrix, 6)
    np.testing.assert_allclose(found, values[:6], atol=1e-10)
    np.testing.assert_allclose(vectors @ matrix, found[:, None] * vectors, atol=1e-7)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(6), atol=1e-10)
