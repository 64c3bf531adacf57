"""A mark in each result, by which a later run knows that texsynth wrote it and no one changed it.

A seal holds a digest of its own file, and digests of the side files that were written with it.
"""

import hashlib
import os
import re
import struct
import zlib
from collections.abc import Iterable

from texsynth.files import FilePath

_DIGITS = 32
_BLANK = b"0" * _DIGITS
_LABEL = b"texsynth seal "
_SEAL = re.compile(rb"%s([0-9a-f]{32})((?: [0-9a-f]{32})*)" % _LABEL)
_PNG_CHUNK = b"teXS"  # By its letters' case: optional, private, and dropped by an editor.
PNG_HEADER_END, _TGA_HEADER_END = 33, 18


def digest(content: bytes | bytearray) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS]


def file_digest(path: FilePath) -> str | None:
    """None if there is no such file to read."""
    try:
        if not os.path.isfile(path):  # A pipe would never end.
            return None
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
    except OSError:
        return None


def sealed(path: FilePath, content: bytes, side_files: Iterable[bytes] = ()) -> bytearray:
    """The content of the file `path`, with a seal where readers of its format pass over one."""
    text = b" ".join([_LABEL + _BLANK, *(digest(side).encode() for side in side_files)])
    marked = _with_text(bytearray(content), text, os.path.splitext(path)[1].lower())
    start = marked.index(text) + len(_LABEL)
    _set_digits(marked, start, digest(marked).encode())
    return marked


def vouched_for(path: FilePath) -> set[str]:
    """The digests of the side files written with `path`, and its own if it is unchanged."""
    try:
        if not os.path.isfile(path):
            return set()
        with open(path, "rb") as file:
            content = bytearray(os.fstat(file.fileno()).st_size)
            file.readinto(content)
    except OSError:
        return set()
    digests, whole = set[str](), digest(content)
    for start, own, sides in [
        (seal.start(1), seal[1], seal[2]) for seal in _SEAL.finditer(content)
    ]:
        digests.update(sides.decode().split())
        _set_digits(content, start, _BLANK)
        is_unchanged = digest(content).encode() == own
        _set_digits(content, start, own)
        if is_unchanged and digest(content) == whole:
            digests.add(whole)
    return digests


def is_sealed(path: FilePath) -> bool:
    """Whether texsynth wrote this very file."""
    return file_digest(path) in vouched_for(path)


def png_chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(f">I4s{len(body)}sI", len(body), kind, body, zlib.crc32(kind + body))


def _with_text(content: bytearray, text: bytes, suffix: str) -> bytearray:
    if content.startswith(b"\x89PNG"):
        content[PNG_HEADER_END:PNG_HEADER_END] = png_chunk(_PNG_CHUNK, text)
    elif content.startswith(b"\xff\xd8"):  # A comment, after the segments that must come first.
        at = 2
        while 0xE0 <= content[at + 1] <= 0xEF:
            at += 2 + int.from_bytes(content[at + 2 : at + 4])
        content[at:at] = struct.pack(">HH", 0xFFFE, len(text) + 2) + text
    elif content.startswith(b"RIFF"):
        content += b"TEXS" + struct.pack("<I", len(text)) + text + bytes(len(text) % 2)
        content[4:8] = struct.pack("<I", len(content) - 8)
    elif content.startswith((b"P5\n", b"P6\n")):
        content[3:3] = b"# %s\n" % text
    elif content.startswith(b"PK"):  # The archive's comment.
        content[-2:] = struct.pack("<H", len(text)) + text
    elif suffix == ".tga":  # The picture's ID.
        content[0], content[_TGA_HEADER_END:_TGA_HEADER_END] = len(text) + 1, text + b"\0"
    else:  # TIFF, BMP and EXR find all their parts by offsets.
        content += text
    return content


def _set_digits(content: bytearray, start: int, digits: bytes) -> None:
    content[start : start + _DIGITS] = digits
    chunk = start - len(_LABEL) - len(_PNG_CHUNK)
    if content.startswith(_PNG_CHUNK, chunk):
        end = chunk + len(_PNG_CHUNK) + int.from_bytes(content[chunk - 4 : chunk])
        content[end : end + 4] = struct.pack(">I", zlib.crc32(content[chunk:end]))
