"""Carrying what is known of some pixels of a source to the rest of the same object."""

import cv2
import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu

from texsynth.imaging.resample import blur
from texsynth.registration.flow import as_bytes

_EDGE = 0.05  # Of the mean squared step between neighbours; a larger one starts to block a walk.
_GRAIN = 2.0  # σ of the steps nearby that count too, so that a walk follows their direction.
_LEAK = 1e-5  # Through any edge, so that every pixel is reached.
_CHROMA = 3.0  # Light and relief change the brightness within an object, but not its hue.


def random_walk(colours: np.ndarray, seeded: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(H, W) `values`, spread from the `seeded` pixels, but hardly across edges (Grady 2006)."""
    if seeded.all() or not seeded.any():
        return values
    grey = colours.mean(axis=2, keepdims=True)
    guide, numbers = grey + _CHROMA * (colours - grey), np.arange(seeded.size).reshape(seeded.shape)
    first = np.r_[numbers[:-1].ravel(), numbers[:, :-1].ravel()]
    second = np.r_[numbers[1:].ravel(), numbers[:, 1:].ravel()]
    down, across = ((np.diff(guide, axis=axis) ** 2).sum(axis=2) for axis in (0, 1))
    steps = np.concatenate([(s + blur(s, _GRAIN)).ravel() for s in (down, across)], dtype=float)
    weights = 1 / (1 + steps / (_EDGE * steps.mean() + 1e-12)) ** 2 + _LEAK
    graph = sparse.csr_array((weights, (first, second)), shape=(seeded.size,) * 2)
    free, result = ~seeded.ravel(), values.flatten()
    links = (graph + graph.T)[free]
    laplacian = sparse.diags_array(links.sum(axis=1)) - links[:, free]
    solver = splu(laplacian.tocsc(), "MMD_AT_PLUS_A", options={"SymmetricMode": True})
    result[free] = solver.solve(links[:, ~free] @ result[~free])
    return result.reshape(values.shape)


def objects_at(colours: np.ndarray, seeds: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The whole of each object that holds `seeds`, by GrabCut (Rother et al. 2004).

    `colours` have about unit variance.
    """
    background = background & ~seeds
    if not seeds.any() or not background.any():
        return seeds
    marks = np.select([seeds, background], [cv2.GC_FGD, cv2.GC_BGD], cv2.GC_PR_BGD).astype(np.uint8)
    image = as_bytes(np.broadcast_to(colours, (*seeds.shape, 3)))
    cv2.setRNGSeed(0)  # For its k-means; OpenCV keeps a generator for each thread.
    cv2.grabCut(
        image, marks, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK
    )
    return ndimage.binary_propagation(seeds, mask=np.isin(marks, (cv2.GC_FGD, cv2.GC_PR_FGD)))
