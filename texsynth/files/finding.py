"""Finding pictures by folder or pattern. Only *, ? and ** are wild: brackets are just brackets."""

import glob
import os
import re
from pathlib import Path

from texsynth.errors import InputError
from texsynth.files import FilePath
from texsynth.files.formats import PICTURE_SUFFIXES
from texsynth.files.sides import is_side_file

_WILD = re.compile(r"[*?]")
_WILDCARDS = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def bundled(folder: str) -> Path:
    """The "configs" or "data" folder: inside an installed package, or beside a checked-out one."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def is_wild(path: str) -> bool:
    return bool(_WILD.search(path)) and not os.path.lexists(path)


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)


class Pattern:
    """Pictures below a fixed folder. Suffixes match in either case, and hidden files never do."""

    def __init__(self, text: str) -> None:
        parts = Path(text).parts if is_wild(text) else (*Path(text).parts, "**", "*")
        fixed = next(
            count
            for count, part in enumerate(parts)
            if _WILD.search(part) and not Path(*parts[: count + 1]).is_dir()
        )
        self.folder = str(Path(*parts[:fixed])) if fixed else ""
        stem, suffix = os.path.splitext("/".join(parts[fixed:]))
        self._glob = (stem + (".*" if suffix else "")).replace("[", "[[]")
        self._regex = re.compile(f"{wild_regex(stem)}(?i:{wild_regex(suffix)})", re.DOTALL)

    def matches(self, below: str) -> bool:
        """Whether a path below the fixed folder fits."""
        return is_picture(below) and bool(self._regex.fullmatch(below.replace(os.sep, "/")))

    def on_disk(self) -> list[str]:
        """The paths below the fixed folder that fit."""
        found = glob.iglob(self._glob, root_dir=self.folder or None, recursive=True)
        return sorted(filter(self.matches, found))

    def passed_over(self) -> list[str]:
        """The files that would fit if they were pictures, less the side files of pictures."""
        found = glob.iglob(self._glob, root_dir=self.folder or None, recursive=True)
        others = (below for below in found if not (is_picture(below) or is_side_file(below)))
        fitting = (below for below in others if self._regex.fullmatch(below.replace(os.sep, "/")))
        return sorted(filter(os.path.isfile, (os.path.join(self.folder, b) for b in fitting)))


def wild_regex(text: str) -> str:
    pieces = re.split(r"(\*\*/?|[*?])", text)
    return "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)


def pictures_in(place: FilePath) -> list[str]:
    """The pictures in a folder and below it, those that fit a pattern, or the one file named."""
    text = os.fspath(place)
    if not (is_wild(text) or os.path.isdir(text)):
        return [text]
    pattern = Pattern(text)
    if found := pattern.on_disk():
        return [os.path.join(pattern.folder, below) for below in found]
    raise InputError(f"found no pictures in {text}")
