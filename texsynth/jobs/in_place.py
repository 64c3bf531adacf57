"""Work in place must happen once, though a worker may be lost or a run killed at any moment."""

import os

from texsynth.files import sides
from texsynth.files.atomic import drafts_of
from texsynth.files.seal import file_digest, is_sealed, vouched_for
from texsynth.jobs.job import Job

Originals = dict[str, str | None]  # By path, the digest of each file that a job will rewrite.


def originals_of(job: Job) -> Originals:
    paths = [path for picture in job.in_place for path in (picture, *sides.side_files(picture))]
    return {path: file_digest(path) for path in paths}


def has_landed(job: Job) -> bool:
    """Whether an earlier try has put the result in place. If it got half way, this finishes it."""
    changed = {path for path, digest in job.originals.items() if file_digest(path) != digest}
    if not changed:
        return False
    # Files move only once all of their drafts are whole.
    drafts = {path: draft for path in job.outputs for draft in drafts_of(path) if is_sealed(draft)}
    vouched = {digest for path in job.outputs for digest in vouched_for(drafts.get(path, path))}
    if not any(file_digest(path) in vouched for path in changed):
        return False  # Someone else's change.
    if any(path not in changed and path not in drafts for path in job.in_place):
        return False
    for path in job.originals:
        drafts.update((path, draft) for draft in drafts_of(path) if file_digest(draft) in vouched)
    for path, draft in reversed(drafts.items()):
        os.replace(draft, os.path.realpath(path))
    return True
