"""Telling whether a file has changed: by its size and time, and by content where times disagree."""

import functools
import os
from typing import Any

from texsynth.files.seal import file_digest

Fingerprint = list[Any]  # Size, time of change and digest. The last is missing where none is known.


def stamp(path: str) -> Fingerprint | None:
    """Changes when the file does, and when it is copied. None if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


def fingerprint(path: str) -> Fingerprint | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    marks = status.st_size, status.st_mtime_ns
    return [*marks, _digest(os.path.abspath(path), *marks, status.st_ctime_ns, status.st_ino)]


@functools.lru_cache(maxsize=1024)  # So that a source which many jobs share is read once.
def _digest(path: str, *marks: int) -> str | None:
    return file_digest(path)


def confirmed(path: str, noted: Fingerprint | None) -> Fingerprint | None:
    """The file's fingerprint of today, if it is still the file that was `noted`."""
    now = stamp(path)
    if not now or not noted or now[0] != noted[0]:
        return None
    if now[1] == noted[1]:
        return noted
    today = fingerprint(path) if noted[2:] else None
    return today if today and today[2:] == noted[2:] else None
