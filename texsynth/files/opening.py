"""Opening a file that a user named."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

from texsynth.errors import InputError
from texsynth.files import FilePath


@contextlib.contextmanager
def _explained(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def check_readable(path: FilePath) -> int:
    """The size of a file, or one line on why it cannot be read."""
    with _explained(path):
        status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
        raise InputError(f"cannot read {path}: it is {kind}, not a file")
    if not status.st_size:
        raise InputError(f"cannot read {path}: it is empty")
    return status.st_size


@contextlib.contextmanager
def opened(path: FilePath) -> Iterator[BinaryIO]:
    check_readable(path)
    with _explained(path), open(path, "rb") as file:
        yield file
