"""A YAML config as a list of steps."""

import os
import re
from collections.abc import Mapping
from typing import Any

from texsynth.errors import InputError
from texsynth.files.yaml import read_yaml
from texsynth.jobs.job import Step, Study
from texsynth.jobs.options import unknown
from texsynth.jobs.settings import TASKS


def load_config(path: str) -> list[Step]:
    """Paths in the file are relative to it."""
    document = read_yaml(path)
    if not isinstance(document, dict):
        raise InputError(f"{path} must start with 'jobs:', and list the jobs below that")
    for key in document:
        if key != "jobs":
            raise InputError(f"{path}: {unknown('key', key, ['jobs'])}")
    entries = document.get("jobs")
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{path}: jobs must be a list, with '- task: ...' for each job")
    steps = []
    for number, entry in enumerate(entries, 1):
        try:
            steps.append(parse_step(entry, os.path.dirname(path)))
        except InputError as error:
            raise InputError(f"{path}, job {number}: {error}") from error
    return steps


def parse_step(entry: Any, folder: str) -> Step:
    if not isinstance(entry, dict):
        raise InputError("give keys and values, such as 'task: fill'")
    given: dict[str, Any] = {}
    for key, value in entry.items():
        if (name := str(key).replace("-", "_")) in given:
            raise InputError(f"found duplicate key {key!r}")
        given[name] = value
    if "task" not in given:
        raise InputError(f"task is missing: give {', '.join(TASKS)} or an experiment")
    task = str(given.pop("task")).lower().replace("_", "-")
    step = (
        TASKS[task].parse(given, lambda option: option.name)
        if task in TASKS
        else parse_study(task, given, folder)
    )
    return step.with_paths(lambda path: _located(path, folder))


def parse_study(task: str, given: Mapping[str, Any], folder: str) -> Study:
    # Slow to import, and the three tasks need neither.
    from pydantic import ValidationError

    from texsynth.experiments import EXPERIMENTS

    if task not in EXPERIMENTS:
        raise InputError(unknown("task", task, [*TASKS, *EXPERIMENTS]))
    model, values = EXPERIMENTS[task].settings, dict(given)
    output = values.pop("output", None)
    for key in values:
        if key not in model.model_fields:
            raise InputError(unknown("key", key, [*model.model_fields, "output"]))
    if not isinstance(output, str) or not output:
        raise InputError("output is missing: give the path of a folder")
    try:
        settings = model.model_validate(values, context={"folder": os.path.abspath(folder)})
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] == "missing")
        key = str(fault["loc"][0]) if fault["loc"] else task
        shown = f" is {fault['input']!r:.60}" if key in values else ""
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{key}{shown}: {cause}") from error
    return Study(task, settings, output)


def _located(path: str, folder: str) -> str:
    try:
        os.fsencode(path)
    except UnicodeEncodeError:  # Under an ASCII locale, names on disk are UTF-8 all the same.
        path = os.fsdecode(path.encode(errors="replace"))
    if re.search(r"[\0-\x1f\x85\xa0\u2028\u2029]", path) and not os.path.exists(
        os.path.join(folder, path)
    ):
        raise InputError(
            f"the path {path!r} holds a control character: put a path with backslashes "
            "in single quotes"
        )
    return os.path.join(folder, os.path.expanduser(path.replace("\\", "/")))
