import numpy as np
import pytest
from pytest import approx

from emdesign.constants import MU0
from emdesign.errors import BuildError
from emdesign.materials import Core
from emdesign.solvers.filaments import incidence
from emdesign.solvers.ring.fe25d import grid
from emdesign.solvers.ring.fe25d.choke import solve
from emdesign.solvers.ring.fe25d.fields import HarmonicField
from emdesign.solvers.ring.fe25d.magnetisation import MagnetisationModes
from emdesign.solvers.ring.fe25d.wire_field import wire_stations
from emdesign.solvers.ring.winding_eddy import WindingEddy

DC = np.zeros(1)
OPPOSED = np.array([1.0, -1.0])

# Third-order edge elements in NGSolve, good to 0.3 %: the design, common-mode inductance and leakage inductance.
EDGE_ELEMENTS = [
    ((18, 30, 15, 9, 2, 0.5, 150, 5000), 620.751e-6, 7.46856e-6),
    ((7, 13.5, 11, 7, 0.5, 0.3, 120, 60), 4.36533e-6, 2.80772e-6),
    ((8, 14, 7, 1, 1.5, 0.1, 40, 20), 24.8408e-9, 67.4101e-9),
    ((10, 16, 9, 3, 0.3, 0.05, 50, 2000), 15.3195e-6, 0.986779e-6),
    ((6, 16, 6, 3, 1.2, 0.2, 160, 3), 50.1303e-9, 154.513e-9),
    ((30, 36, 25, 4, 1, 3, 70, 100_000), 1458.77e-6, 3.21206e-6),
]


class Relaxing(Core):
    def permeability(self, frequency):
        return 1 + (self.mu_r - 1) / (1 + 1j * frequency / 1e6)


@pytest.mark.parametrize(("design", "common", "leakage"), EDGE_ELEMENTS)
def test_both_inductances_agree_with_edge_elements(ring, design, common, leakage):
    inductance = solve(ring(*design), DC).inductance[0]
    assert inductance.sum() / 4 == approx(common, rel=2e-3)
    assert OPPOSED @ inductance @ OPPOSED == approx(leakage, rel=4e-3)


def test_the_error_falls_as_the_corner_singularity_allows(ring, monkeypatch):
    """The field at a right-angled corner of iron goes as r^(−1/3), so the energy's error as the first cell^(4/3)."""
    leakages = []
    for first_cell in 1 / 2.0 ** np.arange(1, 6):
        monkeypatch.setitem(grid.RESOLUTIONS, "fine", grid.GridFineness(first_cell, 1.5, 40, 4, 1.5, 5))
        inductance = solve(ring(8, 14, 7, 3, 0.5, 0.5, 90, 1e4), DC, resolution="fine").inductance[0]
        leakages.append(OPPOSED @ inductance @ OPPOSED)
    steps = abs(np.diff(leakages))
    assert np.log2(steps[0] / steps[-1]) / 3 == approx(4 / 3, abs=0.2)


def test_resolutions_close_in(ring):
    choke = ring(10, 16, 9, 3, 0.3, 0.05, 50, 2000)
    coarse, normal, fine = (
        solve(choke, DC, resolution=each).inductance[0] @ OPPOSED @ OPPOSED for each in ("coarse", "normal", "fine")
    )
    assert abs(normal - fine) < abs(coarse - fine) / 3 < 1e-3 * fine


def test_random_chokes_are_reciprocal_and_passive(random_rings):
    for choke in random_rings(60, seed=1, most_turns=40):
        response = solve(choke, np.array([0, 1e4, 1e6, 1e8]))
        for matrix in (response.resistance, response.inductance, response.resistance - response.core_resistance):
            assert matrix == approx(matrix.mT, rel=1e-9, abs=1e-12 * abs(matrix).max())
            assert np.linalg.eigvalsh(matrix).min() > 0
        assert np.linalg.eigvalsh(response.core_resistance).min() >= -1e-12 * abs(response.core_resistance).max()


def test_equal_windings_are_equal_at_high_frequency(ring):
    impedance = solve(ring(18, 30, 15, 9, 2, 0.5, 150, 50), np.array([1e6])).impedance[0]
    assert impedance[0, 0].real == approx(impedance[1, 1].real, rel=1e-5)


def test_a_sweep_equals_its_single_frequencies(ring):
    choke, frequency = ring(8, 14, 7, 6, 0.5, 0.2, 120, Relaxing(2000)), np.array([3e7, 0, 1e5, 2e6])
    sweep = solve(choke, frequency)
    for k in range(len(frequency)):
        single = solve(choke, frequency[k : k + 1])
        assert sweep.impedance[k] == approx(single.impedance[0], rel=1e-9)
        assert sweep.section_flux_density[k] == approx(single.section_flux_density[0], rel=1e-9)


@pytest.mark.parametrize("others", [{"windings": 3}, {"arrangement": "bifilar"}, {"layers": 2}])
def test_turns_add_up_to_windings(ring, others):
    choke = ring(9, 14, 7, 7, 0.3, 0.2, 100, 300, **others)
    response, windings = solve(choke, DC), incidence(choke.turn_winding)
    assert windings.T @ response.turn_inductance() @ windings == approx(response.inductance[0], rel=1e-9)


def test_a_dense_toroid_has_the_inductance_of_a_current_sheet(ring):
    """The sheet lies on the core. Thin, close turns add a share that is small beside a permeability of 1000."""
    choke = ring(20, 30, 10, 100, 0.05, 0.02, 360, 1000, windings=1)
    response = solve(choke, DC)
    flux = 1000 * MU0 * 100 * choke.height * np.log(1.5) / (2 * np.pi)
    assert response.inductance[0, 0, 0] == approx(100 * flux, rel=1e-3)
    assert abs(response.section_flux_density) == approx(flux / choke.core_area, rel=1e-3)


@pytest.mark.parametrize("currents", [np.array([1.0, 1.0]), OPPOSED])
def test_core_loss_by_impedance_equals_loss_by_field(ring, currents):
    mu = 200 - 80j
    response = solve(ring(8, 14, 7, 6, 0.5, 0.5, 120, mu), np.array([1e5]))
    ((volumes, flux_density),) = response.core_field(currents)
    by_field = 2 * np.pi * 1e5 * (1 / mu).imag / MU0 * volumes @ flux_density**2
    assert by_field == approx(currents @ response.core_resistance[0] @ currents, rel=0.02)


@pytest.mark.parametrize("mu", [None, 8, 3000])
def test_the_field_over_a_section_gives_its_flux(ring, mu):
    choke = ring(8, 14, 7, 4, 0.5, 0.5, 100, mu, layers=2)
    response = solve(choke, DC)
    nodes, weights = np.polynomial.legendre.leggauss(16)
    r, z = (each.ravel() for each in np.meshgrid(11e-3 + 3e-3 * nodes, 3.5e-3 * nodes))
    mean = np.outer(weights, weights).ravel() / 4 @ response.field_at(OPPOSED, np.column_stack([r, 0 * r, z]))
    assert mean[1] == approx(response.section_flux_density[0, 0] @ OPPOSED, rel=5e-3)


def test_the_field_obeys_the_interface_conditions_and_is_continuous_far_away(ring):
    field_at = solve(ring(8, 14, 7, 4, 0.5, 1, 100, 10), DC, resolution="fine").field_at
    inside, outside = field_at(OPPOSED, np.array([[7e-3, 8e-3, 3.5e-3 + side * 1e-9] for side in (-1, 1)])).real
    assert inside / [10, 10, 1] == approx(outside, abs=0.01 * np.linalg.norm(outside))
    edge = 2 * np.hypot(14e-3, 3.5e-3) * np.array([0.48, 0.64, -0.6])
    near, far = field_at(OPPOSED, np.outer([1 - 1e-6, 1 + 1e-6], edge)).real
    assert near == approx(far, abs=0.01 * np.linalg.norm(far))


def test_the_field_on_the_axis_is_that_of_the_tetrahedra(ring):
    from emdesign.solvers import registry

    choke, axis = ring(18, 30, 15, 9, 2, 0.5, 150, 5000), np.array([[0, 0, 0], [1e-4, 1e-4, 0], [0, 0, 0.01]])
    expected = registry.solve("fe3d", choke, DC).field_at(OPPOSED, axis).real
    assert solve(choke, DC).field_at(OPPOSED, axis).real == approx(expected, abs=0.05 * abs(expected).max())


def test_a_tall_choke_has_the_winding_loss_of_its_planar_cut(ring):
    choke, frequency = ring(8, 11, 2000, 8, 0.6, 0.3, 120, 1e5), np.array([1e6])
    assert solve(choke, frequency).resistance == approx(WindingEddy(choke, frequency).resistance, rel=0.02)


def test_the_field_across_a_wire_is_the_mean_round_it(ring):
    choke = ring(8, 14, 7, 4, 0.2, 0.5, 60, 500)
    field = HarmonicField(choke, MagnetisationModes(choke, grid.RESOLUTIONS["fine"]), 500)
    cos, sin = np.cos(choke.azimuths[0]), np.sin(choke.azimuths[0])
    around, up = np.array([[-sin, cos, 0], [0, 0, 1]])
    bearings = 2 * np.pi * np.arange(8)[:, None] / 8
    middle_of_top = np.array([11e-3 * cos, 11e-3 * sin, 4.2e-3])
    mean = field.at(OPPOSED, middle_of_top + 0.21e-3 * (np.cos(bearings) * around + np.sin(bearings) * up)).mean(0)
    assert wire_stations(field).field[1, 1, 0] @ OPPOSED == approx(mean @ (up + 1j * around) / MU0, rel=0.01)


def test_the_sampled_mesh_fills_its_cylinder(ring):
    choke = ring(8, 14, 7, 1, 0.5, 0.5, 60, 500)
    mesh = solve(choke, DC).field_mesh(OPPOSED)
    corners = mesh.points[mesh.cells]
    volumes = np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6
    radius, height = choke.envelope
    assert volumes.min() > 0 and np.isfinite(mesh.values["flux_density"]).all()
    assert volumes.sum() == approx(np.pi * (1.5 * radius) ** 2 * (height + radius), rel=0.01)


def test_a_ring_too_slender_for_the_harmonics_is_refused(ring):
    with pytest.raises(BuildError, match="must each be at least"):
        solve(ring(800, 1000, 10, 5, 0.01, 0.01, 90, 100), DC)
