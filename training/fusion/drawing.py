"""Sharp pictures to learn from: drawn facades, dead leaves, and crops of photographs."""

import io
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

Random = np.random.Generator
_FINE = 2  # Shapes are drawn this many times too large, so that they have sub-pixel edges.
_KINDS = {"facade": 0.34, "tiled": 0.13, "tower": 0.18, "photo": 0.3, "leaves": 0.03, "hills": 0.02}


def picture(rng: Random, side: int, photos: Sequence[np.ndarray]) -> np.ndarray:
    """Float32 RGB from 0 to 1, `side` pixels square."""
    kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
    if kind == "hills":
        hills = sum(smooth_noise(rng, side, rng.uniform(20, 150)) * rng.random() for _ in range(2))
        return np.repeat((0.5 + 0.4 * hills / np.abs(hills).max())[..., None], 3, axis=2)
    if kind == "photo" and photos:
        return _graded(rng, _photo_crop(rng, photos, (side, side), rng.uniform(0.5, 1.15)) / 255)
    if kind == "leaves":
        canvas = _leaves(rng, np.full((_FINE * side,) * 2 + (3,), 128, np.uint8), 2500)
    elif kind == "tower":
        canvas = _tower(rng, _FINE * side, photos)
    else:
        canvas = _street(rng, _FINE * side, photos, tiled=kind == "tiled" and bool(photos))
    return _photographed(rng, canvas, side)


def smooth_noise(rng: Random, side: int, period: float) -> np.ndarray:
    """Of about unit variance, changing over `period` pixels."""
    count = int(side / period) + 3
    coarse = rng.standard_normal((count, count), np.float32)
    if period < 16:
        return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)
    return cv2.GaussianBlur(
        cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC), (0, 0), 3
    )


def wobbled(rng: Random, image: np.ndarray, reach: float, period: float) -> np.ndarray:
    """Displaced by a smooth random flow of about `reach` pixels."""
    side = len(image)
    y, x = np.mgrid[:side, :side].astype(np.float32)
    x, y = (at + np.float32(reach) * smooth_noise(rng, side, period) for at in (x, y))
    return cv2.remap(image, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def as_jpeg(image: np.ndarray, quality: int, subsampling: int = 2) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(to_bytes(image)).save(file, "JPEG", quality=quality, subsampling=subsampling)
    return np.asarray(Image.open(file), np.float32) / 255


def to_bytes(image: np.ndarray) -> np.ndarray:
    return np.rint(255 * image.clip(0, 1)).astype(np.uint8)


def _log_uniform(rng: Random, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _colour(rng: Random, near: np.ndarray | None = None) -> np.ndarray:
    """Mostly dull, as buildings are; often a lighter or darker shade of `near`."""
    if near is not None and rng.random() < 0.6:
        return (near * np.exp(rng.normal(0, 0.35))).clip(0, 255)
    return (rng.uniform(15, 245) * (1 + rng.normal(0, _log_uniform(rng, 0.02, 0.3), 3))).clip(
        0, 255
    )


def _photo_crop(
    rng: Random, photos: Sequence[np.ndarray], shape: tuple[int, int], scale: float
) -> np.ndarray:
    """Part of a photograph at about `scale` times its size, a little stretched."""
    photo = photos[rng.integers(len(photos))]
    size = np.minimum(np.divide(shape, scale * rng.uniform(0.87, 1.15, 2)), photo.shape[:2])
    top, left = rng.random(2) * (photo.shape[:2] - size)
    box = (left, top, left + size[1], top + size[0])
    return np.array(Image.fromarray(photo).resize(shape[::-1], Image.LANCZOS, box))


def _graded(rng: Random, image: np.ndarray) -> np.ndarray:
    image = np.float32(image).clip(0, 1) ** np.float32(rng.uniform(0.7, 1.3))
    mixing = np.eye(3) + rng.normal(0, 0.06, (3, 3))
    return (image @ np.float32(mixing / mixing.sum(axis=0) * rng.uniform(0.75, 1.1))).clip(0, 1)


def _bars(rng: Random, part: np.ndarray, colour: np.ndarray) -> None:
    """Railings, slats or glazing bars, along one axis or both."""
    for lines in [[part], [part.swapaxes(0, 1)], [part, part.swapaxes(0, 1)]][rng.integers(3)]:
        period = _log_uniform(rng, 6, 60)
        width = max(round(period * _log_uniform(rng, 0.06, 0.5)), 1)
        lines[np.arange(len(lines)) % period < width] = colour


def _bricks(rng: Random, part: np.ndarray, colour: np.ndarray) -> None:
    course = _log_uniform(rng, 7, 50)
    length, joint = course * rng.uniform(1, 4), course * rng.uniform(0.06, 0.25)
    rows, down = np.divmod(np.arange(len(part))[:, None], course)
    columns, across = np.divmod(np.arange(part.shape[1]) + np.array([[0], [length / 2]]), length)
    odd = rows[:, 0].astype(int) % 2
    shades = 1 + rng.normal(0, _log_uniform(rng, 0.02, 0.2), (64, 64, 1))
    table = np.uint8((shades * colour).clip(0, 255))
    part[:] = table[rows.astype(int) % 64, columns.astype(int)[odd] % 64]
    part[(down < joint) | (across < joint)[odd]] = _colour(rng, colour)


def _ornament(rng: Random, part: np.ndarray, colour: np.ndarray) -> None:
    """An arch, a pediment, braces or lettering, most often symmetric."""
    drawn, (height, width) = np.ascontiguousarray(part), part.shape[:2]
    for _ in range(rng.integers(1, 6)):
        ink, thickness = _colour(rng, colour).tolist(), int(_log_uniform(rng, 1, 12))
        a, b = (rng.random((2, 2)) * (width, height)).astype(int).tolist()
        match rng.integers(5):
            case 0:
                axes = (width // 2 - thickness // 2, min(a[1], width // 2))
                cv2.ellipse(
                    drawn, (width // 2, a[1]), np.abs(axes).tolist(), 0, 180, 360, ink, thickness
                )
            case 1:
                cv2.circle(drawn, a, int(b[0] / 3), ink, rng.choice([-1, thickness]), cv2.LINE_AA)
            case 2:
                text = "".join(map(chr, rng.integers(48, 123, 12)))
                cv2.putText(drawn, text, (0, a[1]), 0, rng.uniform(0.5, 2), ink, thickness // 3 + 1)
            case _:
                cv2.line(drawn, a, b, ink, thickness, cv2.LINE_AA)
    part[:] = drawn
    if rng.random() < 0.6:
        part[:, width - width // 2 :] = drawn[:, : width // 2][:, ::-1]


def _subdivide(
    rng: Random, part: np.ndarray, colour: np.ndarray, depth: int, panes: np.ndarray
) -> None:
    """A split grammar: frames, splits and repeats. `panes` marks what differs from bay to bay."""
    height, width = part.shape[:2]
    if min(height, width) < 4:
        return
    rule = rng.choice(6, p=[0.4, 0.2, 0.14, 0.1, 0.08, 0.08]) if depth else rng.integers(3, 9)
    if rule == 0:  # A frame, with a shadow under its head.
        top, bottom, side = (
            int(n * _log_uniform(rng, 0.02, 0.28)) + 1 for n in (height, height, width)
        )
        inner, colour = np.s_[top:-bottom, side:-side], _colour(rng, colour)
        part[inner], panes[inner] = colour, colour.mean() < 110
        _subdivide(rng, part[inner], colour, depth - 1, panes[inner])
        if rng.random() < 0.5:
            shadow = part[inner][: int(_log_uniform(rng, 1, 14))]
            shadow[:] = shadow * rng.uniform(0.3, 0.8)
    elif rule in (1, 2):
        if rng.random() < 0.5:
            part, panes = part.swapaxes(0, 1), panes.swapaxes(0, 1)
        count = rng.integers(2, 5)
        cut = int(len(part) * rng.uniform(0.1, 0.9)) if rule == 1 else len(part) // count
        _subdivide(rng, part[:cut], colour, depth - 1, panes[:cut])
        if rule == 1:
            _subdivide(rng, part[cut:], colour, depth - 1, panes[cut:])
        for layer in (part, panes) if rule == 2 else ():
            layer[cut : count * cut] = np.concatenate([layer[:cut]] * (count - 1))
    elif rule < 6:
        if depth:
            _subdivide(rng, part, colour, depth - 1, panes)
        (_bars if rule == 3 or (rule == 4 and depth) else _ornament)(
            rng, part, _colour(rng, colour)
        )


def _wall(rng: Random, side: int, photos: Sequence[np.ndarray], tiled: bool) -> np.ndarray:
    """A grid of bays, no two of them quite alike."""
    size = _log_uniform(rng, 60, 560)
    height, width = (int(size * rng.uniform(0.7, 1.4)) for _ in range(2))
    colour, floors = _colour(rng), []
    for _ in range(rng.integers(1, 4)):
        bay, panes = np.full((height, width, 3), colour, np.uint8), np.zeros((height, width), bool)
        if tiled:
            bay = _photo_crop(rng, photos, (height, width), rng.uniform(0.9, 2))
            panes = cv2.blur(bay[..., 1], (9, 9)) < np.quantile(
                bay[::4, ::4, 1], rng.uniform(0, 0.6)
            )
        else:
            if rng.random() < 0.3:
                _bricks(rng, bay, colour)
            _subdivide(rng, bay, colour, rng.integers(3, 8), panes)
        floors.append(
            [np.concatenate([each] * (side // width + 1), 1)[:, :side] for each in (bay, panes)]
        )
    chosen = [floors[n] for n in rng.integers(len(floors), size=side // height + 1)]
    wall, panes = (np.concatenate(layers)[:side] for layers in zip(*chosen, strict=True))
    behind = _leaves(rng, wall.copy(), 300)
    if photos and rng.random() < 0.6:
        behind = cv2.resize(_photo_crop(rng, photos, (side // 2,) * 2, 1.0), (side, side))
    unlike = rng.uniform(0, 0.7)
    for top in range(0, side, height):
        for left in range(0, side, width):
            at, share = np.s_[top : top + height, left : left + width], unlike * rng.random()
            changed = cv2.addWeighted(wall[at], 1 - share, behind[at], share, 0)
            if rng.random() < unlike / 2:  # A blind.
                changed[: rng.integers(height)] = _colour(rng)
            wall[at] = cv2.copyTo(changed, panes[at].view(np.uint8), wall[at].copy())
    return wall


def _leaves(rng: Random, canvas: np.ndarray, count: int) -> np.ndarray:
    """Dead leaves (Lee, Mumford and Huang 2001): shapes of all sizes that hide one another."""
    side, colour = len(canvas), _colour(rng)
    for radius in np.minimum(rng.uniform(3, 12) / np.sqrt(rng.random(count)), side / 5):
        at, ink = rng.random(2) * side, _colour(rng, colour).tolist()
        if rng.random() < 0.4:
            cv2.circle(canvas, at.astype(int).tolist(), int(radius), ink, -1)
        else:
            cv2.fillPoly(canvas, [np.int32(at + rng.normal(0, radius, (3, 2)))], ink)
    return canvas


def _street(rng: Random, side: int, photos: Sequence[np.ndarray], tiled: bool) -> np.ndarray:
    """One wall, seen squarely or in perspective; perhaps another, or sky, and cables in front."""

    def seen_wall() -> np.ndarray:
        tilt = rng.choice([0.002, 0.01, 0.1, 0.22], p=[0.25, 0.25, 0.25, 0.25])
        corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * side
        moved = corners + rng.uniform(-1.2, 1.2, (4, 2)) * tilt * side
        turn = cv2.getRotationMatrix2D(
            (side / 2,) * 2, rng.normal(0, 90 * tilt), rng.uniform(0.85, 1)
        )
        warp = cv2.getPerspectiveTransform(corners, np.float32(moved @ turn[:, :2].T + turn[:, 2]))
        wall, flags = _wall(rng, side, photos, tiled), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            wall, warp, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT
        )

    canvas = seen_wall()
    if (other := rng.random()) < 0.55:
        if other < 0.2:
            beside = seen_wall()
        elif other < 0.4 and photos:
            beside = cv2.resize(
                _photo_crop(rng, photos, (side // 2,) * 2, 0.8),
                (side, side),
                interpolation=cv2.INTER_CUBIC,
            )
        else:
            beside = np.full_like(canvas, rng.uniform(150, 230) * np.array([0.85, 0.95, 1.1]))
        outline = np.int32(side * (rng.random(2) + rng.normal(0, 0.6, (4, 2))))
        mask = cv2.fillPoly(np.zeros((side, side), np.uint8), [cv2.convexHull(outline)], 1)
        canvas = cv2.copyTo(beside, mask, canvas)
    for _ in range(rng.integers(-6, 6)):
        ends = rng.integers(side, size=(2, 2)).tolist()
        cv2.line(canvas, *ends, _colour(rng).tolist(), int(_log_uniform(rng, 1, 12)), cv2.LINE_AA)
    return canvas


def _tower(rng: Random, side: int, photos: Sequence[np.ndarray]) -> np.ndarray:
    """Curtain walls, slats and ribs in steep perspective, some curved, down to where they alias."""
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j].astype(np.float32)
    canvas = np.zeros((side, side, 3), np.uint8)
    for number in range(rng.integers(1, 4)):
        colour = _colour(rng)
        wall = np.full_like(canvas, colour)
        if photos and rng.random() < 0.6:  # Reflections.
            mirrored = cv2.resize(_photo_crop(rng, photos, (side // 2,) * 2, 1.0), (side, side))
            wall = cv2.addWeighted(wall, 1 - (share := rng.uniform(0.1, 0.8)), mirrored, share, 0)
        lean, bend = rng.uniform(-0.4, 0.4, 2).tolist(), rng.normal(0, 0.25) * (rng.random() < 0.3)
        depth, angle = 1 + lean[0] * x + lean[1] * y, rng.normal(0, rng.choice([0.05, 0.3, 2]))
        for _ in range(rng.integers(1, 3)):
            cos, sin = float(np.cos(angle)), float(np.sin(angle))
            along = (cos * x + sin * y + bend * (cos * y - sin * x) ** 2) / depth
            profile = wall[:1, :256] * 0  # One period across the bars; black is clear.
            for _ in range(rng.integers(1, 5)):
                start, width = rng.integers(256), int(_log_uniform(rng, 8, 110))
                profile[0, start : start + width] = _colour(rng, colour).clip(1)
            phase = along * (128 * side / _log_uniform(rng, 13, 130))
            bars = profile[0][phase.astype(np.int32) & 255]
            wall = cv2.copyTo(bars, np.ascontiguousarray(bars[..., 0]), wall)
            angle += np.pi / 2 + rng.normal(0, 0.3)
        shown = rng.normal() * x + rng.normal() * y > rng.uniform(-0.2, 0.6)
        canvas = cv2.copyTo(wall, shown.view(np.uint8), canvas) if number else wall
    return canvas


def _photographed(rng: Random, canvas: np.ndarray, side: int) -> np.ndarray:
    """With a lens, uneven light, weathering, grain, and perhaps a camera's sharpening and JPEG."""
    image = cv2.GaussianBlur(canvas, (0, 0), _log_uniform(rng, 0.4, 1.5))
    image = np.asarray(Image.fromarray(image).resize((side, side), Image.BICUBIC), np.float32) / 255
    if rng.random() < 0.6:
        image = wobbled(rng, image, _log_uniform(rng, 0.05, 0.8), _log_uniform(rng, 12, 100))
    slope, strength = rng.uniform(0, 0.6), _log_uniform(rng, 0.002, 0.035)
    stains = sum(smooth_noise(rng, side, period) * period**slope for period in (1, 2, 4, 9, 20))
    light = 1 + strength * stains / 3**slope + rng.uniform(0, 0.15) * smooth_noise(rng, side, 200)
    image = _graded(rng, image * np.float32(light)[..., None])
    if rng.random() < 0.35:
        image += rng.uniform(0.2, 1) * (image - cv2.GaussianBlur(image, (0, 0), 1.0))
    return as_jpeg(image, int(rng.integers(80, 98))) if rng.random() < 0.5 else image.clip(0, 1)
