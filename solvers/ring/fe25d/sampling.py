"""The field on tetrahedra about the ring, for viewers. The model itself has no mesh in three dimensions."""

from collections.abc import Callable

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Choke
from emdesign.solvers import FieldMesh
from emdesign.solvers.cylindrical import revolved_tetrahedra

_AZIMUTHS = 72  # every 5°
_STEPS = 6  # between each two faces or boundaries
_BESIDE_FACE = 1e-3  # of that distance: the field jumps at a face, so it is sampled just to either side
_NEAR_AXIS = 1 / 50  # of the hole's radius: where the grid begins, so that no cell is flat


def field_mesh(choke: Choke, field_at: Callable[[Array, Array], Array], currents: Array) -> FieldMesh:
    """On a cylindrical grid that reaches half a radius beyond the choke.

    Args:
        choke: Gives the faces and the size.
        field_at: As `Response.field_at`.
        currents: (W,).
    """
    radius, height = choke.envelope
    margin = radius / 2
    top = height / 2 + margin
    section = choke.section
    radii = _between(_NEAR_AXIS * section.inner, section.inner, section.outer, radius + margin)
    heights = _between(-top, section.bottom, section.top, top)
    points, cells = revolved_tetrahedra(heights, radii, _AZIMUTHS)
    return FieldMesh(points, cells, {"flux_density": field_at(currents, points)})


def _between(*ends: float) -> Array:
    fractions = np.linspace(_BESIDE_FACE, 1 - _BESIDE_FACE, _STEPS + 1)
    starts = np.array(ends[:-1])[:, None]
    return (starts + np.outer(np.diff(ends), fractions)).ravel()
