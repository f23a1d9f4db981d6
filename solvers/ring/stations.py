"""The places along a choke's turns at which the wires' eddy currents are solved, and the field there.

Shapes: G cuts, P stations that share a cut, T turns, W windings.
"""

from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Choke
from emdesign.solvers.core_eddy import image_strength, static_permeability
from emdesign.solvers.filaments import incidence


@dataclass(frozen=True)
class Stations:
    """Places along every turn, each standing for a length of wire."""

    radius: Array  # (G, T): distance from the ring's axis, which sets the wires' spacing in a cut
    length: Array  # (G, P, T)
    field: Array  # (G, P, T, W): H_n + j·H_θ for an ampere in each winding, with n pointing away from the core
    curvature: Array  # (G, P, T): of the wire's centre line, in 1/m


def planar_stations(choke: Choke) -> Stations:
    """The `choke`'s inner and outer legs in the plane z = 0, each for half a turn.

    The field is that of line currents and their first images in the ring's two faces.
    """
    image = image_strength(static_permeability(choke.core))
    transmitted = 1 - image**2  # through both faces
    radius = np.array([choke.inner_radius - choke.offsets, choke.outer_radius + choke.offsets])
    bearing = np.exp(1j * choke.azimuths)
    inner, outer = radius * bearing

    in_hole = _line_currents(inner, inner)
    in_hole += image * _line_currents(inner, choke.inner_radius**2 / inner.conj())
    in_hole -= transmitted * _line_currents(inner, outer)

    outside = -_line_currents(outer, outer)
    outside -= image * _line_currents(outer, choke.outer_radius**2 / outer.conj())
    outside += transmitted * _line_currents(outer, inner)
    outside += image * (1 + image) / outer[:, None]  # the images at the centre

    # Σ I / 2π(z − z′), turned to the wire's bearing, is H_θ + j·H_r.
    field = np.array([in_hole, outside]) @ incidence(choke.turn_winding)
    field *= bearing[:, None] / (2 * np.pi)
    away_from_core = np.array([-1, 1]).reshape(2, 1, 1)
    field = away_from_core * field.imag + 1j * field.real
    length = np.tile(choke.turn_lengths / 2, (2, 1, 1))
    return Stations(radius, length, field[:, None], curvature=0 * length)


def _line_currents(targets: Array, sources: Array) -> Array:
    """1 / (z − z′), and 0 for a wire and itself."""
    apart = targets[:, None] - sources
    return 1 / np.where(apart == 0, np.inf, apart)
