"""What the benchmarks of whole commands share: running one, and making its pictures."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from texsynth.files.finding import bundled

SAMPLE = str(bundled("data") / "hawa_mahal.webp")
TEXSYNTH = shutil.which("texsynth", path=Path(sys.executable).parent) or "texsynth"


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float


def peak_mib(usage: Any) -> float:
    return usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)


def cost_of(command: Sequence[str], folder: Path | None = None, **variables: str) -> Cost:
    """Wall time, and the peak memory of the largest process. A command that fails raises."""
    started = time.perf_counter()
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise RuntimeError(errors.strip())
    return Cost(time.perf_counter() - started, peak_mib(usage))


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """Call `work` in a fresh process. A child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def photograph_at(path: str, size: tuple[int, int]) -> Image.Image:
    """The photograph, cropped to the shape of `size` (width, height) and resized to it."""
    with Image.open(path) as image:
        return ImageOps.fit(ImageOps.exif_transpose(image).convert("RGB"), size)


def box(size: tuple[int, int], across: float = 0.4, down: float = 0.4) -> np.ndarray:
    """A square mask, a quarter of the short side across, at those shares of the picture."""
    mask = np.zeros(size[::-1], bool)
    left, top, side = int(size[0] * across), int(size[1] * down), min(size) // 4
    mask[top : top + side, left : left + side] = True
    return mask


def row(*cells: object, header: bool = False) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|---" * len(cells) + "|")
