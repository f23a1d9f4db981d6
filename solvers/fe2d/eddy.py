"""The eddy-current problem of a cut.

The unknown is the flux ψ = ℓ·A in units of μ0, where ℓ is the length of the line that a point stands for: 2πr, or
a planar cut's depth. With w = 1/ℓ, a relative reluctivity ν and k² = jωμ0σ,

    ∫ w·ν·∇ψ·∇v + ∫_wires w·k²·(ψ − u)·(v − t) + ∫_regions w·k²·ψ·v = Σ I·⟨v⟩,

where ⟨v⟩ is the w-weighted mean over a wire, and the unknown u of each wire, tested with t, comes out as ⟨ψ⟩. A
wire's voltage is then I / (σ·∫w) + jωμ0·u. The form is affine in ν and k², and holds down to direct current.
"""

import math
from collections.abc import Iterable

import numpy as np
from scipy.sparse import coo_array

from emdesign.arrays import Array
from emdesign.geometries.tiling import AIR
from emdesign.solvers.fe2d import triangles
from emdesign.solvers.fe2d.mesh import CutMesh
from emdesign.solvers.fe2d.regions import RegionMaterial
from emdesign.solvers.fe2d.round_rims import RoundRim
from emdesign.solvers.fe2d.system import ElementGroup, System
from emdesign.solvers.fe2d.wires import AIR_TERM, WireGroup, WireMaterial, wire_group

_DISPERSED = 0.3  # a relative change of reluctivity that a few derivatives from far above no longer follow


class EddyProblem:
    """The elements of the air, of each region and of each group of wires, and the coefficients θ of their terms."""

    def __init__(
        self, mesh: CutMesh, materials: list[RegionMaterial], conductors: list[WireMaterial], frequency: Array
    ) -> None:
        """Integrate the element matrices.

        Args:
            mesh: Of the cut.
            materials: Of its regions.
            conductors: Of its windings.
            frequency: (F,).
        """
        self.mesh = mesh
        self.geometry = mesh.geometry
        self.materials = materials
        self.frequency = frequency
        self.weight = 1 / self.geometry.line_length(mesh.quadrature_points)
        self.grounded = mesh.triangulation.dofs_on(mesh.axis_and_far_chains)

        air_cells = np.flatnonzero(mesh.cell_regions == AIR)
        air_stiffness = triangles.stiffness(mesh, air_cells, self.weight[air_cells])
        self.air = self.on_triangles(air_cells, {AIR_TERM: air_stiffness})
        # By their numbers. A dielectric is left out of the mesh.
        present = sorted(set(mesh.cell_regions.tolist()) - {AIR})
        self.region_cells = {number: np.flatnonzero(mesh.cell_regions == number) for number in present}
        self.regions = {number: self._region(self.region_cells[number], materials[number]) for number in present}

        self.wires: list[WireGroup] = []
        self.size = mesh.size
        for number, rim in enumerate(mesh.rims):
            winding = self.geometry.wires.windings[rim.wires[0]]
            group, self.size = wire_group(mesh, number, conductors[winding], self.size)
            self.wires.append(group)

        self.coefficients: dict[str, Array] = {AIR_TERM: np.ones(len(frequency))}  # (F,) each
        self.static_coefficients = {AIR_TERM: 1.0}  # real, for direct current
        for material in materials + conductors:
            self.coefficients |= material.coefficients
            self.static_coefficients |= material.static_coefficients

    def _region(self, cells: Array, material: RegionMaterial) -> ElementGroup:
        weight = self.weight[cells]
        terms = {material.stiffness_term: triangles.stiffness(self.mesh, cells, weight)}
        if material.conducts:
            terms[material.eddy_term] = triangles.mass(self.mesh, cells, weight)
        return self.on_triangles(cells, terms)

    def on_triangles(self, cells: Array, terms: dict[str, Array]) -> ElementGroup:
        """Elements with these `terms` (T, n, n) on T `cells` of the mesh."""
        return ElementGroup(self.mesh.dofs[None, cells], terms, shared=3 * self.mesh.order)

    def system(self, regions: Iterable[ElementGroup]) -> System:
        """The air and the wires, with the linear `regions` or with others in their place."""
        wires = [group.elements for group in self.wires]
        return System([self.air, *wires, *regions], self.size, self.grounded)

    def loads(self, circuits: Array) -> coo_array:
        """(size, R): an ampere in each of R circuits, given the one (N,) that each wire belongs to."""
        meshed_currents = self.geometry.shares * self.geometry.wires.directions
        entries = []
        for group in self.wires:
            wires = group.rim.wires[:, None, None]
            values = meshed_currents[wires] * group.material.passes * group.mean
            rows = group.elements.dofs[..., 1:]
            entries.append(np.broadcast_arrays(values, rows, circuits[wires]))
        values, rows, columns = (np.concatenate(each, axis=None) for each in zip(*entries, strict=True))
        return coo_array((values, (rows, columns)), shape=(self.size, circuits.max() + 1))

    def series_impedance(self, circuits: Array) -> tuple[Array, Array]:
        """The resistance and the inductance (F, R) that the field does not hold, of circuits as for `loads`."""
        count = circuits.max() + 1
        resistance = np.zeros((len(self.frequency), count))
        inductance = np.zeros_like(resistance)
        for group in self.wires:
            wires = group.rim.wires
            in_circuits = np.bincount(circuits[wires], self.geometry.shares[wires], count)
            lengths = self.geometry.copies * group.length * group.material.passes**2 * in_circuits
            resistance += np.outer(group.material.resistance, lengths)
            inductance += np.outer(group.material.inductance, lengths)
        return resistance, inductance

    def elements_of(self, winding: int) -> list[ElementGroup]:
        """Those within one winding's wires."""
        windings = self.geometry.wires.windings
        chosen = [(group.elements, windings[group.rim.wires] == winding) for group in self.wires]
        return [elements.only(copies) for elements, copies in chosen if copies.any()]

    @property
    def eddy_terms(self) -> set[str]:
        """The names of the terms that k² multiplies."""
        of_regions = {material.eddy_term for material in self.materials if material.conducts}
        return of_regions | {group.material.eddy_term for group in self.wires}

    @property
    def onset(self) -> float:
        """The frequency from which the field changes its shape, by eddy currents or by a permeability."""
        return min(self._onset_in_metal(), self._onset_of_dispersion())

    def _onset_in_metal(self) -> float:
        """Where |k|²a² = 1, for a section of πa². Flat wires screen each other's faces, and so count together."""
        flat_wires = max(int(np.count_nonzero(self.geometry.wires.half_sizes)), 1)
        skins = [group.material.skin * (1 if isinstance(group.rim, RoundRim) else flat_wires) for group in self.wires]
        for region, material in zip(self.geometry.cut.assembly.regions, self.materials, strict=True):
            if not material.is_core:
                area = sum(each.width * each.height for each in region.solid.section)
                skins.append(abs(material.k_squared) * area / np.pi)
        strongest = np.max(skins)
        return float(self.frequency.max() / strongest) if strongest else math.inf

    def _onset_of_dispersion(self) -> float:
        eddy_terms = self.eddy_terms
        reluctivities = np.array([values for name, values in self.coefficients.items() if name not in eddy_terms])
        changes = abs(reluctivities / reluctivities[:, self.frequency.argmin(), None] - 1).max(axis=0)
        return float(self.frequency[changes > _DISPERSED].min(initial=math.inf))

    @property
    def only_skin_effect(self) -> bool:
        """Whether all wires are solid, and nothing else conducts."""
        are_solid = all(group.material.is_solid for group in self.wires)
        return are_solid and not any(material.conducts for material in self.materials)
