"""BLAS and LAPACK on one thread, since their bits depend on their thread count."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from functools import lru_cache

from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

_lock = threading.Lock()
_holders = 0
_hosts_limits: dict[str, tuple[LibController, int]] = {}  # Of the shared libraries, by their file.


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, and then give the host its own limit back. Also a decorator.

    A limit that all threads share lasts until the last holder leaves, whichever thread that is.
    """
    global _holders
    with _lock:
        _holders += 1
        own = limit_this_thread()
        for library in _libraries(per_thread=False):
            _hosts_limits.setdefault(library.filepath, (library, library.num_threads))
            _set_shared(library, 1)
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            for library, limit in own:
                library.set_num_threads(limit)
            while _hosts_limits and not _holders:
                library, limit = _hosts_limits.popitem()[1]
                if library.num_threads == 1:  # Or else the host has set a new one meanwhile.
                    _set_shared(library, limit)


def limit_this_thread() -> list[tuple[LibController, int]]:
    """Limit the libraries that have a limit for each thread, and return what those were."""
    limits = [(library, library.num_threads) for library in _libraries(per_thread=True)]
    for library, _ in limits:
        library.set_num_threads(1)
    return limits


def _set_shared(library: LibController, limit: int) -> None:
    """threadpoolctl obeys only the thread that controls OpenBLAS, so borrow that for a moment."""
    if library.num_threads != limit:
        OpenBLASController.clear_controlling_thread(force=True)
        library.set_num_threads(limit)
        OpenBLASController.clear_controlling_thread()


def _libraries(*, per_thread: bool) -> list[LibController]:
    return [library for library in _loaded(len(sys.modules)) if _is_local(library) == per_thread]


def _is_local(library: LibController) -> bool:
    layer = getattr(library, "threading_layer", None)
    return (library.internal_api, layer) == ("openblas", "openmp") or library.internal_api == "mkl"


@lru_cache(maxsize=1)
def _loaded(modules: int) -> list[LibController]:
    # Finding the libraries takes milliseconds, and only an import can bring a new one.
    return ThreadpoolController().select(user_api="blas").lib_controllers
