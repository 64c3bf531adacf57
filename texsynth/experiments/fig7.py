"""Figure 7: super-resolution of a facade and hole filling, with the engine's times."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import texsynth
from texsynth import subwindow
from texsynth.errors import InputError
from texsynth.experiments import methods
from texsynth.experiments.drawing import panels, show
from texsynth.experiments.pictures import Subject, load_all
from texsynth.experiments.report import Findings, Row
from texsynth.experiments.scoring import BYTES, bicubic, degrade, scores
from texsynth.experiments.settings import Crop, Fig7
from texsynth.imaging.pictures import size_text, with_channels
from texsynth.runtime.threads import serial_blas
from texsynth.synthesis.result import Progress

_PAPER_SECONDS = {"fft": 3.1, "direct": 2415}  # For 32×32 patches in a 202×402 picture.
_REPEATS = 3  # Of the fast methods. Brute force runs once.
_DEFAULT = "default settings"


@dataclass(frozen=True)
class _Repair:
    """An 8-bit damaged picture, its 8-bit repairs by name, and where to hold them to the truth."""

    damaged: np.ndarray
    results: dict[str, np.ndarray]
    truth: np.ndarray
    scored: np.ndarray

    def scores(self) -> dict[str, Row]:
        return {name: scores(each, self.truth, self.scored) for name, each in self.results.items()}


def measure(settings: Fig7, progress: Progress) -> Findings:
    facade, texture = (
        _one(load_all([picture], settings.max_side, 2 * settings.window), picture.file)
        for picture in (settings.facade, settings.texture)
    )
    truth = facade.pixels[_slices(settings.crop, "crop", facade.pixels)]
    height, width = (side - side % settings.scale for side in truth.shape[:2])
    truth = truth[:height, :width].copy()
    sharp = _slices(settings.source, "source", truth)
    zoom = _slices(settings.zoom, "zoom", truth)
    hole = _slices(settings.hole, "hole", texture.pixels)
    if truth[sharp].shape == truth.shape:
        raise InputError("source covers the whole crop: leave a part to be scored")

    windows = {f"{settings.window}×{settings.window} patches": settings.window, _DEFAULT: None}
    enlarged = _enlarge(truth, sharp, windows, settings)
    progress(0.3)
    filled = _fill(texture.pixels, hole, windows, settings)
    progress(0.5)
    times = _times(truth[sharp], settings)

    timing = (
        f"Covariance plus projection of {settings.window}×{settings.window} RGB patches in the "
        f"source: {times['fft']:.3f} s by FFT ({times['exact']:.3f} s exact), "
        f"{times['direct']:.1f} s by brute force. "
        "The paper's, for 32×32 in 202x402: 3.1 s and 2415 s."
    )
    credit = (
        f"The paper's own pictures are not available: these are {facade.name} and {texture.name}."
    )
    figure = _draw(enlarged, filled, sharp, zoom)
    figure.supxlabel(
        f"{timing}\n{credit} PSNR is taken outside the source, and inside the hole.",
        fontsize=11,
        parse_math=False,
    )
    rows = [
        {"task": task, "method": name} | row
        for task, repair in (("super-resolve", enlarged), ("fill", filled))
        for name, row in repair.scores().items()
    ]
    time_rows = [
        {"method": method, "seconds": time, "paper_seconds": _PAPER_SECONDS.get(method)}
        for method, time in times.items()
    ]
    summary = [f"{row['task']}, {row['method']}: {row['psnr']:.2f} dB" for row in rows]
    tables = {"fig7_scores": rows, "fig7_times": time_rows}
    return Findings({"fig7": figure}, tables, [*summary, timing])


def _one(subjects: list[Subject], name: str) -> Subject:
    if len(subjects) > 1:
        raise InputError(f"{name} holds {len(subjects)} pictures: name one")
    return replace(subjects[0], pixels=with_channels(subjects[0].pixels, 3))


def _slices(box: Crop, name: str, pixels: np.ndarray) -> tuple[slice, slice]:
    left, top, width, height = box
    if top + height > pixels.shape[0] or left + width > pixels.shape[1]:
        raise InputError(
            f"{name} is {list(box)}, which reaches outside its picture of "
            f"{size_text(pixels.shape)}: give [left, top, width, height]"
        )
    return slice(top, top + height), slice(left, left + width)


def _mask(where: tuple[slice, slice], pixels: np.ndarray) -> np.ndarray:
    mask = np.zeros(pixels.shape[:2], bool)
    mask[where] = True
    return mask


def _enlarge(
    truth: np.ndarray, sharp: tuple[slice, slice], windows: dict[str, int | None], settings: Fig7
) -> _Repair:
    scale, source = settings.scale, BYTES.encode(truth[sharp])
    low = degrade(truth, (len(truth) // scale, truth.shape[1] // scale), "bicubic", settings.seed)
    results = {"bicubic": bicubic(low, truth.shape)}
    for name, window in windows.items():
        results[name] = texsynth.super_resolve(
            low, [source], scale=scale, window=window, quality=settings.quality, seed=settings.seed
        ).image
    return _Repair(low, results, truth, ~_mask(sharp, truth))


def _fill(
    truth: np.ndarray, where: tuple[slice, slice], windows: dict[str, int | None], settings: Fig7
) -> _Repair:
    hole = _mask(where, truth)
    holed = BYTES.encode(truth * ~hole[..., None])
    results = {
        name: texsynth.fill_holes(
            holed, hole, window=window, quality=settings.quality, seed=settings.seed
        ).image
        for name, window in windows.items()
    }
    return _Repair(holed, results, truth, hole)


@serial_blas()
def _times(source: np.ndarray, settings: Fig7) -> dict[str, float]:
    """Covariance plus projection. The eigenvectors between them are not counted."""
    basis = subwindow.pca(source, settings.window, settings.components)

    def run(method: subwindow.Method) -> None:
        subwindow.covariance(source, settings.window, method=method)
        if method == "direct":
            methods.for_each_window(basis.coefficients, source, basis)
        else:
            replace(basis).project(source)  # A fresh copy, which has yet to transform its filters.

    repeats = {"fft": _REPEATS, "exact": _REPEATS, "direct": 1}
    return {method: methods.seconds(count, run, method) for method, count in repeats.items()}


def _draw(
    enlarged: _Repair, filled: _Repair, sharp: tuple[slice, slice], zoom: tuple[slice, slice]
) -> Figure:
    figure, (whole, close, holes) = panels(3, 4, (4.1, 3.5))
    source, low = enlarged.truth[sharp], BYTES.decode(enlarged.damaged)
    show(whole[0], source, f"(a) Sharp source, {size_text(source.shape)}")
    show(whole[1], low, f"Low-resolution target, {size_text(low.shape)}")
    show(whole[2], BYTES.decode(enlarged.results[_DEFAULT]), f"Result, {_DEFAULT}")
    show(whole[3], enlarged.truth, "Truth, with the source (dashed) and the close-up")
    _outline(whole[3], sharp, "--")
    _outline(whole[3], zoom, "-")
    _show_results(close, enlarged, zoom, "Close-up: ")
    show(holes[0], BYTES.decode(filled.damaged), "(b) Hole, in black")
    _show_results(holes[1:], filled, (slice(None), slice(None)), "Filled: ")
    return figure


def _show_results(row: np.ndarray, repair: _Repair, part: tuple[slice, slice], prefix: str) -> None:
    for axes, (name, score) in zip(row, repair.scores().items(), strict=False):
        title = f"{prefix}{name}, {score['psnr']:.1f} dB"
        show(axes, BYTES.decode(repair.results[name][part]), title)
    show(row[-1], repair.truth[part], "Truth")


def _outline(axes: Axes, where: tuple[slice, slice], line: str) -> None:
    rows, columns = where
    size = columns.stop - columns.start, rows.stop - rows.start
    axes.add_patch(
        Rectangle((columns.start, rows.start), *size, fill=False, color="white", ls=line)
    )
