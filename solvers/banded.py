"""Symmetric positive matrices whose entries lie near the diagonal, as those of a mesh in layers do."""

import numpy as np
from scipy.linalg import LinAlgError, cho_solve_banded, cholesky_banded

from emdesign.arrays import Array
from emdesign.errors import SolveError


class BandPattern:
    """A pattern of entries at `rows` and `columns`, in a matrix of this `size`. A negative index is no unknown.

    The band holds at least `diagonals` of the matrix, from the main one down.
    """

    def __init__(self, rows: Array, columns: Array, size: int, diagonals: int = 1) -> None:
        self._kept = (rows >= columns) & (columns >= 0)
        below = (rows - columns)[self._kept]
        self._shape = size, max(below.max() + 1, diagonals)
        self._places = columns[self._kept] * self._shape[1] + below

    def summed(self, entries: Array) -> Array:
        """The matrix of `entries` (as `rows`), in LAPACK's storage of a lower band."""
        flat = np.bincount(self._places, entries[self._kept], self._shape[0] * self._shape[1])
        return flat.reshape(self._shape).T


class BandFactor:
    """Cholesky's factor of a `matrix` from `BandPattern.summed`, which it overwrites."""

    def __init__(self, matrix: Array) -> None:
        try:
            self._factor = cholesky_banded(matrix, overwrite_ab=True, lower=True, check_finite=False)
        except LinAlgError as error:
            raise SolveError("the core's magnetic field has no solution on its mesh.") from error

    def solve(self, loads: Array) -> Array:
        """(N, …), as the `loads`."""
        solution: Array = cho_solve_banded((self._factor, True), loads, check_finite=False)
        return solution
