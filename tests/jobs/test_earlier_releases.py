import dataclasses
import json
import os
import shutil
from pathlib import Path

import pytest

from texsynth.cli.entry import run
from texsynth.files.finding import bundled
from texsynth.jobs import settings
from texsynth.jobs.config import load_config, parse_step
from texsynth.jobs.digest import settings_digest
from texsynth.options.schema import option
from texsynth.options.values import whole

KEPT = Path(__file__).with_name("batch_0.1.0")


@pytest.fixture(autouse=True)
def finished_batch(tmp_path, monkeypatch):
    """The record of 0.1.0, among files with the sizes and the times that it noted."""
    monkeypatch.chdir(tmp_path)
    Path("city-report").mkdir()
    shutil.copy(KEPT / "city.yaml", ".")
    shutil.copy(KEPT / "record.jsonl", "city-report")
    lines = [json.loads(text) for text in (KEPT / "record.jsonl").read_text().splitlines()]
    files = {"in/a.bpw": (1, 0)} | {path: (1, 1) for line in lines for path in line["outputs"]}
    files |= {path: stamp for line in lines for path, stamp in line["inputs"].items()}
    for path, (size, time) in files.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_bytes(bytes(size))
        os.utime(path, ns=(time, time))


def summary(capsys, *options):
    run(["run", "city.yaml", *options])
    return capsys.readouterr().out


def test_a_finished_batch_has_nothing_to_do(capsys):
    for _ in range(2):
        assert "0 done, 9 up to date, 0 failed" in summary(capsys)


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("table1", "680359afc19d2041277f"),
        ("fig3", "ec021e46f4aa60812ff1"),
        ("fig4", "ee24479c326c7cd78500"),
        ("fig5", "2e9907749d6d3647444a"),
        ("fig6", "9fe56a1d2b59232c9aae"),
        ("fig7", "eb836693722e8f129ed7"),
        ("klt", "b7ea239c5e4a738f96ff"),
        ("evaluate", "1783e5853ad909d82182"),
    ],
)
def test_an_experiment_has_the_digest_that_records_hold(name, digest):
    if name == "evaluate":
        study = parse_step({"task": name, "images": "sample:brick"}, "")
    else:
        (study,) = load_config(str(bundled("configs") / f"{name}.yaml"))
    assert settings_digest(dataclasses.replace(study, output="out")) == digest


def test_a_later_option_counts_only_when_it_is_set(capsys, monkeypatch):
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Later(settings.Synthesize):
        bays: int = option(whole(0), "A new option.", 2)

    monkeypatch.setitem(settings.TASKS, "synthesize", Later)
    assert "0 to do, 9 up to date" in summary(capsys, "--dry-run")
    Path("city.yaml").write_text((KEPT / "city.yaml").read_text().replace("seed", "bays: 3, seed"))
    assert "7 up to date" in summary(capsys, "--dry-run")


def test_a_stale_result_is_not_replaced_unasked_since_it_may_be_retouched(capsys):
    Path("city.yaml").write_text((KEPT / "city.yaml").read_text().replace("seed: 3", "seed: 4"))
    assert "0 done, 7 up to date, 2 failed" in summary(capsys)
    assert Path("grown/a.bmp").read_bytes() == bytes(1)
    shutil.copy(KEPT / "city.yaml", ".")
    assert "0 done, 9 up to date, 0 failed" in summary(capsys)


def test_its_previews_of_the_inputs_are_removed(capsys):
    (old := Path("city-report/.previews/ab", "ab" * 10 + ".jpg")).parent.mkdir(parents=True)
    old.touch()
    summary(capsys)
    assert not old.exists()


def test_a_copy_of_its_work_in_place_is_not_enlarged_again(capsys):
    os.utime("own/c.bmp")
    assert "9 up to date" in summary(capsys)
