"""Pictures to disk, in the format that their suffix names."""

import io
import os
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from texsynth.errors import InputError
from texsynth.files import FilePath, formats, png, pnm
from texsynth.files.atomic import Contents, check_writable, write_files
from texsynth.files.colour import profile_of_chunks, space_of
from texsynth.files.formats import Format, output_format
from texsynth.files.metadata import Metadata, Picture
from texsynth.files.seal import sealed
from texsynth.imaging.pictures import alpha_of, colour_of, full_scale, opaque_within, size_text

_PILLOW_OPTIONS: dict[Format, dict[str, Any]] = {
    formats.JPEG: {"quality": 95, "subsampling": 0},
    # Effort beyond the least triples the time for 5%. `exact` keeps colour under transparency.
    formats.WEBP: {"lossless": True, "exact": True, "method": 0, "quality": 0},
}
_JPEG_SEGMENT = 65533  # Bytes, which all of EXIF must fit in.


def check_output(path: FilePath, like: Picture, shape: tuple[int, ...] | None = None) -> None:
    """Refuse an output that cannot take a picture like this, at `shape` if that is given."""
    check_writable(path)
    kind, alpha, dtype = output_format(path), alpha_of(like.pixels), like.pixels.dtype
    shape = shape or like.pixels.shape

    def refusal(what: str, remedy: str = ".tif") -> InputError:
        return InputError(f"{path}: {kind.name} cannot hold {what}, so write {remedy}")

    if dtype.name not in kind.depths:
        if dtype.name in formats.PNG.depths:
            raise refusal(f"{8 * dtype.itemsize}-bit pixels", ".png or .tif")
        raise refusal(f"{dtype.name} pixels")
    if like.bands and not kind.bands:
        raise refusal("data channels beside the colours")
    if not kind.alpha and alpha is not None and alpha.min() < full_scale(dtype):
        raise refusal("the alpha channel", ".png or .tif")
    if max(shape[:2]) > kind.longest_side:
        raise refusal(f"{size_text(shape)} pixels (at most {kind.longest_side} a side)")


def picture_files(path: FilePath, picture: Picture) -> Contents:
    """The side files to write or remove, and last the sealed picture."""
    check_output(path, picture)
    kind, sides = output_format(path), picture.metadata.georeference.side_files(path)
    content = _encode(kind, _fitted(kind, picture))
    return {**sides, os.fspath(path): sealed(path, content, filter(None, sides.values()))}


def write_picture(path: FilePath, pixels: np.ndarray, metadata: Metadata | None = None) -> None:
    write_files(picture_files(path, Picture(pixels, metadata or Metadata())))


def losses(path: FilePath, picture: Picture) -> list[str]:
    """A line for each thing that the input said and that the output will not."""
    kind, given = output_format(path), picture.metadata
    kept, place, lost = _fitted_metadata(kind, picture), given.georeference, []
    if given.profile and not kept.profile:
        lost.append(f"the input's ICC profile, which {kind.name} cannot hold here")
    if b"cICP" in given.png_chunks and not kept.profile and kind != formats.PNG:
        lost.append("the input's colour space: .png keeps it")
    if given.exr_colours and kind != formats.EXR:
        lost.append("the input's colour space: .exr keeps it")
    if given.exif and not kind.tags and not given.storage.names:
        lost.append("the input's EXIF and any GPS position: .png and .tif keep them")
    elif kept.exif != given.exif:
        lost.append(f"the longest of the input's EXIF tags, which {kind.name} has no room for")
    if _is_void_unsaid(kind, picture) and not kind.alpha:
        lost.append("the mark of where there is no data: .png and .tif keep it")
    if place.tags and kind != formats.TIFF:
        lost.append("the input's georeferencing: .tif keeps it")
    if place.lost:
        lost.append("georeferencing of the input that could not be kept true")
    return [f"{path} lacks {what}." for what in lost]


def _fitted(kind: Format, picture: Picture) -> Picture:
    """The picture as this format can hold it."""
    pixels = picture.pixels
    if not kind.alpha:
        pixels = colour_of(pixels)
    elif _is_void_unsaid(kind, picture):
        pixels = opaque_within(pixels, np.logical_not(picture.void))  # type: ignore[arg-type]
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    pixels = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
    return replace(picture, pixels=pixels, metadata=_fitted_metadata(kind, picture))


def _is_void_unsaid(kind: Format, picture: Picture) -> bool:
    """Whether the picture has a void that neither its values nor a tag or side file will mark."""
    storage, auxiliary = picture.metadata.storage, picture.metadata.georeference.auxiliary
    is_beside = auxiliary is not None and auxiliary.no_data is not None
    needs_saying = storage.mask_band or (storage.no_data is not None and not is_beside)
    return picture.void is not None and kind != formats.TIFF and needs_saying


def _fitted_metadata(kind: Format, picture: Picture) -> Metadata:
    metadata, grey = picture.metadata, colour_of(picture.pixels).shape[2] == 1
    profile = metadata.profile if kind.tags else None
    if space_of(profile) == "gray" and (kind == formats.WEBP or not grey):  # WebP has only RGB.
        profile = profile_of_chunks(metadata.png_chunks, grey=False)
    exif = metadata.exif.within(_JPEG_SEGMENT) if kind == formats.JPEG else metadata.exif
    return replace(metadata, profile=profile, exif=exif)


def _encode(kind: Format, picture: Picture) -> bytes:
    pixels, metadata = picture.pixels, picture.metadata
    if kind == formats.PNG:
        return png.encode(pixels, metadata)
    if kind == formats.PPM:
        return pnm.encode(pixels, metadata)
    if kind == formats.TIFF:
        from texsynth.files import tiff_writing  # Its library is slow to import.

        return tiff_writing.encode(picture)
    if kind == formats.EXR:
        from texsynth.files import exr

        return exr.encode(picture)
    options = dict(_PILLOW_OPTIONS.get(kind, {}))
    if kind.tags:
        exif = metadata.exif.block(pixels.shape, metadata.dpi, jpeg=kind == formats.JPEG)
        options.update(icc_profile=metadata.profile, exif=exif)
    if metadata.dpi:
        options.update(dpi=metadata.dpi)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind.name, **options)
    return file.getvalue()
