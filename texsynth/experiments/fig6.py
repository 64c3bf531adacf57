"""Figure 6: how near, in pixels, the neighbours are that each method's PCA space finds."""

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial import KDTree

from texsynth.errors import InputError
from texsynth.experiments import methods
from texsynth.experiments.drawing import GREY, panels, style
from texsynth.experiments.fig5 import draw_sorted
from texsynth.experiments.pictures import Subject, load_all, tracked
from texsynth.experiments.report import Findings, Row
from texsynth.experiments.settings import Fig6
from texsynth.runtime.threads import thread_count
from texsynth.subwindow import Basis
from texsynth.synthesis.result import Progress


def measure(settings: Fig6, progress: Progress) -> Findings:
    subjects = load_all(settings.images, settings.max_side, 2 * settings.window)
    figure, axes = panels(2, len(subjects))
    rows: list[Row] = []
    summary, count = [], settings.neighbours
    for subject, (above, below) in zip(tracked(subjects, progress), axes.T, strict=True):
        bases = methods.bases(subject.pixels, settings.window, settings.components, settings.seed)
        found = {method: _distances(subject, bases[method], settings) for method in methods.RIVALS}
        medians = {method: np.median(true, axis=1) for method, (true, _) in found.items()}
        ranks = {method: joint_ranks(found["fft"][0], true) for method, (true, _) in found.items()}
        draw_sorted(above, medians, "median RMS distance (8-bit levels)", subject.title)
        _draw_ranks(below, ranks)
        rows += [
            {
                "image": subject.title,
                "method": method,
                "distance_in_pixels": medians[method].mean(),
                "distance_in_coefficients": np.median(found[method][1], axis=1).mean(),
            }
            | {f"fft_in_joint_top_{top}": share for top, share in enumerate(ranks[method], 1)}
            for method in methods.RIVALS
        ]
        shares = (f"{ranks[method][count - 1]:.2f} against {method}" for method in methods.SAMPLED)
        summary.append(f"{subject.title}: of the joint top {count}, FFT gives {', '.join(shares)}")
    axes[0, 0].legend(markerscale=5)
    axes[1, 0].legend(title="against")
    return Findings({"fig6": figure}, {"fig6": rows}, summary)


def _distances(subject: Subject, basis: Basis, settings: Fig6) -> tuple[np.ndarray, np.ndarray]:
    """From the same random windows to their neighbours: in pixels, and in PCA space."""
    windows = basis.window.view(subject.pixels)
    points = basis.project(subject.pixels).reshape(-1, len(basis.components))
    candidates = settings.neighbours + (2 * settings.apart - 1) ** 2
    if candidates > len(points):
        raise InputError(
            f"{subject.title} has only {len(points)} windows: ask for fewer neighbours"
        )
    queries = np.random.default_rng(settings.seed).permutation(len(points))[: settings.queries]
    estimated, found = KDTree(points).query(points[queries], candidates, workers=thread_count())
    shifts = np.subtract(
        np.divmod(found, windows.shape[1]), np.divmod(queries[:, None], windows.shape[1])
    )
    too_close = np.abs(shifts).max(axis=0) < settings.apart
    kept = np.argsort(too_close, axis=1, kind="stable")[:, : settings.neighbours]
    estimated, found = (np.take_along_axis(each, kept, axis=1) for each in (estimated, found))

    def pixels_at(indices: np.ndarray) -> np.ndarray:
        return windows[np.unravel_index(indices, windows.shape[:2])].reshape(len(indices), -1)

    wanted = pixels_at(queries)
    true = np.transpose([np.linalg.norm(pixels_at(each) - wanted, axis=1) for each in found.T])
    to_levels = 255 / np.sqrt(len(basis.mean))
    return true * to_levels, estimated * to_levels


def joint_ranks(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """For each K, how many of the K nearest in both lists are ours, on average over the rows.

    Both methods often find the same neighbour, so a tie counts half for each.
    """
    counts = []
    for first, second, ours_first in ((ours, theirs, True), (theirs, ours, False)):
        order = np.argsort(np.hstack([first, second]), axis=1, kind="stable")
        counts.append(((order < first.shape[1]) == ours_first).cumsum(axis=1))
    return np.mean(counts, axis=(0, 1))


def _draw_ranks(axes: Axes, ranks: dict[str, np.ndarray]) -> None:
    tops = np.arange(1, len(ranks["fft"]) + 1)
    axes.plot(tops, tops / 2, ":", color=GREY, label="an even split")
    for method in ("exact", *methods.SAMPLED):
        axes.plot(tops, ranks[method], ".-", **style(method))
    axes.set(xlabel="K", ylabel="FFT's neighbours in the joint top K", xticks=tops[1::2])
