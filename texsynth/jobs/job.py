"""One piece of work, and how it ended."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from texsynth.jobs.settings import PictureSettings

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Study:
    """An experiment, as one more kind of job."""

    task: str
    settings: Any  # The experiment's own model, whose paths are absolute.
    output: str

    def with_paths(self, change: Callable[[str], str]) -> Self:
        return replace(self, output=change(self.output))


Step = PictureSettings | Study  # An entry of a config. Its paths may be patterns.


@dataclass(slots=True)
class Job:
    settings: Step  # With every pattern filled in.
    inputs: list[str]
    outputs: list[str]  # The main one first.
    step: int  # Which entry it came from.
    template: str  # That entry's output.
    problem: str | None = None  # Why it must fail, if planning found that already.
    preview: str | None = None  # Where to put a small before and after.
    needs: tuple[str, ...] = ()  # The main outputs of the jobs that make its inputs.
    in_place: bool = False

    @property
    def label(self) -> str:
        return self.settings.task if isinstance(self.settings, Study) else self.settings.input

    def absolute(self) -> Self:
        """For a worker that has another working folder."""
        preview = self.preview and os.path.abspath(self.preview)
        return replace(self, settings=self.settings.with_paths(os.path.abspath), preview=preview)


@dataclass(frozen=True)
class Outcome:
    error: str | None = None
    written: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    losses: tuple[str, ...] = ()  # Metadata that an output could not keep.
    doubt: float = 0.0
    seconds: float = 0.0

    @property
    def status(self) -> Literal["done", "failed"]:
        return "failed" if self.error else "done"
