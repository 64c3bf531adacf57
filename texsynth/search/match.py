"""The one search loop: propose, propagate, rank (PatchMatch: Barnes et al. 2009)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from texsynth.search.blocks import BlockIndex
from texsynth.search.field import Field
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Ranker, Target

Penalties = Callable[[np.ndarray], np.ndarray | None]  # Factors on (n, m, 2) candidates' errors.


@dataclass(frozen=True)
class Search:
    """What a search spends on each patch."""

    keep: int = 2  # The runner-up stands in when the best match is ruled out later.
    proposals: int = 4  # From the tree,
    leaves: int = 3  # which visits this many to find them.
    rounds: int = 1  # Of propagation.
    propagated: int = 1  # Matches that each neighbour offers.


def match(
    target: Target,
    ranker: Ranker,
    index: PatchIndex | BlockIndex | None,
    search: Search,
    near: Sequence[np.ndarray] = (),
    penalties: Penalties = lambda candidates: None,
) -> Field:
    """The best matches for each patch, among groups of (n, m, 2) candidates and the tree's."""

    def best_of(*groups: np.ndarray) -> Field:
        candidates = np.concatenate(groups, axis=1, dtype=np.int32)
        return ranker.rank(target, candidates, search.keep, penalties(candidates))

    proposed = [] if index is None else [index.propose(target, search.proposals, search.leaves)]
    field = best_of(*near, *proposed)
    for _ in range(search.rounds):
        field = best_of(field.matches, field.propagated(best=search.propagated), field.nudged())
    return field
