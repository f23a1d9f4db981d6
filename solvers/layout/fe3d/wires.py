"""Placed windings in empty space, with their images in a plane.

Shapes: W windings of one part or of all, n points.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.assembly import Part
from emdesign.geometries.turns import ToroidalTurns
from emdesign.solvers.filaments import magnetic_field
from emdesign.solvers.layout.turns import MIRROR, filaments, magnetomotive_forces, mirrored, potential, vector_potential

# More turns than these act as so many: round a ring, and along the greater of a part's radius and its height.
_SECTORS, _ALONG = 64, 24


class PlacedWires:
    """The windings of one `part`. Points are (n, 3), in the assembly's frame."""

    def __init__(self, part: Part) -> None:
        self.part = part
        rows = [row for winding in part.windings for row in winding.rows]
        toroidal = sum(row.count for row in rows if isinstance(row, ToroidalTurns))
        sectors = _SECTORS if toroidal > _SECTORS else 0
        self._groups = filaments(part.windings, max(part.envelope) / _ALONG, sectors)
        points, elements = zip(*(group.quadrature for group in self._groups), strict=True)
        self.points = part.pose.place(np.concatenate(points))  # along the wires
        self.elements = part.pose.frame @ np.concatenate(elements)  # (n, 3, W): the current elements there

    def _own(self, points: Array) -> Array:
        return (points - self.part.pose.centre) @ self.part.pose.frame

    def potential(self, points: Array) -> Array:
        """(n, W): ψ, whose gradient is H. It holds where no turn's face lies between the `points`."""
        return -potential(self._groups, self._own(points))

    def magnetomotive_forces(self, points: Array, paths: Array) -> Array:
        """(m, W): ∫ H·dl along straight `paths` (m, 2) between the `points`."""
        return magnetomotive_forces(self._groups, self._own(points), paths)

    def linkage(self, points: Array, elements: Array) -> Array:
        """(W, V): Neumann's integral over μ0 with the current `elements` (n, 3, V) at `points`."""
        potentials = vector_potential(self._groups, self._own(points))
        return np.tensordot(potentials, self.part.pose.frame.T @ elements, ((0, 1), (0, 1)))

    def field(self, currents: Array, points: Array) -> Array:
        """(n, 3): H of the `currents` (W,)."""
        radius = min(min(each.conductor.width, each.conductor.height) for each in self.part.windings) / 2
        placed = ((self.part.pose.place(group.vertices), group.currents @ currents) for group in self._groups)
        return np.sum([magnetic_field(paths, carried, points, radius) for paths, carried in placed], axis=0)


def in_air(wires: Sequence[PlacedWires], rows: Sequence[slice], plane: float | None) -> Array:
    """(W, W): the interaction over μ0 without any core. `rows` are those of each part's windings."""
    permeance = np.zeros((rows[-1].stop, rows[-1].stop))
    for a, b in combinations_with_replacement(range(len(wires)), 2):
        first, second, block = wires[a], wires[b], permeance[rows[a], rows[b]]
        if a != b:
            block += first.linkage(second.points, second.elements)
        if plane is not None:
            block -= first.linkage(mirrored(second.points, plane), MIRROR[:, None] * second.elements)
    return np.triu(permeance) + np.triu(permeance, 1).T
