"""Quadrature and interpolation in one dimension, and least squares with no negative weight."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from emdesign.arrays import Array


@cache
def gauss(count: int) -> tuple[Array, Array]:
    """Gauss–Legendre points and weights (count,) on [0, 1], in rising order. They are shared, and so read-only.

    Args:
        count: How many points. The rule is exact for polynomials up to the degree 2·count − 1.
    """
    points, weights = np.polynomial.legendre.leggauss(count)
    points = (points + 1) / 2
    weights = weights / 2
    points.flags.writeable = weights.flags.writeable = False
    return points, weights


def gauss_panels(breaks: Array, count: int) -> tuple[Array, Array]:
    """Points and weights (P, count) of a composite Gauss rule.

    Args:
        breaks: (P + 1,), the ends of the panels.
        count: How many points each panel gets.
    """
    points, weights = gauss(count)
    widths = np.diff(breaks)[:, None]
    return breaks[:-1, None] + widths * points, widths * weights


def subdivided(nodes: Array, steps: int) -> Array:
    """The `nodes` (N,), with each interval between two of them divided into so many equal `steps`."""
    places = np.arange(steps * (len(nodes) - 1) + 1) / steps
    return np.interp(places, range(len(nodes)), nodes)


def hat_functions(nodes: Array | Sequence[float], x: Array | float) -> Array:
    """(N, …): each node's weight in linear interpolation at x. Beyond either end, the outermost node has it all.

    Args:
        nodes: (N,), rising.
        x: (…), where to interpolate.
    """
    return np.array([np.interp(x, nodes, hat) for hat in np.eye(len(nodes))])


def lagrange_stencils(nodes: Array, x: Array, count: int) -> tuple[Array, Array]:
    """Piecewise Lagrange interpolation: the indices (…, count) of the nodes round each x, and their weights.

    Args:
        nodes: (N,), rising. Beyond either end, the outermost polynomial extrapolates.
        x: (…), where to interpolate.
        count: How many nodes each polynomial passes through, if there are so many.
    """
    count = min(count, len(nodes))
    first = np.searchsorted(nodes, x) - count // 2
    first = np.clip(first, 0, len(nodes) - count)
    places = np.arange(count)
    indices = first[..., None] + places
    own = nodes[indices]
    weights = np.ones(indices.shape)
    for shift in range(1, count):
        other = own[..., places - shift]
        weights *= (x[..., None] - other) / (own - other)
    return indices, weights


def lagrange_matrix(nodes: Array, x: Array, count: int) -> Array:
    """(…, N): the matrix that takes values at the nodes to values at x. The arguments are `lagrange_stencils`'."""
    indices, weights = lagrange_stencils(nodes, x, count)
    matrix = np.zeros((*x.shape, len(nodes)))
    np.put_along_axis(matrix, indices, weights, axis=-1)
    return matrix


def nonnegative_fit(terms: Array, target: Array) -> Array:
    """The weights (N,), none negative, with which the columns of `terms` (rows, N) come nearest to `target` (rows,).

    Few of them are above zero, so this picks terms from a grid with no starting guess and no local minimum.
    """
    from scipy.optimize import nnls

    norms = np.linalg.norm(terms, axis=0).clip(1e-300)
    # Neighbouring terms of a grid are nearly alike, and SciPy's own limit of 3 iterations a term is then too low.
    return nnls(terms / norms, target, maxiter=30 * len(norms))[0] / norms
