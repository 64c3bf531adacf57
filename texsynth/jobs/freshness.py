"""Whether the files of a job that was done are still as its line in the record has them.

Lines from 0.1.0 have no digests, no side files among their inputs, and no `written`.
"""

import contextlib
import os
from typing import Any

from texsynth.errors import InputError
from texsynth.files import sides
from texsynth.files.seal import is_sealed
from texsynth.jobs.fingerprints import Fingerprint, confirmed, stamp
from texsynth.jobs.job import Job
from texsynth.jobs.portable import Portable

Line = dict[str, Any]
Noted = dict[str, Fingerprint | None]


class Freshness:
    def __init__(self, portable: Portable) -> None:
        self._portable = portable
        self._side_files = sides.bulk_finder()

    def today(self, job: Job, done: Line, *, is_last: bool) -> Line | None:
        """The line with today's times, or None if the job is to be done again."""
        if job.outputs[0] in job.in_place and _is_resized_already(job, done):
            inputs: Noted | None = done["inputs"]  # Its original is gone.
        else:
            inputs = self._inputs(job, done)
        if inputs is None or (written := self._outputs(done, is_last)) is None:
            return None
        return done | {"inputs": inputs} | ({"written": written} if "written" in done else {})

    def _inputs(self, job: Job, done: Line) -> Noted | None:
        """None if one has changed, come or gone."""
        noted, beside = done["inputs"], job.side_inputs(self._side_files)
        paths = {self._portable.name(path): path for path in (*job.inputs, *beside)}
        if "written" not in done:
            if any(_time(path) > _time(job.outputs[0]) for path in beside):
                return None
            paths = {name: path for name, path in paths.items() if name in noted}
        today = {name: confirmed(path, noted.get(name)) for name, path in paths.items()}
        return today if today.keys() == noted.keys() and all(today.values()) else None

    def _outputs(self, done: Line, is_last: bool) -> Noted | None:
        """None if one is gone, or is now some other run's result. A retouch is left alone."""
        today = dict(done.get("written", {}))
        for name in done["outputs"]:
            path, noted = self._portable.path(name), today.get(name)
            if same := confirmed(path, noted):
                today[name] = same
            elif not os.path.exists(path) or ((noted or not is_last) and is_sealed(path)):
                return None
        return today


def _is_resized_already(job: Job, done: Line) -> bool:
    """Whether a picture that was resized in place is still that result, perhaps retouched."""
    path, noted = job.outputs[0], done["inputs"].get(done["output"])
    if done["task"] == "fill" or not noted:
        return False
    if "shape" not in done:
        return noted[:1] == (stamp(path) or [])[:1]
    if confirmed(path, noted):
        return True
    from texsynth.files.reading import read_picture  # Only now is NumPy needed.

    with contextlib.suppress(InputError):
        return read_picture(path).pixels.shape[:2] == tuple(done["shape"])
    return False


def _time(path: str) -> int:
    return (stamp(path) or [0, 0])[1]
