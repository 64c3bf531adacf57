"""The formats whose headers Pillow reads. Deeper samples than it keeps come from imagecodecs."""

import contextlib
import struct
from dataclasses import replace
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import Image, IptcImagePlugin, PngImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base

from texsynth.errors import InputError
from texsynth.files import jpeg, png
from texsynth.files.colour import cmyk_as_rgb, profile_of_chunks
from texsynth.files.credits import credits_in
from texsynth.files.depth import stretched
from texsynth.files.exif import Exif
from texsynth.files.formats import READ_NAMES
from texsynth.files.georeference import Georeference
from texsynth.files.metadata import Metadata, Picture
from texsynth.imaging.pictures import alpha_of, check_size, colour_of, plain_mode

# Pillow's own limits refuse an atlas, and a PNG with a printer's profile. `check_size` is ours.
Image.MAX_IMAGE_PIXELS = None
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY

_FORMATS = {
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"RIFF": "WEBP",
    b"BM": "BMP",
    b"GIF8": "GIF",
    b"DDS ": "DDS",
    **dict.fromkeys((b"P1", b"P4", b"Pf"), "PPM"),
    **dict.fromkeys((b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  "), "JPEG2000"),
}
_JP2_PLACINGS = (
    bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03"),
    b"gml.root-instance",
)  # GeoJP2, GML.
_BAND_PIXELS = 1 << 17  # Copied out of Pillow at a time: no second whole copy, and in cache.


def decode(file: BinaryIO, name: str) -> Picture:
    kind = _format_of(file, name)
    try:
        image = Image.open(file, formats=[kind])
    except UnidentifiedImageError as error:
        raise EOFError(f"its {kind} header is not whole") from error
    check_size((image.height, image.width), name)
    if kind != "JPEG" and getattr(image, "is_animated", False):  # A phone's JPEG has extras.
        raise InputError(f"{name} is an animation: save the frame you want by itself")
    profile = image.info.get("icc_profile")
    grey_palette = _has_grey_palette(image) and not profile
    chunks = png.read_chunks(file, image) if kind == "PNG" else {}
    pixels = _pixels(kind, image, file)
    if image.mode == "CMYK":
        pixels = cmyk_as_rgb(pixels, profile, name)
    if grey_palette and pixels.ndim == 3:
        pixels = pixels[..., 2:]
    if _has_unused_alpha(kind, pixels, file):
        pixels = colour_of(pixels)
    metadata = Metadata(
        profile or profile_of_chunks(chunks, grey=colour_of(pixels).shape[2] == 1),
        _exif(image),
        image.info.get("dpi"),
        chunks,
        georeference=Georeference(lost=kind == "JPEG2000" and _is_placed_jp2(file)),
        lossy=kind in ("JPEG", "AVIF", "JPEG2000")
        or (kind == "WEBP" and _is_lossy_webp(file))
        or (kind == "DDS" and hasattr(image, "pixel_format") and image.pixel_format is not None),
    )
    return Picture(pixels, metadata)


def _format_of(file: BinaryIO, name: str) -> str:
    start = file.read(16)
    for signature, kind in _FORMATS.items():
        if start.startswith(signature):
            return kind
    if start[4:8] == b"ftyp":
        return "AVIF"
    if name.lower().endswith(".tga"):  # It alone has no signature.
        return "TGA"
    raise InputError(f"cannot read {name}: it is not a picture in {READ_NAMES}")


def _pixels(kind: str, image: Image.Image, file: BinaryIO) -> np.ndarray:
    if kind == "PNG":
        return png.decode(file)
    if kind == "JPEG":
        jpeg.check_whole(file, cmyk=image.mode == "CMYK")
    if kind in ("AVIF", "JPEG2000") and image.mode not in ("P", "PA"):
        file.seek(0)
        return _deep_pixels(kind, file.read())
    mode = "CMYK" if image.mode == "CMYK" else plain_mode(image)
    sample = np.asarray(Image.new(mode, (1, 1)))
    pixels = np.empty((image.height, image.width, *sample.shape[2:]), sample.dtype)
    rows = max(_BAND_PIXELS // image.width, 1)
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = band if band.mode == mode else band.convert(mode)
    return pixels


def _deep_pixels(kind: str, content: bytes) -> np.ndarray:
    """imagecodecs does not say how many bits the samples have, so that is read from the header."""
    if kind == "AVIF":
        pixels = imagecodecs.avif_decode(content)
        twelve_bits = content[content.index(b"av1C") + 6] & 0x20
        bits = 8 if pixels.itemsize == 1 else 12 if twelve_bits else 10
    else:
        pixels = imagecodecs.jpeg2k_decode(content)
        bits = content[content.index(b"\xff\x4f\xff\x51") + 42] + 1  # Over 128 if signed.
    return stretched(pixels, 2**bits - 1) if bits <= 16 else pixels


def _exif(image: Image.Image) -> Exif:
    exif, info = Exif.of_block(image.info.get("exif")), dict[Any, Any](image.info)
    # Viewers show a picture whose notes are garbled.
    with contextlib.suppress(LookupError, OSError, SyntaxError, ValueError, struct.error):
        # Pillow also knows XMP's orientation. PNG's own method would decode the pixels again.
        exif = replace(exif, orientation=Image.Image.getexif(image).get(Base.Orientation, 1))
        info |= IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
    return exif.credited(credits_in(info))


def _has_grey_palette(image: Image.Image) -> bool:
    if image.mode != "P" or image.palette is None or image.palette.rawmode not in ("RGB", None):
        return False
    entries = bytes(image.palette.palette)
    return entries[0::3] == entries[1::3] == entries[2::3]


def _has_unused_alpha(kind: str, pixels: np.ndarray, file: BinaryIO) -> bool:
    """Games' formats pad a pixel to four bytes, and may leave anything in the last."""
    alpha = alpha_of(pixels)
    if alpha is None or kind not in ("TGA", "BMP", "DDS"):
        return False
    file.seek(0)
    header = file.read(18)
    is_undeclared = kind == "TGA" and header[16] == 32 and not header[17] & 0x0F
    return is_undeclared or not alpha.any()


def _is_placed_jp2(file: BinaryIO) -> bool:
    file.seek(0)
    content = file.read()
    return any(mark in content for mark in _JP2_PLACINGS)


def _is_lossy_webp(file: BinaryIO) -> bool:
    file.seek(12)
    while (chunk := file.read(8)) and not chunk.startswith((b"VP8 ", b"VP8L")):
        length = int.from_bytes(chunk[4:], "little")
        file.seek(length + length % 2, 1)
    return not chunk.startswith(b"VP8L")
