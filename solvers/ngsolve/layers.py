"""Thin layers of cells under the surface of a conducting region of any shape, for its skin effect."""

from dataclasses import replace

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import spsolve

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.solvers.ngsolve.curving import SOUND, barycentric_slopes, soundness
from emdesign.solvers.ngsolve.symmetry import Cell
from emdesign.solvers.ngsolve.tetrahedra import (
    EDGES,
    FACES,
    NO_TURN,
    Tetrahedra,
    distinct,
    graph_of,
    signed_volumes,
    split_prisms,
    unshared,
)

DEEPEST = 0.3  # of a region's thickness: the last layer's floor, which leaves room for those from its other side
_SMOOTHING = 0.02  # Faces that meet at less than about twice the root of this, in radians, count as one smooth face.
_SHALLOWER, _MOST_TRIES = 0.7, 40  # together, a depth goes to a millionth
_SLIGHT = 1e-4  # of the depths: layers that cannot fold, and show which way round each cell should be
_SQUEEZED = 0.02  # the least volume of a cell, over what it has with layers of no depth


def with_layers(mesh: Tetrahedra, body: int, depths: list[float], cell: Cell) -> Tetrahedra:
    """The body's cells are drawn back from its surface, and layers with floors at these `depths` fill the room.

    Where the body is too thin or too sharply bent for them, they are made shallower.
    """
    is_own = mesh.bodies == body
    if not depths or not is_own.any():
        return mesh
    own = mesh.cells[is_own]
    triangles, normals = _surface(mesh.points, own, cell)
    surface = np.unique(triangles)
    is_held = cell.in_walls(mesh.points[:, None])
    inward = _inward(triangles, normals, is_held)[surface]

    # Each point of the surface has a copy on each floor. The body's own cells hang on the last.
    count, floors = len(mesh.points), len(depths)
    copies = np.tile(np.arange(count), (floors + 1, 1))
    copies[1:, surface] = count + np.arange(floors * len(surface)).reshape(floors, -1)
    parents = np.append(np.arange(count), np.tile(surface, floors))
    layers = split_prisms(copies[:-1, triangles], copies[1:, triangles]).reshape(-1, 4)
    cells = np.vstack([copies[-1, own], layers])
    bulges = mesh.bulges_of(parents[cells[:, EDGES]])

    def moved(shares: Array) -> Array:
        shifts = np.zeros((count, 3))
        shifts[surface] = depths[-1] * shares[:, None] * inward
        copied = [mesh.points[surface] + depth / depths[-1] * shifts[surface] for depth in depths]
        carried = _carried_along(shifts, own, surface) * ~is_held
        return np.vstack([mesh.points + carried, *copied])

    shares = np.ones(len(surface))
    expected = signed_volumes(moved(_SLIGHT * shares)[cells])
    for _ in range(_MOST_TRIES):
        corners = moved(shares)[cells]
        fails = signed_volumes(corners) / expected < _SQUEEZED
        slopes = barycentric_slopes(corners[~fails])
        fails[~fails] = soundness(slopes, bulges[~fails]) < SOUND / 2
        if not fails.any():
            break
        near = _near(parents[cells[fails]], own)
        shares[np.isin(surface, near)] *= _SHALLOWER
    else:
        raise SolveError("a metal region's surface is too intricate for its skin depth. Try another resolution.")
    return replace(
        mesh,
        points=moved(shares),
        cells=np.vstack([mesh.cells[~is_own], cells]),
        bodies=np.append(mesh.bodies[~is_own], np.full(len(cells), body)),
        turns=np.append(mesh.turns[~is_own], np.full(len(cells), NO_TURN)),
        edges=np.vstack([cells[:, EDGES].reshape(-1, 2), mesh.edges]),
        bulges=np.vstack([bulges.reshape(-1, 3), mesh.bulges]),
    )


def _near(failed: Array, cells: Array) -> Array:
    """The corners of the `failed` cells, and of all `cells` that touch one of them."""
    return cells[np.isin(cells, failed).any(axis=1)]


def _surface(points: Array, cells: Array, cell: Cell) -> tuple[Array, Array]:
    """The triangles (n, 3) round some `cells`, but for those in a wall, and their inward normals."""
    faces = cells[:, FACES]
    is_surface = unshared(faces) & ~cell.in_walls(points[faces]).any(axis=-1)
    normals = barycentric_slopes(points[cells])[is_surface]
    return np.sort(faces[is_surface]), normals / np.linalg.norm(normals, axis=1, keepdims=True)


def _inward(triangles: Array, normals: Array, is_held: Array) -> Array:
    """(N, 3): the least step d from each point with n·d = 1 for all its faces, as nearly as that can be had."""
    count, is_free = len(is_held), ~is_held
    # The normal equations: Σ n·nᵀ·d = Σ n.
    squares, sums = np.zeros((count, 3, 3)), np.zeros((count, 3))
    outer = normals[:, :, None] * normals[:, None]
    np.add.at(squares, triangles, outer[:, None])
    np.add.at(sums, triangles, normals[:, None])
    faces = np.maximum(np.trace(squares, axis1=1, axis2=2), 1)
    squares *= is_free[:, None] * is_free[:, :, None]
    squares += _SMOOTHING * faces[:, None, None] * np.eye(3)
    sums *= is_free
    return np.linalg.solve(squares, sums[..., None])[..., 0]


def _carried_along(shifts: Array, cells: Array, surface: Array) -> Array:
    """(N, 3): how far the points within the body move, each by the mean of its neighbours. The others stay."""
    inner = np.setdiff1d(cells, surface)
    carried = np.zeros_like(shifts)
    if len(inner):
        edges, _ = distinct(cells[:, EDGES])
        neighbours = graph_of(edges, len(shifts))
        neighbours = (neighbours + neighbours.T).tocsr()[inner]
        laplacian = diags_array(neighbours.sum(axis=1)) - neighbours[:, inner]
        carried[inner] = spsolve(laplacian.tocsc(), neighbours @ shifts)
    return carried
