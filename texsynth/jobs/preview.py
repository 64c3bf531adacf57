"""A small picture of a result, for the review sheet. It shows nothing that the result does not."""

import io

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from texsynth.imaging.pictures import alpha_of, colour_of, full_scale

_SIDE = 256  # Enough to spot a broken window, small enough for a thousand.
_BACKGROUND = (32, 32, 32)
_MARK = (255, 0, 255)  # No facade has this colour.


def preview(result: np.ndarray, hole: np.ndarray | None) -> bytes:
    """A JPEG. If there was a hole, it shows the surroundings, with a line round the hole."""
    if hole is not None and hole.any():
        around = _surroundings(hole)
        result, hole = result[around], hole[around]
    sheet, small = Image.new("RGB", (_SIDE, _SIDE), _BACKGROUND), _small(result)
    corner = (_SIDE - small.width) // 2, (_SIDE - small.height) // 2
    sheet.paste(small, corner, small if small.has_transparency_data else None)
    if hole is not None:
        inside = _small(_thinned(hole) * np.uint8(255)).resize(small.size)
        sheet.paste(
            _MARK, corner, ImageChops.subtract(inside.filter(ImageFilter.MaxFilter()), inside)
        )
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
