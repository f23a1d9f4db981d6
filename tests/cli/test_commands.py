import math
import subprocess
import sys

import pytest

from emdesign.study.document import bundled


def test_eval_prints_one_object_in_si_units(command):
    done = command("eval", "solenoid", "--json", "--set", "wire_radius=1mm", "--set", "coil_radius=0,6316 cm").json
    assert list(done) == ["model", "design", "metrics", "warnings", "seconds"]
    assert (done["model"], done["design"]["wire_radius"]) == ("fe2d", 1e-3)
    # NGSolve, converged.
    assert (done["metrics"]["resistance"], done["metrics"]["inductance"]) == pytest.approx(
        (0.0948159, 2.50007e-6), rel=1e-3
    )
    assert done["metrics"]["self_resonance"] > 1e7
    assert command("eval", "choke_pair", "--model", "analytic", "--json").json["design"]["angle"] == math.pi / 4


def test_new_then_run_then_export_the_answer(command, tmp_path):
    command("new", "solenoid")
    assert "exists already" in command("new", "solenoid", status=2).stderr
    assert "not your solenoid.toml" in command("eval", "solenoid", "--model", "analytic").stderr
    text = command("run", "solenoid.toml").stdout
    assert "94.2 mW" in text and "inductance >= 2.5 uH" in text and "wire_radius at its upper bound" in text
    (tmp_path / "solenoid-results/report.html").unlink()
    assert (tmp_path / command("report", "solenoid-results", "--json").json["report"]).is_file()
    command("export", "solenoid.toml", "best.lua", "--best", "solenoid-results")
    assert "mi_" in (tmp_path / "best.lua").read_text()


def test_no_feasible_design_is_status_3(command):
    changes = "--set", "optimize.subject_to=inductance >= 1 H", "--set", "optimize.models=analytic"
    assert command("run", "solenoid", "--json", *changes, status=3).json["feasible"] is False


@pytest.mark.parametrize(
    "arguments",
    [
        ("eval", "solenoidd"),
        ("eval", "missing.toml"),
        ("eval", "solenoid", "--set", "wire_radius=2"),
        ("eval", "solenoid", "--set", "wire_radius"),
        ("sweep", "solenoid", "--set", "sweep.points=1e12"),
        ("export", "solenoid", "coil.doc"),
        ("report", "."),
        ("tell", "solenoid", "out=3"),
    ],
)
def test_bad_input_is_one_line_and_status_2(command, tmp_path, arguments):
    done = command(*arguments, status=2)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert not list(tmp_path.iterdir())


def test_ask_and_tell(command):
    changes = "--set", "optimize.models=analytic"
    design = command("ask", "solenoid", "--json", *changes).json["designs"][0]
    built = [f"{name}={value} m" for name, value in design.items()]
    command("tell", "solenoid", *built, "loss=97 mW", "inductance=2,6 uH", *changes)
    again = command("ask", "solenoid", "--json", *changes).json
    assert again["best"] == {"design": design, "metrics": {"loss": 0.097, "inductance": 2.6e-6}, "feasible": True}
    assert design not in again["designs"]


def test_doctor_tries_the_solvers(command):
    checks = command("doctor", "--json").json
    assert all(checks[name]["works"] for name in ("analytic", "fe2d", "fe2.5d", "fe3d", "ngsolve"))
    assert checks["femm"]["works"] or "femm" in checks["femm"]["detail"].lower()


@pytest.mark.parametrize("name", bundled())
def test_a_bundled_study_runs_and_its_report_opens_offline(command, browser, tmp_path, name):
    done = command("run", name, "--json").json
    assert {"design", "metrics", "feasible", "evaluations", "warnings", "seconds", "report"} <= set(done)
    assert done["feasible"]
    page = (tmp_path / done["report"]).read_text(encoding="utf-8")
    assert page.count("<img") >= 3
    assert "could not be" not in page
    assert "http" not in page.replace("http-equiv", "").split("<img")[0]
    assert browser(tmp_path / done["report"]) == []


def test_the_tools_of_numpy_that_a_command_defers_still_load_when_used():
    script = """
import sys
from emdesign.cli.startup import defer_numpys_tools
defer_numpys_tools()
import numpy, scipy.sparse
assert "numpy.f2py.f2py2e" not in sys.modules
from numpy.testing import assert_equal
assert_equal(callable(numpy.f2py.get_include), True)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
