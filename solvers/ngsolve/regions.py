"""The regions as solids in gmsh's OpenCASCADE kernel, and what the mesh must know of their faces and edges."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from emdesign.arrays import Array
from emdesign.geometries import Assembly
from emdesign.materials import Core, Dielectric
from emdesign.solvers.cad import add_solid
from emdesign.solvers.ngsolve.grades import Grade
from emdesign.solvers.ngsolve.symmetry import are_mirrored

# The size of elements at a region's edges, over its radius and the grade's `at_edges`.
# Flux crowds at the edges of a core's gap, and a thin sheet of metal needs no elements as small as its thickness.
_LARGEST, _SMALLEST, _IN_METAL = 1 / 5, 1 / 30, 1 / 2.5
_CLOSENESS = 1.25  # Sizes fall with this power of the distance to the next edge, since the field grows as that shrinks.
_SAMPLES = 150  # along an edge as long as the region's radius


@dataclass(frozen=True)
class RegionSolid:
    """`volumes` are gmsh's tags, and hold until the solids are cut."""

    number: int
    volumes: list[int]
    centroids: Array  # (n, 3), of its faces
    edges: list[tuple[set[int], Array]]  # each edge's ends, and points (n, 3) along it
    radius: float
    thickness: float  # twice its volume over its surface
    is_core: bool

    def is_mirrored(self, axis: int) -> bool:
        """Whether its faces' centroids have exact images across an `axis`, and the points along its edges near ones."""
        along = np.concatenate([self.centroids, *(points for _, points in self.edges)])
        return are_mirrored(self.centroids, axis) and are_mirrored(along, axis, within=self.radius / _SAMPLES)


def add_regions(gmsh: Any, assembly: Assembly, unit: float) -> list[RegionSolid]:
    """All but the dielectrics, which are as air."""
    placed = [(region, part.pose) for part in assembly.parts for region in part.regions]
    volumes = {
        number: add_solid(gmsh.model.occ, region.solid, pose, unit)
        for number, (region, pose) in enumerate(placed)
        if not isinstance(region.material, Dielectric)
    }
    gmsh.model.occ.synchronize()
    solids = []
    for number, own in volumes.items():
        region, occ = assembly.regions[number], gmsh.model.occ
        corners = np.reshape([occ.getBoundingBox(3, tag) for tag in own], (-1, 3))
        about_axis = math.hypot(region.solid.extent.outer, region.solid.extent.height / 2) / unit
        radius = min(about_axis, float(np.linalg.norm(np.ptp(corners, axis=0))) / 2)
        faces = gmsh.model.getBoundary([(3, tag) for tag in own], combined=False, oriented=False)
        curves = {tag for _, tag in gmsh.model.getBoundary(faces, combined=False, oriented=False)}
        # A cylinder's seam has that one face on both sides, and is no edge.
        edges = [tag for tag in sorted(curves) if len(set(gmsh.model.getAdjacencies(1, tag)[0])) > 1]
        centroids = np.array([occ.getCenterOfMass(*face) for face in faces])
        thickness = 2 * region.solid.volume / unit**3 / sum(occ.getMass(*face) for face in faces)
        sampled = [_sampled(gmsh, tag, radius / _SAMPLES) for tag in edges]
        solids.append(
            RegionSolid(number, own, centroids, sampled, radius, thickness, isinstance(region.material, Core))
        )
    return solids


def _sampled(gmsh: Any, curve: int, spacing: float) -> tuple[set[int], Array]:
    (start,), (end,) = gmsh.model.getParametrizationBounds(1, curve)
    count = 2 * math.ceil(gmsh.model.occ.getMass(1, curve) / spacing / 2) + 1
    points = gmsh.model.getValue(1, curve, np.linspace(start, end, count)).reshape(-1, 3)
    return set(gmsh.model.getAdjacencies(1, curve)[1]), points


def along_edges(solids: list[RegionSolid], grade: Grade) -> tuple[Array, Array]:
    """Places on the regions' edges, and the size of elements there, by the distance to the next edge apart from it."""
    edges = [(solid, ends, points) for solid in solids for ends, points in solid.edges]
    trees = [KDTree(points) for _, _, points in edges]
    places, sizes = [np.zeros((0, 3))], [np.zeros(0)]
    for solid, ends, points in edges:
        if not solid.is_core:
            places.append(points)
            sizes.append(np.full(len(points), grade.at_edges * _IN_METAL * solid.radius))
            continue
        largest, smallest = _LARGEST * solid.radius, _SMALLEST * solid.radius
        low, high = points.min(axis=0) - largest, points.max(axis=0) + largest
        distances = np.full(len(points), largest)
        for (_, other_ends, _), tree in zip(edges, trees, strict=True):
            if not ends & other_ends and (tree.mins < high).all() and (tree.maxes > low).all():
                distances = np.minimum(distances, tree.query(points, distance_upper_bound=largest)[0])
        places.append(points)
        sizes.append(grade.at_edges * np.maximum(largest * (distances / largest) ** _CLOSENESS, smallest))
    return np.concatenate(places), np.concatenate(sizes)
