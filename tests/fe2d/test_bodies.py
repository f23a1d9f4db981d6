"""Bodies of revolution that no solenoid is."""

import csv
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.optimize import brentq

from emdesign.geometries import Assembly, Region, Winding
from emdesign.geometries.solids import Rectangle, Revolved
from emdesign.geometries.turns import CoaxialTurns
from emdesign.geometries.wires import RectangularWire, RoundWire, TurnBlock
from emdesign.materials import Conductor, Core
from emdesign.materials.saturation import SaturationCurve
from emdesign.solvers import registry

solve = partial(registry.solve, "fe2d")

MM = 1e-3
DIRECT = np.zeros(1)


def region(name, material, *sides):
    rectangles = tuple(Rectangle(*(MM * side for side in each)) for each in sides)
    return Region(name, Revolved(rectangles), material, np.pi * rectangles[0].outer ** 2)


def row(count, first, step):
    return (CoaxialTurns(count, first * MM, step * MM),)


def pot(A, B, D, E, F, gap, gaps, turns, layers, wire_radius, turn_gap, layer_gap, core_clearance, core, **more):
    piece = (2 * D - gap) / (gaps + 1)
    leg = [(0, F / 2, z, z + piece) for z in np.arange(gaps + 1) * (piece + gap / gaps) - D]
    wall = [(E / 2, A / 2, -D, D)] if E < A else []
    wire = (
        RoundWire(wire_radius * MM)
        if wire_radius
        else RectangularWire(more["wire_width"] * MM, more["wire_height"] * MM)
    )
    radii = (F / 2 + core_clearance) * MM + wire.width / 2 + np.arange(layers) * (wire.width + layer_gap * MM)
    rows = tuple(CoaxialTurns.centred(int(turns / layers), r, wire.height + turn_gap * MM) for r in radii)
    body = region("core", core, *leg, (0, A / 2, D, B), (0, A / 2, -B, -D), *wall)
    return Assembly.of([body], [Winding("winding", wire, rows)])


@pytest.fixture
def table(reference):
    rows = csv.DictReader((reference / "pot_core.csv").read_text().splitlines())
    return [{name.removesuffix("_mm"): float(value) for name, value in each.items()} for each in rows]


@pytest.fixture
def lopsided():
    """A stub on a plate of another material, with a solid winding on it and a litz one above."""
    regions = [region("stub", Core(300 - 20j), (0, 3, 0, 6)), region("plate", Core(50 - 5j), (0, 12, -2, 0))]
    windings = [
        Winding("thick", RoundWire(0.8 * MM, Conductor(35e6)), row(2, 4 + 1j, 1.8j)),
        Winding("litz", RoundWire(0.3 * MM, strands=7, strand_radius=0.08 * MM), row(3, 4 + 4.2j, 0.7 + 0.3j)),
    ]
    return Assembly.of(regions, windings)


def test_reference_table(table):
    for each in table:
        response = solve(pot(**each, core=Core(each["mu_r"])), np.array([each["frequency_Hz"]]))
        assert response.resistance.item() == pytest.approx(each["resistance_ohm"], rel=5e-4)
        assert response.inductance.item() == pytest.approx(each["inductance_H"], rel=5e-4)


@pytest.mark.parametrize("frequency", [[2e5], np.geomspace(1e3, 1e7, 9)])
def test_the_split_loss_adds_up_and_agrees_with_each_cores_field(lopsided, frequency):
    response, currents = solve(lopsided, np.array(frequency)), np.array([1, 2j])
    parts = response.resistances
    np.testing.assert_allclose(sum(parts.values()), response.resistance, rtol=1e-8)
    np.testing.assert_allclose(parts["stub"] + parts["plate"], response.core_resistance, rtol=1e-8)
    assert np.linalg.eigvalsh(list(parts.values())).min() > 0
    for core, (volumes, flux_density) in zip(lopsided.cores, response.core_field(currents), strict=True):
        assert volumes.sum() == pytest.approx(core.solid.volume)
        loss = frequency[0] * (1 / core.material.mu_r).imag / 2e-7 * volumes @ flux_density**2
        assert response.losses(currents)[core.name][0] == pytest.approx(loss, rel=1e-6)


@pytest.mark.parametrize("turns", [3, 4])
def test_the_turns_and_a_shield_lose_what_the_terminals_do_and_the_picture_shows(turns):
    shield = region("shield", Conductor(35e6), (12, 12.3, -4, 4))
    flat = Winding("flat", RectangularWire(2 * MM, 0.5 * MM), (CoaxialTurns.centred(turns, 9 * MM, 0.6 * MM),))
    response, current = solve(Assembly.of([shield], [flat]), np.array([2e5])), np.array([2.0])
    losses, by_turn = response.losses(current), response.turn_losses(current)
    assert by_turn.sum() + losses["shield"].item() == pytest.approx(4 * response.resistance.item())
    np.testing.assert_allclose(by_turn, by_turn[::-1])
    assert by_turn[0] > by_turn[1]
    picture = response.field_mesh(current)
    corners = picture.points[picture.cells] @ [1, 1j]
    areas = ((corners[:, 1] - corners[:, 0]).conj() * (corners[:, 2] - corners[:, 0])).imag / 2
    density = 2 * np.pi * picture.points[:, 0] * np.abs(picture.values["current_density"]) ** 2
    in_cells, in_shield = areas * density[picture.cells].mean(1), corners.real.min(1) > 11 * MM
    assert in_cells[in_shield].sum() / 35e6 == pytest.approx(losses["shield"].item(), rel=0.05)
    assert in_cells[~in_shield].sum() / 58e6 == pytest.approx(by_turn.sum(), rel=0.1)


def test_a_sweep_of_foil_equals_single_solves(table):
    foil, frequency = pot(**table[6] | {"turns": 3, "layers": 3}, core=Core(2200)), np.geomspace(10, 1e7, 13)
    sweep = solve(foil, frequency).impedance
    for k in (0, 7, 12):
        single = solve(foil, frequency[[k]]).impedance[0]
        np.testing.assert_allclose(sweep[k].view(float), single.view(float), rtol=1e-3)


def test_direct_current_far_below_a_sweep_of_harmonics_is_right(table):
    """Foil changes its inductance at some kilohertz, where the sweep has no frequency."""
    foil = pot(**table[6] | {"turns": 3, "layers": 3, "wire_width": 0.6}, core=Core(2200))
    sweep = solve(foil, 250e3 * np.array([1, 2, 3, 5, 10, 32, 256, 0]), resolution="coarse")
    assert sweep.inductance[-1] == pytest.approx(solve(foil, DIRECT, resolution="coarse").inductance[0], rel=0.005)


def test_two_rings_in_parallel_share_direct_current_by_length_and_alternating_current_by_flux():
    """Thin rings, whose inductances have closed forms: 8 and 16 mm in radius, and too far apart to couple."""
    rings = Winding("pair", RoundWire(0.1 * MM), row(1, 8, 0) + row(1, 16 + 500j, 0), parallel=2)
    response, radii = solve(Assembly.of([], [rings]), np.array([0, 1e8])), np.array([8, 16]) * MM
    resistances = 2 * radii / (58e6 * 1e-8)
    inductances = 4e-7 * np.pi * radii * (np.log(8 * radii / 1e-4) - 2 + 6.6e-6 / 2e-4)  # δ = 6.6 µm
    assert response.resistance[0].item() == pytest.approx(1 / (1 / resistances).sum(), rel=1e-3)
    assert response.inductance[1].item() == pytest.approx(1 / (1 / inductances).sum(), rel=1e-3)
    shares = [[2 / 3, 1 / 3], inductances[::-1] / inductances.sum()]
    np.testing.assert_allclose(response.wire_currents[..., 0].real, shares, rtol=1e-3)
    assert response.turn_losses(np.ones(1)) == pytest.approx(response.resistance[0, 0])
    np.testing.assert_allclose(response.resistances["pair"], response.resistance)
    assert response.capacitance().shape == response.turn_inductance().shape == (1, 1)


def test_a_block_has_the_impedance_of_its_turns_one_by_one():
    wire, rod = RoundWire(0.15 * MM), [region("rod", Core(200), (0, 4, -6, 6))]
    rows = tuple(CoaxialTurns.centred(12, (5.2 + 0.4 * layer) * MM, 0.4 * MM) for layer in range(6))
    block = Winding("block", TurnBlock(2.4 * MM, 4.8 * MM, 72, wire), row(1, 6.2, 0))
    frequency = np.array([1e3, 1e5, 1e6])
    ours, resolved = (solve(Assembly.of(rod, [each]), frequency) for each in (block, Winding("turns", wire, rows)))
    np.testing.assert_allclose(ours.inductance, resolved.inductance, rtol=2e-3)
    np.testing.assert_allclose(ours.resistance, resolved.resistance, rtol=0.03)


def test_team_problem_28_floats_at_its_measured_height():
    """The TEAM workshop's levitation device, which is measured at 11.3 mm. The mean force is ½·I²·dL/dz."""
    wire = RoundWire(0.5 * MM)
    inner = Winding("inner", TurnBlock(28 * MM, 52 * MM, 960, wire), row(1, 41 - 26j, 0))
    outer = Winding("outer", TurnBlock(15 * MM, 52 * MM, 576, wire), row(1, 87.5 - 26j, 0))

    def inductance(height):
        plate = region("plate", Conductor(34e6), (0, 65, height, height + 3))
        return [1, -1] @ solve(Assembly.of([plate], [inner, outer]), np.array([50.0])).inductance[0] @ [1, -1]

    def lift(height):
        return 20**2 / 4 * (inductance(height + 0.25) - inductance(height - 0.25)) / (0.5 * MM) - 0.107 * 9.81

    height = brentq(lift, 9, 14, xtol=0.01)
    print(f"TEAM 28 floats at {height:.2f} mm")
    assert height == pytest.approx(11.3, rel=0.03)


def test_the_turns_inductances_add_up_and_touching_cores_are_one_conductor(lopsided):
    response, windings = solve(lopsided, DIRECT), np.eye(2)[lopsided.turn_winding]
    at_resonance = np.array([3e8 / (4 * lopsided.wire_length)])
    static = [replace(each, material=Core(abs(each.material.mu_r))) for each in lopsided.regions]
    expected = solve(Assembly.of(static, lopsided.windings), at_resonance).inductance[0]
    np.testing.assert_allclose(windings.T @ response.turn_inductance() @ windings, expected, rtol=5e-3)
    maxwell = response.capacitance()
    assert maxwell.shape == (6, 6)
    assert (maxwell.sum(1) > 0).all()


def test_a_pot_saturates_in_its_leg_and_half_of_it_gives_the_whole(table):
    core = Core(2200, magnetisation=SaturationCurve(2200, 0.45))
    whole = pot(**table[0] | {"turns": 4, "layers": 1, "A": 36, "B": 15}, core=core)
    (body,) = whole.regions
    leg, rest = (replace(body, solid=Revolved(body.solid.rectangles[part])) for part in (np.s_[:1], np.s_[1:]))
    in_two, current = Assembly.of([leg, rest], whole.windings), np.array([78.0])
    linear = solve(whole, DIRECT).inductance.item()
    half, both = (solve(each, DIRECT, bias=current) for each in (whole, in_two))
    assert 0.2 < half.inductance.item() / linear < 0.8
    assert both.inductance.item() == pytest.approx(half.inductance.item(), rel=5e-3)
    assert 0.4 < np.abs(half.bias_flux_density).max() < 0.5
