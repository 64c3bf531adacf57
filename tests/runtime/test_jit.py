import os
import resource
import subprocess
import sys

import pytest

PROGRAM = """\
from texsynth.runtime.jit import kernel

@kernel
def inner(x):
    return x + {step}

@kernel
def outer(x):
    return 2 * inner(x)

print(outer(1), inner(1))
"""


@pytest.fixture
def run(tmp_path):
    """Runs a program of two kernels, and returns its last line and whether it compiled one."""

    def run(step=None, **options):
        if step:
            (tmp_path / "program.py").write_text(PROGRAM.format(step=step))
        settings = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
        done = subprocess.run(
            [sys.executable, tmp_path / "program.py"],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[-1], "data saved" in done.stdout

    return run


@pytest.mark.parametrize(("suffix", "content"), [("nbi", b""), ("nbc", b""), ("nbc", bytes(99))])
def test_a_damaged_cache_is_compiled_again(run, tmp_path, suffix, content):
    run(1)
    for path in tmp_path.rglob(f"*.{suffix}"):
        path.write_bytes(content)
    assert run() == ("4 2", True)
    assert run() == ("4 2", False)


def test_a_failed_write_fails_no_run_and_leaves_no_old_code(run):
    def room_for_the_index_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    run(1)
    assert run(10, preexec_fn=room_for_the_index_only) == ("22 11", False)
    assert run() == ("22 11", True)


def test_old_code_under_a_new_index_is_not_loaded(run, tmp_path):
    run(1)
    old = {path: (path.read_bytes(), path.stat().st_mtime) for path in tmp_path.rglob("*.nbc")}
    run(10)
    for path, (content, time) in old.items():  # As after a kill between the two writes.
        path.write_bytes(content)
        os.utime(path, (time, time))
    assert run() == ("22 11", True)
