"""A mesh for cores of any shape: finest along their edges, where the field is singular, and at chosen spots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.solids import Extruded, Solid, built_in
from emdesign.solvers.fe3d.cores import PlacedCore
from emdesign.solvers.fe3d.plan import ELEMENTS_PER_CUBE, Plan

_CURVE, _VOLUME = 1, 3  # gmsh's dimensions
_SAMPLES_PER_ELEMENT = 2  # along an edge, from which gmsh measures distances


def edge_lengths(solid: Solid) -> list[float]:
    """Of the edges of each of its pieces, with a tube's seams. Some vanish where pieces touch."""
    lengths = []
    solid = built_in(solid)
    if isinstance(solid, Extruded):
        for prism in solid.prisms:
            uprights = [prism.top - prism.bottom] * len(prism.outline.corners)
            lengths += 2 * [side.length for side in prism.outline.sides] + uprights + 2 * [2 * math.pi * prism.bore]
    else:
        for tube in solid.rectangles:
            lengths += 2 * [2 * math.pi * tube.inner, 2 * math.pi * tube.outer, tube.height]
    return lengths


@dataclass(frozen=True)
class EdgePlan(Plan):
    """The elements grow with their distance from the nearest edge or spot."""

    cores: Sequence[PlacedCore]
    sizes: Array  # (cores,): of the elements along each one's edges
    spots: Array  # (n, 3)
    spot_sizes: Array  # (n,)
    arc: float  # in radians, the most that an element spans on a curved face
    growth: float
    air_ratio: float
    plane: float | None = None

    def set_sizes(self, gmsh: Any, solids: list[list[int]]) -> None:
        model, fields = gmsh.model, gmsh.model.mesh.field
        sizes = []
        for core, volumes, size in zip(self.cores, solids, self.sizes, strict=True):
            faces = {face for volume in volumes for face in model.getAdjacencies(_VOLUME, volume)[1]}
            curves = {curve for face in faces for curve in model.getAdjacencies(_CURVE + 1, face)[1]}
            distance = fields.add("Distance")
            fields.setNumbers(distance, "CurvesList", sorted(curves))
            samples = math.ceil(_SAMPLES_PER_ELEMENT * max(edge_lengths(core.solid)) / size)
            fields.setNumber(distance, "Sampling", samples + 2)  # It leaves out both ends.
            sizes.append(f"{size / self.unit:.9f}+{self.growth}*F{distance}")
        for (x, y, z), size in zip(self.spots / self.unit, self.spot_sizes / self.unit, strict=True):
            sizes.append(f"{size:.9f}+{self.growth}*sqrt((x{-x:+.9f})^2+(y{-y:+.9f})^2+(z{-z:+.9f})^2)")
        least = fields.add("MathEval")
        fields.setString(least, "F", f"min({','.join(sizes)})")
        fields.setAsBackgroundMesh(least)
        gmsh.option.setNumber("Mesh.MeshSizeFromCurvature", round(2 * math.pi / self.arc))

    @property
    def elements(self) -> int:
        """∫ dV / size³ is π / (size · growth²) for each length of a lone edge, and less where edges lie close."""
        along_edges = np.array([sum(edge_lengths(core.solid)) for core in self.cores]) / self.sizes
        return round(ELEMENTS_PER_CUBE * math.pi * along_edges.sum() / self.growth**2)

    def coarsened(self, factor: float, growth: float) -> Self:
        return replace(self, sizes=factor * self.sizes, spot_sizes=factor * self.spot_sizes, growth=growth)
