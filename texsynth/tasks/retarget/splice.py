"""Laying a picture's floors in a new order, at a new height."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from texsynth.facade.splices import jumps
from texsynth.facade.strips import Strips
from texsynth.imaging.warp import sample
from texsynth.runtime.threads import in_bands, parallel_map
from texsynth.tasks.retarget.join import Join

_FADE = 1.5  # Lengths of a join over which each side is brought to meet the other.
_BUSY_STRETCH = 0.3  # Of a row of windows, beside one of plain wall.
_BAND_ROWS = 32  # Drawn at once, which keeps them in the cache.


@dataclass(frozen=True, eq=False)
class _End:
    """One side of a join that starts at row `top` of the spliced picture."""

    join: Join
    top: int
    side: int  # 1 for the piece below the seam, and -1 for the piece above.
    reach: float  # Rows from the seam over which this side gives way,
    part: float  # and its share of the whole difference.

    def pull(self, rows: np.ndarray) -> np.ndarray:
        """The share of the join's offsets and steps that each row takes up."""
        away = self.side * (rows - self.top - self.join.row) / self.reach
        return (self.side * self.part * np.clip(1 - away, 0, 1)).astype(np.float32)

    def share(self, rows: np.ndarray) -> np.ndarray:
        lower = self.join.lower.take(np.rint(rows - self.top).astype(int), axis=0, mode="clip")
        return lower if self.side > 0 else 1 - lower


def splice(
    pixels: np.ndarray, colours: int, strips: Strips, order: list[int], length: int
) -> np.ndarray:
    """(`length`, W, C) pixels with the floors in `order`. The first `colours` channels guide it.

    Between two jumps lies a piece of the picture. It is sheared and relit, most at its seams, so
    that it meets its neighbours. Beyond the windows of the first and the last floor, it is neither.
    """
    made, centres, gains = jumps(order), strips.centres, strips.gains

    def joined(jump: tuple[int, int]) -> Join:
        start, stop = centres[list(jump)]
        return Join.of(pixels[..., :colours], strips.busy, start, stop, strips.lengths[jump])

    distinct = sorted(set(made))
    joins = dict(zip(distinct, parallel_map(joined, distinct), strict=True))
    # From here on, rows are those of the spliced picture before it is stretched.
    shifts = np.cumsum([0, *(gains[jump] for jump in made)])
    tops = [centres[a] + shift for (a, _), shift in zip(made, shifts, strict=False)]
    seams = [top + joins[jump].row for top, jump in zip(tops, made, strict=True)]
    rows = np.arange(len(pixels) + shifts[-1])
    places = _stretched(
        strips.busy.take(rows - shifts[np.searchsorted(seams, rows)], mode="clip"), length
    )

    pieces: list[list[_End]] = [[] for _ in shifts]
    rooms = np.diff(np.r_[centres[:1], seams, centres[-1:] + shifts[-1]]).clip(1)
    for number, (top, jump) in enumerate(zip(tops, made, strict=True)):
        reaches = np.minimum(rooms[number : number + 2], _FADE * strips.lengths[jump])
        for ends, side, reach in zip(pieces[number:], (-1, 1), reaches, strict=False):
            ends.append(_End(joins[jump], top, side, reach, reach / reaches.sum()))

    result = np.zeros((length, *pixels.shape[1:]), np.float32)
    firsts = np.searchsorted(places, [-np.inf, *tops])
    lasts = np.searchsorted(
        places, [*np.add(tops, [strips.lengths[jump] for jump in made]), np.inf]
    )
    for ends, shift, span in zip(pieces, shifts, map(slice, firsts, lasts), strict=True):
        draw = partial(_draw, pixels, shift, ends, places[span], result[span])
        in_bands(draw, span.stop - span.start, _BAND_ROWS)
    return result


def _draw(
    pixels: np.ndarray,
    shift: int,
    ends: list[_End],
    places: np.ndarray,
    result: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Add some rows of one piece, which lies `shift` rows lower than it did, to the result."""
    rows = places[start:stop]
    pulls = [(end.join, pull[:, None]) for end in ends if (pull := end.pull(rows)).any()]
    across = sum(
        (pull * join.offsets for join, pull in pulls), np.arange(pixels.shape[1], dtype=np.float32)
    )
    down = (rows - shift).astype(np.float32)[:, None].repeat(pixels.shape[1], axis=1)
    values = sample(pixels, down, np.broadcast_to(across, down.shape))
    for join, pull in pulls:
        values[..., : join.steps.shape[1]] -= pull[..., None] * join.steps
    for end in ends:
        if (share := end.share(rows)).min() < 1:
            values *= share[..., None]
    result[start:stop] += values


def _stretched(busy: np.ndarray, length: int) -> np.ndarray:
    """The row that each of `length` new rows shows. Plain wall gives more than windows do."""
    rows = np.arange(len(busy) + 1.0)
    if length == len(busy):
        return rows[:-1]
    give = 1 - (1 - _BUSY_STRETCH) * busy
    bounds = np.append(0, np.cumsum((length / len(busy)) ** (give / give.mean())))
    return np.interp(np.arange(length) + 0.5, bounds * length / bounds[-1], rows) - 0.5
