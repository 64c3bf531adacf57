"""Writing that leaves either the whole new file or the whole old one."""

import contextlib
import functools
import os
import re
import shutil
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

from texsynth.errors import InputError
from texsynth.files import FilePath
from texsynth.files.sides import possible_names

Contents = Mapping[str, bytes | bytearray | None]  # By path. None removes the file.

_DRAFT = re.compile(r"\.texsynth-([0-9a-f]{8})-[0-9a-f]+\.part")


def check_writable(path: FilePath) -> None:
    """Refuse an output that could not be written, without making anything."""
    target = Path(os.path.realpath(path))
    try:
        nearest = next(place for place in (target, *target.parents) if _exists(place))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    folder = target.parent if nearest == target else nearest
    if nearest == target and not target.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device, so name a file")
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: {folder} is a file, not a folder")
    if not (os.access(nearest, os.W_OK) and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"cannot write {path}: permission denied")


def _exists(path: Path) -> bool:
    """Unlike `Path.exists`, this lets through an error such as a name that is too long."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def write_files(
    contents: Contents, *, durable: bool = True, check: Callable[[], None] = lambda: None
) -> None:
    """Write every file beside its place, call `check`, and only then move them all into place.

    `durable` waits for the disk, so that not even a power cut tears or takes back a file.
    """
    drafts: dict[str, tuple[Path, Path]] = {}
    folders: set[Path] = set()  # Whose lists of names change.
    try:
        for path, content in contents.items():
            if content is None:
                folders.add(Path(path).parent)
                continue
            target = Path(os.path.realpath(path))
            for folder in target.parents:
                folders.add(folder)
                if folder.exists():
                    break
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
        check()
        try:
            for path in contents:
                _land(path, drafts)
        except KeyboardInterrupt:  # Too late to stop: the files belong together.
            for path in [path for path in drafts if drafts[path][0].exists()]:
                _land(path, drafts)
            raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for draft, _ in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()
    for folder in folders if durable else ():
        _flush(folder)


def _land(path: str, drafts: dict[str, tuple[Path, Path]]) -> None:
    if path in drafts:
        os.replace(*drafts[path])
        del drafts[path]
    else:
        Path(path).unlink(missing_ok=True)


def _flush(folder: Path) -> None:
    with contextlib.suppress(OSError):  # Windows and some network drives cannot.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def drafts_of(path: str) -> list[str]:
    """The hidden drafts of a file that a killed process left."""
    folder, name = os.path.split(os.path.realpath(path))
    return sorted(map(str, Path(folder).glob(f".texsynth-{_tag(name)}-*.part")))


def draft_finder() -> Callable[[str], list[Path]]:
    """`drafts_of` for thousands of files, and with their side files: a folder is listed once."""
    in_folder = functools.cache(lambda folder: list(Path(folder).glob(".texsynth-*.part")))

    def find(path: str) -> list[Path]:
        places = {path, os.path.realpath(path) if os.path.islink(path) else path}
        return [
            draft
            for folder, name in map(os.path.split, places)
            for draft in in_folder(folder)
            if (match := _DRAFT.fullmatch(draft.name))
            and match[1] in map(_tag, [name, *possible_names(name)])
        ]

    return find


def _tag(name: str) -> str:
    # The name itself may already be as long as the file system allows.
    return f"{zlib.crc32(os.fsencode(name.lower())):08x}"
