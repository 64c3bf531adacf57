"""A linear basis for windows: project onto it, reconstruct from it, save it and load it."""

import functools
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
from numpy.typing import ArrayLike

from texsynth.errors import InputError
from texsynth.fourier import FilterBank, correlate, precision
from texsynth.runtime.threads import parallel_map, serial_blas
from texsynth.subwindow.signals import as_signal, check_memory
from texsynth.subwindow.window import Window

File = str | os.PathLike[str] | BinaryIO

FORMAT_VERSION = 1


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

    @serial_blas()
    def reconstruct(self, coefficients: np.ndarray) -> np.ndarray:
        """The windows (..., d) nearest to the mean that have these coefficients (..., k)."""
        return self._checked(coefficients) @ self._synthesis + self.mean

    @serial_blas()
    def reconstruct_image(self, coefficients: np.ndarray) -> np.ndarray:
        """Undo `project`: the picture (..., C) that averages all the reconstructed windows."""
        coefficients, axes = self._checked(coefficients), tuple(range(self.window.axes))
        if coefficients.ndim != len(axes) + 1:
            raise InputError(
                f"coefficients have shape {coefficients.shape}: give what project gave"
            )
        ones = np.ones(coefficients.shape[:-1], precision(coefficients.dtype))
        counts = self.window.spread(ones)[..., None]
        # The mean window is one more component, whose coefficient is always one.
        windows = np.vstack([self._synthesis, self.mean]).reshape(-1, *self.patches.shape[1:])
        filters = np.flip(windows, np.add(axes, 1).tolist()).swapaxes(0, -1)
        margins = [(span - 1, span - 1) for span in self.window.extent]
        padded = np.pad(np.append(coefficients, ones[..., None], axis=-1), [*margins, (0, 0)])
        sums = np.empty((*counts.shape[:-1], len(filters)), ones.dtype)
        for phase in self.window.phases():
            if sums[phase].size:
                sums[phase] = correlate(padded[phase], filters)
        return sums / np.maximum(counts, 1)

    @functools.cached_property
    def _synthesis(self) -> np.ndarray:
        """The components themselves if they are orthonormal, which Fisher's are not."""
        return np.linalg.pinv(self.components).T

    def _checked(self, coefficients: np.ndarray) -> np.ndarray:
        if np.shape(coefficients)[-1:] != self.variances.shape:
            raise InputError(
                f"coefficients have shape {np.shape(coefficients)}: "
                f"give {len(self.variances)} along the last axis"
            )
        return np.asarray(coefficients)

    def save(self, file: File) -> None:
        """Write an .npz archive of plain arrays, under exactly the name given."""
        if isinstance(file, str | os.PathLike):
            with Path(file).open("wb") as opened:
                return self.save(opened)
        return np.savez(
            file,
            format_version=FORMAT_VERSION,
            components=self.components,
            variances=self.variances,
            mean=self.mean,
            size=self.window.size,
            step=self.window.step,
            total_variance=self.total_variance,
        )

    @classmethod
    def load(cls, file: File) -> Self:
        """Read what `save` wrote. Nothing is unpickled."""
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as saved:  # type: ignore[arg-type]
                if (version := int(saved["format_version"])) != FORMAT_VERSION:
                    raise InputError(f"{file} has format version {version}: upgrade texsynth")
                arrays = saved["components"], saved["variances"], saved["mean"]
                window = Window(saved["size"], saved["step"])
                basis = cls(*arrays, window, float(saved["total_variance"]))
            shape = (len(basis.variances), basis.patches[0].size)
            if basis.components.shape != shape or basis.mean.shape != shape[1:]:
                raise ValueError("the arrays disagree")
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from error
        except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{file} is damaged, or is not a saved basis") from error
        return basis
