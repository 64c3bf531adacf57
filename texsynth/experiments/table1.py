"""Table 1: the time that covariance and projection take, by each method."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from texsynth import subwindow
from texsynth.experiments import methods
from texsynth.experiments.drawing import COLOURS, panels, set_title, style
from texsynth.experiments.pictures import Subject, load_all, tracked
from texsynth.experiments.report import Findings, Row
from texsynth.experiments.settings import Table1
from texsynth.imaging.pictures import size_text, with_channels
from texsynth.runtime.threads import serial_blas
from texsynth.synthesis.result import Progress

_PAPER_WINDOW, _GIST_SIDE = 16, 32
_PAPER_COLUMNS = (
    *[(work, method) for work in ("rgb", "gist") for method in ("direct", "fft", "random")],
    *[("projection", method) for method in ("direct", "fft")],
)
# The paper's CPU seconds by size. Of its three pictures of 256x256, these are Gecko's.
_PAPER_SECONDS = {
    "64x64": (6, 0.04, 0.04, 0.62, 0.02, 0.02, 0.7, 0.1),
    "120x120": (24, 0.07, 0.12, 5, 0.06, 0.08, 3, 0.5),
    "128x128": (29, 0.07, 0.15, 5, 0.06, 0.1, 3.5, 0.6),
    "150x180": (50, 0.11, 0.23, 10, 0.09, 0.17, 6, 1.2),
    "256x256": (130, 0.23, 0.57, 29, 0.23, 0.5, 16, 3),
    "306x208": (125, 0.23, 0.57, 27, 0.22, 0.45, 16, 3.6),
    "360x240": (177, 0.3, 0.74, 39, 0.32, 0.64, 21, 5),
    "390x300": (239, 0.41, 0.97, 54, 0.42, 0.85, 29, 7.5),
    "865x190": (341, 0.6, 1.34, 74, 0.74, 1.22, 41, 8),
}


def measure(settings: Table1, progress: Progress) -> Findings:
    subjects = load_all(settings.images, settings.max_side, max(settings.window, _GIST_SIDE))
    _time(subjects[0], settings)  # Kernels load on their first call.
    rows = [row for subject in tracked(subjects, progress) for row in _time(subject, settings)]
    titles = {
        "rgb": f"Covariance, {settings.window}×{settings.window} RGB",
        "gist": f"Covariance, {_GIST_SIDE}×{_GIST_SIDE} gist",
        "projection": f"Projection on {settings.components} components",
    }
    summary = []
    for work, title in titles.items():
        gains = {
            method: np.median(_times(rows, work, "direct") / _times(rows, work, method))
            for method in _methods_of(rows, work)[1:]
        }
        listed = ", ".join(f"{method} {gain:.1f}×" for method, gain in gains.items())
        summary.append(f"{title}, median gain over brute force: {listed}")
    return Findings({"table1": _draw(rows, titles)}, {"table1": rows}, summary)


@serial_blas()  # Held once, and not once for each row of windows.
def _time(subject: Subject, settings: Table1) -> list[Row]:
    rgb, repeats = with_channels(subject.pixels, 3), settings.repeats
    features = {"rgb": (rgb, settings.window), "gist": (subwindow.gist(rgb), subwindow.GIST_WINDOW)}
    times = {
        (work, method): methods.seconds(
            repeats, subwindow.covariance, *given, **methods.options(method, settings.seed)
        )
        for work, given in features.items()
        for method in (methods.REFERENCE, *methods.RIVALS)
    }
    basis = subwindow.pca(rgb, settings.window, settings.components)
    times["projection", "direct"] = methods.seconds(
        repeats, methods.for_each_window, basis.coefficients, rgb, basis
    )
    # A fresh copy each time, so that the filters' own transforms are counted.
    times["projection", "fft"] = methods.seconds(repeats, lambda: replace(basis).project(rgb))
    size = size_text(rgb.shape)
    known = _PAPER_SECONDS.get(size, ()) if settings.window == _PAPER_WINDOW else ()
    paper = dict(zip(_PAPER_COLUMNS, known, strict=False))
    picture = {"image": subject.name, "size": size, "pixels": rgb.size // 3}
    return [
        picture
        | {
            "work": work,
            "method": method,
            "seconds": time,
            "paper_seconds": paper.get((work, method)),
        }
        for (work, method), time in times.items()
    ]


def _methods_of(rows: list[Row], work: str) -> list[str]:
    return list({row["method"]: None for row in rows if row["work"] == work})


def _times(rows: list[Row], work: str, method: str, column: str = "seconds") -> np.ndarray:
    """One column, from the smallest picture to the largest."""
    chosen = [row for row in rows if (row["work"], row["method"]) == (work, method)]
    return np.array([row[column] for row in sorted(chosen, key=lambda row: row["pixels"])], float)


def _draw(rows: list[Row], titles: dict[str, str]) -> Figure:
    figure, (all_axes,) = panels(1, len(titles), (4.6, 4.8))
    for axes, (work, title) in zip(all_axes, titles.items(), strict=True):
        for method in _methods_of(rows, work):
            pixels = _times(rows, work, method, "pixels")
            axes.loglog(pixels, _times(rows, work, method), ".-", **style(method))
            axes.plot(pixels, _times(rows, work, method, "paper_seconds"), "x:", c=COLOURS[method])
        axes.set(xlabel="pixels", ylabel="seconds")
        set_title(axes, title)
    figure.suptitle("Table 1. Solid: measured here. Dotted: the paper's times, from 2010")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure
