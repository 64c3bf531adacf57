"""Time the sub-window engine beside scikit-learn and BLAS, and measure its memory.

Run it on a quiet machine: python benchmarks/engine.py [--small]
"""

import argparse
import resource
import subprocess
import sys
import timeit
from collections.abc import Callable

import numpy as np
from PIL import Image
from sklearn.decomposition import PCA

from texsynth import subwindow
from texsynth.files.finding import bundled

COMPONENTS = 25
SOLVERS = ("randomized", "covariance_eigh", "arpack")  # "full" takes many times as long.
BLOCK = 4096  # Windows in one call of syrk.
OUR_REPEATS, THEIR_REPEATS = 15, 2

# In a process of its own, whose peak no other work has raised.
MEMORY_SCRIPT = """
import sys, numpy as np
from texsynth import subwindow
image = np.random.default_rng(0).integers(256, size=(int(sys.argv[1]), 6000, 3), dtype=np.uint8)
subwindow.covariance(image, 32)
"""


def best(work: Callable[[], object], repeats: int) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def facade(width: int, height: int) -> np.ndarray:
    pixels = np.asarray(Image.open(bundled("data") / "hawa_mahal.webp").convert("RGB"))
    return pixels[160 : 160 + height, 290 : 290 + width] / np.float32(255)


def report(work: str, ours: float, peer: str, theirs: float, note: str) -> None:
    print(
        f"{work}: {ours * 1e3:.1f} ms; {peer}: {theirs * 1e3:.0f} ms; {theirs / ours:.1f}x; {note}"
    )


def compare_pca(width: int, height: int, side: int) -> None:
    """The peer is handed its patches already extracted, in float32."""
    image = facade(width, height)
    ours = best(lambda: subwindow.pca(image, side, COMPONENTS).project(image), OUR_REPEATS)
    held = subwindow.pca(image, side, COMPONENTS).project(image).var(axis=(0, 1), dtype=float).sum()
    patches = subwindow.Window(side).view(image).reshape(-1, side * side * 3)
    peers = {name: PCA(COMPONENTS, svd_solver=name, random_state=0) for name in SOLVERS}
    theirs = {
        name: best(lambda peer=peer: peer.fit_transform(patches), THEIR_REPEATS)
        for name, peer in peers.items()
    }
    fastest = min(theirs, key=theirs.__getitem__)
    share = held / peers[fastest].transform(patches).var(axis=0, dtype=float).sum()
    work = f"pca + project, {width}x{height}, window {side}"
    report(work, ours, f"scikit-learn ({fastest})", theirs[fastest], f"{share:.4%} of its variance")


def blocked_syrk(patches: np.ndarray) -> np.ndarray:
    """NumPy gives the product of a matrix and its own transpose to syrk."""
    total = np.zeros((patches.shape[1],) * 2, np.float32)
    for start in range(0, len(patches), BLOCK):
        block = patches[start : start + BLOCK]
        total += block.T @ block
    return total / len(patches)


def compare_covariance(width: int, height: int, side: int) -> None:
    """The peer is handed its patches already extracted and centred."""
    image = facade(width, height)
    ours = best(lambda: subwindow.covariance(image, side), OUR_REPEATS)
    patches = subwindow.Window(side).view(image).reshape(-1, side * side * 3)
    patches -= patches.mean(axis=0, dtype=float).astype(np.float32)
    theirs = best(lambda: blocked_syrk(patches), THEIR_REPEATS)
    expected = blocked_syrk(patches)
    error = np.linalg.norm(subwindow.covariance(image, side) - expected) / np.linalg.norm(expected)
    work = f"exact covariance, {width}x{height}, window {side}"
    report(work, ours, "blocked float32 syrk", theirs, f"they differ by {error:.0e}")


def measure_memory(rows: int) -> None:
    subprocess.run([sys.executable, "-c", MEMORY_SCRIPT, str(rows)], check=True)
    unit = 1 if sys.platform == "darwin" else 1024
    beyond = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit - rows * 6000 * 3
    print(f"covariance, 6000x{rows}, window 32, float64: {beyond / 2**30:.2f} GiB beyond the image")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="a quick check at a quarter the size")
    shrink = 4 if parser.parse_args().small else 1
    measure_memory(4000 // shrink**2)  # First: a child's peak starts from its parent's.
    compare_covariance(202 // shrink, 402 // shrink, 32 // shrink)
    compare_pca(202 // shrink, 402 // shrink, 32 // shrink)
    compare_pca(256 // shrink, 256 // shrink, 16 // shrink)


if __name__ == "__main__":
    main()
