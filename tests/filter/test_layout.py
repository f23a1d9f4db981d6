"""Placed parts, from the study file to the metrics."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import emdesign
from emdesign.geometries import CoreSet
from emdesign.geometries.board import loop_inductance, standing
from emdesign.geometries.footprints import Box, footprint
from emdesign.network.responses import decibels, mixed_mode
from emdesign.operation.field_model import FieldModel
from emdesign.solvers import layout

MU0 = 4e-7 * np.pi
X = {"kind": "capacitor", "value": "1 uF", "esl": "15 nH", "esr": "20 mOhm", "loop": ["15 mm", "8 mm"]}
COIL = {"kind": "solenoid", "core": "air", "turns": 8, "wire_radius": "0.3 mm", "coil_radius": "4 mm"}
COIL |= {"turn_gap": "0.1 mm"}
AT_5_MHZ = {"loss": {"attenuation": "S21", "at": "5 MHz"}}
EXACT = {"position_tolerance": "0 mm", "rotation_tolerance": "0 deg"}


def at(x, y, rotation=0):
    return {"position": [f"{x} mm", f"{y} mm"], "rotation": f"{rotation} deg"}


def pi_filter(second, first=None, **more):
    return {
        "C1": X | {"nodes": "a earth"} | at(0, 0) | (first or {}),
        "L": {"kind": "inductor", "nodes": "a b", "value": "10 uH"},
        "C2": {"same_as": "C1", "nodes": "b earth"} | second,
    } | more


def rectangle(x, y, rotation, width=0.015, height=0.008):
    """Points and line elements of a loop as the docs define it: up on the −x side, across, down, and back."""
    corners = np.array([[-1, 0], [-1, 1], [1, 1], [1, 0], [-1, 0]]) * [width / 2, height]
    along = np.array([np.cos(np.radians(rotation)), np.sin(np.radians(rotation)), 0])
    corners = corners[:, :1] * along + corners[:, 1:] * [0, 0, 1] + [x / 1e3, y / 1e3, 0]
    shares, weights = np.polynomial.legendre.leggauss(24)
    sides = np.diff(corners, axis=0)[:, None]
    points = corners[:-1, None] + sides * (shares[:, None] + 1) / 2
    return points.reshape(-1, 3), (sides * weights[:, None] / 2).reshape(-1, 3)


def neumann(first, second):
    distances = np.linalg.norm(first[0][:, None] - second[0], axis=-1)
    return MU0 / (4 * np.pi) * (first[1] @ second[1].T / distances).sum()


def image(loop, depth):
    return loop[0] * [1, 1, -1] - [0, 0, 2 * depth], -loop[1] * [1, 1, -1]


def s21_by_hand(frequency, mutual, own=15e-9):
    """Of `pi_filter`, by its three meshes."""
    s = 2j * np.pi * frequency
    z, m = 20e-3 + s * own + 1 / (s * 1e-6), s * mutual
    meshes = np.array([[50 + z, m - z, -m], [m - z, 2 * z - 2 * m + s * 10e-6, m - z], [-m, m - z, 50 + z]])
    return 2 * 50 * np.linalg.solve(meshes, [1, 0, 0])[2]


@pytest.mark.parametrize("place", [(0, 20, 0), (22, 0, 0), (14, 12, 70), (-5, -9, 200)])
@pytest.mark.parametrize("depth", [None, 3e-3])
def test_two_loops_couple_as_neumanns_integral_says(load, place, depth):
    chassis = {"chassis_distance": f"{depth} m"} if depth else {}
    design = load("a b", pi_filter(at(*place)), AT_5_MHZ, chassis).evaluate()
    first, second, own = rectangle(0, 0, 0), rectangle(*place), 15e-9
    mutual = neumann(first, second)
    if depth:
        mutual, own = mutual + neumann(first, image(second, depth)), own + neumann(first, image(first, depth))
    assert design.metrics["C1_C2_mutual_inductance"] == pytest.approx(mutual, rel=2e-3)
    assert design.metrics["C2_C1_mutual_inductance"] == design.metrics["C1_C2_mutual_inductance"]
    assert design.metrics["loss"] == pytest.approx(-decibels(s21_by_hand(5e6, mutual, own)), abs=0.03)
    assert design.scattering(3e7)[0, 1, 0] == pytest.approx(s21_by_hand(3e7, mutual, own), rel=5e-3)


def test_a_loop_without_an_esl_has_its_own_inductance(load):
    """Grover, Inductance Calculations, equation 58, without the wire's internal part."""
    a, b, radius = 0.015, 0.008, 0.4e-3
    g = np.hypot(a, b)
    logs = a * np.log(2 * a * b / (radius * (a + g))) + b * np.log(2 * a * b / (radius * (b + g)))
    assert loop_inductance(a, b) == pytest.approx(MU0 / np.pi * (logs + 2 * g - 2 * (a + b)), rel=0.02)
    parts = pi_filter(at(0, 20))
    del parts["C1"]["esl"]
    metrics = load("a b", parts, AT_5_MHZ).evaluate().metrics
    expected = s21_by_hand(5e6, metrics["C1_C2_mutual_inductance"], loop_inductance(a, b))
    assert metrics["loss"] == pytest.approx(-decibels(expected), abs=1e-6)


def test_a_coupling_adds_to_that_of_the_layout(load):
    stated = {"kind": "coupling", "parts": "C1 C2", "k": 0.02}
    design = load("a b", pi_filter(at(0, 20), K=stated), AT_5_MHZ).evaluate()
    of_layout = neumann(rectangle(0, 0, 0), rectangle(0, 20, 0))
    assert design.metrics["C1_C2_mutual_inductance"] == pytest.approx(of_layout + 0.3e-9, rel=2e-3)
    loss = {mutual: -decibels(s21_by_hand(5e6, mutual)) for mutual in (0, of_layout, 0.3e-9, of_layout + 0.3e-9)}
    dearer, cheaper = design.couplings()
    assert (dearer.mutual_inductance, cheaper.mutual_inductance) == pytest.approx((0.3e-9, of_layout), rel=2e-3)
    assert dearer.cost == pytest.approx(loss[of_layout] - loss[of_layout + 0.3e-9], abs=0.02)
    assert cheaper.alone == pytest.approx(loss[0] - loss[of_layout], abs=0.02)


def test_what_a_small_coupling_would_cost_where_none_is_known(load):
    parts = pi_filter({})
    del parts["C1"]["position"], parts["C1"]["rotation"]
    costs = load("a b", parts, AT_5_MHZ).evaluate().small_coupling_costs
    worst = max(abs(s21_by_hand(5e6, sign * 0.15e-9)) for sign in (-1, 1))
    assert next(iter(costs.items())) == (("C1", "C2"), pytest.approx(decibels(worst / s21_by_hand(5e6, 0))))
    assert set(load("a b", pi_filter(at(0, 20)), AT_5_MHZ).evaluate().small_coupling_costs) == {
        ("C1", "L"),
        ("L", "C2"),
    }


def test_the_worst_case_is_that_of_the_worst_corner(load):
    """At right angles and in line the loops do not couple, which no built board holds."""
    mask = {"margin": {"attenuation": "S21", "mask": [["5 MHz", "80 dB"]]}}
    design = load("a b", pi_filter(at(14, 0, 90)), mask).evaluate()
    corners = np.array(np.meshgrid(*[[-1, 1]] * 6)).reshape(6, -1).T * [0.5, 0.5, 3, 0.5, 0.5, 3] + [0, 0, 0, 14, 0, 90]
    mutuals = [neumann(rectangle(*each[:3]), rectangle(*each[3:])) for each in corners]
    worst = max(abs(s21_by_hand(5e6, mutual)) for mutual in mutuals)
    assert design.metrics["C1_C2_mutual_inductance"] == pytest.approx(0, abs=1e-15)
    assert design.metrics["worst_case_margin"] == pytest.approx(-decibels(worst) - 80, abs=0.05)
    assert "judge worst_case_margin" in design.warnings[0]
    assert "worst_case_margin" not in load("a b", pi_filter(at(14, 0, 90)), mask, EXACT).evaluate().metrics


def test_an_esl_too_small_for_the_layout_is_refused(load):
    study = load("a b", pi_filter(at(0, 2), {"esl": "1 nH"}), AT_5_MHZ, variables={"C2_y": ["2 mm", "40 mm"]})
    with pytest.raises(emdesign.InputError, match=r"C[12] has 1 nH of its own.*would not be passive"):
        study.evaluate()
    table = study.sweep(plan="grid", points=2)
    assert list(table["loss"].isna()) == [True, False]


@pytest.mark.parametrize(
    ("second", "first", "message"),
    [
        ({"position": ["20 mm"]}, {}, r'C2: position needs x and y, as in position = \["20 mm", "0 mm"\]'),
        ({"position": [20, 0]}, {}, "C2.*no unit"),
        ({"rotation": "90 deg"}, {}, "C2: rotation has no effect without a position"),
        (at(0, 20) | {"axis": "horizontal"}, {}, "C2 has no axis"),
        (at(0, 20) | {"loop": ["5 mm", "5 mm"]}, {}, "cannot have its own loop"),
        (at(0, 20), {"loop": "15 mm"}, "loop needs its width and height"),
        (at(0, 20), {"loop": ["15 mm", "0 mm"]}, "C1_loop_height = 0 mm is outside"),
        (at(5, 0, 90), {}, "C1 and C2 overlap by"),
        (at(0, 6), {"body": ["18 mm", "7 mm", "12 mm"]}, "C1 and C2 overlap by 1 mm"),
        (at(0, 20) | {"standoff": "-5 mm"}, {}, "C2 reaches the chassis"),
        ({"L": at(20, 0)}, {}, "L has a position, but its geometry is not known"),
    ],
)
def test_refusals(load, second, first, message):
    parts = pi_filter({} if "L" in second else second, first)
    parts["L"] |= second.get("L", {})
    with pytest.raises(emdesign.InputError, match=message):
        load("a b", parts, filter={"chassis_distance": "4 mm"}).evaluate()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"C2_x": ["0 mm", "9 mm"]}, "C2_x needs a position on C2"),
        ({"C1_position": ["0 mm", "9 mm"]}, "the variables that move C1 are C1_x, C1_y and C1_rotation"),
        ({"c1": {"rotation": ["0 deg", "9 deg"]}}, "the variables that move C1 are"),
        ({"C1_positions": "1 mm"}, "Choose from .*C1_x, C1_y, C1_rotation, C1_standoff.$"),
        ({"position_tolerance": "1 mm"}, "set filter.position_tolerance"),
    ],
)
def test_a_guessed_variable_gets_the_right_advice(load, variables, message):
    with pytest.raises(emdesign.InputError, match=message):
        load("a b", pi_filter({}), variables=variables)


def test_variables_need_no_values_in_the_netlist(load):
    variables = {"C2_x": ["0 mm", "8 mm"], "C2_y": ["10 mm", "30 mm"], "chassis_distance": ["1 mm", "5 mm"]}
    metrics = load("a b", pi_filter({}), variables=variables).evaluate().metrics
    first, second = rectangle(0, 0, 0), rectangle(4, 20, 0)
    expected = neumann(first, second) + neumann(first, image(second, 3e-3))
    assert metrics["C1_C2_mutual_inductance"] == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("joint", "._")
def test_a_parts_keys_are_set_by_its_name(joint):
    document = {"filter": {"ports": "a b", "parts": pi_filter(at(0, 9))}, "variables": {"C2_y": ["9 mm", "30 mm"]}}
    changes = {"C2.position": ["4 mm", "20 mm"], "c2.Rotation": "30 deg", "C1.loop": ["10 mm", "6 mm"]}
    study = emdesign.load_study(document, {key.replace(".", joint): value for key, value in changes.items()})
    expected = neumann(rectangle(0, 0, 0, 0.01, 0.006), rectangle(4, 20, 30, 0.01, 0.006))
    assert study.evaluate().metrics["C1_C2_mutual_inductance"] == pytest.approx(expected, rel=2e-3)
    assert not study.definition.space.axes


def test_the_room_that_the_parts_take(load):
    parts = pi_filter(at(20, 3, 90), {"body": ["18 mm", "7 mm", "12 mm"]})
    metrics = load("a b", parts).evaluate().metrics
    assert (metrics["board_length"], metrics["board_width"]) == pytest.approx((0.0325, 0.018))
    assert (metrics["board_area"], metrics["part_spacing"]) == pytest.approx((0.0325 * 0.018, 0.0075))
    parts["C2"] |= at(0, 0) | {"standoff": "-15 mm"}
    assert load("a b", parts).evaluate().metrics["part_spacing"] == pytest.approx(2.6e-3)


def test_an_e_core_is_no_cylinder():
    letters = {"family": "E", "A": 0.025, "B": 0.0125, "C": 0.007, "D": 0.009, "E": 0.018, "F": 0.007}
    table = {"kind": "core_set", "shape": {k: v if k == "family" else f"{v} m" for k, v in letters.items()}}
    table |= {"core": "N87", "turns": 5, "wire_radius": "0.5 mm", "core_clearance": "1 mm", "enamel": "0 mm"}
    study = emdesign.load_study({"component": table, "operating_point": {"frequency": "1 kHz"}})
    component = study.evaluate("analytic").component
    assert isinstance(component, CoreSet)
    core, winding = footprint(standing(component.assembly))
    assert (core.half_length, core.half_width, core.bottom) == pytest.approx((0.0125, 0.0035, 0), abs=1e-9)
    assert (winding.half_width, winding.radius) == pytest.approx((0.0035, 0.002))


sizes, places = st.floats(0.1, 2), st.complex_numbers(max_magnitude=6)


@given(st.lists(st.tuples(sizes, sizes, st.floats(0, 1), places, st.floats(0, 7)), min_size=2, max_size=2))
def test_a_gap_is_the_widest_that_any_direction_shows(rows):
    first, second = (Box(a, b, r, 0, 1).placed(z, np.exp(1j * turn)) for a, b, r, z, turn in rows)
    directions = np.exp(-1j * np.linspace(0, 2 * np.pi, 8000))[:, None]
    shown = (second.corners * directions).real.min(1) - (first.corners * directions).real.max(1)
    assert first.gap(second) == pytest.approx(shown.max() - first.radius - second.radius, abs=3e-3)


def test_a_coil_couples_with_a_loop_and_moving_it_solves_nothing(load, monkeypatch):
    parts = pi_filter({}) | {"L": COIL | {"nodes": "a b", "axis": "horizontal"} | at(0, 15)}
    study = load("a b", parts, AT_5_MHZ)
    study.evaluate("analytic")
    monkeypatch.setattr(FieldModel, "solve", None)
    design = study.evaluate("analytic", L_x=4e-3, L_y=12e-3)
    # The coil lies along y, 4.3 mm up. Its own z axis points to −y, so a positive current rises on its +x side.
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    ring = 4e-3 * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    elements = 2 * np.pi / 64 * ring[:, ::-1] * [-1, 0, 1]
    turns = [(ring + np.array([4e-3, 12e-3 + 0.7e-3 * k, 4.3e-3]), elements) for k in np.arange(8) - 3.5]
    expected = sum(neumann(rectangle(0, 0, 0), turn) for turn in turns)
    assert design.metrics["C1_L_mutual_inductance"] == pytest.approx(expected, rel=0.01)


def test_a_part_number_brings_its_loop(load):
    catalogue = {"small": X | {"loop": ["7 mm", "5 mm"]}, "large": X, "unknown": {"kind": "capacitor", "value": "1 uF"}}
    parts = pi_filter({}) | {"C2": {"part": "large", "nodes": "b earth"} | at(0, 20)}
    study = load("a b", parts, filter={"catalogue": catalogue})
    expected = neumann(rectangle(0, 0, 0), rectangle(0, 20, 0, 0.007, 0.005))
    assert study.evaluate(C2_part="small").metrics["C1_C2_mutual_inductance"] == pytest.approx(expected, rel=2e-3)
    with pytest.raises(emdesign.InputError, match="each of its part numbers needs a loop"):
        study.evaluate(C2_part="unknown")


def test_the_nearest_place_for_a_coupling_limit(load):
    from scipy.optimize import brentq

    goal = {"minimize": "board_area", "subject_to": ["C2_C1_mutual_inductance <= 100 pH"]}
    result = load("a b", pi_filter(at(0, 40)), variables={"C2_y": ["0 mm", "60 mm"]}, optimize=goal).run()
    expected = brentq(lambda y: neumann(rectangle(0, 0, 0), rectangle(0, y, 0)) - 1e-10, 5, 60)
    assert result.feasible
    assert result.design["C2_y"] == pytest.approx(expected / 1e3, rel=3e-3)


def test_the_chassis_converts_modes_and_the_circuit_stays_passive(load, choke):
    """A coil in one line gives that line more capacitance to earth than the other."""
    parts = {
        "L": choke | {"nodes": "a m c d", "standoff": "1 mm"},
        "L2": COIL | {"nodes": "m b"} | at(0, 0),
        "C": X | {"nodes": "b d"} | at(0, 9),
    }
    study = load("a b c d", parts, filter={"chassis_distance": "1 mm", "line_voltage": "230 V"})
    design, frequency = study.evaluate(), np.geomspace(1e4, 1e8, 21)
    s = design.scattering(frequency)
    np.testing.assert_allclose(s, s.mT, atol=1e-9)
    assert np.linalg.svd(s, compute_uv=False).max() < 1 + 1e-9
    unloaded = np.linalg.solve(np.eye(4) + s[0], np.eye(4) - s[0]) / 50
    first, second = (unloaded[rows].sum().imag / (2 * np.pi * 1e4) for rows in ([0, 1], [2, 3]))
    assert 0.2e-12 < second < first < 10e-12
    assert design.metrics["leakage_current"] == pytest.approx(230 * 2 * np.pi * 50 * first, rel=0.02)
    assert abs(mixed_mode(s)[0, 2, 0]) > 1e-8


def test_a_check_that_moves_a_null_is_followed(load, monkeypatch):
    """The last model is stood in for by the quick one, with 20 pH more between the coil and the loop."""
    quick = layout.interaction

    def interaction(model, *arguments, **options):
        return quick("quick", *arguments, **options) + 20e-12 * (model == "ngsolve") * (1 - np.eye(2))

    monkeypatch.setattr(layout, "interaction", interaction)
    parts = pi_filter({}) | {"L": COIL | {"nodes": "a b", "axis": "horizontal"} | at(0, 15)}
    goal = {"minimize": "abs(C1_L_mutual_inductance)"}
    study = load("a b", parts, variables={"L_rotation": ["0 deg", "180 deg"]}, optimize=goal)
    checking = study.definition.level("analytic")
    last = copy.copy(checking)
    vars(last).update(name="check", checks=True, _family="ngsolve")
    monkeypatch.setattr("emdesign.filters.level.require_worker", lambda: None)
    result = study.run(models=[checking, last])
    assert result.evaluations["check"] <= 3
    assert abs(result.metrics["C1_L_mutual_inductance"]) < 1e-12
    assert study.evaluate("analytic", **result.design).metrics["C1_L_mutual_inductance"] == pytest.approx(
        -2e-11, rel=0.05
    )


def ring(r, z):
    return {"r": [f"{each} mm" for each in r], "z": [f"{each} mm" for each in z], "core": "N87"}


POT = {"lid": ring((0, 13), (14, 16)), "floor": ring((0, 13), (0, 2)), "wall": ring((11.7, 13), (2, 14))}
POT |= {"upper": ring((0, 5.5), (8.3, 14)), "lower": ring((0, 5.5), (2, 7.7))}


@pytest.mark.parametrize(("regions", "bias"), [(POT, "14 A"), ({"rod": ring((0, 5.5), (0, 16))}, "170 A")])
def test_a_biased_core_couples_as_its_solved_curve_says(load, regions, bias):
    """A gapped pot's stray field grows as it saturates, and a rod's falls. fe2d follows the B–H curve."""
    main = {"first": ["7 mm", "3.5 mm"], "step": ["0 mm", "1 mm"], "turns": 10, "wire_radius": "0.4 mm"}
    pickup = {"first": ["8 mm", "24.3 mm"], "step": ["0 mm", "1 mm"], "turns": 1, "wire_radius": "0.3 mm"}
    part = {"kind": "revolved", "regions": regions, "windings": {"main": main}}
    point = {"frequency": "1 kHz", "current_rms": "1 mA", "dc_bias": bias}
    both = emdesign.load_study(
        {"component": part | {"windings": {"main": main, "pickup": pickup}}, "operating_point": point}
    )
    biased, unbiased = (
        both.evaluate("fe2d:coarse", **more).metrics["mutual_inductance"] for more in ({}, {"dc_bias": 0.0})
    )
    above = COIL | {"turns": 1, "coil_radius": "8 mm", "standoff": "24 mm", "nodes": "b m"} | at(0, 0)
    parts = {"L": part | {"nodes": "a b"} | at(0, 0), "P": above, "C": X | {"nodes": "m earth"}}
    found = load("a b", parts, operating_point=point).evaluate("fe2d:coarse").metrics["L_P_mutual_inductance"]
    assert not 0.5 < biased / unbiased < 2
    assert found == pytest.approx(biased, rel=0.35)


def test_to_place_a_pair_of_chokes_does_not_count_their_coupling_twice(load, choke):
    pair = choke | {"kind": "choke_pair", "nodes": "a m c n m b n d", "distance": "40 mm", "angle": "0 deg"}
    parts = {"P": pair, "C": X | {"nodes": "b d"}}
    far_apart = {"P": pair | at(0, 0), "C": parts["C"] | at(0, 9000)}
    unplaced, placed = (load("a b c d", each).evaluate("analytic").scattering(1e6) for each in (parts, far_apart))
    np.testing.assert_allclose(placed, unplaced, atol=1e-6)
