"""What the pictures of a plan may lend one another as sources."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from texsynth.experiments.settings import Study
from texsynth.jobs.common_settings import Hole, WithSources
from texsynth.jobs.identity import Identifier
from texsynth.jobs.job import Job
from texsynth.jobs.settings import Fill
from texsynth.options.values import READ


def settle_inputs(jobs: Sequence[Job], bystanders: Sequence[Fill], identify: Identifier) -> None:
    """Set each job's `inputs`, once its sources are known.

    A picture would lend itself its own blur or tree, so it is no source of its own. To the others
    it lends all but what is removed from it, and nothing if that is not known. The
    `bystanders` are sources that no job fills, as they would be filled.
    """
    holes: dict[Hashable, dict[Hole, None]] = defaultdict(dict)
    unknown = set()
    for fill in bystanders:
        holes[identify(fill.input)][fill.hole] = None
    for job in jobs:
        if isinstance(job.settings, Fill) and job.problem:
            unknown.add(identify(job.label))
        elif isinstance(job.settings, Fill):
            holes[identify(job.label)][job.settings.hole] = None
    for job in jobs:
        if isinstance(job.settings, WithSources) and job.settings.source:
            own = identify(job.label)
            kept = [identify(p) != own and identify(p) not in unknown for p in job.settings.source]
            job.settings = settings = _with_sources(job.settings, kept)
            job.source_holes = {
                path: tuple(holes[identify(path)])
                for path in settings.source
                if identify(path) in holes
            }
        if not isinstance(job.settings, Study):
            job.inputs = job.settings.paths(READ)
            masks = (p for each in job.source_holes.values() for hole in each for p in hole.paths())
            job.inputs += [path for path in dict.fromkeys(masks) if path not in job.inputs]


def _with_sources(settings: WithSources, kept: Sequence[bool]) -> WithSources:
    if all(kept):
        return settings
    lists: dict[str, Any] = {
        name: tuple(itertools.compress(getattr(settings, name), kept))
        for name in ("source", "source_mask", "source_points")
    }
    return replace(settings, **lists)
