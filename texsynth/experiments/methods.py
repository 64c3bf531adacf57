"""The ways to a covariance that section 7 compares, and brute force to hold them against."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from texsynth import subwindow
from texsynth.runtime.threads import parallel_map
from texsynth.subwindow import Basis
from texsynth.subwindow.window import WindowLike

REFERENCE = "direct"  # The paper calls this one "exact".
RIVALS = ("exact", "fft", "random", "grid")
SAMPLED = ("random", "grid")


def options(method: str, seed: int) -> dict[str, Any]:
    """The engine's keywords for the reference or one of its rivals."""
    if method in SAMPLED:
        return {"method": "sampled", "seed": seed if method == "random" else None}
    return {"method": method}


def bases(pixels: np.ndarray, window: WindowLike, count: int, seed: int) -> dict[str, Basis]:
    """PCA by every method, in float64 so that rounding hides no difference."""
    return {
        method: subwindow.pca(pixels.astype(float), window, count, **options(method, seed))
        for method in (REFERENCE, *RIVALS)
    }


def for_each_window(
    work: Callable[[np.ndarray], np.ndarray], pixels: np.ndarray, basis: Basis
) -> np.ndarray:
    """Apply `work` to the extracted windows (n, d), one row of the picture at a time."""
    rows = basis.window.view(pixels)
    return np.array(parallel_map(lambda row: work(row.reshape(len(row), -1)), rows))


def seconds(repeats: int, work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    """The best wall time of some calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(*arguments, **keywords)
        times.append(time.perf_counter() - start)
    return min(times)
