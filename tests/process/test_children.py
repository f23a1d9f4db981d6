"""What a user's solver starts ends with it."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from emdesign import SolveError, load_study
from emdesign.programs import run_program
from emdesign.time_limits import time_limited

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the wrappers are Unix scripts")

STUDY = """
[variables]
gap = ["1 mm", "5 mm"]
[models.mine]
metrics = { loss = "W" }
"""
COMMAND = 'command = ["wrapper.sh"]\noutput = "out.txt"'
SCRIPT = """
import pathlib, subprocess
def solve(design):
    subprocess.run([pathlib.Path(__file__).with_name("wrapper.sh")])
"""
# Each starts a solver, and notes its process id.
WRAPPERS = {
    "waiting": "sleep 100 & echo $! >> {pids}; wait",
    "orphan": "(sleep 100 & echo $! >> {pids}); sleep 100",
    "own group": "'{python}' -S -c 'import os, time; os.setsid(); time.sleep(100)' & echo $! >> {pids}; wait",
}


def write(folder, wrapper, model=COMMAND):
    (folder / "pids").touch()
    (folder / "wrapper.sh").write_text("#!/bin/sh\n" + wrapper.format(pids=f"'{folder}/pids'", python=sys.executable))
    (folder / "wrapper.sh").chmod(0o755)
    (folder / "solver.py").write_text(SCRIPT)
    (folder / "study.toml").write_text(STUDY + model)
    return folder / "study.toml"


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def assert_solvers_end(folder):
    pids = (folder / "pids").read_text().split()
    assert pids
    soon(lambda: not any(map(alive, pids)))


@pytest.mark.parametrize(
    ("wrapper", "model"), [*((name, COMMAND) for name in WRAPPERS), ("waiting", 'python = "solver.py:solve"')]
)
def test_at_the_time_limit(tmp_path, wrapper, model):
    study = load_study(write(tmp_path, WRAPPERS[wrapper], model), allow_code=True)
    assert "time limit" in study.sweep([{"gap": 2e-3}], time_limit=0.5)["failure"].item()
    assert_solvers_end(tmp_path)


def test_when_the_wrapper_has_finished(tmp_path):
    study = load_study(write(tmp_path, "sleep 100 & echo $! >> {pids}; echo loss = 2 > out.txt"), allow_code=True)
    assert study.evaluate().metrics["loss"] == 2
    assert_solvers_end(tmp_path)


def test_where_no_signal_can_interrupt_the_solve(tmp_path):
    """As on Windows, and in a Dask worker."""

    def solve():
        with time_limited(0.3):
            run_program([str(tmp_path / "wrapper.sh")], tmp_path)

    write(tmp_path, WRAPPERS["own group"])
    with ThreadPoolExecutor(1) as pool, pytest.raises(TimeoutError, match=r"time limit of 0\.3 s"):
        pool.submit(solve).result()
    assert_solvers_end(tmp_path)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_when_the_driver_is_killed(tmp_path, jobs):
    study = write(tmp_path, WRAPPERS["orphan"])
    words = [sys.executable, "-m", "emdesign", "sweep", study, "--allow-code", "--jobs", jobs]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.DEVNULL) as driver:
        soon((tmp_path / "pids").read_text)
        driver.send_signal(signal.SIGKILL)
    assert_solvers_end(tmp_path)


def test_a_program_is_started_by_the_name_under_which_it_was_found(tmp_path, monkeypatch):
    """Windows finds `solver` as solver.bat, and starts it only by that name. A relative PATH is the same trap here."""
    (tmp_path / "bin").mkdir()
    write(tmp_path / "bin", "echo loss = 3 > out.txt")
    (tmp_path / "study.toml").write_text(STUDY + COMMAND)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "bin")
    assert load_study("study.toml", allow_code=True).evaluate().metrics["loss"] == 3


def test_a_batch_file_is_given_no_text_that_windows_would_run(tmp_path):
    with pytest.raises(SolveError, match="would read '&'"):
        run_program([str(tmp_path / "Solver.BAT"), "R&D"], tmp_path)


def test_a_program_that_cannot_start_is_named(tmp_path):
    study = write(tmp_path, "")
    (tmp_path / "wrapper.sh").write_text("echo no first line")
    with pytest.raises(SolveError, match=r"wrapper\.sh could not be started"):
        load_study(study, allow_code=True).evaluate()
