"""The training photographs with their labels, and the objects that can be cut out of them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from texsynth.facade.classifier import CLASSES

UNLABELLED = 255


@dataclass(frozen=True)
class Labelled:
    rgb: np.ndarray  # uint8.
    labels: np.ndarray  # Indices into CLASSES.


def read_labelled(folders: list[Path]) -> tuple[list[Labelled], list[Labelled]]:
    """The photographs of outlines.txt, found by name in `folders`, and their starred objects."""
    paths = {path.stem: path for folder in folders for path in folder.iterdir()}
    photographs, objects = [], []
    for section in Path(__file__).with_name("outlines.txt").read_text().split("\n[")[1:]:
        title, *shapes = section.strip().splitlines()
        rgb = np.asarray(Image.open(paths[title.rstrip("]")]).convert("RGB"))
        labels = np.full(rgb.shape[:2], UNLABELLED, np.uint8)
        for shape in shapes:
            kind, inside = _drawn(shape, labels.shape)
            labels[inside] = CLASSES.index(kind) if kind != "none" else UNLABELLED
            if "*" in shape:
                left, top, width, height = cv2.boundingRect(np.uint8(inside))
                box = np.s_[top : top + height, left : left + width]
                objects.append(Labelled(rgb[box], np.where(inside, labels, UNLABELLED)[box]))
        photographs.append(Labelled(rgb, labels))
    return photographs, objects


def _drawn(line: str, shape: tuple[int, int]) -> tuple[str, np.ndarray]:
    head, *pairs = line.split()
    kind, _, width = head.rstrip("*").partition("/")
    scale, canvas = max(shape) / 1000, np.zeros(shape, np.uint8)
    points = np.int32(np.rint(np.float32([pair.split(",") for pair in pairs]) * scale))
    if width:
        cv2.polylines(canvas, [points], False, 1, round(int(width) * scale))
    elif len(points) == 2:
        cv2.rectangle(canvas, *points.tolist(), 1, cv2.FILLED)
    else:
        cv2.fillPoly(canvas, [points], 1)
    return kind, canvas > 0
