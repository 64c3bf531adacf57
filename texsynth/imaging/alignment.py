"""Lucas and Kanade's method, for many homographies at once."""

from collections.abc import Callable

import numpy as np

from texsynth.imaging.warp import marked_at, project, sample, translation

_OVERSHOOT = 1.3  # Gauss-Newton steps fall short on noisy gradients.


def align(
    fixed: np.ndarray,
    weights: np.ndarray,
    moving: tuple[np.ndarray, np.ndarray],
    homographies: np.ndarray,
    *,
    steps: int,
    points: int,
    stiffness: tuple[float, ...],
    emphasis: Callable[[np.ndarray], np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Improve (n, 3, 3) maps from the pixels of `fixed` to those of `moving`; both are (H, W).

    `weights` say which pixels count, of which about `points` are used. `moving` comes with a mask
    of its real pixels. `stiffness` holds back each parameter that is fitted, relative to the
    evidence for a shift: two for shifts, six for affine maps, eight for homographies. `emphasis`
    turns m points into (n, m) further weights, by which each map attends to a region of its own.

    Returns the new maps, their mean squared errors, and the shares of the weight that they cover.
    """
    at = np.flatnonzero(weights > 0)
    at = np.stack(np.divmod(at[:: len(at) // points + 1], fixed.shape[1]), axis=1)
    centre = at.mean(axis=0)
    radius = np.abs(at - centre).max() + 1
    from_unit = translation(*centre) @ np.diag([radius, radius, 1])
    units = (at - centre) / radius
    y, x = units.T
    values, weight = fixed[at[:, 0], at[:, 1]], weights[at[:, 0], at[:, 1]]
    if emphasis:
        weight = weight * emphasis(at)
    down, across = (
        (
            fixed[tuple(np.minimum(at + step, np.subtract(fixed.shape, 1)).T)]
            - fixed[tuple(np.maximum(at - step, 0).T)]
        )
        / 2
        for step in ((1, 0), (0, 1))
    )
    radial = down * y + across * x
    slopes = [down, across, down * y, down * x, across * y, across * x, -radial * y, -radial * x]
    jacobian = np.array(slopes[: len(stiffness)], np.float32)
    products = (jacobian[:, None] * jacobian).reshape(-1, len(at))
    maps, moved = homographies @ from_unit, np.zeros((len(homographies), len(stiffness)))
    for step in range(steps + 1):
        rows, columns = project(maps, units)
        residuals = sample(moving[0], rows, columns) - values
        counted = weight * marked_at(moving[1], rows, columns)
        squares, covered = residuals * residuals, counted.sum(axis=1)
        errors = (counted * squares).sum(axis=1) / (covered + 1e-9)
        if step == steps:
            break
        counted /= 1 + squares / (2 * errors[:, None] + 1e-9)  # Robust to occlusion.
        normal = (counted @ products.T).reshape(len(maps), len(stiffness), -1).astype(float)
        springs = (normal[:, 0, :1] + normal[:, 1, 1:2]) * np.array(stiffness) + 1e-9
        pull = (counted * residuals) @ jacobian.T - springs * moved
        normal += springs[:, None] * np.eye(len(stiffness))
        change = _OVERSHOOT * np.linalg.solve(normal, pull[..., None])[..., 0]
        moved += change
        entries = np.zeros((len(maps), 9))
        entries[:, [2, 5, 0, 1, 3, 4, 6, 7][: len(stiffness)]] = np.clip(change / radius, -0.2, 0.2)
        maps = maps @ np.linalg.inv(np.eye(3) + entries.reshape(-1, 3, 3))
    return maps @ np.linalg.inv(from_unit), errors, covered / weight.sum(axis=-1)
