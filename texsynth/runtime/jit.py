"""The one way in which inner loops are compiled."""

import contextlib
import functools
import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: Any = {
    "nogil": True,
    "error_model": "numpy",
    # Lets sums be vectorised, but keeps infinity meaningful: searches start from an infinite error.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, so that threads can share out its work.

    A kernel may call only kernels in its own file: numba's cache does not notice other files.
    """
    dispatcher = functools.cache(lambda: _dispatcher(function))

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return dispatcher()(*arguments, **keywords)
        except (ArithmeticError, IndexError, MemoryError):  # The loop's own.
            raise
        except Exception:  # A cache that is damaged or cannot be written may raise anything.
            if not dispatcher().stats.cache_path:
                raise
            _remove(_cache_files(dispatcher(), "nb[ic]"))
        return dispatcher()(*arguments, **keywords)

    # Within another kernel, the call is to the function itself.
    overload(call, jit_options=_OPTIONS, strict=False)(lambda *types, **named: function)
    return cast(Function, call)


def _dispatcher(function: Callable[..., Any]) -> Any:
    try:
        dispatcher = numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # Nowhere to write: compile afresh in each process.
        return numba.njit(function, **_OPTIONS)
    # numba writes its index before the code. If it stopped in between, the code is an older one.
    with contextlib.suppress(OSError):
        edited = Path(inspect.getfile(function)).stat().st_mtime
        _remove([path for path in _cache_files(dispatcher, "nbc") if path.stat().st_mtime < edited])
    return dispatcher


def _cache_files(dispatcher: Any, suffix: str) -> list[Path]:
    module = Path(inspect.getfile(dispatcher.py_func)).stem
    return list(
        Path(dispatcher.stats.cache_path).glob(f"{module}.{dispatcher.__name__}-*.{suffix}")
    )


def _remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


class _CompileNotice(event.Listener):
    """Explains the pause when the first kernel is missing from the cache."""

    given = False

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if not self.given and dispatcher.py_func.__module__.startswith("texsynth"):
            self.given, cached = True, dispatcher.stats.cache_path
            outlook = (
                "later runs skip this" if cached else "NUMBA_CACHE_DIR can name a folder to keep it"
            )
            logging.getLogger("texsynth").info("Compiling for this machine; %s.", outlook)

    def on_end(self, ended: event.Event) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompileNotice())
