"""Figure 3: each method's covariance matrix, and its leading basis vectors."""

import numpy as np

from texsynth import subwindow
from texsynth.experiments import methods
from texsynth.experiments.drawing import LABELS, panels, patch_sheet, set_title, show
from texsynth.experiments.pictures import load_all, tracked
from texsynth.experiments.report import Findings, Row
from texsynth.experiments.settings import Comparison
from texsynth.synthesis.result import Progress

_ALIKE = 0.99  # The cosine from which two basis vectors count as nearly identical.


def measure(settings: Comparison, progress: Progress) -> Findings:
    subjects = load_all(settings.images, settings.max_side, 2 * settings.window)
    figure, axes = panels(2 * len(subjects), 1 + len(methods.RIVALS), (2.9, 3.1))
    rows: list[Row] = []
    for subject, pair in zip(
        tracked(subjects, progress), np.split(axes, len(subjects)), strict=True
    ):
        bases = methods.bases(subject.pixels, settings.window, settings.components, settings.seed)
        matrices = {
            method: subwindow.covariance(
                subject.pixels.astype(float),
                settings.window,
                **methods.options(method, settings.seed),
            )
            for method in bases
        }
        truth, true_vectors = matrices[methods.REFERENCE], bases[methods.REFERENCE].components
        for (method, basis), (above, below) in zip(bases.items(), pair.T, strict=True):
            error = np.linalg.norm(matrices[method] - truth) / np.linalg.norm(truth)
            cosines = np.vecdot(basis.components, true_vectors)
            caption = subject.title
            if method != methods.REFERENCE:
                alike = int((np.abs(cosines) > _ALIKE).sum())
                rows.append(
                    {"image": subject.title, "method": method, "error": error, "alike": alike}
                )
                caption = f"Frobenius error {error:.2g}"
            above.imshow(_by_channel(matrices[method], basis), vmin=truth.min(), vmax=truth.max())
            above.set_axis_off()
            set_title(above, f"{LABELS[method]}\n{caption}")
            signs = np.where(cosines < 0, -1, 1)[:, None, None, None]
            show(below, patch_sheet(signs * basis.patches), f"top {settings.components} vectors")
    summary = [
        f"{row['image']}, {row['method']}: Frobenius error {row['error']:.2g}; "
        f"{row['alike']} of {settings.components} vectors nearly identical"
        for row in rows
    ]
    return Findings({"fig3": figure}, {"fig3": rows}, summary)


def _by_channel(matrix: np.ndarray, basis: subwindow.Basis) -> np.ndarray:
    """Reorder the features so that each pair of channels is one block."""
    order = np.arange(len(matrix)).reshape(basis.window.samples, -1).T.ravel()
    return matrix[np.ix_(order, order)]
