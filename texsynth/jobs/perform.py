"""One job from its files to its files. Every interface and every runner ends up here."""

import os
from collections.abc import Iterable
from dataclasses import replace

from texsynth.experiments.run import run_study
from texsynth.experiments.settings import Study
from texsynth.files.atomic import check_writable, write_files
from texsynth.files.reading import read_picture
from texsynth.files.seal import digest, sealed, vouched_for
from texsynth.files.sides import side_files
from texsynth.files.writing import losses, picture_files
from texsynth.jobs.calls import prepare
from texsynth.jobs.conflicts import check_unplanned
from texsynth.jobs.fingerprints import Fingerprint, fingerprint, stamp
from texsynth.jobs.in_place import has_landed
from texsynth.jobs.job import Job, Outcome, Progress
from texsynth.jobs.preview import preview
from texsynth.jobs.replacing import Claim


def perform(job: Job, progress: Progress | None) -> Outcome:
    """Check the outputs, do the work, then write all of its files or none."""
    if isinstance(job.settings, Study):
        return _study(job.settings, progress)
    claim = Claim(job)
    # Noted before they are read, so that a change during the job shows later.
    read = _fingerprints([*job.inputs, *job.side_inputs()] if job.preview else [])
    if has_landed(job):
        return replace(_landed(job), read=read)
    made = prepare(job.settings, job)(progress)
    check_unplanned(job, made.stages)
    if job.preview:
        write_files({job.preview: preview(made.result.image, made.hole)}, durable=False)
    files: dict[str, bytes | bytearray | None] = {
        path: sealed(path, content) for path, content in made.files.items()
    }
    lost = []
    for path, picture in reversed((made.pictures | made.stages).items()):  # The main one last.
        files |= picture_files(path, picture)
        lost += losses(path, picture)
    landed = {path: content for path, content in claim.write(files).items() if content}
    return Outcome(
        read=read,
        # From what was written, not from the disk, where someone may have changed it already.
        written={path: [*(stamp(path) or (0, 0)), digest(each)] for path, each in landed.items()},
        shape=made.result.image.shape[:2],
        notes=made.result.notes,
        losses=tuple(lost),
        doubt=float(made.result.doubt),
    )


def _landed(job: Job) -> Outcome:
    """The outcome of an earlier try, as far as its files tell."""
    own = {each for output in job.outputs for each in vouched_for(output)}
    found = _fingerprints(path for output in job.outputs for path in (output, *side_files(output)))
    written = {path: noted for path, noted in found.items() if noted and noted[2] in own}
    return Outcome(written=written, shape=read_picture(job.outputs[0]).pixels.shape[:2])


def _fingerprints(paths: Iterable[str]) -> dict[str, Fingerprint | None]:
    return {path: fingerprint(path) for path in paths}


def _study(study: Study, progress: Progress | None) -> Outcome:
    check_writable(os.path.join(study.output, "config.yaml"))
    read = _fingerprints(map(str, study.inputs()))
    report = run_study(study, progress or (lambda share: None))
    written = _fingerprints(map(str, report.files))
    return Outcome("; ".join(report.failures) or None, read, written, notes=report.summary)
