"""Work shared among threads in fixed pieces, so that the thread count never changes a result."""

import functools
import os
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from texsynth.errors import InputError
from texsynth.runtime.blas import limit_this_thread
from texsynth.runtime.blas import serial_blas as serial_blas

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


@functools.cache
def _pool(threads: int, process_id: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits a pool but not its threads.
    return ThreadPoolExecutor(threads - 1, "texsynth", limit_this_thread)


def parallel_map(work: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """`[work(item) for item in items]` on all threads.

    The caller works through the pieces itself, helped by any thread that is idle. So calls may
    nest, and a caller that holds a lock never waits for a pool that is waiting for that lock.
    """
    pieces, threads = list(items), thread_count()
    if threads == 1 or len(pieces) < 2:
        return [work(piece) for piece in pieces]
    results: dict[int, Output] = {}
    waiting = deque(enumerate(pieces))

    def drain() -> None:
        for _ in pieces:
            try:
                number, piece = waiting.popleft()
            except IndexError:
                return
            results[number] = work(piece)

    # Weak, or a cancelled helper would keep the work's arrays alive while it stays in the queue.
    job, pool = weakref.proxy(drain), _pool(threads, os.getpid())
    helpers = [pool.submit(job) for _ in range(min(threads, len(pieces)) - 1)]
    try:
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    finally:
        waiting.clear()  # After an error or Ctrl-C, start no more pieces.
    return [results[number] for number in range(len(pieces))]


def side_by_side(*jobs: Callable[[], Any]) -> list[Any]:
    """The results of unlike `jobs`, so that one's serial steps overlap with the others' work."""
    return parallel_map(lambda job: job(), jobs)


def in_bands(work: Callable[[int, int], Output], length: int, band: int) -> list[Output]:
    """Call `work(start, stop)` over `range(length)` in bands, whose size is not up to threads."""
    return parallel_map(
        lambda start: work(start, min(start + band, length)), range(0, length, band)
    )
