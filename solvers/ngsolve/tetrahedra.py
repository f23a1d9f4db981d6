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
_KEY_BITS = 21  # for each corner in the key of a triangle, so that three fit into 64 bits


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
        counts = [len(piece.points) for piece in pieces]
        shifted = list(zip(pieces, np.cumsum(counts) - counts, strict=True))
        points, number = merged(np.concatenate([piece.points for piece in pieces]))
        cells = np.concatenate([piece.cells + first for piece, first in shifted])
        edges = np.concatenate([piece.edges + first for piece, first in shifted])
        whole = cls(
            points=points,
            cells=number[cells],
            bodies=np.concatenate([piece.bodies for piece in pieces]),
            turns=np.concatenate([piece.turns for piece in pieces]),
            edges=number[edges],
            bulges=np.concatenate([piece.bulges for piece in pieces]),
        )
        has_four_corners = np.diff(np.sort(whole.cells)).min(axis=1) > 0
        return whole.only(has_four_corners)

    @property
    def boundary(self) -> Array:
        """(n, 3, 3): the corners of the faces that belong to one cell alone."""
        faces = self.cells[:, FACES]
        return self.points[faces[unshared(faces)]]

    def only(self, is_kept: Array) -> "Tetrahedra":
        """Some of the cells, with their points and edges."""
        used, cells = np.unique(self.cells[is_kept], return_inverse=True)
        number = np.full(len(self.points), -1)
        number[used] = np.arange(len(used))
        edges = number[self.edges]
        has_ends = (edges >= 0).all(axis=1)
        return Tetrahedra(
            points=self.points[used],
            cells=cells.reshape(-1, 4),
            bodies=self.bodies[is_kept],
            turns=self.turns[is_kept],
            edges=edges[has_ends],
            bulges=self.bulges[has_ends],
        )

    def bulges_of(self, edges: Array, unknown: float = 0.0) -> Array:
        """(…, 3), of `edges` (…, 2)."""
        return np.vstack([self.bulges, np.full(3, unknown)])[find(self.edges, edges)]

    def with_all_edges(self) -> "Tetrahedra":
        """With each edge listed once. An unknown bulge is NaN."""
        edges, _ = distinct(self.cells[:, EDGES])
        return replace(self, edges=edges, bulges=self.bulges_of(edges, np.nan))


def signed_volumes(corners: Array) -> Array:
    """(n,): of straight cells with these `corners` (n, 4, 3), positive for right-handed ones."""
    return np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6


def merged(points: Array) -> tuple[Array, Array]:
    """The distinct ones of `points` (…, 3) in the order of their first appearance, and each one's number (…) there."""
    listed = points.reshape(-1, 3)
    pairs = KDTree(listed).query_pairs(SAME, output_type="ndarray")
    _, number = connected_components(graph_of(pairs, len(listed)))
    _, first = np.unique(number, return_index=True)
    return listed[first], number.reshape(points.shape[:-1])


def graph_of(edges: Array, count: int, weights: Array | None = None) -> coo_array:
    """The adjacency matrix of `count` points, with an entry for each of the `edges` (m, 2)."""
    entries = np.ones(len(edges)) if weights is None else weights
    return coo_array((entries, edges.T.astype(np.int32)), (count, count))


def _keys(simplices: Array) -> Array:
    """One number for each edge or triangle (…, 2 or 3), whatever the order of its corners."""
    shifts = _KEY_BITS * np.arange(simplices.shape[-1], dtype=np.int64)
    return np.sort(simplices).astype(np.int64) @ 2**shifts


def distinct(simplices: Array) -> tuple[Array, Array]:
    """Each of some edges or triangles (…, k) once, with rising corners, and the number (…) of each among those."""
    _, first, number = np.unique(_keys(simplices), return_index=True, return_inverse=True)
    *leading, corners = simplices.shape
    listed = simplices.reshape(-1, corners)
    return np.sort(listed[first]), number.reshape(leading)


def find(listed: Array, wanted: Array) -> Array:
    """(…): where each of the `wanted` edges or triangles (…, k) first stands among those `listed`, or −1."""
    keys, first = np.unique(_keys(listed), return_index=True)
    sought = _keys(wanted)
    place = np.searchsorted(keys, sought)
    # A key beyond the last gets a place of its own.
    keys, first = np.append(keys, -1), np.append(first, -1)
    return np.where(keys[place] == sought, first[place], -1)


def unshared(simplices: Array) -> Array:
    """(…): whether each edge or triangle (…, k) appears once alone, as those of a boundary do."""
    _, number = distinct(simplices)
    return np.bincount(number.ravel())[number] == 1


def split_prisms(lower: Array, upper: Array) -> Array:
    """(…, 3, 4): the tetrahedra between triangles (…, 3). Neighbours fit if all corners are in one rising order."""
    corners = np.concatenate([lower, upper], axis=-1)
    return corners[..., [[0, 1, 2, 5], [0, 1, 4, 5], [0, 3, 4, 5]]]
