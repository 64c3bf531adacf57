"""From steps to an exit status: plan, run and report. Every command comes through here."""

import contextlib
import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from texsynth.cli.report import complain, progress_bar, say
from texsynth.errors import InputError
from texsynth.experiments.settings import Study
from texsynth.files.atomic import check_writable
from texsynth.jobs import runners
from texsynth.jobs.batch import inform, outstanding, run_jobs, tidying_up
from texsynth.jobs.history import History
from texsynth.jobs.job import Job, Outcome, Progress, Step
from texsynth.jobs.locks import locked
from texsynth.jobs.plan import is_batch, output_folder, passed_over, plan
from texsynth.jobs.record import Record
from texsynth.jobs.rehearsal import rehearse
from texsynth.jobs.review import check_report, review_path, write_review

_NAMED_OF_A_KIND = 20  # Files that a batch passes over, for each suffix.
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
    if how.dry_run:
        return _list(steps, *_planned(steps, how, folder))
    if not folder:
        return int(_run(plan(steps), how, None) > 0)
    if not Path(folder).is_dir():
        _planned(steps, how, folder)  # So that a run which is refused makes no folder.
    check_writable(Path(folder, "record.jsonl"))
    with locked(folder, (output_folder(step) for step in steps if is_batch(step))):
        jobs, due, record = _planned(steps, how, folder)
        assert record
        _name_passed_over(steps, _NAMED_OF_A_KIND)
        failures = _run(due, how, record)
        write_review(jobs, record)
    say(f"{len(due) - failures} done, {len(jobs) - len(due)} up to date, {failures} failed.")
    say(f"Record: {record.path}")
    say(f"Review: {review_path(record)}")
    return int(failures > 0)


def _planned(
    steps: Sequence[Step], how: Running, report: str | None
) -> tuple[list[Job], list[Job], Record | None]:
    """All the jobs, those that are due, and the record."""
    record = Record(report) if report else None
    if record:
        check_report(record)
    jobs = plan(steps, History(record))
    return jobs, outstanding(jobs, None if how.redo else record), record


def _list(
    steps: Sequence[Step], jobs: Sequence[Job], due: Sequence[Job], record: Record | None
) -> int:
    for job in due:
        inform(job, record)
    undecoded, waiting = rehearse(due), {id(job) for job in due}
    for job in jobs:
        state = "" if id(job) in waiting else " (up to date)"
        state = f" (would fail: {job.problem})" if job.problem else state
        outputs = job.settings.output if isinstance(job.settings, Study) else ", ".join(job.outputs)
        say(f"{job.settings.task}: {', '.join(job.inputs)} -> {outputs}{state}")
    _name_passed_over(steps, None)
    if undecoded:
        say(f"The pictures of {undecoded} jobs were not opened.", err=True)
    failing = sum(bool(job.problem) for job in due)
    summary = f"{len(due) - failing} to do, {len(jobs) - len(due)} up to date"
    say(f"{summary}, {failing} would fail." if failing else f"{summary}.")
    return int(failing > 0)


def _name_passed_over(steps: Sequence[Step], most: int | None) -> None:
    by_suffix = defaultdict(list)
    for path in passed_over(steps):
        by_suffix[Path(path).suffix.lower()].append(path)
    for paths in by_suffix.values():
        named = paths[:most]
        more = (
            f", and {len(paths) - len(named)} more that --dry-run names" if named != paths else ""
        )
        say(f"Passed over, as not in a known picture format: {', '.join(named)}{more}", err=True)


def _run(jobs: Sequence[Job], how: Running, record: Record | None) -> int:
    ended = failures = 0
    started = last_said = time.monotonic()
    with (
        tidying_up(jobs),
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
