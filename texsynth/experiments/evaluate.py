"""Score both repairs on a user's own photographs, by holding back the truth."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import texsynth
from texsynth.errors import InputError
from texsynth.experiments.drawing import BLUE, GREY, panels, set_title
from texsynth.experiments.pictures import load, tracked
from texsynth.experiments.report import Findings, Row
from texsynth.experiments.scoring import BYTES, bicubic, degrade, scores
from texsynth.experiments.settings import Damage, Evaluate
from texsynth.imaging.pictures import size_text
from texsynth.imaging.pyramid import spread
from texsynth.synthesis.result import Progress

_LEAST_SIDE = 96
_SOURCE_SHARE = 1 / 3  # Of the width, at the left, is given sharp.
_GAP = 16  # Pixels left unscored beside the source, so that copying it earns nothing.
_HOLE_SHARE = 1 / 4  # Of the short side.


def measure(settings: Evaluate, progress: Progress) -> Findings:
    photographs = [(path, each.size) for each in settings.images for path in each.files()]
    rows: list[Row] = []
    failures = []
    for path, size in tracked(photographs, progress):
        try:
            rows += _scored(path, load(path, size, settings.max_side).pixels, settings)
        except InputError as error:
            failures.append(str(error))
    if not rows:
        raise InputError(f"no photograph could be scored: {failures[0]}")
    trials: dict[str, list[Row]] = {}
    for row in rows:
        trials.setdefault(row["trial"], []).append(row)
    means = [_means(trial, group) for trial, group in trials.items()]
    summary = [
        f"{row['trial']}: {row['psnr']:.2f} dB against {row['baseline_psnr']:.2f} by "
        f"{row['baseline']} (ahead on {row['ahead']} of {row['photographs']}); sharpness "
        f"{row['sharpness']:.0%} of the truth's against {row['baseline_sharpness']:.0%}"
        for row in means
    ]
    tables = {"scores": rows, "summary": means}
    return Findings({"scores": _draw(trials)}, tables, summary, failures)


def _scored(path: Path, truth: np.ndarray, settings: Evaluate) -> list[Row]:
    try:
        return [{"image": str(path)} | row for row in _trials(truth, settings)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _trials(truth: np.ndarray, settings: Evaluate) -> Iterator[Row]:
    if min(truth.shape[:2]) < _LEAST_SIDE:
        raise InputError(f"{size_text(truth.shape)} is too small: give {_LEAST_SIDE} pixels a side")
    for scale, damage in itertools.product(settings.scales, settings.degradations):
        yield {"trial": f"×{scale:g} {damage}"} | _enlarge(truth, scale, damage, settings)
    if settings.fill:
        yield {"trial": "fill"} | _fill(truth, settings)


def _enlarge(photograph: np.ndarray, scale: float, damage: Damage, settings: Evaluate) -> Row:
    height, width = (int(side / scale) for side in photograph.shape[:2])
    truth = np.ascontiguousarray(photograph[: round(height * scale), : round(width * scale)])
    low, edge = (
        degrade(truth, (height, width), damage, settings.seed),
        int(_SOURCE_SHARE * truth.shape[1]),
    )
    scored = np.zeros(truth.shape[:2], bool)
    scored[:, edge + _GAP :] = True
    source, start = BYTES.encode(truth[:, :edge]), time.perf_counter()
    result = texsynth.super_resolve(
        low, [source], shape=truth.shape[:2], quality=settings.quality, seed=settings.seed
    )
    row = {"seconds": time.perf_counter() - start, "baseline": "bicubic"}
    return row | _beside(result.image, bicubic(low, truth.shape), truth, scored)


def _fill(truth: np.ndarray, settings: Evaluate) -> Row:
    side = int(_HOLE_SHARE * min(truth.shape[:2]))
    top, left = (np.array(truth.shape[:2]) - side) // 2
    hole = np.zeros(truth.shape[:2], bool)
    hole[top : top + side, left : left + side] = True
    known = ~hole[..., None]
    holed, start = BYTES.encode(truth * known), time.perf_counter()
    result = texsynth.fill_holes(holed, hole, quality=settings.quality, seed=settings.seed)
    row = {"seconds": time.perf_counter() - start, "baseline": "smooth interpolation"}
    return row | _beside(result.image, BYTES.encode(spread(truth, known)), truth, hole)


def _beside(result: np.ndarray, baseline: np.ndarray, truth: np.ndarray, scored: np.ndarray) -> Row:
    theirs = {f"baseline_{name}": value for name, value in scores(baseline, truth, scored).items()}
    return scores(result, truth, scored) | theirs


def _means(trial: str, rows: list[Row]) -> Row:
    numbers = [key for key, value in rows[0].items() if isinstance(value, float)]
    return {
        "trial": trial,
        "baseline": rows[0]["baseline"],
        "photographs": len(rows),
        "ahead": sum(row["psnr"] > row["baseline_psnr"] for row in rows),
    } | {key: np.mean([row[key] for row in rows]) for key in numbers}


def _draw(trials: dict[str, list[Row]]) -> Figure:
    figure, ((gains, sharpness),) = panels(1, 2, (5, 1.6 + 0.4 * len(trials)))
    for place, rows in enumerate(trials.values()):
        places = [place] * len(rows)
        gains.plot([row["psnr"] - row["baseline_psnr"] for row in rows], places, "o", color=BLUE)
        sharpness.plot([row["baseline_sharpness"] for row in rows], places, "x", color=GREY)
        sharpness.plot([row["sharpness"] for row in rows], places, "o", color=BLUE)
    for axes, mark in ((gains, 0), (sharpness, 1)):
        axes.axvline(mark, color=GREY, linestyle=":")
        axes.set_yticks(range(len(trials)), list(trials))
        axes.set_ylim(len(trials) - 0.5, -0.5)
    set_title(gains, "PSNR over the baseline's (dB), by photograph")
    set_title(sharpness, "Sharpness: truth 1, baseline ×, texsynth ●")
    return figure
