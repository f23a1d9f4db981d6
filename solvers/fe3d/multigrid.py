"""Conjugate gradients, preconditioned by a step from quadratic to linear elements and then algebraic multigrid."""

from collections.abc import Callable

import numpy as np
from pyamg import ruge_stuben_solver
from pyamg.relaxation.relaxation import gauss_seidel
from scipy.sparse import coo_array, csr_array
from scipy.sparse.linalg import LinearOperator, cg

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.solvers.fe3d.mesh import TetrahedralMesh

MOST_ITERATIONS = 1000  # it only ends an iteration that has stalled
# Ruge and Stüben's own measure: only negative entries are strong, from a quarter of the row's largest.
_STRENGTH = ("classical", {"theta": 0.25, "norm": "min"})
_COARSEST = 1500  # unknowns, which a sparse LU solves for less than a further level costs


def linear_interpolation(mesh: TetrahedralMesh, is_free: Array) -> csr_array:
    """(N, free vertices): the values at a `mesh`'s nodes, of functions that are linear along its edges.

    They are 0 at a node unless it `is_free` (N,).
    """
    count = mesh.vertex_count
    vertices = np.arange(count)
    middles = np.arange(count, len(mesh.points))
    starts, ends = mesh.edges.T
    chords = mesh.points[ends] - mesh.points[starts]
    offsets = mesh.points[middles] - mesh.points[starts]
    along = np.vecdot(offsets, chords) / np.vecdot(chords, chords)

    weights = np.r_[np.ones(count), 1 - along, along]
    rows = np.r_[vertices, middles, middles].astype(np.int32)
    columns = np.r_[vertices, starts, ends].astype(np.int32)
    return coo_array((weights * is_free[rows], (rows, columns))).tocsr()[:, is_free[:count]]


class Multigrid:
    """A solver for one matrix.

    Args:
        matrix: (N, N), symmetric and positive definite.
        interpolation: The mesh's `linear_interpolation`.
    """

    def __init__(self, matrix: csr_array, interpolation: csr_array) -> None:
        self._matrix = matrix
        self._prolongation = interpolation
        self._restriction = interpolation.T.tocsr()
        self._coupling = matrix @ interpolation
        linear = self._restriction @ self._coupling
        hierarchy = ruge_stuben_solver(linear, strength=_STRENGTH, max_coarse=_COARSEST, coarse_solver="splu")
        self._linear_cycle = hierarchy.aspreconditioner()

    def _cycle(self, residual: Array) -> Array:
        """A V-cycle. Its two sweeps run opposite ways, which keeps it symmetric."""
        step = np.zeros_like(residual)
        gauss_seidel(self._matrix, step, residual, sweep="forward")
        remaining = self._restriction @ residual - self._coupling.T @ step
        step += self._prolongation @ (self._linear_cycle @ remaining)
        gauss_seidel(self._matrix, step, residual, sweep="backward")
        return step

    def solve(self, load: Array, tolerance: float) -> Array:
        """(N,): the solution for a real `load` (N,), to a relative residual of `tolerance`."""
        return conjugate_gradients(self._matrix, load, self._cycle, tolerance)


def conjugate_gradients(
    matrix: csr_array, load: Array, precondition: Callable[[Array], Array], tolerance: float
) -> Array:
    """The solution of matrix · x = load, or `SolveError`.

    Args:
        matrix: Symmetric and positive definite.
        load: Real.
        precondition: Maps a residual to an approximate solution.
        tolerance: Of the residual, relative to the load.
    """
    inverse = LinearOperator(matrix.shape, precondition, dtype=float)
    solution, failed = cg(matrix, load, rtol=tolerance, maxiter=MOST_ITERATIONS, M=inverse)
    if failed:
        raise SolveError(f"the 3D field did not converge in {MOST_ITERATIONS} iterations.")
    return solution
