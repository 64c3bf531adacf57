"""Every feature through the API, the command and a config, at three sizes, with peak memory.

    python benchmarks/interfaces.py [PHOTOGRAPH ...] [--sizes 128 1 12] [--only fill]

The size is the result's. The API's time is a second call in one process, without files. The
others are whole commands. Each figure is the worst over the photographs.
"""

import argparse
import json
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from commands import SAMPLE, TEXSYNTH, Cost, apart, box, cost_of, peak_mib, photograph_at, row
from PIL import Image

import texsynth
from texsynth.files.finding import pictures_in
from texsynth.files.reading import read_picture

SIZES = {"128": (128, 128), "1": (1152, 864), "12": (4000, 3000)}

Size = tuple[int, int]
Feature = tuple[dict[str, Any], Callable[[Any], Any]]  # A job, and the same through the API.


class Pictures(dict):
    """The pictures that `prepare` made, read on first use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __missing__(self, name: str) -> np.ndarray:
        self[name] = read_picture(self.folder / f"{name}.png").pixels
        return self[name]


def prepare(photograph: str, size: Size, folder: Path) -> None:
    image, hole = photograph_at(photograph, size), box(size)
    pixels, side = np.asarray(image), max(min(size) // 3, 64)
    pictures = {
        "wall": pixels,
        "mask": hole,
        "avoid": box(size, 0.1, 0.1),
        "painted": pixels * ~hole[..., None],
        "erased": np.dstack([pixels, ~hole * np.uint8(255)]),
        "height": pixels[..., 1] * np.uint16(257),
        "near": pixels[:, : size[0] // 2],
        "low": np.asarray(image.reduce(4)),
        "view": np.asarray(Image.fromarray(np.roll(pixels, 2, (0, 1))).reduce(4)),
        "example": pixels[side : 2 * side, side : 2 * side],
        "bumps": pixels[side : 2 * side, side : 2 * side, 1] * np.uint16(257),
        "other": pixels[:side, :side],
    }
    for name, array in pictures.items():
        Image.fromarray(array).save(folder / f"{name}.png", compress_level=1)


def features(size: Size) -> dict[str, Feature]:
    width, height = size
    corners = [(0, 0), (width - 1, height // 20), (width - 1, height - 9), (0, height - 1)]

    def sharpen(job: dict[str, Any], api: Callable[[Any], dict] | None = None) -> Feature:
        return (
            {"task": "super-resolve", "input": "low.png"} | job,
            lambda p: texsynth.super_resolve(p["low"], **(api(p) if api else job)),
        )

    def with_source(**more: Any) -> Feature:
        return sharpen({"source": "near.png"} | more, lambda p: {"sources": [p["near"]]} | more)

    def fill(job: dict[str, Any], api: Callable[[Any], dict] | None = None) -> Feature:
        return (
            {"task": "fill", "input": "wall.png", "mask": "mask.png"} | job,
            lambda p: texsynth.fill_holes(p["wall"], p["mask"], **(api(p) if api else job)),
        )

    def grow(job: dict[str, Any], api: Callable[[Any], dict] | None = None) -> Feature:
        def call(p: Any) -> Any:
            given = {"example": p["example"]} | (api(p) if api else job)
            return texsynth.synthesize(shape=(height, width), **given)

        return {
            "task": "synthesize",
            "input": "example.png",
            "size": f"{width}x{height}",
        } | job, call

    return {
        "super-resolve, scale found": with_source(),
        "super-resolve": with_source(scale=4),
        "super-resolve, draft": with_source(scale=4, quality="draft"),
        "super-resolve, best": with_source(scale=4, quality="best"),
        "super-resolve, no source": sharpen({"scale": 4}),
        "super-resolve, tileable": sharpen({"scale": 4, "tileable": "both"}),
        "super-resolve, two views": sharpen(
            {"scale": 4, "view": "view.png"}, lambda p: {"scale": 4, "views": [p["view"]]}
        ),
        "super-resolve, size and confidence": sharpen(
            {"size": f"{width - 9}x{height - 7}", "confidence": "sure.png"},
            lambda p: {"shape": (height - 7, width - 9)},
        ),
        "fill": fill({}),
        "fill, draft": fill({"quality": "draft"}),
        "fill, best": fill({"quality": "best"}),
        "fill, grow and avoid": fill(
            {"grow": 3, "avoid": "avoid.png"}, lambda p: {"grow": 3, "avoid": p["avoid"]}
        ),
        "fill, source": fill({"source": "near.png"}, lambda p: {"sources": [p["near"]]}),
        "fill, corners": fill(
            {"corners": " ".join(f"{x},{y}" for x, y in corners)},
            lambda p: {"corners": [corner[::-1] for corner in corners]},
        ),
        "fill, 16-bit map": fill({"also": "height.png"}, lambda p: {"also": [p["height"]]}),
        "fill, debug": fill({"debug_dir": "debug"}, lambda p: {"trace": True}),
        "fill, hole colour": (
            {"task": "fill", "input": "painted.png", "hole_color": "black"},
            lambda p: texsynth.fill_holes(p["painted"], p["mask"]),
        ),
        "fill, transparent": (
            {"task": "fill", "input": "erased.png"},
            lambda p: texsynth.fill_holes(p["erased"], None),
        ),
        "synthesize": grow({}),
        "synthesize, draft": grow({"quality": "draft"}),
        "synthesize, best": grow({"quality": "best"}),
        "synthesize, tileable": grow({"tileable": "both"}),
        "synthesize, extend": grow({"keep_at": "centre"}),
        "synthesize, 16-bit map": grow({"also": "bumps.png"}, lambda p: {"also": [p["bumps"]]}),
        "synthesize, two examples": grow(
            {"examples": "other.png"}, lambda p: {"example": [p["example"], p["other"]]}
        ),
        "retarget": (
            {
                "task": "retarget",
                "input": "wall.png",
                "size": f"{height * 5 // 3}x{width * 3 // 5}",
            },
            lambda p: texsynth.retarget(p["wall"], (width * 3 // 5, height * 5 // 3)),
        ),
        "basis": (
            {"task": "basis", "input": "wall.png"},
            lambda p: texsynth.subwindow.pca(p["wall"] / np.float32(255), 16, 25),
        ),
    }


def through_api(name: str, size: Size, folder: Path) -> Cost:
    call, pictures = features(size)[name][1], Pictures(folder)
    call(pictures)
    started = time.perf_counter()
    call(pictures)
    return Cost(time.perf_counter() - started, peak_mib(resource.getrusage(resource.RUSAGE_SELF)))


def command_for(job: dict[str, Any]) -> list[str]:
    positional = [job[key] for key in ("task", "input", "examples") if key in job]
    options = (key for key in job if key not in ("task", "input", "examples"))
    flags = [f"--{key.replace('_', '-')}={job[key]}" for key in options]
    return [TEXSYNTH, *positional, *flags, "-o", "command.png"]


def measure(name: str, size: Size, folder: Path) -> tuple[Cost, Cost, Cost]:
    job = features(size)[name][0]
    api = apart(through_api, name, size, folder)
    command = cost_of(command_for(job), folder)
    (folder / "job.yaml").write_text(json.dumps({"jobs": [job | {"output": "config.png"}]}))
    config = cost_of([TEXSYNTH, "run", "job.yaml", "--redo"], folder)
    if (folder / "command.png").read_bytes() != (folder / "config.png").read_bytes():
        raise RuntimeError("the command and the config gave different results")
    return api, command, config


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", nargs="*", default=[SAMPLE], help="files or folders")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", default="", help="features whose name holds this")
    given = parser.parse_args()
    photographs = [path for place in given.photographs for path in pictures_in(place)]
    row("Feature", "Size", "API", "Command", "Config", header=True)
    for size in map(SIZES.get, given.sizes):
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in photographs]
            for photograph, folder in zip(photographs, folders, strict=True):
                apart(prepare, photograph, size, folder)
            for name in (name for name in features(size) if given.only in name):
                try:
                    columns = zip(*(measure(name, size, folder) for folder in folders), strict=True)
                    cells = [
                        f"{max(cost.seconds for cost in costs):.2f} s, "
                        f"{max(cost.peak_mib for cost in costs):.0f} MiB"
                        for costs in columns
                    ]
                except (RuntimeError, texsynth.InputError) as error:
                    cells = [f"failed: {error}", "", ""]
                row(name, "×".join(map(str, size)), *cells)


if __name__ == "__main__":
    main()
