"""Runs the examples in README.md and docs/, each page from top to bottom in a fresh folder.

- `sh` blocks: every line that starts with `texsynth` is run.
- `python` blocks are run, and share one namespace.
- `yaml` blocks are checked, and saved if their first line is a comment that names a file.
- `console` blocks are not run, but the options of their `$ texsynth` lines must exist.
"""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from texsynth.cli.commands import texsynth
from texsynth.cli.entry import run
from texsynth.files.yaml import read_yaml
from texsynth.jobs.config import load_config
from texsynth.jobs.settings import TASKS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(block, prompt=""):
    lines = block.replace("\\\n", " ").splitlines()
    start = f"{prompt}texsynth "
    return [
        shlex.split(line.removeprefix(start), comments=True)
        for line in map(str.strip, lines)
        if line.startswith(start)
    ]


def check_config(block):
    named = re.match(r"# (\S+\.yaml)\n", block)
    path = Path(named[1] if named else "outputs/example.yaml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(block, "utf-8")
    # An experiment's schema looks for its pictures, which only a saved example is sure to have.
    if named or all(job["task"] in TASKS for job in read_yaml(path)["jobs"]):
        load_config(str(path))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_work(page, tmp_path, monkeypatch):
    for folder in "data", "configs":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "outputs").mkdir()
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        elif language == "yaml":
            check_config(block)
        elif language in ("sh", "bash"):
            for arguments in commands(block):
                assert run(arguments) == 0, arguments
        elif language == "console":
            for name, *arguments in commands(block, "$ "):
                if "--help" not in (name, *arguments):
                    texsynth.commands[name].make_context(name, arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_every_option():
    text = (ROOT / "docs/cli.md").read_text("utf-8")
    flags = {
        max(parameter.opts, key=len)
        for command in texsynth.commands.values()
        for parameter in command.params
        if isinstance(parameter, click.Option)
    }
    assert [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", text)] == []
