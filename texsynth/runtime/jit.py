"""The one way in which inner loops are compiled."""

import contextlib
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums be vectorised, but keeps infinity meaningful: searches start from an infinite error.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, so that threads can share out its work.

    A kernel may call only kernels in its own file: numba's cache does not notice other files.
    """
    compiled: Any = numba.njit(function, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    with contextlib.suppress(RuntimeError):  # Nowhere to write: compile afresh in each process.
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


class _QuickCache(FunctionCache):
    """Loads machine code without first importing all of numba's compiler, which takes 0.4 s."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk must not fail a job that can still run.
            super().save_overload(sig, data)


class _CompileNotice(event.Listener):
    """Explains the pause when the first kernel is missing from the cache."""

    given = False

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if not self.given and dispatcher.py_func.__module__.startswith("texsynth"):
            self.given, cached = True, isinstance(dispatcher._cache, _QuickCache)
            outlook = (
                "later runs skip this" if cached else "NUMBA_CACHE_DIR can name a folder to keep it"
            )
            logging.getLogger("texsynth").info("Compiling for this machine; %s.", outlook)

    def on_end(self, ended: event.Event) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompileNotice())
