"""Score and time methods side by side on a folder of photographs.

python benchmarks/measure.py fill-box texsynth shiftmap --photos FOLDER --lpips
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

import cases
import metrics
import numpy as np
from methods import METHODS
from PIL import Image

from texsynth.files.finding import pictures_in


def measure(
    suite: str, methods: list[str], photos: list[Path], lpips: bool, save: Path | None = None
) -> Iterator[dict]:
    """One row for each photograph and method. A method's first call is a warm-up, not timed."""
    for index, photo in enumerate(photos):
        case = cases.make(suite, photo)
        perceptual = metrics.lpips_against(case.truth, case.scored) if lpips else None
        for method in methods:
            if index == 0:
                METHODS[method](case)
            start = time.perf_counter()
            result = METHODS[method](case)
            seconds = time.perf_counter() - start
            row = {"suite": suite, "photo": photo.stem, "method": method}
            row["seconds"] = round(seconds, 3)
            row["psnr"] = round(metrics.psnr(result, case.truth, case.scored), 3)
            if perceptual:
                row["lpips"] = round(perceptual(result), 4)
            if save:
                save.mkdir(parents=True, exist_ok=True)
                Image.fromarray(result).save(save / f"{suite}_{photo.stem}_{method}.png")
            yield row


def means(rows: list[dict], method: str) -> dict[str, float]:
    mine = [row for row in rows if row["method"] == method]
    figures = [key for key in ("psnr", "lpips", "seconds") if key in mine[0]]
    return {key: round(float(np.mean([row[key] for row in mine])), 3) for key in figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=cases.SUITES)
    parser.add_argument("methods", nargs="+", choices=METHODS)
    parser.add_argument("--photos", type=Path, default=Path(__file__).parents[1] / "data")
    parser.add_argument("--lpips", action="store_true", help="needs torch; 1 s a picture")
    parser.add_argument("--save", type=Path, help="folder for the pictures")
    args = parser.parse_args()
    photos, rows = [Path(name) for name in pictures_in(args.photos)], []
    for row in measure(args.suite, args.methods, photos, args.lpips, args.save):
        print(json.dumps(row), flush=True)
        rows.append(row)
    for method in args.methods:
        print(f"mean {method:14}", means(rows, method))


if __name__ == "__main__":
    main()
