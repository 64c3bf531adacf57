"""Reading a picture between its pixels. Points are (row, column), and so are homographies."""

import numpy as np

from texsynth.runtime.jit import kernel
from texsynth.runtime.simd import WIDTH, load, splat, store
from texsynth.runtime.threads import in_bands

_BAND_POINTS = 1 << 14  # Enough work to repay handing a band to a thread.

Pair = tuple[float, float] | np.ndarray


def translation(down: float, across: float) -> np.ndarray:
    return np.array([[1, 0, down], [0, 1, across], [0, 0, 1]], float)


def grid_map(steps: Pair, corner: Pair = (0, 0)) -> np.ndarray:
    """Maps a grid of pixels `steps` in size, whose first starts at pixel `corner`, to a picture."""
    (down, across), (top, left) = steps, corner
    return translation(top + (down - 1) / 2, left + (across - 1) / 2) @ np.diag([down, across, 1])


def zoomed(homography: np.ndarray, zoom: int) -> np.ndarray:
    """The same map, or maps, between pictures that are `zoom` times as large."""
    to_large = grid_map((zoom, zoom))
    return to_large @ homography @ np.linalg.inv(to_large)


def transform(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Map (..., 2) points through a 3×3 matrix that acts on (row, column, 1)."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


def jacobians(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The (n, 2, 2) linear maps that a homography is nearest to at (n, 2) points."""
    depths = points @ homography[2, :2] + homography[2, 2]
    bends = transform(homography, points)[:, :, None] * homography[2, :2]
    return (homography[:2, :2] - bends) / depths[:, None, None]


def to_opencv(homography: np.ndarray) -> np.ndarray:
    """The same map for (x, y) points."""
    return homography[[1, 0, 2]][:, [1, 0, 2]]


def project(homographies: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (n, m) rows and columns to which n homographies send m points."""
    units = np.vstack([points.T, np.ones(len(points))], dtype=np.float32)
    return _in_front(*(homographies.astype(np.float32) @ units).transpose(1, 0, 2))


def mapped_grid(homography: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns to which `homography` sends each pixel of a picture of `shape`."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    down, across, depth = (
        (a * rows + c).astype(np.float32) + (b * columns).astype(np.float32)
        for a, b, c in homography
    )
    return _in_front(down, across, depth)


def _in_front(
    down: np.ndarray, across: np.ndarray, depth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    depth = np.maximum(depth, 1e-6)  # Points behind the camera fly off the picture.
    return down / depth, across / depth


def inside(shape: tuple[int, ...], rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Which points lie on a picture of `shape`."""
    return (rows > -0.5) & (rows < shape[0] - 0.5) & (columns > -0.5) & (columns < shape[1] - 0.5)


def marked_at(mask: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The nearest pixel of `mask` to each point; false off the picture."""
    rows, columns = np.broadcast_arrays(rows, columns)
    marked = np.empty(rows.shape, bool)
    _look_up(np.require(mask, bool, ["C", "W"]), _flat(rows), _flat(columns), marked.ravel())
    return marked


def _flat(coordinates: np.ndarray) -> np.ndarray:
    return np.require(coordinates, np.float32, ["C", "W"]).ravel()


def sample(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Bicubic values of an (H, W) or (H, W, C) picture at points; its edge repeats outwards."""
    pixels = np.require(np.atleast_3d(image), np.float32, ["C", "W"])
    down, across = _flat(rows), _flat(columns)
    result = np.empty((down.size, pixels.shape[2]), np.float32)
    in_bands(
        lambda start, stop: _sample(
            pixels, down[start:stop], across[start:stop], result[start:stop]
        ),
        down.size,
        _BAND_POINTS,
    )
    return result.reshape(rows.shape + image.shape[2:])


@kernel
def _look_up(mask: np.ndarray, rows: np.ndarray, columns: np.ndarray, marked: np.ndarray) -> None:
    for point in range(len(rows)):
        y, x = rows[point] + 0.5, columns[point] + 0.5
        framed = 0 < y < mask.shape[0] and 0 < x < mask.shape[1]
        marked[point] = framed and mask[np.uint32(y), np.uint32(x)]


@kernel
def _cubic_weights(position: np.float32, length: int) -> tuple[int, tuple[np.float32, ...]]:
    """The first of the four pixels around a position, and their weights."""
    position = min(position, np.float32(length - 1)) if position > 0 else np.float32(0)  # NaN too.
    at = int(position)
    t, half, one = position - np.float32(at), np.float32(0.5), np.float32(1)
    before, after = -half * t * (one - t) * (one - t), -half * t * t * (one - t)
    right = t + before - after - after
    return at - 1, (before, one - before - right - after, right, after)


@kernel
def _sample(image: np.ndarray, rows: np.ndarray, columns: np.ndarray, result: np.ndarray) -> None:
    height, width, channels = image.shape
    span, line = (4 * channels + WIDTH - 1) // WIDTH * WIDTH, width * channels
    strip = np.empty(span, np.float32)  # Four pixels side by side, interpolated down the rows.
    for point in range(rows.size):
        top, down = _cubic_weights(rows[point], height)
        left, across = _cubic_weights(columns[point], width)
        if 0 <= top < height - 3 and left >= 0 and left * channels + span <= line:
            for j in range(0, span, WIDTH):
                at = top * line + left * channels + j
                upper = splat(down[0]) * load(image, at) + splat(down[1]) * load(image, at + line)
                at += 2 * line
                lower = splat(down[2]) * load(image, at) + splat(down[3]) * load(image, at + line)
                store(strip, j, upper + lower)
        else:
            for j in range(4):
                x = min(max(left + j, 0), width - 1)
                for channel in range(channels):
                    total = np.float32(0)
                    for i in range(4):
                        total += down[i] * image[min(max(top + i, 0), height - 1), x, channel]
                    strip[j * channels + channel] = total
        for channel in range(channels):
            total = np.float32(0)
            for j in range(4):
                total += across[j] * strip[np.uint32(j * channels + channel)]
            result[point, channel] = total
