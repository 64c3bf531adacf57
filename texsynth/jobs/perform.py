"""One job from its files to its files. Every interface and every runner ends up here."""

import os
from collections.abc import Iterable
from pathlib import Path

from texsynth.files.atomic import check_writable, write_files
from texsynth.files.reading import read_picture
from texsynth.files.seal import sealed
from texsynth.files.sides import side_files
from texsynth.files.writing import losses, picture_files
from texsynth.jobs.calls import prepare
from texsynth.jobs.conflicts import check_unplanned
from texsynth.jobs.fingerprints import Fingerprint, fingerprint
from texsynth.jobs.in_place import has_landed
from texsynth.jobs.job import Job, Outcome, Progress, Study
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
        written = [path for output in job.outputs for path in (output, *side_files(output))]
        shape = read_picture(job.outputs[0]).pixels.shape
        return Outcome(read=read, written=_fingerprints(written), shape=shape[:2])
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
    return Outcome(
        read=read,
        written=_fingerprints(path for path, content in claim.write(files).items() if content),
        shape=made.result.image.shape[:2],
        notes=made.result.notes,
        losses=tuple(lost),
        doubt=float(made.result.doubt),
    )


def _fingerprints(paths: Iterable[str]) -> dict[str, Fingerprint | None]:
    return {path: fingerprint(path) for path in paths}


def _study(study: Study, progress: Progress | None) -> Outcome:
    from texsynth.experiments import EXPERIMENTS

    check_writable(os.path.join(study.output, "config.yaml"))
    read = _fingerprints(map(str, study.settings.inputs()))
    experiment = EXPERIMENTS[study.task]
    report = experiment.run(study.settings, Path(study.output), progress or (lambda share: None))
    written = _fingerprints(map(str, report.files))
    return Outcome("; ".join(report.failures) or None, read, written, notes=report.summary)
