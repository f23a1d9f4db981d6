"""Sweeps: two workers against one, growth with size, time outside the solver, and kill -9."""

import json
import random
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from speed import EMDESIGN, ONE_THREAD, header, measure, row

import emdesign


def words(folder, model, points, jobs):
    plan = ["--set", f"sweep.points=[20, {points // 20}]"]
    return [*EMDESIGN, "sweep", "solenoid", "--json", "--model", model, "--jobs", str(jobs), "--out", folder, *plan]


def stored(folder, query):
    if not (Path(folder) / "ledger.sqlite").exists():
        return 0
    with closing(sqlite3.connect(Path(folder) / "ledger.sqlite")) as ledger:
        return ledger.execute(f"SELECT {query} FROM solves").fetchone()[0]


def sweep(model, points, jobs):
    """Seconds (workers' start and ledger included, report not), peak memory, the solver's seconds, the table."""
    with tempfile.TemporaryDirectory() as folder:
        _, memory, output = measure(words(folder, model, points, jobs))
        table = (Path(folder) / "results.csv").read_bytes()
        return json.loads(output)["seconds"], memory, stored(folder, "sum(seconds)"), table


def warm(jobs):
    """Seconds, and the solver's seconds, in a Python process whose modules are loaded and whose workers are up."""
    study, runs = emdesign.load_study("solenoid"), []
    for points in (40, 400, 400):
        with tempfile.TemporaryDirectory() as folder:
            runs.append((study.swept(points=points, jobs=jobs, out=folder).seconds, stored(folder, "sum(seconds)")))
    return min(runs[1:])


def workers(door, serial, parallel):
    (one, solver), (two, side_by_side) = serial, parallel
    row(f"{door}: one worker against two", f"{one:.2f} s / {two:.2f} s = {one / two:.2f}")
    row("The solves' own time on two, over that on one", f"{side_by_side / solver:.2f}")
    row("Time outside the solver, on one", f"{100 * (1 - solver / one):.1f} %")


def kills(points, duration, table):
    """How many of 20 killed sweeps end with the same table, and how many stored solves were repeated."""
    moments, same, repeated = random.Random(0), 0, 0
    for _ in range(20):
        with tempfile.TemporaryDirectory() as folder:
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(words(folder, "fe2d", points, 2), env=ONE_THREAD, **quiet) as victim:
                time.sleep(moments.uniform(0.2, duration + 0.5))
                victim.kill()
            before = stored(folder, "count(*)")
            repeated += (
                json.loads(measure(words(folder, "fe2d", points, 2))[2])["evaluations"]["fe2d"] + before - points
            )
            same += (Path(folder) / "results.csv").read_bytes() == table
    return same, repeated


if __name__ == "__main__":
    header("", "Measured")
    serial, parallel = (min(sweep("fe2d", 400, jobs) for _ in range(3)) for jobs in (1, 2))
    assert serial[3] == parallel[3]
    workers("As a command", serial[::2], parallel[::2])
    workers("In a warm process", warm(1), warm(2))
    (small, *_), (large, memory, *_) = (sweep("analytic", points, 1) for points in (10_000, 100_000))
    row("100,000 `analytic` designs against 10,000", f"{large:.1f} s / {small:.2f} s = {large / small:.1f}")
    row("Their peak memory, report included", f"{memory:.0f} MB")
    seconds, *_, table = sweep("fe2d", 100, 2)
    same, repeated = kills(100, seconds, table)
    row("`kill -9` at 20 random moments, then a rerun", f"{same} same tables; {repeated} stored solves repeated")
