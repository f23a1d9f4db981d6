"""The quick model of a layout, against Neumann's integral, NGSolve's table, fe2d and the laws of coupled circuits."""

import importlib
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.special import ellipe, ellipk

from emdesign.constants import MU0
from emdesign.errors import BuildError
from emdesign.geometries import Assembly, Choke, CoreSet, Pose, Region, Solenoid, Winding
from emdesign.geometries.board import current_loop, standing
from emdesign.geometries.catalogue import core_shape
from emdesign.geometries.solids import Rectangle, Revolved
from emdesign.geometries.turns import CoaxialTurns
from emdesign.geometries.wires import RoundWire
from emdesign.materials import COPPER, Core, core_from
from emdesign.solvers import registry
from emdesign.solvers.layout import interaction, interactions
from emdesign.solvers.layout.stored import stored_field

MM = 1e-3
DC = np.zeros(1)
BAND = np.array([1e3, 1e6, 1e8])
RING = {"inner_radius": 8 * MM, "outer_radius": 13 * MM, "height": 8 * MM, "wire_radius": 0.4 * MM}
CHOKE = Choke(**RING, turns=12, core_clearance=0.5 * MM, winding_span=2.6, core=core_from("N30")).assembly
ROD = Solenoid(
    turns=12, wire_radius=0.5 * MM, coil_radius=4 * MM, turn_gap=0.2 * MM, core_overhang=3 * MM, core=Core(200 - 50j)
).assembly
LOOP = current_loop(15 * MM, 8 * MM)
angles = st.floats(-math.pi, math.pi)


def quick(assembly, frequency=DC, plane=None):
    return interaction("quick", assembly, frequency, plane=plane)


def coil(turns, first, step=0j):
    """Of litz wire, in millimetres."""
    wire = RoundWire(0.4 * MM, strands=50, strand_radius=0.03 * MM)
    return Winding("coil", wire, (CoaxialTurns(turns, first * MM, step * MM),))


def region(material, *sides):
    box = Rectangle(*np.multiply(sides, MM).tolist())
    flux_area = math.pi * (box.inner + box.outer) * min(box.width, box.height)
    return Region(type(material).__name__, Revolved((box,)), material, flux_area)


def own_inductance(assembly, frequency):
    """(F, W, W), complex, of one part."""
    alone = Assembly.of(assembly.regions, assembly.windings, assembly.parts[0].shape)
    response = registry.solve(registry.default_model(alone), alone, frequency)
    return response.impedance / (2j * np.pi * frequency[:, None, None])


def rectangle(width, height, x, y, rotation):
    """Middles and steps of 400 pieces of a capacitor's loop: up at −x, across, down and back."""
    corners = np.array([[-0.5, 0], [-0.5, 1], [0.5, 1], [0.5, 0], [-0.5, 0]]) * [width, height]
    along, z = (np.interp(np.linspace(0, 4, 401), range(5), each) for each in corners.T)
    points = np.column_stack([x + along * math.cos(rotation), y + along * math.sin(rotation), z])
    return (points[1:] + points[:-1]) / 2, np.diff(points, axis=0)


def neumann(first, second):
    distances = np.linalg.norm(first[0][:, None] - second[0], axis=-1)
    return MU0 / (4 * math.pi) * (first[1] @ second[1].T / distances).sum()


@pytest.mark.parametrize("plane", [None, -0.5 * MM, -5 * MM])
@pytest.mark.parametrize(("x", "y", "rotation"), [(0, 1, 0), (4, 7, 0.3), (19.75, 0, 0), (3, 13, 1.5), (-40, 55, 2.2)])
def test_two_loops_match_neumanns_integral(x, y, rotation, plane):
    sizes = 22.5 * MM, 14 * MM
    found = quick(LOOP + current_loop(*sizes).placed(Pose.at(x * MM, y * MM, 0, rotation)), plane=plane)[0]
    first, second = rectangle(15 * MM, 8 * MM, 0, 0, 0), rectangle(*sizes, x * MM, y * MM, rotation)
    expected = np.array([[0, 1], [1, 0]]) * neumann(first, second)
    if plane:
        images = [(at * [1, 1, -1] + [0, 0, 2 * plane], steps * [-1, -1, 1]) for at, steps in (first, second)]
        expected += [[neumann(own, image) for image in images] for own in (first, second)]
    assert found == pytest.approx(expected, rel=3e-3)


@pytest.mark.parametrize("distance", [1, 5, 40])
def test_two_rings_match_maxwells_formula(distance):
    rings = Assembly.of([], [coil(1, 10)]) + Assembly.of([], [coil(1, 8 + 1j * distance)])
    m = 4 * 10 * 8 / (18**2 + distance**2)
    expected = MU0 * math.sqrt(80) * MM * ((2 - m) * ellipk(m) - 2 * ellipe(m)) / math.sqrt(m)
    assert quick(rings)[0, 0, 1] == pytest.approx(expected, rel=3e-3)


@pytest.fixture
def table(reference, monkeypatch):
    monkeypatch.syspath_prepend(reference.parent / "benchmarks")
    return importlib.import_module("layout_table")


@pytest.mark.parametrize(
    ("pair", "tolerance"),
    [("choke and loop", 0.01), ("rod and loop", 0.01), ("two chokes", 0.01), ("E core and loop", 0.03)],
)
def test_couplings_and_changes_match_ngsolve(table, pair, tolerance):
    rows = [row for row in table.rows() if row["pair"] == pair]
    assert len(rows) >= 3
    for row in rows:
        assembly, plane = table.layout(row)
        found, expected = table.results(assembly, quick(assembly, plane=plane)[0]), table.expected(row)
        assert found[:2] == pytest.approx(expected[:2], abs=tolerance * table.largest_coupling(row))
        assert found[2:] == pytest.approx(expected[2:], rel=0.05, abs=1e-10)


@pytest.mark.parametrize(
    ("regions", "winding"),
    [
        ([region(core_from("N30"), 0, 3, -8, 8)], coil(8, 4 - 3.5j, 1j)),
        ([region(Core(400), 0, 3, -8, 8), region(COPPER, 6, 6.5, -6, 6)], coil(8, 4 - 3.5j, 1j)),
        ([region(Core(2000), 0, 8, -2, -1), region(COPPER, 0, 9, -3, -2)], coil(3, 4, 1.3)),
    ],
    ids=["falling permeability", "shorted sleeve", "plate on metal"],
)
def test_a_ring_on_a_parts_axis_matches_fe2d_over_frequency(regions, winding):
    frequency = np.array([10, 1e3, 1e5, 1e8])
    part, ring = Assembly.of(regions, [winding]), Assembly.of([], [coil(1, 6 - 11j)])
    expected = own_inductance(Assembly.of(regions, [winding, *ring.windings]), frequency)[:, 0, 1]
    assert abs(expected[-1] - expected[0]) > 0.2 * abs(expected[0])
    assert quick(part + ring, frequency)[:, 0, 1] == pytest.approx(expected, abs=0.05 * abs(expected[0]))


def test_a_shorted_turn_in_a_closed_core_takes_its_field_away():
    pot = [
        Rectangle(*np.multiply(each, MM)) for each in ((0, 5, -4, 4), (9, 11, -4, 4), (0, 11, 4, 6), (0, 11, -6, -4))
    ]
    regions = [Region("pot", Revolved(tuple(pot)), Core(300)), region(COPPER, 7.5, 8.5, -3, 3)]
    winding, ring, frequency = coil(4, 6 - 1.5j, 1j), coil(1, 9 + 10j), np.array([1, 30, 1e3])
    expected = own_inductance(Assembly.of(regions, [winding, ring]), frequency)[:, 0, 1]
    found = quick(Assembly.of(regions, [winding]) + Assembly.of([], [ring]), frequency)[:, 0, 1]
    assert abs(expected[-1]) < 0.1 * abs(expected[0])
    assert found == pytest.approx(expected, abs=0.03 * abs(expected[0]))


@pytest.fixture(scope="module")
def own():
    """Of a choke, a rod and a loop, whose own is that of a rectangle of its wire (Grover), with 1 mΩ."""
    whole = np.zeros((len(BAND), 4, 4), complex)
    whole[:, :2, :2], whole[:, 2:3, 2:3] = own_inductance(CHOKE, BAND), own_inductance(ROD, BAND)
    whole[:, 3, 3] = 25e-9 - 1e-3j / (2 * np.pi * BAND)
    return whole


@given(st.lists(angles, min_size=3, max_size=3), st.floats(0, 5 * MM), st.sampled_from([None, -0.5 * MM]))
def test_the_whole_is_reciprocal_and_passive(own, turned, gap, plane):
    to_rod = (CHOKE.parts[0].extent.outer + ROD.parts[0].extent.outer + gap) * np.exp(1j * turned[0])
    to_loop = -1j * np.exp(1j * turned[0]) * (CHOKE.parts[0].extent.outer + 0.4 * MM + gap)
    parts = [
        standing(CHOKE).placed(Pose.at(rotation=turned[1])),
        standing(ROD).placed(Pose.at(to_rod.real, to_rod.imag, rotation=turned[2])),
        LOOP.placed(Pose.at(to_loop.real, to_loop.imag, rotation=turned[0])),
    ]
    found = quick(parts[0] + parts[1] + parts[2], BAND, plane)
    backwards = quick(parts[2] + parts[1] + parts[0], BAND, plane)[:, [2, 3, 1, 0]][:, :, [2, 3, 1, 0]]
    assert backwards == pytest.approx(found.mT, abs=1e-9 * abs(found).max())
    assert np.linalg.eigvalsh(-(own + found).imag).min() > 0
    assert np.linalg.eigvalsh((own + found)[0].real).min() > 0


@given(st.lists(angles, min_size=6, max_size=6))
def test_moving_everything_together_changes_nothing(numbers):
    assembly = CHOKE + ROD.placed(Pose.at(25 * MM, 5 * MM, upright=True)) + LOOP.placed(Pose.at(0, 20 * MM))
    rows = tuple(map(tuple, Rotation.from_euler("xyz", numbers[:3]).as_matrix()))
    before = quick(assembly)
    assert quick(assembly.placed(Pose(tuple(numbers[3:]), rows))) == pytest.approx(before, abs=1e-8 * abs(before).max())


@given(angles, angles)
def test_far_apart_parts_couple_as_dipoles(bearing, rotation):
    def at(distance):
        pose = Pose.at(distance * math.cos(bearing), distance * math.sin(bearing), rotation=rotation, upright=True)
        return quick(CHOKE + ROD.placed(pose))[0, :2, 2].real * distance**3

    # In differential mode the choke is a dipole along y, and the rod is one along its axis.
    def law(bearing, rotation):
        direction, axis = np.exp(1j * bearing), -1j * np.exp(1j * rotation)
        return 3 * direction.imag * (direction * axis.conjugate()).real - axis.imag

    side_by_side = quick(CHOKE + ROD.placed(Pose.at(3.0, upright=True)))[0, :2, 2].real @ [1, -1] * 27 / law(0, 0)
    for distance in (1.0, 10.0):
        assert at(distance) @ [1, -1] == pytest.approx(
            side_by_side * law(bearing, rotation), abs=2e-3 * abs(side_by_side)
        )


@pytest.mark.parametrize("mu_r", [30, 1e5])
def test_a_chokes_symmetry_converts_no_modes_however_high_its_permeability(mu_r):
    choke = Choke(**RING, turns=11, core_clearance=0.5 * MM, winding_span=2.6, core=Core(mu_r)).assembly
    found = quick(standing(choke) + LOOP.placed(Pose.at(0, 17 * MM)), plane=-MM)[0].real
    common, differential = np.array([[1, 1, 0], [1, -1, 0]]) @ found
    assert abs(common[2]) < 1e-7 * abs(differential[2])
    assert abs(common @ [1, -1, 0]) < 1e-7 * abs(differential @ [1, -1, 0])


def test_a_fully_wound_ring_has_no_field_outside():
    def coupling(span):
        ring = Choke(**RING, turns=23, windings=1, core_clearance=0.5 * MM, winding_span=span, core=Core(1e4)).assembly
        return abs(quick(ring + LOOP.placed(Pose.at(5 * MM, 20 * MM)))[0, 0, 1])

    assert coupling(2 * math.pi) < 1e-3 * coupling(math.pi)


def test_a_batch_gives_each_placement_and_solves_no_field_again():
    placements = [
        standing(CHOKE, axis).placed(Pose.at(z=z)) + standing(ROD).placed(Pose.at(30 * MM, y))
        for axis, y, z in (("vertical", 0, 0), ("horizontal", 0, 0), ("vertical", 9 * MM, 0), ("vertical", 0, MM))
    ]
    poses = [[part.pose for part in each.parts] for each in placements]
    centres, frames = ([[getattr(pose, key) for pose in each] for each in poses] for key in ("centre", "frame"))
    batch = interactions(placements[0].parts, centres, frames, BAND, plane=-MM)
    solved = stored_field.cache_info().misses
    assert batch == pytest.approx(np.array([quick(each, BAND, -MM) for each in placements]), rel=1e-6, abs=1e-16)
    assert stored_field.cache_info().misses == solved


def test_parts_that_overlap_still_give_numbers_for_a_search():
    assert np.isfinite(quick(CHOKE + ROD + LOOP + LOOP, BAND, -MM)).all()


@pytest.mark.parametrize("name", ["EP 13", "RM 8", "P 28/23"])
def test_a_gap_in_the_centre_leg_keeps_the_field_within_a_core_set(name):
    """It takes nearly all the ampere-turns, and leaves few for the outer legs."""

    def moment(gap):
        wound = CoreSet.of(shape=core_shape(name), core=Core(2000), turns=4, wire_radius=0.2 * MM, gap=gap)
        far = Assembly.of([], [coil(1, 10 + 500j)])
        return interaction("quick", wound.assembly + far, DC, resolution="coarse")[0, 0, 1].real

    assert abs(moment(0.5 * MM)) < 0.2 * moment(0.0)


def test_a_part_that_is_too_flat_is_refused():
    with pytest.raises(BuildError, match="34 times as wide"):
        quick(Assembly.of([region(Core(100), 0, 100, -1, -0.5)], [coil(1, 50)]) + LOOP)
