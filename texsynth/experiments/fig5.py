"""Figure 5: how well each method's leading components reconstruct every window."""

import math

import numpy as np
from matplotlib.axes import Axes

from texsynth.experiments import methods
from texsynth.experiments.drawing import panels, set_title, style
from texsynth.experiments.pictures import load_all, tracked
from texsynth.experiments.report import Findings, Row
from texsynth.experiments.settings import Comparison
from texsynth.subwindow import Basis
from texsynth.synthesis.result import Progress

_COLUMNS = 4
_MOST_DOTS = 1500


def measure(settings: Comparison, progress: Progress) -> Findings:
    subjects = load_all(settings.images, settings.max_side, 2 * settings.window)
    figure, all_axes = panels(math.ceil(len(subjects) / _COLUMNS), min(len(subjects), _COLUMNS))
    rows: list[Row] = []
    for subject, axes in zip(tracked(subjects, progress), all_axes.flat, strict=False):
        bases = methods.bases(subject.pixels, settings.window, settings.components, settings.seed)
        errors = {method: _errors(subject.pixels, bases[method]) for method in methods.RIVALS}
        draw_sorted(axes, errors, "RMS error (8-bit levels)", subject.title)
        rows += [
            {
                "image": subject.title,
                "method": method,
                "rms_error": np.sqrt(np.mean(error**2)),
                "share_where_fft_is_better": np.mean(errors["fft"] < error),
            }
            for method, error in errors.items()
        ]
    for unused in all_axes.flat[len(subjects) :]:
        unused.remove()
    all_axes[0, 0].legend(markerscale=5)
    summary = [
        f"{group[0]['image']}, RMS error: "
        + ", ".join(f"{row['method']} {row['rms_error']:.2f}" for row in group)
        for group in np.reshape(np.array(rows), (len(subjects), -1))
    ]
    return Findings({"fig5": figure}, {"fig5": rows}, summary)


def _errors(pixels: np.ndarray, basis: Basis) -> np.ndarray:
    """Each window's RMS error in 8-bit levels: what its coefficients leave of its energy."""
    energy = methods.for_each_window(
        lambda row: ((row - basis.mean) ** 2).sum(axis=1), pixels, basis
    )
    kept = (basis.project(pixels.astype(float)) ** 2).sum(axis=2)
    return 255 * np.sqrt(np.maximum(energy - kept, 0).ravel() / len(basis.mean))


def draw_sorted(axes: Axes, values: dict[str, np.ndarray], label: str, title: str) -> None:
    """The FFT estimate's values as a rising curve, and the others' as dots in the same order."""
    order = np.argsort(values["fft"])[:: math.ceil(len(values["fft"]) / _MOST_DOTS)]
    ranks = np.linspace(0, 100, len(order))
    for method in (*methods.SAMPLED, "exact"):
        axes.plot(ranks, values[method][order], ".", markersize=1.5, **style(method))
    axes.plot(ranks, values["fft"][order], linewidth=1, **style("fft"))
    axes.set(xlabel="windows, sorted by the FFT estimate (%)", ylabel=label)
    set_title(axes, title)
