"""A target's blur and noise, and the tone curve from a source to it, measured on their overlap."""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.degradation import MIN_NOISE, MIN_SPREAD, Degradation
from texsynth.imaging.raster import Raster
from texsynth.imaging.resample import blur
from texsynth.registration.placement import Placement

_BLOCK, _RIM = 28, 3  # Side of a compared block and of its unscored rim, in target pixels.
_BLOCKS_TRIED, _BLOCKS_KEPT = 12, 4  # Some of those tried show things that changed.
_MISMATCH = 0.03  # Beyond twice the best block's; a worse block shows something that changed.
_ROUNDS = 3  # At most; the fit is nearly linear.
_SETTLED = 0.04  # A step in spread this small leaves an error that is much smaller.
_NUDGES = np.array([0.01, 0.1])  # Of spread and crispness, for their derivatives.
_LOWEST, _HIGHEST = np.array([MIN_SPREAD, 0.0]), np.array([1.5, 2.0])


@dataclass(frozen=True)
class Tone:
    """A curve from a source's values to the target's: a parabola, continued by its tangents."""

    coefficients: tuple[float, float, float] = (0.0, 1.0, 0.0)
    span: tuple[float, float] = (0.0, 1.0)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        constant, slope, bend = self.coefficients
        near = np.clip(values, *self.span)
        return constant + slope * values + bend * near * (2 * values - near)


@dataclass(frozen=True)
class Calibration:
    """What an overlap tells. The noise of `degradation` includes all that the two differ by."""

    degradation: Degradation
    tone: Tone
    unexplained: float  # The share of the target's variance that the fit misses.
    sharpness: float  # The source's energy in the octave past the target's finest, over that one's.


def calibrate(target: Raster, placed: Placement, zoom: int) -> Calibration | None:
    """Fit target ≈ D·H·tone(source) on the blocks of the overlap that agree best."""
    blocks = _agreeing_blocks(target, placed, zoom)
    if blocks is None:
        return None
    low, high = blocks
    # Each block has its own mean, since light varies over a facade.
    goal, powers = _centred(low).ravel(), np.dstack([high, high * high])

    def fit(blur_terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        reduced = _centred(Degradation(zoom, *blur_terms).reduced(powers))
        design = np.array([part.ravel() for part in np.split(reduced, 2, axis=2)], float)
        curve = np.linalg.solve(design @ design.T + 1e-6 * np.eye(2), design @ goal)
        return goal - curve @ design, curve

    terms = np.array([0.05, 0.5])
    for _ in range(_ROUNDS):
        misses = fit(terms)[0]
        slopes = np.array([misses - fit(terms + nudge)[0] for nudge in np.diag(_NUDGES)])
        before, terms = terms, _bounded_step(terms, slopes / _NUDGES[:, None], misses)
        if abs(terms[0] - before[0]) < _SETTLED:
            break
    misses, (slope, bend) = fit(terms)
    darkest, lightest = float(high.min()), float(high.max())
    if min(slope + 2 * bend * darkest, slope + 2 * bend * lightest) <= 0:
        slope, bend = slope + 2 * bend * high.mean(), 0.0
    constant = low.mean() - slope * high.mean() - bend * (high * high).mean()
    tone = Tone((float(constant), float(slope), float(bend)), (darkest, lightest))
    noise = max(float(misses.std()), MIN_NOISE)
    degradation = Degradation(zoom, float(terms[0]), float(terms[1]), noise)
    unexplained = float(misses.var() / (goal.var() + 1e-12))
    return Calibration(degradation, tone, unexplained, _sharpness(high, zoom))


def _sharpness(blocks: np.ndarray, zoom: int) -> float:
    inner = np.s_[_RIM * zoom : -_RIM * zoom]
    octaves = np.diff(
        [blur(blocks, zoom * sigma)[inner, inner] for sigma in (0.25, 0.5, 1)], axis=0
    )
    return float(octaves[0].var() / (octaves[1].var() + 1e-12))


def _bounded_step(terms: np.ndarray, slopes: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """Gauss-Newton; the terms trade off, so the spread is solved again after bounding."""
    normal, pull = slopes @ slopes.T + 1e-9 * np.eye(2), slopes @ misses
    step = np.clip(terms + np.linalg.solve(normal, pull), _LOWEST, _HIGHEST) - terms
    step[0] = (pull[0] - normal[0, 1] * step[1]) / normal[0, 0]
    return np.clip(terms + step, _LOWEST, _HIGHEST)


def _centred(blocks: np.ndarray) -> np.ndarray:
    inner = blocks[_RIM:-_RIM, _RIM:-_RIM]
    return inner - inner.mean(axis=(0, 1))


def _agreeing_blocks(
    target: Raster, placed: Placement, zoom: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Blocks of the target and of the source, stacked as channels."""
    shown = placed.box(target.shape)
    side = min(_BLOCK, min(shown.shape) - 2)
    if side < 3 * _RIM:
        return None
    down = int(np.clip(np.sqrt(_BLOCKS_TRIED * shown.shape[0] / shown.shape[1]), 1, _BLOCKS_TRIED))
    tops, lefts = (
        sorted(set(np.linspace(span.start + 1, span.stop - side - 1, 2 * n + 1, dtype=int)[1::2]))
        for span, n in zip(shown, (down, _BLOCKS_TRIED // down), strict=True)
    )
    pairs = []
    for box in (Box.between((y, x), (y + side, x + side)) for y in tops for x in lefts):
        small, sharp = target.crop(box, 1), placed.read(box, zoom, 1)
        if small.known.all() and sharp.known.all():
            pairs.append((small.grey, sharp.grey))
    if not pairs:
        return None
    low, high = (np.dstack(blocks) for blocks in zip(*pairs, strict=True))
    mine, theirs = (_centred(a - blur(a, 1.5)) for a in (low, Degradation(zoom).reduced(high)))
    shared, own, other = (
        (a * b).sum((0, 1)) for a, b in [(mine, theirs), (mine, mine), (theirs,) * 2]
    )
    mismatch = 1 - shared / np.sqrt(own * other + 1e-6)
    best = np.argsort(mismatch, kind="stable")[:_BLOCKS_KEPT]
    best = best[mismatch[best] <= 2 * mismatch.min() + _MISMATCH]
    return low[..., best], high[..., best]
