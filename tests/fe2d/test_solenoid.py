import csv
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import ellipe, ellipk, ive

from emdesign.geometries import Solenoid
from emdesign.materials import Conductor, Core, core_from
from emdesign.materials.dispersion import Term
from emdesign.solvers import registry
from emdesign.solvers.fe2d import grades

solve = partial(registry.solve, "fe2d")

MU0 = 4e-7 * np.pi
DIRECT = np.zeros(1)


def values(response):
    return np.array([response.resistance.ravel(), response.inductance.ravel()])


def mutual(first, second, apart):
    """Maxwell's formula for coaxial circles."""
    m = 4 * first * second / ((first + second) ** 2 + apart**2)
    return MU0 * np.sqrt(first * second / m) * ((2 - m) * ellipk(m) - 2 * ellipe(m))


@pytest.mark.parametrize(("resolution", "tolerance"), [("coarse", 2e-2), ("normal", 5e-4), ("fine", 1e-4)])
def test_reference_table(reference, resolution, tolerance):
    for row in list(csv.reader((reference / "solenoid.csv").read_text().splitlines()))[1:]:
        wire, coil, turns, gap, clearance, overhang, mu, sigma, frequency, *expected = map(float, row)
        part = Solenoid(
            turns=int(turns),
            wire_radius=wire / 1e3,
            coil_radius=coil / 1e3,
            turn_gap=gap / 1e3,
            core_clearance=clearance / 1e3,
            core_overhang=overhang / 1e3,
            core=Core(mu),
            wire=Conductor(sigma),
        )
        found = values(solve(part, np.array([frequency]), resolution=resolution)).ravel()
        np.testing.assert_allclose(found, expected, rtol=tolerance)


def test_error_falls_exponentially_with_the_order(thesis, monkeypatch):
    errors = []
    for order in (2, 3, 4, 5):
        monkeypatch.setitem(grades.GRADES, "fine", replace(grades.GRADES["fine"], order=order))
        inductance = solve(thesis, np.array([1e5]), resolution="fine").inductance.item()
        errors.append(abs(inductance / 2.54801e-6 - 1))  # NGSolve, order 5, converged
    assert (np.diff(np.log(errors)) < -np.log(4)).all()


@pytest.mark.parametrize("frequency", [0, 1e4, 1e6, 1e8])
def test_a_thin_ring_has_the_impedance_of_a_round_wire(frequency):
    part = Solenoid(turns=1, wire_radius=0.2e-3, coil_radius=0.1, turn_gap=1e-3, core=None)
    omega = 2 * np.pi * max(frequency, 1.0)
    x = part.wire_radius * np.sqrt(1j * omega * MU0 * 58e6)
    inner = part.wire_length / (58e6 * part.conductor.metal_area) * x * ive(0, x) / (2 * ive(1, x))
    outer = MU0 * 0.1 * (np.log(8 * 0.1 / 0.2e-3) - 2)
    found = values(solve(part, np.array([float(frequency)]))).ravel()
    np.testing.assert_allclose(found, [inner.real, outer + inner.imag / omega], rtol=5e-4)


def test_direct_current_crowds_to_the_inside_of_a_fat_ring():
    part = Solenoid(turns=3, wire_radius=5e-3, coil_radius=5.02e-3, turn_gap=1e-3, core=None)
    expected = 3 / (58e6 * (5.02e-3 - np.sqrt(5.02e-3**2 - 5e-3**2)))
    assert solve(part, DIRECT).resistance.item() == pytest.approx(expected, rel=1e-5)


def test_turn_inductances_follow_maxwell_and_add_up():
    part = Solenoid(turns=7, layers=2, wire_radius=0.1e-3, coil_radius=20e-3, turn_gap=3e-3, core=None)
    response = solve(part, DIRECT)
    (r, z), (i, j) = part.centres.T, np.triu_indices(7, 1)
    np.testing.assert_allclose(response.turn_inductance()[i, j], mutual(r[i], r[j], z[i] - z[j]), rtol=5e-3)
    at_resonance = solve(part, np.array([3e8 / (4 * part.wire_length)])).inductance.item()
    assert response.turn_inductance().sum() == pytest.approx(at_resonance, rel=2e-3, abs=0)


def test_layers_against_ngsolve(rod):
    impedance = solve(replace(rod, turns=11, layers=3), np.array([1e3, 3e5])).impedance.ravel()
    expected = np.array([0.0076296 + 0.01904525j, 0.09747158 + 5.29860718j])  # benchmarks/fe2d_materials.py
    np.testing.assert_allclose(impedance.view(float), expected.view(float), rtol=1e-3)


@pytest.mark.parametrize("core", [Core(5000), Core(300 - 40j), "n87", "43", None])
def test_a_sweep_equals_single_solves(thesis, core):
    part = replace(thesis, turns=5, core=core_from(core) if isinstance(core, str) else core)
    frequency = np.random.default_rng(0).permutation(np.append(np.geomspace(10, 1e8, 300), [0, 1e8]))
    picks = np.argsort(frequency)[[0, 90, 140, 185, 230, 270, 301]]
    singles = np.hstack([values(solve(part, frequency[[k]])) for k in picks])
    np.testing.assert_allclose(values(solve(part, frequency))[:, picks], singles, rtol=1e-3)


def test_a_sweep_of_litz_follows_a_core_that_relaxes_far_below_its_strands(rod):
    part = replace(rod, strands=40, strand_radius=rod.wire_radius / 8, core=Core(100, dispersion=(Term(1, 2e5),)))
    frequency, picks = np.geomspace(10, 1e8, 71), [0, 40, 50, 70]
    singles = np.hstack([values(solve(part, frequency[[k]])) for k in picks])
    np.testing.assert_allclose(values(solve(part, frequency))[:, picks], singles, rtol=2e-4)


@pytest.mark.parametrize(
    "frequency", [[0, 0, 0], [1e5, 1e5, 1e5, 1e5], [0, 1e-3, 1], [1e6, 1e6 + 1, 1e6 + 2], [1e7, 0]]
)
def test_odd_sets_of_frequencies(rod, frequency):
    singles = np.hstack([values(solve(rod, np.array([float(f)]))) for f in frequency])
    np.testing.assert_allclose(values(solve(rod, np.array(frequency, float))), singles, rtol=1e-3)


def test_the_result_depends_on_the_arguments_alone(thesis, rod):
    first = values(solve(thesis, np.array([1e5])))
    solve(rod, np.array([1e3]))
    assert (values(solve(thesis, np.array([1e5]))) == first).all()


def test_the_response_is_smooth_in_the_dimensions(thesis):
    radii = np.linspace(8.5e-3, 9e-3, 16)
    logs = np.log([values(solve(replace(thesis, coil_radius=r), np.array([1e5]))).ravel() for r in radii])
    assert np.abs(np.diff(logs, 3, axis=0)).max() < 2e-4


def lengths(low, high):
    return st.floats(np.log(low), np.log(high)).map(lambda x: 1e-3 * np.exp(x))


@given(
    st.integers(1, 9),
    lengths(0.05, 5),
    lengths(1, 100),
    lengths(0.02, 10),
    lengths(0.02, 10),
    st.just(0.0) | lengths(0.1, 100),
    st.floats(0, 5),
    st.floats(0, 8),
)
def test_any_design_is_passive_and_near_its_fine_solution(turns, wire, coil, gap, clearance, overhang, mu, decade):
    assume(coil - wire - clearance > 1e-5)
    part = Solenoid(
        turns=turns,
        wire_radius=wire,
        coil_radius=coil,
        turn_gap=gap,
        core_clearance=clearance,
        core_overhang=overhang,
        core=Core(10**mu * (1 - 0.01j)),
    )
    normal, fine = (solve(part, np.array([10**decade]), resolution=each) for each in ("normal", "fine"))
    assert 0 < normal.core_resistance.item() < normal.resistance.item()
    np.testing.assert_allclose(values(normal), values(fine), rtol=1e-3)
