"""Cutting the work into regions, so that its cost follows the hole and not the picture."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.morphology import distance_to

_SURVEY_SIDE = 400  # Depths are measured on about this many samples along a side.
_LONGEST = 1536  # A longer hole is cut in two, unless...
_DEPTHS_UNCUT = 5  # ...it is within this many times its own depth.
_LEAST_CONTEXT = 1200  # Side of the square that is searched around a hole: several bays and floors.
_DEPTHS_OF_CONTEXT = (2, 6)  # The margin around a hole: the least, and the usual...
_MOST_CONTEXT = 11e6  # ...which gives way to keep the pixels, and so the memory, within this.
_LEAST_MARGIN = 96  # Room for the ring and the windows around a thin hole.
_SURROUNDINGS = 0.4  # Of a hole's length: room for the parallax of what stands in it.
_LEAST_SHELL = 48  # Two windows thick.
_MOST_SHELLS = 5  # Each is a whole fill.


@dataclass(frozen=True, eq=False)
class Region:
    """The pixels of `hole` are filled from the rest of the picture's `box`."""

    box: Box
    hole: np.ndarray

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.hole))


def regions(hole: np.ndarray, usable: np.ndarray) -> Iterator[Region]:
    """In the order in which to fill them: each may lean on those before."""
    for piece, depth in _pieces(hole, Box.around(hole)):
        box = _context(piece, depth, usable)
        for shell in _shells(_part(hole, piece, box), usable[box]):
            yield Region(box, shell)


def surroundings(hole: np.ndarray) -> Iterator[Region]:
    """Pieces of the hole, each with enough around it to match another photograph by."""
    for piece, _ in _pieces(hole, Box.around(hole)):
        margin = max(int(_SURROUNDINGS * max(hole[piece].shape)), _LEAST_MARGIN)
        box = piece.grown(margin) & Box.of(hole.shape)
        yield Region(box, _part(hole, piece, box))


def _part(hole: np.ndarray, piece: Box, box: Box) -> np.ndarray:
    """Over `box`, the hole within `piece`."""
    own = np.zeros_like(hole[box])
    own[piece.within(box)] = hole[piece]
    return own


def _step(mask: np.ndarray) -> int:
    return int(mask.size**0.5) // _SURVEY_SIDE + 1


def _depth(mask: np.ndarray) -> int:
    step = _step(mask)
    return (int(distance_to(~np.pad(mask[::step, ::step], 1)).max())) * step


def _pieces(hole: np.ndarray, box: Box) -> Iterator[tuple[Box, int]]:
    """Boxes that share out the hole, cut where least of it lies, and their depths."""
    inner = hole[box]
    depth, axis = _depth(inner), int(np.argmax(inner.shape))
    length = inner.shape[axis]
    if length <= max(_LONGEST, _DEPTHS_UNCUT * depth):
        yield box, depth
        return
    lines = np.arange(length // 3, length - length // 3)
    across = np.moveaxis(inner, axis, 0)[lines[0] : lines[-1] + 1, :: _step(inner)].sum(axis=1)
    cut = box[axis].start + int(lines[np.argmin(across + np.abs(lines - length / 2) / length)])
    for span in (slice(box[axis].start, cut), slice(cut, box[axis].stop)):
        half = Box(span, box.columns) if axis == 0 else Box(box.rows, span)
        own = Box.around(hole[half])
        yield from _pieces(hole, Box.between(half.start + own.start, half.start + own.stop))


def _context(piece: Box, depth: int, usable: np.ndarray) -> Box:
    """A box around the piece, widened until a fair share of it can be copied from."""
    least, margin = (max(depths * depth, _LEAST_MARGIN) for depths in _DEPTHS_OF_CONTEXT)
    while margin > least and usable[_around(piece, margin, usable.shape)].size > _MOST_CONTEXT:
        margin = margin * 15 // 16
    while True:
        box = _around(piece, margin, usable.shape)
        if (
            usable[box].shape == usable.shape
            or np.count_nonzero(usable[box]) > _LEAST_CONTEXT**2 / 8
        ):
            return box
        margin *= 2


def _around(piece: Box, margin: int, shape: tuple[int, ...]) -> Box:
    """The piece widened by a margin, which moves to the other side where it meets the frame."""
    spans = []
    for span, side in zip(piece, shape, strict=True):
        length = min(max(span.stop - span.start + 2 * margin, _LEAST_CONTEXT), side)
        start = min(max((span.start + span.stop - length) // 2, 0), side - length)
        spans.append(slice(start, start + length))
    return Box(*spans)


def _shells(hole: np.ndarray, usable: np.ndarray) -> Iterator[np.ndarray]:
    """A hole deeper than anything there is to copy is filled from its rim inwards."""
    thickness = max(_depth(usable), _LEAST_SHELL)
    step = _step(hole)
    depths = distance_to(~hole[::step, ::step]) * step
    count = min(int(np.ceil(depths.max() / thickness)), _MOST_SHELLS)
    if count <= 1 or hole[::step, ::step].all():
        yield hole
        return
    numbers = (np.maximum(depths - 1, 0) * count // depths.max()).astype(np.uint8)
    numbers = numbers.repeat(step, axis=0).repeat(step, axis=1)[: hole.shape[0], : hole.shape[1]]
    yield from (shell for number in range(count) if (shell := hole & (numbers == number)).any())
