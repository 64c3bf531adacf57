"""Training scenes: crops of the photographs in other light, with more clutter put in front.

The photographs hold few large vehicles, people, poles and bare trees, so those are pasted or drawn
(Ghiasi et al., "Simple copy-paste is a strong data augmentation method", CVPR 2021).
"""

import cv2
import numpy as np
from labels import UNLABELLED, Labelled

from texsynth.facade.classifier import CLASSES

SIDE = 392  # Pixels: 28 patches.
BUILDING, GROUND, _, PLANT, VEHICLE, PERSON, POLE = range(len(CLASSES))
# How often each class is pasted, and the range of its longer side as a share of the scene's.
_PASTED = {
    PLANT: (0.3, 0.2, 0.7),
    VEHICLE: (1.0, 0.12, 0.8),
    PERSON: (0.6, 0.1, 0.45),
    POLE: (0.4, 0.2, 0.7),
}


def scene(
    photographs: list[Labelled], objects: list[Labelled], rng: np.random.Generator
) -> Labelled:
    variety = np.array([len(np.unique(each.labels[::8, ::8])) for each in photographs])
    made = _crop(photographs[rng.choice(len(photographs), p=variety / variety.sum())], rng)
    trees = [each for each in objects if each.labels.min() == PLANT]
    if rng.random() < 0.3:
        _reflecting_windows(made, trees[rng.integers(len(trees))], rng)
    if rng.random() < 0.7:
        if rng.random() < 0.35:
            _bare_tree(made, rng)
        if rng.random() < 0.35:
            _pole(made, rng)
        for kind, (rate, least, most) in _PASTED.items():
            own = [each for each in objects if each.labels.min() == kind]
            for _ in range(rng.poisson(rate)):
                _paste(made, own[rng.integers(len(own))], SIDE * _between(least, most, rng), rng)
    made = Labelled(_photographed(made.rgb, rng), made.labels)
    if rng.random() < 0.2:
        _surround(made, rng)
    return made


def _between(least: float, most: float, rng: np.random.Generator) -> float:
    return least * (most / least) ** rng.random()


def _resized(picture: Labelled, size: tuple[int, int], rng: np.random.Generator) -> Labelled:
    """Mirrored half of the time."""
    shrinks, way = size[0] < picture.rgb.shape[1], rng.choice([1, -1])
    rgb = cv2.resize(
        picture.rgb, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    )
    labels = cv2.resize(picture.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return Labelled(rgb[:, ::way].copy(), labels[:, ::way].copy())


def _crop(photograph: Labelled, rng: np.random.Generator) -> Labelled:
    shape = np.array(photograph.labels.shape)
    sides = np.minimum(shape.min() * _between(0.3, 1.1, rng) * rng.uniform(0.85, 1.15, 2), shape)
    height, width = np.int32(sides)
    # Mostly low in the picture, where the street is.
    top, left = np.int32((shape - sides) * (rng.random() ** 0.6, rng.random()))
    box = np.s_[top : top + height, left : left + width]
    return _resized(Labelled(photograph.rgb[box], photograph.labels[box]), (SIDE, SIDE), rng)


def _foot(made: Labelled, rng: np.random.Generator) -> tuple[int, int]:
    """An (x, y) to stand at: on the ground near its far edge, or else at the bottom."""
    x = int(rng.integers(SIDE))
    ground = np.flatnonzero(made.labels[:, x] == GROUND)
    y = ground[int(len(ground) * rng.random() ** 2)] if len(ground) else SIDE
    return x, int(max(y, SIDE / 3) + rng.integers(SIDE // 16))


def _cover(made: Labelled, rgb: np.ndarray, alpha: np.ndarray) -> None:
    made.rgb[:] = made.rgb + alpha[..., None] * (np.float32(rgb) - made.rgb)


def _paste(made: Labelled, thing: Labelled, length: float, rng: np.random.Generator) -> None:
    sides = np.array(thing.labels.shape[::-1]) * rng.uniform(0.85, 1.15, 2)
    width, height = np.int32(np.ceil(sides * min(length / sides.max(), 3)))
    thing, (x, y) = _resized(thing, (width, height), rng), _foot(made, rng)
    kind, shift = thing.labels.min(), np.float32([[1, 0, x - width // 2], [0, 1, y - height]])
    rgb = thing.rgb[..., rng.permutation(3)] if kind == VEHICLE else thing.rgb
    rgb = cv2.warpAffine(
        rgb * np.float32(rng.uniform(0.6, 1)), shift, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE
    )
    alpha = cv2.warpAffine(np.float32(thing.labels != UNLABELLED), shift, (SIDE, SIDE))
    _cover(made, rgb, cv2.blur(alpha, (3, 3)))
    made.labels[alpha > 0.5] = kind


def _bare_tree(made: Labelled, rng: np.random.Generator) -> None:
    fine, strokes = 3, np.zeros((3 * SIDE, 3 * SIDE), np.uint8)  # Twigs are thinner than a pixel.

    def branch(start: np.ndarray, angle: float, length: float, width: float, depth: int) -> None:
        for _ in range(3):
            angle += rng.normal(0, 0.03 if depth == 0 else 0.15) - 0.05 * angle
            end = start + length / 3 * np.array([np.sin(angle), -np.cos(angle)])
            cv2.line(strokes, np.int32(start), np.int32(end), 255, max(round(width), 1))
            start = end
        for turn in rng.normal((-0.45, 0.45, 0), 0.25)[: rng.integers(2, 4)] if depth < 6 else ():
            branch(start, angle + turn, length * rng.uniform(0.55, 0.85), width * 0.58, depth + 1)

    trunk = fine * SIDE * _between(0.12, 0.35, rng)
    branch(fine * np.array(_foot(made, rng), float), 0, trunk, trunk * rng.uniform(0.05, 0.12), 0)
    alpha = cv2.resize(strokes, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / np.float32(255)
    bark = (
        _between(25, 130, rng) * np.array([1.1, 1, 0.85]) * rng.uniform(0.7, 1.3, (SIDE, SIDE, 1))
    )
    _cover(made, bark, alpha)
    crown = cv2.morphologyEx(np.uint8(alpha > 0.15), cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8))
    made.labels[crown > 0] = PLANT


def _pole(made: Labelled, rng: np.random.Generator) -> None:
    """A post, often with an arm and a lamp, or with a sign."""
    (x, y), width = _foot(made, rng), round(_between(2, 10, rng))
    top = np.int32([x + rng.normal(0, 6), y - SIDE * rng.uniform(0.3, 1)])
    strokes, rgb = np.zeros((SIDE, SIDE), np.uint8), np.full_like(made.rgb, _between(20, 190, rng))
    cv2.line(strokes, (x, y), top, 255, width, cv2.LINE_AA)
    cv2.line(
        rgb, (x + width // 2, y), top + np.array([width // 2, 0]), (25, 25, 25), max(width // 3, 1)
    )
    if rng.random() < 0.5:
        lamp = top + np.int32([rng.uniform(-12, 12) * width, -2 * width])
        cv2.line(strokes, top, lamp, 255, max(width // 2, 1), cv2.LINE_AA)
        cv2.ellipse(strokes, lamp, (3 * width, width), 0, 0, 360, 255, cv2.FILLED)
    elif rng.random() < 0.6:
        cv2.circle(strokes, top, 4 * width, 255, cv2.FILLED)
        cv2.circle(rgb, top, 4 * width, rng.permutation([190, 40, 40]).tolist(), cv2.FILLED)
        cv2.circle(rgb, top, int(width * rng.uniform(1, 3)), (220, 220, 220), cv2.FILLED)
    _cover(made, rgb, strokes / np.float32(255))
    made.labels[strokes > 127] = POLE


def _reflecting_windows(made: Labelled, tree: Labelled, rng: np.random.Generator) -> None:
    """Rows of framed panes on the building, which mirror a tree and are building all the same."""
    tree = _resized(tree, (SIDE, SIDE), rng)
    sky = np.array([150, 180, 215]) * rng.uniform(0.5, 1.1)
    glass = np.where(tree.labels[..., None] == PLANT, tree.rgb, sky) * rng.uniform(0.35, 0.85) + 15
    glass, frame = np.uint8(glass), [int(rng.choice([35, 225]))] * 3
    width = int(_between(24, 110, rng))
    height, bar = int(width * rng.uniform(1, 1.8)), max(width // 20, 1)
    for top in range(rng.integers(height), SIDE - height, int(height * rng.uniform(1.1, 1.8))):
        for left in range(width // 3, SIDE - width, int(width * 1.7)):
            box = np.s_[top : top + height, left : left + width]
            if (made.labels[box] == BUILDING).all():
                made.rgb[box] = glass[box]
                for right, bottom in (width, height), (width // 2, height), (width, height // 3):
                    cv2.rectangle(made.rgb, (left, top), (left + right, top + bottom), frame, bar)


def _surround(made: Labelled, rng: np.random.Generator) -> None:
    """The blank wedges round a rectified picture, which would pass for poles."""
    frame = np.array([(0, 0), (SIDE, 0), (SIDE, SIDE), (0, SIDE)])
    corners = frame - np.sign(frame - SIDE / 2) * SIDE * rng.uniform(-0.12, 0.28, (4, 2))
    shown = cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [np.int32(corners)], 255, cv2.LINE_AA)
    _cover(made, np.full(3, rng.choice([0, 0, 128, 255])), 1 - shown / np.float32(255))
    made.labels[shown < 128] = BUILDING


def _photographed(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With another exposure, saturation, sharpness and compression."""
    values = np.float32(rgb) / 255
    grey = values.mean(axis=2, keepdims=True)
    values = grey + (values - grey) * (0 if rng.random() < 0.08 else rng.uniform(0.5, 1.2))
    values = values.clip(0, 1) ** _between(0.7, 1.5, rng) * rng.uniform(0.93, 1.07, 3)
    values = cv2.GaussianBlur(values, (0, 0), _between(0.2, 1.2, rng))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 98))]
    return cv2.imdecode(
        cv2.imencode(".jpg", np.uint8(values.clip(0, 1) * 255), quality)[1], cv2.IMREAD_COLOR
    )
