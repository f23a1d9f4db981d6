"""How fine a mesh is to be, and whether it fits in memory.

gmsh gets the sizes as a `MathEval` field. Its `Distance` fields mesh a ring in the same time, but measure only from
whole faces and edges, and the finest elements may be needed on a part of one.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import Pose
from emdesign.solvers.fe3d.cores import PlacedCore

MOST_ELEMENTS = 200_000  # about 1.4 GB
_BYTES_PER_ELEMENT = 7_000  # measured, at the peak of a solve
ELEMENTS_PER_CUBE = 6.6  # measured: gmsh's tetrahedra in a cube whose side is their size
_ESTIMATE_STEPS = 24  # of the grid that counts them, on each side of a zone

# A mesh that is too large is coarsened by these factors in turn. Each halves the elements.
_COARSENING = (1, 1.3, 1.7, 2.2)
_GROWTH_EXPONENT = 0.6  # the growth rises by less than the sizes, since it coarsens all the air at once
_STEEPEST_GROWTH = 0.6  # beyond it, neighbouring elements differ too much to be well shaped
_WIDEST_ARC = 0.75  # in radians, of one element: eight of them still make a circle


@dataclass(frozen=True)
class SizeZone:
    """The places `inner` ≤ r ≤ `outer`, `low` ≤ |z| ≤ `high` of a core. Elements there measure size · r / outer."""

    inner: float
    outer: float
    low: float
    high: float
    size: float

    def size_at(self, r: Array, z: Array, growth: float) -> Array:
        """The size that it asks for at `r` and `z` ≥ 0, which rises by `growth` times the distance from it."""
        nearest_r = r.clip(self.inner, self.outer)
        nearest_z = z.clip(self.low, self.high)
        distance = np.hypot(r - nearest_r, z - nearest_z)
        return self.size * nearest_r / self.outer + growth * distance

    def formula(self, r: str, z: str, growth: float, unit: float) -> str:
        """`size_at` for gmsh, from the formulas of `r` and `z`, with lengths in multiples of `unit`."""
        lengths = self.inner, self.outer, self.low, self.high, self.size
        inner, outer, low, high, size = (f"{length / unit:.9f}" for length in lengths)
        nearest_r = outer if inner == outer else f"min(max({r},{inner}),{outer})"
        distance = f"sqrt(({r}-{nearest_r})^2+max({low}-{z},{z}-{high},0)^2)"
        return f"{size}*{nearest_r}/{outer}+{growth}*{distance}"

    def coarsened(self, factor: float) -> "SizeZone":
        return replace(self, size=min(factor * self.size, _WIDEST_ARC * self.outer))


class Plan(ABC):
    """The cores to mesh, the box of air round them, and the elements' size."""

    cores: Sequence[PlacedCore]
    growth: float  # of the elements' size with their distance from the finest
    air_ratio: float  # half the side of the box of air, over the radius that encloses the cores
    plane: float | None = None  # the height of a level face that divides the air, below all cores

    @abstractmethod
    def set_sizes(self, gmsh: Any, solids: list[list[int]]) -> None:
        """Tell gmsh, in multiples of `unit`. `solids` holds the volumes of each core."""

    @property
    @abstractmethod
    def elements(self) -> int:
        """An estimate of their number."""

    @abstractmethod
    def coarsened(self, factor: float, growth: float) -> Self:
        """With elements that are larger by a `factor`, and another `growth`."""

    @property
    def unit(self) -> float:
        """A length of the cores' order of size."""
        return self.cores[0].radius

    @property
    def box(self) -> tuple[Array, float]:
        """The centre (3,) of the box of air, and half its side."""
        centre = np.mean([core.pose.centre for core in self.cores], axis=0)
        reach = max(math.dist(core.pose.centre, centre) + core.bounding_radius for core in self.cores)
        depth = 0.0 if self.plane is None else centre[2] - self.plane
        return centre, self.air_ratio * max(reach, depth)

    def affordable(self, advice: str) -> Self:
        """Itself, or coarser by as little as the limit needs. Beyond that, the design is refused with `advice`."""
        for factor in _COARSENING:
            plan = self.coarsened(factor, min(self.growth * factor**_GROWTH_EXPONENT, _STEEPEST_GROWTH))
            if plan.elements <= MOST_ELEMENTS:
                return plan
        gigabytes = plan.elements * _BYTES_PER_ELEMENT / 1e9
        raise BuildError(
            f"fe3d would need about {plan.elements:,} tetrahedra and {gigabytes:.1f} GB "
            f"for so slender a core, and its limit is {MOST_ELEMENTS:,} tetrahedra. {advice}"
        )


@dataclass(frozen=True)
class MeshPlan(Plan):
    """For bodies of revolution. The elements' size is the least that any zone asks for."""

    cores: Sequence[PlacedCore]
    zones: Sequence[Sequence[SizeZone]]  # for each core, in its own frame
    growth: float
    air_ratio: float

    def set_sizes(self, gmsh: Any, solids: list[list[int]]) -> None:
        sizes = []
        for core, zones in zip(self.cores, self.zones, strict=True):
            x, y, z = _own_coordinates(core.pose, self.unit)
            r = f"sqrt({x}^2+{y}^2)"
            sizes += [zone.formula(r, f"abs({z})", self.growth, self.unit) for zone in zones]
        fields = gmsh.model.mesh.field
        least = fields.add("MathEval")
        fields.setString(least, "F", f"min({','.join(sizes)})")
        fields.setAsBackgroundMesh(least)

    @property
    def elements(self) -> int:
        """From ∫ dV / size³ round each core."""
        cubes = sum(map(self._cubes, self.cores, self.zones))
        return round(ELEMENTS_PER_CUBE * cubes)

    def _cubes(self, core: PlacedCore, zones: Sequence[SizeZone]) -> float:
        """∫ dV / size³ by the midpoint rule, on a grid in r and |z| that is graded towards every zone's bounds."""
        finest = min(zone.size for zone in zones)
        farthest = self.air_ratio * max(core.radius, 2 * core.half_height)
        steps = np.geomspace(finest / 2, farthest, _ESTIMATE_STEPS)
        r, widths = _graded_cells([(zone.inner, zone.outer) for zone in zones], steps)
        z, heights = _graded_cells([(zone.low, zone.high) for zone in zones], steps)
        size = np.min([zone.size_at(r[:, None], z, self.growth) for zone in zones], axis=0)
        annuli = 2 * math.pi * r * widths
        return float(annuli @ size**-3 @ (2 * heights))

    def coarsened(self, factor: float, growth: float) -> Self:
        coarser = [[zone.coarsened(factor) for zone in zones] for zones in self.zones]
        return replace(self, zones=coarser, growth=growth)


def _own_coordinates(pose: Pose, unit: float) -> list[str]:
    """The formulas of a part's own x, y and z."""
    formulas = []
    for axis in pose.frame.T:
        factors = [*axis, -axis @ pose.centre / unit]
        variables = ["*x", "*y", "*z", ""]
        terms = [f"({factor:.15f}){variable}" for factor, variable in zip(factors, variables, strict=True) if factor]
        formulas.append(f"({'+'.join(terms)})")
    return formulas


def _graded_cells(bounds: list[tuple[float, float]], steps: Array) -> tuple[Array, Array]:
    """The middles and widths of cells from 0 upwards, whose ends lie `steps` away from each bound."""
    ends = np.add.outer(np.unique(bounds), np.r_[0, steps, -steps])
    ends = np.unique(ends.clip(min=0))
    return (ends[1:] + ends[:-1]) / 2, np.diff(ends)
