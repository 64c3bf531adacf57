"""Time and peak memory of hole filling, as the picture grows.

    python benchmarks/fill_large.py [PHOTOGRAPH] [--megapixels 1 10 24 30] [--side 16384]

The photograph is enlarged to each size. A "box" is a quarter of the short side across; a "street"
is a tree, a post and a cable; a "spot" is 200 pixels across. Each runs in a fresh process, whose
peak includes the picture and the result.
"""

import argparse
import resource
import time

import numpy as np
from cases import fill_street
from commands import SAMPLE, apart, box, peak_mib, photograph_at, row

from texsynth import fill_holes

SPOT = 200


def measure(path: str, side: int, kind: str) -> tuple[float, float]:
    """Warm seconds, and peak MiB."""
    fill_holes(photograph_at(path, (400, 400)), box((400, 400)))
    picture = np.asarray(photograph_at(path, (side, side)))
    if kind == "street":
        hole = fill_street(picture, np.random.default_rng(0)).hole
    else:
        hole = box((side, side))
        if kind == "spot":
            hole[int(0.4 * side) + SPOT :] = hole[:, int(0.4 * side) + SPOT :] = False
    start = time.perf_counter()
    fill_holes(picture, hole)
    return time.perf_counter() - start, peak_mib(resource.getrusage(resource.RUSAGE_SELF))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", nargs="?", default=SAMPLE)
    parser.add_argument("--megapixels", type=float, nargs="*", default=[1, 10, 24, 30])
    parser.add_argument("--side", type=int, nargs="*", default=[], help="further sizes, for a spot")
    given = parser.parse_args()
    sides = [round(1000 * size**0.5) for size in given.megapixels]
    work = [(side, kind) for kind in ("box", "street") for side in sides]
    row("Picture", "Hole", "Seconds", "Seconds a megapixel", "Peak GiB", header=True)
    for side, kind in work + [(side, "spot") for side in given.side]:
        seconds, peak = apart(measure, given.photograph, side, kind)
        row(
            f"{side}²",
            kind,
            f"{seconds:.2f}",
            f"{seconds * 1e6 / side**2:.2f}",
            f"{peak / 1024:.2f}",
        )


if __name__ == "__main__":
    main()
