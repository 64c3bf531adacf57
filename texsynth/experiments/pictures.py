"""The pictures that experiments work on: float32 (H, W, 1 or 3) in [0, 1]."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from texsynth.errors import InputError
from texsynth.experiments.settings import Picture
from texsynth.files.reading import read_picture
from texsynth.imaging.pictures import Encoding, as_array, colour_of, size_text
from texsynth.imaging.resample import resize

Item = TypeVar("Item")


@dataclass(frozen=True)
class Subject:
    name: str
    pixels: np.ndarray

    @property
    def title(self) -> str:
        return f"{self.name} {size_text(self.pixels.shape)}"


def load(path: Path, size: tuple[int, int] | None, max_side: int) -> Subject:
    """Scale a picture to cover `size` and crop its middle, or else shrink it to `max_side`."""
    picture = read_picture(path)
    if picture.void is not None:
        raise InputError(f"{path} has pixels with no data: fill or crop them first")
    colour = as_array(colour_of(picture.pixels), str(path))
    pixels, shape = Encoding.of(colour, str(path)).decode(colour), np.array(colour.shape[:2])
    zoom = (size[::-1] / shape).max() if size else min(max_side / shape.max(), 1)
    if zoom != 1:
        pixels = resize(pixels, tuple(np.maximum(np.rint(shape * zoom), 1).astype(int))).clip(0, 1)
    if size:
        top, left = np.subtract(pixels.shape[:2], size[::-1]) // 2
        pixels = pixels[top : top + size[1], left : left + size[0]].copy()
    return Subject(path.stem, pixels)


def load_all(pictures: Sequence[Picture], max_side: int, least_side: int) -> list[Subject]:
    """Load every picture before any work starts, and refuse one that is too small for it."""
    subjects = [load(path, each.size, max_side) for each in pictures for path in each.files()]
    for subject in subjects:
        if min(subject.pixels.shape[:2]) < least_side:
            raise InputError(
                f"{subject.title} is too small for these windows: "
                f"give at least {least_side} pixels a side, after max_side and size"
            )
        if not np.ptp(subject.pixels, axis=(0, 1)).max() > 1e-5:
            raise InputError(f"{subject.title} is one flat colour: give a picture with detail")
    return subjects


def tracked(items: Sequence[Item], progress: Callable[[float], None]) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(done / len(items))
        yield item
