"""TIFF from disk through tifffile, which keeps 16 bits, signed integers and floats."""

import contextlib
import re
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import tifffile
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from texsynth.errors import InputError
from texsynth.files.colour import cmyk_as_rgb
from texsynth.files.credits import credits_in
from texsynth.files.depth import stretched
from texsynth.files.exif import Exif
from texsynth.files.georeference import GDAL_METADATA, GEOTIFF_TYPES, Georeference
from texsynth.files.metadata import Metadata, Picture, Storage
from texsynth.imaging.pictures import check_size, full_scale

GDAL_NO_DATA = 42113

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_MOST_BANDS = 32  # Each is worked on as a map of its own.
_STATISTICS = re.compile(r'\s*<Item name="STATISTICS_.*?</Item>')  # Of pixels that will change.


def decode(file: BinaryIO, name: str) -> Picture:
    with tifffile.TiffFile(file) as tiff:
        pages = [page for each in tiff.pages if not (page := each.aspage()).is_reduced]
        page, *others = [each for each in pages if not each.is_mask] or [tiff.pages.first]
        if others or page.imagedepth > 1:
            raise InputError(f"{name} has several pages: save the one you want by itself")
        check_size((page.imagelength, page.imagewidth), name)
        if page.samplesperpixel > _MOST_BANDS:
            raise InputError(f"{name} has {page.samplesperpixel} bands: keep {_MOST_BANDS} at most")
        masks = [
            m for m in pages if m.is_mask and m is not page and m.shaped[2:4] == page.shaped[2:4]
        ]
        pixels, bands, storage = _channels(page, name)
        metadata = Metadata(
            page.iccprofile,
            _exif(page, file),
            georeference=_georeference(page),
            storage=replace(storage, mask_band=bool(masks)),
            lossy=page.compression in _JPEG,
        )
        return Picture(pixels, metadata, bands, _samples(masks[0])[..., 0] == 0 if masks else None)


def _samples(page: tifffile.TiffPage) -> np.ndarray:
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    if max(ends) > page.parent.filehandle.size:
        raise EOFError("it ends early")
    samples = page.asarray(squeeze=False)[:, 0]  # (planes, rows, columns, interleaved)
    return samples[0] if len(samples) == 1 else np.moveaxis(samples[..., 0], 0, -1)


def _channels(
    page: tifffile.TiffPage, name: str
) -> tuple[np.ndarray, tuple[np.ndarray, ...], Storage]:
    """Grey or RGB with any alpha, the data channels, and how they were stored."""
    samples, storage = _samples(page), Storage(no_data=_no_data(page))
    count, bits = samples.shape[2], page.bitspersample
    is_palette = page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None
    if samples.dtype.kind in "bu" and bits not in (8, 16) and bits < 16 and not is_palette:
        samples = stretched(samples.view(f"u{samples.itemsize}"), white := 2**bits - 1)
        no_data = storage.no_data and round(storage.no_data * full_scale(samples.dtype) / white)
        storage = Storage(no_data, white=white if bits > 8 else None)
    extras = dict(enumerate(page.extrasamples, count - len(page.extrasamples)))
    alpha_at = next((at for at, kind in extras.items() if kind in _ALPHAS), None)
    others = [at for at in range(count) if at != alpha_at]
    colours = _colour_count(page, len(others), name)
    if not extras and count == colours + 1:  # Older programs leave their alpha undeclared.
        alpha_at = others.pop()
    shown = others[:colours] + ([] if alpha_at is None else [alpha_at])
    pixels = samples if shown == list(range(count)) else samples[..., shown]
    if is_palette:
        pixels, storage = _looked_up(page, pixels, storage.no_data), Storage()
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        pixels, storage = cmyk_as_rgb(pixels, page.iccprofile, name), Storage()
    elif page.photometric == PHOTOMETRIC.MINISWHITE:
        white = pixels.dtype.type(full_scale(pixels.dtype))
        pixels[..., 0] = white - pixels[..., 0]
        storage = replace(
            storage, no_data=None if storage.no_data is None else float(white) - storage.no_data
        )
    if EXTRASAMPLE.ASSOCALPHA in extras.values():
        _straighten(pixels)
    storage = replace(
        storage,
        plain_bands=colours == 3 and page.photometric in _GREY,
        alpha_at=max((alpha_at or 0) - colours, 0),
    )
    return pixels, tuple(samples[..., at] for at in others[colours:]), storage


def _colour_count(page: tifffile.TiffPage, channels: int, name: str) -> int:
    if page.photometric in (*_GREY, PHOTOMETRIC.PALETTE):
        # GDAL writes RGB of more than 8 bits as grey with further bands.
        return 3 if page.photometric == PHOTOMETRIC.MINISBLACK and channels >= 3 else 1
    decoded_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression in _JPEG
    if (page.photometric == PHOTOMETRIC.RGB or decoded_to_rgb) and channels >= 3:
        return 3
    if page.photometric == PHOTOMETRIC.SEPARATED and channels >= 4:
        return 4
    raise InputError(f"{name} is not grey, RGB or CMYK: save it as one of those")


def _looked_up(page: tifffile.TiffPage, pixels: np.ndarray, no_data: float | None) -> np.ndarray:
    """The colours of a palette's entries. One that means no data becomes transparent."""
    palette, entries = np.asarray(page.colormap).T, pixels[..., 0].astype(np.uint16)
    palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
    palette = palette[:, :1] if (palette == palette[:, :1]).all() else palette
    alpha = pixels[..., 1:]
    if (void := entries == no_data).any():
        alpha = ~void[..., None] * (alpha if alpha.size else np.uint8(255))
    return np.dstack([palette[entries], alpha])


def _straighten(pixels: np.ndarray) -> None:
    """Undo premultiplied alpha, in place."""
    colour, alpha, white = pixels[..., :-1], pixels[..., -1], full_scale(pixels.dtype)
    partial = (alpha > 0) & (alpha < white)
    straight = colour[partial] * (white / alpha[partial, None])
    colour[partial] = straight if pixels.dtype.kind == "f" else straight.round().clip(0, white)


def _no_data(page: tifffile.TiffPage) -> float | None:
    with contextlib.suppress(ValueError):
        return float(str(page.tags.valueof(GDAL_NO_DATA)).replace(",", "."))
    return None


def _georeference(page: tifffile.TiffPage) -> Georeference:
    tags = {
        t.code: t.value for t in page.tags.values() if GEOTIFF_TYPES.get(t.code) == t.dataformat[-1]
    }
    if isinstance(tags.get(GDAL_METADATA), str):
        tags[GDAL_METADATA] = _STATISTICS.sub("", tags[GDAL_METADATA])
    return Georeference(tags)


def _exif(page: tifffile.TiffPage, file: BinaryIO) -> Exif:
    exif = Exif.of_tiff(file, page.offset)
    if page.is_shaped or page.is_imagej or page.is_ome:  # It states the old size.
        exif = exif.without(Base.ImageDescription)
    return exif.credited(credits_in({"xmp": page.tags.valueof(Base.XMLPacket)}))
