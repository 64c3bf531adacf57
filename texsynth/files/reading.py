"""Pictures and masks from disk, told apart by their contents and not by their names."""

import os
import struct
from dataclasses import replace
from importlib import import_module
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile
from PIL.ExifTags import Base

from texsynth.errors import InputError
from texsynth.files import FilePath, png, pnm
from texsynth.files.colour import cmyk_as_rgb, space_of
from texsynth.files.metadata import Metadata, Picture
from texsynth.files.opening import opened
from texsynth.imaging.masks import as_mask
from texsynth.imaging.pictures import as_array, check_size, colour_of, plain_mode

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# Pillow's readers are called directly, because `Image.open` refuses a 16384² atlas.
_READERS = {
    (b"\x89PNG",): "Png",
    (b"\xff\xd8\xff",): "Jpeg",
    (b"RIFF",): "WebP",
    (b"BM",): "Bmp",
    (b"GIF8",): "Gif",
    (b"P1", b"P2", b"P3", b"P4", b"P5", b"P6", b"Pf"): "Ppm",
}
_BAND_PIXELS = 1 << 17  # Copied out of Pillow at a time: no second whole copy, and in cache.
# By EXIF orientation: whether to swap the axes, then the steps along rows and columns.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def read_picture(path: FilePath) -> Picture:
    """An upright grey or RGB picture, with any alpha, at the depth of its file."""
    picture = _read(path)
    as_array(picture.pixels, os.fspath(path))
    return picture


def read_mask(path: FilePath, shape: tuple[int, ...], picture: str = "its picture") -> np.ndarray:
    """True where the mask of a picture of `shape` is marked."""
    return as_mask(_read(path).pixels, shape, os.fspath(path), picture)


def _read(path: FilePath) -> Picture:
    name = os.fspath(path)
    with opened(path) as file:
        try:
            pixels, metadata, exif = _decode(file, name)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Each codec has its own kinds, and damage provokes any.
            raise InputError(f"cannot read {name}: it is truncated or damaged ({error})") from error
        metadata = replace(metadata.with_exif(exif), profile=_fitting(metadata.profile, pixels))
        metadata = replace(metadata, georeference=metadata.georeference.with_side_files(path))
        turn = _TURNS.get(exif.get(Base.Orientation, 1))
    if turn:
        swap, down, across = turn
        pixels = (pixels.swapaxes(0, 1) if swap else pixels)[::down, ::across]
        dpi = metadata.dpi and metadata.dpi[:: -1 if swap else 1]
        metadata = replace(metadata.unplaced(), dpi=dpi)  # type: ignore[arg-type]
    pixels = np.ascontiguousarray(pixels)
    return Picture(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels, metadata)


def _fitting(profile: bytes | None, pixels: np.ndarray) -> bytes | None:
    """The profile, if it describes these pixels; a CMYK one no longer does."""
    fitting = ("rgb",) if colour_of(pixels).shape[2] == 3 else ("rgb", "gray")
    return profile if space_of(profile) in fitting else None


def _decode(file: BinaryIO, name: str) -> tuple[np.ndarray, Metadata, Image.Exif]:
    start = file.read(16)
    file.seek(0)
    if start.startswith(_TIFF_SIGNATURES):
        from texsynth.files import tiff  # Its library is slow to import.

        return tiff.decode(file, name)
    image = _header(file, start, name)
    check_size((image.height, image.width), name)
    if getattr(image, "is_animated", False):
        raise InputError(f"{name} is an animation: save the frame you want by itself")
    lossy = image.format == "JPEG" or (image.format == "WEBP" and start[12:] != b"VP8L")
    metadata = Metadata(image.info.get("icc_profile"), dpi=image.info.get("dpi"), lossy=lossy)
    grey_palette = _has_grey_palette(image) and not metadata.profile
    if image.format == "PNG":
        chunks, block = png.read_chunks(file)
        image.info.update({"exif": block} if block else {})
        pixels, metadata = png.decode(file), replace(metadata, png_chunks=chunks)
    else:
        pixels = pnm.decode_deep(image, file) if pnm.is_deep(image) else _pixels(image)
    if image.mode == "CMYK":
        pixels = cmyk_as_rgb(pixels, metadata.profile, name)
    if grey_palette and pixels.ndim == 3:
        pixels = pixels[..., 2:]
    try:
        exif = Image.Image.getexif(image)  # PNG's own method would decode the pixels again.
    except (SyntaxError, ValueError, struct.error):  # Viewers show a picture whose EXIF is garbled.
        exif = Image.Exif()
    return pixels, metadata, exif


def _header(file: BinaryIO, start: bytes, name: str) -> ImageFile.ImageFile:
    # TGA alone has no signature.
    unsigned = "Tga" if name.lower().endswith(".tga") else None
    kind = next((kind for marks, kind in _READERS.items() if start.startswith(marks)), unsigned)
    if kind is None:
        raise InputError(
            f"cannot read {name}: it is not a PNG, JPEG, TIFF, WebP, BMP, TGA or PPM picture"
        )
    return getattr(import_module(f"PIL.{kind}ImagePlugin"), f"{kind}ImageFile")(file)


def _has_grey_palette(image: Image.Image) -> bool:
    if image.mode != "P" or image.palette is None or image.palette.rawmode not in ("RGB", None):
        return False
    entries = bytes(image.palette.palette)
    return entries[0::3] == entries[1::3] == entries[2::3]


def _pixels(image: Image.Image) -> np.ndarray:
    mode = "CMYK" if image.mode == "CMYK" else plain_mode(image)
    sample = np.asarray(Image.new(mode, (1, 1)))
    pixels = np.empty((image.height, image.width, *sample.shape[2:]), sample.dtype)
    rows = max(_BAND_PIXELS // image.width, 1)
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = band if band.mode == mode else band.convert(mode)
    return pixels
