"""TIFF through tifffile, which keeps 16 bits and floats."""

import io
import struct
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import IFD, Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from texsynth.errors import InputError
from texsynth.files.colour import cmyk_as_rgb
from texsynth.files.georeference import GEOTIFF_TYPES, Georeference
from texsynth.files.metadata import Metadata, Tags
from texsynth.imaging.pictures import alpha_of, check_size, colour_of, full_scale

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_PLAIN = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB)
_CLASSIC_LIMIT = 2**32 - 2**25  # Bytes of pixels that surely fit behind 32-bit offsets.


def decode(file: BinaryIO, name: str) -> tuple[np.ndarray, Metadata, Image.Exif]:
    """The pixels as stored, but for the colour model."""
    with tifffile.TiffFile(file) as tiff:
        pages = (page.aspage() for page in tiff.pages)
        pictures = (page for page in pages if not (page.is_reduced or page.is_mask))
        page = next(pictures, None) or tiff.pages.first
        if next(pictures, None) is not None or page.imagedepth > 1:
            raise InputError(f"{name} has several pages: save the one you want by itself")
        check_size((page.imagelength, page.imagewidth), name)
        inks = page.photometric == PHOTOMETRIC.SEPARATED
        bands = 2 if page.photometric in _PLAIN[:2] else 4 + inks
        if page.samplesperpixel > bands:
            raise InputError(f"{name} has {page.samplesperpixel} bands: save it as grey or RGB")
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > (
            tiff.filehandle.size
        ):
            raise EOFError("it ends early")
        tags = {
            tag.code: tag.value
            for tag in page.tags.values()
            if GEOTIFF_TYPES.get(tag.code) == tag.dataformat[-1]
        }
        metadata = Metadata(
            page.iccprofile, georeference=Georeference(tags), lossy=page.compression in _JPEG
        )
        pixels = _colours(page, name)
        file.seek(0)
        exif = Image.Exif()
        exif.bigtiff, exif.endian = tiff.is_bigtiff, tiff.byteorder
        exif.load_from_fp(file, page.offset)
        if page.is_shaped or page.is_imagej or page.is_ome:  # It states the old size.
            exif.pop(Base.ImageDescription, None)
        return pixels, metadata, exif


def _colours(page: tifffile.TiffPage, name: str) -> np.ndarray:
    samples = page.asarray(squeeze=False)[:, 0]  # (planes, rows, columns, interleaved)
    pixels = samples[0] if len(samples) == 1 else np.moveaxis(samples[..., 0], 0, -1)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        palette = page.colormap.T
        palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        palette = palette[:, :1] if (palette == palette[:, :1]).all() else palette
        return np.dstack([palette[pixels[..., 0].astype(np.uint16)], pixels[..., 1:]])
    if pixels.dtype.kind in "bu" and page.bitspersample not in (8, 16, 32, 64):
        dtype = np.dtype(np.uint8 if pixels.itemsize == 1 else np.uint16)
        levels = np.linspace(0, full_scale(dtype), 2**page.bitspersample).round().astype(dtype)
        pixels = levels[pixels.view(dtype)]
    if page.photometric == PHOTOMETRIC.SEPARATED and pixels.shape[2] >= 4:
        return cmyk_as_rgb(pixels, page.iccprofile, name)
    decoded_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression in _JPEG
    if page.photometric not in _PLAIN and not decoded_to_rgb:
        raise InputError(f"{name} is not grey, RGB or CMYK: save it as one of those")
    colour, alpha = colour_of(pixels), alpha_of(pixels)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour[...] = pixels.dtype.type(full_scale(pixels.dtype)) - colour
    if alpha is not None and EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
        white = full_scale(pixels.dtype)
        partial = (alpha > 0) & (alpha < white)
        straight = colour[partial] * (white / alpha[partial, None])
        colour[partial] = straight if pixels.dtype.kind == "f" else straight.round().clip(0, white)
    return pixels


def encode(pixels: np.ndarray, metadata: Metadata) -> bytes:
    directories: dict[int, Tags] = {
        IFD.Exif: metadata.camera_tags(pixels.shape),
        IFD.GPSInfo: metadata.gps,
    }
    directories = {pointer: tags for pointer, tags in directories.items() if tags}
    described = dict(metadata.description)
    big = pixels.nbytes > _CLASSIC_LIMIT
    file = io.BytesIO()
    tifffile.imwrite(
        file,
        pixels,
        bigtiff=big,
        photometric="rgb" if colour_of(pixels).shape[2] == 3 else "minisblack",
        planarconfig="contig" if pixels.ndim == 3 else None,
        extrasamples=None if alpha_of(pixels) is None else ["unassalpha"],
        compression="zlib",
        compressionargs={"level": 1},
        predictor=True,
        iccprofile=metadata.profile,
        resolution=metadata.dpi,
        description=described.pop(Base.ImageDescription, None),
        software=described.pop(Base.Software, False),
        metadata=None,
        extratags=[
            *(_entry(tag, value) for tag, value in described.items()),
            *(_entry(tag, value) for tag, value in metadata.georeference.tags.items()),
            *((pointer - 1, "Q" if big else "I", 1, 0, True) for pointer in directories),
        ],
    )
    for pointer, tags in directories.items():
        _append_directory(file, pointer, tags)
    return file.getvalue()


def _entry(tag: int, value: Any) -> tuple[int, str, int, Any, bool]:
    """An entry of `extratags`."""
    if isinstance(value, str | bytes):
        kind = "B" if Base.XPTitle <= tag <= Base.XPSubject else "s"
        return tag, kind, len(value), value.encode() if isinstance(value, str) else value, True
    values = np.ravel(value).tolist()
    return tag, GEOTIFF_TYPES.get(tag, "H"), len(values), values, True


def _append_directory(file: io.BytesIO, pointer: int, tags: Tags) -> None:
    """Add an EXIF directory. tifffile writes none, so the tag numbered one less held its place."""
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        holder, layout = tiff.pages.first.tags[pointer - 1], tiff.tiff
    directory = TiffImagePlugin.ImageFileDirectory_v2(
        file.getbuffer()[: 2 * layout.offsetsize].tobytes(), group=pointer
    )
    directory.update(tags)
    end = file.seek(0, io.SEEK_END)
    start = file.seek(end + end % 2)  # Directories begin on a word.
    file.write(directory.tobytes(start))
    file.seek(holder.offset)
    file.write(struct.pack(f"{layout.byteorder}H", pointer))
    file.seek(holder.valueoffset)
    file.write(struct.pack(layout.offsetformat, start))
