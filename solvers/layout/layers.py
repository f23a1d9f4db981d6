"""Solids as layers of cells on one plan, whose points are complex.

A cell has four corners, anticlockwise. A triangle repeats one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial import Delaunay, KDTree

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.geometries.outline import Outline, Side
from emdesign.geometries.solids import Extruded, Prism, Rectangle, Revolved, enclosing

MOST_PANELS = 20_000
SAME = 1e-9  # metres: faces that are closer are one
_GROWTH = 2.0  # from cell to cell, away from an edge
_WIDEST_ARC = math.radians(23)
_CLEAR = 0.5  # of the cells' size: a point within an outline keeps this far from those on it
_MISFIT = 0.05  # of a prism's area: its triangles have not followed its outline


@dataclass(frozen=True)
class Layers:
    points: Array  # (n,)
    cells: Array  # (C, 4)
    levels: Array  # (L + 1,)
    filled: list[Array]  # for each solid, (C, L)
    sectors: int = 0  # so many equal sectors make up the whole
    mirrors: tuple[int, ...] = ()  # or it is its own mirror image along these axes


@dataclass(frozen=True)
class _Sizes:
    """Of cells: the smallest and the usual one at an edge, and the largest."""

    smallest: float
    at_edge: float
    largest: float

    def lines(self, faces: Sequence[float]) -> Array:
        """Rising coordinates: all `faces`, and lines between them that crowd towards each, the more so beside a gap."""
        fixed = np.sort(faces)
        fixed = fixed[np.diff(fixed, prepend=-np.inf) > SAME]
        widths = np.diff(fixed, prepend=-np.inf, append=np.inf)
        firsts = np.clip(np.minimum(widths[:-1], widths[1:]) / 2, self.smallest, self.at_edge)
        stretches = zip(pairwise(fixed), pairwise(firsts), strict=True)
        between = [low + self.graded(high - low, *ends) for (low, high), ends in stretches]
        return np.append(np.concatenate(between), fixed[-1])

    def graded(self, length: float, first: float, last: float) -> Array:
        """Where cells start along a `length`, that grow from the `first` and the `last` towards the middle."""
        x = np.linspace(0, length, 201)
        sizes = np.minimum(first + math.log(_GROWTH) * x, last + math.log(_GROWTH) * x[::-1])
        density = 1 / np.minimum(sizes, self.largest)
        passed = np.append(0, np.cumsum((density[1:] + density[:-1]) / 2 * np.diff(x)))
        count = math.ceil(passed[-1] - 1e-6)
        return np.interp(np.arange(count) / count * passed[-1], passed, x)


def revolved_layers(solids: Sequence[Revolved], sectors: int, marks: Sequence[Rectangle]) -> Layers:
    """A cell is about as long as a sector is wide, and at an edge a quarter of the thinnest body.

    The cells crowd towards the sides of `marks` too.
    """
    rectangles = [each for solid in solids for each in solid.rectangles]
    extent = enclosing(rectangles)
    sector = math.pi * max(2 * extent.outer, extent.height) / sectors
    thinnest = min(min(each.width, each.height) for each in rectangles) * 24 / sectors
    largest = min(sector, max(sector / 3, thinnest))
    at_edge = min(max(thinnest / 4, sector / 30), largest / 3)
    sizes = _Sizes(at_edge / 3, at_edge, largest)
    radii, levels = (
        sizes.lines(_with_marks(_sides(rectangles, sides), _sides(marks, sides), at_edge))
        for sides in (("inner", "outer"), ("bottom", "top"))
    )
    step = 2 * math.pi / sectors
    same_area = math.sqrt(step / math.sin(step))
    points = np.outer(radii * same_area, np.exp(1j * step * np.arange(sectors)))
    numbers = np.arange(points.size).reshape(points.shape)
    numbers[radii == 0] = 0
    following = np.roll(numbers, -1, axis=1)
    cells = np.stack([numbers[:-1], numbers[1:], following[1:], following[:-1]], -1).reshape(-1, 4)

    r, z = np.repeat(_middles(radii), sectors)[:, None], _middles(levels)
    filled = [
        np.any([(box.inner < r) & (r < box.outer) & (box.bottom < z) & (z < box.top) for box in solid.rectangles], 0)
        for solid in solids
    ]
    return Layers(points.ravel(), cells, levels, filled, sectors)


def _sides(rectangles: Sequence[Rectangle | Prism], names: tuple[str, str]) -> list[float]:
    return [getattr(each, name) for each in rectangles for name in names]


def _with_marks(faces: list[float], marks: list[float], room: float) -> list[float]:
    """The `faces`, and those `marks` between them that have so much `room`."""
    for mark in marks:
        if min(faces) < mark < max(faces) and min(abs(mark - each) for each in faces) > room:
            faces = [*faces, mark]
    return faces


def extruded_layers(solids: Sequence[Extruded], panels: int, marks: Sequence[Rectangle]) -> Layers:
    """With about so many `panels` on their surfaces, and levels at the bottoms and tops of `marks` too."""
    prisms = [each for solid in solids for each in solid.prisms]
    # A square of a face takes two triangles, and the finer cells at edges and gaps add about a half.
    surface = sum(4 * each.area + each.outline.perimeter * (each.top - each.bottom) for each in prisms)
    size = math.sqrt(1.5 * surface / panels)
    sizes = _Sizes(size / 4, 0.8 * size, size)
    mirrors = tuple(axis for axis in range(3) if all(_is_even(solid.prisms, axis) for solid in solids))
    ends = ("bottom", "top")
    levels = sizes.lines(_with_marks(_sides(prisms, ends), _sides(marks, ends), sizes.smallest))
    if 2 in mirrors:
        upper = levels[levels > SAME]
        levels = np.concatenate([-upper[::-1], [0.0], upper])
    outlines = [each.outline for each in prisms] + [Outline.circle(each.bore) for each in prisms if each.bore]
    points, triangles = _triangulated(_plan_points(list(dict.fromkeys(outlines)), sizes), mirrors)
    first, second, third = points[triangles].T
    centroids, z = (first + second + third) / 3, _middles(levels)
    areas = ((second - first).conj() * (third - first)).imag / 2

    filled = []
    for solid in solids:
        within = np.zeros((len(triangles), len(z)), bool)
        for prism in solid.prisms:
            in_plan = prism.outline.contains(centroids) & (np.abs(centroids) > prism.bore)
            if abs(areas[in_plan].sum() / prism.area - 1) > _MISFIT:
                if panels > MOST_PANELS:
                    raise SolveError("the mesh of a placed core's plan does not fill its outlines.")
                return extruded_layers(solids, 2 * panels, marks)  # A thin wall needs closer points.
            within |= np.outer(in_plan, (prism.bottom < z) & (z < prism.top))
        filled.append(within)
    return Layers(points, triangles[:, [0, 1, 2, 2]], levels, filled, mirrors=mirrors)


def _is_even(prisms: Sequence[Prism], axis: int) -> bool:
    """Whether their corners are their own mirror image along an `axis`."""
    corners = [(at.real, at.imag, z) for each in prisms for at in each.outline.corners for z in (each.bottom, each.top)]
    mirrored = np.array(corners) * np.where(np.arange(3) == axis, -1, 1)
    return bool(KDTree(corners).query(mirrored)[0].max() < SAME)


def _triangulated(points: Array, mirrors: tuple[int, ...]) -> tuple[Array, Array]:
    """Points and triangles (C, 3). Those on one side of each mirror are Delaunay's, and the others their images."""
    plan = np.column_stack([points.real, points.imag])
    plan[np.abs(plan) < SAME] = 0
    in_plan = [axis for axis in mirrors if axis < 2]
    plan = plan[(plan[:, in_plan] >= 0).all(axis=1)]
    triangles = Delaunay(plan).simplices
    for axis in in_plan:
        images = np.arange(len(plan)) + len(plan) * (plan[:, axis] > 0)
        triangles = np.concatenate([triangles, images[triangles[:, [1, 0, 2]]]])
        plan = np.concatenate([plan, plan * np.where(np.arange(2) == axis, -1, 1)])
    return plan @ [1, 1j], triangles


def _plan_points(outlines: Sequence[Outline], sizes: _Sizes) -> Array:
    """On the outlines, so close together that Delaunay's triangles follow them; within them; and on a far frame."""
    corners = np.array([corner for outline in outlines for corner in outline.corners])
    whole = [side for outline in outlines for side in outline.sides]
    stops = np.concatenate([corners, *map(_on_axes, whole)])
    sides = [piece for side in whole for piece in _cut_at(side, stops)]
    on_sides = np.concatenate([[side.start for side in sides], *(_side_points(side, sizes, corners) for side in sides)])
    in_plan = np.column_stack([on_sides.real, on_sides.imag])
    on_sides = np.delete(on_sides, KDTree(in_plan).query_pairs(sizes.smallest / 20, output_type="ndarray")[:, 1])

    reach = np.abs(corners).max()
    steps = math.ceil(reach / sizes.largest)
    line = sizes.largest * np.arange(-steps, steps + 1)
    lattice = (line[:, None] + 1j * line).ravel()
    has_room = np.abs(lattice[:, None] - on_sides).min(axis=1) > _CLEAR * sizes.largest
    points = np.concatenate([on_sides, lattice[has_room], 4 * reach * 1j ** np.arange(4)])
    return points if np.abs(points).min() < SAME else np.append(points, 0)


def _on_axes(side: Side) -> Array:
    """Where its circle or its line meets the axes, which may be mirrors."""
    if side.arc:
        return np.asarray(abs(side.start) * 1j ** np.arange(4))
    step = side.end - side.start
    shares = [-at / along for at, along in ((side.start.real, step.real), (side.start.imag, step.imag)) if along]
    return side.start + step * np.array([share for share in shares if 0 < share < 1])


def _cut_at(side: Side, corners: Array) -> list[Side]:
    """In pieces between the `corners` that lie on it, so that outlines which share a stretch divide it alike."""
    if side.arc:
        shares = np.angle(corners / side.start) / side.sweep
        off = np.abs(corners) - abs(side.start)
    else:
        relative = (corners - side.start) / (side.end - side.start)
        shares, off = relative.real, relative.imag * side.length
    on_it = np.flatnonzero((np.abs(off) < SAME) & (shares > -1e-9) & (shares < 1 + 1e-9))
    _, in_order = np.unique(shares[on_it].round(8), return_index=True)
    return [Side(start, end, side.arc) for start, end in pairwise(corners[on_it[in_order]].tolist())]


def _side_points(side: Side, sizes: _Sizes, corners: Array) -> Array:
    """Between its ends, crowding towards `corners`. Those of an arc lie a little outside it, to keep the area."""
    if not side.arc:
        at_corner = [np.abs(corners - end).min() < SAME for end in (side.start, side.end)]
        distances = sizes.graded(side.length, *np.where(at_corner, sizes.at_edge, sizes.largest))[1:]
        return np.asarray(side.start + (side.end - side.start) * distances / side.length)
    count = max(2, math.ceil(max(abs(side.sweep) / _WIDEST_ARC, side.length / sizes.largest) - 1e-6))
    angle = side.sweep / count
    bulge = count / (count - 1) * (angle / math.sin(angle) - 1) / 2
    return np.asarray(side.start * (1 + bulge) * np.exp(1j * angle * np.arange(1, count)))


def _middles(lines: Array) -> Array:
    return np.asarray(lines[1:] + lines[:-1]) / 2
