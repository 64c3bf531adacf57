"""What a command costs beyond its work: help, imports, cached kernels, and the first compile.

    python benchmarks/startup.py [PHOTOGRAPH] [--repeats 5] [--no-compile]

Each figure is a median, at one megapixel. The overhead includes reading and writing PNG.
"""

import argparse
import compileall
import statistics
import sys
import tempfile
from pathlib import Path

from commands import SAMPLE, TEXSYNTH, apart, cost_of, row
from interfaces import SIZES, command_for, features, prepare, through_api

import texsynth

TASKS = ("super-resolve", "fill", "synthesize")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", nargs="?", default=SAMPLE)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--no-compile", action="store_true", help="skip the first runs")
    given = parser.parse_args()
    compileall.compile_dir(texsynth.__path__[0], quiet=1)  # As pip does, unless it is editable.

    def median(measure):
        return statistics.median(measure().seconds for _ in range(given.repeats))

    row("Start", "Seconds", header=True)
    starts = {
        "`texsynth --help`": [TEXSYNTH, "--help"],
        "`import texsynth`": [sys.executable, "-c", "import texsynth"],
        "`import numba`, for scale": [sys.executable, "-c", "import numba, os; os._exit(0)"],
    }
    for name, command in starts.items():
        row(name, f"{median(lambda command=command: cost_of(command)):.3f}")
    print()
    row("Task", "Warm call (s)", "Command (s)", "Overhead (s)", "Compiling (s)", header=True)
    size = SIZES["1"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        apart(prepare, given.photograph, size, folder)
        for task in TASKS:
            command = command_for(features(size)[task][0])
            warm = median(lambda task=task: apart(through_api, task, size, folder))
            whole = median(lambda command=command: cost_of(command, folder))
            compiling = ""
            if not given.no_compile:
                first = cost_of(command, folder, NUMBA_CACHE_DIR=str(folder / task))
                compiling = f"{first.seconds - whole:.1f}"
            row(task, f"{warm:.2f}", f"{whole:.2f}", f"{whole - warm:.2f}", compiling)


if __name__ == "__main__":
    main()
