"""A linear basis for windows: project onto it, reconstruct from it, save it and load it."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from texsynth.errors import InputError
from texsynth.fourier import FilterBank, precision
from texsynth.runtime.threads import parallel_map, serial_blas
from texsynth.subwindow.signals import as_signal, check_memory
from texsynth.subwindow.window import Window


@dataclass(frozen=True, eq=False)
class Basis:
    """Directions in the space of windows, whose features run in (row, column, channel) order.

    Attributes
    ----------
    components
        (k, d), strongest first.
    variances
        (k,), of the windows along each component.
    mean
        (d,), the window whose coefficients are zero.
    total_variance
        Of the windows, over all d directions.
    """

    components: np.ndarray
    variances: np.ndarray
    mean: np.ndarray
    window: Window
    total_variance: float

    @property
    def patches(self) -> np.ndarray:
        """The components as windows: (k, *window.size, C)."""
        return self.components.reshape(len(self.components), *self.window.size, -1)

    @functools.cached_property
    def _filters(self) -> FilterBank:
        return FilterBank(self.patches, self.mean.reshape(self.patches.shape[1:]))

    def project(self, image: ArrayLike) -> np.ndarray:
        """The coefficients (rows, columns, k) of every window that fits, by FFT (6)."""
        samples, channels = as_signal(image, self.window).samples, self.patches.shape[-1]
        if samples.shape[-1] != channels:
            raise InputError(f"image has {samples.shape[-1]} channels: the basis needs {channels}")
        shape = (*self.window.positions(samples.shape), len(self.components))
        dtype, filters = precision(samples.dtype), self._filters
        check_memory(int(np.prod(shape)) * dtype.itemsize, "the projection", "project it in parts")
        coefficients = np.empty(shape, dtype)
        phases = [phase for phase in self.window.phases() if coefficients[phase].size]
        parallel_map(lambda phase: filters.correlate(samples[phase], coefficients[phase]), phases)
        return coefficients

    @serial_blas()
    def coefficients(self, windows: np.ndarray) -> np.ndarray:
        """The coefficients (..., k) of loose windows (..., d)."""
        return (windows - self.mean) @ self.components.T
