"""FFTW's transforms, safe in threads and the same in every run."""

import math
from typing import Any

import numpy as np
import pyfftw
from numpy.typing import DTypeLike

from texsynth.runtime.threads import parallel_map


def precision(dtype: DTypeLike) -> np.dtype:
    """The type to work in: float32 for float32 and float16, and float64 for all else."""
    given = np.dtype(dtype)
    return np.dtype(np.float32 if given.kind == "f" and given.itemsize <= 4 else np.float64)


def fast_length(length: int) -> int:
    """The shortest length from `length` up that FFTW does well unmeasured: 2ⁿ times a small odd."""
    return min(odd << max(math.ceil(length / odd) - 1, 1).bit_length() for odd in (1, 3, 5, 9, 15))


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """An empty array that vector instructions can use, so that FFTW always picks the same plan."""
    return pyfftw.empty_aligned(shape, dtype, n=64)


def plan(source: np.ndarray, target: np.ndarray, axes: range, *, backward: bool = False) -> Any:
    """A plan whose `execute()` transforms `source`, destroying it, into `target`, unnormalised.

    A plan belongs to one thread. Measured plans would give other bits in each run.
    """
    direction = "FFTW_BACKWARD" if backward else "FFTW_FORWARD"
    flags = ("FFTW_ESTIMATE", "FFTW_DESTROY_INPUT")
    return pyfftw.FFTW(source, target, tuple(axes), direction, flags)


def forward(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The real transform of the last `len(shape)` axes, padded with zeros to `shape`."""
    dtype, stack = precision(array.dtype), array.shape[: -len(shape)]
    spectrum = aligned(
        (*stack, *shape[:-1], shape[-1] // 2 + 1), np.result_type(dtype, np.complex64)
    )

    def transform(plane: tuple[int, ...]) -> None:
        padded = aligned(shape, dtype)
        padded.fill(0)
        padded[*map(slice, array[plane].shape)] = array[plane]
        plan(padded, spectrum[plane], range(len(shape))).execute()

    parallel_map(transform, np.ndindex(stack))
    return spectrum


def inverse(spectrum: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Undo `forward`. The spectrum is kept."""
    stack = spectrum.shape[: -len(shape)]
    signal = aligned(stack + shape, spectrum.real.dtype)

    def transform(plane: tuple[int, ...]) -> None:
        scaled = aligned(spectrum[plane].shape, spectrum.dtype)
        np.multiply(spectrum[plane], 1 / math.prod(shape), out=scaled)
        plan(scaled, signal[plane], range(len(shape)), backward=True).execute()

    parallel_map(transform, np.ndindex(stack))
    return signal
