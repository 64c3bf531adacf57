"""Making two floors meet that were not neighbours: aligned, cut between the windows, and relit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, ndimage

from texsynth.imaging.resample import Taps, apply_taps, blur, cubic, resize
from texsynth.synthesis.seams import choose_layers

_ROWS = 64  # On which a join is worked out, at most. Its columns lie twice as close.
_CUT_COST = 0.005  # A clash added everywhere, which keeps a seam short,
_WINDOW_COST = 0.25  # and one on the rows of windows, since no two are quite alike.
_TONE = 4.0  # σ in rows: slower differences are paint and light, not shapes.
_PAINT = 0.3  # They count by their square over this, so a new coat shows less than a cut door.
_MOST_PAINT = 0.14  # And never as much as a cut window.
_STRAIGHTNESS = 4  # A seam pays this much more to change its row, which breaks string courses.
_OUTSIDE_COST = 1e3  # Keeps a seam from giving a floor rows beyond the picture.
_FEATHER = 0.5  # σ of the blend across a seam, in those rows.
_BLURS = (8.0, 4.0, 2.0, 0.8)  # σ in columns of each stage of the alignment.
_FAINT = 0.01  # A slope below this is grain, and is not amplified.
_STIFFNESS = 10.0  # The weight of a change in the offset, beside that of a firm edge.
_ELSEWHERE = 0.04  # The weight of rows away from the seam, lest grain steer a blank wall.
_MOST_LIGHT = 0.08  # A larger step is another object, and stays.
_LIGHT_SPREAD = 10.0  # σ in columns over which steps in light are averaged.


@dataclass(frozen=True, eq=False)
class Join:
    """The rows from the middle of one floor's windows to the middle of the next one's.

    Attributes
    ----------
    lower
        (rows, W): the share that the lower floor has of each pixel.
    row
        Where the seam mostly runs.
    offsets, steps
        (W,) and (W, colours): how far the lower floor lies to the right there, and how much
        brighter it is.
    """

    lower: np.ndarray
    row: float
    offsets: np.ndarray
    steps: np.ndarray

    @classmethod
    def of(cls, colour: np.ndarray, busy: np.ndarray, start: int, stop: int, length: int) -> Self:
        """Join the `length` rows of a picture from `start` to as many that end at `stop`."""
        rows = np.arange(length) + np.array([[start], [stop - length]])
        shown, rows = (rows >= 0) & (rows < len(busy)), rows.clip(0, len(busy) - 1)
        height, width = min(length, _ROWS), colour.shape[1]
        shape = (height, max(min(2 * _ROWS * width // length, width), 2))
        kept = (2 * np.arange(height) + 1) * length // (2 * height)
        pair = np.stack([resize(colour[each], shape) for each in rows])
        shown, windows = shown[:, kept], busy[rows].max(axis=0)[kept]

        plain = np.exp(-4 * windows) * shown.all(axis=0)
        offsets = _offsets(pair, np.broadcast_to(plain[:, None], shape))
        square = (height, max(width * height // length, 1))
        lower = _seam([resize(each, square) for each in _aligned(pair, offsets)], shown, windows)
        # Only what crosses the seam has to line up, and to be in the same light.
        near = resize(4 * blur(lower, 2) * blur(~lower, 2), shape).clip(0)
        offsets = _offsets(pair, near + _ELSEWHERE * shown.all(axis=0)[:, None])
        steps = _steps(_aligned(pair, offsets), near)

        share = resize(blur(lower, _FEATHER), (length, width)).clip(0, 1)
        share[0], share[-1] = 0, 1  # Exactly, since these rows stand for all beyond them.
        offsets, steps = (
            resize(each[None], (1, width))[0] for each in (offsets * width / shape[1], steps)
        )
        return cls(share, float(np.median((1 - share).sum(axis=0))), offsets, steps)


def _aligned(pair: np.ndarray, offsets: np.ndarray) -> list[np.ndarray]:
    """Each of the two moved halfway to the other."""
    height, width = pair.shape[1:3]
    down, columns = Taps.resizing(height, height), np.arange(width)
    return [
        apply_taps(each, down, Taps.at(columns + side * offsets, cubic, 2, width))
        for each, side in zip(pair, (-0.5, 0.5), strict=True)
    ]


def _offsets(pair: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Flow along the rows, the same for all of them (Horn and Schunck 1981), coarse to fine."""
    grey, width = np.einsum("nyxc->nyx", pair) / pair.shape[3], pair.shape[2]
    offsets, weights = np.zeros(width), (weights / (weights.sum(axis=0) + 1e-6)).astype(np.float32)
    links = np.full(width, _STIFFNESS)
    for sigma in _BLURS:
        slopes = ndimage.gaussian_filter1d(grey, sigma, order=1) * sigma
        slopes /= np.sqrt(ndimage.uniform_filter1d(slopes**2, int(8 * sigma)).clip(0) + _FAINT**2)
        for _ in range(2):
            upper, lower = _aligned(slopes, offsets)
            gaps, rates = lower - upper, np.gradient(upper + lower, axis=1) * (sigma / 2)
            trust = weights / (1 + 2 * ndimage.uniform_filter1d(gaps**2, int(4 * sigma))) ** 2
            data = (trust * rates**2).sum(axis=0)
            diagonal = data + 2 * links + 1e-3
            diagonal[[0, -1]] -= _STIFFNESS
            pull = data * offsets - sigma * (trust * rates * gaps).sum(axis=0)
            offsets = linalg.solveh_banded([-links, diagonal], pull)
    return offsets


def _seam(pair: list[np.ndarray], shown: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """True below the cheapest seam from side to side."""
    gaps = pair[1] - pair[0]
    tone = blur(gaps, _TONE)
    whole, paint, shapes = (np.sqrt((each**2).mean(axis=2)) for each in (gaps, tone, gaps - tone))
    clash = np.minimum(whole, shapes + np.minimum(paint**2 / _PAINT, _MOST_PAINT))
    clash = ndimage.maximum_filter1d(clash, 3, axis=0)  # The blend reads the rows beside a seam.
    clash += _CUT_COST + _WINDOW_COST * windows[:, None] ** 3
    clash = resize(clash, (len(clash), clash.shape[1] // _STRAIGHTNESS + 1))
    layers = np.stack([np.zeros_like(clash), clash], axis=2)[..., None]  # Two that differ by it.
    costs = np.zeros(layers.shape[:3], np.float32) + _OUTSIDE_COST * ~shown.T[:, None]
    costs[:2, :, 1] = costs[-2:, :, 0] = 2 * _OUTSIDE_COST
    everywhere = np.ones(costs.shape, bool)
    lower = choose_layers(layers, everywhere, costs, everywhere[..., 0])
    return resize(lower, tone.shape[:2]) > 0.5


def _steps(pair: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    gaps = pair[1] - pair[0]
    trust = weights[..., None] / (1 + (gaps**2).mean(axis=2, keepdims=True) / _MOST_LIGHT**2) ** 2
    sums, counts = (
        ndimage.gaussian_filter1d(each.sum(axis=0), _LIGHT_SPREAD, axis=0)
        for each in (gaps * trust, trust)
    )
    return sums / (counts + 0.1)
