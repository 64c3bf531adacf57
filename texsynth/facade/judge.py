"""Choosing among the proposed repeats of a core, and aligning the chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from texsynth.facade.cores import Core
from texsynth.facade.features import Features
from texsynth.facade.guide import Guide
from texsynth.facade.repeats import Repeat
from texsynth.facade.ring import Ring
from texsynth.imaging.alignment import align
from texsynth.imaging.pyramid import double
from texsynth.imaging.warp import marked_at, project, sample, zoomed

_OFF_LINE = (3, 5, 0.15)  # Pixels off the floor or bay: their unit, the most units, and a power.
_POINTS = 1500  # Of the ring, which are plenty to fit six numbers.
_STIFFNESS = (0.001, 0.001, 0.02, 0.02, 0.02, 0.02)  # A repeat shifts freely, but barely deforms.
_SAME = 1.5  # Repeats that agree to this many pixels are one.
_TILT = 0.1  # A slope of the uprights at which an error counts double.
_MIRRORED = 1.2  # Factor on a mirror image's error: its shadows are on the wrong side.
_MIRRORED_POWER = 2  # And what is odd anywhere, such as lettering, is worse in a mirror.


@dataclass(frozen=True, eq=False)
class Judge:
    """Judges the repeats of one core, by its ring and by the guide."""

    core: Core
    ring: Ring
    guide: Guide
    views: Sequence[Features]

    def best(self, proposals: Sequence[np.ndarray], count: int) -> list[Repeat]:
        """Of each view's proposed maps, those that together promise the best fill, aligned."""
        found = self._chosen(
            [r for some in enumerate(proposals) for r in self._scored(*some)], count
        )
        if not found:
            return []
        maps = self.aligned(found, [(view.pattern, view.usable) for view in self.views], 1)
        views = np.array([repeat.view for repeat in found])
        return self._distinct(
            [r for n in np.unique(views) for r in self._scored(n, maps[views == n])]
        )

    def aligned(
        self, repeats: list[Repeat], patterns: Sequence[tuple[np.ndarray, np.ndarray]], zoom: int
    ) -> np.ndarray:
        """The repeats' maps, fitted on the views' masked `patterns`, at `zoom` times our size.

        Each attends to the stretches of the ring where it is about the best: one that continues a
        roofline must not be drawn off it by the windows below.
        """
        errors, views = (
            np.array([r.ring_errors for r in repeats]),
            np.array([r.view for r in repeats]),
        )
        maps, own = zoomed(np.array([r.homography for r in repeats]), zoom), patterns[0][0]
        ring = self.core.ring if zoom == 1 else double(self.core.ring, own.shape)

        def emphasis(points: np.ndarray, chosen: np.ndarray) -> np.ndarray:
            predicted = self.ring.predicted(errors, points / np.float32(zoom))
            return (predicted.min(axis=0) / predicted[chosen]) ** 2

        for view in np.unique(views):
            chosen = views == view
            maps[chosen] = align(
                own,
                ring,
                patterns[view],
                maps[chosen],
                steps=6 - zoom,
                points=_POINTS * zoom,
                stiffness=_STIFFNESS,
                emphasis=partial(emphasis, chosen=chosen),
            )[0]
        return maps

    def at(self, repeats: list[Repeat], spots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(repeat, spot) errors that the ring predicts, and factors on them for being unlikely."""
        maps = np.array([repeat.homography for repeat in repeats])
        factors = self.guide.factors(spots, *project(maps, spots))
        mirrored, centre = np.linalg.det(maps) < 0, self.core.centre
        factors[mirrored] = _MIRRORED * factors[mirrored] ** _MIRRORED_POWER
        # What is hidden most often resembles the same floor or the same bay.
        off_line = np.abs(np.hstack(project(maps, centre[None])) - centre).min(
            axis=1, keepdims=True
        )
        factors *= np.minimum(1 + off_line / _OFF_LINE[0], _OFF_LINE[1]) ** _OFF_LINE[2]
        down, across = (
            np.diff(axis) for axis in project(maps, centre + np.array([(0, 0), (1, 0)]))
        )
        factors *= 1 + across**2 / ((_TILT * down) ** 2 + 1e-9)  # What is upright stays so.
        factors[[repeat.view > 0 for repeat in repeats]] = 1
        return self.ring.predicted(np.array([r.ring_errors for r in repeats]), spots), factors

    def _scored(self, view: int, maps: np.ndarray) -> list[Repeat]:
        errors = self.ring.errors(maps, self.views[view]) if len(maps) else ()
        return [Repeat(view, *each) for each in zip(maps, errors, strict=True)]

    def _chosen(self, repeats: list[Repeat], count: int) -> list[Repeat]:
        if not repeats:
            return []
        spots, views = self.ring.spots, np.array([repeat.view for repeat in repeats])
        rows, columns = project(np.array([repeat.homography for repeat in repeats]), spots)
        shown, colours = (
            np.zeros(rows.shape, bool),
            np.zeros((*rows.shape, self.ring.colour.shape[1]), np.float32),
        )
        for number, view in enumerate(self.views):
            at = rows[own := views == number], columns[own]
            shown[own], colours[own] = marked_at(view.usable, *at), sample(view.colour, *at)
        errors = np.where(shown, np.multiply(*self.at(repeats, spots)), np.inf)
        # The choice matters most where the likely repeats disagree.
        weights = 1 / errors + 1e-9
        weights = (weights / weights.sum(axis=0))[..., None]
        stakes = (weights * (colours - (weights * colours).sum(axis=0)) ** 2).sum(axis=(0, 2))
        return [repeats[i] for i in self.ring.choose(errors, stakes, count) if shown[i].any()]

    def _distinct(self, repeats: list[Repeat]) -> list[Repeat]:
        """Without those that lead where an earlier one does."""
        if not repeats:
            return []
        probes = self.core.centre + np.array([(0, -self.core.depth), (0, self.core.depth)])
        places = np.hstack(project(np.array([repeat.homography for repeat in repeats]), probes))
        views = np.array([repeat.view for repeat in repeats])
        same = (np.abs(places[:, None] - places).max(axis=2) <= _SAME) & (views[:, None] == views)
        return [repeat for i, repeat in enumerate(repeats) if not same[i, :i].any()]
