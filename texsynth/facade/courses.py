"""Courses of masonry, which repeat down a wall although no two stones are alike."""

import numpy as np
from scipy import ndimage

from texsynth.facade.profiles import row_period
from texsynth.imaging.pyramid import blur_known
from texsynth.imaging.resample import resize
from texsynth.imaging.warp import marked_at, sample

_STRIPS = 10  # Upright ones across a square wall. Within each, even an old course stays straight.
_SMOOTHING = 1.5  # σ in periods over which the phase of the courses is read.


def find_courses(grey: np.ndarray, known: np.ndarray, slope: float) -> tuple[float, float, float]:
    """The period of courses that run at about `slope`, their true slope, and their strength.

    Strips are averaged along the courses, so that the upright joints and the shades of the stones
    fade. Edges count as well as brightness, since a joint may be pale here and dark there.
    """
    height, width = known.shape
    rows, columns = np.indices((height, width), np.float32)
    rows += np.float32(slope) * (columns - width / 2)
    shown = marked_at(known, rows, columns)
    level = sample(blur_known(grey, known.astype(np.float32), 0.7), rows, columns)
    edges = abs(np.diff(level, axis=0, prepend=level[:1])) * np.roll(shown, 1, axis=0)
    shape = (height, max(round(_STRIPS * (width / height) ** 0.5), 2))
    shares = resize(shown, shape)
    strips = np.stack([resize(each * shown, shape) / shares.clip(0.01) for each in (level, edges)])
    strips, whole = strips - ndimage.median_filter(strips, (1, height // 8 + 1, 1)), shares > 0.5
    strips *= whole / (np.abs(strips * whole).mean(axis=(1, 2), keepdims=True) + 1e-6)
    period, strength = row_period(np.hstack(list(strips)), np.tile(whole, 2))
    if not period:
        return 0.0, slope, 0.0
    # What is left of the phase drifts down the wall with the error of the period, and across it
    # with that of the slope.
    waves = strips * np.exp(-2j * np.pi * np.arange(height) / period)[:, None]
    waves = ndimage.gaussian_filter1d(waves, _SMOOTHING * period, axis=1, mode="constant")
    down = np.angle(np.vdot(waves[:, :-period], waves[:, period:])) / (2 * np.pi)
    across = np.angle(np.vdot(waves[..., :-1], waves[..., 1:])) / (2 * np.pi)
    return period / (1 + down), slope - across * period * shape[1] / width, strength


def course_phases(
    pixels: np.ndarray, known: np.ndarray, normal: np.ndarray, block: int, step: int
) -> np.ndarray:
    """By how many periods the courses in the block at every `step`-th pixel are out of place.

    In place means level with even courses that pass `normal` periods for each row and column.
    Old courses wander, and those of a second example start anywhere.
    """
    weights = known[::step, ::step, None].astype(np.float32)
    values = pixels[::step, ::step]
    values = (values - blur_known(values, weights, 1 / (np.hypot(*normal) * step))) * weights
    rows, columns = np.ogrid[: values.shape[0], : values.shape[1]]
    turns = step * (rows * normal[0] + columns * normal[1])
    waves = values * np.exp(-2j * np.pi * turns).astype(np.complex64)[..., None]
    side = max(block // step, 1)
    waves = ndimage.uniform_filter(waves, (side, side, 1), origin=(-(side // 2),) * 2 + (0,))
    flat = waves.reshape(-1, waves.shape[2])
    common = np.linalg.eigh(flat.conj().T @ flat)[1][:, -1]  # What the channels show together.
    return -np.angle(waves @ common) / (2 * np.pi)
