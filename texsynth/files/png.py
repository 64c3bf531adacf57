"""PNG pixels through libpng, which keeps 16 bits, and the chunks around them."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import imagecodecs
import numpy as np

from texsynth.files.metadata import Metadata

_SIGNATURE_END, _HEADER_END = 8, 33
_COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
_INCHES_PER_METRE = 1 / 0.0254


def read_chunks(file: BinaryIO) -> tuple[tuple[tuple[bytes, bytes], ...], bytes | None]:
    """The colour chunks, and EXIF, which Pillow finds after the pixels only by decoding them."""
    chunks = dict(_chunks(file, (*_COLOUR_CHUNKS, b"eXIf")))
    exif = chunks.pop(b"eXIf", None)
    return tuple(chunks.items()), exif


def _chunks(file: BinaryIO, wanted: tuple[bytes, ...]) -> Iterator[tuple[bytes, bytes]]:
    file.seek(_SIGNATURE_END)
    while len(header := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", header)
        if kind == b"IEND":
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
    if metadata.profile:
        chunks.pop(b"sRGB", None)
        chunks[b"iCCP"] = b"ICC profile\0\0" + zlib.compress(metadata.profile)
    if metadata.dpi:
        density = (round(value * _INCHES_PER_METRE) for value in metadata.dpi)
        chunks[b"pHYs"] = struct.pack(">IIB", *density, 1)
    if exif := metadata.exif_block(pixels.shape):
        chunks[b"eXIf"] = exif.removeprefix(b"Exif\0\0")
    packed = [
        struct.pack(f">I4s{len(body)}sI", len(body), kind, body, zlib.crc32(kind + body))
        for kind, body in chunks.items()
    ]
    return b"".join([plain[:_HEADER_END], *packed, plain[_HEADER_END:]])
