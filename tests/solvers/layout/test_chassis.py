"""Capacitance to the chassis, against NGSolve (benchmarks/layout_capacitance.py) and closed forms."""

import math

import numpy as np
import pytest

from emdesign.constants import EPSILON0
from emdesign.errors import BuildError
from emdesign.geometries import Assembly, Choke, CoreSet, Pose, Solenoid, Winding
from emdesign.geometries.board import standing
from emdesign.geometries.core_shape import CoreShape
from emdesign.geometries.turns import CoaxialTurns
from emdesign.geometries.wires import RectangularWire, RoundWire
from emdesign.materials import Core
from emdesign.solvers import registry
from emdesign.solvers.layout import capacitance_to_plane

MM = 1e-3


def in_metres(**lengths):
    return {name: length * MM for name, length in lengths.items()}


CHOKE = Choke(
    **in_metres(inner_radius=8, outer_radius=13, height=8, wire_radius=0.5, core_clearance=0.4),
    turns=8,
    winding_span=math.radians(140),
    core=Core(2000),
)
ENAMELLED = Solenoid(
    **in_metres(wire_radius=0.6, coil_radius=4, turn_gap=0.3, core_overhang=2, enamel=0.1),
    turns=6,
    core=Core(600, permittivity=12),
)
TWO_LAYERS = Solenoid(**in_metres(wire_radius=0.5, coil_radius=6, turn_gap=0.3), turns=12, layers=2, core=None)
E_25 = CoreSet(
    **in_metres(wire_radius=0.6, turn_gap=0.4, layer_gap=0.4, core_clearance=1),
    shape=CoreShape(family="E", **in_metres(A=25, B=12.5, C=7.2, D=8.95, E=17.9, F=7.2)),
    core=Core(2000),
    turns=8,
)


def ring(wire, count=1, first=50 * MM, step=0j):
    return Assembly.of([], [Winding("ring", wire, (CoaxialTurns(count, first, step),))])


@pytest.mark.parametrize(
    ("design", "axis", "gap", "picofarads"),
    [
        (CHOKE, "vertical", 1.6, 2.0647),
        (CHOKE, "horizontal", 1.6, 1.1751),
        (ENAMELLED, "horizontal", 1.6, 1.1338),
        (TWO_LAYERS, "vertical", 2, 1.8204),
        (E_25, "horizontal", 1.6, 2.8312),
    ],
)
def test_each_winding_matches_ngsolve(design, axis, gap, picofarads):
    added = capacitance_to_plane(standing(design.assembly, axis), -gap * MM)
    assert added.sum(axis=1).reshape(-1, 2).sum(axis=1) == pytest.approx(picofarads * 1e-12, rel=0.03)
    assert added == pytest.approx(added.T) and np.linalg.eigvalsh(added).min() > -1e-25


def test_the_outer_layers_end_has_the_larger_share_as_in_ngsolve():
    to_earth = capacitance_to_plane(standing(TWO_LAYERS.assembly), -2 * MM).sum(axis=1)
    assert to_earth[0] / to_earth.sum() == pytest.approx(0.393, rel=0.02)


def test_a_lying_choke_is_balanced():
    to_earth = capacitance_to_plane(standing(CHOKE.assembly), -1.6 * MM).sum(axis=1)
    assert to_earth == pytest.approx(to_earth.mean(), rel=1e-6)


@pytest.mark.parametrize("height", [0.8, 1.5, 3])
def test_a_large_ring_is_a_wire_above_a_plane(height):
    expected = 2 * math.pi * 0.05 * 2 * math.pi * EPSILON0 / math.acosh(height / 0.5)
    assert capacitance_to_plane(ring(RoundWire(0.5 * MM)), -height * MM).sum() == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(
    "assembly",
    [
        ring(RectangularWire(0.1 * MM, 12 * MM), 10, 6 * MM, 0.15 * MM),
        ring(RectangularWire(4 * MM, MM), 8, 8 * MM, 1.1j * MM),
        ring(RectangularWire(2 * MM, 0.1 * MM), 4, 8 * MM, 3 * MM),
    ],
    ids=["foil", "on edge", "planar"],
)
def test_flat_wire_far_from_the_plane_has_the_capacitance_to_infinity_of_fe2d(assembly):
    expected = registry.solve("fe2d", assembly, np.zeros(1)).capacitance().sum()
    assert capacitance_to_plane(assembly, -10.0).sum() == pytest.approx(expected, rel=0.03)


def test_heights_that_vary_are_interpolated():
    lying = standing(TWO_LAYERS.assembly, "horizontal").placed(Pose.at(5 * MM, 0, 0.7 * MM, rotation=1))
    solved = capacitance_to_plane(lying, -2 * MM)
    assert capacitance_to_plane(lying, -2 * MM, varying=True) == pytest.approx(solved, rel=0.01)


def test_a_part_that_touches_the_plane_is_refused():
    with pytest.raises(BuildError, match="above the chassis"):
        capacitance_to_plane(standing(CHOKE.assembly), 0.0)
