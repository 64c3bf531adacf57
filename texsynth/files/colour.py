"""Conversion between ICC profiles. A picture without one is taken to be sRGB."""

import imagecodecs
import numpy as np

from texsynth.errors import InputError
from texsynth.imaging.pictures import alpha_of, colour_of, full_scale

_SPACES = {b"GRAY": "gray", b"RGB ": "rgb", b"CMYK": "cmyk"}


def space_of(profile: bytes | None) -> str | None:
    """ "gray", "rgb" or "cmyk", from the profile's header."""
    return _SPACES.get(profile[16:20]) if profile else None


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
