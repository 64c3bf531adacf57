"""Conversion between ICC profiles. A picture without one is taken to be sRGB."""

import struct
from collections.abc import Mapping

import imagecodecs
import numpy as np

from texsynth.errors import InputError
from texsynth.imaging.pictures import alpha_of, colour_of, full_scale

_SPACES = {b"GRAY": "gray", b"RGB ": "rgb", b"CMYK": "cmyk"}
_SRGB_POINTS = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)  # White, red, green and blue.
_SRGB_GAMMA = 1 / 2.2
_PNG_UNIT = 100_000
_CREATED = slice(24, 36)  # In a profile's header. A result must not depend on the time.


def space_of(profile: bytes | None) -> str | None:
    """ "gray", "rgb" or "cmyk", from the profile's header."""
    return _SPACES.get(profile[16:20]) if profile else None


def profile_of_chunks(chunks: Mapping[bytes, bytes], *, grey: bool) -> bytes | None:
    """A profile that says what a PNG's gamma and primaries do, unless that is sRGB."""
    try:
        (gamma,) = _fractions(chunks.get(b"gAMA"), (_SRGB_GAMMA,))
        points = _fractions(chunks.get(b"cHRM"), _SRGB_POINTS)
        usual = np.allclose((gamma, *points), (_SRGB_GAMMA, *_SRGB_POINTS), rtol=0, atol=0.005)
        if usual or b"sRGB" in chunks:
            return None
        white, *primaries = ((x, y, 1.0) for x, y in zip(points[::2], points[1::2], strict=True))
        profile = bytearray(
            imagecodecs.cms_profile(
                "gray" if grey else "rgb",
                whitepoint=white,
                primaries=None if grey else sum(primaries, ()),
                gamma=1 / gamma,
            )
        )
    except (imagecodecs.CmsError, ValueError, ZeroDivisionError, struct.error):
        return None  # Viewers pass over a chunk that makes no sense.
    profile[_CREATED] = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)
    return bytes(profile)


def _fractions(chunk: bytes | None, usual: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(n / _PNG_UNIT for n in struct.unpack(f">{len(usual)}I", chunk)) if chunk else usual


def in_profile(
    pixels: np.ndarray, profile: bytes | None, target: bytes | None, name: str
) -> np.ndarray:
    """Grey or RGB pixels, with any alpha, converted from one profile to another."""
    if profile == target:
        return pixels
    colour, alpha = colour_of(pixels), alpha_of(pixels)
    if space_of(profile) == "gray":
        colour = colour[..., 0]
    elif colour.shape[2] == 1:
        colour = colour.repeat(3, axis=2)
    converted = _transform(colour, profile, target, name)
    return converted if alpha is None else np.dstack([converted, alpha])


def cmyk_as_rgb(inks: np.ndarray, profile: bytes | None, name: str) -> np.ndarray:
    """sRGB from four inks, and any alpha after them."""
    if space_of(profile) == "cmyk":
        rgb = _transform(inks[..., :4], profile, None, name)
    else:
        white = np.float32(full_scale(inks.dtype))
        rgb = (white - inks[..., :3]) * (1 - inks[..., 3:4] / white)
        rgb = (rgb if inks.dtype.kind == "f" else rgb.round()).astype(inks.dtype)
    return np.dstack([rgb, inks[..., 4]]) if inks.shape[2] > 4 else rgb


def _transform(
    colour: np.ndarray, profile: bytes | None, target: bytes | None, name: str
) -> np.ndarray:
    srgb = imagecodecs.cms_profile("srgb")
    try:
        return imagecodecs.cms_transform(
            np.ascontiguousarray(colour, np.float32 if colour.dtype.kind == "f" else None),
            profile or srgb,
            target or srgb,
            colorspace=space_of(profile) or "rgb",
            outcolorspace=space_of(target) or "rgb",
        )
    except imagecodecs.CmsError as error:
        raise InputError(
            f"cannot convert the colours of {name}: an ICC profile is damaged, so remove it"
        ) from error
