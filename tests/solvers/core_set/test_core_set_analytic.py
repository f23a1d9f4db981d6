"""The analytic model of core sets, against the oracles' tables, Dowell's formula, fe2d and the laws."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest

import emdesign
from emdesign.constants import MU0
from emdesign.geometries import CoreSet, catalogue
from emdesign.geometries.core_shape import CoreShape
from emdesign.materials import Core, core_from
from emdesign.solvers import registry

REFERENCE = Path(__file__).parents[3] / "reference"
POT = CoreShape(family="pot", A=32e-3, B=13.5e-3, D=10e-3, E=28e-3, F=14e-3)


def rows(name):
    with (REFERENCE / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def study_of(row):
    lengths = {key[:-3]: f"{value} mm" for key, value in row.items() if key.endswith("_mm") and float(value)}
    shape = {"family": row.get("family", "pot")} | {key: lengths.pop(key) for key in "ABCDEF" if key in lengths}
    counts = {key: int(row[key]) for key in ("turns", "layers", "gaps") if key in row}
    if counts["layers"] == 1:
        del lengths["layer_gap"]
    keys = {"kind": "core_set", "shape": shape, "core": {"mu_r": float(row["mu_r"])}, **lengths, **counts}
    return emdesign.load_study({"component": keys, "operating_point": {"frequency": f"{row['frequency_Hz']} Hz"}})


def pot(**keys):
    usual = {"shape": POT, "core": Core(2200.0), "core_clearance": 1.2e-3, "turn_gap": 1e-4, "layer_gap": 1e-4}
    return CoreSet.of(**usual | keys)


@pytest.mark.parametrize("row", rows("pot_core") + rows("e_core"))
def test_the_tables(row):
    metrics = study_of(row).evaluate("analytic").metrics
    is_drum = row["A_mm"] == row["E_mm"]
    assert metrics["inductance"] == pytest.approx(float(row["inductance_H"]), rel=0.07 if is_drum else 0.015)
    assert metrics["resistance"] == pytest.approx(float(row["resistance_ohm"]), rel=0.16)
    assert metrics["inductance_factor"] == pytest.approx(metrics["inductance"] / int(row["turns"]) ** 2)


@pytest.mark.parametrize("row", rows("pot_core")[1::3])
def test_the_default_model_of_a_pot_meets_its_table(row):
    metrics = study_of(row).evaluate().metrics
    expected = float(row["inductance_H"]), float(row["resistance_ohm"])
    assert (metrics["inductance"], metrics["resistance"]) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("layers", [1, 5, 40])
def test_foils_from_yoke_to_yoke_follow_dowell(layers):
    """With its gap spread along a leg that is wide enough to be flat, the window's field is one-dimensional."""
    shape = CoreShape(family="pot", A=2.2, B=0.2, D=10e-3, E=2.04, F=2.0)
    foil = {"wire_width": 0.2e-3, "wire_height": 19.99e-3, "turns": layers, "layers": layers, "core_clearance": 2e-3}
    response = registry.solve(
        "analytic", pot(shape=shape, core=Core(1e7), gap=2e-3, gaps=20, **foil), np.array([0, 2e5])
    )
    x = 0.2e-3 * math.sqrt(math.pi * 2e5 * MU0 * 58e6)
    skin = (math.sinh(2 * x) + math.sin(2 * x)) / (math.cosh(2 * x) - math.cos(2 * x))
    proximity = (math.sinh(x) - math.sin(x)) / (math.cosh(x) + math.cos(x))
    direct, alternating = response.resistance.ravel()
    assert alternating / direct == pytest.approx(x * (skin + 2 * (layers**2 - 1) / 3 * proximity), rel=0.01)


@pytest.mark.parametrize(
    "keys",
    [
        {"turns": 20, "layers": 2, "wire_radius": 0.7e-3, "strands": 100, "strand_radius": 0.05e-3, "gap": 1e-3},
        {"turns": 17, "layers": 2, "wire_radius": 0.5e-3, "spacer": 0.3e-3},
        {"turns": 6, "wire_radius": 0.6e-3, "parallel": 2, "gap": 1e-3},
        {"turns": 3, "layers": 3, "wire_width": 0.2e-3, "wire_height": 16e-3, "parallel": 2, "gap": 1e-3},
    ],
    ids=["litz", "spacer", "bifilar", "two foils"],
)
def test_other_windings_against_fe2d(keys):
    at = np.array([1e5])
    quick, field = (registry.solve(model, pot(**keys), at, resolution="coarse") for model in ("analytic", "fe2d"))
    assert quick.inductance == pytest.approx(field.inductance, rel=0.025)
    assert quick.resistance == pytest.approx(field.resistance, rel=0.16)
    assert quick.turn_losses(np.ones(1)).sum() == pytest.approx(quick.resistance.item())
    assert np.abs(quick.section_flux_density).max() == pytest.approx(np.abs(field.section_flux_density).max(), rel=0.1)


@pytest.mark.parametrize(
    "keys",
    [
        {"turns": 20, "layers": 2, "wire_radius": 0.7e-3, "strands": 100, "strand_radius": 0.05e-3},
        {"turns": 6, "wire_radius": 0.6e-3, "parallel": 2},
        {"turns": 4, "layers": 4, "wire_width": 0.5e-3, "wire_height": 16e-3},
    ],
    ids=["litz", "bifilar", "foil"],
)
def test_a_sweep_equals_single_solves(keys):
    part, frequency = pot(gap=1e-3, core=core_from("N87"), **keys), np.r_[3e5, 0, np.geomspace(1, 1e8, 300)]
    sweep = registry.solve("analytic", part, frequency)
    for k in (0, 1, 2, 77, 150, 222, 301):
        single = registry.solve("analytic", part, frequency[[k]])
        assert sweep.resistance[k] == pytest.approx(single.resistance[0], rel=1e-5)
        assert sweep.inductance[k] == pytest.approx(single.inductance[0], rel=1e-5)
    first = registry.solve("analytic", part, frequency[:1])
    assert sweep.turn_losses(np.ones(1)) == pytest.approx(first.turn_losses(np.ones(1)), rel=1e-5)


def test_the_turns_beside_the_gap_lose_most_and_the_part_resonates_where_fe2d_says():
    study = study_of(rows("pot_core")[1])
    quick, field = study.evaluate("analytic"), study.evaluate("fe2d:coarse")
    losses = [each.response.turn_losses(np.ones(1)) for each in (quick, field)]
    assert losses[0] == pytest.approx(losses[1], abs=0.25 * losses[1].max())
    assert losses[0].argmax() in (5, 6)
    assert quick.metrics["self_resonance"] == pytest.approx(field.metrics["self_resonance"], rel=0.1)


def test_the_core_field_holds_the_cores_loss():
    mu = 2000 - 100j
    response = registry.solve("analytic", pot(core=Core(mu), turns=10, wire_radius=3e-4, gap=1e-4), np.array([1e5]))
    ((volumes, flux_density),) = response.core_field(np.ones(1))
    loss = 2 * math.pi * 1e5 * (1 / (MU0 * mu)).imag * volumes @ flux_density**2
    assert loss == pytest.approx(response.core_resistance.item(), rel=0.01)


def test_every_shape_is_finite_and_passive():
    for name in catalogue.shape_names():
        shape = catalogue.core_shape(name)
        radius = min(shape.window_width, shape.D) / 12
        coil = CoreSet.of(shape=shape, core=core_from("N87"), turns=5, layers=2, wire_radius=radius, gap=shape.D / 20)
        response = registry.solve("analytic", coil, np.array([0, 1e5, 1e8]))
        in_winding = (response.resistance - response.core_resistance).ravel()
        assert np.isfinite(response.impedance).all(), name
        assert 0 < in_winding[0] < in_winding[1], name
        assert min(in_winding[2], response.core_resistance.min()) >= 0, name
        assert response.inductance[0] > response.inductance[1] * 0.9 > 0, name
