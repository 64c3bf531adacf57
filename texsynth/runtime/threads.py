"""Work shared among threads in fixed pieces, so that the thread count never changes a result."""

import contextlib
import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from texsynth.errors import InputError

Item = TypeVar("Item")
Output = TypeVar("Output")

THREADS_VARIABLE = "TEXSYNTH_THREADS"


def thread_count() -> int:
    """`TEXSYNTH_THREADS` if it is set, or else every core that this process may use."""
    if setting := os.environ.get(THREADS_VARIABLE, "").strip():
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"{THREADS_VARIABLE} is {setting!r}: set it to 1 or more")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Helpers:
    """Threads that join in a caller's work while a core is idle."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(2 * threads, "texsynth")
        self._lock, self._idle_cores = threading.Lock(), threads - 1

    def _count(self, change: int) -> None:
        with self._lock:
            self._idle_cores += change

    def recruit(self, work: Callable[[], None], most: int) -> list[Future[None]]:
        with self._lock:
            count = max(min(most, self._idle_cores), 0)
            self._idle_cores -= count
        helpers = [self._pool.submit(work) for _ in range(count)]
        for helper in helpers:
            helper.add_done_callback(lambda _: self._count(1))
        return helpers

    def wait_for(self, helpers: list[Future[None]]) -> None:
        """The caller's core is idle meanwhile, so the work that it waits for may use it."""
        started = [helper for helper in helpers if not helper.cancel()]
        self._count(1)
        try:
            wait(started)
        finally:
            self._count(-1)
        for helper in started:
            helper.result()


@functools.cache
def _helpers(threads: int, process_id: int) -> _Helpers:
    # Keyed by process, because a forked child inherits a pool but not its threads.
    return _Helpers(threads)


def parallel_map(work: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """`[work(item) for item in items]` on every idle core. Calls may be nested.

    The caller works too and never waits for an item that has not begun, so no lock that it holds
    can cause a deadlock with other callers.
    """
    waiting, threads = deque(enumerate(items)), thread_count()
    if threads == 1 or len(waiting) < 2:
        return [work(item) for _, item in waiting]
    results: list[Any] = [None] * len(waiting)
    pool, helpers = _helpers(threads, os.getpid()), list[Future[None]]()

    def drain(recruiting: bool = False) -> None:
        try:
            while True:
                try:
                    place, item = waiting.popleft()
                except IndexError:
                    return
                if recruiting:
                    helpers.extend(pool.recruit(drain, len(waiting)))
                results[place] = work(item)
        finally:
            waiting.clear()  # After an error, nobody starts on the rest.

    drain(recruiting=True)
    if helpers:
        pool.wait_for(helpers)
    return results


def side_by_side(*jobs: Callable[[], Any]) -> list[Any]:
    """The results of unlike `jobs`, so that one's serial steps overlap with the others' work."""
    return parallel_map(lambda job: job(), jobs)


def in_bands(work: Callable[[int, int], Output], length: int, band: int) -> list[Output]:
    """Call `work(start, stop)` over `range(length)` in bands, whose size is not up to threads."""
    return parallel_map(
        lambda start: work(start, min(start + band, length)), range(0, length, band)
    )


@functools.lru_cache(maxsize=1)
def _blas(modules_loaded: int) -> ThreadpoolController:
    # Finding the libraries takes milliseconds, and only an import can bring a new one.
    return ThreadpoolController().select(user_api="blas")


_pin_lock = threading.Lock()
_pin_holders = 0
_pins = contextlib.ExitStack()


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS and LAPACK to one thread, since their bits depend on their thread count.

    Also a decorator. The limit is process-wide, so it lasts until the last holder leaves.
    """
    global _pin_holders
    with _pin_lock:
        _pins.enter_context(_blas(len(sys.modules)).limit(limits=1))
        _pin_holders += 1
    try:
        yield
    finally:
        with _pin_lock:
            _pin_holders -= 1
            if _pin_holders == 0:
                _pins.close()
