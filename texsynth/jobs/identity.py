"""When two paths are one file: through links, and on disks that ignore case or number no file."""

import contextlib
import functools
import os
import tempfile
import unicodedata
from collections.abc import Callable, Hashable

Identifier = Callable[[str], Hashable]


def identifier() -> Identifier:
    """A function that gives equal values for paths to one file, even if it is yet to be made."""
    real_folder, folds = functools.cache(os.path.realpath), functools.cache(ignores_case)
    spellings: dict[str, str] = {}

    @functools.cache
    def identify(path: str) -> Hashable:
        with contextlib.suppress(OSError):
            if (status := os.stat(path)).st_ino:  # Some network drives give every file 0.
                return status.st_dev, status.st_ino
        folder, name = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)
        real = os.path.join(real_folder(folder), name)
        first = spellings.setdefault(unicodedata.normalize("NFC", real).casefold(), real)
        return first if first == real or folds(real_folder(folder)) else real

    return identify


def ignores_case(folder: str) -> bool:
    """Only the disk knows, so it is asked with a file that is removed at once."""
    while not os.path.isdir(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    try:
        with tempfile.NamedTemporaryFile(prefix=".texsynth-", dir=folder) as probe:
            return os.path.exists(os.path.join(folder, os.path.basename(probe.name).upper()))
    except OSError:  # Nor can any output be written there.
        return False
