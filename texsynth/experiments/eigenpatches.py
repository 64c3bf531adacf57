"""The figure behind `texsynth basis`."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.ticker import MaxNLocator

from texsynth.experiments.drawing import BLUE, panels, patch_sheet, set_title, show
from texsynth.subwindow import Basis

_LEAST_SHARE = 1e-12  # Keeps a component without variance on the logarithmic axis.


def draw_basis(basis: Basis) -> np.ndarray:
    """The eigenpatches of a grey or RGB basis and their spectrum, as 8-bit RGB."""
    figure, ((patches, spectrum, held),) = panels(1, 3, (4.6, 4.4))
    count, height, width = basis.patches.shape[:3]
    show(patches, patch_sheet(basis.patches), f"{count} components of {width}×{height} windows")
    numbers = np.arange(1, count + 1)
    shares = np.maximum(basis.variances / (basis.total_variance or 1), _LEAST_SHARE)
    spectrum.semilogy(numbers, 100 * shares, ".-", color=BLUE)
    spectrum.set(xlabel="component", ylabel="% of variance")
    set_title(spectrum, "Spectrum")
    held.plot(numbers, 100 * shares.cumsum(), ".-", color=BLUE)
    held.set(xlabel="components", ylabel="% of variance")
    set_title(held, f"Together they hold {shares.sum():.1%}")
    for axes in (spectrum, held):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]
