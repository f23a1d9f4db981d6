"""How large the elements outside the turns are: small at the turns and at the regions' edges, and growing."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from emdesign.arrays import Array
from emdesign.geometries import Assembly
from emdesign.solvers.ngsolve.symmetry import Cell
from emdesign.solvers.ngsolve.tubes import Tube, distances_to_regions

_HALO_RATIO = 2.5  # from the distance of one ring of points round a wire to that of the next
_HALO_ROOM = 0.7  # of that distance: how far such a point stays from all else
_LARGE = 50  # half the assembly's diameter: only an edge that is longer may be oversized
_OVERSIZE = 10  # such an edge over the least size at its element's corners
_SEED_SHARES = 0.7 ** np.arange(9)  # of the way from a corner to the middle: they close in as the sizes shrink
_SUBSTEPS = 6  # at which a tube's surface is sampled along each element


@dataclass(frozen=True)
class SizeField:
    """The size at x is the least of `sizes + growths·d + d²/far`, with d = |x − places|."""

    places: Array  # (n, 3)
    sizes: Array  # (n,)
    growths: Array  # (n,)
    far: float = math.inf  # from about this distance on, the field has died away

    def thinned(self, cell: Cell) -> "SizeField":
        """With the places within the cell, and of those about one in each element."""
        within = np.flatnonzero(cell.holds(self.places))
        places, sizes, growths = self.places[within], self.sizes[within], self.growths[within]
        # Sizes are sorted into levels √2 apart, and each level has a grid of boxes that are somewhat smaller.
        levels = np.floor(2 * np.log2(sizes))
        widths = 2 ** (levels / 2 - 0.5)
        boxes = np.floor(places / widths[:, None])
        _, kept = np.unique(np.column_stack([levels, boxes, growths]), axis=0, return_index=True)
        return SizeField(places[kept], sizes[kept], growths[kept], self.far)

    def oversized(self, corners: Array) -> Array:
        """Those large elements, by their `corners` (n, k, 3), that gmsh has left far larger than it was asked to."""
        edges = corners[:, :, None] - corners[:, None]
        longest = np.linalg.norm(edges, axis=-1).max(axis=(1, 2))
        is_large = longest > _LARGE
        large = corners[is_large]
        wanted = self.at(large).min(axis=1)
        return large[longest[is_large] > _OVERSIZE * wanted]

    def at(self, points: Array) -> Array:
        """(…), at `points` (…, 3)."""
        size = self.callback({})
        return np.reshape([size(3, 0, *point, math.inf) for point in points.reshape(-1, 3)], points.shape[:-1])

    def seeds_within(self, corners: Array) -> Array:
        """(m, 3): points that divide tetrahedra (n, 4, 3), from each one's middle towards its finest corner."""
        finest = corners[np.arange(len(corners)), self.at(corners).argmin(axis=1)]
        shares = _SEED_SHARES[:, None, None]
        points = (finest + shares * (corners.mean(axis=1) - finest)).reshape(-1, 3)
        return _apart(points, self.at(points))

    def callback(self, limits: dict[int, float]) -> Callable[..., float]:
        """As gmsh asks for it. `limits` holds the largest size on some surfaces, by their tags."""
        xs, ys, zs = self.places.T.copy()

        def size(dimension: int, tag: int, x: float, y: float, z: float, proposed: float) -> float:
            distances = np.sqrt((xs - x) ** 2 + (ys - y) ** 2 + (zs - z) ** 2)
            limit = limits.get(tag, math.inf) if dimension == 2 else math.inf
            grown = self.sizes + (self.growths + distances / self.far) * distances
            return min(float(grown.min()), proposed, limit)

        return size


def along_tubes(tubes: list[Tube], unit: float) -> tuple[Array, Array]:
    """Places on the turns, and the length of their longest elements."""
    places = [tube.surface(np.arange(len(tube.path.origins))).reshape(-1, 3) for tube in tubes]
    sizes = [np.full(len(each), tube.path.steps.max()) for tube, each in zip(tubes, places, strict=True)]
    return np.concatenate(places) / unit, np.concatenate(sizes) / unit


def halo(assembly: Assembly, tubes: list[Tube], cell: Cell, unit: float) -> Array:
    """(n, 3): points in the air round the turns, level with their stations.

    The field changes across a wire much faster than along it. These points grade the air's elements in that direction
    alone, which a size cannot do.
    """
    rings = [ring for tube in tubes for ring in _rings(tube)]
    if not rings:
        return np.zeros((0, 3))
    points, room = (np.concatenate(each) for each in zip(*rings, strict=True))
    is_within = cell.holds(points / unit, margin=room[:, None] / unit)
    if not is_within.any():
        return np.zeros((0, 3))
    points, room = points[is_within], room[is_within]
    on_turns = KDTree(np.concatenate([_chords(tube) for tube in tubes]))
    is_free = on_turns.query(points)[0] > room
    for _, distances in distances_to_regions(assembly, points):
        is_free &= distances > room
    points, room = points[is_free], room[is_free]
    nearest_first = np.argsort(room, kind="stable")
    return _apart(points[nearest_first], room[nearest_first]) / unit


def _rings(tube: Tube) -> Iterator[tuple[Array, Array]]:
    """Points (n, 3) at growing distances from a tube, and the room (n,) that each needs."""
    spacing = tube.section.spacing
    distance = spacing.min()
    while distance < _HALO_ROOM * tube.path.steps.max():
        ring = tube.surface(tube.ends[:-1], distance)
        points = ring[:, spacing < 2 * distance].reshape(-1, 3)
        yield points, np.full(len(points), _HALO_ROOM * distance)
        distance *= _HALO_RATIO


def _chords(tube: Tube) -> Array:
    """(n, 3): points along the straight edges that run the length of a tube."""
    points = tube.points
    return np.linspace(points[:-1], points[1:], _SUBSTEPS, endpoint=False).reshape(-1, 3)


def _apart(points: Array, room: Array) -> Array:
    """Those `points` that have no earlier one which is kept within their `room`."""
    is_kept = np.zeros(len(points), bool)
    for number, neighbours in enumerate(KDTree(points).query_ball_point(points, room)):
        is_kept[number] = not is_kept[neighbours].any()
    return points[is_kept]
