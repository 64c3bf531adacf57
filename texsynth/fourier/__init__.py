"""Correlation by FFT, plain and masked. The only package that imports pyFFTW."""

from texsynth.fourier.filters import FilterBank, correlate
from texsynth.fourier.lags import lagged_products
from texsynth.fourier.masked import MaskedPicture
from texsynth.fourier.transforms import fast_length, forward, inverse, precision

__all__ = [
    "FilterBank",
    "MaskedPicture",
    "correlate",
    "fast_length",
    "forward",
    "inverse",
    "lagged_products",
    "precision",
]
