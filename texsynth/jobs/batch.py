"""Running a plan in order, doing only what is missing or stale."""

import itertools
from collections.abc import Iterator, Sequence

from texsynth.jobs.job import Job, Study
from texsynth.jobs.record import Record
from texsynth.jobs.runners import Ended, Runner


def outstanding(jobs: Sequence[Job], record: Record | None) -> list[Job]:
    """The jobs that are missing or stale, and those that read what these will write."""
    due: dict[str, Job] = {}
    for job in jobs:
        if record is None or any(need in due for need in job.needs) or not record.is_current(job):
            due[job.outputs[0]] = job
    return list(due.values())


def run_jobs(jobs: Sequence[Job], runner: Runner, record: Record | None) -> Ended:
    """Yield each job as it ends, once it is on record."""
    failed: set[str] = set()
    for wave in _waves(jobs):
        if record:
            record.queue(wave)
        for job in wave:
            job.preview = record.preview_path(job) if record else None
            if broken := next((need for need in job.needs if need in failed), None):
                job.problem = f"{job.label}: not tried, because the job for {broken} failed"
        for job, outcome in runner(wave):
            if outcome.error:
                failed.add(job.outputs[0])
            if record:
                record.finish(job, outcome)
            yield job, outcome
    if record:
        record.tidy()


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
