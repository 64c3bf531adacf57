"""One experiment, from its settings to its folder."""

from collections.abc import Callable
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from texsynth.experiments.report import Report, check_folder, write_findings
from texsynth.experiments.settings import Study


def run_study(study: Study, progress: Callable[[float], None]) -> Report:
    """Write the plots, the numbers and the resolved config: all, or none."""
    check_folder(folder := Path(study.output))
    findings = import_module(f"{__package__}.{study.task}").measure(study, progress)
    config = {"task": study.task, **asdict(study), "output": "."}
    report = write_findings(findings, {"jobs": [config]}, folder, study.inputs())
    progress(1.0)
    return report
