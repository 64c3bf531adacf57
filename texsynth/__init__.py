"""Sharpen, fill and grow facade textures from your own pictures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from texsynth.errors import InputError
    from texsynth.imaging.pictures import Source
    from texsynth.synthesis.result import Result
    from texsynth.tasks.fill import fill_holes
    from texsynth.tasks.mask import find_clutter
    from texsynth.tasks.rectify import rectify
    from texsynth.tasks.retarget import retarget
    from texsynth.tasks.superres import super_resolve
    from texsynth.tasks.texture import synthesize

__all__ = [
    "InputError",
    "Result",
    "Source",
    "fill_holes",
    "find_clutter",
    "rectify",
    "retarget",
    "super_resolve",
    "synthesize",
]

# Loaded on first use, so that `import texsynth` and `texsynth --help` never wait for numba.
_HOMES = {
    "InputError": "errors",
    "Result": "synthesis.result",
    "Source": "imaging.pictures",
    "fill_holes": "tasks.fill",
    "find_clutter": "tasks.mask",
    "rectify": "tasks.rectify",
    "retarget": "tasks.retarget",
    "super_resolve": "tasks.superres",
    "synthesize": "tasks.texture",
}


def __getattr__(name: str) -> Any:
    if name == "subwindow":
        return import_module("texsynth.subwindow")
    if name in _HOMES:
        return getattr(import_module(f"texsynth.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'texsynth' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "subwindow"]
