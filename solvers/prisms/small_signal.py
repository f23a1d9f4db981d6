"""The core's response to a small current at each frequency, about its bias and without the wires' eddy currents.

The field is solved for a few real permeabilities that span those of the band, and projected on these solutions. That
keeps it reciprocal and passive. Saturation and dispersion act in series, as in the other models: where the bias has
taken the core the share t of the way from its own reluctivity to air's, it has ν(f)·(1 − t) + t.

Shapes: F frequencies; W windings; K basis fields, of which the first W carry the currents; L levels of saturation;
C cells of the core with Q quadrature points each; S sections.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array, csr_array

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.solvers.prisms.correction import CorrectionSpace, orthonormal_mixes
from emdesign.solvers.prisms.meshed_core import MeshedPrisms
from emdesign.solvers.prisms.saturation import BiasField
from emdesign.solvers.prisms.static import products
from emdesign.solvers.projection import solve_reduced, symmetric_part

_SNAPSHOT_RATIO = 4.0  # of successive permeabilities, between which a projection errs far less than the mesh
_LEVEL_RATIO = 1.2  # of successive levels, between which the dispersion is interpolated linearly


class CoreResponse:
    """The solution at all frequencies.

    Args:
        meshed: The core and its linear field.
        correction: Gives the space in which that field changes, which is made only if it does.
        permeability: (F,), relative and without bias.
        bias: The field of the direct currents, if there are any.
    """

    def __init__(
        self,
        meshed: MeshedPrisms,
        correction: Callable[[], CorrectionSpace],
        permeability: Array,
        bias: BiasField | None,
    ) -> None:
        self._meshed = meshed
        space = meshed.space
        self.volumes = space.in_cells(meshed.is_core, space.volumes)
        if bias is None:
            self._direction = np.zeros((*self.volumes.shape, 3))
            self._static = np.full((2, *self.volumes.shape), meshed.permeability)
        else:
            self._direction = bias.direction
            self._static = np.array([bias.along, bias.across])
        self._unbiased = permeability
        self._windings = len(meshed.static.fields)
        is_unchanged = bias is None and (permeability == meshed.permeability).all()
        self.fields = meshed.static.fields if is_unchanged else self._basis(correction())  # (K, 3, Z, P)

        in_core = space.in_cells(meshed.is_core, self.fields)  # (C, Q, K, 3)
        components = np.einsum("cqbk,cqk->cqb", in_core, self._direction)
        along = components[..., None] * self._direction[:, :, None]
        self._parts = np.array([along, in_core - along])
        levels, self._to_levels = self._levels()
        self._factors = self._blended(levels, permeability[:, None]) / levels  # (F, L)

        self.amplitudes, permeance = self._projected()  # (F, K, W)
        self.inductance = MU0 * symmetric_part(permeance)  # (F, W, W), complex

    def _projected(self) -> tuple[Array, Array]:
        """The amplitudes of the basis fields for an ampere in each winding, and the permeance L / μ0."""
        meshed, windings = self._meshed, self._windings
        in_air = products(self.fields, meshed.outside * meshed.space.volumes)
        terms = np.array([in_air, *self._core_energies()])
        coefficients = np.insert(self._factors, 0, 1, axis=1)
        of_currents = np.tensordot(coefficients, terms[:, :windings], 1)  # (F, W, K)
        loads = -of_currents[..., windings:].mT
        free = solve_reduced(terms[:, windings:, windings:], coefficients, loads)
        currents = np.broadcast_to(np.eye(windings), (len(coefficients), windings, windings))
        amplitudes = np.concatenate([currents, free], axis=1)
        return amplitudes, of_currents @ amplitudes

    def _core_energies(self) -> Iterator[Array]:
        """(K, K) for each level: ∫ μH·H of the basis fields, over its share of the core."""
        count, shares = len(self.fields), self._to_levels
        parts = self._parts.mT.reshape(-1, 3, count)
        for start, end in pairwise(shares.indptr):
            roots = np.sqrt(shares.data[start:end])[:, None, None]
            weighted = (roots * parts[shares.indices[start:end]]).reshape(-1, count)
            yield weighted.T @ weighted

    def _blended(self, static: Array, unbiased: Array | float) -> Array:
        """The permeability where the bias leaves `static` of it, at a frequency where the core has `unbiased`."""
        initial = 1 / self._meshed.permeability
        share = (1 / static - initial) / (1 - initial) if initial != 1 else 0 * static
        return 1 / ((1 - share) / unbiased + share)

    def _basis(self, correction: CorrectionSpace) -> Array:
        """The static solutions, and how those at other permeabilities differ from them."""
        initial = self._meshed.permeability
        others = []
        if (self._unbiased != initial).any():
            steps = np.log(np.abs(self._unbiased) / initial) / math.log(_SNAPSHOT_RATIO)
            lowest = min(math.floor(steps.min()), -1)
            highest = math.ceil(steps.max())
            others = [max(initial * _SNAPSHOT_RATIO**step, 1.0) for step in range(lowest, highest + 1) if step]
        tensors = [self._blended(self._static, each) for each in [initial, *others]]
        systems = (correction.system(self._direction, along, across) for along, across in tensors)
        first, *snapshots = (system.unit_states() for system in systems)
        states = [*first, *(state for snapshot in snapshots for state in snapshot - first)]
        fields = np.array([correction.everywhere(state) for state in states])
        if not snapshots:
            return fields
        driven, changes = np.split(fields, [self._windings])
        mixes = orthonormal_mixes(products(changes, self._meshed.space.volumes))
        return np.concatenate([driven, np.tensordot(mixes.T, changes, 1)])

    def _levels(self) -> tuple[Array, csr_array]:
        """Static permeabilities (L,), and the matrix (L, 2·C·Q) that shares each point's μ·dV among its two nearest."""
        static = self._static.ravel()
        positions = np.log(static / static.min()) / math.log(_LEVEL_RATIO)
        lower = positions.astype(int)
        beyond = positions - lower
        levels = static.min() * _LEVEL_RATIO ** np.arange(lower.max() + 2)
        weights = (self._static * self.volumes).ravel()
        entries = np.concatenate([weights * (1 - beyond), weights * beyond])
        places = np.concatenate([lower, lower + 1]), np.tile(np.arange(len(static)), 2)
        shares = coo_array((entries, places)).tocsr()
        shares.eliminate_zeros()
        return levels, shares

    def exposure(self) -> Array:
        """(F, W, W): Re ∫ H*·H along the wires."""
        of_basis = self._meshed.static.exposure(self.fields)
        return (self.amplitudes.conj().mT @ of_basis @ self.amplitudes).real

    def section_flux_density(self) -> Array:
        """(F, S, W)."""
        slices, to_sections = self._meshed.sections
        points = self.volumes.shape[1]
        of_points = np.tile(slices[self._meshed.is_core].repeat(points), 2)
        by_level = self._to_levels.tocoo()
        level, point = by_level.coords
        is_cut = of_points[point] >= 0
        count = to_sections.shape[1]
        rows = level * count + of_points[point]
        shape = by_level.shape[0] * count, by_level.shape[1]
        sums = coo_array((by_level.data[is_cut], (rows[is_cut], point[is_cut])), shape)
        integrals = sums @ self._parts[..., 2].reshape(-1, len(self.fields))
        of_basis = to_sections @ integrals.reshape(-1, count, len(self.fields))
        return MU0 * np.tensordot(self._factors, of_basis, 1) @ self.amplitudes

    def in_core(self, currents: Array) -> Array:
        """(C, Q, 3): B at the first frequency, for `currents` (W,)."""
        parts = np.einsum("pcqbk,b->pcqk", self._parts, self.amplitudes[0] @ currents)
        permeability = self._blended(self._static, self._unbiased[0])
        return MU0 * (permeability[..., None] * parts).sum(axis=0)

    def everywhere(self, currents: Array) -> Array:
        """(3, Z, P): the same in all space."""
        meshed = self._meshed
        field = np.tensordot(self.amplitudes[0] @ currents, self.fields, 1)
        flux_density = MU0 * meshed.space.spread(meshed.static.permeability) * field.astype(complex)
        meshed.space.set_cells(meshed.is_core, flux_density, self.in_core(currents))
        return flux_density
