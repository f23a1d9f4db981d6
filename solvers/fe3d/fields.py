"""The flux density of a solution: in the cores, on the mesh and at any point.

Shapes: W windings, S sources, E elements with Q quadrature points each. Currents are (W,).
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.solvers import FieldMesh
from emdesign.solvers.fe3d.elements import Elements
from emdesign.solvers.fe3d.reaction import Reaction
from emdesign.solvers.projection import real_times

_DISTANT = 0.5  # in a core's radii: from here on, its nodal charges give a better field than the air's large elements
_SHOWN = 1.5  # in a core's radii or half heights: how much of the air round it a field mesh holds
_CANDIDATES = 24  # elements among which a point is sought: about as many as meet at a vertex
_POINTS_AT_ONCE = 16  # whose distances to all charges stay in the processor's cache


class TetrahedralField:
    """The field at the first frequency.

    Args:
        reaction: The solution.
        sources: (S, W), the amplitude of each of its sources for an ampere in each winding.
        of_wires: Maps currents and points (n, 3) to the wires' field H (n, 3) in empty space.
    """

    def __init__(self, reaction: Reaction, sources: Array, of_wires: Callable[[Array, Array], Array]) -> None:
        self._domain = reaction.domain
        self._susceptibilities = reaction.susceptibilities
        self._of_wires = of_wires
        self._total = reaction.basis @ reaction.amplitudes([0])[0] @ sources  # u
        self._reduced = self._total - reaction.potential @ sources  # u − ψ, the cores' own potential
        self._linked = reaction.linked @ sources

    def _within(self, index: int, currents: Array) -> Array:
        """B (E, Q, 3) in one core."""
        susceptibility = self._susceptibilities[index]
        field = susceptibility.core.field(self._total @ currents, self._linked[index] @ currents)
        magnetisation = susceptibility.times(susceptibility.coefficients[0], field)
        return MU0 * (field + magnetisation)

    @cached_property
    def _air(self) -> Elements:
        return self._domain.air()

    def _around(self, currents: Array) -> Array:
        """B (E, Q, 3) that the cores add in the air."""
        return MU0 * self._air.gradient(self._reduced @ currents)

    def in_cores(self, currents: Array) -> list[tuple[Array, Array]]:
        """For each core, the volumes (E,) of its elements, and the rms flux density that `currents` make in each."""
        found = []
        for index, core in enumerate(self._domain.cores):
            weights = core.elements.volumes
            flux_density = self._within(index, currents)
            squared = np.vecdot(flux_density, flux_density).real
            mean_square = np.average(squared, axis=1, weights=weights)
            found.append((weights.sum(axis=1), np.sqrt(mean_square)))
        return found

    def at(self, currents: Array, points: Array) -> Array:
        """B (n, 3) of `currents` at `points` (n, 3)."""
        currents = np.asarray(currents)
        points = np.asarray(points, float)
        cores = self._domain.cores
        distances = np.array([core.placed.distance(points) / core.placed.radius for core in cores])
        flux_density = np.zeros(points.shape, complex)
        for index, inside in enumerate(distances == 0):
            if inside.any():
                field = self._within(index, currents)
                flux_density[inside] = _sampled(cores[index].elements, field, points[inside])

        nearest = distances.min(axis=0)
        outside = nearest > 0
        distant = nearest > _DISTANT
        near = outside & ~distant
        if near.any():
            flux_density[near] = _sampled(self._air, self._around(currents), points[near])
        flux_density[distant] = self._of_charges(currents, points[distant])
        flux_density[outside] += MU0 * self._of_wires(currents, points[outside])
        return flux_density

    def _of_charges(self, currents: Array, points: Array) -> Array:
        """The cores' B from their magnetic charges q, μ0/4π · Σ q·(x − y) / |x − y|³. It holds beyond the box too."""
        from scipy.spatial.distance import cdist

        # A uniform core has charges on its surface alone.
        charged = [
            each.core.surface if each.is_uniform else each.core.elements.cells for each in self._susceptibilities
        ]
        nodes = np.unique(np.concatenate(charged, axis=None))
        places = self._domain.mesh.points[nodes]
        charges = -(self._domain.stiffness @ (self._reduced @ currents))[nodes]
        charges -= charges.mean()  # A net charge, left by the box, would outweigh the dipole far away.
        moments = charges[:, None] * np.column_stack([np.ones(len(nodes)), places])

        weighted = np.empty((len(points), moments.shape[1]), complex)
        for start in range(0, len(points), _POINTS_AT_ONCE):
            rows = slice(start, start + _POINTS_AT_ONCE)
            distances = cdist(points[rows], places)
            weighted[rows] = real_times(1 / (distances * distances * distances), moments)
        return MU0 / (4 * np.pi) * (points * weighted[:, :1] - weighted[:, 1:])

    def on_mesh(self, currents: Array) -> FieldMesh:
        """B of `currents` in the cores and the air nearby. It jumps at a surface, whose vertices so appear twice."""
        currents = np.asarray(currents)
        cores = self._domain.cores
        pieces = [self._at_vertices(core.elements, self._within(index, currents)) for index, core in enumerate(cores)]
        air_points, air_cells, of_cores = self._at_vertices(self._air, self._around(currents))
        pieces.append((air_points, air_cells, of_cores + MU0 * self._of_wires(currents, air_points)))
        return joined_mesh(pieces)

    def _at_vertices(self, elements: Elements, field: Array) -> tuple[Array, Array, Array]:
        """The vertices and cells of the elements near a core, and the mean of those elements' fields at each vertex."""
        corners = elements.corners
        kept = np.zeros(len(corners), bool)
        for core in self._domain.cores:
            reach = _SHOWN * max(core.placed.radius, core.placed.half_height)
            kept |= (core.placed.distance(corners) < reach).any(axis=1)
        at_corners = _fitted(elements.positions[kept], field[kept], corners[kept])
        vertices, cells = np.unique(elements.cells[kept, :4], return_inverse=True)
        sums = np.zeros((len(vertices), 3), complex)
        np.add.at(sums, cells, at_corners)
        counts = np.bincount(cells.ravel())
        return elements.points[vertices], cells, sums / counts[:, None]


def joined_mesh(pieces: list[tuple[Array, Array, Array]]) -> FieldMesh:
    """Of `pieces` that each have points (n, 3), cells and flux densities (n, 3) of their own."""
    points, cells, values = zip(*pieces, strict=True)
    starts = np.cumsum([0, *map(len, points[:-1])])
    joined = np.vstack([each + start for each, start in zip(cells, starts, strict=True)])
    return FieldMesh(np.vstack(points), joined, {"flux_density": np.vstack(values)})


def _fitted(positions: Array, field: Array, points: Array) -> Array:
    """(n, k, 3): at `points` (n, k, 3), the linear field that best fits each element's values (n, Q, 3)."""
    centre = positions.mean(axis=1, keepdims=True)
    mean = field.mean(axis=1, keepdims=True)
    offsets = positions - centre
    slopes = np.linalg.solve(offsets.mT @ offsets, offsets.mT @ (field - mean))
    return mean + (points - centre) @ slopes


def _sampled(elements: Elements, field: Array, points: Array) -> Array:
    """(n, 3): a `field` (E, Q, 3) at `points`, each in the element that it lies deepest in."""
    from scipy.spatial import KDTree

    corners = elements.corners
    origins = corners[:, 0]
    inverses = np.linalg.inv(corners[:, 1:] - origins[:, None])
    _, candidates = KDTree(corners.mean(axis=1)).query(points, _CANDIDATES)
    depth = np.empty(candidates.shape)
    for rank, cells in enumerate(candidates.T):
        barycentric = np.einsum("nk,nka->na", points - origins[cells], inverses[cells])
        depth[:, rank] = np.minimum(barycentric.min(axis=1), 1 - barycentric.sum(axis=1))
    best = candidates[np.arange(len(points)), depth.argmax(axis=1)]
    return _fitted(elements.positions[best], field[best], points[:, None])[:, 0]
