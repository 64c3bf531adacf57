"""Opening a file that a user named."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

from texsynth.errors import InputError
from texsynth.files import FilePath


@contextlib.contextmanager
def opened(path: FilePath) -> Iterator[BinaryIO]:
    """A file to read, or one line on why not."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
            raise InputError(f"cannot read {path}: it is {kind}, not a file")
        if not status.st_size:
            raise InputError(f"cannot read {path}: it is empty")
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
