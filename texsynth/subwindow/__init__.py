"""PCA, and other bases, over every sliding window of a picture, without extracting the windows.

After Kwatra and Han, "Fast Covariance Computation and Dimensionality Reduction for Sub-Window
Features in Images" (ECCV 2010). Section numbers in this package are that paper's.
"""

from texsynth.subwindow.basis import Basis
from texsynth.subwindow.cosine import dct
from texsynth.subwindow.eigen import leading_components
from texsynth.subwindow.features import GIST_WINDOW, gaussian_stack, gist, pixel_weights
from texsynth.subwindow.fisher import lda
from texsynth.subwindow.principal import pca
from texsynth.subwindow.statistics import METHODS, Method, covariance
from texsynth.subwindow.window import Window

__all__ = [
    "GIST_WINDOW",
    "METHODS",
    "Basis",
    "Method",
    "Window",
    "covariance",
    "dct",
    "gaussian_stack",
    "gist",
    "lda",
    "leading_components",
    "pca",
    "pixel_weights",
]
