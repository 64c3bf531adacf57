"""The paper's table and figures, and scores on a user's own photographs."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from texsynth.experiments.report import Report, check_folder, write_findings
from texsynth.experiments.settings import (
    Comparison,
    Evaluate,
    Fig4,
    Fig6,
    Fig7,
    Klt,
    Settings,
    Table1,
)
from texsynth.files.finding import bundled


@dataclass(frozen=True)
class Experiment:
    """The module `name` of this package, whose `measure(settings, progress)` returns findings."""

    name: str
    settings: type[Settings]

    def run(self, given: Settings, folder: Path, progress: Callable[[float], None]) -> Report:
        """Write the plots, the numbers and the resolved config into `folder`: all, or none."""
        check_folder(folder)
        module = import_module(f"{__name__}.{self.name}")  # Only now: matplotlib is slow to import.
        config = {"task": self.name, **given.model_dump(mode="json"), "output": "."}
        findings = module.measure(given, progress)
        report = write_findings(findings, {"jobs": [config]}, folder, given.inputs())
        progress(1.0)
        return report


EXPERIMENTS = {
    experiment.name: experiment
    for experiment in (
        Experiment("fig7", Fig7),
        Experiment("table1", Table1),
        Experiment("fig3", Comparison),
        Experiment("fig4", Fig4),
        Experiment("fig5", Comparison),
        Experiment("fig6", Fig6),
        Experiment("klt", Klt),
        Experiment("evaluate", Evaluate),
    )
}
PAPER = tuple(name for name in EXPERIMENTS if name != "evaluate")


def config_path(name: str) -> Path:
    """The config that ships for one of `PAPER`."""
    return bundled("configs") / f"{name}.yaml"
