"""A solved field at points, in the cores, and in each turn."""

import math

import ngsolve as ng
import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.solvers.ngsolve.space import FieldSpace
from emdesign.solvers.ngsolve.tetrahedra import SAME

_UNBENDINGS = 3  # steps from a point in the curved mesh to the same point in the straight one, which NGSolve searches
_INSET = 1e3 * SAME  # from the cell's walls, since a wedge has no width on its axis


class Probes:
    """Some `points` (n, 3) of the assembly, in metres.

    Attributes:
        bodies: (n,), the body at each. Beyond the mesh's outer walls, it is −1.
    """

    def __init__(self, space: FieldSpace, points: Array) -> None:
        self._space, mesh = space, space.mesh
        wanted, self._maps = mesh.cell.folded(points / mesh.unit)
        low, high = mesh.cell.low + _INSET, mesh.cell.high - _INSET
        is_curved = np.array([True, not mesh.cell.is_wedge, True])
        straight = wanted.clip(low, high)
        for _ in range(_UNBENDINGS):
            shifts = space.shift(space.grid(*straight.T.copy()))
            straight = (wanted - shifts * is_curved).clip(low, high)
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
    jacobians = ng.Det(ng.specialcf.JacobianMatrix(3))(places).reshape(shape)
    volumes = abs(jacobians) * list(space.rule.weights)
    parts = zip(space.function(field.real), space.function(field.imag), strict=True)
    strength, current = ((real * real + imaginary * imaginary)(places).reshape(shape) for real, imaginary in parts)
    return volumes * unit**3, strength / unit**2, current / unit**4


def by_turn(space: FieldSpace, in_cells: Array, body: int, count: int) -> Array:
    """(T,): the sums over each whole loop, of what each cell of a winding's `body` holds. Other loops get 0."""
    mesh, cell = space.mesh, space.mesh.cell
    turns = mesh.tetrahedra.turns[mesh.tetrahedra.bodies == body]
    sums = np.bincount(turns, in_cells, count)
    if not any(cell.parities):
        return cell.copies * sums
    # Loops that are each other's mirror images share what one of them has within the cell.
    lines = [tube.path.origins / mesh.unit for tube in mesh.tubes]
    centres, _ = cell.folded(np.array([line[:-1].mean(axis=0) for line in lines]))
    diagonals = [np.linalg.norm(np.ptp(line, axis=0)) for line in lines]
    keys = np.column_stack([centres, diagonals])
    are_images = abs(keys[:, None] - keys).max(axis=-1) < math.sqrt(SAME)
    return cell.copies * (are_images @ sums) / are_images.sum(axis=1)
