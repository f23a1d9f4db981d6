"""The stray capacitance of a choke, from line charges."""

import math

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Choke
from emdesign.solvers.line_capacitance import ring_capacitance, with_dielectric
from emdesign.solvers.ring.analytic.cuts import legs

_MOST_HARMONICS = 1000  # it bounds the cost for a narrow winding, whose pitch would fit the ring more often


def choke_capacitance(choke: Choke) -> Array:
    """Maxwell's matrix of the `choke`'s turns and then its core, if it has one that conducts."""
    choke = choke.uncoated
    if choke.core is None or not choke.core.is_dielectric:
        return _of_conductors(choke, choke.core is not None)
    # Waves down to the length of one turn's slot.
    slots = choke.turns_per_layer * choke.windings / choke.sectors * 2 * math.pi / choke.winding_span
    harmonics = np.arange(1, min(slots + 2, _MOST_HARMONICS))
    waves = np.exp(1j * np.outer(choke.azimuths, harmonics))
    q = 2 * harmonics / (choke.inner_radius + choke.outer_radius)
    in_air, on_conductor = _of_conductors(choke, False), _of_conductors(choke, True)
    radius = math.sqrt(choke.core_area / math.pi)
    return with_dielectric(in_air, on_conductor, choke.core.permittivity, radius, choke.offset(), waves, q)


def _of_conductors(choke: Choke, with_core: bool) -> Array:
    """The mean over a turn's legs, whose spacing grows with their distance from the axis."""
    _, radii, lengths = legs(choke)
    turn_radius = lengths.sum() / (2 * math.pi)
    mean_path = math.pi * (choke.inner_radius + choke.outer_radius)
    perimeter = 2 * (choke.section.width + choke.section.height)
    surface = mean_path * perimeter if with_core else None
    bearings = np.exp(1j * choke.azimuths)
    cuts = [ring_capacitance(choke.conductor, r * bearings, choke.offsets, turn_radius, surface) for r in radii]
    return np.average(cuts, axis=0, weights=lengths)
