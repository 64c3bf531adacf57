"""Which jobs feed one another on purpose, and which would tread on one another by accident."""

import functools
import os
from collections.abc import Callable, Container, Hashable, Iterable, Sequence

from texsynth.errors import InputError
from texsynth.jobs.job import Job


def link_and_check(jobs: Sequence[Job], made: Container[str]) -> None:
    """Set `needs` and `in_place`. A chain is a later step that reads what an earlier one writes."""
    identify = identifier()
    writers: dict[Hashable, Job] = {}
    for job in jobs:
        for path in job.outputs:
            if (other := writers.get(identify(path))) is not None:
                who = f"{other.label} and {job.label} would both write {path}"
                cause = f"{path} is named for two outputs" if other is job else who
                raise InputError(f"{cause}: give each its own output")
            writers[identify(path)] = job
    for job in jobs:
        _check_namesake(job, made)
        for path in job.inputs:
            if (writer := writers.get(identify(path))) is None:
                continue
            allowed = getattr(writer.settings, "overwrite", False)
            if writer is job:
                if not allowed:
                    raise InputError(
                        f"{path} is both an input and an output: "
                        "name another output, or allow it with --overwrite"
                    )
                job.in_place = True
            elif writer.step >= job.step:
                raise InputError(
                    f"{path} is an input, but the job for {writer.label} would write it: "
                    "name another output, or list the step that writes it first"
                )
            elif os.path.exists(path) and not allowed and os.path.abspath(path) not in made:
                raise InputError(
                    f"{path} is an input that this config did not make, but the job for "
                    f"{writer.label} would replace it: move it, or set overwrite"
                )
            else:
                job.needs += (writer.outputs[0],)


def _check_namesake(job: Job, made: Container[str]) -> None:
    """Sent to its own folder, wall.jpg becomes wall.png, which may be another original."""
    source, path = os.path.abspath(job.label), os.path.abspath(job.outputs[0])
    derived = path != job.template and path != source
    if (
        derived
        and os.path.splitext(path)[0] == os.path.splitext(source)[0]
        and path not in made
        and os.path.exists(path)
        and not getattr(job.settings, "overwrite", False)
    ):
        raise InputError(
            f"the result for {job.label} would replace {job.outputs[0]} beside it: "
            "name another output, or allow it with --overwrite"
        )


def identifier() -> Callable[[str], Hashable]:
    """Tells when two paths are one file, through links and on file systems that ignore case."""
    real_folder = functools.cache(os.path.realpath)

    @functools.cache
    def identify(path: str) -> Hashable:
        try:
            status = os.stat(path)
        except OSError:
            folder, name = os.path.split(path)
            return real_folder(folder), os.path.normcase(name)
        return status.st_dev, status.st_ino

    return identify


def check_unplanned(job: Job, paths: Iterable[str]) -> None:
    """Files whose names were not known beforehand must not replace the job's own."""
    identify = identifier()
    own = {identify(path) for path in (*job.inputs, *job.outputs)}
    for path in paths:
        if identify(path) in own:
            raise InputError(f"{path} would be replaced by a picture of a step: use another folder")
