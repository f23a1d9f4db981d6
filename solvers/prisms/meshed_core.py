"""A core on its mesh: what each cell holds, the field at its static permeability, and the sections across it."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import skfem

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries.solids import Prism
from emdesign.solvers.core_eddy import static_permeability
from emdesign.solvers.prisms.coil import current_blocks
from emdesign.solvers.prisms.grades import PrismGrade
from emdesign.solvers.prisms.plan import PlanMesh
from emdesign.solvers.prisms.space import Lagrange, PrismSpace
from emdesign.solvers.prisms.spacing import Spacing
from emdesign.solvers.prisms.static import StaticField
from emdesign.solvers.prisms.wound_core import Gap, Leg, WoundCore

MOST_BYTES = 2e9  # of the matrix
# A gap between mated faces is spread over a layer this thick, if it is this thin, both over the leg's half width.
# Its fringing field carries under 2 % of its flux, and the elements beside such a layer carry about as much.
_THIN, _LAYER = 1 / 75, 1 / 15
_MINOR = 0.12  # It must also take less than this share of the ampere-turns, or its field would heat the nearest wires.


class MeshedPrisms:
    """A `core` at one `grade`. Arrays of cells are (intervals along z, triangles of the plan)."""

    def __init__(self, core: WoundCore, grade: PrismGrade) -> None:
        self.core = core
        self.blocks = current_blocks(core)
        self.permeability = static_permeability(core.region.material)
        has_front = core.has_neck and core.region.material.magnetisation is not None
        self.spacing = spacing = Spacing(grade, core.scale, has_front)
        centre_gaps = self._resolved_gaps(core.centre)
        outer_gaps = [gap for leg in core.outer for gap in self._resolved_gaps(leg)]
        spaces = [space for leg in (core.centre, *core.outer) for space in self._spaces(leg)]

        self._plan = PlanMesh(core, spacing, centre_gaps, outer_gaps)
        prisms = core.prisms + [prism for prism, _ in spaces]
        faces = [z for prism in prisms for z in (prism.bottom, prism.top)]
        window = Gap(core.centre.prism.bottom, core.centre.prism.top)
        self.levels = spacing.levels(faces, window, centre_gaps + outer_gaps, self.blocks, core.is_even_in_z)
        self.space = self.elements(order=2)
        self._check_size()

        self.is_core = np.any([self._cells_of(prism) for prism in core.prisms], axis=0)
        permeability = np.where(self.is_core, self.permeability, 1.0)
        for prism, of_space in spaces:
            cells = self._cells_of(prism)
            permeability[cells] = of_space
            self.is_core[cells] = False
        self.static = StaticField(self.space, permeability, self.blocks, self._offsets)

    @cached_property
    def outside(self) -> Array:
        """The relative permeability at the quadrature points outside the core, and 0 within it."""
        return self.space.spread(np.where(self.is_core, 0.0, self.static.permeability))

    def elements(self, order: int) -> PrismSpace:
        """Of this `order`, on the mesh."""
        copies = 2 * (1 + self.core.is_even_in_y) * (1 + self.core.is_even_in_z)
        plan, column = self._meshes
        return PrismSpace(Lagrange(plan, order), Lagrange(column, order), copies)

    @cached_property
    def _meshes(self) -> tuple[skfem.MeshTri, skfem.Mesh]:
        points = np.array([self._plan.points.real, self._plan.points.imag])
        return skfem.MeshTri(points, self._plan.triangles.T.copy()), skfem.MeshLine(self.levels)

    def _check_size(self) -> None:
        """The factor holds two dense blocks for each level."""
        needed = 8 * self.space.size * 2 * self.space.plan.size
        if needed > MOST_BYTES:
            raise BuildError(
                f"fe3d would need {needed / 1e9:.1f} GB for this core, and its limit is {MOST_BYTES / 1e9:.0f} GB. "
                "Use a coarser resolution, or fewer gaps."
            )

    def _resolved_gaps(self, leg: Leg) -> list[Gap]:
        """A leg's gaps, unless it has only the one between mated faces."""
        core = self.core
        path = core.region.solid.volume / core.centre.prism.area
        as_air = path / self.permeability + core.centre.air + core.outer[0].air
        is_minor = leg.air < min(_THIN * core.scale, _MINOR * as_air)
        return [] if is_minor and len(leg.gaps) == 1 else list(leg.gaps)

    def _spaces(self, leg: Leg) -> list[tuple[Prism, float]]:
        """Where a leg has gaps, or the layer that stands for one, and the permeability there."""
        thinnest = 0.0 if self._resolved_gaps(leg) else _LAYER * self.core.scale
        spaces = leg.widened_gaps(thinnest, self.permeability)
        return [(replace(leg.prism, bottom=gap.bottom, top=gap.top), value) for gap, value in spaces]

    def _cells_of(self, prism: Prism) -> Array:
        middles = (self.levels[1:] + self.levels[:-1]) / 2
        return np.outer((middles > prism.bottom) & (middles < prism.top), self._plan.within(prism))

    @cached_property
    def _legs(self) -> Array:
        """(2, triangles): whether each lies in the centre leg, and in an outer one."""
        outer = np.any([self._plan.within(leg.prism) for leg in self.core.outer], axis=0)
        return np.array([self._plan.within(self.core.centre.prism), outer])

    def _offsets(self, points: Array) -> Array:
        offsets = self.core.offset(points)
        in_centre, in_outer = self._legs
        offsets[in_centre] = -math.inf
        offsets[in_outer] = math.inf
        return offsets

    def return_reluctance(self) -> float:
        """The reluctance of the yokes and the outer legs over that of the centre leg, gaps apart, by their energies."""
        field = self.static.fields[0]
        at_points = (field**2).sum(axis=0) * self.space.volumes
        energies = self.space.in_cells(self.is_core, at_points).sum(axis=1)
        in_centre = self._cells_of(self.core.centre.prism)[self.is_core]
        return float(energies[~in_centre].sum() / energies[in_centre].sum())

    @cached_property
    def sections(self) -> tuple[Array, Array]:
        """The cross-sections: each slice of a leg, and the narrowest way through a yoke for the centre leg's flux.

        Returns:
            The slice that each cell belongs to, or −1.
            The matrix (S, slices) from ∫ B_z dV in the slices to the mean flux density in the sections.
        """
        core = self.core
        in_window = self._cells_of(core.centre.prism).any(axis=1)
        slices = np.full(self.is_core.shape, -1)
        volumes: list[float] = []
        cell_volumes = self.space.copies * np.outer(np.diff(self.levels), self.space.plan.weights.sum(axis=1))
        for leg in self._legs[::-1]:
            for level in np.flatnonzero(in_window & (self.is_core & leg).any(axis=1)):
                slices[level, leg] = len(volumes)
                volumes.append(cell_volumes[level, leg].sum())
        means = np.diag(1 / np.array(volumes))
        return slices, np.vstack([means, means[-1] * core.centre.prism.area / core.yoke_area])
