"""No file is lost: only a name typed in full, an unchanged result or --overwrite lets one go."""

import contextlib
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import texsynth
from texsynth.cli.entry import run
from texsynth.experiments import evaluate
from texsynth.experiments.report import Findings
from texsynth.jobs import runners

WORLD = "2\n0\n0\n-2\n101\n199\n"
FILL = "fill in --mask mask.png -o out"


@pytest.fixture(autouse=True)
def quick_tasks(monkeypatch):
    """Stand-ins whose results depend on the seed, run in this process."""

    def fill(image, hole, *, also, seed, **options):
        return texsynth.Result(
            image ^ np.uint8(seed + 1), tuple(m ^ np.uint8(seed + 1) for m in also)
        )

    def enlarge(low, sources, **options):
        return texsynth.Result(low.repeat(2, axis=0).repeat(2, axis=1))

    monkeypatch.setattr(texsynth, "fill_holes", fill, raising=False)
    monkeypatch.setattr(texsynth, "super_resolve", enlarge, raising=False)
    monkeypatch.setattr(runners, "local_workers", lambda count: runners.this_process(None))


@pytest.fixture(autouse=True)
def inputs(folder, save, wall):
    save("in/a.png", wall)
    save("in/b.bmp", wall[::-1])


def retouch(path):
    """Changes one pixel, as an editor would, and returns the new content."""
    pixels = np.array(Image.open(path))
    pixels[0, 0] += 7
    Image.fromarray(pixels).save(path)
    return Path(path).read_bytes()


def copy_of_everything(folder, tmp_path_factory):
    """As `cp -r` makes it, with new times."""
    copy = tmp_path_factory.mktemp("copy")
    return shutil.copytree(folder, copy, copy_function=shutil.copy, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (FILL, "out/a.png"),
        ("fill in/a.png --mask mask.png -o out/", "out/a.png"),
        ("fill in/a.png --mask mask.png -o {name}_new.png", "a_new.png"),
        ("fill in/a.png --mask mask.png --also wall.png -o big.png", "big_wall.png"),
        ("fill in/a.png --mask mask.png -o big.png", "big.pgw"),
        ("fill in/*.bmp --mask mask.png -o in/{name}.png", "in/b.png"),
        ("basis in/a.png --window 3 --components 2 -o a.png --save out/", "out/a.npz"),
    ],
)
def test_someones_own_file_goes_only_on_request(command, line, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(b"mine")
    assert f"{name} would be replaced" in command(line, "--dry-run", status=1).out
    for _ in range(2):  # The first try must not make the file seem the batch's own.
        assert "--overwrite" in command(line, status=1).err
    assert Path(name).read_bytes() == b"mine"
    command(line, "--overwrite")
    assert not Path(name).exists() or Path(name).read_bytes() != b"mine"
    command(line, "--redo")


def test_a_name_typed_in_full_is_replaced(command):
    before = Path("low.png").read_bytes()
    command("fill in/a.png --mask mask.png -o low.png")
    assert Path("low.png").read_bytes() != before


def test_a_copied_batch_is_up_to_date_and_keeps_its_retouch(
    command, folder, tmp_path_factory, monkeypatch
):
    command(FILL)
    retouched = retouch("out/b.bmp")
    monkeypatch.chdir(copy_of_everything(folder, tmp_path_factory))
    assert "0 done, 2 up to date" in command(FILL).out
    for option in "--seed=1", "--redo":
        assert "1 done, 0 up to date, 1 failed" in command(FILL, option, status=1).out
    assert "0 done, 2 up to date" in command(FILL).out
    retouch("in/b.bmp")  # Its size stays the same.
    assert "0 done, 1 up to date, 1 failed" in command(FILL, status=1).out
    assert Path("out/b.bmp").read_bytes() == retouched


def test_a_retouch_is_spared_even_where_a_config_names_it(command):
    Path("a.yaml").write_text(
        "jobs: [{task: fill, input: wall.png, mask: mask.png, output: o.png}]"
    )
    command("run a.yaml")
    retouched = retouch("o.png")
    command("run a.yaml --redo", status=1)
    assert Path("o.png").read_bytes() == retouched


def test_a_copy_of_work_in_place_is_not_enlarged_again(
    command, folder, tmp_path_factory, monkeypatch, save, wall
):
    command(line := "super-resolve in --scale 2 -o in --overwrite")
    retouch("in/a.png")
    monkeypatch.chdir(copy_of_everything(folder, tmp_path_factory))
    assert "0 done, 2 up to date" in command(line).out
    save("in/a.png", wall)
    assert "1 done, 1 up to date" in command(line).out


def test_a_file_that_appears_while_its_job_runs_is_left_alone(command, monkeypatch):
    def fill(image, hole, **options):
        Path("out/a.png").write_bytes(b"mine")
        return texsynth.Result(image)

    monkeypatch.setattr(texsynth, "fill_holes", fill)
    assert "out/a.png changed while its job ran" in command(FILL, status=1).err
    assert Path("out/a.png").read_bytes() == b"mine"


@pytest.mark.parametrize("name", ["index.html", "page-2.html", "record.jsonl"])
def test_a_report_replaces_no_one_elses_pages(command, name):
    Path(name).write_text('{"mine": 1}\n')
    assert name in command(f"{FILL} --report .", status=1).err
    assert Path(name).read_text() == '{"mine": 1}\n'


@pytest.mark.parametrize("outputs", ["in/x{}/", "in/{{name}}_x{}.png"])
@pytest.mark.parametrize("by_config", [False, True])
def test_results_are_not_taken_for_inputs(command, outputs, by_config):
    for scale in 2, 3, 2:
        output = outputs.format(scale)
        Path(f"x{scale}.yaml").write_text(
            f"jobs: [{{task: super-resolve, input: in, scale: {scale}, output: '{output}'}}]"
        )
        command(
            f"run x{scale}.yaml" if by_config else f"super-resolve in --scale {scale} -o {output}"
        )
    assert len([*Path("in").rglob("*.png"), *Path("in").rglob("*.bmp")]) == 6
    results = "in/x2" if outputs.endswith("/") else "in/*_x2.png"
    assert "2 done" in command(f"super-resolve {results} --scale 2 -o again").out


def test_drafts_behind_a_link_are_cleared(command, monkeypatch):
    Path("far").mkdir()
    Path("link.png").symlink_to("far/other.png")
    line = "fill wall.png --mask mask.png -o link.png"
    killed(line, at_move=0)
    assert list(Path("far").glob("*.part"))
    command(line)
    assert [path.name for path in Path("far").iterdir()] == ["other.png"]


def killed(line, at_move):
    """Run a command that, like a killed one, changes no more files after so many have moved."""
    moves = iter(range(at_move))

    class Killed(BaseException):
        pass

    def replace(draft, target, replace=os.replace):
        if next(moves, None) is None:
            patch.setattr(Path, "unlink", lambda path, **options: None)
            raise Killed
        replace(draft, target)

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        patch.setattr(os, "replace", replace)
        run(line.split())


COMMANDS = {  # With the names that each types in full.
    FILL: [],
    "fill in --mask mask.png --also wall.png -o out": [],
    "fill in/a.png --mask mask.png --also wall.png -o out/a.png": ["out/a.png"],
    "fill in/b.bmp --mask mask.png -o out/": [],
    "run city.yaml": [],
}
PLACES = [
    "out/a.png",
    "out/a.pgw",
    "out/a_wall.png",
    "out/b.bmp",
    "out/b.bpw",
    "in/a.pgw",
    "in/b.bmp",
]
STEPS = st.one_of(
    st.tuples(
        st.just("run"),
        st.sampled_from(list(COMMANDS)),
        st.sampled_from(["", "--redo", "--seed 1"]),
        st.sampled_from([99, 99, 99, *range(7)]),
    ),
    st.tuples(st.sampled_from(["edit", "edit slyly", "delete"]), st.sampled_from(PLACES)),
    st.tuples(st.sampled_from(["copy", "forget"])),
)


@settings(max_examples=300)
@given(st.lists(STEPS, min_size=4, max_size=12))
def test_no_sequence_of_runs_kills_copies_and_edits_loses_a_file(folder, steps):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("start/in").mkdir(parents=True)
        os.chdir("start")
        Path("out").mkdir()
        for name in "in/a.png", "in/b.bmp", "wall.png", "mask.png":
            with Image.open(folder / name) as picture:
                picture.crop((44, 24, 60, 36)).save(name)
        Path("in/a.pgw").write_text(WORLD)
        Path("city.yaml").write_text(
            "jobs: [{task: super-resolve, input: in, scale: 2, output: out}]"
        )
        theirs = {path: path.read_bytes() for path in Path().rglob("*.*")}
        for number, (action, *details) in enumerate(steps):
            if action == "run":
                line, option, at_move = details
                killed(f"{line} {option}", at_move)
                for name in COMMANDS[line]:
                    theirs.pop(Path(name), None)
            elif action == "copy":
                os.chdir(shutil.copytree(".", f"../{number}", copy_function=shutil.copy))
            elif action == "forget":
                shutil.rmtree("out/texsynth-report", ignore_errors=True)
            elif action == "delete":
                Path(details[0]).unlink(missing_ok=True)
                theirs.pop(Path(details[0]), None)
            else:
                theirs[Path(details[0])] = edited(Path(details[0]), number, action == "edit slyly")
            assert {path: path.read_bytes() for path in theirs} == theirs


def edited(path, number, keeping_its_time):
    """Changes a byte and nothing else, or makes the file. Returns the new content."""
    before = path.stat() if path.exists() else None
    content = bytearray(path.read_bytes() if before else WORLD.replace("199", "7").encode())
    if path.suffix.endswith("w"):
        content[0] = ord("3") + number % 7
    else:
        content[(len(content) // 2 + number) % len(content)] ^= 1
    path.write_bytes(content)
    if before and keeping_its_time:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return bytes(content)


def test_an_experiment_replaces_only_its_own_unchanged_files(command, monkeypatch):
    runs = itertools.count()
    monkeypatch.setattr(
        evaluate, "measure", lambda *_: Findings({}, {"scores": [{"run": next(runs)}]}, [])
    )
    for _ in range(2):
        command("evaluate wall.png -o scores")
    assert Path("scores/scores.csv").read_text().split() == ["run", "1"]
    Path("scores/scores.csv").write_text("mine")
    assert "would replace scores/scores.csv" in command("evaluate wall.png -o scores", status=1).err
    Path("scores/config.yaml").unlink()
    command("evaluate wall.png -o scores", status=1)
    assert Path("scores/scores.csv").read_text() == "mine"
