"""The plan of a core in triangles, which follow the outline of every prism and are thin along the rims of gaps.

Only x ≥ 0 is meshed, and of a core that is even in y, only y ≥ 0.
"""

import cmath
import math
from functools import cached_property
from itertools import pairwise

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.geometries.outline import Outline, Side
from emdesign.geometries.solids import Prism
from emdesign.solvers.fe2d.curves import cross
from emdesign.solvers.fe2d.delaunay import triangulate
from emdesign.solvers.prisms.arrangement import along_and_off, arranged
from emdesign.solvers.prisms.spacing import Spacing
from emdesign.solvers.prisms.wound_core import SAME, Gap, WoundCore

_SHARP = math.radians(50)  # An outline that turns by more has a corner, and else it stands for an arc.
_TOLERANCE = 1e-6  # of the scale: far below any feature, and far above rounding
_CLEAR = 0.55  # of the elements' size: a free point keeps this far from every edge
_DEEPEST = 0.6  # of the way from the centre leg's surface to its axis: contours within it would cross
_APART = 0.9  # of the elements' size, between two free points: just under the lattice's own step
_ALONG_SIDES = 1.3  # times the elements across a side: the first along it, from a sharp corner
_LONGEST_MITRE = 2  # times its distance: how far a parallel contour's corner may stand off
_AREA_TOLERANCE = 1e-2  # relative: above what chords take from a circle, and below a missing triangle


class PlanMesh:
    """Triangles (E, 3) on `points`, for a `core`.

    Args:
        core: What to mesh.
        spacing: The sizes of the elements.
        centre_gaps: The gaps of the centre leg whose rims are to be resolved.
        outer_gaps: The same, of the outer legs.
    """

    def __init__(self, core: WoundCore, spacing: Spacing, centre_gaps: list[Gap], outer_gaps: list[Gap]) -> None:
        self._core = core
        self._spacing = spacing
        outlines = [prism.outline for prism in core.prisms]
        outlines += [Outline.circle(prism.bore) for prism in core.prisms if prism.bore]
        arcs = [side for outline in outlines for side in outline.sides if side.arc]
        arc_ends = np.array([end for arc in arcs for end in (arc.start, arc.end)])
        self._polygons = {outline: _polygon(outline, arc_ends, spacing.grade.arc) for outline in set(outlines)}

        contours = [self._polygons[outline] for outline in dict.fromkeys(outlines)]
        contours += self._round_centre_leg(centre_gaps) + self._in_bore(centre_gaps)
        contours += self._round_outer_legs(outer_gaps)
        segments = np.concatenate([np.column_stack([each, np.roll(each, -1)]) for each in contours])
        *near_boxes, far_box = self._boxes
        points, edges = self._clipped(segments, far_box)
        points, edges = self._divided(points, edges)
        free = self._free_points(points[edges], near_boxes)
        self.points = np.concatenate([points, free])
        self.triangles = triangulate(self.points, edges)
        self._check(far_box)

    def within(self, prism: Prism) -> Array:
        """(E,): whether each triangle lies in the `prism`."""
        inside = self._within(prism.outline)
        return inside & ~self._within(Outline.circle(prism.bore)) if prism.bore else inside

    def _within(self, outline: Outline) -> Array:
        centroids = self.points[self.triangles].mean(axis=1)
        to_corners = self._polygons[outline][:, None] - centroids
        winding_angle = np.angle(np.roll(to_corners, -1, axis=0) / to_corners).sum(axis=0)
        return winding_angle > math.pi

    def _round_centre_leg(self, gaps: list[Gap]) -> list[Array]:
        """Contours on both sides of its surface, with their points in line so that thin triangles are right-angled."""
        core, spacing = self._core, self._spacing
        leg = core.centre.prism
        surface = _graded(self._polygons[leg.outline], spacing)
        first = spacing.at_rims(gaps)
        *outwards, _ = spacing.across_window(gaps, core.wall - core.face)
        depth = min(_DEEPEST * np.abs(surface).min(), np.abs(surface).min() - leg.bore)
        inwards = spacing.distances(first, depth)[:2] if gaps else [spacing.corner]
        distances = outwards + [-distance for distance in inwards if distance < depth]
        return [surface, *(_parallel(surface, distance) for distance in distances)]

    def _in_bore(self, gaps: list[Gap]) -> list[Array]:
        """A gap has a rim there too."""
        bore, spacing = self._core.centre.prism.bore, self._spacing
        if not (bore and gaps):
            return []
        distances = spacing.distances(spacing.at_rims(gaps), _DEEPEST * bore)
        return [self._polygons[Outline.circle(bore)] * (1 - distance / bore) for distance in distances]

    def _round_outer_legs(self, gaps: list[Gap]) -> list[Array]:
        if not gaps:
            return []
        spacing = self._spacing
        first = spacing.at_rims(gaps)
        distances = spacing.distances(first, spacing.size / 2) or [first]
        surfaces = [self._polygons[leg.prism.outline] for leg in self._core.outer]
        return [_parallel(surface, distance, mitred=True) for surface in surfaces for distance in distances]

    @cached_property
    def _extent(self) -> complex:
        """The corner of the box that holds the core and the windings."""
        core = self._core
        corners = np.concatenate(list(self._polygons.values()))
        coil = core.wall + core.sides[1] / 2
        return complex(corners.real.max(), max(np.abs(corners.imag).max(), coil))

    @cached_property
    def _boxes(self) -> list[Array]:
        """Points on ever larger boxes round the core, anticlockwise. The last ends space."""
        extent = self._extent
        boxes = []
        for distance in self._spacing.outside(max(extent.real, extent.imag)):
            x, y = extent.real + distance, extent.imag + distance
            upper = [complex(x, 0), complex(x, y / 2), complex(x, y), complex(x / 2, y), complex(0, y)]
            lower = np.conj([] if self._core.is_even_in_y else upper[:0:-1])
            boxes.append(np.array([*lower, *upper]))
        return boxes

    def _clipped(self, segments: Array, far_box: Array) -> tuple[Array, Array]:
        """Points and edges of the `segments` and of the boundary, within the boundary."""
        tolerance = _TOLERANCE * self._core.scale
        near_boxes = np.concatenate(self._boxes)
        at_wall = self._core.wall + self._core.sides[1] / 2
        on_y_axis = np.unique([0, at_wall, *near_boxes.imag[near_boxes.real == 0]]) * 1j
        on_x_axis = np.unique([0, *near_boxes.real[near_boxes.imag == 0]])
        lines = [far_box, on_y_axis, on_x_axis] if self._core.is_even_in_y else [far_box, on_y_axis]
        boundary = [np.column_stack([line[:-1], line[1:]]) for line in lines]
        is_needed = self._is_meshed(segments, tolerance).any(axis=1) | (segments.real.prod(axis=1) < 0)
        is_needed &= np.abs(segments[:, 1] - segments[:, 0]) > tolerance
        points, edges = arranged(np.concatenate([*boundary, segments[is_needed]]), tolerance)
        edges = edges[self._is_meshed(points[edges], -tolerance).all(axis=1)]
        used, renumbered = np.unique(edges, return_inverse=True)
        points = points[used]
        # Points on the mirror planes lie on them exactly, or the triangulation would find slivers there.
        points.real[np.abs(points.real) < tolerance] = 0
        points.imag[np.abs(points.imag) < tolerance] = 0
        return points, renumbered.reshape(-1, 2)

    def _is_meshed(self, points: Array, margin: float) -> Array:
        return (points.real > margin) & ((points.imag > margin) | (not self._core.is_even_in_y))

    def _size_at(self, points: Array) -> Array:
        """Elements grow with the distance from the centre leg, whose field they must follow."""
        core = self._core
        in_leg_widths = (core.offset(points) - core.face) / (2 * core.scale)
        return self._spacing.size * np.maximum(1, in_leg_widths)

    def _divided(self, points: Array, edges: Array) -> tuple[Array, Array]:
        """With the core's long edges cut into pieces of about the elements' size."""
        ends = points[edges]
        middles = ends.mean(axis=1)
        lengths = np.abs(ends[:, 1] - ends[:, 0])
        counts = np.rint(lengths / self._size_at(middles)).astype(int)
        core = self._core
        # Round the centre leg the points are in line already, and round the core they lie on the boxes.
        is_within_wall = core.offset(ends).max(axis=1) < core.wall - SAME
        is_beyond_core = np.abs(middles) > abs(self._extent)
        counts[is_within_wall | is_beyond_core] = 1
        all_points, all_edges = points.tolist(), edges[counts <= 1].tolist()
        for (start, end), count in zip(edges[counts > 1], counts[counts > 1], strict=True):
            added = range(len(all_points), len(all_points) + count - 1)
            all_points += np.linspace(points[start], points[end], count + 1)[1:-1].tolist()
            all_edges += pairwise([start, *added, end])
        return np.array(all_points), np.array(all_edges)

    def _free_points(self, segments: Array, boxes: list[Array]) -> Array:
        """On a lattice over the core where the edges leave room, and on the boxes round it."""
        extent, size = self._extent, self._spacing.size
        x = np.arange(1, extent.real / size + 1) * size
        y = np.arange(1, extent.imag / size + 1) * size
        y = y if self._core.is_even_in_y else np.r_[-y, 0, y]
        core = self._core
        at_wall = _parallel(self._polygons[core.centre.prism.outline], core.wall - core.face)
        on_boxes = np.concatenate([at_wall[self._is_meshed(at_wall, 0.0)], *boxes])
        candidates = np.concatenate([on_boxes, (x[:, None] + 1j * y).ravel()])
        room = _CLEAR * self._size_at(candidates)
        room[: len(on_boxes)] = _CLEAR * size
        has_room = along_and_off(candidates, segments)[1].min(axis=0) > room
        chosen: list[complex] = []
        for point, least in zip(candidates[has_room].tolist(), room[has_room].tolist(), strict=True):
            if all(abs(point - other) > least / _CLEAR * _APART for other in chosen):
                chosen.append(point)
        return np.array(chosen, complex)

    def _check(self, far_box: Array) -> None:
        """The triangles must fill the box, and each prism."""
        first, second, third = self.points[self.triangles].T
        areas = np.abs(cross(second - first, third - first)) / 2
        copies = 4 if self._core.is_even_in_y else 2
        expected = [4 * far_box.real.max() * far_box.imag.max()]
        found = [copies * areas.sum()]
        for group in ([self._core.centre.prism], [leg.prism for leg in self._core.outer], self._core.yokes):
            expected.append(sum(prism.area for prism in group))
            found.append(copies * sum(areas @ self.within(prism) for prism in group))
        if not (areas.min() > 0 and np.allclose(found, expected, rtol=_AREA_TOLERANCE, atol=0)):
            raise SolveError("the mesh of the core's plan does not fill its outlines.")


def _polygon(outline: Outline, arc_ends: Array, widest: float) -> Array:
    """An outline's corners and points on its arcs. Arcs are cut at all `arc_ends`, so that shared ones agree."""
    points: list[complex] = []
    for side in outline.sides:
        if not side.arc:
            points.append(side.start)
            continue
        on_circle = arc_ends[np.abs(np.abs(arc_ends) - abs(side.start)) < SAME]
        shares = np.angle(on_circle / side.start) / side.sweep
        # Rounded, since an end that several outlines share is to count once.
        within = np.unique(shares.round(9))
        stops = [0.0, *within[(within > 0) & (within < 1)], 1.0]
        ends = [side.start * cmath.rect(1, share * side.sweep) for share in stops]
        for start, end in pairwise(ends):
            points += _chords(Side(start, end, arc=True), widest)
    return np.array(points)


def _chords(arc: Side, widest: float) -> list[complex]:
    """From an arc's start, without its end. The inner points lie outside it, so that the area is kept."""
    count = max(2, math.ceil(abs(arc.sweep) / widest - 1e-6))
    angle = arc.sweep / count
    bulge = count / (count - 1) * (angle / math.sin(angle) - 1) / 2
    return [arc.start, *(arc.start * cmath.rect(1 + bulge, k * angle) for k in range(1, count))]


def _turning(polygon: Array) -> tuple[Array, Array, Array]:
    """At each corner: the outward normals of the side before and after it, and the angle from one to the other."""
    steps = np.roll(polygon, -1) - polygon
    after = -1j * steps / np.abs(steps)
    before = np.roll(after, 1)
    return before, after, np.angle(after / before)


def _graded(polygon: Array, spacing: Spacing) -> Array:
    """With points on the sides next to each sharp corner, where the field varies along them."""
    is_sharp = np.abs(_turning(polygon)[2]) > _SHARP
    points = []
    for k, (start, end) in enumerate(zip(polygon, np.roll(polygon, -1), strict=True)):
        length = abs(end - start)
        distances = np.array(spacing.distances(_ALONG_SIDES * spacing.corner, length / 2)) / length
        from_start = distances if is_sharp[k] else []
        from_end = 1 - distances[::-1] if is_sharp[(k + 1) % len(polygon)] else []
        points += [start + share * (end - start) for share in (0, *from_start, *from_end)]
    return np.array(points)


def _parallel(polygon: Array, distance: float, mitred: bool = False) -> Array:
    """The contour at a `distance` outside a polygon. It goes round sharp corners, unless it is `mitred` or inside."""
    before, after, angles = _turning(polygon)
    between = before * np.exp(0.5j * angles)
    points = []
    for k, corner in enumerate(polygon):
        if angles[k] > _SHARP and distance > 0 and not mitred:
            points += [corner + distance * normal[k] for normal in (before, between, after)]
        else:
            cosine = max(math.cos(angles[k] / 2), 1 / _LONGEST_MITRE)
            points.append(corner + distance * between[k] / cosine)
    return np.array(points)
