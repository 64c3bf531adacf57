"""Two runs that write to one place take turns."""

import contextlib
import logging
import os
import tempfile
from collections.abc import Iterable, Iterator

from filelock import FileLock, Timeout

from texsynth.jobs.digest import text_digest

_MOST_FOLDERS = 100  # Each lock holds a file open.


@contextlib.contextmanager
def locked(report: str, folders: Iterable[str]) -> Iterator[None]:
    """Hold the `report` against every run, and the output `folders` against this machine's."""
    home = os.path.expanduser("~")  # Other users could not open the same lock.
    locks = {os.path.join(report, ".lock"): report}
    for folder in sorted(set(map(os.path.realpath, folders)))[:_MOST_FOLDERS]:
        name = f"texsynth-{text_digest(home + folder)}.lock"
        locks[os.path.join(tempfile.gettempdir(), name)] = folder
    os.makedirs(report, exist_ok=True)
    with contextlib.ExitStack() as held:
        for path, place in locks.items():
            lock = FileLock(path)
            try:
                held.enter_context(lock.acquire(timeout=0))
            except Timeout:
                logging.getLogger("texsynth").info("Waiting for another run that uses %s.", place)
                held.enter_context(lock)
        yield
