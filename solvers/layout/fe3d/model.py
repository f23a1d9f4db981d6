"""What placed parts add to each other's inductances: all of them together, less each alone in open space.

Both are solved on one mesh, with air in place of what is absent. The mesh's error in a part's own inductance, which may
be far larger than a neighbour's effect, so cancels.

Shapes: F frequencies, W windings and R regions of all parts, C cores of the mesh.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import BuildError, SolveError
from emdesign.geometries import Assembly
from emdesign.materials import Conductor, Core
from emdesign.solvers.core_eddy import region_permeability, static_permeability
from emdesign.solvers.fe3d.cores import PlacedCore
from emdesign.solvers.fe3d.domain import Domain
from emdesign.solvers.fe3d.edge_plan import EdgePlan
from emdesign.solvers.fe3d.fields import TetrahedralField
from emdesign.solvers.fe3d.reaction import Reaction
from emdesign.solvers.fe3d.saturation import magnetise
from emdesign.solvers.layout.fe3d.gaps import with_wider_gaps
from emdesign.solvers.layout.fe3d.sizing import FINENESS, LayoutFineness, edge_size, spots_near
from emdesign.solvers.layout.fe3d.sources import Sources
from emdesign.solvers.layout.fe3d.wires import PlacedWires, in_air
from emdesign.solvers.model import Resolution
from emdesign.solvers.ring import choke_of
from emdesign.solvers.ring.fe3d.sections import SectionMeans

_LAYER = 0.4  # the thickness of a layer that stands for a gap, in elements
_RING_HARMONICS = 8  # of a neighbour's flux round a ring: about as many as the elements follow


@dataclass(frozen=True)
class _Core:
    """A magnetic region, or the layers that stand for its thin gaps."""

    placed: PlacedCore
    part: int
    region: int  # among the assembly's
    size: float  # of the elements along its edges
    susceptibility: Array  # (F,)


class MeshedLayout:
    """The solution for an assembly.

    Args:
        assembly: Parts in any poses, whose regions are cores or dielectrics.
        frequency: (F,), in hertz.
        plane: The height of a perfect conductor below all parts.
        resolution: Of the mesh.
        bias: (W,), direct currents.
    """

    def __init__(
        self,
        assembly: Assembly,
        frequency: Array,
        plane: float | None = None,
        resolution: Resolution = "normal",
        bias: Array | None = None,
    ) -> None:
        _check(assembly, plane)
        self._assembly, self._frequency, self._plane, self._bias = assembly, frequency, plane, bias
        self._fineness = FINENESS[resolution]
        self._wires = [PlacedWires(part) for part in assembly.parts]
        ends = np.cumsum([0, *(len(part.windings) for part in assembly.parts)])
        self._rows = [slice(start, stop) for start, stop in pairwise(ends)]
        self._cores = _cores(assembly, frequency, self._fineness)

    @cached_property
    def _domain(self) -> Domain:
        fineness, spots = self._fineness, []
        for core in self._cores:
            others = (each.points for number, each in enumerate(self._wires) if number != core.part)
            if not all(core.placed.distance(points).all() for points in others):
                raise BuildError("a wire passes through the core of another part. Move them apart.")
            # Another part with a core brings small elements of its own.
            bare = [each.points for each in self._wires if not each.part.cores]
            spots += spots_near(core.placed, core.size, self._wires[core.part].points, bare, fineness)
        places, spot_sizes = np.hsplit(np.reshape(spots, (-1, 4)), [3])
        plan = EdgePlan(
            cores=[core.placed for core in self._cores],
            sizes=np.array([core.size for core in self._cores]),
            spots=places,
            spot_sizes=spot_sizes.ravel(),
            arc=fineness.arc,
            growth=fineness.growth,
            air_ratio=fineness.air_ratio,
            plane=self._plane,
        )
        return Domain(plan.affordable("Place fewer parts, or use analytic."))

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self._domain, self._wires)

    def _reaction(self, domain: Domain, potential: Array, cores: list[int], rows: slice) -> Reaction:
        """Of some `cores` to the windings of some `rows`."""
        domain = domain.with_only([domain.cores[index] for index in cores])
        linked = self._sources.linked[cores, rows]
        unbiased = [self._cores[index].susceptibility for index in cores]
        bias = None if self._bias is None else self._bias[rows]
        _, susceptibilities = magnetise(domain, potential[:, rows], linked, unbiased, bias)
        for each in susceptibilities:
            each.is_uniform = False  # h may pass from one core into the next, and is then no solution by itself.
        return Reaction(domain, potential[:, rows], linked, susceptibilities)

    @cached_property
    def _together(self) -> Reaction:
        domain, potential = self._domain, self._sources.potential
        if self._plane is not None:
            domain, potential = domain.above_plane(), potential + self._sources.of_images(self._plane)
        return self._reaction(domain, potential, list(range(len(self._cores))), slice(None))

    @cached_property
    def _alone(self) -> list[tuple[Reaction, list[int], slice]]:
        """For each part with a core: its solution, its cores and its rows."""
        found = []
        for part, rows in enumerate(self._rows):
            if cores := [index for index, core in enumerate(self._cores) if core.part == part]:
                found.append((self._reaction(self._domain, self._sources.potential, cores, rows), cores, rows))
        return found

    @cached_property
    def inductance(self) -> Array:
        """(F, W, W), complex: the interaction."""
        permeance = np.tile(in_air(self._wires, self._rows, self._plane) + 0j, (len(self._frequency), 1, 1))
        if self._cores:
            permeance += self._together.permeance()
            for reaction, _, rows in self._alone:
                permeance[:, rows, rows] -= reaction.permeance()
        if not np.isfinite(permeance).all():
            raise SolveError("fe3d found no finite coupling. Check the cores' permeabilities and the frequencies.")
        return MU0 * permeance

    def lagging_by_region(self) -> Array:
        """(R, F, W, W): each region's share of the imaginary part of `inductance`."""
        shares = np.zeros((len(self._assembly.regions), *self.inductance.shape))
        if self._cores:
            by_core = self._together.loss_permeances()
            for reaction, cores, rows in self._alone:
                by_core[cores, :, rows, rows] -= reaction.loss_permeances()
            np.add.at(shares, [core.region for core in self._cores], MU0 * by_core)
        return shares

    def added_to_rings(self) -> dict[int, Array]:
        """For each part that is a choke: what the others add to the flux density (F, S, W) in its ring's sections.

        Unlike a rod's, a ring's windings do not link all the flux that a neighbour sends through it.
        """
        added = {}
        for alone, (index, *_), rows in self._alone:
            part = self._cores[index].part
            if choke := choke_of(self._assembly.unplaced(part)):
                means = SectionMeans(choke, self._domain.cores[index], _RING_HARMONICS)
                added[part] = self._together.flux(index, means.direction, means)
                added[part][..., rows] -= alone.flux(0, means.direction, means)
        return added

    def of_wires(self, currents: Array, points: Array) -> Array:
        """(n, 3): H of the `currents` (W,) at `points` (n, 3), in empty space."""
        by_part = zip(self._wires, self._rows, strict=True)
        return np.sum([wires.field(currents[rows], points) for wires, rows in by_part], axis=0)

    @cached_property
    def field(self) -> TetrahedralField:
        """In open space, if there is a core."""
        return TetrahedralField(self._together, np.eye(len(self._assembly.windings)), self.of_wires)


def _check(assembly: Assembly, plane: float | None) -> None:
    for name, region in zip(assembly.names, assembly.regions, strict=False):
        if isinstance(region.material, Conductor):
            raise BuildError(f"fe3d cannot couple parts through the eddy currents in {name}. Use ngsolve.")
    cored = Assembly(tuple(part for part in assembly.parts if part.cores))
    lowest = cored.bounds[0][2] if cored.parts else np.inf
    if plane is not None and plane >= min(lowest, assembly.loops().polygons()[..., 2].min()):
        raise BuildError("the chassis must lie below all parts.")


def _cores(assembly: Assembly, frequency: Array, fineness: LayoutFineness) -> Sequence[_Core]:
    owned = [(number, part, region) for number, part in enumerate(assembly.parts) for region in part.regions]
    cores = []
    for index, (number, part, region) in enumerate(owned):
        if not isinstance(region.material, Core):
            continue
        size = edge_size(region.solid, fineness)
        permeability = region_permeability(region, frequency)
        static = np.array(static_permeability(region.material))
        for portion in with_wider_gaps(region.solid, _LAYER * size):
            material = Core(float(portion.permeability(static))) if portion.air else region.material
            placed = PlacedCore(portion.solid, part.pose, material)
            cores.append(_Core(placed, number, index, size, portion.permeability(permeability) - 1))
    return cores
