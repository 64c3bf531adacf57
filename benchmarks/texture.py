"""Texture synthesis beside G'MIC and plain tiling: lattice, sharpness, wrap, evenness and time.

    python benchmarks/texture.py [EXAMPLES] [--save FOLDER] [--quality best] [--growth]
                                 [--random-proposals]

The middle of each example, at most 256 pixels a side, is grown to 1024². Periods are measured on
the axes where the example's autocorrelation has a peak, and "wrap" is the mean step across a
tileable result's edge over the largest step between its other lines. "Use" is the entropy of
where pixels came from, in 8 × 8 cells: 1 is perfectly even. "Misfit" is the RMS distance, in
grey levels, from a window of the result to the nearest one in the example; seams raise it.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from commands import row
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage, signal

from texsynth import synthesize
from texsynth.files.finding import pictures_in
from texsynth.search.index import PatchIndex

EXAMPLE, RESULT, CELLS = 256, 1024, 8
LEAST_PEAK = 0.3
WINDOW, PROBES = 24, 2000


def middle(path: str) -> np.ndarray:
    photo = np.asarray(Image.open(path).convert("RGB"))
    top, left = (max(side - EXAMPLE, 0) // 2 for side in photo.shape[:2])
    return photo[top : top + EXAMPLE, left : left + EXAMPLE]


def autocorrelation(image: np.ndarray, axis: int) -> np.ndarray:
    grey = image.mean(axis=2)
    lines = np.moveaxis(
        ndimage.gaussian_filter(grey, 1) - ndimage.gaussian_filter(grey, 20), axis, 0
    )
    lags = range(min(len(lines) * 3 // 5, EXAMPLE))
    return np.array(
        [np.corrcoef(lines[lag:].ravel(), lines[: len(lines) - lag].ravel())[0, 1] for lag in lags]
    )


def subpixel_peaks(curve: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """A whole pixel is 4% of a small period. The product's own finder is not its judge."""
    before, at, after = curve[peaks - 1], curve[peaks], curve[peaks + 1]
    return peaks + (after - before) / (2 * (2 * at - before - after))


def period_error(example: np.ndarray, result: np.ndarray) -> str:
    """The worst relative change of the example's strongest period on each axis."""
    errors = []
    for axis in (0, 1):
        own, other = autocorrelation(example, axis), autocorrelation(result, axis)
        peaks = signal.find_peaks(own, height=LEAST_PEAK, prominence=LEAST_PEAK)[0]
        if len(peaks):
            period = subpixel_peaks(own, peaks)[own[peaks].argmax()]
            found = subpixel_peaks(other, signal.find_peaks(other, prominence=0.1)[0])
            errors.append(np.abs(found / period - 1).min(initial=1))
    return f"{max(errors):.1%}" if errors else "none"


def sharpness(example: np.ndarray, result: np.ndarray) -> str:
    mine, theirs = (np.hypot(*np.gradient(each.mean(axis=2))).mean() for each in (result, example))
    return f"{mine / theirs:.2f}"


def misfit(example: np.ndarray, result: np.ndarray) -> str:
    """By brute force, for random windows of the result."""
    theirs, mine = (
        sliding_window_view(np.float32(each.mean(axis=2) - 128), (WINDOW, WINDOW))
        for each in (example, result)
    )
    at = np.random.default_rng(0).integers(len(mine), size=(2, PROBES))
    theirs, mine = (each.reshape(-1, WINDOW**2) for each in (theirs, mine[*at]))
    squares = ((theirs**2).sum(axis=1) - 2 * mine @ theirs.T).min(axis=1) + (mine**2).sum(axis=1)
    return f"{np.sqrt(squares.mean()) / WINDOW:.1f}"


def wrap_step(result: np.ndarray) -> float:
    steps = [
        np.abs(result - np.roll(result, 1, axis).astype(float)).mean((1 - axis, 2))
        for axis in (0, 1)
    ]
    return max(step[0] / step[1:].max() for step in steps)


def evenness(example: np.ndarray, quality: str) -> float:
    places = [
        np.float32(axis / side)
        for axis, side in zip(np.indices(example.shape[:2]), example.shape, strict=False)
    ]
    rows, columns = synthesize(example, (RESULT, RESULT), also=places, quality=quality).maps
    shares = np.histogram2d(rows.ravel(), columns.ravel(), CELLS, [(0, 1)] * 2)[0] / rows.size
    return -(shares * np.log(shares + 1e-12)).sum() / np.log(CELLS**2)


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def gmic(example: np.ndarray) -> tuple[np.ndarray, float]:
    """Its result and its seconds, less those of a run that only resizes and writes."""
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(example).save(f"{folder}/in.bmp")

        def run(command: str) -> float:
            words = [
                "gmic",
                "in.bmp",
                command,
                f"{RESULT},{RESULT}",
                "cut",
                "0,255",
                "o",
                "out.bmp",
            ]
            return timed(
                lambda: subprocess.run(words, cwd=folder, check=True, capture_output=True)
            )[1]

        start_up, whole = run("resize"), run("syntexturize_matchpatch")
        return np.asarray(Image.open(f"{folder}/out.bmp").convert("RGB")), whole - start_up


def compare(path: str, quality: str, save: Path | None) -> None:
    example = middle(path)
    tileable = synthesize(example, (RESULT, RESULT), tileable=True, quality=quality).image
    ours, seconds = timed(lambda: synthesize(example, (RESULT, RESULT), quality=quality).image)
    cells = [period_error(example, ours), sharpness(example, ours), misfit(example, ours)]
    cells += [f"{wrap_step(tileable):.2f}", f"{evenness(example, quality):.2f}", f"{seconds:.2f}"]
    pictures = {"texsynth": ours, "tiling": np.pad(example, [(0, RESULT)] * 2 + [(0, 0)], "wrap")}
    if shutil.which("gmic"):
        pictures["gmic"], seconds = gmic(example)
        cells += [
            period_error(example, pictures["gmic"]),
            sharpness(example, pictures["gmic"]),
            misfit(example, pictures["gmic"]),
            f"{seconds:.2f}",
        ]
    row(Path(path).stem, *cells)
    if save:
        save.mkdir(parents=True, exist_ok=True)
        for name, picture in pictures.items():
            Image.fromarray(picture[:RESULT, :RESULT]).save(save / f"{Path(path).stem}_{name}.png")


def growth(path: str, quality: str) -> None:
    example = middle(path)
    synthesize(example, (EXAMPLE, EXAMPLE), quality=quality)
    row("Side", "Seconds", "Per megapixel", header=True)
    for side in (1024, 2048, 4096):
        seconds = timed(lambda side=side: synthesize(example, (side, side), quality=quality))[1]
        row(side, f"{seconds:.2f}", f"{seconds / side**2 * 1e6:.2f}")


def propose_at_random() -> None:
    """Switch the PCA index off, to show what it is worth."""
    rng = np.random.default_rng(0)

    def propose(index: PatchIndex, target, count: int, leaves: int) -> np.ndarray:
        return rng.choice(index.positions[:-1], (len(target.grid.origins), count))

    PatchIndex.propose = propose


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="?", default=Path(__file__).parents[1] / "data")
    parser.add_argument("--save", type=Path, help="folder for the pictures")
    parser.add_argument("--quality", default="standard")
    parser.add_argument("--growth", action="store_true", help="time the first example up to 4096²")
    parser.add_argument("--random-proposals", action="store_true", help="in place of the index's")
    given = parser.parse_args()
    if given.random_proposals:
        propose_at_random()
    paths = pictures_in(given.examples)
    if given.growth:
        growth(paths[0], given.quality)
        return
    figures = ["Period", "Gradient", "Misfit"]
    peer = [f"G'MIC {name.lower()}" for name in (*figures, "Seconds") if shutil.which("gmic")]
    row("Example", *figures, "Wrap", "Use", "Seconds", *peer, header=True)
    for path in paths:
        compare(path, given.quality, given.save)


if __name__ == "__main__":
    main()
