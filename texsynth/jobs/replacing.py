"""The one rule on what a job may replace, wherever and however it is run.

A file may go if its name was typed in full, if texsynth wrote it and it is unchanged, or if the
job has `overwrite`.
"""

import os
from collections.abc import Iterable

from texsynth.errors import InputError
from texsynth.files import sides
from texsynth.files.atomic import Contents, write_files
from texsynth.files.seal import digest, file_digest, vouched_for
from texsynth.jobs.fingerprints import stamp
from texsynth.jobs.job import Job


class Claim:
    """A job's right to its outputs. It is checked before the work, and again as the files land."""

    def __init__(self, job: Job, side_files: sides.Finder = sides.side_files) -> None:
        self._job = job
        self._stamps = {path: stamp(path) for path in job.outputs}
        self._check(job.outputs)
        for output, existed in self._stamps.items():
            beside = [path for path in side_files(output) if not sides.is_only_statistics(path)]
            if beside and (theirs := set(map(os.path.realpath, job.side_inputs(side_files)))):
                # Without its picture, a side file may prove to be just what the job would write.
                beside = [
                    path for path in beside if existed and os.path.realpath(path) not in theirs
                ]
            self._check(beside)

    def write(self, files: Contents) -> Contents:
        """Write all of the files or none, and return them."""
        if not self._job.overwrite:
            files = {
                path: content
                for path, content in files.items()
                if content or not sides.is_only_statistics(path)
            }
        write_files(files, check=lambda: self._check_again(files))
        return files

    def _check_again(self, files: Contents) -> None:
        for path, content in files.items():
            if path in self._stamps and stamp(path) == self._stamps[path]:
                continue
            if content and file_digest(path) == digest(content):
                continue
            if path in self._stamps and os.path.exists(path):
                raise InputError(f"{path} changed while its job ran, so it was left alone")
            self._check([path])

    def _check(self, paths: Iterable[str]) -> None:
        job = self._job
        for path in paths:
            if job.overwrite or path in job.typed or not os.path.isfile(path):
                continue
            content = file_digest(path)
            if content in job.own or any(content in vouched_for(p) for p in (path, *job.outputs)):
                continue
            raise InputError(
                f"{path} would be replaced, but it is not texsynth's own unchanged result: "
                "move it, or allow that with --overwrite"
            )
