"""Any windings' field within any cores, in the form ∇ψ + c·h that `Reaction` takes.

No current flows in a core, so in each element the field has a potential, which solid angles give exactly. ψ is the
single potential that fits those best. What remains is c·h: nothing, unless a closed path in the core links the winding.
No shape needs to be known for this.

Shapes: N nodes, W windings, C cores with E elements of Q quadrature points.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.solvers.fe3d.domain import Domain, MeshedCore
from emdesign.solvers.fe3d.elements import Elements
from emdesign.solvers.fe3d.multigrid import Multigrid, linear_interpolation
from emdesign.solvers.layout.fe3d.wires import PlacedWires
from emdesign.solvers.layout.turns import mirrored

_ANCHOR = 1e-12  # of the matrix's diagonal: it fixes the constant that each separate piece's potential is free to have
_TOLERANCE = 1e-6  # of the fit: its error's energy stays negligible when it is multiplied by μr = 100,000
_NO_LINK = 1e-8  # the share of the strongest field's energy, below which a remainder is the fit's error


class Sources:
    """Of all `wires` in the cores of a `domain`. It gives each of these its `loop_field` h."""

    def __init__(self, domain: Domain, wires: Sequence[PlacedWires]) -> None:
        self._domain = domain
        self._wires = wires
        self._in_cores = domain.mesh.nodes_of(domain.mesh.region >= 0)
        fields = [self._fields(core.elements) for core in domain.cores]
        self.potential = self._fitted(fields)  # (N, W): ψ
        by_core = [_linked(core, own, self.potential) for core, own in zip(domain.cores, fields, strict=True)]
        self.linked = np.array(by_core)  # (C, W): c

    def of_images(self, plane: float) -> Array:
        """(N, W): ψ of the windings' images in a perfect conductor, with which no flux crosses it."""
        points = mirrored(self._domain.mesh.points[self._in_cores], plane)
        potential = np.zeros(self.potential.shape)
        potential[self._in_cores] = np.hstack([each.potential(points) for each in self._wires])
        return potential

    def _fields(self, elements: Elements) -> list[Array]:
        """Each winding's H (E, Q, 3). The way from an element's middle to its nodes stays within it."""
        nodes, ends = np.unique(elements.cells, return_inverse=True)
        points = np.vstack([elements.points[nodes], elements.positions.mean(axis=1)])
        starts = np.arange(len(nodes), len(points)).repeat(ends.shape[1])
        paths = np.column_stack([starts, ends.ravel()])
        forces = np.hstack([each.magnetomotive_forces(points, paths) for each in self._wires])
        return [elements.broken_gradient(own.reshape(ends.shape)) for own in forces.T]

    def _fitted(self, fields: Sequence[list[Array]]) -> Array:
        """(N, W): the potentials whose gradients come nearest to each core's `fields`. Cores that touch share them."""
        domain = self._domain
        by_core = zip(domain.cores, fields, strict=True)
        loads = np.sum([list(map(core.elements.load, own)) for core, own in by_core], axis=0)
        stiffness = csr_array(sum(core.stiffness for core in domain.cores))
        anchors = diags_array(np.where(self._in_cores, _ANCHOR * stiffness.diagonal(), domain.unit))
        solver = Multigrid(csr_array(stiffness + anchors), linear_interpolation(domain.mesh, self._in_cores))
        return np.column_stack([solver.solve(load, _TOLERANCE) for load in loads])


def _linked(core: MeshedCore, fields: list[Array], potential: Array) -> Array:
    """(W,): c, of which the largest is 1. The remainder of that winding's field becomes the `core`'s h."""
    elements = core.elements
    negligible = _NO_LINK * max(elements.integral(field, field) for field in fields)
    remainders = [field - elements.gradient(own) for field, own in zip(fields, potential.T, strict=True)]
    energies = np.array([elements.integral(each, each) for each in remainders])
    core.loop_field = remainders[energies.argmax()]
    if energies.max() <= negligible:
        return np.zeros(len(fields))
    linked = np.array([elements.integral(each, core.loop_field) for each in remainders]) / energies.max()
    if (energies - linked**2 * energies.max()).max() > negligible:
        raise BuildError("fe3d cannot couple a core whose windings lie in separate closed windows. Use ngsolve.")
    return linked
