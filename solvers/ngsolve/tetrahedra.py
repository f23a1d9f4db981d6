"""Tetrahedra whose edges are parabolas, and the bookkeeping of their edges and faces."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from emdesign.arrays import Array

EDGES = np.array(list(combinations(range(4), 2)))
FACES = np.array([[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]])  # each opposite the corner of its number
SIDES = np.array([[0, 1], [1, 2], [0, 2]])  # of a triangle
SAME = 1e-7  # Points that are closer are one. The assembly is 100 across in the mesh's unit.
NO_TURN = -1


@dataclass(frozen=True)
class Tetrahedra:
    """An edge's bulge leads from the middle of its chord to the middle of its curve."""

    points: Array  # (N, 3)
    cells: Array  # (n, 4)
    bodies: Array  # (n,): what each cell is filled with
    turns: Array  # (n,): the loop that it is part of, or `NO_TURN`
    edges: Array = field(default_factory=lambda: np.zeros((0, 2), int))  # (m, 2): those whose bulge is known
    bulges: Array = field(default_factory=lambda: np.zeros((0, 3)))  # (m, 3)

    @classmethod
    def joined(cls, pieces: Sequence["Tetrahedra"]) -> "Tetrahedra":
        """One mesh, in which points at one place are one. A cell that loses a corner by that is left out."""
        offsets = np.cumsum([0] + [len(piece.points) for piece in pieces])
        points, number = merged(np.concatenate([piece.points for piece in pieces]))
        cells, edges = (
            number[
                np.concatenate([getattr(piece, name) + offset for piece, offset in zip(pieces, offsets, strict=False)])
            ]
            for name in ("cells", "edges")
        )
        bodies, turns, bulges = (
            np.concatenate([getattr(piece, name) for piece in pieces]) for name in ("bodies", "turns", "bulges")
        )
        is_whole = np.diff(np.sort(cells), axis=1).min(axis=1) > 0
        return cls(points, cells, bodies, turns, edges, bulges).only(is_whole)

    def only(self, is_kept: Array) -> "Tetrahedra":
        """Some of the cells, with their points and edges."""
        used, cells = np.unique(self.cells[is_kept], return_inverse=True)
        number = np.full(len(self.points), -1)
        number[used] = np.arange(len(used))
        edges = number[self.edges]
        has_ends = (edges >= 0).all(axis=1)
        labels = self.bodies[is_kept], self.turns[is_kept]
        return Tetrahedra(self.points[used], cells.reshape(-1, 4), *labels, edges[has_ends], self.bulges[has_ends])

    def bulges_of(self, edges: Array, unknown: float = 0.0) -> Array:
        """(…, 3), of `edges` (…, 2)."""
        return np.vstack([self.bulges, np.full(3, unknown)])[find(self.edges, edges)]

    def with_all_edges(self) -> "Tetrahedra":
        """With each edge listed once. An unknown bulge is NaN."""
        edges, _ = distinct(self.cells[:, EDGES])
        return replace(self, edges=edges, bulges=self.bulges_of(edges, np.nan))


def merged(points: Array) -> tuple[Array, Array]:
    """The distinct points in the order of their first appearance, and the number of each point among them."""
    first, second = KDTree(points).query_pairs(SAME, output_type="ndarray").T
    _, number = connected_components(coo_array((np.ones(len(first)), (first, second)), (len(points),) * 2))
    return points[np.unique(number, return_index=True)[1]], number


def _keys(simplices: Array) -> Array:
    """One number for each edge or triangle (…, 2 or 3), whatever the order of its corners. It holds 2²¹ points."""
    return np.sort(simplices).astype(np.int64) @ (2 ** (21 * np.arange(simplices.shape[-1], dtype=np.int64)))


def distinct(simplices: Array) -> tuple[Array, Array]:
    """Each of some edges or triangles (…, k) once, with rising corners, and the number (…) of each among those."""
    _, first, number = np.unique(_keys(simplices), return_index=True, return_inverse=True)
    return np.sort(simplices.reshape(-1, simplices.shape[-1])[first]), number.reshape(simplices.shape[:-1])


def find(listed: Array, wanted: Array) -> Array:
    """(…): where each of the `wanted` edges or triangles (…, k) first stands among those `listed`, or −1."""
    keys, first = np.unique(_keys(listed), return_index=True)
    sought = _keys(wanted)
    place = np.searchsorted(keys, sought)
    return np.where(np.append(keys, -1)[place] == sought, np.append(first, -1)[place], -1)


def unshared(simplices: Array) -> Array:
    """(…): whether each edge or triangle (…, k) appears once alone, as those of a boundary do."""
    _, number = distinct(simplices)
    return np.bincount(number.ravel())[number] == 1


def split_prisms(lower: Array, upper: Array) -> Array:
    """(…, 3, 4): the tetrahedra between triangles (…, 3). Neighbours fit if all corners are in one rising order."""
    corners = np.concatenate([lower, upper], axis=-1)
    return corners[..., [[0, 1, 2, 5], [0, 1, 4, 5], [0, 3, 4, 5]]]
