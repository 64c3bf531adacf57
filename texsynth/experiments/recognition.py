"""Nearest-neighbour recognition under changing light (Belhumeur, Hespanha and Kriegman, 1997).

scikit-image ships one 25×25 photograph of each of 100 faces, so the light is simulated.
"""

import numpy as np
from scipy.spatial.distance import cdist
from skimage import data

from texsynth import subwindow
from texsynth.experiments.report import Row

_MILD, _HARSH = 0.6, 1.2  # The most that light slants across a face: in learning, and in the test.
_EXPOSURES = 0.6, 1.1
_NOISE = 0.02


def relit_faces(people: int, lights: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Faces (people, lights, 25, 25) to learn from, and the same faces in other, harsher light."""
    random, faces = np.random.default_rng(seed), data.lfw_subset()[:people, None]
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in faces.shape[2:]), indexing="ij")

    def relit(slant: float) -> np.ndarray:
        down, across = random.uniform(-slant, slant, (2, people, lights, 1, 1))
        light = np.maximum(1 + down * y + across * x, 0) * random.uniform(*_EXPOSURES, down.shape)
        return faces * light + random.normal(0, _NOISE, light.shape)

    return relit(_MILD), relit(_HARSH)


def error_rates(known: np.ndarray, unknown: np.ndarray) -> tuple[list[Row], float]:
    """The share misrecognised in each space at each dimension; and the share in pixel space."""
    people, lights, *window = known.shape
    faces, labels = list(known.reshape(-1, *window)), np.repeat(np.arange(people), lights)
    learnt, asked = (each.reshape(len(labels), -1) for each in (known, unknown))

    def error(gallery: np.ndarray, probes: np.ndarray) -> float:
        return float(np.mean(labels[cdist(probes, gallery).argmin(axis=1)] != labels))

    # One face spans three dimensions under such light. Any further ones would fit the noise.
    bases = {
        "eigenspace": subwindow.pca(faces, window, people - 1, method="direct"),
        "Fisher space": subwindow.lda(
            faces, window, labels, method="direct", pca_components=3 * people
        ),
    }
    rows = []
    for name, basis in bases.items():
        gallery, probes = basis.coefficients(learnt), basis.coefficients(asked)
        rows += [
            {"basis": name, "dimensions": n, "error": error(gallery[:, :n], probes[:, :n])}
            for n in range(1, people)
        ]
    return rows, error(learnt, asked)
