from pathlib import Path

import numpy as np
import pytest

from emdesign import load_study
from emdesign.errors import BuildError, InputError
from emdesign.geometries import KINDS
from emdesign.operation.cooling import Cooling
from emdesign.operation.field_model import FieldModel
from emdesign.operation.heat_sources import HeatSources

ROD = Path(__file__).parent / "cases/rod_inductor.toml"
RING = {"kind": "choke", **KINDS["choke"].example, "core": "N30", "winding_span": "160 deg"}
WARM = {"frequency": "50 Hz", "current_rms": "8 A", "ambient_temperature": "40 degC"}
FEW_TURNS = {"turns": 9, "wire_radius": "0.6 mm"}
LITZ = "180 x 0.071 mm"


def solved(component, point, model=None):
    return load_study({"component": component, "operating_point": point}).evaluate(model)


def test_the_field_sheds_the_loss_of_materials_at_its_own_temperatures(monkeypatch):
    solve, solves = FieldModel.solve, []

    def counting(model, assembly, frequency, bias=None, near=None):
        solves.extend([frequency] if model.family == "fe2d" and bias is None else [])
        return solve(model, assembly, frequency, bias, near)

    monkeypatch.setattr(FieldModel, "solve", counting)
    warm = load_study(ROD).evaluate("fe2d:coarse", turns=22, rod_radius=1.2e-3, wire_radius=3e-4)
    found = warm.operation.temperatures
    assert len(solves) <= 2
    assert found.field.to_air == pytest.approx(warm.metrics["loss"], rel=1e-6)
    assert (warm.component.wire.temperature, warm.component.core.temperature) == pytest.approx(found.means, abs=0.5)
    assert (
        warm.metrics["hot_spot_temperature"] == warm.metrics["winding_temperature"] > warm.metrics["core_temperature"]
    )
    assert warm.metrics["temperature_rise"] == pytest.approx(warm.metrics["hot_spot_temperature"] - 40)


def test_airflow_and_a_cold_plate_cool_and_a_hot_plate_warms():
    def hot_spot(**keys):
        return solved(RING, WARM | keys).metrics["hot_spot_temperature"]

    still, mounted = hot_spot(), hot_spot(mounting_resistance="10 K/W")
    assert 40 < hot_spot(air_speed="3 m/s") < hot_spot(air_speed="100 LFM") < still
    assert 40 < mounted < still < hot_spot(mounting_resistance="10 K/W", mounting_temperature="120 degC")


@pytest.mark.parametrize("model", ["analytic", "fe2.5d"])
def test_a_core_that_heats_itself_to_its_curie_point_gives_no_number(model):
    ring, driven = RING | {"windings": 1, "core": "N87"}, {"frequency": "1 MHz", "current_rms": "0.2 A"}
    with pytest.raises(BuildError, match="runs away"):
        solved(ring, driven | {"ambient_temperature": "40 degC"}, model)
    unheated = solved(ring, driven, model)
    assert unheated.metrics["hot_spot_temperature"] is None
    assert any("runs away" in warning for warning in unheated.warnings)


def test_a_winding_that_would_melt_gives_no_number():
    with pytest.raises(BuildError, match="runs away"):
        solved(RING, WARM | {"current_rms": "150 A"}, "analytic")


def test_cooling_without_air_is_refused():
    with pytest.raises(InputError, match="ambient_temperature"):
        solved(RING, {"frequency": "50 Hz", "air_speed": "1 m/s"})


def test_a_long_rod_is_heated_where_its_flux_is():
    rod = {"kind": "solenoid", **KINDS["solenoid"].example, "core": "N87", "core_overhang": "40 mm"}
    at = solved(rod, {"frequency": "200 kHz", "current_rms": "1 A"}, "fe2d:coarse").operation
    sources, cooling = HeatSources(at), Cooling(at.assembly, at.point.surroundings, at.model)
    local = cooling.temperatures(sources, np.array([0.0, 0.5]))
    even = local.field.problem.solve(*sources.in_first_part(local.losses), cooling.surroundings)
    assert local.field.to_air == pytest.approx(0.5)
    assert local.hot_spots[1] - local.air > 1.1 * (even.hot_spots[1] - local.air)


def test_the_turns_beside_an_e_cores_gap_get_the_most_heat():
    """The gap's fringing field falls as 1/r, so the loss that it causes falls as 1/r²."""
    component = {"kind": "core_set", "shape": "ETD34", "core": "N87", "gap": "1.5 mm", "turns": 13}
    point = {"frequency": "100 kHz", "current_rms": "1 A"}
    study = load_study({"component": component | {"wire_radius": "AWG 17"}, "operating_point": point})
    sources = HeatSources(study.evaluate().operation)
    in_turns, _ = sources.in_first_part(sources.losses)
    assert in_turns.argmax() == 6
    assert in_turns[6] > 4 * in_turns[0]


@pytest.mark.parametrize(
    ("component", "current"),
    [
        ({"kind": "core_set", "shape": "PQ 32/30", "gap": "0.5 mm", "turns": 24, "layers": 3, "litz": LITZ}, "4 A"),
        ({"kind": "core_set", "shape": "E 25/13/7", "turns": 90, "layers": 4, "wire_radius": "0.25 mm"}, "1.5 A"),
        ({"kind": "solenoid", **KINDS["solenoid"].example, "turns": 30, "layers": 3}, "4 A"),
        (RING, "8 A"),
        ({"kind": "core_set", "shape": "ETD 29/16/10", "core_clearance": "0.8 mm"} | FEW_TURNS, "12 A"),
    ],
)
@pytest.mark.parametrize("cooling", [{}, {"mounting_resistance": "8 K/W", "mounting_temperature": "55 degC"}])
def test_the_thermal_network_agrees_with_the_field(component, current, cooling):
    at = solved(component | {"core": {"mu_r": 2000}}, WARM | {"current_rms": current} | cooling, "analytic").operation
    as_field = Cooling(at.assembly, at.point.surroundings, FieldModel.named("fe2d", at.assembly))
    field = as_field.temperatures(HeatSources(at), at.temperatures.losses)
    assert at.temperatures.hot_spots.max() - 40 == pytest.approx(field.hot_spots.max() - 40, rel=0.15)
    assert at.temperatures.means - 40 == pytest.approx(field.means - 40, rel=0.25)


def test_the_network_finds_the_turns_beside_a_gap_hotter():
    part = {
        "kind": "core_set",
        "shape": "P 36/22",
        "core": {"mu_r": 2000},
        "gap": "0.8 mm",
        "turns": 16,
        "wire_radius": "0.3 mm",
    }
    point = WARM | {"frequency": "300 kHz", "current_rms": "1.5 A"}
    network, field = (solved(part, point, model).operation.temperatures for model in ("analytic", "fe2d"))
    assert field.hot_spots[0] - field.means[0] > 3
    assert network.hot_spots[0] - 40 == pytest.approx(field.hot_spots[0] - 40, rel=0.15)
    assert network.hot_spots[0] - network.means[0] == pytest.approx(field.hot_spots[0] - field.means[0], rel=0.5)
