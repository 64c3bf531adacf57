"""The leading eigenvectors of a symmetric matrix, without paying for the rest."""

import numpy as np

from texsynth.errors import InputError
from texsynth.runtime.threads import in_bands, serial_blas
from texsynth.subwindow.window import is_count

_SPARE = 7  # Vectors carried beyond those asked for, so that the last of these converges too.
_DENSE_BELOW = 6  # Blocks. LAPACK's whole decomposition is quicker for a smaller matrix.
_GUESS_FROM = 4  # Blocks of rows.
_GUESS_NOISE = 0.02  # Gives a start in any direction that the guess lacks.
_BAND_ENTRIES = 1 << 19  # Of the matrix, in one thread's product.
# The residual allowed, as a share of the last eigenvalue. That value errs by about its square.
_TOLERANCE = {np.dtype(np.float32): 3e-2, np.dtype(np.float64): 1e-7}
_DEPENDENT, _WELL_SPREAD = 1e-12, 1e-3  # Eigenvalues of the Gram matrix of unit vectors.
_ROUNDING = 30  # Epsilons of the largest eigenvalue: no residual can be trusted below this.


@serial_blas()
def leading_components(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues, and their orthonormal eigenvectors as rows (count, d).

    The bits do not depend on the number of threads. Each vector's largest entry is positive.
    """
    matrix = np.asarray(matrix, np.float32 if matrix.dtype == np.float32 else float)
    check_count(count, len(matrix))
    values, vectors = _by_krylov(matrix, count) or _by_lapack(matrix, count)
    return values.astype(matrix.dtype), with_fixed_signs(vectors).astype(matrix.dtype, order="C")


def check_count(count: int, most: int) -> None:
    if not is_count(count) or count > most:
        raise InputError(f"n_components is {count!r}: these windows allow from 1 to {most}")


def with_fixed_signs(vectors: np.ndarray) -> np.ndarray:
    """Make each row's largest entry positive: the first, if symmetry makes several nearly equal."""
    sizes = np.abs(vectors)
    largest = (sizes >= 0.99 * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    return vectors * np.sign(vectors[np.arange(len(vectors)), largest])[:, None]


def _by_lapack(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], np.ascontiguousarray(vectors.T[::-1][:count])


def _by_krylov(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Block Lanczos: grow a subspace by the residuals of its best vectors, until they are small.

    Returns None where LAPACK would be quicker.
    """
    size, block = len(matrix), count + _SPARE
    if size < _DENSE_BELOW * block:
        return None
    space = images = np.empty((0, size), matrix.dtype)
    fresh = _first_guess(matrix, block)
    while len(space) < size // 2:
        fresh = _orthonormal(fresh, space)
        if len(fresh) == 0 or len(space) + len(fresh) < count:
            break
        space, images = np.vstack([space, fresh]), np.vstack([images, _times(fresh, matrix)])
        values, mixes = _by_lapack(images @ space.T, block)
        vectors = mixes @ space
        residuals = mixes @ images - values[:, None] * vectors
        noise = _ROUNDING * np.finfo(matrix.dtype).eps * np.abs(values).max()
        allowed = max(_TOLERANCE[matrix.dtype] * values[count - 1], noise)
        unsettled = np.linalg.norm(residuals.astype(float), axis=1) > allowed
        if not unsettled[:count].any():
            return values[:count], vectors[:count]
        fresh = residuals[unsettled]
    return None


def _first_guess(matrix: np.ndarray, block: int) -> np.ndarray:
    """Nyström's extension of a random sub-matrix's eigenvectors, which saves two products.

    A trace of noise lets the search reach whatever those rows do not see.
    """
    random = np.random.default_rng(0)
    chosen = np.sort(random.permutation(len(matrix))[: _GUESS_FROM * block])
    rows = matrix[chosen]
    guess = _by_lapack(rows[:, chosen], block)[1] @ rows
    noise = random.random(guess.shape, guess.dtype) - 0.5
    return guess + _GUESS_NOISE * (np.abs(guess[-1]).max() or 1) * noise


def _times(vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    band = max(_BAND_ENTRIES // len(matrix), 1)
    parts = in_bands(lambda start, stop: matrix[start:stop] @ vectors.T, len(matrix), band)
    return np.vstack(parts).T


def _orthonormal(vectors: np.ndarray, space: np.ndarray) -> np.ndarray:
    """Orthonormal rows that span what `vectors` add to `space`."""
    skew = _ROUNDING * np.finfo(space.dtype).eps
    for _ in range(2):
        rows = (vectors - (vectors @ space.T) @ space).astype(float)
        gram = rows @ rows.T
        scales = 1 / np.sqrt(np.maximum(gram.diagonal(), np.finfo(float).tiny))
        values, mixes = np.linalg.eigh(gram * scales * scales[:, None])
        kept = values > _DEPENDENT
        vectors = ((mixes[:, kept] / np.sqrt(values[kept])).T * scales @ rows).astype(space.dtype)
        if values[0] > _WELL_SPREAD and (len(space) == 0 or np.abs(vectors @ space.T).max() < skew):
            break  # Otherwise a second round undoes the rounding of the first.
    return vectors
