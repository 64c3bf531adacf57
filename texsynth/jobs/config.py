"""A YAML config as a list of steps."""

import os
import re
from typing import Any

from texsynth.errors import InputError
from texsynth.experiments.settings import EXPERIMENTS, Study
from texsynth.files.yaml import read_yaml
from texsynth.jobs.job import Step
from texsynth.jobs.settings import TASKS
from texsynth.options.schema import unknown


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
    known: dict[str, type[Step]] = {**TASKS, **EXPERIMENTS}
    if task not in known:
        raise InputError(unknown("task", task, known))
    step = known[task].parse(given).with_paths(lambda path: _located(path, folder))
    return step.below(folder) if isinstance(step, Study) else step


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
