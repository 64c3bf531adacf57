"""The names of the files that GIS programs read beside a picture."""

import contextlib
import functools
import os
import re
from collections.abc import Callable

from texsynth.files import FilePath
from texsynth.files.formats import PICTURE_SUFFIXES

PROJECTION = ".prj"  # Takes the place of the picture's suffix, as a world file's ending does.
AUXILIARY, MASK, OVERVIEWS = ".aux.xml", ".msk", ".ovr"  # GDAL's, which follow the suffix.

Finder = Callable[[str], list[str]]  # From a picture to those of its side files that exist.


def world_endings(picture: FilePath) -> tuple[str, ...]:
    """.pgw, .pngw and .wld for a PNG: the order in which GDAL looks."""
    suffix = os.path.splitext(picture)[1].lower()
    return f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld"


_WORLD_ENDINGS = {ending for each in PICTURE_SUFFIXES for ending in world_endings(f"a{each}")}
_ENDINGS = (*_WORLD_ENDINGS, PROJECTION, AUXILIARY, MASK, OVERVIEWS)


def possible_names(picture: str) -> list[str]:
    """The side files that may be written with `picture`."""
    stem = os.path.splitext(picture)[0]
    return [stem + world_endings(picture)[0], stem + PROJECTION, picture + AUXILIARY]


def with_ending(paths: list[str], *endings: str) -> list[str]:
    return [path for ending in endings for path in paths if path.lower().endswith(ending)]


def side_files(picture: FilePath, exists: Callable[[str], bool] = os.path.isfile) -> list[str]:
    """Those that exist, with their endings in either case."""
    name = os.fspath(picture)
    stem = os.path.splitext(name)[0]

    def existing(start: str, *endings: str) -> list[str]:
        cases = (str.lower, str.upper, str.title)
        found = (next(filter(exists, (start + case(e) for case in cases)), "") for e in endings)
        return [path for path in found if path]

    worlds = existing(stem, *world_endings(name))
    # Without a world file, a .prj is some shapefile's.
    projection = existing(stem, PROJECTION) if worlds else []
    return worlds + projection + existing(name, AUXILIARY, MASK, OVERVIEWS)


def is_side_file(path: str) -> bool:
    """By its name alone."""
    return path.lower().endswith(_ENDINGS)


def is_only_statistics(path: str) -> bool:
    """QGIS leaves an .aux.xml beside whatever it shows. Such a one misplaces nothing."""
    if not path.lower().endswith(AUXILIARY):
        return False
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return not re.search(rb"<(SRS|Geo|GCP|NoData|Offset|Scale)", file.read())
    return False


def bulk_finder() -> Finder:
    """`side_files` for thousands of pictures: each folder is listed once."""

    @functools.cache
    def candidates(folder: str) -> set[str]:
        with contextlib.suppress(OSError):
            names = map(str.lower, os.listdir(folder or "."))
            return {name for name in names if name.endswith(_ENDINGS)}
        return set()

    def find(picture: str) -> list[str]:
        if not (names := candidates(os.path.dirname(picture))):
            return []
        return side_files(
            picture, lambda path: os.path.basename(path).lower() in names and os.path.isfile(path)
        )

    return find
