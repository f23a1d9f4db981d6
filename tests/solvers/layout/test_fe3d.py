"""Placed parts on fe3d, against NGSolve's table and against fe2d, which solves parts on one axis as a single body."""

import importlib
from dataclasses import replace

import numpy as np
import pytest

import emdesign
from emdesign.errors import BuildError
from emdesign.geometries import Assembly, Pose
from emdesign.geometries.board import current_loop
from emdesign.geometries.solids import Revolved
from emdesign.solvers import registry
from emdesign.solvers.layout import interaction

DC = np.zeros(1)
POT = {"family": "pot", "A": "22 mm", "B": "6.7 mm", "D": "4.7 mm", "E": "18 mm", "F": "9.2 mm"}
WOUND = {"kind": "core_set", "shape": POT, "turns": 6, "core_clearance": "1 mm", "core": {"mu_r": 2000}}
WIRE = {"wire_radius": "0.4 mm"}
COIL = {"first": ["8 mm", "0 mm"], "step": ["1.3 mm", "0 mm"], "turns": 3, **WIRE}


def revolved(windings, **regions):
    return {"kind": "revolved", "windings": windings, "regions": regions}


def ferrite(inner, outer, bottom, top, mu_r=500):
    return {"r": [f"{inner} mm", f"{outer} mm"], "z": [f"{bottom} mm", f"{top} mm"], "core": {"mu_r": mu_r}}


def built(table):
    study = emdesign.load_study({"component": table, "operating_point": {"frequency": "1 kHz"}})
    return study.evaluate(model="fe2d:coarse").component.assembly


def as_one_body(lower, upper, height):
    def lifted(region):
        moved = (replace(each, bottom=each.bottom + height, top=each.top + height) for each in region.solid.rectangles)
        return replace(region, name=f"upper_{region.name}", solid=Revolved(tuple(moved)))

    (winding,) = upper.windings
    rows = tuple(replace(row, first=row.first + 1j * height) for row in winding.rows)
    windings = [*lower.windings, replace(winding, name="upper", rows=rows)]
    return Assembly.of([*lower.regions, *map(lifted, upper.regions)], windings)


@pytest.fixture
def table(reference, monkeypatch):
    monkeypatch.syspath_prepend(reference.parent / "benchmarks")
    return importlib.import_module("layout_table")


@pytest.mark.parametrize("number", [8, 15, 29, 30, 33])
def test_couplings_and_changes_match_ngsolve(table, number):
    row = table.rows()[number]
    assembly, plane = table.layout(row)
    found = table.results(assembly, interaction("fe3d", assembly, DC, plane=plane, resolution="coarse")[0])
    expected = table.expected(row)
    assert found[:2] == pytest.approx(expected[:2], abs=0.03 * abs(expected[0]))
    assert found[2:] == pytest.approx(expected[2:], rel=0.06, abs=1e-15)


@pytest.mark.parametrize(
    "lower",
    [
        WOUND | WIRE,  # a closed path links the winding
        WOUND | WIRE | {"spacer": "0.01 mm", "gap": "0.03 mm"},  # too thin for tetrahedra
        WOUND | {"wire_width": "0.2 mm", "wire_height": "7 mm", "turns": 2, "layers": 2, "gap": "1 mm"},
        revolved(  # a path that passes from one core into the next
            {"coil": {"first": ["6 mm", "0 mm"], "turns": 1, **WIRE}},
            post=ferrite(0, 4, -2, 2, 100),
            wall=ferrite(8, 10, -2, 2),
            floor=ferrite(0, 10, -4, -2),
            lid=ferrite(0, 10, 2, 4, 40),
        ),
    ],
)
def test_a_closed_core_leaks_as_in_fe2d(lower):
    """Its stray field is some thousandth of its own, and is set by how the gaps and the ferrite share the current."""
    lower, upper = built(lower), built(revolved({"coil": COIL | {"first": ["13 mm", "0 mm"]}}))
    expected = registry.solve("fe2d", as_one_body(lower, upper, 3e-3), DC, resolution="fine").inductance[0, 0, 1]
    found = interaction("fe3d", lower + upper.placed(Pose.at(z=3e-3)), DC, resolution="coarse")[0, 0, 1]
    assert found.real == pytest.approx(expected, rel=0.02, abs=5e-10)  # which is 2 % of the least coupling in air


@pytest.mark.parametrize("model", ["analytic", "fe3d"])
def test_two_pads_give_one_response_as_in_fe2d(model):
    lower = built(
        revolved({"coil": COIL}, plate=ferrite(0, 14, -3, -1) | {"core": {"mu_r": 2000, "loss_tangent": 0.01}})
    )
    upper = built(revolved({"coil": COIL | {"turns": 2}}, plate=ferrite(3, 12, 1, 3)))
    frequency = np.array([1e3, 0])
    expected = registry.solve("fe2d", as_one_body(lower, upper, 6e-3), frequency)
    both = lower + upper.placed(Pose.at(z=6e-3))
    found = registry.solve(model, both.placed(Pose.at(0.1, 0.2, 0.3, 1, upright=True)), frequency)
    assert found.inductance == pytest.approx(expected.inductance, rel=0.02)
    assert found.core_resistance == pytest.approx(expected.core_resistance, rel=0.1)
    losses = found.losses([1, -2])
    assert list(losses) == ["1.plate", "2.plate", "1.coil", "2.coil"]
    in_fe2d = expected.losses([1, -2]).values()
    assert [loss[0] for loss in losses.values()] == pytest.approx([loss[0] for loss in in_fe2d], rel=0.1, abs=1e-12)


def test_loops_alone_have_their_own_inductance_and_field():
    pair = current_loop(0.015, 0.008) + current_loop(0.02, 0.01).placed(Pose.at(y=0.01))
    response = registry.solve("fe3d", pair, np.array([1e9]))
    # A rectangle of thin wire, with the current on its surface.
    a, b, radius = 0.02, 0.01, 0.4e-3
    sides = sum(x * (np.log(2 * x / radius) - np.arcsinh(x / y)) for x, y in ((a, b), (b, a)))
    assert response.inductance[0, 1, 1] == pytest.approx(4e-7 * (sides + 2 * np.hypot(a, b) - 2 * (a + b)), rel=0.02)
    at_middle = 2 * 4e-7 * np.hypot(0.015, 0.008) / (0.015 * 0.008)
    assert response.field_at([1, 0], np.array([[0, 0, 0.004]]))[0] == pytest.approx(
        [0, at_middle, 0], rel=1e-3, abs=1e-12
    )


def test_what_it_cannot_take_is_refused():
    shield = {"r": ["0 mm", "15 mm"], "z": ["-3 mm", "-2.5 mm"], "metal": "aluminium"}
    loop = current_loop(0.015, 0.008).placed(Pose.at(y=0.03))
    with pytest.raises(BuildError, match=r"eddy currents in 1\.shield"):
        interaction("fe3d", built(revolved({"coil": COIL}, shield=shield)) + loop, DC)
    disc = built(revolved({"coil": COIL}, plate=ferrite(0, 14, -3, -1)))
    for other, message in [
        (loop.placed(Pose.at(y=-0.03, z=-0.002)), "wire passes through"),
        (disc.placed(Pose.at(0.027)), "two cores overlap"),
    ]:
        with pytest.raises(BuildError, match=message):
            interaction("fe3d", disc + other, DC)
        with pytest.raises(BuildError, match="reaches into"):
            registry.solve("analytic", disc + other, DC)
    with pytest.raises(BuildError, match="below all parts"):
        interaction("fe3d", loop, DC, plane=0.002)
