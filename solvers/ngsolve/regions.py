"""The regions as solids in gmsh's OpenCASCADE kernel, and what the mesh must know of their faces and edges."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from emdesign.arrays import Array
from emdesign.geometries import Assembly, Region
from emdesign.geometries.assembly import Material
from emdesign.materials import Core, Dielectric
from emdesign.solvers.cad import add_solid
from emdesign.solvers.ngsolve.grades import MeshGrade
from emdesign.solvers.ngsolve.symmetry import are_mirrored

# The size of elements at a region's edges, over its radius and the grade's `at_edges`.
_LARGEST, _SMALLEST = 1 / 5, 1 / 30  # at a core's: flux crowds at the edges of a gap
_IN_METAL = 1 / 2.5  # A thin sheet needs no elements as small as its thickness.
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
    return [_measured(gmsh, number, assembly.regions[number], own, unit) for number, own in volumes.items()]


def _measured(gmsh: Any, number: int, region: Region[Material], volumes: list[int], unit: float) -> RegionSolid:
    model, occ, extent = gmsh.model, gmsh.model.occ, region.solid.extent
    corners = np.reshape([occ.getBoundingBox(3, tag) for tag in volumes], (-1, 3))
    about_centre = float(np.linalg.norm(np.ptp(corners, axis=0))) / 2
    about_axis = math.hypot(extent.outer, extent.height / 2) / unit
    radius = min(about_axis, about_centre)
    faces = model.getBoundary([(3, tag) for tag in volumes], combined=False, oriented=False)
    curves = {tag for _, tag in model.getBoundary(faces, combined=False, oriented=False)}
    # A cylinder's seam has that one face on both sides, and is no edge.
    edges = [tag for tag in sorted(curves) if len(set(model.getAdjacencies(1, tag)[0])) > 1]
    surface = sum(occ.getMass(*face) for face in faces)
    return RegionSolid(
        number=number,
        volumes=volumes,
        centroids=np.array([occ.getCenterOfMass(*face) for face in faces]),
        edges=[_sampled(gmsh, tag, radius / _SAMPLES) for tag in edges],
        radius=radius,
        thickness=2 * region.solid.volume / unit**3 / surface,
        is_core=isinstance(region.material, Core),
    )


def _sampled(gmsh: Any, curve: int, spacing: float) -> tuple[set[int], Array]:
    (start,), (end,) = gmsh.model.getParametrizationBounds(1, curve)
    count = 2 * math.ceil(gmsh.model.occ.getMass(1, curve) / spacing / 2) + 1
    points = gmsh.model.getValue(1, curve, np.linspace(start, end, count)).reshape(-1, 3)
    return set(gmsh.model.getAdjacencies(1, curve)[1]), points


def along_edges(solids: list[RegionSolid], grade: MeshGrade) -> tuple[Array, Array]:
    """Places on the regions' edges, and the size of elements there, by the distance to the next edge apart from it."""
    edges = [(solid, ends, points) for solid in solids for ends, points in solid.edges]
    trees = [KDTree(points) for _, _, points in edges]
    places, sizes = [np.zeros((0, 3))], [np.zeros(0)]
    for solid, ends, points in edges:
        if solid.is_core:
            apart = [tree for (_, others, _), tree in zip(edges, trees, strict=True) if not ends & others]
            sizes.append(grade.at_edges * _at_core_edge(points, apart, solid.radius))
        else:
            sizes.append(np.full(len(points), grade.at_edges * _IN_METAL * solid.radius))
        places.append(points)
    return np.concatenate(places), np.concatenate(sizes)


def _at_core_edge(points: Array, others: list[KDTree], radius: float) -> Array:
    """(n,): the sizes at `points` (n, 3) along an edge, which shares no end with the `others`."""
    largest, smallest = _LARGEST * radius, _SMALLEST * radius
    low = points.min(axis=0) - largest
    high = points.max(axis=0) + largest
    distances = np.full(len(points), largest)
    for tree in others:
        if (tree.mins < high).all() and (tree.maxes > low).all():
            to_other, _ = tree.query(points, distance_upper_bound=largest)
            distances = np.minimum(distances, to_other)
    return np.maximum(largest * (distances / largest) ** _CLOSENESS, smallest)
