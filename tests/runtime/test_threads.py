import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from texsynth import InputError
from texsynth.runtime.threads import in_bands, parallel_map, serial_blas, side_by_side


def blas_threads():
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    # Some of OpenCV's wheels bring a BLAS that has no threads.
    return {pool["num_threads"] for pool in pools if pool.get("threading_layer") != "disabled"}


def test_bands_cover_the_range_once_even_when_nested(monkeypatch):
    monkeypatch.setenv("TEXSYNTH_THREADS", "2")
    for bands in parallel_map(lambda _: in_bands(np.arange, 100, 7), range(5)):
        assert np.concatenate(bands).tolist() == list(range(100))


def test_blas_stays_serial_until_the_last_holder_leaves():
    with threadpool_limits(2):
        before, first, second = blas_threads(), serial_blas(), serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before


def test_the_host_gets_its_limit_back_when_another_thread_leaves_last():
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        before, first, second = blas_threads(), serial_blas(), serial_blas()
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert other.submit(blas_threads).result() <= {1}
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == before
        with threadpool_limits(3):
            assert blas_threads() <= {3}


def test_a_limit_that_the_host_set_in_another_thread_gives_way_and_comes_back():
    before = blas_threads()
    with threadpool_limits(3), ThreadPoolExecutor(1) as pool:
        assert pool.submit(serial_blas()(blas_threads)).result() <= {1}
        assert blas_threads() <= {3}
    assert blas_threads() == before


def test_a_bad_thread_count_is_named(monkeypatch):
    monkeypatch.setenv("TEXSYNTH_THREADS", "lots")
    with pytest.raises(InputError, match="TEXSYNTH_THREADS"):
        parallel_map(abs, [1, 2])


def test_an_idle_thread_helps_with_nested_work(monkeypatch):
    monkeypatch.setenv("TEXSYNTH_THREADS", "2")
    meeting = threading.Barrier(2, timeout=60)  # Only two threads at once can pass it.
    places, _ = side_by_side(lambda: parallel_map(lambda _: meeting.wait(), "ab"), lambda: None)
    assert sorted(places) == [0, 1]


def test_an_error_in_nested_work_reaches_the_caller(monkeypatch):
    monkeypatch.setenv("TEXSYNTH_THREADS", "2")
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: parallel_map(lambda m: 1 / (n - m), range(5)), range(4, 9))


def test_a_caller_that_holds_a_lock_finishes_while_other_work_waits_for_it(monkeypatch):
    monkeypatch.setenv("TEXSYNTH_THREADS", "2")
    lock, blocked = threading.Lock(), threading.Semaphore(0)

    def needs_lock(_):
        blocked.release()
        if got := lock.acquire(timeout=10):
            lock.release()
        return got

    with ThreadPoolExecutor(1) as other:
        with lock:
            theirs = other.submit(parallel_map, needs_lock, range(2))
            assert blocked.acquire(timeout=10) and blocked.acquire(timeout=10)
            assert parallel_map(abs, [-1, -2, -3]) == [1, 2, 3]
        assert theirs.result() == [True, True]
