from pathlib import Path

import numpy as np
import pytest

from texsynth.jobs import rehearsal


@pytest.mark.parametrize(
    "line",
    [
        "fill wall.png --mask gone.png -o o.png",
        "fill wall.png --mask low.png -o o.png",
        "fill wall.png --mask mask.png --source gone.png -o o.png",
        "fill wall.png -o o.png",
        "fill deep.png --mask mask.png -o o.jpg",
        "fill wall.png --mask mask.png -o low.png/o.png",
        "super-resolve wall.png --scale 2 --window 4 -o o.png",
        "super-resolve wall.png -o o.png",
    ],
)
def test_it_names_the_fault_that_the_run_meets(command, save, wall, line):
    save("deep.png", wall[..., 0] * np.uint16(257))
    before = set(Path().iterdir())
    listed = command(line, "--dry-run", status=1)
    assert set(Path().iterdir()) == before
    fault = command(line, status=1).err.strip().rpartition(": ")[2]
    assert fault in listed.out + listed.err
    assert "1 to do" not in listed.out


def test_a_missing_file_is_found_however_long_the_batch(command, save, wall, hole, monkeypatch):
    monkeypatch.setattr(rehearsal, "_MOST_DECODED", 1)
    for name in "abc":
        save(f"in/{name}.png", wall)
        save(f"masks/{name.replace('c', 'd')}.png", hole)
    Path("city.yaml").write_text(
        "jobs:\n- {task: fill, input: in, mask: 'masks/{name}.png', output: mid}\n"
        "- {task: super-resolve, input: mid, scale: 2, output: out}"
    )
    said = command("run city.yaml --dry-run", status=1)
    assert "masks/c.png: No such file" in said.out
    assert "4 to do, 0 up to date, 2 would fail" in said.out
    assert "3 jobs were not opened" in said.err


@pytest.mark.parametrize("option", ["--dry-run", "--redo"])
def test_a_batch_names_what_it_passes_over(command, save, wall, option):
    save("in/a.avif", wall)
    Path("in/a.wld").write_text("2\n0\n0\n-2\n101\n199\n")
    Path("in/b.cr2").write_text("raw")
    command(line := "fill in --mask mask.png -o in/out")
    assert Path("in/out/a.png").exists()
    named = [text for text in command(line, option).err.splitlines() if "Passed over" in text]
    assert [text.rpartition(": ")[2] for text in named] == ["in/b.cr2"]
