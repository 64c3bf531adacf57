"""Pictures and masks from disk, told apart by their contents and not by their names."""

import os
from dataclasses import replace
from importlib import import_module
from typing import BinaryIO

import numpy as np

from texsynth.errors import InputError
from texsynth.files import FilePath, pnm, sides
from texsynth.files.colour import space_of
from texsynth.files.metadata import Picture
from texsynth.files.opening import opened
from texsynth.files.voids import with_void
from texsynth.imaging.masks import as_mask
from texsynth.imaging.pictures import colour_of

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
    """An upright grey or RGB picture at the depth of its file, with what its side files say."""
    name = os.fspath(path)
    picture = _decoded(name)
    shape, dtype = picture.pixels.shape, picture.pixels.dtype
    if dtype.kind not in "uif" or not picture.pixels.size or shape[2:] > (4,):
        raise InputError(f"{name} is not grey or RGB in whole numbers or floats: save it as those")
    return _upright(with_void(_with_side_files(picture, name)))


def read_mask(path: FilePath, shape: tuple[int, ...], picture: str = "its picture") -> np.ndarray:
    """True where the mask of a picture of `shape` is marked."""
    name = os.fspath(path)
    mask = _upright(_decoded(name))
    pixels, no_data = mask.pixels, mask.metadata.storage.no_data
    if no_data is not None and no_data not in (1, 255):  # Those two are marks in any other mask.
        pixels = np.where((pixels == no_data) | (pixels != pixels), 0, pixels)
    return as_mask(pixels, shape, name, picture)


def _decoded(name: str) -> Picture:
    with opened(name) as file:
        reader = import_module(f"texsynth.files.{_reader_of(file)}")  # Some are slow to import.
        try:
            picture = reader.decode(file, name)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Each codec has its own kinds, and damage provokes any.
            cause = " ".join(str(error).split())
            raise InputError(f"cannot read {name}: it is truncated or damaged ({cause})") from error
    metadata = picture.metadata
    dpi = metadata.dpi or metadata.exif.dpi
    metadata = replace(
        metadata,
        profile=_fitting(metadata.profile, picture.pixels),
        dpi=dpi if dpi and all(0 < value < 10**6 for value in dpi) else None,
    )
    return replace(picture, metadata=metadata)


def _reader_of(file: BinaryIO) -> str:
    start = file.read(12)
    brands = file.read(max(int.from_bytes(start[:4]) - 12, 0) % 256)
    file.seek(0)
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return "tiff"
    if start.startswith(b"\x76\x2f\x31\x01"):
        return "exr"
    if start[4:8] == b"ftyp" and b"avi" not in start + brands:
        return "heif"
    return "pnm" if start.startswith(pnm.SIGNATURES) else "common"


def _fitting(profile: bytes | None, pixels: np.ndarray) -> bytes | None:
    """The profile, if it describes these pixels; a CMYK one no longer does."""
    fitting = ("rgb",) if colour_of(pixels).shape[2] == 3 else ("rgb", "gray")
    return profile if space_of(profile) in fitting else None


def _with_side_files(picture: Picture, name: str) -> Picture:
    found, storage, void = sides.side_files(name), picture.metadata.storage, picture.void
    place = picture.metadata.georeference.with_side_files(name, found)
    if place.auxiliary and place.auxiliary.no_data is not None:
        storage = replace(storage, no_data=place.auxiliary.no_data)
    for path in sides.with_ending(found, sides.MASK):
        valid = np.atleast_3d(_decoded(path).pixels).max(axis=2) > 0
        if valid.shape != picture.pixels.shape[:2]:
            raise InputError(f"{path} is not the size of {name}: remove it, or make it anew")
        storage, void = replace(storage, mask_band=True), ~valid
    metadata = replace(picture.metadata, georeference=place, storage=storage)
    return replace(picture, metadata=metadata, void=void)


def _upright(picture: Picture) -> Picture:
    metadata = picture.metadata
    turn = _TURNS.get(metadata.exif.orientation)
    swap, down, across = turn or (False, 1, 1)

    def turned(array: np.ndarray) -> np.ndarray:
        array = array[..., 0] if array.shape[2:] == (1,) else array
        return np.ascontiguousarray((array.swapaxes(0, 1) if swap else array)[::down, ::across])

    if turn:
        dpi = metadata.dpi
        metadata = replace(metadata.unplaced(), dpi=(dpi[1], dpi[0]) if dpi and swap else dpi)
    void = None if picture.void is None else turned(picture.void)
    return Picture(turned(picture.pixels), metadata, tuple(map(turned, picture.bands)), void)
