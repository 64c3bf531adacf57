import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from texsynth.cli.entry import run


@pytest.fixture
def wall(facade):
    return facade[300:396, 400:528]


@pytest.fixture
def hole():
    hole = np.zeros((96, 128), bool)
    hole[30:54, 50:80] = True
    return hole


@pytest.fixture
def save():
    def save(name, pixels, **options):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(name, **options)

    return save


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, save, wall, hole):
    """Each test works in a folder that holds wall.png, its half low.png, and mask.png."""
    monkeypatch.chdir(tmp_path)
    save("wall.png", wall)
    save("mask.png", hole)
    Image.fromarray(wall).reduce(2).save("low.png")
    return tmp_path


@pytest.fixture
def command(capsys):
    """Run a command in this process, and check its exit status."""

    def command(line, *more, status=0):
        ended = run([*line.split(), *more])
        out, err = capsys.readouterr()
        assert ended == status, err
        return SimpleNamespace(out=out, err=err)

    return command


@pytest.fixture
def start():
    """Start a Python module in a process of its own, which ends with the test."""
    processes = []

    def start(line, module="texsynth", **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        processes.append(subprocess.Popen([sys.executable, "-m", module, *line.split()], **options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def exiftool():
    """The tags that exiftool finds in a file."""

    def exiftool(path, *wanted):
        done = subprocess.run(["exiftool", "-json", "-n", *wanted, path], capture_output=True)
        (tags,) = json.loads(done.stdout)
        return {name: value for name, value in tags.items() if name != "SourceFile"}

    return exiftool
