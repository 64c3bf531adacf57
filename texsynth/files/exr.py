"""OpenEXR, in which photogrammetry programs keep linear light."""

import contextlib
import io
import os
import threading
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import OpenEXR
from PIL.ExifTags import Base

from texsynth.errors import InputError
from texsynth.files.exif import Exif
from texsynth.files.metadata import Metadata, Picture, Storage
from texsynth.imaging.pictures import check_size

_USUAL_NAMES = {1: "Y", 2: "YA", 3: "RGB", 4: "RGBA"}
_COLOUR_KEYS = ("chromaticities", "ColorSpace", "colorInteropID")  # By how their names end.
_streams = threading.Lock()


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """OpenEXR prints its own lines about a damaged file, and has no setting to stop that."""
    with _streams, open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        errors = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(errors, 2)
            os.close(errors)


@_quietly()
def decode(file: BinaryIO, name: str) -> Picture:
    parts = OpenEXR.File(file, header_only=True).parts
    if len(parts) > 1:
        raise InputError(f"{name} has several pages: save the one you want by itself")
    first, last = parts[0].header["dataWindow"]
    check_size((int(last[1]) - int(first[1]) + 1, int(last[0]) - int(first[0]) + 1), name)
    file.seek(0)
    if not (parts := OpenEXR.File(file, separate_channels=True).parts):
        raise EOFError("it ends early")
    header, channels = parts[0].header, {key: c.pixels for key, c in parts[0].channels.items()}
    shown = (
        list("RGB")
        if channels.keys() >= set("RGB")
        else ["Y" if "Y" in channels else min(channels)]
    )
    shown += ["A"] if "A" in channels.keys() - shown else []
    others = sorted(channels.keys() - shown)
    if {"RY", "BY"} & channels.keys() or len({each.shape for each in channels.values()}) > 1:
        raise InputError(f"{name} is not grey or RGB: save it as one of those")
    metadata = Metadata(
        exif=Exif().credited({Base.Copyright: header["owner"]} if header.get("owner") else {}),
        exr_colours={key: value for key, value in header.items() if key.endswith(_COLOUR_KEYS)},
        storage=Storage(names=(*shown, *others)),
    )
    pixels = np.dstack([channels[key] for key in shown])
    return Picture(pixels, metadata, tuple(channels[key] for key in others))


def encode(picture: Picture) -> bytes:
    metadata, shown = picture.metadata, np.moveaxis(np.atleast_3d(picture.pixels), 2, 0)
    planes = [np.ascontiguousarray(plane) for plane in (*shown, *picture.bands)]
    names = metadata.storage.names
    if len(names) != len(planes):
        names = (*_USUAL_NAMES[len(shown)], *(f"band{n}" for n in range(len(shown), len(planes))))
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    if owner := metadata.exif.description.get(Base.Copyright):
        header["owner"] = owner.value.decode(errors="replace")
    file = io.BytesIO()
    OpenEXR.File(header | {**metadata.exr_colours}, dict(zip(names, planes, strict=True))).write(
        file
    )
    return file.getvalue()
