"""Running a plan in order, doing only what is missing or stale."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

from texsynth.experiments.settings import Study
from texsynth.files.atomic import draft_finder
from texsynth.jobs.in_place import has_landed, originals_of
from texsynth.jobs.job import Job
from texsynth.jobs.record import Record
from texsynth.jobs.runners import Ended, Runner


def outstanding(jobs: Sequence[Job], record: Record | None) -> list[Job]:
    """The jobs that are missing or stale, and those that read what these will write."""
    due: dict[str, Job] = {}
    for job in jobs:
        if record is None or any(need in due for need in job.needs) or not record.is_current(job):
            due[job.outputs[0]] = job
    return list(due.values())


def inform(job: Job, record: Record | None) -> None:
    """Give a job that is about to start what it needs to tell its own files from others."""
    job.originals = originals_of(job)
    if record:
        record.inform(job)


def run_jobs(jobs: Sequence[Job], runner: Runner, record: Record | None) -> Ended:
    """Yield each job as it ends, once it is on record."""
    failed: set[str] = set()
    for wave in _waves(jobs):
        for job in wave:
            job.problem = job.broken_need(failed) or job.problem
            inform(job, record)
        if record:
            record.queue(wave)
        for job, outcome in runner(wave):
            if outcome.error:
                failed.add(job.outputs[0])
            if record:
                record.finish(job, outcome)
            yield job, outcome
    if record:
        record.tidy()


@contextlib.contextmanager
def tidying_up(jobs: Sequence[Job]) -> Iterator[None]:
    """Once the workers have gone, settle or clear away whatever a killed one left."""
    try:
        yield
    finally:
        find = draft_finder()
        for job in jobs:
            if drafts := [draft for path in job.outputs for draft in find(path)]:
                if job.in_place and not job.originals:
                    continue  # It never started, and an earlier run may have left it half landed.
                has_landed(job)
                for draft in drafts:
                    draft.unlink(missing_ok=True)


def _waves(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    """Groups that can run at once. An experiment measures times, so it runs alone."""
    depths: dict[str, int] = {}
    for is_study, group in itertools.groupby(jobs, lambda job: isinstance(job.settings, Study)):
        waves: dict[int, list[Job]] = {}
        for number, job in enumerate(group):
            depth = max((depths[need] + 1 for need in job.needs if need in depths), default=0)
            depths[job.outputs[0]] = depth
            waves.setdefault(number if is_study else depth, []).append(job)
        yield from (waves[depth] for depth in sorted(waves))
