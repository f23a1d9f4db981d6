"""The flux density at any point, from its values at the quadrature points. It is that of the blocks of current."""

import numpy as np

from emdesign.arrays import Array
from emdesign.solvers.fe2d.curves import cross
from emdesign.solvers.prisms.meshed_core import MeshedPrisms
from emdesign.solvers.prisms.space import Lagrange

_ROUNDING = 1e-9  # of a barycentric coordinate


def sampled(meshed: MeshedPrisms, flux_density: Array, points: Array) -> Array:
    """(n, 3) at `points` (n, 3), of a `flux_density` (3, Z, P). Beyond the end of the mesh it is 0."""
    core, space = meshed.core, meshed.space
    is_mirrored = (points < 0) & [True, core.is_even_in_y, core.is_even_in_z]
    x, y, z = np.where(is_mirrored, -points, points).T
    # Points on a grid share few places in the plan.
    places, place = np.unique(x + 1j * y, return_inverse=True)
    triangles, in_plan = _in_triangles(space.plan, places)
    intervals, along_z = _in_intervals(space.column, meshed.levels, z)

    by_cell = flux_density.reshape(3, *space.column.weights.shape, *space.plan.weights.shape)
    values = np.einsum("nkrq,nr,nq->nk", by_cell[:, intervals, :, triangles[place]], along_z, in_plan[place])
    # A vertical mirror turns the component across it. The plane z = 0 turns those along it.
    signs = np.where(is_mirrored, -1, 1)
    values[:, :2] *= signs[:, :2] * signs[:, 2:]
    return values


def _interpolation(elements: Lagrange, reference: Array) -> Array:
    """(n, Q): the weights of an element's quadrature points at `reference` points (dimensions, n)."""
    return elements.shapes(reference) @ np.linalg.pinv(elements.values)


def _in_triangles(plan: Lagrange, places: Array) -> tuple[Array, Array]:
    """The triangle (n,) that holds each place, and the weights (n, Q) of its quadrature points."""
    origin, first, second = plan.mapped(np.array([[0.0, 1, 0], [0, 0, 1]])).T
    first, second = first - origin, second - origin
    relative = places[:, None] - origin
    reference = np.array([cross(relative, second), cross(first, relative)]) / cross(first, second)
    margins = np.minimum(reference.min(axis=0), 1 - reference.sum(axis=0))
    triangles = margins.argmax(axis=1)
    weights = _interpolation(plan, reference[:, np.arange(len(places)), triangles])
    return triangles, weights * (margins.max(axis=1, keepdims=True) > -_ROUNDING)


def _in_intervals(column: Lagrange, levels: Array, heights: Array) -> tuple[Array, Array]:
    """The same along z."""
    intervals = (np.searchsorted(levels, heights) - 1).clip(0, len(levels) - 2)
    shares = (heights - levels[intervals]) / np.diff(levels)[intervals]
    is_within = (heights >= levels[0]) & (heights <= levels[-1])
    return intervals, _interpolation(column, shares[None]) * is_within[:, None]
