"""Solves a circuit's equations for a whole array of frequencies and designs.

The matrix is sparse, and each of its entries is an array. Gaussian elimination on those arrays is several times as fast
as LAPACK on each small matrix.
"""

from typing import Any

import numpy as np

from emdesign.arrays import Array

Entries = dict[tuple[int, int], Any]  # by row and column
_LARGEST_MULTIPLIER = 1e5  # beyond which a pivot counts as too small
_SINGULAR = 1e-14  # of the largest singular value: a smaller one is rounding


def solve_nodal(entries: Entries, currents: Array, frequency: Array) -> Array:
    """(..., F, nodes, drives): the voltages for `currents` (nodes, drives). Further unknowns follow the nodes'."""
    count = len(currents)
    last = max(max(place) for place in entries)
    size = max(count, last + 1)
    shape = np.broadcast_shapes(frequency.shape, *{np.shape(value) for value in entries.values()})
    if size == count and (solution := _in_order(entries, currents, shape)) is not None:
        return _matrices_last(solution)
    matrix = np.zeros((size, size, *shape), complex)
    for place, value in entries.items():
        matrix[place] = value
    padded = np.pad(currents, ((0, size - count), (0, 0)))
    unknowns = _with_pivots(_matrices_last(matrix), padded, frequency)
    return unknowns[..., :count, :]


def _matrices_last(array: Array) -> Array:
    return np.moveaxis(array, (0, 1), (-2, -1))


def _in_order(entries: Entries, currents: Array, shape: tuple[int, ...]) -> Array | None:
    """(nodes, drives, ...). A lossy circuit needs no pivoting. If a pivot is small all the same, it is None."""
    rows: dict[int, dict[int, Any]] = {node: {node: 0.0} for node in range(len(currents))}
    for (row, column), value in entries.items():
        rows[row][column] = value
    right = list(currents.reshape(*currents.shape, *[1] * len(shape)))
    eliminated = []
    with np.errstate(all="ignore"):
        while rows:
            node = min(rows, key=lambda each: len(rows[each]))  # The fewest neighbours make the least fill.
            pivot_row = rows.pop(node)
            inverse = np.divide(1, pivot_row.pop(node))
            for other in pivot_row:
                multiplier = rows[other].pop(node) * inverse
                if not np.abs(multiplier).max() < _LARGEST_MULTIPLIER:
                    return None
                for column, value in pivot_row.items():
                    rows[other][column] = rows[other].get(column, 0.0) - multiplier * value
                right[other] = right[other] - multiplier * right[node]
            eliminated.append((node, inverse, pivot_row))

        solution = np.empty((*currents.shape, *shape), complex)
        for node, inverse, pivot_row in reversed(eliminated):
            solution[node] = right[node]
            for column, value in pivot_row.items():
                solution[node] -= value * solution[column]
            solution[node] *= inverse
    return solution if np.isfinite(solution.sum()) else None


def _with_pivots(matrix: Array, currents: Array, frequency: Array) -> Array:
    """At 0 Hz a node between capacitors has no set voltage, nor a loop of shorts a set current.

    The ports' voltages are unique all the same, and the pseudo-inverse finds them.
    """
    solution = np.empty((*matrix.shape[:-1], currents.shape[1]), complex)
    direct = np.broadcast_to(frequency == 0, matrix.shape[:-2]).copy()
    try:
        solution[~direct] = np.linalg.solve(matrix[~direct], currents)
    except np.linalg.LinAlgError:
        direct[...] = True
    solution[direct] = np.linalg.pinv(matrix[direct], rtol=_SINGULAR) @ currents
    return solution
