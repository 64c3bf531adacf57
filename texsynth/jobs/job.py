"""One piece of work, and how it ended."""

import os
from collections.abc import Callable, Collection, Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from texsynth.experiments.settings import Study
from texsynth.files import sides
from texsynth.jobs.common_settings import Hole, PictureSettings
from texsynth.jobs.fingerprints import Fingerprint

Progress = Callable[[float], None]
Step = PictureSettings | Study  # An entry of a config. Its paths may be patterns.


@dataclass(slots=True)
class Job:
    settings: Step  # With every pattern filled in.
    inputs: list[str]
    outputs: list[str]  # The main one first.
    step: int  # Which entry it came from.
    template: str  # That entry's output.
    problem: str | None = None  # Why it must fail, if planning found that already.
    typed: tuple[str, ...] = ()  # The outputs whose names the user gave in full.
    own: Collection[str] = ()  # Digests of the files that the record says it wrote.
    preview: str | None = None  # Where to put a small picture of the result.
    needs: tuple[str, ...] = ()  # The main outputs of the jobs that make its inputs.
    in_place: tuple[str, ...] = ()  # The outputs that are its own inputs...
    originals: Mapping[str, str | None] = field(default_factory=dict)  # ...and their digests.
    # What other jobs remove from its sources.
    source_holes: Mapping[str, tuple[Hole, ...]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.settings.task if isinstance(self.settings, Study) else self.settings.input

    @property
    def overwrite(self) -> bool:
        return getattr(self.settings, "overwrite", False)

    def side_inputs(self, side_files: sides.Finder = sides.side_files) -> list[str]:
        """World files and the like. Looked for anew, since an earlier step may add some."""
        return [path for picture in self.inputs for path in side_files(picture)]

    def broken_need(self, failed: Container[str]) -> str | None:
        broken = next((need for need in self.needs if need in failed), None)
        return broken and f"{self.label}: not tried, because the job for {broken} failed"

    def absolute(self) -> Self:
        """For a worker that has another working folder."""
        full = os.path.abspath
        return replace(
            self,
            settings=self.settings.with_paths(full),
            inputs=list(map(full, self.inputs)),
            outputs=list(map(full, self.outputs)),
            typed=tuple(map(full, self.typed)),
            preview=self.preview and full(self.preview),
            in_place=tuple(map(full, self.in_place)),
            originals={full(path): digest for path, digest in self.originals.items()},
            source_holes={
                full(path): tuple(hole.with_paths(full) for hole in holes)
                for path, holes in self.source_holes.items()
            },
        )


@dataclass(frozen=True)
class Outcome:
    error: str | None = None
    read: Mapping[str, Fingerprint | None] = field(default_factory=dict)
    written: Mapping[str, Fingerprint | None] = field(default_factory=dict)
    shape: tuple[int, ...] = ()  # Of the result.
    notes: tuple[str, ...] = ()
    losses: tuple[str, ...] = ()  # Metadata that an output could not keep.
    doubt: float = 0.0
    seconds: float = 0.0

    @property
    def status(self) -> Literal["done", "failed"]:
        return "failed" if self.error else "done"
