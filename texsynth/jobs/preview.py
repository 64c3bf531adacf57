"""A small before and after, for the review sheet."""

import io

import numpy as np
from PIL import Image

from texsynth.imaging.pictures import alpha_of, colour_of, full_scale

_SIDE = 256  # Of each half: enough to spot a broken window, small enough for a thousand.
_GAP = 4
_BACKGROUND = (32, 32, 32)
_MARK = (255, 0, 255)  # No facade has this colour.
_MARK_OPACITY = 90  # Of 255, so that what was removed still shows.


def preview(before: np.ndarray, after: np.ndarray, hole: np.ndarray | None) -> bytes:
    """A JPEG. If there is a hole, both halves show its surroundings and the first tints it."""
    if hole is not None and hole.any():
        around = _surroundings(hole)
        before, after, hole = before[around], after[around], hole[around]
    sheet = Image.new("RGB", (2 * _SIDE + _GAP, _SIDE), _BACKGROUND)
    left, right = _small(before), _small(after)
    if hole is not None:
        tint = _small(_thinned(hole) * np.uint8(_MARK_OPACITY))
        left = left.convert("RGBA" if left.has_transparency_data else "RGB")
        left.paste(_MARK, mask=tint.resize(left.size))
    for start, half in (0, left), (_SIDE + _GAP, right):
        corner = start + (_SIDE - half.width) // 2, (_SIDE - half.height) // 2
        sheet.paste(half, corner, half if half.has_transparency_data else None)
    file = io.BytesIO()
    sheet.save(file, "JPEG", quality=85)
    return file.getvalue()


def _surroundings(hole: np.ndarray) -> tuple[slice, ...]:
    spans = [np.flatnonzero(hole.any(axis=axis))[[0, -1]] for axis in (1, 0)]
    reach = max(*(last - first for first, last in spans), _SIDE // 2)
    starts = (
        max(min((first + last) // 2 - reach, length - 2 * reach), 0)
        for (first, last), length in zip(spans, hole.shape, strict=True)
    )
    return tuple(slice(start, start + 2 * reach) for start in starts)


def _thinned(pixels: np.ndarray) -> np.ndarray:
    """No more pixels than a smooth reduction needs."""
    step = max(max(pixels.shape[:2]) // (2 * _SIDE), 1)
    return pixels[::step, ::step]


def _small(pixels: np.ndarray) -> Image.Image:
    pixels = _thinned(pixels)
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels / np.float32(full_scale(pixels.dtype)), posinf=0, neginf=0)
        colour, alpha = colour_of(values), alpha_of(values)
        low, high = min(colour.min(), 0), max(colour.max(), 1)
        colour = (colour - low) / (high - low)
        values = colour if alpha is None else np.dstack([colour, alpha.clip(0, 1)])
        pixels = (values * 255 + 0.5).astype(np.uint8)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    size = [max(round(side * _SIDE / max(image.size)), 1) for side in image.size]
    return image.resize((size[0], size[1]), Image.Resampling.BILINEAR, reducing_gap=1)
