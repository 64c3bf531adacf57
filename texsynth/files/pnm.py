"""PPM and PGM of up to 16 bits, which Pillow cuts to 8 in colour."""

import re
from typing import BinaryIO

import numpy as np

from texsynth.files.depth import as_stored, stretched
from texsynth.files.metadata import Metadata, Picture, Storage
from texsynth.imaging.pictures import check_size

SIGNATURES = (b"P2", b"P3", b"P5", b"P6")

_COMMENT = rb"#[^\r\n]*[\r\n]"
_HEADER = re.compile(rb"P(\d)%s\s" % (rb"(?:\s|%s)+(\d+)" % _COMMENT * 3))


def decode(file: BinaryIO, name: str) -> Picture:
    content = file.read()
    if not (header := _HEADER.match(content)):
        raise EOFError("its header is not whole")
    kind, width, height, white = map(int, header.groups())
    check_size((height, width), name)
    if not 0 < white < 2**16:
        raise ValueError(f"its white is {white}")
    channels = 3 if kind in (3, 6) else 1
    count = height * width * channels
    if kind in (2, 3):
        samples = np.array(re.sub(_COMMENT, b" ", content[header.end() :]).split()[:count], "u2")
    else:
        samples = np.frombuffer(content, ">u2" if white > 255 else "u1", count, header.end())
    storage = Storage(white=None if white in (255, 65535) else white)
    pixels = stretched(samples.reshape(height, width, channels), white)
    return Picture(pixels, Metadata(storage=storage))


def encode(pixels: np.ndarray, metadata: Metadata) -> bytes:
    kind, white = 5 if pixels.ndim == 2 else 6, metadata.storage.white
    header = (
        f"P{kind}\n{pixels.shape[1]} {pixels.shape[0]}\n{white or np.iinfo(pixels.dtype).max}\n"
    )
    samples = np.ascontiguousarray(as_stored(pixels, white), pixels.dtype.newbyteorder(">"))
    return b"".join([header.encode(), samples.data])
