"""What a command says and loads, whatever its task: errors, help, progress and imports."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import texsynth
from texsynth.cli.commands import texsynth as group


@pytest.fixture
def start_state(save, wall, hole):
    save("inverted.png", ~hole)
    save("erased.png", np.dstack([wall, ~hole * np.uint8(255)]))
    whole = Path("wall.png").read_bytes()
    Path("hollow.png").write_bytes(whole[:33] + whole[-12:])
    save("white.png", np.ones((96, 128), bool))
    save("dot.png", wall[:2, :2])
    save("deep.png", wall[..., 0] * np.uint16(257))
    return set(Path().iterdir())


def modules_after(arguments):
    script = (
        "import sys; from texsynth.cli.entry import run; status = run(sys.argv[1:]);"
        "print(*sys.modules); sys.exit(status)"
    )
    done = subprocess.run([sys.executable, "-c", script, *arguments.split()], capture_output=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.decode().splitlines()[-1].split())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fill gone.png --mask mask.png -o o.png", "gone.png: No such file"),
        ("fill wall.png --mask low.png -o o.png", "low.png is 64x48 but wall.png is 128x96"),
        ("fill wall.png --mask white.png -o o.png", "white.png covers everything"),
        ("fill wall.png --mask wall.png -o o.png", "wall.png looks like a photograph"),
        ("fill wall.png --mask mask.png --mask white.png -o o.png", "'--mask': give one, not 2"),
        (
            "fill wall.png --mask inverted.png -o o.png",
            "--invert-mask to fill the rest, or --no-invert",
        ),
        (
            "fill wall.png --mask erased.png -o o.png",
            "--invert-mask to fill the rest, or --no-invert",
        ),
        ("fill hollow.png --mask mask.png -o o.png", "hollow.png: it is truncated or damaged"),
        ("fill wall.png -o o.png", "give --mask or --hole-color"),
        ("fill wall.png --invert-mask -o o.png", "--invert-mask needs --mask"),
        ("fill wall.png --hole-color blak -o o.png", "--hole-color is 'blak'"),
        ("fill wall.png --mask mask.png --corners 1,2 -o o.png", "four points"),
        ("fill wall.png --mask mask.png --also low.png -o o.png", "make the map the same size"),
        ("fill wall.png --mask mask.png -o wall.png/o.png", "is a file, not a folder"),
        ("fill wall.png --mask mask.png -o .", "it is a folder"),
        ("fill wall.png --mask mask.png -o o.xyz", "cannot tell a picture format"),
        ("fill wall.png --maks mask.png -o o.png", "--mask"),
        ("fill wall.png --mask mask.png", "--output"),
        ("fill deep.png --mask mask.png -o o.jpg", "JPEG cannot hold 16-bit"),
        ("super-resolve low.png --scale 20 -o o.png", "--scale is '20'"),
        ("super-resolve low.png -o o.png", "--scale"),
        ("super-resolve low.png --scale 2 --size 9x9 -o o.png", "not both"),
        (
            "super-resolve low.png --scale 2 --source dot.png -o o.png",
            "low.png: source dot.png is too small",
        ),
        ("super-resolve low.png --scale 2 --view dot.png -o o.png", "view dot.png was not found"),
        ("synthesize wall.png dot.png --size 99x99 -o o.png", "example dot.png (2x2) has no room"),
        ("super-resolve low.png --scale 2 --source-mask mask.png -o o.png", "for each --source"),
        ("fill wall.png --source low.png --source-points 1,2=3,4 -o o.png", "four or more pairs"),
        ("fill wall.png --source-points none -o o.png", "one --source-points for each --source"),
        ("synthesize wall.png --size 100 -o o.png", "like 1024x768"),
        ("synthesize wall.png --size 0x9 -o o.png", "--size is '0x9'"),
        ("synthesize wall.png --size 99999x99999 -o o.png", "limit"),
        ("synthesize wall.png --size 20000x9 -o o.webp", "16383"),
        ("synthesize dot.png --size 99x99 -o o.png", "dot.png"),
        ("basis low.png --window 99 -o o.png", "low.png"),
        ("evaluate wall.png --scale 20", "--scale is '20': give a number from 1.25 to 8"),
        ("evaluate --scale 2", "Missing argument 'IMAGES...'"),
        ("reproduce fig77", "did you mean 'fig7'"),
        ("run gone.yaml", "gone.yaml: No such file"),
        ("fil", "No such command"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(start_state, capsys, line, cause):
    assert texsynth.cli.entry.run(line.split()) != 0
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err
    assert set(Path().iterdir()) == start_state


@pytest.mark.parametrize(
    ("subject", "said"),
    [("map 2", "map b.png"), ("map 3", "map c.png"), ("example 2", "example a.png"), ("x", "x")],
)
def test_an_errors_subject_becomes_its_file(command, monkeypatch, save, wall, subject, said):
    def task(*arguments, **options):
        raise texsynth.InputError("is unlike map 1", subject)

    monkeypatch.setattr(texsynth, "synthesize", task, raising=False)
    for name in "abcd":
        save(f"{name}.png", wall)
    maps = "--also a.png --also b.png --also c.png --also d.png"
    refusal = command(f"synthesize wall.png a.png --size 99x99 {maps} -o o.png", status=1)
    assert refusal.err == f"Error: wall.png: {said} is unlike map 1\n"


@pytest.mark.parametrize("name", group.commands)
def test_help_shows_an_example(command, name):
    assert f"  texsynth {name} " in command(f"{name} --help").out.partition("Example")[2]


def test_help_and_planning_import_nothing_heavy(command):
    command(finished := "fill w*.png --mask mask.png -o out")
    for arguments in "--help", finished:
        assert not modules_after(arguments) & {"numpy", "PIL", "rich"}


@pytest.mark.parametrize(
    "line",
    [
        "fill wall.png --mask mask.png",
        "super-resolve low.png --source wall.png --scale 2",
        "synthesize wall.png --size 140x100",
    ],
)
def test_a_task_imports_nothing_slow(command, line):
    command(f"{line} -o warm.png")
    slow = {"matplotlib", "distributed"}
    assert not modules_after(f"{line} -o out.png") & slow
    assert Path("out.png").read_bytes() == Path("warm.png").read_bytes()


def test_a_terminal_shows_progress(start):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    process = start("fill wall.png --mask mask.png -o out.png", stderr=theirs, env=environment)
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        while b"100%" not in shown:
            shown += terminal.read(4096)
        assert process.communicate()[0].endswith("Wrote out.png\n")
