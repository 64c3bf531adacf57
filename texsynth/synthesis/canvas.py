"""The picture being grown, which may wrap around on either axis."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from texsynth.imaging.box import Box
from texsynth.search.field import Field, Grid
from texsynth.synthesis.vote import vote_best


@dataclass(frozen=True)
class Canvas:
    """On an axis that wraps, the last patches run past the end and come round to the start."""

    shape: tuple[int, int]
    wraps: tuple[bool, bool]

    @property
    def shortest_lap(self) -> float:
        """The length of the shortest axis that wraps."""
        return min(
            (side for side, wraps in zip(self.shape, self.wraps, strict=True) if wraps),
            default=np.inf,
        )

    def at_least(self, extent: int) -> "Canvas":
        """Lengthened, on the axes that do not wrap, to hold a patch of `extent`."""
        height, width = (
            side if wraps else max(side, extent)
            for side, wraps in zip(self.shape, self.wraps, strict=True)
        )
        return Canvas((height, width), self.wraps)

    def grid(self, extent: int, stride: float, flush: Box | None = None) -> Grid:
        """Evenly spaced patches at most `stride` apart, an even number of them round each wrap.

        Some lie `flush` with the inside of each edge of that box.
        """
        lines = []
        for axis, (side, wraps) in enumerate(zip(self.shape, self.wraps, strict=True)):
            edges = [] if flush is None else [flush[axis].start, flush[axis].stop - extent]
            stops = np.unique([0, *edges, side if wraps else side - extent])
            counts = np.ceil(np.diff(stops) / stride).astype(int)
            counts[-1:] += wraps * counts.sum() % 2
            runs = map(np.linspace, stops, stops[1:], counts + 1)
            line = np.unique(np.rint(np.concatenate([stops, *runs]))).astype(np.int32)
            lines.append(line[:-1] if wraps else line)
        return Grid.at(lines[0], lines[1], extent)

    def paste_under(
        self, block: np.ndarray, origin: np.ndarray, image: np.ndarray, laid: np.ndarray
    ) -> None:
        """Put a block on an `unrolled` image, on every lap, where nothing is `laid` yet."""
        rows, columns = (
            (at, at - side, at + side) if wraps else (at,)
            for at, side, wraps in zip(origin.tolist(), self.shape, self.wraps, strict=True)
        )
        for top, left in product(rows, columns):
            here = tuple(slice(max(at, 0), max(at + len(block), 0)) for at in (top, left))
            bare = laid[here] == 0
            if bare.any():
                part = block[max(-top, 0) :, max(-left, 0) :][: bare.shape[0], : bare.shape[1]]
                lines = image[here].reshape(len(bare), -1)  # Long rows copy faster than pixels.
                np.copyto(lines, part.reshape(lines.shape), where=bare.repeat(part.shape[2], 1))
                laid[here] = 1

    def unrolled(self, image: np.ndarray, extent: int) -> np.ndarray:
        """The picture continued past each wrap, so that every patch can be read from it."""
        if not any(self.wraps):
            return image
        return np.pad(
            image,
            [(0, extent * wraps) for wraps in self.wraps] + [(0, 0)] * (image.ndim - 2),
            "wrap",
        )

    def vote(
        self, field: Field, payload: np.ndarray, window: np.ndarray, most_bias: float
    ) -> np.ndarray:
        """Vote with the patches that come round a wrap entered a second time, before the start."""
        grid, cells, lines, crop = field.grid, [], [], []
        for origins, side, wraps in zip(
            (grid.rows, grid.columns), self.shape, self.wraps, strict=True
        ):
            laps = np.arange(-wraps * (grid.extent // side + 1), 1)
            at = (origins + side * laps[:, None]).ravel()
            cells.append(np.flatnonzero(at > -grid.extent) % len(origins))
            at = at[at > -grid.extent]
            lines.append((at - at[0]).astype(np.int32))
            crop.append(slice(-at[0], side - at[0]))
        numbers = grid.numbers[np.ix_(*cells)]
        whole = Grid.at(lines[0], lines[1], grid.extent)
        voters = numbers.ravel()
        return vote_best(field.taken(whole, voters), payload, window, most_bias)[tuple(crop)]
