"""A batch of 512² facades on one worker and on two, and planning or resuming a whole city.

    python benchmarks/batch.py [PHOTOGRAPH ...] [--facades 500] [--planned 50000] [--task fill]

Overhead is what one single-threaded worker spends beyond a plain loop that reads, calls the API and
writes. The figure against the API calls alone counts the files as overhead too.
"""

import argparse
import os
import resource
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from commands import SAMPLE, TEXSYNTH, Cost, apart, box, cost_of, peak_mib, photograph_at, row
from PIL import Image

import texsynth
from texsynth.files.finding import pictures_in
from texsynth.files.reading import read_picture
from texsynth.files.writing import write_picture
from texsynth.jobs.config import load_config
from texsynth.jobs.job import Outcome
from texsynth.jobs.plan import plan
from texsynth.jobs.record import Record

SIZE = (512, 512)
OPTIONS = {
    "fill": ["--mask", "mask.png"],
    "super-resolve": ["--source", "near.png", "--scale", "2"],
}
CITY = """\
jobs:
  - task: fill
    input: facades/**/*.jpg
    mask: masks/{name}.png
    output: filled/{name}.png
"""


def make_facades(photographs: list[str], count: int, folder: Path) -> None:
    """Crops at random places, in ten folders."""
    rng = np.random.default_rng(0)
    images = [photograph_at(path, (1024, 768)) for path in photographs]
    for number in range(count):
        left, top = rng.integers([512, 256]).tolist()
        path = folder / f"facades/{number % 10}/{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        images[number % len(images)].crop((left, top, left + 512, top + 512)).save(path, quality=92)
    Image.fromarray(box(SIZE)).save(folder / "mask.png")
    images[0].crop((0, 0, *SIZE)).save(folder / "near.png")


def plain_loop(task: str, folder: Path) -> tuple[Cost, Cost]:
    """The cost of the API calls alone, and with their files."""
    os.environ["TEXSYNTH_THREADS"] = "1"
    hole, near, seconds = box(SIZE), read_picture(folder / "near.png").pixels, []
    paths = pictures_in(folder / "facades")
    for path in paths[:1] + paths:
        opened = time.perf_counter()
        pixels, called = read_picture(path).pixels, time.perf_counter()
        if task == "fill":
            result = texsynth.fill_holes(pixels, hole)
        else:
            result = texsynth.super_resolve(pixels, [near], scale=2)
        returned = time.perf_counter()
        write_picture(folder / "plain.png", result.image)
        seconds.append((returned - called, time.perf_counter() - opened))
    calls, whole = np.sum(seconds[1:], axis=0)  # The first loads the kernels.
    peak = peak_mib(resource.getrusage(resource.RUSAGE_SELF))
    return Cost(calls, peak), Cost(whole, peak)


def throughput(photographs: list[str], count: int, task: str, folder: Path) -> None:
    def batch(pictures: str, workers: int) -> Cost:
        shutil.rmtree(folder / "out", ignore_errors=True)
        command = [TEXSYNTH, task, pictures, *OPTIONS[task], "-o", "out", f"--jobs={workers}"]
        return cost_of(command, folder, TEXSYNTH_THREADS=str(workers))

    apart(make_facades, photographs, count, folder)
    bare, plain = apart(plain_loop, task, folder)
    tenth, one, two = batch("facades/0", 1), batch("facades", 1), batch("facades", 2)
    row(f"{task}, {count} facades", "Seconds", "Peak of a process (MiB)", header=True)
    runs = {"API calls alone": bare, "A plain loop": plain, "One worker": one, "Two workers": two}
    for name, cost in (runs | {"One worker, a tenth of the facades": tenth}).items():
        row(name, f"{cost.seconds:.1f}", f"{cost.peak_mib:.0f}")
    print(f"\nTwo workers: {one.seconds / two.seconds:.2f}× one.", end=" ")
    print(f"Overhead: {one.seconds / plain.seconds - 1:.1%},", end=" ")
    print(f"or {one.seconds / bare.seconds - 1:.1%} with the files.\n")


def make_city(count: int, folder: Path) -> None:
    """A dry run decodes the first pictures, so they must be real. Small ones serve."""
    size = (32, 32)
    for tree, picture in ("facades.jpg", photograph_at(SAMPLE, size)), ("masks.png", box(size)):
        write_picture(folder / tree, np.asarray(picture, np.uint8))
        copy_for_each(count, folder / tree)
    (folder / "city.yaml").write_text(CITY)


def copy_for_each(count: int, file: Path) -> None:
    """From masks.png to masks/0/0.png and so on."""
    for number in range(count):
        path = file.with_suffix("") / f"{number // 500}/{number}{file.suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, path)


def record_as_done(count: int, folder: Path) -> None:
    (folder / "filled.png").touch()
    copy_for_each(count, folder / "filled.png")
    jobs, record = plan(load_config(str(folder / "city.yaml"))), Record(f"{folder}/city-report")
    record.queue(jobs)
    for job in jobs:
        record.finish(job, Outcome())
    record.tidy()


def planning(count: int, folder: Path) -> None:
    apart(make_city, count, folder)
    listing = cost_of([TEXSYNTH, "run", "city.yaml", "--dry-run"], folder)
    apart(record_as_done, count, folder)
    resuming = cost_of([TEXSYNTH, "run", "city.yaml"], folder)
    row(f"{count} jobs", "Seconds", "Peak (MiB)", header=True)
    for name, cost in {"Plan and list": listing, "Resume, and write the review": resuming}.items():
        row(name, f"{cost.seconds:.1f}", f"{cost.peak_mib:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", nargs="*", default=[SAMPLE], help="files or folders")
    parser.add_argument("--facades", type=int, default=500, help="0 skips this part")
    parser.add_argument("--planned", type=int, default=50_000, help="0 skips this part")
    parser.add_argument("--task", choices=OPTIONS, default="fill")
    given = parser.parse_args()
    photographs = [path for place in given.photographs for path in pictures_in(place)]
    if given.facades:
        with tempfile.TemporaryDirectory() as scratch:
            throughput(photographs, given.facades, given.task, Path(scratch))
    if given.planned:
        with tempfile.TemporaryDirectory() as scratch:
            planning(given.planned, Path(scratch))


if __name__ == "__main__":
    main()
