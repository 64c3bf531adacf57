"""The files that a plan can count on: those on disk, and those that earlier steps will write."""

import bisect
import contextlib
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable

from texsynth.files.finding import Pattern, is_picture, wild_regex


class Places:
    def __init__(self) -> None:
        self._planned: dict[str, set[str]] = defaultdict(set)  # Names, by absolute folder.
        self._listings: dict[str, list[str]] = {}

    def promise(self, paths: Iterable[str]) -> None:
        for path in paths:
            folder, name = os.path.split(os.path.abspath(path))
            self._planned[folder].add(name)
        self._listings.clear()

    def is_promised(self, absolute: str) -> bool:
        folder, name = os.path.split(absolute)
        return name in self._planned.get(folder, ())

    def is_folder(self, path: str) -> bool:
        inside = os.path.join(os.path.abspath(path), "")
        return os.path.isdir(path) or any(
            (folder + os.sep).startswith(inside) for folder in self._planned
        )

    def matching(self, pattern: Pattern) -> list[str]:
        """Paths below the pattern's fixed folder."""
        root = os.path.join(os.path.abspath(pattern.folder), "")
        planned = (
            os.path.join(folder, name).removeprefix(root)
            for folder, names in self._planned.items()
            if (folder + os.sep).startswith(root)
            for name in names
        )
        return sorted({*pattern.on_disk(), *filter(pattern.matches, planned)})

    def starting(self, start: str, rest: str) -> list[str]:
        """Pictures whose path is the plain text `start`, then something that fits `rest`."""
        folder, prefix = os.path.split(start)
        names = self._listing(folder)
        indices = range(bisect.bisect_left(names, prefix), len(names))
        alike = itertools.takewhile(
            lambda name: name.startswith(prefix), (names[i] for i in indices)
        )
        fits = re.compile(rest, re.IGNORECASE).fullmatch
        return [os.path.join(folder, name) for name in alike if fits(name, len(prefix))]

    def fitting(self, template: str, name: str) -> list[str]:
        """Pictures that fit a path with `{name}` in it, and wildcards in its last part."""
        start, *rest = re.split(r"([*?][^/]*$)", template)
        literal = re.escape(os.path.basename(name))
        tail = literal.join(map(wild_regex, "".join(rest).split("{name}")))
        return self.starting(start.replace("{name}", name), tail)

    def _listing(self, folder: str) -> list[str]:
        if folder not in self._listings:
            names = set(self._planned.get(os.path.abspath(folder), ()))
            with contextlib.suppress(OSError):  # The job that needs it reports it.
                names.update(os.listdir(folder or "."))
            self._listings[folder] = sorted(
                name for name in names if is_picture(name) and not name.startswith(".")
            )
        return self._listings[folder]
