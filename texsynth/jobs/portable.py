"""Paths as a record holds them: relative to one folder, so that a project can move."""

import functools
import os
from collections.abc import Mapping
from typing import TypeVar

Value = TypeVar("Value")


class Portable:
    def __init__(self, base: str) -> None:
        self.base = base
        self.name = functools.cache(self._name)
        self._folder = functools.cache(self._folder_from_base)

    def path(self, name: str) -> str:
        """The absolute path of what the record calls `name`."""
        return os.path.normpath(os.path.join(self.base, name))

    def keys(self, by_path: Mapping[str, Value]) -> dict[str, Value]:
        return {self.name(path): value for path, value in by_path.items()}

    def _name(self, path: str) -> str:
        folder, name = os.path.split(path)
        return os.path.normpath(os.path.join(self._folder(folder), name))

    def _folder_from_base(self, folder: str) -> str:
        try:
            return os.path.relpath(folder or ".", self.base)
        except ValueError:  # On another drive.
            return os.path.abspath(folder)
