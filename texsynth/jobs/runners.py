"""Three places to run a job: here, in local worker processes, or on a Dask cluster."""

import contextlib
import itertools
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from dataclasses import replace

from texsynth.errors import InputError
from texsynth.jobs.job import Job, Outcome, Progress
from texsynth.jobs.process import set_up_process
from texsynth.runtime.threads import THREADS_VARIABLE, thread_count

Ended = Generator[tuple[Job, Outcome], None, None]
Runner = Callable[[Sequence[Job]], Ended]  # Yields jobs in the order in which they end.

_TRIES = 2  # A job that outlives neither of two workers is what kills them.
_CONNECT_SECONDS = 10
_QUEUED_ON_CLUSTER = 2000  # Keeps a large cluster busy, and its scheduler small.


def attempt(job: Job, progress: Progress | None = None) -> Outcome:
    """Do a job. Whatever goes wrong is its outcome, so that it fails alone."""
    if job.problem:
        return Outcome(job.problem)
    started = time.perf_counter()
    try:
        from texsynth.jobs.perform import perform  # Only a process that works needs NumPy.

        started = time.perf_counter()
        outcome = perform(job, progress)
    except Exception as error:
        outcome = Outcome(explained(error, job))
    return replace(outcome, seconds=time.perf_counter() - started)


def explained(error: Exception, job: Job) -> str:
    """Why a job failed, in one line."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"{job.label}: there is not enough memory"
    if isinstance(error, OSError):
        return f"{job.label}: {error}"
    logging.getLogger("texsynth").debug("The fault in full:", exc_info=True)
    return f"{job.label}: a fault in texsynth, {type(error).__name__}: {error}"


@contextlib.contextmanager
def this_process(progress: Progress | None) -> Iterator[Runner]:
    yield lambda jobs: ((job, attempt(job, progress)) for job in jobs)


@contextlib.contextmanager
def local_workers(count: int) -> Iterator[Runner]:
    """Each worker has a pool to itself, so that its death names one job and spares the others."""
    threads = max(thread_count() // count, 1)
    pools: dict[int, ProcessPoolExecutor] = {}
    running: dict[Future[Outcome], tuple[int, Job, int]] = {}

    def submit(lane: int, job: Job, tries: int = 1) -> None:
        if lane not in pools:
            # A forked child would inherit FFTW's and BLAS's locks but not their threads.
            context = multiprocessing.get_context("spawn")
            level = logging.getLogger("texsynth").level if lane == 0 else logging.WARNING
            pools[lane] = ProcessPoolExecutor(1, context, _start_worker, (threads, level))
        try:
            with _interrupts_deferred():
                running[pools[lane].submit(attempt, job)] = lane, job, tries
        except BrokenExecutor:  # It died while idle.
            del pools[lane]
            submit(lane, job, tries)

    def run(jobs: Sequence[Job]) -> Ended:
        waiting = iter(jobs)
        for lane, job in zip(range(count), waiting, strict=False):
            submit(lane, job)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                lane, job, tries = running.pop(future)
                died = isinstance(future.exception(), BrokenExecutor)
                if died and tries < _TRIES:
                    submit(lane, job, tries + 1)
                    continue
                if (following := next(waiting, None)) is not None:
                    submit(lane, following)
                yield job, _death(job) if died else future.result()

    others = set(multiprocessing.active_children())
    try:
        yield run
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()  # Idle, or else the run was interrupted.
        for pool in pools.values():
            pool.shutdown()


@contextlib.contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A worker that starts meanwhile inherits this, so an early Ctrl-C brings no traceback."""
    if sys.platform == "win32":
        yield
        return
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _start_worker(threads: int, log_level: int) -> None:
    os.environ[THREADS_VARIABLE] = str(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on.
    set_up_process(log_level, blas_threads=threads)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _death(job: Job) -> Outcome:
    return Outcome(f"{job.label}: its worker died, perhaps for want of memory")


@contextlib.contextmanager
def cluster(address: str) -> Iterator[Runner]:
    try:
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install texsynth's 'cluster' extra") from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error

    def run(jobs: Sequence[Job]) -> Ended:
        # Dask blames every job that a dead worker held, so each suspect gets a try by itself.
        suspects = []
        for job, outcome in together(jobs):
            if outcome:
                yield job, outcome
            else:
                suspects.append(job)
        for suspect in suspects:
            yield from ((job, outcome or _death(job)) for job, outcome in together([suspect]))

    def together(jobs: Sequence[Job]) -> Iterator[tuple[Job, Outcome | None]]:
        waiting, running = iter(jobs), {}
        ending = distributed.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for job in itertools.islice(waiting, count):
                future = client.submit(_attempt_on_cluster, job.absolute(), pure=False)
                running[future] = job
                ending.add(future)

        submit(_QUEUED_ON_CLUSTER)
        for future in ending:
            job = running.pop(future)
            try:
                outcome = future.result()
            except distributed.KilledWorker:
                outcome = None
            except Exception as error:
                cause = " ".join(str(error).split())
                raise InputError(f"the cluster at {address} failed: {cause}") from error
            submit(1)
            yield job, outcome

    with client:
        if not client.nthreads():
            logging.getLogger("texsynth").info("Waiting for a worker to join %s.", address)
        yield run


def _attempt_on_cluster(job: Job) -> Outcome:
    os.environ.setdefault(THREADS_VARIABLE, "1")  # Dask itself runs a job on each core.
    return attempt(job)
