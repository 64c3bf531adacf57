"""TIFF to disk, with its bands, voids and depth as the input stored them."""

import io
import struct
from dataclasses import replace
from typing import Any

import numpy as np
import tifffile
from PIL import TiffTags
from PIL.ExifTags import Base

from texsynth.files.depth import as_stored
from texsynth.files.exif import Tags, directory_bytes
from texsynth.files.georeference import GEOTIFF_TYPES
from texsynth.files.metadata import Picture
from texsynth.files.tiff import GDAL_NO_DATA
from texsynth.files.voids import without_false_voids
from texsynth.imaging.pictures import alpha_of, colour_of, full_scale

_CLASSIC_LIMIT = 2**32 - 2**25  # Bytes of pixels that surely fit behind 32-bit offsets.
_DEFLATED: dict[str, Any] = {"compression": "zlib", "compressionargs": {"level": 1}}
_CODES = {TiffTags.ASCII: "s", TiffTags.BYTE: "B", TiffTags.SHORT: "H"}


def encode(picture: Picture) -> bytes:
    picture = without_false_voids(_in_stored_range(picture))
    metadata, storage = picture.metadata, picture.metadata.storage
    samples, layout = _interleaved(picture)
    directories, described = metadata.exif.tiff_directories(), dict(metadata.exif.description)
    description, software = (
        described.pop(tag, None) for tag in (Base.ImageDescription, Base.Software)
    )
    big = samples.nbytes > _CLASSIC_LIMIT
    tags = [
        *(_entry(tag, _CODES[entry.type], entry.value) for tag, entry in described.items()),
        *(_entry(t, GEOTIFF_TYPES[t], value) for t, value in metadata.georeference.tags.items()),
        *(_entry(pointer - 1, "Q" if big else "I", 0) for pointer in directories),
    ]
    if storage.no_data is not None:
        tags.append(_entry(GDAL_NO_DATA, "s", f"{storage.no_data:.17g}"))
    file = io.BytesIO()
    with tifffile.TiffWriter(file, bigtiff=big, byteorder="<") as tiff:
        tiff.write(
            samples,
            iccprofile=metadata.profile,
            resolution=metadata.dpi,
            description=description and description.value,
            software=software.value if software else False,
            metadata=None,
            extratags=tags,
            **layout,
            **_coding(picture),
        )
        if storage.mask_band and picture.void is not None:
            tiff.write(~picture.void, photometric="mask", subfiletype=4, metadata=None, **_DEFLATED)
    for pointer, directory in directories.items():
        _append_directory(file, pointer, directory)
    return file.getvalue()


def _coding(picture: Picture) -> dict[str, Any]:
    if white := picture.metadata.storage.white:  # tifffile packs bits only if it does not compress.
        return {"bitspersample": white.bit_length()}
    # Deflate is smaller and faster, but is not in the TIFF that EXIF builds on.
    coding = {"compression": "lzw"} if picture.metadata.exif else _DEFLATED
    return {**coding, "predictor": picture.pixels.dtype.name not in ("int64", "uint64")}


def _in_stored_range(picture: Picture) -> Picture:
    """A TIFF can state a white that is a whole number of bits."""
    storage = picture.metadata.storage
    white = storage.white if storage.white and (storage.white + 1).bit_count() == 1 else None
    no_data = storage.no_data
    if white and no_data:
        no_data = round(no_data * white / full_scale(picture.pixels.dtype))
    return replace(
        picture,
        pixels=as_stored(picture.pixels, white),
        bands=tuple(as_stored(band, white) for band in picture.bands),
        metadata=replace(picture.metadata, storage=replace(storage, white=white, no_data=no_data)),
    )


def _interleaved(picture: Picture) -> tuple[np.ndarray, dict[str, Any]]:
    """All the channels in one array, and the options that say what each is."""
    samples, storage = picture.pixels, picture.metadata.storage
    colour, alpha = colour_of(samples), alpha_of(samples)
    extras = [(band, "unspecified") for band in picture.bands]
    if alpha is not None:
        extras.insert(storage.alpha_at, (alpha, "unassalpha"))
    if picture.bands:
        samples = np.dstack([colour, *(channel for channel, _ in extras)])
    is_rgb = colour.shape[2] == 3 and not storage.plain_bands
    kinds = ["unspecified"] * (0 if is_rgb else colour.shape[2] - 1) + [kind for _, kind in extras]
    return samples, {
        "photometric": "rgb" if is_rgb else "minisblack",
        "planarconfig": "contig" if samples.ndim == 3 else None,
        "extrasamples": kinds or None,
    }


def _entry(tag: int, code: str, value: Any) -> tuple[int, str, int, Any, bool]:
    """An entry of `extratags`."""
    if isinstance(value, str):
        value = value.encode()
    values = value if isinstance(value, bytes) else np.ravel(value).tolist()
    return tag, code, len(values), values, True


def _append_directory(file: io.BytesIO, pointer: int, tags: Tags) -> None:
    """Add an EXIF directory. tifffile writes none, so the tag numbered one less held its place."""
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        holder, layout = tiff.pages.first.tags[pointer - 1], tiff.tiff
    header = file.getbuffer()[: 2 * layout.offsetsize].tobytes()
    end = file.seek(0, io.SEEK_END)
    start = file.seek(end + end % 2)  # Directories begin on a word.
    file.write(directory_bytes(header, tags, start, pointer))
    file.seek(holder.offset)
    file.write(struct.pack(f"{layout.byteorder}H", pointer))
    file.seek(holder.valueoffset)
    file.write(struct.pack(layout.offsetformat, start))
