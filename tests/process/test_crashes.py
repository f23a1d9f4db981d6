"""A function that takes its process down, or never returns, costs one design."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
from scipy.optimize import NonlinearConstraint

import emdesign

SQUARE, BEST = [(0, 1), (0, 1)], pytest.approx([0.6, 0.4], abs=0.03)


def bowl(mishap, edge=0.8):
    """Its least value is at (0.6, 0.4). Past the edge, the mishap comes first."""

    def solve(x):
        if x[0] > edge:
            mishap(3)
        return 1 + (x[0] - 0.6) ** 2 + (x[1] - 0.4) ** 2

    return solve


def failures(result):
    return np.isnan(result.history.outputs[:, 0]).sum()


def test_minimize_outlives_a_crash():
    result = emdesign.minimize(bowl(os._exit), SQUARE, jobs=2, x0=[0.9, 0.5], budget=20)
    assert failures(result) >= 1
    assert result.x == BEST


def test_minimize_outlives_a_constraint_that_crashes_at_the_start():
    limit = NonlinearConstraint(bowl(os._exit, edge=0.98), 0, 2)
    assert emdesign.minimize(bowl(abs), SQUARE, constraints=limit, x0=[0.99, 0.5], jobs=2, budget=3).success


def test_minimize_outlives_a_hang():
    hanging = bowl(lambda _: time.sleep(100))
    result = emdesign.minimize(hanging, SQUARE, x0=[0.9, 0.5], time_limit=0.2, budget=20)
    assert failures(result) >= 1
    assert result.x == BEST


def test_a_studys_function_does_not_end_the_driver_on_a_lone_design():
    def crashing(design):
        sys.exit(3)

    table = emdesign.load_study("solenoid").sweep([{"wire_radius": 1e-3, "coil_radius": 6e-3}], model=crashing, jobs=2)
    assert "crashed" in table["failure"].item()


def test_a_program_with_one_worker_ends_without_a_word():
    script = "import emdesign; emdesign.minimize(lambda x: x[0], [(0, 1)], budget=2, time_limit=60)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stderr == ""
