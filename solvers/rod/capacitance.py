"""A solenoid's stray capacitance, from line charges."""

import math

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Solenoid
from emdesign.solvers.line_capacitance import ring_capacitance, with_dielectric

_MOST_WAVES = 1000  # it bounds the cost for a rod that is far longer than its winding


def solenoid_capacitance(coil: Solenoid) -> Array:
    """Maxwell's matrix of the `coil`'s turns and then its rod, if it has one that conducts."""
    r, z = coil.centres.T
    rod = coil.core_radius
    surface = None if coil.core is None else 2 * math.pi * rod * (rod + coil.core_length)
    maxwell = ring_capacitance(coil.conductor, z, r - rod, r.mean(), surface)
    if coil.core is None or not coil.core.is_dielectric:
        return maxwell
    # The rod's end faces carry flux too, as a further half radius of its side would.
    length = coil.core_length + rod
    q = np.pi / length * np.arange(1, min(2 * length / coil.pitch, _MOST_WAVES) + 1)
    waves = np.cos(np.outer(z + length / 2, q))
    in_air = ring_capacitance(coil.conductor, z, r - rod, r.mean(), None)
    return with_dielectric(in_air, maxwell, coil.core.permittivity, rod, r.min() - rod, waves, q)
