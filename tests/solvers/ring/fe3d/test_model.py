"""NGSolve values: cubic edge elements with meshed wires. They lie about 0.15 % low in leakage.

Those of pairs and of saturation come from benchmarks/fe3d_oracle.py.
"""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from emdesign.constants import MU0
from emdesign.errors import BuildError
from emdesign.geometries import Choke, ChokePair
from emdesign.materials import Core
from emdesign.materials.dispersion import Term
from emdesign.materials.saturation import SaturationCurve
from emdesign.solvers import registry
from emdesign.solvers.ring.fe25d import choke as harmonic

solve = partial(registry.solve, "fe3d")

DC, DIFFERENTIAL = np.zeros(1), np.array([1, -1])
DEBYE = (Term(1, 2e4),)


THESIS = Choke(
    inner_radius=18e-3,
    outer_radius=30e-3,
    height=15e-3,
    turns=9,
    wire_radius=2e-3,
    core_clearance=0.5e-3,
    winding_span=math.radians(150),
    core=Core(5000),
)


@cache
def thesis():
    return solve(THESIS, DC)


def leakage(matrix):
    return DIFFERENTIAL @ matrix @ DIFFERENTIAL


class Knee:
    saturation_flux_density, linear_limit = 0.5, 0.18

    def reluctivity(self, flux_density):
        power = (flux_density / 0.9) ** 8
        share = 0.9995 * power / (1 + power)
        return 0.0005 + share, 0.0005 + share * (1 + 8 / (1 + power))


@pytest.mark.parametrize(
    ("design", "common", "differential"),
    [
        ((18, 30, 15, 9, 2, 0.5, 150, 5000), 620.751e-6, 7.46856e-6),
        ((7, 13.5, 11, 7, 0.5, 0.3, 120, 60), 4.36533e-6, 2.80772e-6),
        ((10, 16, 9, 3, 0.3, 0.05, 50, 2000), 15.3195e-6, 0.986779e-6),
        ((6, 16, 6, 3, 1.2, 0.2, 160, 3), 50.1303e-9, 154.513e-9),
        ((30, 36, 25, 4, 1, 3, 70, 100_000), 1458.77e-6, 3.21206e-6),
    ],
)
def test_inductances_match_ngsolve(ring, design, common, differential):
    inductance = solve(ring(*design), DC).inductance[0]
    assert inductance.sum() / 4 == pytest.approx(common, rel=0.005)
    assert leakage(inductance) == pytest.approx(differential, rel=0.01)


@pytest.mark.parametrize(
    ("design", "more"),
    [
        ((27, 35, 14, 2, 0.05, 0.02, 48, 130), {"windings": 4}),
        ((20, 45, 5.4, 4, 0.22, 0.5, 70, 1500), {"windings": 3, "layers": 2, "arrangement": "bifilar"}),
        ((12, 22, 30, 100, 0.2, 0.05, 360, 150), {"windings": 1, "layers": 2}),
    ],
)
def test_every_mode_matches_the_harmonics(ring, design, more):
    choke = ring(*design, **more)
    ours, theirs = solve(choke, DC), harmonic.solve(choke, DC, resolution="fine")
    assert np.linalg.eigvalsh(ours.inductance) == pytest.approx(np.linalg.eigvalsh(theirs.inductance), rel=0.01)
    assert abs(ours.section_flux_density).max() == pytest.approx(abs(theirs.section_flux_density).max(), rel=0.01)


def test_error_falls_at_the_rate_that_the_rims_allow():
    """The energy's error goes as h^(4/3) at a right-angled edge. From coarse to fine h shrinks 2.9 times."""
    exact = leakage(harmonic.solve(THESIS, DC, resolution="fine").inductance[0])
    responses = solve(THESIS, DC, resolution="coarse"), thesis(), solve(THESIS, DC, resolution="fine")
    coarse, normal, fine = (leakage(each.inductance[0]) / exact - 1 for each in responses)
    assert coarse > normal > fine > 0
    assert math.log(coarse / fine) / math.log(2.9) > 4 / 3


def test_no_core_is_a_core_of_air():
    absent, inert = (solve(replace(THESIS, core=core), DC, resolution="coarse") for core in (None, Core(1)))
    assert absent.inductance == pytest.approx(inert.inductance, rel=1e-9)
    assert absent.inductance == pytest.approx(harmonic.solve(replace(THESIS, core=None), DC).inductance, rel=2e-3)


def test_sweep_is_symmetric_passive_and_equals_single_solves():
    choke, frequency = replace(THESIS, core=Core(5000, dispersion=DEBYE)), np.r_[3e6, 0, np.geomspace(10, 1e8, 200)]
    swept = solve(choke, frequency, resolution="coarse")
    assert swept.impedance == pytest.approx(swept.impedance.mT, rel=1e-9)
    assert np.linalg.eigvalsh(swept.resistance).min() > 0
    assert np.linalg.eigvalsh(swept.core_resistance).min() >= 0
    single = solve(choke, frequency[[170]], resolution="coarse")
    assert leakage(swept.impedance[170]) == pytest.approx(leakage(single.impedance[0]), rel=1e-4)
    assert leakage(swept.impedance) == pytest.approx(leakage(harmonic.solve(choke, frequency).impedance), rel=0.015)

    # The power that the terminals lose to the core is what its field dissipates.
    ((volumes, flux_density),) = swept.core_field(DIFFERENTIAL)
    reluctivity = 1 / (MU0 * choke.core.permeability(frequency[0]))
    dissipated = 2 * math.pi * frequency[0] * reluctivity.imag * volumes @ flux_density**2
    assert dissipated == pytest.approx(leakage(swept.core_resistance[0]), rel=0.02)


def test_fields_match_the_harmonics():
    points = 1e-3 * np.array([[24, 3, 2], [6, 4, 3], [0, 38, 5], [10, 100, 30], [1000, 2000, 3000]])
    ours, theirs = (each.field_at(DIFFERENTIAL, points) for each in (thesis(), harmonic.solve(THESIS, DC)))
    assert (np.linalg.norm(ours - theirs, axis=1) < 0.06 * np.linalg.norm(theirs, axis=1)).all()


@pytest.mark.parametrize(("angle", "mutual"), [(0, -0.29109e-6), (90, 0.72121e-6)])
def test_pair_matches_ngsolve(angle, mutual):
    pair = ChokePair(choke=THESIS, distance=81.25e-3, angle=math.radians(angle))
    response = solve(pair, DC)
    for each in (response, registry.solve("analytic", pair, DC, resolution="fine")):
        assert leakage(each.inductance[0, :2, 2:]) == pytest.approx(mutual, rel=0.015)
    assert response.capacitance().shape == (38, 38)
    assert response.turn_inductance().shape == (36, 36)


@pytest.mark.parametrize(("distance", "angle", "rotation"), [(0.6, 0, 0), (3, math.pi / 2, 0), (1, 0.4, 1.0)])
def test_far_pair_obeys_the_dipole_law(distance, angle, rotation):
    """One choke's moment lies along y, and follows from its own far field."""
    moment = 2 * math.pi / MU0 * harmonic.solve(THESIS, DC).field_at(DIFFERENTIAL, np.array([[0, 1.0, 0]]))[0, 1].real
    shape = 3 * math.sin(angle) * math.sin(angle - rotation) - math.cos(rotation)
    pair = ChokePair(choke=THESIS, distance=distance, angle=angle, second_rotation=rotation)
    mutual = leakage(solve(pair, DC).inductance[0, :2, 2:])
    assert mutual == pytest.approx(MU0 / (4 * math.pi) * moment**2 * shape / distance**3, rel=0.02, abs=0)


@pytest.mark.parametrize("bias", [None, np.array([150.0, -150, 0, 0])])
def test_pair_has_a_loss_for_each_core_and_winding(bias):
    core = Core(800, dispersion=DEBYE, magnetisation=SaturationCurve(800, 0.4))
    pair = ChokePair(choke=replace(THESIS, core=core), distance=0.085, second_mounting="upright")
    response = solve(pair, np.array([1e5, 1e3]), resolution="coarse", bias=bias)
    parts = response.resistances
    assert sum(parts.values()) == pytest.approx(response.resistance, rel=1e-6, abs=1e-9)
    assert parts["first.core"] + parts["second.core"] == pytest.approx(response.core_resistance, rel=1e-6, abs=1e-9)

    # Only the second choke is driven. Its core, which has no bias, dissipates what its field says.
    currents = np.array([0, 0, 1.0, 1.0])
    losses = {name: loss[0] for name, loss in response.losses(currents).items()}
    _, (volumes, flux_density) = response.core_field(currents)
    assert volumes.sum() == pytest.approx(THESIS.core_volume, rel=1e-3)
    reluctivity = 1 / (MU0 * core.permeability(1e5))
    dissipated = 2 * math.pi * 1e5 * reluctivity.imag * volumes @ flux_density**2
    assert losses["second.core"] == pytest.approx(dissipated, rel=0.01)
    assert 0 < losses["first.core"] < 1e-3 * dissipated
    assert losses["second.winding_1"] == pytest.approx(losses["second.winding_2"], rel=1e-3)
    assert losses["first.winding_1"] == 0


angles, mountings = st.floats(0, 2 * math.pi), st.sampled_from(["flat", "upright"])


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(angles, angles, angles, mountings, mountings, st.floats(0.3, 0.85), st.floats(1, 1e5))
def test_touching_pairs_mesh_and_are_passive(ring, angle, first, second, first_mounting, second_mounting, hole, mu_r):
    pair = ChokePair(
        choke=ring(10 * hole, 10, 6, 12, 0.1, 0.02, 120, mu_r),
        distance=1,
        angle=angle,
        first_rotation=first,
        second_rotation=second,
        first_mounting=first_mounting,
        second_mounting=second_mounting,
    )
    response = solve(replace(pair, distance=1.0001 * pair.least_distance), np.array([1e5]), resolution="coarse")
    assert response.impedance == pytest.approx(response.impedance.mT, rel=1e-9)
    assert np.linalg.eigvalsh([response.inductance, response.resistance]).min() > 0


@pytest.mark.parametrize(("current", "incremental"), [(400, 0.90879e-6), (500, 0.67627e-6)])
def test_leakage_flux_saturates_the_core_as_in_ngsolve(ring, current, incremental):
    choke = ring(18, 30, 15, 3, 3, 0.5, 120, Core(2000, magnetisation=Knee()))
    response = solve(choke, DC, bias=current * DIFFERENTIAL)
    assert leakage(response.inductance[0]) == pytest.approx(incremental, rel=0.01)


def test_evenly_wound_ring_follows_its_curve(ring):
    """In it H = NI / 2πr, whatever the material. Saturation and dispersion each scale 1 − 1/μ."""
    curve, frequency = SaturationCurve(2000, 0.4), np.r_[0, np.geomspace(1e3, 1e6, 12)]
    choke = ring(8, 14, 7, 60, 0.2, 0.1, 360, Core(2000, dispersion=DEBYE, magnetisation=curve), windings=1)
    response = solve(choke, frequency, resolution="coarse", bias=np.array([0.25]))
    r = 8e-3 + 6e-3 * (np.arange(200) + 0.5) / 200
    flux_density, slope = curve.flux_density(MU0 * 60 * 0.25 / (2 * math.pi * r))
    assert response.bias_flux_density == pytest.approx(flux_density.mean(), rel=0.002)
    permeability = 1 / (1 - np.outer(1 - 1 / choke.core.permeability(frequency), 1 - 1 / slope) / (1 - 1 / 2000))
    expected = MU0 * 60**2 * choke.core_area * ((permeability - 1) / (2 * math.pi * r)).mean(1)
    in_air = harmonic.solve(replace(choke, core=None), frequency).inductance
    assert (response.inductance - in_air).ravel() == pytest.approx(expected.real, rel=0.003, abs=1e-7)
    assert response.core_resistance.ravel() == pytest.approx(-2 * math.pi * frequency * expected.imag, rel=0.003)


@pytest.mark.parametrize(
    ("core", "current"), [(Core(5000), 100), (Core(5000, magnetisation=SaturationCurve(5000, 0.4)), 0)]
)
def test_bias_changes_nothing_without_a_curve_or_a_current(core, current):
    response = solve(replace(THESIS, core=core), DC, bias=current * DIFFERENTIAL)
    assert leakage(response.inductance[0]) == pytest.approx(leakage(thesis().inductance[0]), rel=1e-4)
    assert response.bias_flux_density == pytest.approx(
        current * thesis().section_flux_density[0].real @ DIFFERENTIAL, abs=1e-3
    )


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ((99.99, 100, 60, 10, 0.5, 0.5, 150, 1000), r"GB .* limit is 200,000 tetrahedra"),
        ((80, 100, 60, 600, 0.05, 0.5, 170, 1000), "at most 1000 turns"),
        ((800, 1000, 60, 6, 0.05, 0.02, 170, 1000), "core_clearance"),
    ],
)
def test_limits_are_refused_before_meshing(ring, design, message, monkeypatch):
    monkeypatch.delattr("emdesign.solvers.fe3d.domain.build")
    with pytest.raises(BuildError, match=message):
        solve(ring(*design), DC)
