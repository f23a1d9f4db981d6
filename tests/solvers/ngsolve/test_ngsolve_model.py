"""The model `ngsolve` against closed forms and laws, on parts that are small enough to solve in a second."""

import math
import sys

import numpy as np
import pytest
from pytest import approx
from scipy.special import ellipe, ellipk, jv

import emdesign
from emdesign.constants import MU0
from emdesign.errors import BuildError, InputError
from emdesign.geometries import Assembly, Choke, Pose, Region, Solenoid, Winding
from emdesign.geometries.board import current_loop
from emdesign.geometries.solids import Rectangle, Revolved, block, can
from emdesign.geometries.turns import CoaxialTurns
from emdesign.geometries.wires import RoundWire
from emdesign.materials import COPPER, Core
from emdesign.solvers import layout, registry
from emdesign.solvers.filaments import mutual_inductance

pytest.importorskip("ngsolve")

MM, SIGMA = 1e-3, COPPER.conductivity


def ring(radius, wire, z=0.0):
    return Assembly.of([], [Winding("ring", wire, (CoaxialTurns(1, complex(radius, z), 0j),))])


def maxwell(radius, apart):
    """The mutual inductance of two equal coaxial circles."""
    m = 4 * radius**2 / (4 * radius**2 + apart**2)
    return MU0 * radius * ((2 - m) * ellipk(m) - 2 * ellipe(m)) / math.sqrt(m)


def test_a_sweep_of_a_thin_ring_follows_kelvin_with_few_factorisations(monkeypatch):
    from emdesign.solvers.ngsolve.system import FieldSystem

    calls, inverse = [], FieldSystem.inverse
    monkeypatch.setattr(FieldSystem, "inverse", lambda *given: calls.append(1) or inverse(*given))
    radius, a, frequency = 60 * MM, 0.3 * MM, np.geomspace(1e4, 1e8, 1001)
    response = emdesign.solve(ring(radius, RoundWire(a)), np.append(frequency, 0), "ngsolve")
    k = np.sqrt(-2j * np.pi * frequency * MU0 * SIGMA)
    internal = radius / a * k / SIGMA * jv(0, k * a) / jv(1, k * a)
    assert response.resistance.ravel() == approx([*internal.real, 2 * radius / (SIGMA * a * a)], rel=5e-3)
    external = MU0 * radius * (math.log(8 * radius / a) - 2)
    of_wire = np.append(internal.imag / (2 * np.pi * frequency), MU0 * radius / 4)
    assert response.inductance.ravel() == approx(external + of_wire, rel=2e-3)
    assert len(calls) <= 4


def test_in_space_two_rings_have_maxwells_mutual_inductance_and_the_field_of_biot_and_savart(capsys):
    radius, wire = 6 * MM, RoundWire(0.6 * MM)
    pair = (ring(radius, wire, -3 * MM) + ring(radius, wire, 3 * MM)).placed(Pose.at(upright=True))
    response = emdesign.solve(pair, 0, "ngsolve")
    assert response.inductance[0, 0, 1] == approx(maxwell(radius, 6 * MM), rel=0.01)
    assert response.inductance[0, 0, 0] == approx(MU0 * radius * (math.log(80) - 1.75), rel=0.01)
    assert response.resistance[0, 0, 0] == approx(1 / (SIGMA * (radius - math.sqrt(radius**2 - wire.radius**2))), 3e-3)
    (between,) = response.field_at(np.ones(2), np.array([[-0.1 * MM, 0, -0.1 * MM]]))
    assert between == approx([0, -(0.8**1.5) * MU0 / radius, 0], abs=0.03 * MU0 / radius)  # Helmholtz's coils
    printed = capsys.readouterr()
    assert "GB of memory" in printed.err and not printed.out


def test_litz_carries_an_even_current():
    wire = RoundWire(1 * MM, strands=100, strand_radius=0.05 * MM)
    response = emdesign.solve(ring(40 * MM, wire), 0, "ngsolve")
    assert response.resistance.item() == approx(2 * math.pi * 40 * MM / (SIGMA * wire.metal_area), rel=1e-6)
    assert response.inductance.item() == approx(MU0 * 40 * MM * (math.log(320) - 1.75), rel=3e-3)


def test_a_closed_ring_of_metal_acts_as_a_shorted_turn():
    """Both are thin, so that the transformer's equations hold."""
    radius, side, omega = 30 * MM, 0.5 * MM, 2 * math.pi * 5e3
    hoop = Revolved((Rectangle(radius - side / 2, radius + side / 2, 8 * MM - side / 2, 8 * MM + side / 2),))
    sender = ring(radius, RoundWire(0.2 * MM))
    response = emdesign.solve(sender + Assembly.of_solid("hoop", hoop, COPPER), 5e3, "ngsolve")
    resistance = 2 * math.pi * radius / (SIGMA * side**2)
    inductance = MU0 * radius * (math.log(8 * radius / (0.44705 * side)) - 2)  # by the square's geometric mean distance
    current = omega * maxwell(radius, 8 * MM) / abs(resistance + 1j * omega * inductance)
    assert response.losses([1.0])["2.hoop"].item() == approx(resistance * current**2, rel=0.01)


def test_a_toroid_has_amperes_inductance_and_its_losses_add_up():
    mu_r, sizes = 20000 - 3000j, {"inner_radius": 5 * MM, "outer_radius": 8 * MM, "height": 4 * MM}
    choke = Choke(turns=1, wire_radius=0.8 * MM, core_clearance=0.5 * MM, core=Core(mu_r), winding_span=2, **sizes)
    response = emdesign.solve(choke, 1e3, "ngsolve:coarse")
    factor = MU0 * mu_r * 4 * MM * math.log(8 / 5) / (2 * math.pi)
    assert response.inductance[0] == approx(np.full((2, 2), factor.real), rel=5e-3)
    assert response.core_resistance[0] == approx(np.full((2, 2), -2e3 * math.pi * factor.imag), rel=5e-3)
    assert abs(response.section_flux_density[0, :, 0]) == approx(abs(factor) / choke.core_area, rel=0.02)
    currents = np.array([1.0, 0.5j])
    losses = response.losses(currents)
    assert response.turn_losses(currents) == approx([losses[f"winding_{k}"].item() for k in (1, 2)], rel=1e-6)
    ((volumes, flux_density),) = response.core_field(currents)
    assert 2e3 * math.pi * (1 / mu_r).imag / MU0 * volumes @ flux_density**2 == approx(losses["core"].item())


def test_a_helix_is_as_long_as_its_turns_and_leads():
    coil = Solenoid(turns=1, wire_radius=0.4 * MM, coil_radius=4 * MM, turn_gap=3 * MM, core=None)
    length = math.hypot(8 * math.pi, 3.8) * MM + 8 * MM + 3.8 * MM
    # The current cuts each of the four corners by between none and two radii.
    expected = (length - 4 * 0.4 * MM) / (SIGMA * coil.conductor.area)
    assert emdesign.solve(coil, 0, "ngsolve:coarse").resistance.item() == approx(expected, rel=4 * 0.4 * MM / length)


def test_a_plane_acts_as_a_loops_image():
    loop = current_loop(12 * MM, 8 * MM)
    (polygon,) = loop.loops().polygons()
    image = polygon * [1, 1, -1] - [0, 0, 6 * MM]
    added = layout.interaction("ngsolve", loop, np.zeros(1), plane=-3 * MM)
    assert added.item() == approx(-mutual_inductance(polygon, image[None]).item(), rel=0.02)


def test_the_saturation_current_follows_the_bh_curve():
    """The linear field's estimate is low by a third, since it holds the flux in the corners of the core."""
    study = emdesign.load_study("power_inductor")
    design = {"turns": 2, "layers": 1, "dc_bias": 0.1, "current_peak_to_peak": 0.1}
    linear, saturating = (study.evaluate(model, **design) for model in ("ngsolve:coarse", "fe2d"))
    assert linear.metrics["saturation_current"] == approx(saturating.metrics["saturation_current"], rel=0.01)
    assert any("saturation_current comes from fe2d" in warning for warning in linear.warnings)


def test_a_study_is_refused_when_the_library_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "ngsolve", None)
    with pytest.raises(InputError, match=r'pip install "\.\[ngsolve\]"'):
        emdesign.load_study("solenoid").evaluate("ngsolve")


def test_too_large_a_part_is_refused_before_it_is_meshed():
    coil = Solenoid(turns=200, wire_radius=0.3 * MM, coil_radius=20 * MM, turn_gap=0.1 * MM, core=None)
    with pytest.raises(BuildError, match=r"unknowns and .* GB"):
        emdesign.solve(coil, 1e7, "ngsolve")


@pytest.mark.parametrize("pose", [Pose(), Pose.at(1 * MM)])
def test_a_turn_within_a_region_is_refused(pose):
    both = ring(5 * MM, RoundWire(0.5 * MM)) + Assembly.of_solid("can", can(5 * MM, 4 * MM, MM), COPPER).placed(pose)
    with pytest.raises(BuildError, match="runs into"):
        emdesign.solve(both, 1e3, "ngsolve:coarse")


def test_it_is_no_default_and_alone_takes_a_choke_with_a_shield():
    sizes = {"inner_radius": 5 * MM, "outer_radius": 8 * MM, "height": 4 * MM}
    choke = Choke(turns=3, wire_radius=0.5 * MM, core=Core(100), core_clearance=MM, winding_span=2, **sizes).assembly
    assert registry.default_model(choke) == "fe2.5d"
    for solid in (can(12 * MM, 10 * MM, MM), block(MM, MM, MM)):
        shielded = choke + Assembly.of([Region("shield", solid, COPPER)], [])
        assert list(registry.solvers_for(shielded)) == ["ngsolve"]
        with pytest.raises(BuildError, match="Choose from ngsolve"):
            emdesign.solve(shielded, 1e3, "fe2d")
