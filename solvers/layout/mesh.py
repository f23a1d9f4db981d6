"""A part's regions as layers of cells on one plan: flat panels on their surfaces, and a network within them.

Points of the plan are complex. A cell or a panel has four corners, anticlockwise; a triangle repeats one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay, KDTree

from emdesign.arrays import Array
from emdesign.errors import BuildError, SolveError
from emdesign.geometries.outline import Outline, Side
from emdesign.geometries.solids import Extruded, Revolved, Solid, enclosing

_GROWTH = 2.0  # from cell to cell, away from an edge
_SAME = 1e-9  # metres: faces that are closer are one
_WIDEST_ARC = math.radians(20)
_CLEAR = 0.6  # of the cells' size: a point within an outline keeps this far from those on it
MOST_PANELS = 6000  # their matrices then take about a gigabyte


@dataclass(frozen=True)
class Mesh:
    """Each region has nodes of its own, also where it touches another."""

    nodes: Array  # (M, 3)
    panels: Array  # (N, 4): nodes, anticlockwise from outside
    panel_regions: Array  # (N,)
    edges: Array  # (E, 2): nodes
    permeances: Array  # (E,): each edge's area over its length, from linear elements
    sectors: int  # so many equal sectors make up the whole, and the panels go sector by sector


@dataclass(frozen=True)
class _Layers:
    points: Array  # (n,)
    cells: Array  # (C, 4)
    levels: Array  # (L + 1,)
    filled: list[Array]  # for each region, (C, L)
    sectors: int = 1


def mesh_of(solids: Sequence[Solid], sectors: int) -> Mesh:
    """With so many `sectors` round a body of revolution, and cells of like size elsewhere."""
    revolved = [solid for solid in solids if isinstance(solid, Revolved)]
    extruded = [solid for solid in solids if isinstance(solid, Extruded)]
    if revolved and extruded:
        raise BuildError("a placed part's regions must all be revolved, or all be extruded.")
    layers = _revolved(revolved, sectors) if revolved else _extruded(extruded, sectors)

    count = len(layers.points) * len(layers.levels)
    faces = [_faces(layers, filled) + region * count for region, filled in enumerate(layers.filled)]
    if (total := sum(map(len, faces))) > MOST_PANELS:
        raise BuildError(f"a placed part's regions need {total} panels, and the limit is {MOST_PANELS}. Use fewer.")
    network = sparse.block_diag([_network(layers, filled) for filled in layers.filled], "coo")
    edges, panels = np.column_stack([network.row, network.col]), np.concatenate(faces)
    used = np.union1d(edges, panels)
    edges, panels = np.searchsorted(used, edges), np.searchsorted(used, panels)
    point, level = np.divmod(used % count, len(layers.levels))
    nodes = np.column_stack([layers.points[point].real, layers.points[point].imag, layers.levels[level]])
    regions = used[panels[:, 0]] // count

    if layers.sectors > 1:
        middles = layers.points[point][panels].mean(axis=1)
        sector = np.floor(np.angle(middles) / (2 * np.pi) * layers.sectors) % layers.sectors
        radius, height = np.abs(middles), nodes[panels, 2].mean(axis=1)
        order = np.lexsort([np.rint(radius / _SAME + 0.1), height, regions, sector])
        panels, regions = panels[order], regions[order]
    return Mesh(nodes, panels, regions, edges, network.data, layers.sectors)


def _faces(layers: _Layers, filled: Array) -> Array:
    """(N, 4): the faces of filled cells that no other filled cell shares."""
    stride = len(layers.levels)
    change = np.diff(filled.astype(int), prepend=0, append=0)
    (top, top_level), (bottom, bottom_level) = np.nonzero(change < 0), np.nonzero(change > 0)
    tops = layers.cells[top] * stride + top_level[:, None]
    bottoms = layers.cells[bottom, ::-1] * stride + bottom_level[:, None]

    cell, layer = np.nonzero(filled)
    starts = (layers.cells[cell] * stride + layer[:, None]).ravel()
    ends = np.roll(starts.reshape(-1, 4), -1, axis=1).ravel()
    size = len(layers.points) * stride
    is_bare = ~np.isin(starts * size + ends, ends * size + starts)
    sides = np.column_stack([starts, ends, ends + 1, starts + 1])[is_bare]
    return np.concatenate([tops, bottoms, sides])


def _network(layers: _Layers, filled: Array) -> sparse.coo_array:
    """The permeances between nodes: the cotangent formula in the plan, and each node's share of it between levels."""
    stride = len(layers.levels)
    cell, layer = np.nonzero(filled)
    corners = np.concatenate([layers.cells[cell][:, [0, 1, 2]], layers.cells[cell][:, [0, 2, 3]]])
    is_triangle = (corners != np.roll(corners, 1, axis=1)).all(axis=1)
    corners, layer = corners[is_triangle], np.tile(layer, 2)[is_triangle, None]
    thickness = np.diff(layers.levels)[layer]

    points = layers.points[corners]
    products = (np.roll(points, -1, axis=1) - points).conj() * (np.roll(points, -2, axis=1) - points)
    across = products.real / products.imag * thickness / 4  # of the opposite side, on each of the two levels
    upward = products.imag / 6 / thickness
    own = corners * stride + layer
    second, third = np.roll(own, -1, axis=1), np.roll(own, -2, axis=1)
    low, high = np.minimum(second, third), np.maximum(second, third)
    ends = np.concatenate([low, low + 1, own]).ravel(), np.concatenate([high, high + 1, own + 1]).ravel()
    size = len(layers.points) * stride
    network = sparse.coo_array((np.concatenate([across, across, upward]).ravel(), ends), (size, size))
    network.sum_duplicates()
    # A rectangle's or a sector's diagonal carries nothing.
    kept = np.abs(network.data) > 1e-9 * np.median(np.abs(network.data))
    return sparse.coo_array((network.data[kept], (network.row[kept], network.col[kept])), (size, size))


@dataclass(frozen=True)
class _Sizes:
    """Of cells: the smallest and the usual one at an edge, and the largest."""

    smallest: float
    at_edge: float
    largest: float

    @classmethod
    def of(cls, solids: Sequence[Solid], sectors: int) -> "_Sizes":
        """A cell is about as long as a sector is wide, and at an edge a quarter of the thinnest body."""
        extent = enclosing([solid.extent for solid in solids])
        sector = math.pi * max(2 * extent.outer, extent.height) / sectors
        thinnest = min(min(each.width, each.height) for solid in solids for each in solid.section)
        thinnest *= 24 / sectors
        largest = min(sector, max(sector / 3, thinnest))
        at_edge = min(max(thinnest / 4, sector / 30), largest / 3)
        return cls(at_edge / 3, at_edge, largest)

    def lines(self, faces: Sequence[float]) -> Array:
        """Rising coordinates: all `faces`, and lines between them that crowd towards each, the more so beside a gap."""
        fixed = np.sort(faces)
        fixed = fixed[np.diff(fixed, prepend=-np.inf) > _SAME]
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


def _revolved(solids: Sequence[Revolved], sectors: int) -> _Layers:
    sizes = _Sizes.of(solids, sectors)
    rectangles = [each for solid in solids for each in solid.rectangles]
    radii = sizes.lines([radius for each in rectangles for radius in (each.inner, each.outer)])
    levels = sizes.lines([level for each in rectangles for level in (each.bottom, each.top)])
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
    return _Layers(points.ravel(), cells, levels, filled, sectors)


def _extruded(solids: Sequence[Extruded], sectors: int) -> _Layers:
    sizes = _Sizes.of(solids, sectors)
    prisms = [each for solid in solids for each in solid.prisms]
    levels = sizes.lines([level for each in prisms for level in (each.bottom, each.top)])
    outlines = [each.outline for each in prisms] + [Outline.circle(each.bore) for each in prisms if each.bore]
    points = _plan_points(list(dict.fromkeys(outlines)), sizes)
    triangles = Delaunay(np.column_stack([points.real, points.imag])).simplices
    first, second, third = points[triangles].T
    centroids, z = (first + second + third) / 3, _middles(levels)
    areas = ((second - first).conj() * (third - first)).imag / 2

    filled = []
    for solid in solids:
        within = np.zeros((len(triangles), len(z)), bool)
        for prism in solid.prisms:
            in_plan = prism.outline.contains(centroids) & (np.abs(centroids) > prism.bore)
            if abs(areas[in_plan].sum() / prism.area - 1) > 0.03:
                raise SolveError("the mesh of a placed core's plan does not fill its outlines.")
            within |= np.outer(in_plan, (prism.bottom < z) & (z < prism.top))
        filled.append(within)
    return _Layers(points, triangles[:, [0, 1, 2, 2]], levels, filled)


def _plan_points(outlines: Sequence[Outline], sizes: _Sizes) -> Array:
    """On the outlines, so close together that Delaunay's triangles follow them; within them; and on a far frame."""
    corners = np.array([corner for outline in outlines for corner in outline.corners])
    sides = [piece for outline in outlines for side in outline.sides for piece in _cut_at(side, corners)]
    on_sides = np.concatenate([corners, *(_side_points(side, sizes) for side in sides)])
    in_plane = np.column_stack([on_sides.real, on_sides.imag])
    doubles = KDTree(in_plane).query_pairs(sizes.smallest / 10, output_type="ndarray")
    on_sides = np.delete(on_sides, doubles[:, 1])

    reach = np.abs(corners).max()
    steps = math.ceil(reach / sizes.largest)
    line = sizes.largest * np.arange(-steps, steps + 1)
    lattice = (line[:, None] + 1j * line).ravel()
    has_room = np.abs(lattice[:, None] - on_sides).min(axis=1) > _CLEAR * sizes.largest
    return np.concatenate([on_sides, lattice[has_room], 4 * reach * 1j ** np.arange(4)])


def _cut_at(side: Side, corners: Array) -> list[Side]:
    """In pieces between the `corners` that lie on it, so that outlines which share a stretch divide it alike."""
    if side.arc:
        shares = np.angle(corners / side.start) / side.sweep
        off = np.abs(corners) - abs(side.start)
    else:
        relative = (corners - side.start) / (side.end - side.start)
        shares, off = relative.real, relative.imag * side.length
    on_it = np.flatnonzero((np.abs(off) < _SAME) & (shares > -1e-9) & (shares < 1 + 1e-9))
    _, in_order = np.unique(shares[on_it].round(8), return_index=True)
    return [Side(start, end, side.arc) for start, end in pairwise(corners[on_it[in_order]].tolist())]


def _side_points(side: Side, sizes: _Sizes) -> Array:
    """Between its ends. Those of an arc lie a little outside it, so that the area is kept."""
    if not side.arc:
        distances = sizes.graded(side.length, sizes.at_edge, sizes.at_edge)[1:]
        return np.asarray(side.start + (side.end - side.start) * distances / side.length)
    count = max(2, math.ceil(max(abs(side.sweep) / _WIDEST_ARC, side.length / sizes.largest) - 1e-6))
    angle = side.sweep / count
    bulge = count / (count - 1) * (angle / math.sin(angle) - 1) / 2
    return np.asarray(side.start * (1 + bulge) * np.exp(1j * angle * np.arange(1, count)))


def _middles(lines: Array) -> Array:
    return np.asarray(lines[1:] + lines[:-1]) / 2
