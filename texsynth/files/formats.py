"""What each output format can hold."""

from dataclasses import dataclass
from pathlib import PurePath

from texsynth.errors import InputError
from texsynth.files import FilePath


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    depths: tuple[str, ...] = ("uint8",)
    alpha: bool = True
    tags: bool = True  # An ICC profile and EXIF.
    bands: bool = False  # Data channels.
    lossless: bool = True
    longest_side: int = 2**31 - 1


_INTEGERS = ("uint8", "uint16")
_WHOLE_NUMBERS = tuple(f"{sign}int{bits}" for sign in ("u", "") for bits in (8, 16, 32, 64))
_FLOATS = ("float16", "float32", "float64")
PNG = Format("PNG", (".png",), _INTEGERS, longest_side=10**6)  # libpng's own limit.
TIFF = Format("TIFF", (".tif", ".tiff"), (*_WHOLE_NUMBERS, *_FLOATS), bands=True)
EXR = Format("EXR", (".exr",), _FLOATS[:2], tags=False, bands=True)
JPEG = Format("JPEG", (".jpg", ".jpeg", ".jfif"), alpha=False, lossless=False, longest_side=65500)
WEBP = Format("WebP", (".webp",), longest_side=16383)
BMP = Format("BMP", (".bmp",), alpha=False, tags=False)
TGA = Format("TGA", (".tga",), tags=False, longest_side=65535)
PPM = Format("PPM", (".ppm", ".pgm", ".pnm"), _INTEGERS, alpha=False, tags=False)

_ALL = (PNG, TIFF, JPEG, WEBP, BMP, TGA, PPM, EXR)
BY_SUFFIX = {suffix: kind for kind in _ALL for suffix in kind.suffixes}
_ONLY_READ = {
    "HEIC": (".heic", ".heif", ".hif"),
    "AVIF": (".avif",),
    "JPEG 2000": (".jp2", ".j2k", ".jpf", ".jpx"),
    "DDS": (".dds",),
    "GIF": (".gif",),
    "PBM": (".pbm",),
}
PICTURE_SUFFIXES = (*BY_SUFFIX, *(suffix for each in _ONLY_READ.values() for suffix in each))
READ_NAMES = ", ".join([*(kind.name for kind in _ALL), *_ONLY_READ])


def output_format(path: FilePath) -> Format:
    """The format that the suffix of `path` asks for."""
    if kind := BY_SUFFIX.get(PurePath(path).suffix.lower()):
        return kind
    choices = ", ".join(kind.suffixes[0] for kind in _ALL)
    raise InputError(f"cannot tell a picture format from the name {path}: end it in {choices}")


def lossless_suffix(suffix: str) -> str:
    """A suffix under which a picture that came with `suffix` loses nothing."""
    kind = BY_SUFFIX.get(suffix.lower())
    return suffix if kind and kind.lossless else ".png"
