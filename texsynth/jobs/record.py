"""The JSON Lines record of a batch, from which a later run knows what is left to do."""

import contextlib
import functools
import json
import os
from collections.abc import Iterable
from typing import Any

from texsynth.errors import InputError
from texsynth.files.atomic import write_files
from texsynth.jobs.digest import settings_digest, text_digest
from texsynth.jobs.job import Job, Outcome

Line = dict[str, Any]


def stamp(path: str) -> list[int] | None:
    """Changes when the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


class Record:
    """A line is added when a job is queued and when it ends; the last for each output counts.

    Paths are relative to the report's parent folder, so that a project can move.
    """

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.path = os.path.join(folder, "record.jsonl")
        self._base = os.path.dirname(os.path.abspath(folder))
        self._portable = functools.cache(self._relative)
        self._relative_folder = functools.cache(self._folder_from_base)
        self._lines: dict[str, Line] = {}
        self._changed = False
        with (
            contextlib.suppress(FileNotFoundError, NotADirectoryError),
            open(self.path, "rb") as file,
        ):
            for text in file:
                # A killed run may leave half a line, and its job is then done again.
                with contextlib.suppress(ValueError, KeyError, TypeError):
                    line = json.loads(text)
                    self._lines[line["output"]] = line

    def made(self) -> dict[str, str]:
        """Each file that a run wrote or was about to, with its step's output; both absolute."""
        return {
            self.located(path): self.located(line["step"])
            for line in self._lines.values()
            for path in line["outputs"]
            if not (line["in_place"] and path in line["inputs"])
        }

    def located(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._base, path))

    def line(self, job: Job) -> Line | None:
        return self._lines.get(self._portable(job.outputs[0]))

    def preview_path(self, job: Job) -> str:
        # Hidden, so that no pattern takes a preview for an input.
        name = text_digest(self._portable(job.outputs[0]))
        return os.path.join(self.folder, ".previews", name[:2], f"{name}.jpg")

    def is_current(self, job: Job) -> bool:
        """Whether its outputs exist, and were made from today's inputs and settings."""
        line = self.line(job)
        if line is None or job.problem or line["settings"] != self._settings(job):
            return False
        if line["status"] == "queued" and job.in_place:  # Killed between writing and recording?
            replaced = self._portable(job.outputs[0])
            return line["inputs"].get(replaced) not in (None, stamp(job.outputs[0]))
        return (
            line["status"] == "done"
            and list(line["inputs"].values()) == list(self._stamps(job).values())
            and all(os.path.exists(self.located(path)) for path in line["outputs"])
        )

    def queue(self, jobs: Iterable[Job]) -> None:
        """Note the inputs before they are read, so that a change during the run shows later."""
        self._append(
            {
                "status": "queued",
                "task": job.settings.task,
                "input": self._portable(job.inputs[0]) if job.inputs else None,
                "output": self._portable(job.outputs[0]),
                "outputs": [self._portable(path) for path in job.outputs],
                "inputs": self._stamps(job),
                "settings": self._settings(job),
                "step": self._portable(job.template),
                "in_place": job.in_place,
            }
            for job in jobs
        )

    def finish(self, job: Job, outcome: Outcome) -> None:
        line: Line = self._lines[self._portable(job.outputs[0])] | {
            "status": outcome.status,
            "error": outcome.error,
            "notes": outcome.notes + outcome.losses,
            "doubt": round(outcome.doubt, 4),
            "seconds": round(outcome.seconds, 3),
        }
        line["outputs"] = [
            *dict.fromkeys([*line["outputs"], *map(self._portable, outcome.written)])
        ]
        if job.in_place:
            line["inputs"] = self._stamps(job)
        self._append([line])

    def tidy(self) -> None:
        """Leave one line for each job."""
        if self._changed:
            write_files({self.path: _encoded(self._lines.values())})

    def _append(self, new: Iterable[Line]) -> None:
        if not (lines := list(new)):
            return
        if not self._changed:  # Start from whole lines, whatever the last run left.
            self._changed = True
            self.tidy()
        self._lines.update((line["output"], line) for line in lines)
        try:
            with open(self.path, "ab") as file:
                file.write(_encoded(lines))
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from error

    def _relative(self, path: str) -> str:
        folder, name = os.path.split(path)
        return os.path.normpath(os.path.join(self._relative_folder(folder), name))

    def _folder_from_base(self, folder: str) -> str:
        try:
            return os.path.relpath(folder or ".", self._base)
        except ValueError:  # On another drive.
            return os.path.abspath(folder)

    def _stamps(self, job: Job) -> dict[str, list[int] | None]:
        return {self._portable(path): stamp(path) for path in job.inputs}

    def _settings(self, job: Job) -> str:
        return settings_digest(job.settings.with_paths(self._portable))


def _encoded(lines: Iterable[Line]) -> bytes:
    text = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)
    return text.encode(errors="backslashreplace")  # JSON's own escape, for an undecodable name.
