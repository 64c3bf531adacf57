"""Finding, without doing or writing anything, the faults that a run would meet."""

import functools
import os
from collections.abc import Sequence

from texsynth.experiments.settings import Study
from texsynth.files import sides
from texsynth.files.atomic import check_writable
from texsynth.files.opening import check_readable
from texsynth.jobs.job import Job
from texsynth.jobs.replacing import Claim
from texsynth.jobs.runners import explained

# Decoding finds more, such as a mask of another size. It stops here, to answer in seconds.
_MOST_DECODED = 200
_MOST_BYTES = 64 << 20


def rehearse(due: Sequence[Job]) -> int:
    """Set `problem` on each job that would fail. Returns how many others were not decoded."""
    side_files, check_folder = sides.bulk_finder(), functools.cache(_check_folder)
    failing, promised = set[str](), set[str]()
    decoded = size = undecoded = 0
    for job in due:
        try:
            job.problem = job.problem or job.broken_need(failing)
            if not job.problem and not isinstance(job.settings, Study):
                ready = [
                    path
                    for path in job.inputs
                    if not (job.needs and os.path.abspath(path) in promised)
                ]
                size += sum(map(check_readable, ready))
                for path in job.outputs:
                    check_folder(os.path.dirname(path))
                Claim(job, side_files)
                if (
                    ready == job.inputs
                    and decoded < _MOST_DECODED
                    and (not decoded or size < _MOST_BYTES)
                ):
                    from texsynth.jobs.calls import prepare  # Only now is NumPy needed.

                    decoded += 1
                    prepare(job.settings, job)
                else:
                    undecoded += 1
        except Exception as error:
            job.problem = explained(error, job)
        promised.update(map(os.path.abspath, job.outputs))
        if job.problem:
            failing.add(job.outputs[0])
    return undecoded


def _check_folder(folder: str) -> None:
    check_writable(os.path.join(folder, "*"))
