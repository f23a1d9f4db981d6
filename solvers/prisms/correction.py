"""A small space in which a core's field changes when its permeability does.

The linear field holds what takes a fine mesh: the gaps' rims and the coil's ends. A change of permeability moves the
magnetic potential along the core, which is smooth. So the field is sought as the linear one, less the gradient of a
potential on elements of first order and of a few potentials that span the whole of the second-order mesh.

A state lists n nodal values, J amplitudes of those potentials and W currents. The last two are the global unknowns, G
in all. The core has C cells with Q quadrature points each.
"""

import numpy as np
from scipy.sparse import coo_array

from emdesign.arrays import Array
from emdesign.solvers.banded import BandFactor, BandPattern
from emdesign.solvers.prisms.meshed_core import MeshedPrisms
from emdesign.solvers.prisms.static import products

_DERIVATIVES = 3  # of the field by the permeability, which carry the change of a gap's fringing field
_DEPENDENT = 1e-10  # the share of the largest energy, below which a combination of fields is only rounding


def orthonormal_mixes(energies: Array) -> Array:
    """(K, J): independent combinations of K vectors with these mutual `energies`, each of unit energy."""
    scales = 1 / np.sqrt(np.diag(energies) + np.finfo(float).tiny)
    values, vectors = np.linalg.eigh(scales[:, None] * energies * scales)
    kept = values > _DEPENDENT * values.max()
    return scales[:, None] * vectors[:, kept] / np.sqrt(values[kept])


class CorrectionSpace:
    """About the linear field of a `meshed` core."""

    def __init__(self, meshed: MeshedPrisms) -> None:
        self.meshed = meshed
        static = meshed.static
        self.windings = len(static.fields)
        self._nodal = nodal = meshed.elements(order=1)
        self._globals = np.concatenate([_global_fields(meshed), static.fields])  # (G, 3, Z, P)
        self.size = nodal.size + len(self._globals)

        outside = np.where(meshed.is_core, 0.0, static.permeability)
        rows, columns, entries = nodal.stiffness(outside)
        self._air_band = BandPattern(rows, columns, nodal.size).summed(entries)
        free = (rows >= 0) & (columns >= 0)
        self._air_nodal = coo_array((entries[free], (rows[free], columns[free])), (nodal.size,) * 2).tocsr()
        self._air_border = np.column_stack([nodal.load(meshed.outside * field) for field in self._globals])
        self._air_global = products(self._globals, meshed.outside * nodal.volumes)

        nodes, gradients = nodal.cell_gradients(meshed.is_core)
        self.volumes = nodal.in_cells(meshed.is_core, nodal.volumes)  # (C, Q)
        of_globals = nodal.in_cells(meshed.is_core, self._globals).transpose(0, 1, 3, 2)
        self._shapes = np.concatenate([gradients, of_globals], axis=-1)  # (C, Q, 3, 6 + G)
        global_unknowns = np.tile(np.arange(nodal.size, self.size), (len(nodes), 1))
        self._unknowns = np.hstack([nodes.clip(min=0), global_unknowns])
        rows, columns = np.broadcast_arrays(nodes[:, :, None], nodes[:, None])
        self._band = BandPattern(rows, columns, nodal.size, len(self._air_band))
        places = nodes.clip(min=0).ravel(), np.arange(nodes.size)
        self._to_nodes = coo_array((np.ones(nodes.size), places), (nodal.size, nodes.size)).tocsr()

    def in_core(self, state: Array) -> Array:
        """(C, Q, 3): H."""
        cells, points = self.volumes.shape
        values = self._shapes.reshape(cells, 3 * points, -1) @ state[self._unknowns][..., None]
        return values.reshape(cells, points, 3)

    def everywhere(self, state: Array) -> Array:
        """(3, Z, P): H."""
        nodal, amplitudes = np.split(state, [self._nodal.size])
        return self._nodal.gradient(nodal) + np.tensordot(amplitudes, self._globals, 1)

    def air_load(self, state: Array) -> Array:
        """∫ μH·h outside the core, for the field h of each unknown."""
        nodal, amplitudes = np.split(state, [self._nodal.size])
        on_nodes = self._air_nodal @ nodal + self._air_border @ amplitudes
        return np.concatenate([on_nodes, nodal @ self._air_border + self._air_global @ amplitudes])

    def core_load(self, field: Array) -> Array:
        """∫ field·h within the core, for a `field` (C, Q, 3)."""
        cells, points = self.volumes.shape
        weighted = (field * self.volumes[..., None]).reshape(cells, 1, -1)
        entries = weighted @ self._shapes.reshape(cells, 3 * points, -1)
        return np.bincount(self._unknowns.ravel(), entries.ravel(), self.size)

    def system(self, direction: Array, along: Array, across: Array) -> "BorderedSystem":
        """For a core whose permeability is `along` (C, Q) the unit vectors `direction` (C, Q, 3), and `across` them."""
        cells, points = self.volumes.shape
        shapes = self._shapes.reshape(cells, 3 * points, -1)
        isotropic = (across * self.volumes).repeat(3, axis=1)[..., None]
        local = shapes.mT @ (isotropic * shapes)
        parallel = np.einsum("cqk,cqkm->cqm", direction, self._shapes)
        excess = ((along - across) * self.volumes)[..., None]
        local += parallel.mT @ (excess * parallel)

        corners = local.shape[1] - len(self._globals)
        band = self._air_band + self._band.summed(local[:, :corners, :corners])
        border = self._air_border + self._to_nodes @ local[:, :corners, corners:].reshape(cells * corners, -1)
        corner = self._air_global + local[:, corners:, corners:].sum(axis=0)
        return BorderedSystem(band, border, corner, self.windings)


class BorderedSystem:
    """A `band` (nodes), a `corner` (G, G) and the `border` (n, G) between them. The currents are given, not solved."""

    def __init__(self, band: Array, border: Array, corner: Array, windings: int) -> None:
        self._factor = BandFactor(band)
        self._lifted = self._factor.solve(border)
        condensed = corner - border.T @ self._lifted
        self._free = len(corner) - windings
        self._inverse = np.linalg.pinv(condensed[: self._free, : self._free], hermitian=True)
        self._coupling = condensed[: self._free, self._free :]

    def solve(self, load: Array) -> Array:
        """The state without currents that answers a `load`."""
        on_nodes, on_globals = np.split(load, [len(self._lifted)])
        remaining = on_globals - on_nodes @ self._lifted
        amplitudes = np.zeros(len(on_globals))
        amplitudes[: self._free] = self._inverse @ remaining[: self._free]
        return np.concatenate([self._factor.solve(on_nodes) - self._lifted @ amplitudes, amplitudes])

    def unit_states(self) -> Array:
        """(W, size): for an ampere in each winding."""
        amplitudes = np.vstack([-self._inverse @ self._coupling, np.eye(self._coupling.shape[1])])
        return np.vstack([-self._lifted @ amplitudes, amplitudes]).T


def _global_fields(meshed: MeshedPrisms) -> Array:
    """(J, 3, Z, P): the gradients of the linear potentials, and the field's derivatives by the air's permeability."""
    space, static = meshed.space, meshed.static
    weights = space.spread(static.permeability) * space.volumes
    found = [space.gradient(potential) for potential in static.potentials]
    fields = list(static.fields)
    for _ in range(_DERIVATIVES):
        loads = np.column_stack([space.load(meshed.outside * field) for field in fields])
        fields = [space.gradient(potential) for potential in static.factor.solve(loads).T]
        found += fields
    stacked = np.array(found)
    return np.tensordot(orthonormal_mixes(products(stacked, weights)).T, stacked, 1)
