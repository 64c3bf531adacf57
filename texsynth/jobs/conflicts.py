"""Which jobs feed one another on purpose, and which would tread on one another by accident."""

import os
from collections.abc import Container, Hashable, Iterable, Sequence

from texsynth.errors import InputError
from texsynth.jobs.identity import Identifier, identifier
from texsynth.jobs.job import Job


def link_and_check(jobs: Sequence[Job], made: Container[str], identify: Identifier) -> None:
    """Set `needs` and `in_place`. A chain is a later step that reads what an earlier one writes."""
    writers: dict[Hashable, Job] = {}
    for job in jobs:
        for path in job.outputs:
            if (other := writers.get(identify(path))) is not None:
                who = f"{other.label} and {job.label} would both write {path}"
                cause = f"{path} is named for two outputs" if other is job else who
                raise InputError(f"{cause}: give each its own output")
            writers[identify(path)] = job
    for job in jobs:
        for path in job.inputs:
            if (writer := writers.get(identify(path))) is None:
                continue
            allowed = writer.overwrite
            if writer is job:
                if not allowed:
                    raise InputError(
                        f"{path} is both an input and an output: "
                        "name another output, or allow it with --overwrite"
                    )
                job.in_place = tuple(
                    each
                    for each in job.outputs
                    if each in job.in_place or identify(each) == identify(path)
                )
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


def check_unplanned(job: Job, paths: Iterable[str]) -> None:
    """Files whose names were not known beforehand must not replace the job's own."""
    identify = identifier()
    own = {identify(path) for path in (*job.inputs, *job.outputs)}
    for path in paths:
        if identify(path) in own:
            raise InputError(f"{path} would be replaced by a picture of a step: use another folder")
