"""A solved field at points, in the cores, and in each turn."""

import math
from collections.abc import Iterator

import ngsolve as ng
import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.solvers.ngsolve.space import FieldSpace
from emdesign.solvers.ngsolve.tetrahedra import SAME

_UNBENDINGS = 3  # steps from a point in the curved mesh to the same point in the straight one, which NGSolve searches


class Probes:
    """Some `points` (n, 3) of the assembly, in metres.

    Attributes:
        bodies: (n,), the body at each. Beyond the mesh's outer walls, it is −1.
    """

    def __init__(self, space: FieldSpace, points: Array) -> None:
        self._space, mesh = space, space.mesh
        wanted, self._maps = mesh.cell.folded(points / mesh.unit)
        # A wedge has no width on its axis.
        low, high = mesh.cell.low + 1e3 * SAME, mesh.cell.high - 1e3 * SAME
        straight = wanted.clip(low, high)
        for _ in range(_UNBENDINGS):
            shifts = space.shift(space.grid(*straight.T.copy()))
            straight = (wanted - shifts * [1, not mesh.cell.is_wedge, 1]).clip(low, high)
        self._places = space.grid(*straight.T.copy())
        bodies = np.sort(mesh.tetrahedra.bodies)[self._places["nr"]]
        self.bodies = np.where(mesh.cell.holds(wanted), bodies, -1)

    def field_strength(self, fields: Array) -> Array:
        """(n, 3, B): H in A/m, of real `fields` (N, B)."""
        strengths = np.stack([self._space.function(field)[0](self._places) for field in fields.T], axis=-1)
        return self._maps @ strengths / self._space.mesh.unit


def flux_density(space: FieldSpace, field: Array, permeabilities: Array, points: Array) -> Array:
    """(n, 3) at `points` (n, 3), of a complex `field` (N,) in bodies of these relative `permeabilities`."""
    probes = Probes(space, np.asarray(points, float))
    strength = probes.field_strength(np.column_stack([field.real, field.imag])) @ [1, 1j]
    return MU0 * np.append(permeabilities, 0)[probes.bodies, None] * strength


def squares_in(space: FieldSpace, field: Array, body: int) -> tuple[Array, Array, Array]:
    """At the quadrature points (cells, Q) of a body, in SI units: the volume of each, |H|² and |curl H|²."""
    unit, shape = space.mesh.unit, (-1, len(space.rule.weights))
    places = space.grid.MapToAllElements(space.rule, space.region([body]))
    volumes = abs(ng.Det(ng.specialcf.JacobianMatrix(3))(places)).reshape(shape) * list(space.rule.weights)

    def squares() -> Iterator[Array]:
        for real, imaginary in zip(space.function(field.real), space.function(field.imag), strict=True):
            yield (real * real + imaginary * imaginary)(places).reshape(shape)

    strength, current = squares()
    return volumes * unit**3, strength / unit**2, current / unit**4


def by_turn(space: FieldSpace, in_cells: Array, body: int, count: int) -> Array:
    """(T,): the sums over each whole loop, of what each cell of a winding's `body` holds. Other loops get 0."""
    mesh = space.mesh
    sums = np.bincount(mesh.tetrahedra.turns[mesh.tetrahedra.bodies == body], in_cells, count)
    if not any(mesh.cell.parities):
        return mesh.cell.copies * sums
    # Loops that are each other's mirror images share what one of them has within the cell.
    centres = np.array([tube.path.origins[:-1].mean(axis=0) for tube in mesh.tubes]) / mesh.unit
    reaches = [np.linalg.norm(np.ptp(tube.path.origins, axis=0)) / mesh.unit for tube in mesh.tubes]
    keys = np.column_stack([mesh.cell.folded(centres)[0], reaches])
    are_images = abs(keys[:, None] - keys).max(axis=-1) < math.sqrt(SAME)
    return mesh.cell.copies * (are_images @ sums) / are_images.sum(axis=1)
