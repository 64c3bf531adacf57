"""EXIF, carried from file to file with the type and the bytes that each tag came with."""

import contextlib
import io
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO, NamedTuple, Self

from PIL import TiffTags
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

SIGNATURE = b"Exif\0\0"

_CREDITS = {Base.Artist, Base.Copyright, Base.XPAuthor}
# The rest of the first directory describes how one file stores its pixels.
_TEXTS = {
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.Software),
    *(Base.DateTime, Base.Artist, Base.HostComputer, Base.Copyright),
}
_DESCRIPTIVE: dict[int, int] = {
    **dict.fromkeys(_TEXTS, TiffTags.ASCII),
    **dict.fromkeys(range(Base.XPTitle, Base.XPSubject + 1), TiffTags.BYTE),
    Base.Rating: TiffTags.SHORT,
}
# A maker's note may hold a preview of what was removed, and its offsets break when it moves.
_NEVER_TRUE = {Base.MakerNote, IFD.Interop, Base.SubjectLocation, 0x9214}  # 0x9214: SubjectArea.
_NOT_IN_TIFF = {
    *(Base.ComponentsConfiguration, Base.CompressedBitsPerPixel),
    *(Base.ExifImageWidth, Base.ExifImageHeight),
}
_UTF_16 = b"UNICODE\0"
_PER_INCH = {2: 1.0, 3: 2.54}  # By ResolutionUnit.
_USUAL_DPI = (72, 72)  # What EXIF says to state when the resolution is unknown.
_UNCALIBRATED = 0xFFFF  # A ColorSpace that leaves it to the profile.
_MALFORMED = (
    ArithmeticError,
    LookupError,
    OSError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
)

Dpi = tuple[float, float]  # Across, down.


class Entry(NamedTuple):
    type: int
    value: Any


Tags = Mapping[int, Entry]

_CAMERA_NEEDS: Tags = {  # In JPEG and TIFF.
    Base.ExifVersion: Entry(TiffTags.UNDEFINED, b"0232"),
    Base.ComponentsConfiguration: Entry(TiffTags.UNDEFINED, b"\1\2\3\0"),
    Base.FlashPixVersion: Entry(TiffTags.UNDEFINED, b"0100"),
    Base.ColorSpace: Entry(TiffTags.SHORT, _UNCALIBRATED),
}


@dataclass(frozen=True)
class Exif:
    """The three directories, less any thumbnail. Readers use up `orientation` and `dpi`."""

    description: Tags = field(default_factory=dict)
    camera: Tags = field(default_factory=dict)
    gps: Tags = field(default_factory=dict)
    byte_order: bytes = b"II"  # Some comments are UTF-16 in this order.
    orientation: Any = 1
    dpi: Dpi | None = None

    def __bool__(self) -> bool:
        return bool(self.description or self.camera or self.gps)

    @classmethod
    def of_block(cls, block: bytes | None) -> Self:
        return cls.of_tiff(io.BytesIO((block or b"").removeprefix(SIGNATURE)))

    @classmethod
    def of_tiff(cls, file: BinaryIO, offset: int | None = None) -> Self:
        """Empty if it is garbled, since viewers show such a picture."""
        try:
            file.seek(0)
            header = file.read(16)
            header = header if b"+" in header[2:4] else header[:8]  # BigTIFF's is longer.
            first = _read(file, header, offset or ImageFileDirectory_v2(header).next)
        except _MALFORMED:
            return cls()
        camera, gps = (
            _read(file, header, first[pointer].value, pointer) if pointer in first else {}
            for pointer in (IFD.Exif, IFD.GPSInfo)
        )
        values, dpi = {tag: entry.value for tag, entry in first.items()}, None
        with contextlib.suppress(*_MALFORMED):
            unit = _PER_INCH[values.get(Base.ResolutionUnit, 2)]
            dpi = float(values[Base.XResolution]) * unit, float(values[Base.YResolution]) * unit
        return cls(
            {tag: entry for tag, entry in first.items() if _DESCRIPTIVE.get(tag) == entry.type},
            {tag: entry for tag, entry in camera.items() if tag not in _NEVER_TRUE},
            gps,
            header[:2],
            values.get(Base.Orientation, 1),
            dpi,
        )

    def credited(self, credits: Mapping[int, str]) -> Self:
        """With the artist and the copyright from elsewhere in the file, where it has none."""
        added = {
            tag: Entry(TiffTags.ASCII, text.encode(errors="replace"))
            for tag, text in credits.items()
            if not (tag in self.description and self.description[tag].value.strip(b" \0"))
        }
        return replace(self, description={**self.description, **added})

    def only_credits(self) -> Self:
        return type(self)({t: entry for t, entry in self.description.items() if t in _CREDITS})

    def without(self, tag: int) -> Self:
        description, camera, gps = (
            {each: entry for each, entry in tags.items() if each != tag}
            for tags in (self.description, self.camera, self.gps)
        )
        return replace(self, description=description, camera=camera, gps=gps)

    def scaled(self, across: float, down: float) -> Self:
        camera = dict(self.camera)
        for tag, factor in (Base.FocalPlaneXResolution, across), (Base.FocalPlaneYResolution, down):
            with contextlib.suppress(*_MALFORMED):
                camera[tag] = Entry(TiffTags.RATIONAL, float(camera[tag].value) * factor)
        return replace(self, camera=camera)

    def within(self, size: int) -> Self:
        """Less its longest tags, if the block would not fit in `size` bytes."""
        exif = self
        while len(exif.block((1, 1), None, jpeg=True)) > size:
            tags = {**exif.gps, **exif.camera, **exif.description}
            exif = exif.without(max(tags, key=lambda tag: len(repr(tags[tag]))))
        return exif

    def tiff_directories(self) -> dict[int, Tags]:
        """Those that a little-endian TIFF's own directory points to."""
        whole = {**_CAMERA_NEEDS, **self.camera} if self.camera else {}
        camera = {tag: entry for tag, entry in whole.items() if tag not in _NOT_IN_TIFF}
        comment = camera.get(Base.UserComment, Entry(0, None)).value
        if self.byte_order == b"MM" and isinstance(comment, bytes) and comment.startswith(_UTF_16):
            text = comment.removeprefix(_UTF_16).decode("utf-16-be", "replace")
            camera[Base.UserComment] = Entry(TiffTags.UNDEFINED, _UTF_16 + text.encode("utf-16-le"))
        return {at: tags for at, tags in ((IFD.Exif, camera), (IFD.GPSInfo, self.gps)) if tags}

    def block(self, shape: tuple[int, ...], dpi: Dpi | None, *, jpeg: bool = False) -> bytes:
        """For a picture of `shape`, as JPEG stores it; empty if there is nothing to say."""
        if not self:
            return b""
        first, camera = dict(self.description), dict(self.camera)
        if camera:
            camera = {**(_CAMERA_NEEDS if jpeg else {}), **camera}
            camera[Base.ExifImageHeight] = Entry(TiffTags.LONG, shape[0])
            camera[Base.ExifImageWidth] = Entry(TiffTags.LONG, shape[1])
        if dpi or jpeg:
            for tag, value in zip(
                (Base.XResolution, Base.YResolution), dpi or _USUAL_DPI, strict=True
            ):
                first[tag] = Entry(TiffTags.RATIONAL, value)
            first[Base.ResolutionUnit] = Entry(TiffTags.SHORT, 2)
        if jpeg:
            first[Base.YCbCrPositioning] = Entry(TiffTags.SHORT, 1)
        order = "<" if self.byte_order == b"II" else ">"
        header = self.byte_order + struct.pack(f"{order}HI", 42, 8)
        others = {at: tags for at, tags in ((IFD.Exif, camera), (IFD.GPSInfo, self.gps)) if tags}
        first |= dict.fromkeys(others, Entry(TiffTags.LONG, 0))
        start, rest = len(header) + len(directory_bytes(header, first, 0)), b""
        for pointer, tags in others.items():
            first[pointer] = Entry(TiffTags.LONG, start + len(rest))
            rest += directory_bytes(header, tags, start + len(rest), pointer)
        return SIGNATURE + header + directory_bytes(header, first, len(header)) + rest


def directory_bytes(header: bytes, tags: Tags, offset: int, pointer: int | None = None) -> bytes:
    """A directory that is to lie at `offset` in a TIFF that starts with `header`."""
    directory = ImageFileDirectory_v2(header, group=pointer)
    for tag, entry in tags.items():
        directory.tagtype[tag] = entry.type
        directory[tag] = entry.value
    return directory.tobytes(offset)


def _read(file: BinaryIO, header: bytes, offset: int, pointer: int | None = None) -> Tags:
    """A directory's tags, less those malformed ones that could not be written again."""
    directory, tags = ImageFileDirectory_v2(header, group=pointer), {}
    with contextlib.suppress(*_MALFORMED):
        file.seek(offset)
        directory.load(file)
    unwanted = {Base.StripOffsets, Base.StripByteCounts, Base.TileOffsets, Base.TileByteCounts}
    for tag in sorted(set(directory) - unwanted):
        with contextlib.suppress(*_MALFORMED):
            value = directory[tag]
            # Pillow reads text as Latin-1 whatever it is, and would write "?" for its accents.
            value = value.encode("latin-1") if isinstance(value, str) else value
            entry = Entry(directory.tagtype[tag], value)
            if pointer or tag in _DESCRIPTIVE:
                directory_bytes(header, {tag: entry}, 0, pointer)
            tags[tag] = entry
    return tags
