import contextlib
import json
import os
import signal
import time
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

import distributed
import psutil
import pytest

from texsynth.files.reading import read_picture
from texsynth.jobs import loading, review
from texsynth.jobs.config import parse_step
from texsynth.jobs.plan import plan

CHAIN = """\
jobs:
  - {task: fill, input: in/**/*.png, mask: mask.png, output: 'filled/{name}.png'}
  - {task: super-resolve, input: filled/, source: wall.png, scale: 2, output: sharp/}
"""
FILL = "fill in --mask mask.png -o"


@pytest.fixture
def city(save, facade):
    def city(count):
        for number in range(count):
            crop = facade[300:396, 20 * number : 20 * number + 128]
            save(f"in/{'east' if number % 2 else '.'}/{number}.png", crop)

    return city


def results(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.png")}


def record(folder="out/texsynth-report"):
    return [json.loads(line) for line in Path(folder, "record.jsonl").read_text().splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def started_writing(folder):
    return lambda: any(Path(folder).rglob("*.png"))


def workers_of(process):
    children = psutil.Process(process.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def test_a_chain_runs_and_then_does_only_what_is_stale(command, city, save, wall):
    city(3)
    command("fill in/0.png --mask mask.png -o alone.png")
    command("super-resolve alone.png --source wall.png --scale 2 -o alone_sharp.png")
    Path("city.yaml").write_text(CHAIN)
    listed = command("run city.yaml --dry-run").out
    assert "super-resolve: filled/east/1.png, wall.png -> sharp/east/1.png" in listed
    assert not Path("filled").exists()
    assert not Path("city-report").exists()
    assert "6 done, 0 up to date, 0 failed" in command("run city.yaml --jobs 2").out
    assert Path("alone_sharp.png").read_bytes() == Path("sharp/0.png").read_bytes()

    def due():
        lines = command("run city.yaml --dry-run").out.splitlines()[:-1]
        return [line.split(" -> ")[1] for line in lines if "up to date" not in line]

    assert "0 done, 6 up to date" in command("run", str(Path("city.yaml").absolute())).out
    Path("sharp/2.png").unlink()
    assert due() == ["sharp/2.png"]
    assert "1 done, 5 up to date" in command("run city.yaml").out
    save("in/0.png", wall)
    assert due() == ["filled/0.png", "sharp/0.png"]
    Path("city.yaml").write_text(CHAIN.replace("scale: 2", "scale: 3"))
    assert due() == ["filled/0.png", "sharp/0.png", "sharp/2.png", "sharp/east/1.png"]
    assert "6 to do" in command("run city.yaml --dry-run --redo").out
    assert [line["status"] for line in record("city-report")] == ["done"] * 6


class Sheet(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_a_bad_picture_fails_alone_and_the_review_puts_it_first(command, city, save, wall):
    city(2)
    odd = "<script>&\"#?%20 ü'.png"
    save(f"in/{odd}", wall)
    Path("in/torn.png").write_bytes(Path("wall.png").read_bytes()[:999])
    Path("city.yaml").write_text(CHAIN)
    said = command("run city.yaml", status=1)
    assert "6 done, 0 up to date, 2 failed" in said.out
    assert "in/torn.png: it is truncated" in said.err
    assert "not tried, because the job for filled/torn.png failed" in said.err
    lines = record("city-report")
    assert sorted(line["status"] for line in lines) == ["done"] * 6 + ["failed"] * 2

    sheet = Sheet("city-report/index.html")
    assert "script" not in sheet.tags
    assert f"sharp/{odd}" in sheet.text
    assert all(Path("city-report", unquote(link)).is_file() for link in sheet.links)
    assert sheet.text.index("truncated") < sheet.text.index("doubt 0")
    doubts = [float(text[:4]) for text in sheet.text.split(", doubt ")[1:]]
    assert doubts == sorted(doubts, reverse=True)
    assert len(doubts) == 6


def test_a_long_review_has_pages(command, monkeypatch):
    monkeypatch.setattr(review, "PAGE_LENGTH", 2)
    command("fill *.png --mask none.png -o out", status=1)
    assert "page-2.html" in Sheet("out/texsynth-report/index.html").links
    assert Sheet("out/texsynth-report/page-2.html").text.count("cannot read none") == 1


def test_work_in_place_is_not_done_twice(command, city):
    city(1)
    for _ in range(2):
        command("super-resolve in --scale 2 -o in --overwrite")
    assert read_picture("in/0.png").pixels.shape == (192, 256, 3)


def test_a_shared_source_is_decoded_once_until_it_changes(save, wall):
    (job,) = plan(
        [
            parse_step(
                {"task": "fill", "input": "low.png", "source": "wall.png", "output": "o.png"}, ""
            )
        ]
    )

    def source():
        return loading.load_sources(job.settings, job, loading.load("low.png"))[0].image

    assert source() is source()
    assert not source().flags.writeable
    save("wall.png", wall[:50])
    assert len(source()) == 50


@pytest.fixture
def expected(command, city):
    """Enough pictures to stop a run half way, and their results from single commands."""
    city(12)
    for path in Path("in").rglob("*.png"):
        command(f"fill {path} --mask mask.png -o", str("single" / path.relative_to("in")))
    return results("single")


def test_killing_a_worker_loses_nothing(start, expected):
    run = start(f"{FILL} out --jobs 2")
    wait_until(started_writing("out"))
    workers_of(run)[0].kill()
    assert "12 done, 0 up to date, 0 failed" in run.communicate()[0]
    assert results("out") == expected


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes(command, start, expected, how):
    run = start(f"{FILL} out", start_new_session=True)
    wait_until(lambda: len(list(Path("out").rglob("*.png"))) >= 3)
    workers = workers_of(run)
    (os.killpg if how == signal.SIGINT else os.kill)(run.pid, how)
    assert "Traceback" not in run.communicate()[1]  # Returns once the workers have gone too.
    assert workers
    assert results("out").items() < expected.items()
    with Path("out/texsynth-report/record.jsonl").open("a") as file:
        file.write('{"status": "do')
    assert " 0 up to date" not in command(f"{FILL} out").out
    assert results("out") == expected
    assert [line["status"] for line in record()] == ["done"] * 12
    assert not list(Path("out").rglob("*.part"))


@pytest.fixture
def cluster(folder):
    """Two workers on this machine, which first run `script`."""
    with contextlib.ExitStack() as stack:

        def cluster(script=""):
            (folder / "preload.py").write_text(script)
            return stack.enter_context(
                distributed.LocalCluster(
                    n_workers=2,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                    worker_dashboard_address="127.0.0.1:0",
                    local_directory=folder / "dask",
                    silence_logs=60,
                    preload=[str(folder / "preload.py")],
                )
            )

        yield cluster


def test_dask_gives_the_same_bytes_though_a_worker_is_killed(start, expected, cluster):
    workers = cluster()
    run = start(f"{FILL} out --scheduler {workers.scheduler_address}")
    wait_until(started_writing("out"))
    os.kill(workers.workers[0].pid, signal.SIGKILL)
    out, err = run.communicate()
    assert "12 done, 0 up to date, 0 failed" in out, err
    assert results("out") == expected


# Both replace the task, which is not under test, with one that needs no time to start.
ENLARGING = """\
import os, texsynth
def enlarge(low, *arguments, **options):
    if len(low) == 13:
        os._exit(1)
    return texsynth.Result(low.repeat(2, axis=0).repeat(2, axis=1))
texsynth.super_resolve = enlarge
"""
DYING_AFTER_WRITING = f"""{ENLARGING}
def replace(draft, target, replace=os.replace):
    replace(draft, target)
    if str(target).endswith(os.environ["FATAL"]):
        os._exit(1)
os.replace = replace
"""


def test_on_dask_a_picture_that_kills_workers_fails_alone(command, save, wall, cluster):
    for number in range(8):
        save(f"in/{number}.png", wall[: 13 if number == 0 else 20])
    address = cluster(ENLARGING).scheduler_address
    said = command(f"super-resolve in --scale 2 -o out --scheduler {address}", status=1)
    assert "7 done, 0 up to date, 1 failed" in said.out
    assert "in/0.png: its worker died" in said.err


@pytest.mark.parametrize(
    ("runner", "fatal"), [("dask", "0.png"), ("local", "0.png"), ("local", "0.pgw")]
)
def test_work_in_place_is_done_once_though_its_worker_is_lost_as_it_lands(
    command, city, cluster, folder, monkeypatch, runner, fatal
):
    city(2)
    Path("in/0.pgw").write_text("2\n0\n0\n-2\n101\n199\n")
    monkeypatch.setenv("FATAL", fatal)
    if runner == "dask":
        option = f"--scheduler {cluster(DYING_AFTER_WRITING).scheduler_address}"
    else:
        Path("sitecustomize.py").write_text(DYING_AFTER_WRITING)
        monkeypatch.setenv("PYTHONPATH", str(folder))
        option = "--jobs 1"
    line = f"super-resolve in --scale 2 -o in --overwrite {option}"
    assert "2 done, 0 up to date, 0 failed" in command(line).out
    assert "0 done, 2 up to date" in command(line).out
    assert read_picture("in/0.png").pixels.shape == (192, 256, 3)
    assert Path("in/0.pgw").read_text().split()[0] == "1.0"
    assert not list(Path("in").rglob("*.part"))


@pytest.mark.parametrize("report", ["", "--report elsewhere"])
def test_a_second_run_on_the_same_outputs_waits_its_turn(command, start, expected, report):
    first = start(f"{FILL} out --quality draft")
    wait_until(started_writing("out"))
    first.send_signal(signal.SIGSTOP)
    second = start(f"{FILL} out {report}")
    assert "Waiting for another run" in second.stderr.readline()
    first.send_signal(signal.SIGCONT)
    assert (first.wait(), second.wait()) == (0, 0)
    assert results("out") == expected
    assert "12 to do" in command(f"{FILL} out --quality draft --dry-run").out


def test_ctrl_c_while_the_command_loads_is_one_line(start, folder):
    Path("sitecustomize.py").write_text(
        "import signal, sys\n"
        "def interrupt(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'click':\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "sys.addaudithook(interrupt)\n"
    )
    run = start(f"{FILL} out", env=os.environ | {"PYTHONPATH": str(folder)})
    assert (run.communicate()[1], run.returncode) == ("Error: interrupted\n", 130)
