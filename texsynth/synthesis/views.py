"""Fusing further small views of the facade, each of which is D·H·G of the sharp picture."""

from collections.abc import Sequence

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.degradation import Degradation, Sampling
from texsynth.imaging.resample import blur
from texsynth.registration.placement import Placement

_ROUNDS = 12  # Of conjugate gradients, each of which blurs the tile twice.
_RIM = 2  # Small pixels; nearer to a tile's edge, H would read beyond it.
_STIFFNESS = 0.003  # λ without noise; about what registration and the blur leave uncertain.
_OUTLIER, _OUTLIER_SHARE = 10, 0.1  # Times the usual miss, and share of the local variance.


def fuse_views(
    high: np.ndarray,
    grey: np.ndarray,
    box: Box,
    views: Sequence[Placement],
    degradation: Degradation,
) -> np.ndarray:
    """Change `high` as little as will make it explain the target's `grey` and every view.

    Notes
    -----
    Minimises Σᵢ ‖Wᵢ·(D·Gᵢ·H·(high + x) − viewᵢ)‖² + λ·‖∇x‖² by conjugate gradients. A view's warp
    is nearly a shift, so it commutes with H and all views share one blur. W mutes what a view
    alone shows, such as a passing car.
    """
    zoom, blurred = degradation.zoom, degradation.blurred(high)
    own = np.argwhere(np.ones(np.subtract(grey.shape, 1), bool))
    points, misses = [own * float(zoom)], [(grey - blurred[::zoom, ::zoom])[:-1, :-1].ravel()]
    weights = [np.ones(len(own), np.float32)]
    for view in views:
        if (seen := _observed(view, box, blurred, degradation)) is not None:
            for found, part in zip((points, misses, weights), seen, strict=True):
                found.append(part)
    sampling = Sampling.at(np.concatenate(points), high.shape)
    weight = np.concatenate(weights)
    stiffness = _STIFFNESS + degradation.noise

    def spread_back(values: np.ndarray) -> np.ndarray:
        return degradation.blurred_adjoint(sampling.adjoint(weight * values))

    def normal(x: np.ndarray) -> np.ndarray:
        return spread_back(sampling(degradation.blurred(x))) + stiffness * _roughness(x)

    result, residual = high.copy(), spread_back(np.concatenate(misses))
    direction, energy = residual.copy(), np.vdot(residual, residual)
    for _ in range(_ROUNDS):
        response = normal(direction)
        step = energy / (np.vdot(direction, response) + 1e-20)
        result += step * direction
        residual -= step * response
        previous, energy = energy, np.vdot(residual, residual)
        direction = residual + energy / (previous + 1e-20) * direction
    return result


def _observed(
    view: Placement, box: Box, blurred: np.ndarray, degradation: Degradation
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Where the view's pixels fall in the tile, what they add to `blurred`, and their weights."""
    zoom, corner = degradation.zoom, box.start
    reach = np.clip(view.points(box.corners), 0, view.picture.shape).astype(int)
    shown = Box.between(reach.min(axis=0), reach.max(axis=0))
    if not shown.area:
        return None
    seen = view.picture.crop(shown, 1)
    values, known = seen.grey, seen.known
    at = (view.target_points(shown.points.astype(float)) - corner) * zoom
    last = np.subtract(blurred.shape, (_RIM + 1) * zoom)
    known = known & ((at >= _RIM * zoom) & (at < last)).all(axis=-1)
    if not known.any():
        return None
    expected = np.zeros_like(values)
    expected[known] = Sampling.at(at[known], blurred.shape)(blurred)
    misses, local = _in_same_light(values, expected, known)
    gap = blur(misses * misses, 1.0)
    usual = np.median(gap[known]) + degradation.noise**2
    weights = 1 / (1 + (gap / (_OUTLIER * usual + _OUTLIER_SHARE * local)) ** 2)
    return at[known], misses[known], weights[known]


def _in_same_light(
    values: np.ndarray, expected: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The view less what is expected, after a local gain and bias; and the local variance."""
    weights = known.astype(np.float32)
    mine, theirs = (
        (layer - blur(layer * weights, 2.0) / (blur(weights, 2.0) + 1e-6)) * weights
        for layer in (values, expected)
    )
    gain = np.sqrt((blur(theirs * theirs, 12.0) + 1e-5) / (blur(mine * mine, 12.0) + 1e-5))
    return gain * mine - theirs, blur(theirs * theirs, 1.5)


def _roughness(x: np.ndarray) -> np.ndarray:
    """∇ᵀ∇·x."""
    padded = np.pad(x, 1, "edge")
    return 4 * x - padded[:-2, 1:-1] - padded[2:, 1:-1] - padded[1:-1, :-2] - padded[1:-1, 2:]
