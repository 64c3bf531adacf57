"""Pictures to disk, in the format that their suffix names."""

import io
import os
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from texsynth.errors import InputError
from texsynth.files import FilePath, formats, png, pnm
from texsynth.files.atomic import check_writable, write_files
from texsynth.files.colour import space_of
from texsynth.files.formats import Format, output_format
from texsynth.files.metadata import Metadata
from texsynth.imaging.pictures import alpha_of, colour_of, full_scale, size_text

_PILLOW_OPTIONS: dict[Format, dict[str, Any]] = {
    formats.JPEG: {"quality": 95, "subsampling": 0},
    # Effort beyond the least triples the time for 5%. `exact` keeps colour under transparency.
    formats.WEBP: {"lossless": True, "exact": True, "method": 0, "quality": 0},
}


def check_output(path: FilePath, pixels: np.ndarray, shape: tuple[int, ...] | None = None) -> None:
    """Refuse an output that cannot take pixels like these, at `shape` if that is given."""
    check_writable(path)
    kind, alpha, shape = output_format(path), alpha_of(pixels), shape or pixels.shape
    if pixels.dtype.name not in kind.depths:
        depth, remedy = (
            ("float", ".tif") if pixels.dtype.kind == "f" else ("16-bit", ".png or .tif")
        )
        raise InputError(f"{path}: {kind.name} cannot hold {depth} pixels, so write {remedy}")
    if not kind.alpha and alpha is not None and alpha.min() < full_scale(pixels.dtype):
        raise InputError(
            f"{path}: {kind.name} cannot hold the alpha channel, so write .png or .tif"
        )
    if max(shape[:2]) > kind.longest_side:
        raise InputError(
            f"{path}: {kind.name} cannot hold {size_text(shape)} pixels "
            f"(at most {kind.longest_side} a side), so write .tif"
        )


def picture_files(
    path: FilePath, pixels: np.ndarray, metadata: Metadata | None = None
) -> dict[str, bytes]:
    """The encoded picture and any side files, by path."""
    check_output(path, pixels)
    kind, metadata = output_format(path), metadata or Metadata()
    pixels = pixels if kind.alpha else colour_of(pixels)
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    pixels = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
    if not _holds_profile(kind, pixels, metadata):
        metadata = replace(metadata, profile=None)
    encoded = _encode(kind, pixels, metadata)
    return {**metadata.georeference.side_files(path), os.fspath(path): encoded}


def write_picture(path: FilePath, pixels: np.ndarray, metadata: Metadata | None = None) -> None:
    write_files(picture_files(path, pixels, metadata))


def losses(path: FilePath, pixels: np.ndarray, metadata: Metadata) -> list[str]:
    """A line for each thing that the input said and that the output will not."""
    kind, place, lines = output_format(path), metadata.georeference, []
    if metadata.profile and not _holds_profile(kind, pixels, metadata):
        lines.append(f"{path} lacks the input's ICC profile, which {kind.name} cannot hold here.")
    if not kind.tags and (metadata.description or metadata.camera or metadata.gps):
        lines.append(f"{path} lacks the input's EXIF and any GPS position: .png keeps them.")
    if place.tags and kind != formats.TIFF:
        lines.append(f"{path} lacks the input's georeferencing: .tif keeps it.")
    if place.lost:
        lines.append(f"{path} lacks georeferencing of the input that could not be kept true.")
    return lines


def _holds_profile(kind: Format, pixels: np.ndarray, metadata: Metadata) -> bool:
    grey = colour_of(pixels).shape[2] == 1 and kind != formats.WEBP  # WebP has only RGB.
    return kind.tags and (grey or space_of(metadata.profile) == "rgb")


def _encode(kind: Format, pixels: np.ndarray, metadata: Metadata) -> bytes:
    if kind == formats.PNG:
        return png.encode(pixels, metadata)
    if kind == formats.PPM:
        return pnm.encode(pixels)
    if kind == formats.TIFF:
        from texsynth.files import tiff  # Its library is slow to import.

        return tiff.encode(pixels, metadata)
    options = dict(_PILLOW_OPTIONS.get(kind, {}))
    if kind.tags:
        options.update(icc_profile=metadata.profile, exif=metadata.exif_block(pixels.shape))
    if metadata.dpi:
        options.update(dpi=metadata.dpi)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind.name, **options)
    return file.getvalue()
