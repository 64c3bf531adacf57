"""The look that all figures share."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from skimage.util import montage

DPI = 100
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, PINK, RED, GREEN, GREY = "#0072b2", "#cc79a7", "#d55e00", "#009e73", "#555555"
COLOURS = {"direct": GREY, "exact": GREEN, "fft": BLUE, "random": RED, "grid": PINK}
LABELS = {
    "direct": "brute force",
    "exact": "exact at FFT cost (ours)",
    "fft": "FFT estimate (paper)",
    "random": "random sampling",
    "grid": "grid sampling",
}


def panels(
    rows: int, columns: int, size: tuple[float, float] = (4.2, 3.4)
) -> tuple[Figure, np.ndarray]:
    """A figure and its axes (rows, columns), each of `size` inches. No window is ever opened."""
    figure = Figure((size[0] * columns, size[1] * rows), DPI, layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False)
    for each in axes.flat:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def set_title(axes: Axes, title: str) -> None:
    """File names may hold dollar signs, which must not be read as mathematics."""
    axes.set_title(title, fontsize=11, parse_math=False)


def style(method: str) -> dict[str, Any]:
    return {"color": COLOURS[method], "label": LABELS[method]}


def show(axes: Axes, pixels: np.ndarray, title: str) -> None:
    """Draw grey or RGB pixels in [0, 1]."""
    axes.imshow(pixels.clip(0, 1), cmap="gray", vmin=0, vmax=1)
    axes.set_axis_off()
    set_title(axes, title)


def patch_sheet(patches: np.ndarray) -> np.ndarray:
    """Components (k, h, w, C) in a square, each at full contrast about mid-grey."""
    scaled = 0.5 + 0.5 * patches / np.abs(patches).max(axis=(1, 2, 3), keepdims=True)
    columns, channels = math.ceil(math.sqrt(len(patches))), patches.shape[-1]
    grid = math.ceil(len(patches) / columns), columns
    return montage(scaled, [1] * channels, grid_shape=grid, padding_width=1, channel_axis=-1)
