"""HEIC, as phones save it, through libheif."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pillow_heif

from texsynth.files.credits import credits_in
from texsynth.files.depth import stretched
from texsynth.files.exif import Exif
from texsynth.files.metadata import Metadata, Picture
from texsynth.imaging.pictures import check_size


def decode(file: BinaryIO, name: str) -> Picture:
    """The main picture of the file, which libheif turns upright itself."""
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    check_size(heif.size[::-1], name)
    info = heif.info
    exif = replace(Exif.of_block(info.get("exif")), orientation=1).credited(credits_in(info))
    pixels = np.array(heif[heif.primary_index])[:, : heif.size[0]]  # Its rows may be padded.
    metadata = Metadata(info.get("icc_profile"), exif, lossy=True)
    return Picture(stretched(pixels, 2 ** info["bit_depth"] - 1), metadata)
