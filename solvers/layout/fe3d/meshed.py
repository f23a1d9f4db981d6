"""A layout's mesh and its windings' field on it: all that depends on neither frequency nor bias."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import cast

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import Assembly
from emdesign.geometries.assembly import Region
from emdesign.materials import Conductor, Core
from emdesign.solvers.core_eddy import region_permeability, static_permeability
from emdesign.solvers.fe3d.cores import PlacedCore
from emdesign.solvers.fe3d.domain import Domain
from emdesign.solvers.fe3d.edge_plan import EdgePlan
from emdesign.solvers.layout.fe3d.gaps import Portion, with_wider_gaps
from emdesign.solvers.layout.fe3d.sizing import FINENESS, LayoutFineness, edge_size, spots_near
from emdesign.solvers.layout.fe3d.sources import Sources
from emdesign.solvers.layout.fe3d.wires import PlacedWires
from emdesign.solvers.model import Resolution

_LAYER = 0.4  # the thickness of a layer that stands for a gap, in elements


@dataclass(frozen=True)
class LayoutCore:
    """A magnetic region, or the layers that stand for its thin gaps."""

    placed: PlacedCore
    portion: Portion
    region: Region[Core]
    region_number: int  # among the assembly's
    part: int
    size: float  # of the elements along its edges

    def susceptibility(self, frequency: Array) -> Array:
        """(F,), without bias."""
        return self.portion.permeability(region_permeability(self.region, frequency)) - 1


class MeshedLayout:
    """The mesh is made when it is first needed, and so never for parts without cores.

    Args:
        assembly: Parts in any poses, whose regions are cores or dielectrics.
        plane: The height of a perfect conductor below all parts.
        resolution: Of the mesh.
    """

    def __init__(self, assembly: Assembly, plane: float | None, resolution: Resolution) -> None:
        _check(assembly, plane)
        self.assembly = assembly
        self.plane = plane
        self._fineness = FINENESS[resolution]
        self.wires = [PlacedWires(part) for part in assembly.parts]
        ends = np.cumsum([0, *(len(part.windings) for part in assembly.parts)])
        self.rows = [slice(start, stop) for start, stop in pairwise(ends)]  # of each part's windings
        self.cores = _cores(assembly, self._fineness)

    @cached_property
    def domain(self) -> Domain:
        fineness, spots = self._fineness, []
        # Another part with a core brings small elements of its own.
        bare = [each.points for each in self.wires if not each.part.cores]
        for core in self.cores:
            others = (each.points for number, each in enumerate(self.wires) if number != core.part)
            if not all(core.placed.distance(points).all() for points in others):
                raise BuildError("a wire passes through the core of another part. Move them apart.")
            spots += spots_near(core.placed, core.size, self.wires[core.part].points, bare, fineness)
        places, spot_sizes = np.hsplit(np.reshape(spots, (-1, 4)), [3])
        plan = EdgePlan(
            cores=[core.placed for core in self.cores],
            sizes=np.array([core.size for core in self.cores]),
            spots=places,
            spot_sizes=spot_sizes.ravel(),
            arc=fineness.arc,
            growth=fineness.growth,
            air_ratio=fineness.air_ratio,
            plane=self.plane,
        )
        return Domain(plan.affordable("Place fewer parts, or use analytic."))

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.domain, self.wires)

    def of_wires(self, currents: Array, points: Array) -> Array:
        """(n, 3): H of the windings' `currents` at `points` (n, 3), in empty space."""
        by_part = zip(self.wires, self.rows, strict=True)
        return np.sum([wires.field(np.asarray(currents)[rows], points) for wires, rows in by_part], axis=0)


def _check(assembly: Assembly, plane: float | None) -> None:
    for name, region in zip(assembly.names, assembly.regions, strict=False):
        if isinstance(region.material, Conductor):
            raise BuildError(f"fe3d cannot couple parts through the eddy currents in {name}. Use ngsolve.")
    cored = Assembly(tuple(part for part in assembly.parts if part.cores))
    lowest = cored.bounds[0][2] if cored.parts else np.inf
    if plane is not None and plane >= min(lowest, assembly.loops().polygons()[..., 2].min()):
        raise BuildError("the chassis must lie below all parts.")


def _cores(assembly: Assembly, fineness: LayoutFineness) -> list[LayoutCore]:
    owned = [(number, region) for number, part in enumerate(assembly.parts) for region in part.regions]
    cores = []
    for index, (part, region) in enumerate(owned):
        if not isinstance(region.material, Core):
            continue
        core = cast("Region[Core]", region)
        size = edge_size(core.solid, fineness)
        static = np.array(static_permeability(core.material))
        for portion in with_wider_gaps(core.solid, _LAYER * size):
            material = Core(float(portion.permeability(static))) if portion.air else core.material
            placed = PlacedCore(portion.solid, assembly.parts[part].pose, material)
            cores.append(LayoutCore(placed, portion, core, index, part, size))
    return cores
