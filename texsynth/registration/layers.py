"""The planes around a hole, each carried across it as a layer (Wang and Adelson 1994).

A layer keeps straight lines straight, and a column's can move past the wall's.
"""

import numpy as np

from texsynth.registration.epipolar import parallax

_POINTS = 2500  # Plenty for three numbers a plane.
_SEEDS = 80  # Several for a plane that has a twentieth of the weight.
_RADII = (0.03, 0.05, 0.08, 0.15, 0.3, 1, 1)  # Of a plane as it grows, in picture sizes.
_TOLERANCE = 1.0  # Pixels of parallax.
_UPRIGHT = 1e-3  # Pull of a small plane towards lying parallel to the wall.
_MOST = 8  # Choosing among layers costs the square of their number.
_USEFUL = 0.01  # Share of the weight that a further plane must add.


def fit_layers(flow: np.ndarray, weights: np.ndarray, epipole: np.ndarray) -> list[np.ndarray]:
    """Homographies that together give the `flow` where it has `weights`, the largest first.

    Each grows from a seed by reweighted least squares, so that it follows one surface and does not
    cut across several.
    """
    points, size = np.argwhere(weights > 0), max(weights.shape)
    points = points[:: len(points) // _POINTS + 1]
    weight, centre = weights[*points.T].astype(float), points.mean(axis=0)
    rays = np.linalg.norm(epipole[:2] - points * epipole[2], axis=1)
    epipole = epipole / rays.mean()  # So that parallax is in pixels.
    gamma = parallax(epipole, points, flow[*points.T])[0]
    to_unit = np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, size]]) / size
    design = np.column_stack([points, np.ones(len(points))]) @ to_unit.T
    products = (design[:, :, None] * design[:, None]).reshape(-1, 9)

    seeds = np.random.default_rng(0).choice(len(points), _SEEDS, p=weight / weight.sum())
    distances = ((design[seeds, None] - design) ** 2).sum(axis=2)
    support = _support((gamma[seeds, None] - gamma) / 2)
    for radius in _RADII:
        counted = np.exp(-0.5 * distances / radius**2) * weight * support + 1e-12
        normal = (counted @ products).reshape(-1, 3, 3)
        normal += np.diag([_UPRIGHT, _UPRIGHT, 0]) * normal[:, 2:, 2:]
        planes = np.linalg.solve(normal, ((counted * gamma) @ design)[..., None])[..., 0]
        support = _support(planes @ design.T - gamma)

    covered, layers = np.zeros(len(points)), list[np.ndarray]()
    while len(layers) < _MOST:
        gains = np.maximum(support - covered, 0) @ weight
        if layers and gains.max() < _USEFUL * weight.sum():
            break
        covered = np.maximum(covered, support[gains.argmax()])
        layers.append(np.eye(3) + np.outer(epipole, planes[gains.argmax()] @ to_unit))
    return layers


def _support(misses: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * (misses / _TOLERANCE) ** 2)
