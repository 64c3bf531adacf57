"""The range that a picture's values span, and the few that lie far beyond the rest."""

from collections.abc import Iterator

import numpy as np

Span = tuple[float, float]

_SURVEY = 4096  # Pixels that suffice to tell what is usual.
_BAND_PIXELS = 1 << 16  # Scanned at once, so that a huge picture is never copied.
_USUAL = 0.95  # Lamps, glints and spikes cover less than the rest of a picture...
_FAR = 4.0  # ...and lie more than two stops above this share of it.
_SHOULDER = np.float32(0.1)  # A lamp 5000 times as bright as white then counts as about 2.


def survey(samples: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(n, C) known pixels, taken at random since a stride could keep step with a pattern."""
    at = np.divmod(np.random.default_rng(0).integers(known.size, size=_SURVEY), known.shape[1])
    return samples[at][known[at]].astype(float)


def extremes(samples: np.ndarray, known: np.ndarray) -> Span:
    """The lowest and the highest known value; NaN if one is NaN, and zeros if none is known."""
    return _span_of(_known_values(samples, known))


def without_outliers(samples: np.ndarray, known: np.ndarray, some: np.ndarray, span: Span) -> Span:
    """What is left of the whole `span`, given a survey of `some` pixels."""
    sizes = np.abs(some[some != 0])  # A black surround says nothing about the rest.
    if not len(sizes):
        return span
    fence = _FAR * np.quantile(sizes, _USUAL)
    if -fence <= span[0] and span[1] <= fence:
        return span
    return _span_of(values[np.abs(values) <= fence] for values in _known_values(samples, known))


def compress(values: np.ndarray) -> None:
    """Bring what lies beyond 0 to 1 close to that range by a logarithm, in place."""
    excess = values - values.clip(0, 1)
    values.clip(0, 1, out=values)
    values += np.copysign(_SHOULDER * np.log1p(np.abs(excess) / _SHOULDER), excess)


def expanded(values: np.ndarray) -> np.ndarray:
    """The inverse of `compress`, in double precision, which it cannot overflow."""
    within = values.clip(0, 1)
    excess = np.subtract(values, within, dtype=float)
    return within + np.copysign(_SHOULDER * np.expm1(np.abs(excess) / _SHOULDER), excess)


def _known_values(samples: np.ndarray, known: np.ndarray) -> Iterator[np.ndarray]:
    rows = _BAND_PIXELS // known.shape[1] + 1
    for top in range(0, len(known), rows):
        band, wanted = samples[top : top + rows], known[top : top + rows]
        yield band if wanted.all() else band.reshape(wanted.size, -1).compress(wanted.ravel(), 0)


def _span_of(parts: Iterator[np.ndarray]) -> Span:
    ends = np.array([(part.min(), part.max()) for part in parts if part.size] or [(0, 0)], float)
    return float(ends.min()), float(ends.max())
