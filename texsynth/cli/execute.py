"""From steps to an exit status: plan, run and report. Every command comes through here."""

import contextlib
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from texsynth.cli.report import complain, progress_bar, say
from texsynth.errors import InputError
from texsynth.files.atomic import check_writable, remove_drafts
from texsynth.jobs import runners
from texsynth.jobs.batch import outstanding, run_jobs
from texsynth.jobs.job import Job, Outcome, Progress, Step, Study
from texsynth.jobs.plan import plan
from texsynth.jobs.record import Record
from texsynth.jobs.review import review_path, write_review

_LOG_SECONDS = 60  # Between lines of progress, for a run whose output goes to a file.


@dataclass(frozen=True)
class Running:
    """The options that say how jobs are run, and change no result."""

    jobs: int | None = None
    scheduler: str | None = None
    dry_run: bool = False
    redo: bool = False
    report: str | None = None
    verbose: bool = False


def execute(steps: Sequence[Step], how: Running, report: str | None = None) -> int:
    """A batch has a `report` folder: it keeps a record there, and resumes from it."""
    if how.jobs and how.scheduler:
        raise InputError("give --jobs or --scheduler, not both")
    if how.verbose:
        logging.getLogger("texsynth").setLevel(logging.DEBUG)
    folder = how.report or report
    record = Record(folder) if folder else None
    jobs = plan(steps, record.made() if record else None)
    due = outstanding(jobs, None if how.redo else record)
    if how.dry_run:
        return _list(jobs, due)
    if record:
        check_writable(record.path)
    try:
        failures = _run(due, how, record)
    finally:
        remove_drafts(path for job in due for path in job.outputs)
    if record:
        write_review(jobs, record)
        say(f"{len(due) - failures} done, {len(jobs) - len(due)} up to date, {failures} failed.")
        say(f"Record: {record.path}")
        say(f"Review: {review_path(record)}")
    return int(failures > 0)


def _list(jobs: Sequence[Job], due: Sequence[Job]) -> int:
    waiting = {id(job) for job in due}
    for job in jobs:
        state = "" if id(job) in waiting else " (up to date)"
        state = f" (would fail: {job.problem})" if job.problem else state
        outputs = job.settings.output if isinstance(job.settings, Study) else ", ".join(job.outputs)
        say(f"{job.settings.task}: {', '.join(job.inputs)} -> {outputs}{state}")
    say(f"{len(due)} to do, {len(jobs) - len(due)} up to date.")
    return 0


def _run(jobs: Sequence[Job], how: Running, record: Record | None) -> int:
    ended = failures = 0
    started = last_said = time.monotonic()
    with (
        progress_bar(len(jobs)) as show,
        _runner(len(jobs), how, record, lambda share: show(ended + share)) as runner,
        contextlib.closing(run_jobs(jobs, runner, record)) as endings,
    ):
        for job, outcome in endings:
            ended, failures = ended + 1, failures + bool(outcome.error)
            show(ended)
            _tell(job, outcome, briefly=record is not None)
            if record and (now := time.monotonic()) > last_said + _LOG_SECONDS:
                minutes, last_said = (now - started) / ended * (len(jobs) - ended) / 60, now
                say(f"{ended} of {len(jobs)} jobs ended, about {minutes:.0f} min left.", err=True)
    return failures


def _runner(
    count: int, how: Running, record: Record | None, progress: Progress
) -> contextlib.AbstractContextManager[runners.Runner]:
    if how.scheduler and count:
        return runners.cluster(how.scheduler)
    if record and count > 1:  # Even one worker keeps a crash from ending the run.
        return runners.local_workers(min(how.jobs or 1, count))
    return runners.this_process(progress)


def _tell(job: Job, outcome: Outcome, *, briefly: bool) -> None:
    """In a batch, notes go to the record and the review, and only losses are said."""
    is_study = isinstance(job.settings, Study)
    for note in outcome.notes if is_study or not briefly else ():
        say(note)
    for loss in outcome.losses:
        say(loss, err=True)
    if outcome.error:
        complain(outcome.error)
    elif not briefly:
        say(f"Wrote {job.settings.output if is_study else ', '.join(job.outputs)}")
