import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from emdesign.constants import MU0
from emdesign.errors import BuildError
from emdesign.geometries import Solenoid
from emdesign.materials import Conductor, Core
from emdesign.materials.dispersion import Term
from emdesign.materials.saturation import SaturationCurve
from emdesign.numerics import gauss
from emdesign.solvers import registry
from emdesign.solvers.filaments import magnetic_field
from emdesign.solvers.rod.fe3d.coil import Coil
from emdesign.solvers.rod.fe3d.harmonics import Harmonics
from emdesign.solvers.rod.fe3d.source import RodSource
from emdesign.solvers.rod.fe3d.wavenumbers import WavenumberSplit

solve = partial(registry.solve, "fe3d")
solve_2d = partial(registry.solve, "fe2d")

DC = np.zeros(1)


def coil(wire, radius, turns, gap, clearance, overhang, mu_r, conductivity=58e6, winding="rings", **more):
    return Solenoid(
        wire_radius=wire * 1e-3,
        coil_radius=radius * 1e-3,
        turns=turns,
        turn_gap=gap * 1e-3,
        core_clearance=clearance * 1e-3,
        core_overhang=overhang * 1e-3,
        core=Core(mu_r) if mu_r > 1 else None,
        wire=Conductor(conductivity),
        winding=winding,
        **more,
    )


@pytest.mark.parametrize(
    ("design", "frequency", "resistance", "inductance"),
    [
        ((3, 8.87, 10, 0.1, 0.5, 1, 5000, 59.6e6), 1e5, 0.0951632, 2.54801e-6),
        ((2.99, 7.23, 10, 0.1, 0.5, 1, 5000, 59.6e6), 50, 0.00027125, 3.31426e-6),
        ((1.45, 9.78, 10, 0.1, 0.5, 1, 5000, 59.6e6), 1e8, 5.84754, 3.46144e-6),
        ((0.5, 5, 20, 0.2, 0.5, 8, 125), 1e5, 0.211369, 14.6439e-6),
        ((0.8, 12, 7, 1, 0.5, 1, 1, 59.6e6), 13.56e6, 0.166057, 0.861525e-6),
    ],
)
def test_rings_match_ngsolve(design, frequency, resistance, inductance):
    """Axisymmetric, with meshed wires, at two resolutions that agree to 0.002 %."""
    response = solve(coil(*design), np.array([frequency]))
    assert response.resistance.item() == pytest.approx(resistance, rel=0.015)
    assert response.inductance.item() == pytest.approx(inductance, rel=0.005)


@pytest.mark.parametrize("more", [{"layers": 3}, {"strands": 40, "strand_radius": 0.06e-3}])
def test_layers_and_litz_match_the_axisymmetric_model(more):
    solenoid, frequency = coil(0.5, 5, 14, 0.2, 0.5, 3, 200, **more), np.array([3e5, 0])
    ours, theirs = solve(solenoid, frequency), solve_2d(solenoid, frequency)
    assert ours.resistance == pytest.approx(theirs.resistance, rel=0.015)
    assert ours.inductance == pytest.approx(theirs.inductance, rel=0.005)
    assert abs(ours.section_flux_density).max() == pytest.approx(abs(theirs.section_flux_density).max(), rel=0.02)
    assert ours.capacitance() == pytest.approx(theirs.capacitance(), abs=0, rel=1e-6)


def test_narrow_gaps_at_a_thin_skin_match_the_axisymmetric_model():
    solenoid, frequency = coil(0.5, 20, 40, 0.02, 0.2, 5, 1), np.array([1e8])
    expected = solve_2d(solenoid, frequency, resolution="fine").resistance
    assert solve(solenoid, frequency).resistance == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize(
    ("solenoid", "frequency"),
    [
        (coil(3, 10, 4, 0.02, 0.02, 1, 2000), 1e8),
        (coil(3, 10, 4, 0.001, 0.001, 1, 2000), 1e8),
        (coil(5, 20, 8, 0.02, 0.5, 0, 1), 1e8),
        (coil(3, 10, 6, 0.005, 0.5, 0, 1, layers=2), 3e7),
        (coil(3, 3.2, 2, 1, 0.1, 0, 1), 1e8),
    ],
    ids=["on a rod", "gaps of 1 µm", "thickest wire", "two layers", "narrow bore"],
)
def test_thick_rings_that_nearly_touch_match_the_axisymmetric_model(solenoid, frequency):
    ours, theirs = solve(solenoid, np.array([frequency])), solve_2d(solenoid, np.array([frequency]), resolution="fine")
    assert ours.resistance == pytest.approx(theirs.resistance, rel=0.015)
    assert ours.inductance == pytest.approx(theirs.inductance, rel=0.005)


def test_too_many_thick_rings_are_refused_with_the_cause():
    with pytest.raises(BuildError, match=r"crowds into gaps of 0.02 mm .* Use fe2d"):
        solve(coil(3, 30, 150, 0.02, 0.5, 0, 1), np.array([1e8]))


@pytest.mark.parametrize("gap", [0.3, 3, 10])
def test_helix_in_air_matches_a_plain_neumann_sum(gap):
    """Over the whole closed wire, with the distance softened by the section's geometric mean distance."""
    solenoid = coil(0.1, 4, 3, gap, 0.5, 0, 1, winding="helix")
    corners = Coil(solenoid, 2).paths(360)[0]
    corners = np.vstack([corners, corners[0]])
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))]
    points = np.column_stack([np.interp(np.linspace(0, along[-1], 2500), along, axis) for axis in corners.T])
    middles, steps = (points[1:] + points[:-1]) / 2, np.diff(points, axis=0)
    squared = sum((axis[:, None] - axis) ** 2 for axis in middles.T) + 0.1e-3**2 * math.exp(-0.5)
    response = solve(solenoid, DC)
    assert response.inductance.item() == pytest.approx(1e-7 * (steps @ steps.T / np.sqrt(squared)).sum(), rel=0.003)
    assert response.resistance.item() == pytest.approx(along[-1] / (58e6 * solenoid.conductor.metal_area), rel=0.001)


def test_potential_of_a_helix_and_its_leads_gives_biot_and_savarts_field():
    solenoid = coil(0.1, 6, 3, 4, 2.9, 2, 100, winding="helix")
    angles, heights = np.linspace(0, 6, 9), np.linspace(-7e-3, 7e-3, 9)
    wire, harmonics = Coil(solenoid, 2), Harmonics(14)
    source = RodSource(
        WavenumberSplit(wire, cutoff=5e3), harmonics, np.array([3e-3]), np.r_[heights - 1e-5, heights + 1e-5]
    )
    below, above = source.potential(wire.direct, 1).reshape(2, 9, -1)
    points = np.column_stack([3e-3 * np.cos(angles), 3e-3 * np.sin(angles), heights])
    field = magnetic_field(wire.paths(360), np.ones(1), points)
    axial = np.vecdot(above - below, harmonics.at(angles)) / 2e-5
    assert axial == pytest.approx(field[:, 2], abs=0.5)  # of up to 200 A/m
    sideways = np.vecdot(above, harmonics.at(angles + 1e-3) - harmonics.at(angles - 1e-3)) / 6e-6
    assert sideways == pytest.approx(field[:, 1] * np.cos(angles) - field[:, 0] * np.sin(angles), abs=0.5)

    rng = np.random.default_rng(0)
    charges, amplitudes = rng.normal(size=(18, 1, 29)), rng.normal(size=wire.direct.shape)
    expected = (charges * source.potential(amplitudes, 0)).sum()
    assert (source.transposed(charges) * amplitudes).sum() == pytest.approx(expected)


def test_weak_rod_adds_the_energy_of_the_helixs_own_field():
    """To first order in χ, ΔL = μ0·χ·∫H² over the rod. A steep helix has much of that in its harmonics."""
    solenoid = coil(0.05, 4, 2, 9, 1.5, 2, 1.01, winding="helix")
    added = solve(solenoid, DC).inductance - solve(replace(solenoid, core=None), DC).inductance
    (r, dr), (z, dz) = gauss(8), gauss(40)
    r, z, angle = np.meshgrid(solenoid.core_radius * r, solenoid.core_length * (z - 0.5), np.arange(16) * math.pi / 8)
    points = np.stack([r * np.cos(angle), r * np.sin(angle), z], axis=-1).reshape(-1, 3)
    field = magnetic_field(Coil(solenoid, 2).paths(200), np.ones(1), points)
    mean_square = np.average(np.vecdot(field, field), weights=(r * np.outer(dz, dr)[..., None]).ravel())
    assert added.item() == pytest.approx(MU0 * 0.01 * solenoid.core_volume * mean_square, rel=0.005)


@pytest.fixture(scope="module")
def helix_on_a_rod():
    return solve(coil(0.2, 4, 3, 4, 0.5, 2, 200, winding="helix"), DC)


@pytest.mark.parametrize(("centre", "radius"), [((0, 0, 0), 0.012), ((0.002, 0, 0.004), 0.015), ((0, 0, 0), 1.0)])
def test_no_flux_leaves_a_sphere_round_the_rod(helix_on_a_rod, centre, radius):
    (height, weights), angles = gauss(24), np.arange(24) * math.pi / 12
    z, angle = np.meshgrid(2 * height - 1, angles)
    normals = np.stack([np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z], axis=-1)
    field = helix_on_a_rod.field_at(np.ones(1), centre + radius * normals.reshape(-1, 3))
    outwards = np.vecdot(normals, field.reshape(normals.shape)).real * weights
    assert abs(outwards.sum()) < 0.01 * abs(outwards).sum()


def test_far_field_falls_as_a_dipoles(helix_on_a_rod):
    distances = np.array([0.1, 0.14, 0.2, 5])
    field = helix_on_a_rod.field_at(np.ones(1), np.outer(distances, [0, 0, 1]))[:, 2].real * distances**3
    assert field == pytest.approx(field[-1], rel=0.025)


def test_field_mesh_fills_the_rod_and_carries_its_flux(helix_on_a_rod):
    mesh = helix_on_a_rod.field_mesh(np.array([2.0]))
    corners = mesh.points[mesh.cells]
    volumes = np.linalg.det(np.diff(corners, axis=1)) / 6
    assert (volumes > 0).all()
    x, y, z = corners.mean(axis=1).T
    inside = (np.hypot(x, y) < 3.26e-3) & (abs(z) < 8.6e-3)
    assert volumes[inside].sum() == pytest.approx(math.pi * 3.3e-3**2 * 17.2e-3, rel=0.04)
    middle = inside & (abs(z) < 1e-3)
    axial = mesh.values["flux_density"][mesh.cells[middle], 2].real.mean(axis=1)
    expected = 2 * abs(helix_on_a_rod.section_flux_density).max()
    assert np.average(axial, weights=volumes[middle]) == pytest.approx(expected, rel=0.03)


def test_tight_helix_is_close_to_rings():
    solenoid, frequency = coil(0.2, 8, 30, 0.05, 0.5, 3, 500), np.array([1e6])
    wound, rings = solve(replace(solenoid, winding="helix"), frequency), solve_2d(solenoid, frequency)
    assert wound.inductance == pytest.approx(rings.inductance, rel=0.005)
    assert wound.resistance == pytest.approx(rings.resistance, rel=0.02)


def test_steep_helix_does_not_depend_on_where_the_waves_are_split():
    solenoid = coil(0.1, 4, 3, 6, 0.05, 3, 500, winding="helix")
    coarse, normal = (solve(solenoid, np.array([1e6]), resolution=each) for each in ("coarse", "normal"))
    assert coarse.inductance == pytest.approx(normal.inductance, rel=0.01)


def test_sweep_is_passive_and_its_core_loss_is_the_fields():
    solenoid = replace(coil(0.5, 5, 6, 0.2, 0.5, 3, 1), core=Core(100, dispersion=(Term(1, 2e5),)))
    frequency = np.r_[2e6, 0, np.geomspace(10, 1e8, 60)]
    ours, theirs = solve(solenoid, frequency, resolution="coarse"), solve_2d(solenoid, frequency)
    assert (ours.resistance > ours.core_resistance).all()
    assert (ours.core_resistance >= 0).all()
    assert ours.resistance == pytest.approx(theirs.resistance, rel=0.03)
    assert ours.inductance == pytest.approx(theirs.inductance, rel=0.01)
    ((volumes, flux_density),) = ours.core_field(np.ones(1))
    reluctivity = 1 / (MU0 * solenoid.core.permeability(frequency[0]))
    dissipated = 2 * math.pi * frequency[0] * reluctivity.imag * volumes @ flux_density**2
    assert dissipated == pytest.approx(ours.core_resistance[0].item(), rel=0.03)


def test_saturating_rod_matches_the_axisymmetric_model():
    current = 25  # where less than a third of the inductance is left
    solenoid = replace(coil(0.5, 4, 20, 0.2, 0.5, 4, 1), core=Core(800, magnetisation=SaturationCurve(800, 0.4)))
    ours = solve(solenoid, DC, bias=np.array([current]))
    theirs = solve_2d(solenoid, DC, resolution="fine", bias=np.array([current]))
    assert ours.inductance == pytest.approx(theirs.inductance, rel=0.01)
    assert ours.bias_flux_density.max() == pytest.approx(theirs.bias_flux_density.max(), rel=0.01)


@pytest.mark.parametrize(
    ("solenoid", "message"),
    [
        (coil(0.5, 5, 20, 0.2, 0.5, 8, 125, winding="helix", layers=2), 'winding = "rings"'),
        (coil(0.5, 5, 500, 0.2, 0.5, 8, 1), "limit of 400"),
        (coil(0.1, 1, 200, 10, 0.5, 8, 125), "so slender a core"),
    ],
)
def test_limits_are_refused(solenoid, message):
    with pytest.raises(BuildError, match=message):
        solve(solenoid, DC)
