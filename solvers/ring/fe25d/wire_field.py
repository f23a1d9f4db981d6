"""The 3D field across each wire, at nine stations on the upper half of every turn.

Each leg has two Gauss points and its bend, and the top three Gauss points. Shapes: W windings, T turns, n stations.
"""

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Choke
from emdesign.solvers.cylindrical import cartesian
from emdesign.solvers.filaments import SELF_DISTANCE, incidence, magnetic_field
from emdesign.solvers.ring.fe25d.fields import HarmonicField
from emdesign.solvers.ring.in_air import distinct_angles, layer_outlines, revolved
from emdesign.solvers.ring.stations import Stations

_CUTS, _PER_CUT = 3, 3
_OWN_CORNER_POINTS = 9  # a wire's own bends lie closest, and need a finer polygon than the others'
_OWN_PLANE = np.zeros(1)
# The stations' places on the core's surface, as shares of its width and of half its height; the directions in which
# the wire lies from there; and the lengths that they stand for, the lower half included.
_ACROSS, _UP, _DEGREES, _WIDTHS, _HEIGHTS, _HALF_CIRCLES = np.transpose(
    [
        [0, 0.211, 180, 0, 1 / 2, 0],  # the inner leg
        [0, 0.789, 180, 0, 1 / 2, 0],
        [0, 1, 135, 0, 0, 1],
        [0.113, 1, 90, 5 / 9, 0, 0],  # the top
        [0.5, 1, 90, 8 / 9, 0, 0],
        [0.887, 1, 90, 5 / 9, 0, 0],
        [1, 1, 45, 0, 0, 1],  # the outer leg
        [1, 0.211, 0, 0, 1 / 2, 0],
        [1, 0.789, 0, 0, 1 / 2, 0],
    ]
)
_NORMAL_R = np.cos(np.radians(_DEGREES))
_NORMAL_Z = np.sin(np.radians(_DEGREES))


def wire_stations(field: HarmonicField) -> Stations:
    """The stations of a choke in its own `field`, which is that of a real permeability."""
    choke = field.choke
    section = choke.section
    outlines = layer_outlines(choke)
    at_wires = np.empty((3, choke.windings, len(choke.azimuths), _CUTS * _PER_CUT))
    for layer in range(choke.layers):
        turns = choke.turn_layer == layer
        r = section.inner + section.width * _ACROSS + choke.offset(layer) * _NORMAL_R
        z = section.top * _UP + choke.offset(layer) * _NORMAL_Z
        of_core = field.of_core(r, choke.azimuths[turns, None], z)
        at_wires[:, :, turns] = of_core + _of_turns(choke, outlines, layer, np.column_stack([r, z]))
    radial, azimuthal, axial = at_wires
    across = radial * _NORMAL_R + axial * _NORMAL_Z + 1j * azimuthal

    straight = section.width * _WIDTHS + section.height * _HEIGHTS
    length = straight[:, None] + np.pi * np.outer(_HALF_CIRCLES, choke.offsets)
    middle = np.full_like(choke.offsets, (section.inner + section.outer) / 2)
    return Stations(
        radius=np.array([section.inner - choke.offsets, middle, section.outer + choke.offsets]),
        length=length.reshape(_CUTS, _PER_CUT, -1),
        field=across.T.reshape(_CUTS, _PER_CUT, -1, choke.windings),
        curvature=np.outer(_HALF_CIRCLES, 1 / choke.offsets).reshape(_CUTS, _PER_CUT, -1),
    )


def _of_turns(choke: Choke, outlines: Array, layer: int, places: Array) -> Array:
    """(3, W, turns of the layer, n): the field in air at the `places` (n, 2) in r and z on each of a layer's turns."""
    targets = choke.azimuths[choke.turn_layer == layer]
    windings = incidence(choke.turn_winding)
    field = np.zeros((choke.windings, len(targets), len(places), 3))
    for source_layer, outline in enumerate(outlines):
        sources = choke.turn_layer == source_layer
        angles, index = distinct_angles(targets[:, None] - choke.azimuths[sources])
        points = revolved(places, angles)
        turn = revolved(outline, _OWN_PLANE)
        of_one = magnetic_field(turn, np.ones(1), points.reshape(-1, 3), choke.wire_radius)
        # Turned back to the plane θ = 0, the Cartesian components are the cylindrical ones.
        of_one = cartesian(np.moveaxis(of_one.reshape(points.shape), -1, 0), -angles[:, None])
        if source_layer == layer:
            of_one[index[0, 0]] = _own_field(choke, layer, places)
        field += np.tensordot(windings[sources], of_one[index.T], axes=(0, 0))
    return np.moveaxis(field, -1, 0)


def _own_field(choke: Choke, layer: int, places: Array) -> Array:
    """(n, 3): a turn's mean field over its own wire, which is its centre line's at the geometric mean distance."""
    centre_line = revolved(choke.outline(choke.offset(layer), _OWN_CORNER_POINTS), _OWN_PLANE)
    (beside,) = revolved(places, _OWN_PLANE)
    beside[:, 1] = SELF_DISTANCE * choke.wire_radius
    # The components within the turn's plane are opposite on its two sides.
    return magnetic_field(centre_line, np.ones(1), beside) * [0, 1, 0]
