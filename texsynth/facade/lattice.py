"""The lattice of a regular texture, from the peaks of its autocorrelation."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from texsynth.facade.courses import find_courses
from texsynth.fourier import MaskedPicture
from texsynth.imaging.decoded import Picture
from texsynth.imaging.peaks import subpixel_peak
from texsynth.imaging.pictures import luma
from texsynth.imaging.pyramid import band_pass
from texsynth.imaging.warp import sample

SLACK = 0.06  # Periods by which a real floor or bay commonly strays from the lattice.
_WORK_SIDE = 400  # Larger examples are halved until they fit.
_LIGHT_SHARE = 1 / 12  # Changes slower than this share of the side are light, not pattern.
_LEAST_OVERLAP = 0.35  # Of an example with its shifted self; a period must fit 1.5 times.
_LEAST_PERIOD = 4  # A shorter one is grain.
_LEAST_NCC = 0.2  # Chance peaks in gravel or leaves stay under half of this.
_SAME_DESIGN = 0.6  # The NCC at which one example can stand in for parts of another.
_LEAST_RISE = 0.3  # From the trough before a peak; a smooth ridge is no period.
_SLANT_COST = 0.55  # In NCC, at 45°: slanted peaks are mostly chance, or a grid's diagonal.
_MOST_SLOPE = 0.6  # Of courses; steeper ones belong to the other axis.
_UPRIGHT = 0.04  # The most slant at which floors and bays still run along the axes.
_POINTED = 0.1  # By which a peak stands above its row, if bays line up from floor to floor.
_COURSE_SIDE = 700  # Courses are finer than floors, and are sought at up to this size.
_LEAST_COURSES = 0.7  # Their strength × √count. Gravel, grass and rubble stay under 0.6.
_UPENDED = 0.7  # Upright courses are rarer, and a bond's joints can pass for them.
_LEVEL = 0.005  # A smaller slope is the error of the measurement.
_FINE_COURSES = 24  # Seams cannot follow the joints of lower ones, so a regular bond is planned.
_BONDED = 0.4  # By which a true repeat along the courses stands above their ridge.
_AS_GOOD = 0.85  # The shortest repeat that scores this share of the best one is the period.


@dataclass(frozen=True)
class Lattice:
    """Row i of `vectors` is the repeat along axis i. On an axis that is not `locked`, it is only
    the direction in which the courses run.
    """

    vectors: np.ndarray
    locked: np.ndarray
    anchors: np.ndarray  # For each example, a pixel that lies on the lattice.
    gridded: bool  # Whether it is one design on an upright grid, not sliding courses or a slant.

    @classmethod
    def of(cls, examples: list[Picture], colours: int) -> Self:
        """The first example's lattice, provided that the others share it."""
        level = int(max(examples[0].shape) // _WORK_SIDE).bit_length()
        first = examples[0].at(level)
        light = _LIGHT_SHARE * min(first.shape)
        patterns = [_pattern(example.at(level), colours, light) for example in examples]
        ncc, centre = _correlation(patterns[0], patterns[0])
        found = [_period(ncc, centre), _period(ncc.T, centre[::-1])]
        if found[0] is not None and found[1] is not None:
            # A repeat that also steps a floor or a bay aside is a diagonal of the same grid.
            down = found[0] - round(found[0][1] / found[1][0]) * found[1][::-1]
            found = [down, found[1] - round(found[1][1] / found[0][0]) * found[0][::-1]]
        gridded = all(
            period is None or _is_grid(period, values, middle)
            for period, values, middle in zip(
                found, (ncc, ncc.T), (centre, centre[::-1]), strict=True
            )
        )
        vectors, anchors = np.eye(2), np.zeros((len(examples), 2))
        locked = np.array([period is not None for period in found])
        for axis, period in enumerate(found):
            if period is not None:
                vectors[axis] = np.roll(period, axis) * 2**level
        if locked.sum() == 1:
            free = int(locked.argmin())
            slope = _ridge_slope(ncc.T if free else ncc, np.roll(centre, free))
            gridded &= abs(slope) < _UPRIGHT
            vectors[free] = np.roll([1, slope], free)
        lattice = cls(vectors, locked, anchors, gridded)
        courses = _courses(examples[0], colours, ncc, centre)
        if courses and not lattice._says_more_than(*courses, ncc, centre, 2**level):
            axis, vectors = courses
            gridded &= bool(locked.any() and vectors[axis, axis] < _FINE_COURSES)
            gridded &= abs(vectors[1 - axis, axis]) < _LEVEL
            locked = np.arange(2) == axis
        for number, pattern in enumerate(patterns[1:], 1):
            ncc, centre = _correlation(pattern, patterns[0])
            anchors[number] = (subpixel_peak(ncc) - centre) * 2**level
            locked &= ncc.max() > _LEAST_NCC
            gridded &= ncc.max() > _SAME_DESIGN
        if abs(np.linalg.det(vectors)) <= 0.5 * np.hypot(*vectors.T).prod():
            locked[:] = False  # Diagonal stripes: both axes found the same repeat.
        if not locked.any():
            return cls(np.eye(2), locked, anchors, gridded=False)
        return cls(vectors, locked, anchors, bool(gridded))

    def _says_more_than(
        self, axis: int, courses: np.ndarray, ncc: np.ndarray, centre: np.ndarray, step: int
    ) -> bool:
        """In masonry, the highest peaks are only chance bumps on the ridges of the courses."""
        peaks = sample(ncc, *(centre + self.vectors / step).T) * self.locked
        along = np.arange(centre[1 - axis] // 2)[:, None] * courses[1 - axis]
        bond = peaks[1 - axis] - np.median(sample(ncc, *(centre + along).T))
        if not (self.gridded and self.locked.any()):
            return bool(self.locked.all() and bond > _BONDED)
        is_design = peaks.max() > _SAME_DESIGN or courses[axis, axis] > self.periods[axis] * 2 / 3
        return bool(is_design and (bond > _POINTED or not self.locked[1 - axis]))

    @property
    def coursed(self) -> bool:
        return bool(self.locked.sum() == 1 and not self.gridded)

    @property
    def periods(self) -> np.ndarray:
        """The length of each repeat, or 0."""
        return np.hypot(*self.vectors.T) * self.locked

    def slip(self, shifts: np.ndarray) -> np.ndarray:
        """By how many periods along each locked axis (..., 2) shifts miss the lattice."""
        periods = shifts @ np.linalg.inv(self.vectors)
        return (periods - periods.round()) * self.locked

    def closing(self, shape: tuple[int, int], wraps: tuple[bool, bool]) -> np.ndarray:
        """The slight stretch, acting on row vectors, after which each wrap is a whole repeat."""
        spans = np.diag(shape).astype(float)
        for axis in np.flatnonzero(wraps):
            slip = self.slip(spans[axis])
            if abs(self.vectors[axis, 1 - axis]) < _UPRIGHT * self.vectors[axis, axis]:
                # What is nearly level comes round to itself, not to the next course.
                slip[1 - axis] = (spans[axis] @ np.linalg.inv(self.vectors))[1 - axis]
            if shape[axis] > self.periods[axis] / 2:
                spans[axis] -= slip @ self.vectors
        return np.linalg.inv(spans) @ np.diag(shape)

    def stretched(self, stretch: np.ndarray) -> Self:
        return replace(self, vectors=self.vectors @ stretch, anchors=self.anchors @ stretch)

    def describe(self) -> str:
        names = ("down", "across")
        steps = [
            f"{self.periods[axis]:.1f} pixels {names[axis]}" for axis in np.flatnonzero(self.locked)
        ]
        return (
            f"The example repeats every {' and '.join(steps)}."
            if steps
            else "The example has no lattice."
        )


def _courses(
    example: Picture, colours: int, ncc: np.ndarray, centre: np.ndarray
) -> tuple[int, np.ndarray] | None:
    """The axis along which courses follow each other, and the vectors of their lattice."""
    level = int(max(example.shape) // _COURSE_SIDE).bit_length()
    small = example.at(level)
    grey, best, found = luma(small.pixels[..., :colours])[..., 0], _LEAST_COURSES, None
    for axis, preference in enumerate((1, _UPENDED)):
        turned, known = grey.swapaxes(0, axis), small.known.swapaxes(0, axis)
        ridge = _ridge_slope(ncc.swapaxes(1, axis), np.roll(centre, 1 - axis))
        for guess in [0.0, ridge][: 1 + (abs(ridge) > _UPRIGHT)]:
            period, slope, strength = find_courses(turned, known, guess)
            evidence = preference * strength * np.sqrt(grey.shape[axis] / max(period, 1))
            if evidence > best and abs(slope - guess) < _UPRIGHT:
                vectors = np.array([[period * 2**level, 0], [slope * (abs(slope) > _LEVEL), 1]])
                best, found = evidence, (axis, vectors[::-1, ::-1] if axis else vectors)
    return found


def _pattern(example: Picture, colours: int, light: float) -> tuple[np.ndarray, np.ndarray]:
    return band_pass(luma(example.pixels[..., :colours]), example.known, 1.0, light), example.known


def _correlation(
    picture: tuple[np.ndarray, np.ndarray], template: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The NCC at every shift that overlaps enough, and the index of no shift."""
    margin = np.array(template[1].shape) - 1
    ncc, overlap = MaskedPicture(*picture, (margin[0], margin[1])).correlation(*template)
    return ncc * (overlap > _LEAST_OVERLAP * overlap.max()), margin


def _period(ncc: np.ndarray, centre: np.ndarray) -> np.ndarray | None:
    """The shortest strong repeat that runs mainly down the rows."""
    half = ncc[centre[0] :]
    down, across = np.ogrid[: len(half), -centre[1] : half.shape[1] - centre[1]]
    rise = half - np.minimum.accumulate(half, axis=0)
    peaks = (rise > _LEAST_RISE) & (down >= np.maximum(abs(across), _LEAST_PERIOD))
    peaks &= (
        (half >= np.roll(half, 1, 0)) & (half >= np.roll(half, -1, 0)) & (np.roll(half, -1, 0) != 0)
    )
    scores = half - _SLANT_COST * np.sqrt(np.maximum(abs(across) - 1, 0) / np.maximum(down, 1))
    scores *= peaks & (scores > _LEAST_NCC)
    if not scores.any():
        return None
    best_in_row = scores.max(axis=1)
    row = int(np.argmax(best_in_row >= _AS_GOOD * scores.max()))
    row += int(best_in_row[row : row + row // 4 + 1].argmax())
    period = subpixel_peak(ncc, (centre[0] + row, scores[row].argmax())) - centre
    return _refined(period, ncc, centre)


def _ridge_slope(ncc: np.ndarray, centre: np.ndarray) -> float:
    """The columns to a row of the ridge that runs down from the centre."""
    steps = np.arange(1, max(centre[0] // 3, 2))
    slopes = np.linspace(-_MOST_SLOPE, _MOST_SLOPE, 201)
    rows, columns = np.broadcast_arrays(centre[0] + steps, centre[1] + slopes[:, None] * steps)
    return float(slopes[np.argmax(sample(ncc, rows, columns) @ steps - abs(slopes) * 1e-3)])


def _is_grid(period: np.ndarray, ncc: np.ndarray, centre: np.ndarray) -> bool:
    row, column = np.rint(centre + period).astype(int)
    line = ncc[row]
    pointed = line.any() and line[column] - np.median(line[line != 0]) > _POINTED
    return bool(pointed and abs(period[1]) < _UPRIGHT * period[0] + 0.5)


def _refined(period: np.ndarray, ncc: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Measure the period over as many repeats as still show a peak."""
    for count in range(2, len(ncc)):
        row, column = np.rint(centre + count * period).astype(int)
        near = ncc[row - 1 : row + 2, max(column - 1, 0) : column + 2]
        if near.shape != (3, 3) or near.min() == 0 or near.max() < _LEAST_NCC:
            break
        down, across = np.unravel_index(near.argmax(), near.shape)
        period = (subpixel_peak(ncc, (row - 1 + down, column - 1 + across)) - centre) / count
    return period
