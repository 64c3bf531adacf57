"""The JSON Lines record of a batch, from which a later run knows what is left to do."""

import contextlib
import functools
import json
import os
from collections.abc import Iterable, Iterator

from texsynth.errors import InputError
from texsynth.files.atomic import write_files
from texsynth.files.seal import is_sealed
from texsynth.jobs.digest import settings_digest, text_digest
from texsynth.jobs.fingerprints import stamp
from texsynth.jobs.freshness import Freshness, Line
from texsynth.jobs.job import Job, Outcome
from texsynth.jobs.portable import Portable

_KEYS = {"status", "task", "input", "output", "outputs", "inputs", "settings", "step", "in_place"}
_START = b'{"status": "queued", "task": '  # Of a record, however soon its run was killed.


class Record:
    """A line is added when a job is queued and when it ends; the last for each output counts.

    Until a job is done again, its line keeps the last one that was done, as `earlier`.
    """

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.path = os.path.join(folder, "record.jsonl")
        self.portable = Portable(os.path.dirname(os.path.abspath(folder)))
        self._freshness = Freshness(self.portable)
        self._lines: dict[str, Line] = {}
        self._changed = self._appending = False
        text = b""
        with (
            contextlib.suppress(FileNotFoundError, NotADirectoryError),
            open(self.path, "rb") as file,
        ):
            for text in file:
                # A killed run may leave half a line, and its job is then done again.
                with contextlib.suppress(ValueError, AttributeError, TypeError):
                    if (line := json.loads(text)).keys() >= _KEYS:
                        self._lines[line["output"]] = line
        start = text[: len(_START)].strip(b"\0")
        self.is_foreign = not self._lines and not _START.startswith(start)

    def made(self) -> dict[str, str]:
        """Each file that a run wrote or was about to, with its step's output; both absolute."""
        located = functools.cache(self.portable.path)
        return {path: located(line["step"]) for path, line in self._results()}

    def origins(self) -> dict[str, str]:
        """Each of those files, with the picture that it was made from; both absolute."""
        return {path: self.portable.path(line["input"] or "") for path, line in self._results()}

    def line(self, job: Job) -> Line | None:
        return self._lines.get(self.portable.name(job.outputs[0]))

    def preview_path(self, job: Job) -> str:
        # Hidden, so that no pattern takes a preview for an input.
        name = text_digest(self.portable.name(job.outputs[0]))
        return os.path.join(self.folder, ".results", name[:2], f"{name}.jpg")

    def is_current(self, job: Job) -> bool:
        """Whether its outputs exist, and were made from today's inputs and settings."""
        line = self.line(job)
        done = line and _last_done(line, job)
        if not line or not done or job.problem or done["settings"] != self._settings(job):
            return False
        today = self._freshness.today(job, done, is_last=done is line)
        if today and today != line:  # After a copy, the next run need not read the files again.
            self._lines[line["output"]], self._changed = today, True
        return bool(today)

    def inform(self, job: Job) -> None:
        """Tell a job which files are its own, and what its inputs were if it may have landed."""
        line, name = self.line(job) or {}, self.portable.name
        written = line.get("earlier", line).get("written", {})
        job.own = tuple(noted[2] for noted in written.values() if noted)
        # A retouched result is spared even where a config names it.
        job.typed = tuple(path for path in job.typed if name(path) not in written)
        job.preview = self.preview_path(job)
        if "originals" in line and line["settings"] == self._settings(job):
            noted = line["originals"]
            job.originals = {path: noted.get(name(path)) for path in job.originals}

    def queue(self, jobs: Iterable[Job]) -> None:
        self._append(map(self._queued, jobs), durable=True)

    def finish(self, job: Job, outcome: Outcome) -> None:
        line: Line = self._lines[self.portable.name(job.outputs[0])] | {
            "status": outcome.status,
            "error": outcome.error,
            "notes": outcome.notes + outcome.losses,
            "doubt": round(outcome.doubt, 4),
            "seconds": round(outcome.seconds, 3),
        }
        if not outcome.error:
            written = self.portable.keys(outcome.written)
            inputs = line["inputs"] | self.portable.keys(outcome.read)
            if job.in_place:  # The next run will find what is there now.
                names = map(self.portable.name, (*job.inputs, *job.side_inputs()))
                inputs = {name: written.get(name) or inputs.get(name) for name in names}
            outputs = [*dict.fromkeys([*line["outputs"], *written])]
            line = {key: line[key] for key in line if key not in ("earlier", "originals")}
            line |= {
                "outputs": outputs,
                "inputs": inputs,
                "written": written,
                "shape": outcome.shape,
            }
        self._append([line])

    def tidy(self) -> None:
        """Leave one line for each job."""
        if self._changed:
            write_files({self.path: _encoded(self._lines.values())})

    def _results(self) -> Iterator[tuple[str, Line]]:
        for line in self._lines.values():
            may_have_written = line["status"] != "failed" or "earlier" in line
            for name in line["outputs"]:
                path, is_input = (
                    self.portable.path(name),
                    line["in_place"] and name in line["inputs"],
                )
                if not is_input and (may_have_written or is_sealed(path)):
                    yield path, line

    def _queued(self, job: Job) -> Line:
        name = self.portable.name
        line: Line = {
            "status": "queued",
            "task": job.settings.task,
            "input": name(job.inputs[0]) if job.inputs else None,
            "output": name(job.outputs[0]),
            "outputs": [name(path) for path in job.outputs],
            "inputs": {name(path): stamp(path) for path in job.inputs},
            "settings": self._settings(job),
            "step": name(job.template),
            "in_place": bool(job.in_place),
        }
        last = self.line(job) or {}
        if earlier := last if last.get("status") == "done" else last.get("earlier"):
            line["earlier"] = earlier
        if job.in_place:
            line["originals"] = self.portable.keys(job.originals)
        return line

    def _append(self, new: Iterable[Line], *, durable: bool = False) -> None:
        if not (lines := list(new)):
            return
        if not self._appending:  # Start from whole lines, whatever the last run left.
            self._changed = self._appending = True
            self.tidy()
        self._lines.update((line["output"], line) for line in lines)
        try:
            with open(self.path, "ab") as file:
                file.write(_encoded(lines))
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from error

    def _settings(self, job: Job) -> str:
        return settings_digest(job.settings.with_paths(self.portable.name))


def _last_done(line: Line, job: Job) -> Line | None:
    if line["status"] == "done":
        return line
    if line["status"] == "queued" and job.in_place and "originals" not in line:
        # 0.1.0 was killed between writing and recording, if the file has another size.
        noted, now = line["inputs"].get(line["output"]), stamp(job.outputs[0])
        if noted and now and noted[0] != now[0]:
            return line | {"status": "done", "inputs": line["inputs"] | {line["output"]: now}}
    return line.get("earlier")


def _encoded(lines: Iterable[Line]) -> bytes:
    text = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)
    return text.encode(errors="backslashreplace")  # JSON's own escape, for an undecodable name.
