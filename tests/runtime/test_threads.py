import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from texsynth import InputError
from texsynth.runtime.threads import in_bands, parallel_map, serial_blas


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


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


def test_a_bad_thread_count_is_named(monkeypatch):
    monkeypatch.setenv("TEXSYNTH_THREADS", "lots")
    with pytest.raises(InputError, match="TEXSYNTH_THREADS"):
        parallel_map(abs, [1, 2])
