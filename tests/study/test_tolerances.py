from itertools import product

import pytest

from emdesign import load_study
from emdesign.errors import InputError
from emdesign.geometries import KINDS
from emdesign.operation.field_model import FieldModel

RING = {**KINDS["choke"].example, "kind": "choke", "windings": 1, "winding_span": "350 deg"}
POT = {
    "kind": "core_set",
    "shape": {"family": "pot", "A": "26 mm", "B": "8 mm", "D": "5.6 mm", "E": "21.6 mm", "F": "11.3 mm"},
    "core": {"mu_r": 2000},
    "gap": "0.2 mm",
    "turns": 4,
    "wire_radius": "0.4 mm",
    "turn_gap": "0.1 mm",
    "core_clearance": "1 mm",
}


def study(component, point=None, **tables):
    return load_study({"component": component, "operating_point": {"frequency": "1 kHz", **(point or {})}, **tables})


def test_a_rings_inductance_spreads_as_its_material_does_for_two_more_solves(monkeypatch):
    design = study(RING | {"core": {"mu_r": 5000, "spread": "25 %"}}).evaluate("analytic")
    solve, solved = FieldModel.solve, []
    monkeypatch.setattr(FieldModel, "solve", lambda *given: solved.append(1) or solve(*given))
    nominal = design.metrics["inductance"]
    assert design.metrics["worst_case_inductance"] == pytest.approx(0.75 * nominal, rel=2e-3)
    assert design.extremes("inductance") == pytest.approx((0.75 * nominal, 1.25 * nominal), rel=2e-3)
    assert design.metrics["worst_case_peak_flux_density"] == pytest.approx(
        1.25 * design.metrics["peak_flux_density"], rel=2e-3
    )
    assert len(solved) == 2


def test_copper_loss_is_worst_when_hot_and_overloaded():
    point = {"frequency": "1 Hz", "dc_bias": "2 A", "temperature": "20 degC"}
    point |= {"temperature_tolerance": "50 K", "load_tolerance": "10 %"}
    found = study(RING, point).evaluate("analytic").metrics
    assert found["worst_case_loss"] == pytest.approx(found["loss"] * 1.1**2 * (1 + 0.00393 * 50), rel=1e-4)


def test_no_mixed_corner_of_gap_and_permeability_is_worse():
    pot = study(POT | {"permeability_tolerance": "30 %", "gap_tolerance": "0.02 mm"})
    corners = [
        pot.evaluate("fe2d:coarse", gap=gap, core={"mu_r": mu_r}).metrics["inductance"]
        for gap, mu_r in product((0.18e-3, 0.22e-3), (1400, 2600))
    ]
    assert pot.evaluate("fe2d:coarse").extremes("inductance") == pytest.approx((min(corners), max(corners)))


def test_a_worst_case_is_a_constraint():
    ring = RING | {"core": {"mu_r": 5000}, "permeability_tolerance": "30 %"}
    factor = study(ring).evaluate("analytic", turns=10).metrics["inductance"] / 10**2
    limit = f"worst_case_inductance >= {0.7 * factor * 11.5**2} H"
    search = {"minimize": "loss", "subject_to": [limit], "models": ["analytic"]}
    assert study(ring, variables={"turns": [2, 30]}, optimize=search).run().design["turns"] == 12


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"gap_tolerance": "0.1 mm"}, "gap_tolerance"), ({"permeability_tolerance": 25}, "permeability_tolerance")],
)
def test_a_tolerance_that_cannot_hold_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        study(RING | keys)


@pytest.mark.parametrize("limit", ["2 uH <= worst_case_inductance <= 4 uH", "worst_case_loss >= 1 mW"])
def test_a_limit_on_the_wrong_end_of_a_worst_case_is_refused(limit):
    with pytest.raises(InputError, match="would let the other end through"):
        load_study("solenoid", {"optimize.subject_to": [limit]})


def test_the_gaps_tolerance_holds_for_a_spacer():
    spaced = study(POT | {"gap": "0 mm", "spacer": "0.2 mm", "permeability_tolerance": 0, "gap_tolerance": "0.05 mm"})
    ends = [spaced.evaluate("analytic", spacer=spacer).metrics["inductance"] for spacer in (0.25e-3, 0.15e-3)]
    assert spaced.evaluate("analytic").extremes("inductance") == pytest.approx(ends)


def test_a_closed_core_may_open_by_the_gaps_tolerance():
    closed = study(POT | {"gap": "0 mm", "permeability_tolerance": 0, "gap_tolerance": "0.05 mm"})
    ends = [closed.evaluate("analytic", gap=gap).metrics["inductance"] for gap in (0.05e-3, 0)]
    assert closed.evaluate("analytic").extremes("inductance") == pytest.approx(ends)


@pytest.mark.parametrize(
    ("metric", "right", "wrong"), [("leakage_inductance", "<=", ">="), ("sender_inductance", ">=", "<=")]
)
def test_named_windings_worst_cases_have_their_own_ends(metric, right, wrong):
    load_study("wireless_pad", {"optimize.subject_to": [f"worst_case_{metric} {right} 5 uH"]})
    with pytest.raises(InputError, match="would let the other end through"):
        load_study("wireless_pad", {"optimize.subject_to": [f"worst_case_{metric} {wrong} 5 uH"]})


def test_no_worst_case_is_solved_unasked_without_a_tolerance():
    pad = load_study("wireless_pad")
    subject = pad.definition.subject
    costly = subject.costly(subject.level("fe2d"))
    assert not [name for name in pad.metrics if name.startswith("worst_case_") and costly.get(name, True)]
