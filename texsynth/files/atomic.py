"""Writing that leaves either the whole new file or the whole old one."""

import contextlib
import os
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from texsynth.errors import InputError
from texsynth.files import FilePath

Name = TypeVar("Name", bound=FilePath)

_DRAFT = re.compile(r"\.texsynth-([0-9a-f]{8})-[0-9a-f]+\.part")


def check_writable(path: FilePath) -> None:
    """Refuse an output that could not be written, without making anything."""
    target = Path(os.path.realpath(path))
    try:
        nearest = next(place for place in (target, *target.parents) if place.exists())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    folder = target.parent if nearest == target else nearest
    if nearest == target and not target.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device, so name a file")
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: {folder} is a file, not a folder")
    if not (os.access(nearest, os.W_OK) and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"cannot write {path}: permission denied")


def write_files(contents: Mapping[Name, bytes], *, durable: bool = True) -> None:
    """Write every file beside its place, and only then move them all into place.

    `durable` waits for the disk, so that not even a power cut leaves a torn file.
    """
    drafts: dict[Name, tuple[Path, Path]] = {}
    try:
        for path, content in contents.items():
            target = Path(os.path.realpath(str(path)))
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".texsynth-{_tag(target.name)}-{os.urandom(6).hex()}.part")
            drafts[path] = draft, target
            with draft.open("xb") as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            with contextlib.suppress(OSError):  # A new file, or a file system without modes.
                shutil.copymode(target, draft)
        for path in contents:
            draft, target = drafts[path]
            draft.replace(target)
            del drafts[path]
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for draft, _ in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def remove_drafts(paths: Iterable[str]) -> None:
    """Clear away the hidden drafts of these files that a killed process left."""
    tags = defaultdict(set)
    for folder, name in map(os.path.split, paths):
        tags[folder].add(_tag(name))
    for folder, wanted in tags.items():
        for draft in Path(folder).glob(".texsynth-*.part"):
            if (match := _DRAFT.fullmatch(draft.name)) and match[1] in wanted:
                draft.unlink(missing_ok=True)


def _tag(name: str) -> str:
    # The name itself may already be as long as the file system allows.
    return f"{zlib.crc32(os.fsencode(name)):08x}"
