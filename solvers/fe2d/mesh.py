"""Curved triangles that fill a cut outside its wires.

An edge is an arc. Its bend is the angle by which it turns to the left, from its vertex with the lower number.
"""

from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.solvers.fe2d import nodes
from emdesign.solvers.fe2d.curves import cross, distance
from emdesign.solvers.fe2d.geometry import CutGeometry
from emdesign.solvers.fe2d.grades import Grade
from emdesign.solvers.fe2d.reference import EDGES, edge_shapes, triangle
from emdesign.solvers.fe2d.rims import rims_of
from emdesign.solvers.fe2d.sizing import ElementSizes
from emdesign.solvers.fe2d.triangulation import Triangulation

_ATTEMPTS = 5  # at a sound mesh, each finer than the last
_FINER_GROWTH, _FINER_ARCS = 0.85, 0.7  # from each attempt to the next
_LEAST_JACOBIAN = 0.01  # over the straight triangle's
_AREA_TOLERANCE = 1e-8  # relative: far above rounding
_OPENING_MARGIN = 1.5  # A triangle's angle must be so many times what an arc takes of it.
_OFF_THE_ENDS = 1e-6  # of an edge: the blending function is 0/0 at its ends


class CutMesh:
    """T triangles with Q quadrature points each."""

    def __init__(self, geometry: CutGeometry, grade: Grade, far: float) -> None:
        """Mesh a cut. The result may not be `sound`.

        Args:
            geometry: The cut.
            grade: The resolution.
            far: The distance of the box that ends space.
        """
        self.geometry = geometry
        self.grade = grade
        self.order = grade.order
        self.reference = triangle(grade.order)

        sizing = ElementSizes.of(geometry, grade)
        self.rims = rims_of(geometry, sizing, grade)
        box = nodes.borders_of(geometry, far)
        borders = box.mirror + box.axis + box.far
        self._curves = [*geometry.curves, *borders]
        self._divisions = nodes.on_curves(geometry.curves, borders, self.rims, sizing)
        lines = [curve.at(t)[None] for curve, t in zip(self._curves, self._divisions, strict=True)]
        holes = [rim.points for rim in self.rims]
        free = nodes.free_points(geometry, self._curves, sizing, far)
        self.triangulation = Triangulation(lines, holes, free, grade.order, unit=geometry.half_extents.real.min())
        self.dofs = self.triangulation.dofs
        self.size = self.triangulation.size

        chains = self.triangulation.line_chains
        self._surfaces = range(len(geometry.guides), len(geometry.curves))
        self.far_chains = chains[-len(box.far) :]
        self.axis_and_far_chains = chains[-len(box.axis + box.far) :]

        self._map(self._bends())
        self.cell_regions = geometry.cut.region_at(self.shape @ self.reference.centroid)
        self.sound = self._is_sound(far)

    def _bends(self) -> Array:
        """(T, 3): of each triangle's edges."""
        grid = self.triangulation
        angles = [np.diff(t) * curve.curvature for curve, t in zip(self._curves, self._divisions, strict=True)]
        angles += [np.tile(rim.bends, len(rim.wires)) for rim in self.rims]
        fixed = grid.edges_between(grid.starts, grid.ends)
        bends = np.zeros(grid.edge_count)
        bends[fixed] = np.concatenate(angles) * np.sign(grid.ends - grid.starts)

        roomy = _evasive_bends(grid, bends)
        roomy[fixed] = bends[fixed]
        return roomy[grid.cell_edges]

    def _map(self, bends: Array) -> None:
        """Map the reference triangle onto each one. Arcs are blended inwards, after Szabó and Babuška."""
        reference = self.reference
        vertices = self.triangulation.points[self.triangulation.cells]
        origins = vertices[:, :1]
        barycentric = reference.shape_nodes
        offsets = (vertices - origins) @ barycentric  # which keep their digits in the smallest triangles

        cell, side = np.nonzero(bends)
        first, second = EDGES[side].T
        chords = vertices[cell, second] - vertices[cell, first]
        along = (1 + barycentric[second] - barycentric[first]) / 2
        blending = barycentric[first] * barycentric[second]
        bulges = blending * _bulge(bends[cell, side, None], along)
        np.add.at(offsets, cell, chords[:, None] * bulges)

        self.shape = origins + offsets  # (T, m): the nodes of the curved geometry
        self.tangents = offsets @ reference.shape_slopes  # (2, T, Q)
        self.jacobians = cross(*self.tangents)
        self.quadrature_points = self.shape @ reference.shape_values
        self.areas = np.abs(self.jacobians) * reference.weights  # (T, Q): what each of those stands for
        self._straight_jacobians = cross(offsets[:, 1:2], offsets[:, 2:3])

    def _is_sound(self, far: float) -> bool:
        """Whether no triangle is tangled, missing or there twice."""
        geometry = self.geometry
        with np.errstate(divide="ignore", invalid="ignore"):
            distortion = self.jacobians / self._straight_jacobians
        untangled = distortion.min() > _LEAST_JACOBIAN

        width = 2 * far if geometry.is_planar else far
        box_area = width * 2 * far / geometry.copies
        halves = geometry.wires.half_sizes
        wire_area = (np.pi * geometry.wires.radii**2 + 4 * halves.real * halves.imag) @ geometry.shares
        filled = (self.areas.sum() + wire_area) / box_area
        closed_holes = sum(len(rim.wires) for rim in self.rims if rim.closed)
        return bool(untangled and abs(filled - 1) < _AREA_TOLERANCE and self.triangulation.is_whole(closed_holes))

    def rim_dofs(self, number: int) -> Array:
        """(C, E, order + 1): the unknowns along each edge of one of the `rims`."""
        return self.triangulation.chain_dofs(self.triangulation.hole_chains[number])

    def trace(self, points: Array) -> tuple[Array, Array]:
        """The unknowns and their weights, both (n, order + 1), that give the field at points (n,) on surfaces."""
        if self.geometry.mirrored:
            points = np.where(points.imag < 0, points.conj(), points)
        distances = [distance(surface, points) for surface in self.geometry.surfaces]
        nearest = np.argmin(distances, axis=0) + self._surfaces.start

        edges = np.zeros((len(points), 2), int)  # as their vertices
        along = np.zeros(len(points))  # from 0 to 1 on each
        for curve in set(nearest.tolist()):
            on_curve = nearest == curve
            t = self._curves[curve].foot(points[on_curve])
            division = self._divisions[curve]
            place = np.interp(t, division, np.arange(len(division)))
            edge = np.minimum(place.astype(int), len(division) - 2)
            along[on_curve] = place - edge
            edges[on_curve] = self.triangulation.line_chains[curve][edge[:, None] + [0, 1]]
        weights, _ = edge_shapes(self.order, along)
        return self.triangulation.chain_dofs(edges)[:, 0], weights.T


def _bulge(bend: Array, along: Array) -> Array:
    """How far an arc from 0 to 1 lies from its chord at the share t `along` it, over t·(1 − t)."""
    t = np.clip(along, _OFF_THE_ENDS, 1 - _OFF_THE_ENDS)
    half = bend / 2
    reach = np.sin(half * t) / np.sin(half)
    on_arc = reach * np.exp(1j * half * (t - 1))
    return (on_arc - t) / (t * (1 - t))


def _evasive_bends(grid: Triangulation, bends: Array) -> Array:
    """For each edge, the bend that takes it out of the way of an arc that would graze or cross it."""
    cell, side = np.nonzero(bends[grid.cell_edges])
    arc_bends = bends[grid.cell_edges[cell, side]]
    # Each arc is looked at from both its ends: (2, arcs).
    near = grid.cells[cell, EDGES[side].T]
    far = near[::-1]
    apex = grid.cells[cell, 3 - EDGES[side].sum(1)]
    to_apex = grid.points[apex] - grid.points[near]
    to_far = grid.points[far] - grid.points[near]
    openings = np.angle(to_apex / to_far)

    # An arc leaves its chord at half its bend.
    intrusions = -np.sign(openings[0]) * arc_bends / 2
    lacking = _OPENING_MARGIN * intrusions - np.abs(openings)
    away = -np.sign(openings * (apex - near))
    cramped = lacking > 0
    evasive = np.zeros_like(bends)
    evasive[grid.edges_between(near, apex)[cramped]] = (2 * lacking * away)[cramped]
    return evasive


def build_mesh(geometry: CutGeometry, grade: Grade, charged: bool = False) -> CutMesh:
    """A checked mesh, in a box so large that its effect on the field is negligible.

    Args:
        geometry: The cut.
        grade: The resolution.
        charged: Whether the field is that of a charged body, which fades more slowly than a dipole's.
    """
    dipole_falloff = 2 if geometry.is_planar else 3
    falloff = 1 if charged else dipole_falloff  # the power of the box's size with which its effect falls
    far = geometry.reach * grade.truncation ** (-1 / falloff)
    for _ in range(_ATTEMPTS):
        mesh = CutMesh(geometry, grade, far)
        if mesh.sound:
            return mesh
        grade = replace(
            grade,
            growth=_FINER_GROWTH * grade.growth,
            arc=_FINER_ARCS * grade.arc,
            gap=_FINER_ARCS * grade.gap,
        )
    raise SolveError("the mesh has tangled or missing elements, even when refined.")
