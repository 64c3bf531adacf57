"""Super-resolution beyond the main suites: other scales and cameras, other sources, and views.

    python benchmarks/superres.py [PHOTOS] [--quality draft] [--only views]

Each figure is a mean PSNR in dB over the photographs, away from any source that overlaps.
"""

import argparse
import io
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from texsynth import super_resolve

MULTIPLE = 24  # Of every scale below.
Reduce = Callable[[np.ndarray, float], np.ndarray]
Rows = Iterator[tuple[str, np.ndarray, np.ndarray]]  # A label, the baseline and the result.


def resized(photo: np.ndarray, factor: float, profile: int = Image.BICUBIC) -> np.ndarray:
    size = (round(photo.shape[1] * factor), round(photo.shape[0] * factor))
    return np.asarray(Image.fromarray(photo).resize(size, profile))


def bicubic(photo: np.ndarray, scale: float) -> np.ndarray:
    return resized(photo, 1 / scale)


def area(photo: np.ndarray, scale: float) -> np.ndarray:
    return resized(photo, 1 / scale, Image.BOX)


def jpeg(photo: np.ndarray, scale: float) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(bicubic(photo, scale)).save(file, "JPEG", quality=75)
    return np.asarray(Image.open(file))


def soft(photo: np.ndarray, scale: float) -> np.ndarray:
    low = area(ndimage.gaussian_filter(photo, (scale / 2, scale / 2, 0)), scale)
    noise = np.random.default_rng(0).normal(0, 2, low.shape)
    return np.clip(np.rint(low + noise), 0, 255).astype(np.uint8)


CAMERAS: list[tuple[Reduce, float]] = [
    *((bicubic, scale) for scale in (1.5, 2, 3, 8)),
    *((reduce, 4) for reduce in (area, jpeg, soft)),
]


def cameras(photo: np.ndarray, other: np.ndarray, quality: str) -> Rows:
    """The left third is the source; the baseline is bicubic enlargement."""
    for reduce, scale in CAMERAS:
        low = reduce(photo, scale)
        result = super_resolve(low, photo[:, : photo.shape[1] // 3], scale=scale, quality=quality)
        yield f"{reduce.__name__} x{scale}: bicubic, ours", resized(low, scale), result.image


def sources(photo: np.ndarray, other: np.ndarray, quality: str) -> Rows:
    """No overlap: the target is the right two thirds, whose blur and noise must be guessed."""
    third = photo.shape[1] // 3
    for reduce in (bicubic, jpeg, soft):
        low, name = reduce(photo[:, third:], 4), reduce.__name__
        alone, beside, unrelated = (
            super_resolve(low, given, scale=4, quality=quality).image
            for given in ([], [photo[:, :third]], [other])
        )
        yield f"{name}: bicubic, no source", resized(low, 4), alone
        yield f"{name}: no source, adjoining source", alone, beside
        yield f"{name}: no source, unrelated source", alone, unrelated


def views(photo: np.ndarray, other: np.ndarray, quality: str) -> Rows:
    """Eight views, each shifted by a random fraction of a pixel; no source."""
    shifts = np.random.default_rng(0).uniform(-6, 6, (7, 2))
    moved = [ndimage.shift(photo / 1.0, (*shift, 0), mode="reflect") for shift in shifts]
    moved = [np.clip(np.rint(each), 0, 255).astype(np.uint8) for each in moved]
    for scale in (2, 4):
        low, rest = area(photo, scale), [area(each, scale) for each in moved]
        one, eight = (super_resolve(low, scale=scale, views=v, quality=quality) for v in ([], rest))
        yield f"area x{scale}: one view, eight views", one.image, eight.image


def psnr(result: np.ndarray, photo: np.ndarray) -> float:
    """Over the right two thirds, less a margin."""
    scored = np.s_[8:-8, 16 - photo.shape[1] * 2 // 3 : -8]
    return float(10 * np.log10(255**2 / np.mean((result[scored] - photo[scored] / 1.0) ** 2)))


def load(path: Path, side: int) -> np.ndarray:
    photo = np.asarray(Image.open(path).convert("RGB"))
    height, width = (min(length, side) // MULTIPLE * MULTIPLE for length in photo.shape[:2])
    top, left = (photo.shape[0] - height) // 2, (photo.shape[1] - width) // 2
    return photo[top : top + height, left : left + width]


def main() -> None:
    suites = {suite.__name__: suite for suite in (cameras, sources, views)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", nargs="?", type=Path, default=Path(__file__).parents[1] / "data")
    parser.add_argument("--quality", default="standard")
    parser.add_argument("--only", choices=suites)
    parser.add_argument("--side", type=int, default=1024, help="use the middle of larger pictures")
    args = parser.parse_args()
    paths = sorted(
        p for p in args.photos.iterdir() if p.suffix.lower() in Image.registered_extensions()
    )
    photos = [load(path, args.side) for path in paths]
    print("| Case | Baseline | Result | Mean gain | Least gain |\n|---|---|---|---|---|")
    for name in [args.only] if args.only else suites:
        scores: dict[str, list[list[float]]] = {}
        for photo, other in zip(photos, photos[1:] + photos[:1], strict=True):
            for label, *pair in suites[name](photo, other, args.quality):
                scores.setdefault(label, []).append([psnr(image, photo) for image in pair])
        for label, pairs in scores.items():
            (baseline, result), gains = np.mean(pairs, axis=0), np.diff(pairs)
            figures = f"{baseline:.2f} | {result:.2f} | {gains.mean():+.2f} | {gains.min():+.2f}"
            print(f"| {label} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
