"""Bend the edges within the air and the regions, so that they follow the curved surfaces next to them."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import cg

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.solvers.ngsolve.symmetry import Cell
from emdesign.solvers.ngsolve.tetrahedra import EDGES, Tetrahedra, find

SOUND = 0.05  # the least Jacobian of a curved cell, over that of the straight one
_PROBES = 0.08 + 0.68 * np.eye(4)  # barycentric: the outermost points of the quadrature rules
_ROUNDS, _STIFFER = 6, 6.0  # A cell that folds is made stiffer, and the bulges are spread anew.
_FLATTER, _MOST_FLATTENINGS = 0.7, 40  # together, a bulge goes to a millionth
_SPREADING = {"rtol": 1e-5, "maxiter": 400}  # It need not be exact, since every cell is checked afterwards.


def curved(mesh: Tetrahedra, cell: Cell) -> Tetrahedra:
    """With a bulge for every edge: the harmonic extension of the known ones, in which small cells are the stiffest."""
    mesh = mesh.with_all_edges()
    edges = find(mesh.edges, mesh.cells[:, EDGES])
    is_free = np.isnan(mesh.bulges) & ~cell.in_walls(mesh.points[mesh.edges])
    bulges = np.nan_to_num(mesh.bulges)
    slopes = barycentric_slopes(mesh.points[mesh.cells])
    is_soft = is_free[edges].any(axis=(1, 2))
    stiffness = _stiffness(slopes[is_soft])
    weights = np.ones(len(edges))
    for _ in range(_ROUNDS):
        weighted = weights[is_soft, None, None] * stiffness
        bulges = _spread(bulges, is_free, edges[is_soft], weighted)
        folds = soundness(slopes, bulges[edges]) < SOUND
        if not folds.any():
            break
        weights[folds] *= _STIFFER
    # The few cells that still fold are made straighter, which ends since straight cells do not.
    for _ in range(_MOST_FLATTENINGS):
        folds = soundness(slopes, bulges[edges]) < SOUND
        if not folds.any():
            return replace(mesh, bulges=bulges)
        bulges[np.unique(edges[folds])] *= _FLATTER
    raise SolveError("the mesh has flat cells that cannot follow the curved surfaces. Try another resolution.")


def barycentric_slopes(corners: Array) -> Array:
    """(n, 4, 3): ∇λ of the straight cells with these `corners` (n, 4, 3)."""
    try:
        slopes = np.linalg.inv(corners[:, 1:] - corners[:, :1]).mT
    except np.linalg.LinAlgError:
        raise SolveError("the mesh has a cell without volume. Try another resolution.") from None
    return np.concatenate([-slopes.sum(axis=1, keepdims=True), slopes], axis=1)


def soundness(slopes: Array, bulges: Array) -> Array:
    """(n,): the least Jacobian of each cell over its straight one's. An edge adds 4·λa·λb times its bulge (n, 6, 3)."""
    a, b = EDGES.T
    least = np.full(len(slopes), np.inf)
    for probe in _PROBES:
        bubbles = 4 * (probe[a, None] * slopes[:, b] + probe[b, None] * slopes[:, a])
        jacobians = np.eye(3) + bulges.mT @ bubbles
        least = np.minimum(least, np.linalg.det(jacobians))
    return least


def _stiffness(slopes: Array) -> Array:
    """(n, 6, 6): the mean of ∇(λa·λb)·∇(λc·λd) over each cell."""
    products = slopes @ slopes.mT
    means = (1 + np.eye(4)) / 20  # of λa·λc
    stiffness = np.zeros((len(slopes), 6, 6))
    for (a, b), (c, d) in product((EDGES.T, EDGES.T[::-1]), repeat=2):
        stiffness += means[a[:, None], c] * products[:, b[:, None], d]
    return stiffness


def _spread(bulges: Array, is_free: Array, edges: Array, stiffness: Array) -> Array:
    """The free `bulges` that store the least energy in cells with these `edges` (n, 6) and `stiffness` (n, 6, 6)."""
    rows, columns = np.broadcast_arrays(edges[:, :, None], edges[:, None])
    entries = stiffness.ravel(), (rows.ravel(), columns.ravel())
    matrix = coo_array(entries, (len(bulges), len(bulges))).tocsr()
    spread = bulges.copy()
    for axis, free in enumerate(is_free.T):
        scale = diags_array(matrix.diagonal()[free] ** -0.5)
        load = -scale @ (matrix[free] @ bulges[:, axis])
        scaled = scale @ matrix[free][:, free] @ scale
        change, _ = cg(scaled, load, **_SPREADING)
        spread[free, axis] += scale @ change
    return spread
