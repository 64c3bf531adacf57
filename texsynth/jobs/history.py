"""Which pictures in a folder are results of earlier runs, by the records kept in and around it."""

import contextlib
import functools
import glob
import os
from collections.abc import Collection

from texsynth.jobs.record import Record

REPORT_ENDING = "-report"


class History:
    def __init__(self, record: Record | None = None) -> None:
        self.made = record.made() if record else {}
        self._origins = record.origins() if record else {}
        self._read = {os.path.abspath(record.folder)} if record else set()
        self._visit = functools.cache(self._read_reports)
        if record:
            self._visit(record.portable.base)  # Those of the configs beside this one.

    def derived(self, pictures: Collection[str]) -> set[str]:
        """Those of these absolute paths that were made from another of them."""
        folders = set(map(os.path.dirname, pictures))
        top = os.path.commonpath(list(folders)) if folders else ""
        for folder in sorted(folders):
            self._visit(folder)
            while folder != top:
                self._visit(folder := os.path.dirname(folder))
        return {
            path for path in self._origins.keys() & pictures if self._comes_from(path, pictures)
        }

    def _comes_from(self, path: str, pictures: Collection[str]) -> bool:
        seen = {path}
        while (path := self._origins.get(path, "")) and path not in seen:
            if path in pictures:
                return True
            seen.add(path)
        return False

    def _read_reports(self, folder: str) -> None:
        for name in sorted(glob.glob(f"*{REPORT_ENDING}", root_dir=folder)):
            if (report := os.path.join(folder, name)) not in self._read:
                self._read.add(report)
                with contextlib.suppress(OSError):  # Someone else's, perhaps.
                    self._origins = Record(report).origins() | self._origins
