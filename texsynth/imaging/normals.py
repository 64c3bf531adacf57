"""Normal maps, whose pixels are unit vectors: stored from 0 to 1, or as they are if signed."""

import numpy as np

_UNIT_SLACK = 0.02  # Eight bits store a unit vector's length to within this.
_NORMAL_SLACK = 0.1  # Lossy or resized normal maps stray this far...
_NORMAL_SHARE = 0.9  # ...on at least this share of their pixels.
_RADIAL = 0.5  # Of all variation. A wall whose grey has unit length varies in little else.
_TILT = 0.2  # Of the mean of a tangent-space map from straight out: no photograph is that blue.


def are_normals(pixels: np.ndarray, signed: bool, tangent_space: bool) -> bool:
    """Whether (n, C) pixels are normals; if `tangent_space`, only that kind counts."""
    if pixels.shape[1] < 3 or not len(pixels):
        return False
    vectors = _vectors(pixels, signed)
    lengths = np.linalg.norm(vectors, axis=1)
    if (abs(lengths - 1) < _NORMAL_SLACK).mean() <= _NORMAL_SHARE:
        return False
    *across, out = vectors.mean(axis=0)
    if np.hypot(*across) < _TILT * out:
        return True
    return not tangent_space and bool(lengths.var() < _RADIAL**2 * vectors.var(axis=0).sum())


def restore_length(pixels: np.ndarray, signed: bool, scale: float) -> None:
    """Give blended normals unit length, in place. They are stored `scale` times as large."""
    vectors = _vectors(pixels / scale, signed)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    units = vectors / np.where(abs(lengths - 1) > _UNIT_SLACK, lengths + 1e-9, 1)
    pixels[..., :3] += (units - vectors) * (scale if signed else scale / 2)


def _vectors(pixels: np.ndarray, signed: bool) -> np.ndarray:
    return pixels[..., :3] if signed else 2 * pixels[..., :3] - 1
