"""A smooth flow between two nearly aligned pictures, by Lucas and Kanade's method.

Both pictures are grey, of one shape, and come with a mask of their real pixels. A flow says
where in the `moving` picture a pixel of the `fixed` one is found.
"""

import numpy as np

from texsynth.imaging.raster import Piece
from texsynth.imaging.resample import blur, resize
from texsynth.imaging.warp import mapped_grid, marked_at, sample

_FAINT = 0.006  # Contrast below this is mostly noise, and is not amplified.
_OUTLIER = 0.5  # A difference of patterns at which a pixel's weight halves.
_FLOW_LEVELS, _FLOW_ROUNDS = 3, 3  # Reach a shift of several pixels.
_FLOW_WINDOW = 4.0  # σ in pixels of the level.
_FLOW_DAMPING = 0.02  # Holds the flow still where the pattern cannot tell it.


def pattern(piece: Piece) -> Piece:
    """Middle frequencies at even contrast: what is left when light, blur and noise differ."""
    grey, known = piece
    band = blur(grey, 0.8) - blur(grey, 2.0)
    return band / np.sqrt(blur(band * band, 3.0) + _FAINT**2), known


def likeness(fixed: Piece, moving: Piece, rows: np.ndarray, columns: np.ndarray) -> float:
    """The correlation of two patterns where both are known."""
    moved, known = _moved(moving, rows, columns)
    both = known & fixed[1]
    mine, theirs = fixed[0][both], moved[both]
    return float(mine @ theirs / np.sqrt((mine @ mine) * (theirs @ theirs) + 1e-9))


def fit_flow(fixed: Piece, moving: Piece) -> np.ndarray:
    """An (H, W, 2) displacement of each pixel, found coarse to fine on two grey pictures."""
    flow = np.zeros((1, 1, 2), np.float32)
    for level in reversed(range(_FLOW_LEVELS)):
        shape = tuple(max(side >> level, 2) for side in fixed[0].shape)
        mine, theirs = (
            pattern((resize(grey, shape), resize(known, shape) > 0.9))
            for grey, known in (fixed, moving)
        )
        flow = 2 * resize(flow, shape)
        for _ in range(_FLOW_ROUNDS):
            flow = _improved(flow, mine, theirs)
    return flow


def displaced(flow: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns to which `flow` sends each pixel."""
    rows, columns = mapped_grid(np.eye(3), flow.shape)
    return rows + flow[..., 0], columns + flow[..., 1]


def _improved(flow: np.ndarray, fixed: Piece, moving: Piece) -> np.ndarray:
    moved, known = _moved(moving, *displaced(flow))
    down, across = np.gradient((fixed[0] + moved) / 2)
    gap = fixed[0] - moved
    weight = (known & fixed[1]) / (1 + blur(gap * gap, 1.0) / _OUTLIER**2)
    # Solving for the whole flow, and not for a step, keeps it smooth from round to round.
    goal = gap + down * flow[..., 0] + across * flow[..., 1]
    terms = np.dstack([down * down, down * across, across * across, down * goal, across * goal])
    sums = blur(np.dstack([terms * weight[..., None], _FLOW_DAMPING * flow]), _FLOW_WINDOW)
    yy, yx, xx = sums[..., 0] + _FLOW_DAMPING, sums[..., 1], sums[..., 2] + _FLOW_DAMPING
    y, x = sums[..., 3] + sums[..., 5], sums[..., 4] + sums[..., 6]
    return np.dstack([xx * y - yx * x, yy * x - yx * y]) / (yy * xx - yx * yx)[..., None]


def _moved(moving: Piece, rows: np.ndarray, columns: np.ndarray) -> Piece:
    return sample(moving[0], rows, columns), marked_at(moving[1], rows, columns)
