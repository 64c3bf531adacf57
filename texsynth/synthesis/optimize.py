"""Coarse-to-fine search and vote (Kwatra et al. 2005; Wexler et al. 2007)."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from texsynth.search.field import Field, Grid
from texsynth.search.index import PatchIndex
from texsynth.search.match import Search, match
from texsynth.search.ranking import Ranker, Target


@dataclass(frozen=True, eq=False)
class Level(ABC):
    """One scale of a task, `zoom` times as fine as the one before.

    A level without an `index` only refines the matches that it inherits.
    """

    ranker: Ranker
    grid: Grid
    index: PatchIndex | None
    rounds: int
    zoom: int

    @abstractmethod
    def target(self, estimate: np.ndarray) -> Target:
        """What is matched."""

    @abstractmethod
    def hints(self) -> np.ndarray:
        """(n, m, 2) candidates that the task expects to be good."""

    @abstractmethod
    def render(self, field: Field) -> np.ndarray:
        """Vote, and keep the task's constraint."""

    def penalties(self, candidates: np.ndarray) -> np.ndarray | None:
        """Factors on the candidates' errors, for matches that the task would rather avoid."""
        return None


def optimize(levels: Iterable[Level], estimate: np.ndarray) -> Iterator[Field]:
    """Minimise the sum over windows of the distance to their best source window.

    Starts from an `estimate` of the coarsest level, and yields each level's field.
    """
    field = None
    for level in levels:
        if field is not None:
            field = field.carried_to(level.grid, level.zoom)
        for _ in range(level.rounds):
            if field is not None:
                estimate = level.render(field)
            near = (
                [level.hints()] if field is None else [field.matches, field.nudged(), level.hints()]
            )
            target = level.target(estimate)
            field = match(target, level.ranker, level.index, Search(), near, level.penalties)
        assert field is not None
        estimate = estimate[:0].copy()  # The next level renders its own.
        yield field
