"""PNG pixels through libpng, which keeps 16 bits, and the chunks around them."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import imagecodecs
import numpy as np

from texsynth.files.colour import profile_of_chunks
from texsynth.files.credits import PNG_KEYWORDS
from texsynth.files.exif import SIGNATURE
from texsynth.files.metadata import Metadata
from texsynth.files.seal import PNG_HEADER_END, png_chunk
from texsynth.imaging.pictures import colour_of

_SIGNATURE_END = 8
_COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_HEX_EXIF = "Raw profile type exif"  # ImageMagick's and GIMP's older place for it.
_KEYWORDS = {*PNG_KEYWORDS, "XML:com.adobe.xmp", _HEX_EXIF}
_INCHES_PER_METRE = 1 / 0.0254


def read_chunks(file: BinaryIO, image: Any) -> dict[bytes, bytes]:
    """Return the colour chunks, and complete `image.info` with what follows the pixels."""
    chunks = list(_chunks(file, (*_COLOUR_CHUNKS, *_TEXT_CHUNKS, b"eXIf")))
    texts = (body for kind, body in chunks if kind in _TEXT_CHUNKS)
    keywords = {body.partition(b"\0")[0].decode("latin-1") for body in texts}
    if keywords & _KEYWORDS - image.info.keys():
        image.info.update(image.text)  # For which Pillow decodes the pixels.
    if lines := image.info.get(_HEX_EXIF):
        image.info.setdefault("exif", bytes.fromhex("".join(lines.split("\n")[3:])))
    if block := dict(chunks).get(b"eXIf"):
        image.info["exif"] = block
    return {kind: body for kind, body in chunks if kind in _COLOUR_CHUNKS}


def _chunks(file: BinaryIO, wanted: tuple[bytes, ...]) -> Iterator[tuple[bytes, bytes]]:
    file.seek(_SIGNATURE_END)
    has_pixels = False
    while len(header := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", header)
        has_pixels |= kind == b"IDAT" and length > 0
        if kind == b"IEND":
            if not has_pixels:
                raise EOFError("it holds no pixels")
            return
        if kind in wanted:
            yield kind, file.read(length)
        file.seek(4 if kind in wanted else length + 4, io.SEEK_CUR)
    raise EOFError("it ends early")


def decode(file: BinaryIO) -> np.ndarray:
    file.seek(0)
    return imagecodecs.png_decode(file.read())


def encode(pixels: np.ndarray, metadata: Metadata) -> bytes:
    # On photographs this is as small as zlib's default, in an eighth of the time.
    plain = memoryview(
        imagecodecs.png_encode(
            pixels,
            level=1,
            filter=imagecodecs.PNG.FILTER.PAETH,
            strategy=imagecodecs.PNG.STRATEGY.RLE,
        )
    )
    chunks = dict(metadata.png_chunks)
    implied = profile_of_chunks(chunks, grey=colour_of(pixels).shape[2] == 1)
    if metadata.profile and metadata.profile != implied:
        chunks.pop(b"sRGB", None)
        chunks[b"iCCP"] = b"ICC profile\0\0" + zlib.compress(metadata.profile)
    if metadata.dpi:
        density = (round(value * _INCHES_PER_METRE) for value in metadata.dpi)
        chunks[b"pHYs"] = struct.pack(">IIB", *density, 1)
    if exif := metadata.exif.block(pixels.shape, metadata.dpi):
        chunks[b"eXIf"] = exif.removeprefix(SIGNATURE)
    packed = [png_chunk(kind, body) for kind, body in chunks.items()]
    return b"".join([plain[:PNG_HEADER_END], *packed, plain[PNG_HEADER_END:]])
