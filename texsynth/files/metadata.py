"""What a file says about its pixels, kept true when a task changes them."""

import contextlib
import numbers
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from texsynth.files.georeference import Georeference

Tags = Mapping[int, Any]

# The rest of the first directory describes how one file stores its pixels.
_DESCRIPTIVE = {
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.Software),
    *(Base.DateTime, Base.Artist, Base.HostComputer, Base.Copyright),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
}
# A maker's note may hold a preview of what was removed, and its offsets break when it moves.
_NEVER_TRUE = {Base.MakerNote, IFD.Interop, Base.SubjectLocation, 0x9214}  # 0x9214: SubjectArea.
_STARS = range(6)
_PER_INCH = {2: 1.0, 3: 2.54}  # By ResolutionUnit.


@dataclass(frozen=True)
class Metadata:
    """Holds no orientation, size or thumbnail, so that none of them can go stale."""

    profile: bytes | None = None
    description: Tags = field(default_factory=dict)  # The three directories of EXIF.
    camera: Tags = field(default_factory=dict)
    gps: Tags = field(default_factory=dict)
    dpi: tuple[float, float] | None = None  # Across, down.
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()  # Gamma and primaries.
    georeference: Georeference = field(default_factory=Georeference)
    lossy: bool = False

    def with_exif(self, exif: Image.Exif) -> Self:
        dpi = self.dpi
        with contextlib.suppress(KeyError, TypeError, ValueError):
            unit = _PER_INCH[exif.get(Base.ResolutionUnit, 2)]
            dpi = dpi or (
                float(exif[Base.XResolution]) * unit,
                float(exif[Base.YResolution]) * unit,
            )
        kept = {tag for tag in _DESCRIPTIVE if isinstance(exif.get(tag), str | bytes)}
        kept |= {Base.Rating} if exif.get(Base.Rating) in _STARS else set()
        return replace(
            self,
            description=_storable(exif, kept, None),
            camera=_directory(exif, IFD.Exif),
            gps=_directory(exif, IFD.GPSInfo),
            dpi=dpi if dpi and all(0 < value < 10**6 for value in dpi) else None,
        )

    def scaled(self, across: float, down: float) -> Self:
        """For the same scene in more pixels."""
        camera = dict(self.camera)
        for tag, factor in (Base.FocalPlaneXResolution, across), (Base.FocalPlaneYResolution, down):
            if isinstance(camera.get(tag), numbers.Real):
                camera[tag] = float(camera[tag]) * factor
        return replace(
            self,
            camera=camera,
            dpi=self.dpi and (self.dpi[0] * across, self.dpi[1] * down),
            georeference=self.georeference.scaled(across, down),
        )

    def unplaced(self) -> Self:
        """For pixels that no longer lie where the file's did."""
        return replace(self, georeference=self.georeference.dropped())

    def camera_tags(self, shape: tuple[int, ...]) -> dict[int, Any]:
        """The camera's directory, for a picture of `shape`."""
        size = {Base.ExifImageHeight: shape[0], Base.ExifImageWidth: shape[1]}
        return {tag: size.get(tag, value) for tag, value in self.camera.items()}  # type: ignore[call-overload]

    def exif_block(self, shape: tuple[int, ...]) -> bytes:
        """EXIF as JPEG stores it; empty if there is nothing to say."""
        exif = Image.Exif()
        exif.update(self.description)
        for pointer, tags in (IFD.Exif, self.camera_tags(shape)), (IFD.GPSInfo, dict(self.gps)):
            if tags:
                exif[pointer] = tags
        if len(exif) and self.dpi:
            exif.update({Base.XResolution: self.dpi[0], Base.YResolution: self.dpi[1]})
            exif[Base.ResolutionUnit] = 2
        return exif.tobytes() if len(exif) else b""


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright pixels, (H, W) or (H, W, C), in the file's own depth."""

    pixels: np.ndarray
    metadata: Metadata = field(default_factory=Metadata)


def _directory(exif: Image.Exif, pointer: int) -> Tags:
    tags = exif.get_ifd(pointer)
    return _storable(tags, set(tags) - _NEVER_TRUE, pointer)


def _storable(tags: Tags, wanted: set[Any], pointer: int | None) -> Tags:
    """The wanted tags, less those malformed ones that Pillow reads but cannot write."""
    kept = {}
    for tag in sorted(wanted):
        value = tags[tag]
        if isinstance(value, str) and not value.isascii():
            value = value.encode("latin-1", "replace")  # As stored; Pillow would write "?".
        trial = Image.Exif()
        trial.update({pointer: {tag: value}} if pointer else {tag: value})
        with contextlib.suppress(struct.error, TypeError, ValueError, AttributeError):
            trial.tobytes()
            kept[tag] = value
    return kept
