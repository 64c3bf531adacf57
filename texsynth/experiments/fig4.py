"""Figure 4: the angles between each method's principal subspaces and the true ones."""

import numpy as np
from matplotlib.axes import Axes
from scipy.linalg import subspace_angles

from texsynth import subwindow
from texsynth.experiments import methods
from texsynth.experiments.drawing import GREY, panels, set_title, style
from texsynth.experiments.pictures import load_all, tracked
from texsynth.experiments.report import Findings, Row
from texsynth.experiments.settings import Fig4
from texsynth.subwindow import Basis
from texsynth.synthesis.result import Progress

_GIST_SIDE = 32


def measure(settings: Fig4, progress: Progress) -> Findings:
    """Panels a and b are of the first picture, and c is of them all."""
    subjects = load_all(settings.images, settings.max_side, 2 * max(settings.window, _GIST_SIDE))
    figure, ((*group_axes, size_axes),) = panels(1, 3, (4.8, 4.2))
    first, side = subjects[0], settings.window
    features = {
        f"(a) {side}×{side} pixels": (first.pixels, subwindow.Window(side)),
        "(b) 32×32 gist": (subwindow.gist(first.pixels), subwindow.GIST_WINDOW),
    }
    grouped: list[Row] = []
    for axes, (name, given) in zip(group_axes, features.items(), strict=True):
        rows = _by_group(methods.bases(*given, settings.components, settings.seed), settings.ratio)
        _draw_groups(axes, rows, f"{name}, {first.title}")
        grouped += [{"features": name} | row for row in rows]

    sized: list[Row] = []
    for subject in tracked(sorted(subjects, key=lambda each: each.pixels[..., 0].size), progress):
        bases = methods.bases(subject.pixels, side, settings.top, settings.seed)
        picture = {"image": subject.title, "pixels": subject.pixels[..., 0].size}
        sized.append(picture | _angles(bases, np.arange(settings.top)))
    for method in methods.RIVALS:
        angles = [row[method] for row in sized]
        size_axes.semilogx([row["pixels"] for row in sized], angles, "o", **style(method))
    size_axes.set(xlabel="pixels", ylabel="angle (degrees)")
    set_title(size_axes, f"(c) Top {settings.top} vectors, by size of picture")
    figure.legend(*size_axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)

    medians = (f"{each} {np.median([row[each] for row in sized]):.1f}°" for each in methods.RIVALS)
    wins = sum(row["fft"] < min(row[each] for each in methods.SAMPLED) for row in sized)
    summary = [
        f"Median angle of the top {settings.top} vectors: {', '.join(medians)}",
        f"The FFT estimate beats both samplings on {wins} of {len(sized)} pictures",
    ]
    return Findings({"fig4": figure}, {"fig4_groups": grouped, "fig4_sizes": sized}, summary)


def groups_of(values: np.ndarray, ratio: float) -> list[np.ndarray]:
    """Runs of indices, split wherever a falling eigenvalue is `ratio` times the next or more."""
    return np.split(np.arange(len(values)), np.flatnonzero(values[:-1] >= ratio * values[1:]) + 1)


def _angles(bases: dict[str, Basis], group: np.ndarray) -> Row:
    """Each rival's largest principal angle to the true subspace, in degrees."""
    truth = bases[methods.REFERENCE].components[group].T
    return {
        method: np.degrees(subspace_angles(truth, bases[method].components[group].T).max())
        for method in methods.RIVALS
    }


def _by_group(bases: dict[str, Basis], ratio: float) -> list[Row]:
    values = bases[methods.REFERENCE].variances
    return [
        {"component": int(index) + 1, "group": number, "eigenvalue": values[index]}
        | _angles(bases, group)
        for number, group in enumerate(groups_of(values, ratio), 1)
        for index in group
    ]


def _draw_groups(axes: Axes, rows: list[Row], title: str) -> None:
    numbers = [row["component"] for row in rows]
    for method in methods.RIVALS:
        axes.step(numbers, [row[method] for row in rows], where="mid", **style(method))
    axes.set(xlabel="component", ylabel="angle of its group (degrees)")
    spectrum = axes.twinx()
    spectrum.semilogy(numbers, [row["eigenvalue"] for row in rows], ":", color=GREY)
    spectrum.set_ylabel("eigenvalue (dotted)")
    set_title(axes, title)
