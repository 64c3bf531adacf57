"""PPM and PGM of up to 16 bits, which Pillow cuts to 8 in colour."""

import re
from typing import BinaryIO

import numpy as np
from PIL import ImageFile


def is_deep(image: ImageFile.ImageFile) -> bool:
    return image.format == "PPM" and image.mode == "RGB" and _white(image) > 255


def _white(image: ImageFile.ImageFile) -> int:
    arguments = image.tile[0].args
    return arguments[-1] if isinstance(arguments, tuple) and image.tile[0][0] != "raw" else 255


def decode_deep(image: ImageFile.ImageFile, file: BinaryIO) -> np.ndarray:
    file.seek(image.tile[0].offset)
    count = image.height * image.width * 3
    if image.tile[0].codec_name == "ppm_plain":
        samples = np.array(re.sub(rb"#.*", b"", file.read()).split()[:count], np.uint16)
    else:
        samples = np.frombuffer(file.read(2 * count), ">u2")
    if (white := _white(image)) != 65535:
        samples = np.rint(samples * np.float32(65535 / white))
    return samples.astype(np.uint16).reshape(image.height, image.width, 3)


def encode(pixels: np.ndarray) -> bytes:
    kind, white = 5 if pixels.ndim == 2 else 6, np.iinfo(pixels.dtype).max
    header = f"P{kind}\n{pixels.shape[1]} {pixels.shape[0]}\n{white}\n".encode()
    return b"".join([header, np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).data])
