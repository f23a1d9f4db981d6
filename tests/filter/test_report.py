import re

import numpy as np
import pytest

import emdesign
from emdesign.filters.ladder import ladder


def test_three_phases_are_drawn_connected(case):
    rails, columns, loose = ladder(case("three_phase").definition.subject.netlist, {})
    assert not loose
    stars = {column.symbol.entry.name: column.rails for column in columns}
    assert [stars[name] for name in ("Cma", "Cmb", "Cmc", "Cy1")] == [(0, 3), (1, 3), (2, 3), (3, 4)]
    assert len(rails) == 3


def test_the_verdict_is_the_worst_case(command, tmp_path):
    """A limit that the nominal design meets by a hair."""
    design = emdesign.load_study("offline_filter").evaluate("analytic")
    headroom = f"filter.metrics.margin.headroom={design.metrics['margin'] - 0.1:.3f} dB"
    done = command("eval", "offline_filter", "--model", "analytic", "--set", headroom, "--out", "one", "--json").json
    assert done["metrics"]["margin"] == pytest.approx(0.1, abs=1e-3)
    page = (tmp_path / done["report"]).read_text(encoding="utf-8")
    assert f"It fails by {np.abs(done['metrics']['worst_case_margin']):.1f} dB" in page
    assert "emission on L_in" in page and "emission on N_in" in page and "could not be" not in page


def test_the_terminal_says_that_a_filter_which_meets_its_constraints_fails_at_its_tolerances(command, tmp_path):
    nominal = "optimize.subject_to=margin >= 0 dB"
    done = command("run", "offline_filter", "--set", nominal, "--set", "optimize.models=analytic", "--out", "run")
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    (verdict,) = re.findall(r"It fails by [\d.]+ dB.*? at the worst of the stated tolerances\.", page)
    assert "meets the constraint" in done.stdout
    assert verdict in " ".join(done.stdout.split())


def test_a_report_of_one_component(command, tmp_path):
    assert "Report: " in command("eval", "solenoid", "--model", "analytic", "--out", "one").stdout
    page = (tmp_path / "one" / "report.html").read_text(encoding="utf-8")
    assert "<img" in page and "inductance" in page and "could not be" not in page
