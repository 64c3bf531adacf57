"""Time and peak memory of super-resolution by 4, as the result grows.

    python benchmarks/superres_large.py [--megapixels 1 10 24 30] [--side 16384] [--quality draft]

The facade is a photograph mirrored over and over. The source is its left third, and so grows too,
up to 48 megapixels. Each size runs in a fresh process, whose peak includes the inputs.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from texsynth import super_resolve

SCALE = 4
MAX_SOURCE_PIXELS = 48_000_000
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def mirrored(photo: np.ndarray, height: int, width: int) -> np.ndarray:
    photo = photo[:height, :width]
    extra = [(0, height - photo.shape[0]), (0, width - photo.shape[1]), (0, 0)]
    return np.pad(photo, extra, "symmetric")


def measure(path: Path, side: int, quality: str) -> tuple[float, float]:
    """Warm seconds, and peak GiB."""
    photo = Image.open(path).convert("RGB")
    photo = photo.crop((0, 0, photo.width // SCALE * SCALE, photo.height // SCALE * SCALE))
    sharp, small = np.asarray(photo), np.asarray(photo.reduce(SCALE))
    super_resolve(small[:64, :64], sharp[:256, :128], scale=SCALE, quality=quality)
    low = mirrored(small, side // SCALE, side // SCALE)
    source = mirrored(sharp, side, min(side // 3, MAX_SOURCE_PIXELS // side))
    start = time.perf_counter()
    super_resolve(low, source, scale=SCALE, quality=quality)
    seconds = time.perf_counter() - start
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT / 2**30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--photo", type=Path, default=Path(__file__).parents[1] / "data/hawa_mahal.webp"
    )
    parser.add_argument("--megapixels", type=float, nargs="*", default=[1, 8, 10, 24, 30])
    parser.add_argument("--side", type=int, nargs="*", default=[], help="further square results")
    parser.add_argument("--quality", default="standard")
    args = parser.parse_args()
    print("| Result | Seconds | Seconds a megapixel | Peak GiB |\n|---|---|---|---|")
    for side in [round(1000 * size**0.5 / SCALE) * SCALE for size in args.megapixels] + args.side:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, peak = pool.apply(measure, (args.photo, side, args.quality))
        print(
            f"| {side}² | {seconds:.2f} | {seconds * 1e6 / side**2:.2f} | {peak:.2f} |", flush=True
        )


if __name__ == "__main__":
    main()
