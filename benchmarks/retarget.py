"""Retargeting: the bays and floors found in each facade, and the time to change their number.

    python benchmarks/retarget.py FACADES [--save FOLDER]

Each facade gains three bays and two floors, loses one of each, and is fitted to 150% of its width
and 80% of its height. Seconds are the CPU's, for each megapixel of the larger of the facade and
the result. There is no true result to compare with: judge the saved pictures.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from commands import row
from PIL import Image

from texsynth import InputError, retarget
from texsynth.files.finding import pictures_in


def changes(height: int, width: int) -> dict[str, dict]:
    return {
        "more": {"add_bays": 3, "add_floors": 2},
        "fewer": {"add_bays": -1, "add_floors": -1},
        "fitted": {"shape": (height * 4 // 5, width * 3 // 2)},
    }


def measure(path: Path, save: Path | None) -> None:
    facade, cells = np.asarray(Image.open(path).convert("RGB")), []
    found = retarget(facade).notes[0]
    for name, change in changes(*facade.shape[:2]).items():
        start = time.process_time()
        try:
            result = retarget(facade, **change)
        except InputError:
            cells.append("refused")
            continue
        megapixels = max(facade.size, result.image.size) / 3e6
        cells.append(f"{(time.process_time() - start) / megapixels:.2f} / {result.doubt:.2f}")
        if save:
            save.mkdir(parents=True, exist_ok=True)
            Image.fromarray(result.image).save(save / f"{path.stem}_{name}.png", compress_level=1)
    row(path.stem, found, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facades")
    parser.add_argument("--save", type=Path, help="folder for the pictures")
    given = parser.parse_args()
    row("Facade", "Notes", *(f"{name}: seconds / doubt" for name in changes(0, 0)), header=True)
    for path in pictures_in(given.facades):
        measure(Path(path), given.save)


if __name__ == "__main__":
    main()
