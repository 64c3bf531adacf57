"""Masonry from whole examples, made tileable: how level it is, and whether its wraps show.

    python benchmarks/masonry.py EXAMPLES [--side 1024] [--save FOLDER]

"Tilt" is the angle, in the example and in the result, along which the bed joints add up most
sharply. "Wrap" is the worst step in colour along any 64 pixels of a wrap, over the 95th percentile
of the same on every other line: a straight stretch of seam raises it past 1.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from commands import row
from PIL import Image
from scipy import ndimage

from texsynth import synthesize
from texsynth.files.finding import pictures_in

STRETCH, STRIP = 64, 16


def tilt(image: np.ndarray) -> str:
    edges = ndimage.gaussian_filter1d(image.mean(axis=2), len(image) / 400, axis=0, order=1)
    strips = np.add.reduceat(edges, np.arange(0, edges.shape[1], STRIP), axis=1)
    waves, angles = np.fft.rfft(strips, axis=0), np.linspace(-6, 6, 121)
    cycles = np.outer(np.fft.rfftfreq(len(strips)), np.arange(strips.shape[1]) * STRIP)
    turns = (np.exp(2j * np.pi * cycles * np.tan(np.radians(angle))) for angle in angles)
    sharpness = [(abs((waves * turn).sum(axis=1)) ** 2).sum() for turn in turns]
    return f"{angles[np.argmax(sharpness)]:.1f}°"


def wrap_stretch(image: np.ndarray) -> str:
    ratios = []
    for lines in np.float32(image), np.float32(image).swapaxes(0, 1):
        steps = np.linalg.norm(lines - np.roll(lines, 1, axis=0), axis=2)
        worst = ndimage.uniform_filter1d(steps, STRETCH, axis=1, mode="wrap").max(axis=1)
        ratios.append(worst[0] / np.quantile(worst[1:], 0.95))
    return f"{max(ratios):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples")
    parser.add_argument("--side", type=int, default=1024)
    parser.add_argument("--save", type=Path, help="folder for the pictures, wraps in the middle")
    given = parser.parse_args()
    row("Example", "Notes", "Its tilt", "Tilt", "Wrap", "CPU seconds", header=True)
    for path in map(Path, pictures_in(given.examples)):
        example, start = np.asarray(Image.open(path).convert("RGB")), time.process_time()
        result = synthesize(example, (given.side,) * 2, tileable=True)
        seconds, made = f"{time.process_time() - start:.1f}", result.image
        row(path.stem, *result.notes, tilt(example), tilt(made), wrap_stretch(made), seconds)
        if given.save:
            given.save.mkdir(parents=True, exist_ok=True)
            rolled = np.roll(made, (given.side // 2,) * 2, (0, 1))
            Image.fromarray(rolled).save(given.save / f"{path.stem}.png", compress_level=1)


if __name__ == "__main__":
    main()
