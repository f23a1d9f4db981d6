"""The flux density of a solved rod: within it, at any point and on a mesh.

Shapes: Z heights, R radii and A angles or harmonics of a grid; n points. Currents are (1,).
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.numerics import lagrange_stencils
from emdesign.solvers import FieldMesh
from emdesign.solvers.cylindrical import cartesian, revolved_tetrahedra
from emdesign.solvers.fe3d.fields import joined_mesh
from emdesign.solvers.rod.fe3d.harmonics import RevolvedElements
from emdesign.solvers.rod.fe3d.rod import MeshedRod

_STENCIL = 4  # Gauss points along each axis that a point's value comes from: a cubic, as the splines are
_DISTANT = 0.2  # of the way to the air's end, which errs by the cube of that. Beyond, the rod is a dipole.
_SHOWN = 1.5  # in the rod's radii or half lengths: how much of the air round it a field mesh holds
_SHOWN_ANGLES = 24  # of that mesh, whose polygon then lies within 1 % of the circle


class _Table(NamedTuple):
    """A field that is smooth within a rectangle of (r, z)."""

    heights: Array
    radii: Array
    harmonics: Array  # (Z, R, A, 3), of its components r, θ and z

    @classmethod
    def of(cls, elements: RevolvedElements, field: Array) -> "_Table":
        heights, radii = elements.axial.points, elements.radial.points
        harmonics = elements.harmonics.step * elements.harmonics.values.T @ field
        return cls(heights, radii, harmonics.reshape(len(heights), len(radii), -1, 3))

    def part(self, heights: Array | slice, radii: Array) -> "_Table":
        return _Table(self.heights[heights], self.radii[radii], self.harmonics[heights][:, radii])


class RodField:
    """The field at the first frequency.

    Args:
        rod: The solution.
        mix: (J,), the amplitude of each of its distributions for an ampere.
        of_wires: Maps currents and points (n, 3) to the wires' field H (n, 3) in empty space.
    """

    def __init__(self, rod: MeshedRod, mix: Array, of_wires: Callable[[Array, Array], Array]) -> None:
        self._domain = rod.domain
        (self._core,) = rod.domain.cores
        self._radius, self._top = self._core.placed.radius, self._core.placed.half_height
        self._susceptibility = rod.susceptibility
        self._of_wires = of_wires
        self._total, self._of_coil = rod.potentials(0, mix)

    @cached_property
    def _within(self) -> tuple[Array, Array]:
        """B and M of an ampere, at the rod's Gauss points."""
        field = self._core.elements.gradient(self._total)
        magnetisation = self._susceptibility.times(self._susceptibility.coefficients[0], field)
        return MU0 * (field + magnetisation), magnetisation

    @cached_property
    def _tables(self) -> list[_Table]:
        """Of B in the rod, and of what it adds beside, above and below itself."""
        everywhere = self._domain.everywhere
        air = _Table.of(everywhere, MU0 * everywhere.gradient(self._total - self._of_coil))
        is_narrow = air.radii < self._radius
        return [
            _Table.of(self._core.elements, self._within[0]),
            air.part(slice(None), ~is_narrow),
            air.part(air.heights > self._top, is_narrow),
            air.part(air.heights < -self._top, is_narrow),
        ]

    def in_cores(self, currents: Array) -> list[tuple[Array, Array]]:
        """The volumes of the rings that make up the rod, and the rms flux density that `currents` make in each."""
        flux_density, _ = self._within
        mean_square = np.vecdot(flux_density, flux_density).real.mean(axis=1)
        return [(self._core.elements.volumes.sum(axis=1), abs(currents[0]) * np.sqrt(mean_square))]

    def at(self, currents: Array, points: Array) -> Array:
        """B (n, 3) of `currents` at `points` (n, 3)."""
        currents = np.asarray(currents)
        points = np.asarray(points, float)
        x, y, z = points.T
        is_distant = np.linalg.norm(points, axis=1) > _DISTANT * self._domain.grid.air[-1]
        is_beside = np.hypot(x, y) > self._radius
        which = np.select([is_distant, is_beside, z > self._top, z < -self._top], [-1, 1, 2, 3])  # of the tables
        flux_density = np.zeros(points.shape, complex)
        for number in range(len(self._tables)):
            flux_density[which == number] = self._in_table(number, currents, points[which == number])
        distant = points[is_distant]
        flux_density[is_distant] = currents[0] * self._of_dipole(distant) + MU0 * self._of_wires(currents, distant)
        return flux_density

    def _in_table(self, number: int, currents: Array, points: Array) -> Array:
        """B (n, 3) at `points` that lie within one of the tables."""
        table = self._tables[number]
        x, y, z = points.T
        angles = np.arctan2(y, x)
        rows, row_weights = lagrange_stencils(table.heights, z, _STENCIL)
        columns, column_weights = lagrange_stencils(table.radii, np.hypot(x, y), _STENCIL)
        waves = self._domain.harmonics.at(angles)
        cylindrical = np.zeros(points.shape, complex)
        for i, j in np.ndindex(_STENCIL, _STENCIL):
            weights = waves * (row_weights[:, i] * column_weights[:, j])[:, None]
            cylindrical += np.einsum("na,nak->nk", weights, table.harmonics[rows[:, i], columns[:, j]])
        of_rod = currents[0] * cartesian(cylindrical.T, angles)
        return of_rod + MU0 * self._of_wires(currents, points) if number else of_rod

    def _of_dipole(self, points: Array) -> Array:
        """B (n, 3) of the rod's magnetic moment for an ampere."""
        _, magnetisation = self._within
        by_angle = np.einsum("pa,pak->ak", self._core.elements.volumes, magnetisation)
        moment = cartesian(by_angle.T, self._domain.harmonics.angles).sum(axis=0)
        distances = np.linalg.norm(points, axis=1, keepdims=True)
        directions = points / distances
        return MU0 / (4 * np.pi) * (3 * directions * (directions @ moment)[:, None] - moment) / distances**3

    def on_mesh(self, currents: Array) -> FieldMesh:
        """B of `currents` in the rod and the air nearby. It jumps at the surface, whose vertices so appear twice."""
        grid = self._domain.grid
        shown = _SHOWN * max(self._radius, self._top)
        air = np.append(grid.air[grid.air < shown], shown)
        above = self._top + air
        below = -above[::-1]
        rectangles = [
            (grid.heights, grid.radii),
            (np.unique([*below, *grid.heights, *above]), self._radius + air),
            (above, grid.radii),
            (below, grid.radii),
        ]
        pieces = []
        for number, (heights, radii) in enumerate(rectangles):
            points, cells = revolved_tetrahedra(heights, radii, _SHOWN_ANGLES)
            pieces.append((points, cells, self._in_table(number, np.asarray(currents), points)))
        return joined_mesh(pieces)
