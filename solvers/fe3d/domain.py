"""The meshed cores and air, with the matrices that depend on neither material nor winding.

Shapes: N nodes, n of them on a core's surface; E elements of a core with Q quadrature points each; S sources.
"""

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np
from scipy.sparse import csr_array, diags_array

from emdesign.arrays import Array
from emdesign.solvers.fe3d.cores import PlacedCore
from emdesign.solvers.fe3d.elements import Elements
from emdesign.solvers.fe3d.mesh import AIR, BENEATH, TetrahedralMesh, build
from emdesign.solvers.fe3d.multigrid import Multigrid, conjugate_gradients, linear_interpolation
from emdesign.solvers.fe3d.plan import Plan

_HARMONIC_TOLERANCE = 1e-7  # far below the reaction's own, so that a source's potential counts as exact


class MeshedCore:
    """One core's part of a mesh.

    Args:
        placed: The core.
        mesh: Of the whole domain.
        own: Whether each of the mesh's elements is the core's.
    """

    def __init__(self, placed: PlacedCore, mesh: TetrahedralMesh, own: Array) -> None:
        self.placed = placed
        self.elements = Elements(mesh.points, mesh.cells[own])
        self.stiffness = self.elements.stiffness()  # (N, N)
        self.loop_field = placed.loop_field(self.elements.positions)  # (E, Q, 3)
        inside = mesh.nodes_of(own)
        outside = mesh.nodes_of(~own)
        self.surface = np.flatnonzero(inside & outside)  # (n,)
        self.surface_points = mesh.points[self.surface]
        self._interior = np.flatnonzero(inside & ~outside)
        self._interior_stiffness = self.stiffness[self._interior][:, self._interior]

    def field(self, potential: Array, linked: complex) -> Array:
        """(E, Q, 3): H = ∇u + c·h, for the `potential` u (N,) and the current c that is `linked` with the core."""
        return self.elements.gradient(potential) + linked * self.loop_field

    def extended(self, values: Array) -> Array:
        """(N,): the potential that has real `values` (n,) on the surface, is harmonic within, and 0 elsewhere."""
        potential = np.zeros(self.stiffness.shape[0])
        potential[self.surface] = values
        return potential - self._poisson(self.stiffness @ potential)

    def _poisson(self, loads: Array) -> Array:
        """(N,): the solution that is 0 on the surface. No node is far from that, so Jacobi's preconditioner serves."""
        matrix = self._interior_stiffness
        jacobi = partial(np.multiply, 1 / matrix.diagonal())
        solution = np.zeros(len(loads))
        solution[self._interior] = conjugate_gradients(matrix, loads[self._interior], jacobi, _HARMONIC_TOLERANCE)
        return solution


class Domain:
    """The cores of a `plan` in a box of air, on whose walls the cores' own potential is 0."""

    def __init__(self, plan: Plan) -> None:
        self.mesh = mesh = build(plan)
        self.unit = plan.unit
        self.cores = [MeshedCore(core, mesh, mesh.region == index) for index, core in enumerate(plan.cores)]
        self._above_plane = sum((core.stiffness for core in self.cores), self.air().stiffness())
        whole = self._above_plane if plan.plane is None else self._above_plane + self.air(BENEATH).stiffness()
        self._constrain(whole, ~mesh.on_box)

    def _constrain(self, stiffness: csr_array, is_free: Array) -> None:
        """Keep the potential at 0 at each node unless it `is_free` (N,)."""
        free = diags_array(is_free, dtype=float)
        held = diags_array(~is_free * self.unit)  # of the size of the other entries
        self.stiffness = csr_array(free @ stiffness @ free + held)  # K, of empty space
        self._interpolation = linear_interpolation(self.mesh, is_free)

    def above_plane(self) -> "Domain":
        """Without the air beneath its plan's plane, which no flux then crosses, as if it conducted perfectly."""
        upper = copy(self)
        upper._constrain(self._above_plane, self.mesh.nodes_of(self.mesh.region != BENEATH) & ~self.mesh.on_box)
        return upper

    def with_only(self, cores: Sequence[MeshedCore]) -> "Domain":
        """With air in place of all but some of its `cores`."""
        fewer = copy(self)
        fewer.cores = list(cores)
        return fewer

    def air(self, region: int = AIR) -> Elements:
        """The elements of a `region` of the air. They are most of the mesh, and so are not kept."""
        mesh = self.mesh
        return Elements(mesh.points, mesh.cells[mesh.region == region])

    def extended(self, values: Sequence[Array]) -> Array:
        """(N, S): potentials that are harmonic in the cores and 0 in the air, from each surface's `values` (n, S)."""
        potential = np.zeros((len(self.mesh.points), values[0].shape[1]))
        for core, on_surface in zip(self.cores, values, strict=True):
            potential[core.surface] = 0  # Cores that touch share nodes.
            potential += np.column_stack([core.extended(source) for source in on_surface.T])
        return potential

    def solver(self, magnetic: Sequence[csr_array]) -> Multigrid:
        """For the stiffness of empty space plus the `magnetic` matrices ∫ ∇v·χ∇u of the cores."""
        return Multigrid(sum(magnetic, self.stiffness), self._interpolation)
