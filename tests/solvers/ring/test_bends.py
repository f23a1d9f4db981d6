"""The loss in a sharp bend, against a thick ring in finite elements."""

import numpy as np
from pytest import approx

from emdesign.constants import MU0
from emdesign.geometries import Solenoid
from emdesign.solvers import registry, wire
from emdesign.solvers.ring import bends


def test_a_ring_twice_as_wide_as_its_wire_has_the_fields_resistance():
    a, d, frequency = 0.5e-3, 1e-3, np.array([1e3, 1e5, 1e7])
    ring = Solenoid(turns=1, wire_radius=a, coil_radius=d, turn_gap=a, core=None, winding="rings")
    round_wire = ring.conductor
    field = (np.log(8 * d / a) - 3 / 4) / (4 * np.pi * d) + bends.FIELD_SHIFT / d
    in_field = (
        MU0
        * wire.polarisability(round_wire, frequency)
        * field
        * (field + 2 * bends.slope_field(round_wire, frequency) / d)
    )
    added = -2 * np.pi * frequency * (in_field + bends.own_inductance(round_wire, frequency) / d**2).imag
    shorter_way = (a / d) ** 2 / 4 * wire.dc_resistance(round_wire)
    per_metre = wire.internal_impedance(round_wire, frequency)[0] + added - shorter_way
    assert 2 * np.pi * d * per_metre == approx(registry.solve("fe2d", ring, frequency).resistance.ravel(), rel=0.02)
