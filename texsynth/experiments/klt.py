"""Unitary transforms: the KLT against the block DCT, and eigenspace against Fisher space."""

import numpy as np
from matplotlib.axes import Axes
from scipy.stats import entropy

from texsynth import subwindow
from texsynth.experiments import recognition
from texsynth.experiments.drawing import BLUE, GREY, RED, panels, set_title, show
from texsynth.experiments.pictures import load_all, tracked
from texsynth.experiments.report import Findings, Row
from texsynth.experiments.settings import Klt
from texsynth.imaging.pictures import luma
from texsynth.synthesis.result import Progress

_COLOURS = {"KLT": BLUE, "DCT": RED, "eigenspace": BLUE, "Fisher space": RED}
_SHARE_KEPT = 8  # The summary quotes the energy in one coefficient in this many.


def measure(settings: Klt, progress: Progress) -> Findings:
    side = settings.window
    subjects = load_all(settings.images, settings.max_side, 2 * side)
    figure, ((energy_axes, rate_axes), (face_axes, error_axes)) = panels(2, 2, (5.4, 3.9))
    energy: list[Row] = []
    rates: list[Row] = []
    summary, kept = [], max(side**2 // _SHARE_KEPT, 1)
    for subject in tracked(subjects, progress):
        grey = 255 * luma(subject.pixels).astype(float)
        bases = {"KLT": subwindow.pca(grey, side, side**2), "DCT": subwindow.dct(grey, side)}
        held = {}
        for name, basis in bases.items():
            which = {"image": subject.title, "basis": name}
            shares = basis.variances.cumsum() / basis.total_variance
            energy += [
                which | {"kept": n, "lost": 1 - share} for n, share in enumerate(shares[:-1], 1)
            ]
            blocks = basis.window.view(grey)[::side, ::side].reshape(-1, side**2)
            rates += [which | rate_and_distortion(basis, blocks, step) for step in settings.steps]
            held[name] = f"{name} {shares[kept - 1]:.2%}"
        summary.append(
            f"{subject.title}, energy in {kept} coefficients: {', '.join(held.values())}"
        )
    _draw(energy_axes, energy, "kept", "lost", "Energy compaction")
    energy_axes.set(xlabel="coefficients kept", ylabel="share of energy lost", yscale="log")
    _draw(rate_axes, rates, "bits_per_pixel", "psnr", f"Quantised {side}×{side} blocks")
    rate_axes.set(xlabel="entropy (bits per pixel)", ylabel="PSNR (dB)")

    known, unknown = recognition.relit_faces(settings.people, settings.lights, settings.seed)
    errors, in_pixels = recognition.error_rates(known, unknown)
    sheet = np.vstack(
        [np.hstack([*faces[person, :8]]) for person in (0, 1) for faces in (known, unknown)]
    )
    show(face_axes, sheet, "Two faces in simulated light: to learn, then to recognise")
    error_axes.axhline(in_pixels, color=GREY, linestyle=":", label="all pixels")
    _draw(error_axes, errors, "dimensions", "error", f"Nearest neighbour among {len(known)} faces")
    error_axes.set(xlabel="dimensions", ylabel="share misrecognised")
    last = {row["basis"]: f"{row['basis']} {row['error']:.1%}" for row in errors}
    summary.append(f"Faces misrecognised: all pixels {in_pixels:.1%}, {', '.join(last.values())}")
    tables = {"klt_energy": energy, "klt_rate": rates, "klt_recognition": errors}
    return Findings({"klt": figure}, tables, summary)


def rate_and_distortion(basis: subwindow.Basis, blocks: np.ndarray, step: float) -> Row:
    """Round each coefficient to a multiple of `step`, and code each on its own at its entropy."""
    levels = np.rint(basis.coefficients(blocks) / step)
    bits = np.mean([entropy(np.unique(each, return_counts=True)[1], base=2) for each in levels.T])
    error = np.mean((basis.reconstruct(levels * step) - blocks) ** 2)
    return {"step": step, "bits_per_pixel": bits, "psnr": 10 * np.log10(255**2 / error)}


def _draw(axes: Axes, rows: list[Row], x: str, y: str, title: str) -> None:
    curves: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for row in rows:
        curves.setdefault((row.get("image", ""), row["basis"]), []).append((row[x], row[y]))
    for (image, basis), points in curves.items():
        label = basis if image == rows[0].get("image", "") else None
        axes.plot(*np.transpose(points), color=_COLOURS[basis], linewidth=1, label=label)
        if basis == "KLT":
            axes.annotate(image, points[len(points) // 2], fontsize=9, parse_math=False)
    axes.legend()
    set_title(axes, title)
