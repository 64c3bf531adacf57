"""Reading and writing, against the bare codec at the same settings.

    python benchmarks/files.py [PHOTOGRAPH] [--size 3000 2000]

Ours includes the checks, the metadata, and waiting for the disk.
"""

import argparse
import functools
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from commands import SAMPLE, photograph_at, row
from PIL import Image

from texsynth.files.reading import read_picture
from texsynth.files.writing import write_picture

Codec = tuple[Callable[[Path], np.ndarray], Callable[[Path, np.ndarray], object]]


def pillow(**options: object) -> Codec:
    return (
        lambda path: np.asarray(Image.open(path)),
        lambda path, pixels: Image.fromarray(pixels).save(path, **options),
    )


LIBPNG: Codec = (
    lambda path: imagecodecs.png_decode(path.read_bytes()),
    lambda path, pixels: path.write_bytes(
        imagecodecs.png_encode(pixels, level=1, filter=128, strategy=3)  # Paeth, run lengths.
    ),
)
TIFFFILE: Codec = (
    tifffile.imread,
    functools.partial(
        tifffile.imwrite, compression="zlib", compressionargs={"level": 1}, predictor=True
    ),
)
CASES = [
    (".png", np.uint8, LIBPNG),
    (".png", np.uint16, LIBPNG),
    (".tif", np.uint16, TIFFFILE),
    (".tif", np.float32, TIFFFILE),
    (".jpg", np.uint8, pillow(quality=95, subsampling=0)),
    (".webp", np.uint8, pillow(lossless=True, exact=True, method=0, quality=0)),
    (".bmp", np.uint8, pillow()),
    (".tga", np.uint8, pillow()),
    (".ppm", np.uint8, pillow()),
]


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    return 1000 * min(timeit.repeat(lambda: work(*arguments), number=1, repeat=3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", nargs="?", default=SAMPLE)
    parser.add_argument("--size", nargs=2, type=int, default=(3000, 2000))
    given = parser.parse_args()
    photograph = np.asarray(photograph_at(given.photograph, tuple(given.size)))
    row("Format", "Read (ms)", "× codec", "Write (ms)", "× codec", header=True)
    with tempfile.TemporaryDirectory() as scratch:
        for suffix, dtype, (read, write) in CASES:
            path, pixels = Path(scratch, f"picture{suffix}"), photograph.astype(dtype)
            bare_write, our_write = (milliseconds(f, path, pixels) for f in (write, write_picture))
            bare_read, our_read = (milliseconds(f, path) for f in (read, read_picture))
            row(
                f"{suffix}, {pixels.dtype}",
                f"{our_read:.0f}",
                f"{our_read / bare_read:.2f}",
                f"{our_write:.0f}",
                f"{our_write / bare_write:.2f}",
            )


if __name__ == "__main__":
    main()
