"""Vectors and meshes about the z axis."""

from itertools import permutations

import numpy as np

from emdesign.arrays import Array

# Kuhn's six tetrahedra of a cube, as the corners (6, 4, 3) on each path along its edges from (0, 0, 0) to (1, 1, 1).
_PATHS = np.array([np.cumsum([np.zeros(3, int), *steps], axis=0) for steps in permutations(np.eye(3, dtype=int))])


def cartesian(vectors: Array, azimuths: Array) -> Array:
    """(…, 3) from the components of `vectors` (3, …) along r, θ and z at these `azimuths`."""
    radial, azimuthal, axial = vectors
    cos = np.cos(azimuths)
    sin = np.sin(azimuths)
    x = radial * cos - azimuthal * sin
    y = radial * sin + azimuthal * cos
    return np.stack([x, y, np.broadcast_to(axial, x.shape)], axis=-1)


def revolved_tetrahedra(heights: Array, radii: Array, steps: int) -> tuple[Array, Array]:
    """The points (n, 3) and cells of a grid of `heights` and `radii` that is turned about the axis in `steps`."""
    azimuths = 2 * np.pi * np.arange(steps) / steps
    z, r, theta = np.meshgrid(heights, radii, azimuths, indexing="ij")
    points = np.stack([r * np.cos(theta), r * np.sin(theta), z], axis=-1).reshape(-1, 3)
    firsts = np.indices([len(heights) - 1, len(radii) - 1, steps]).reshape(3, -1).T
    corners = (firsts[:, None, None] + _PATHS).reshape(-1, 4, 3)
    cells = np.ravel_multi_index(tuple(np.moveaxis(corners, -1, 0)), r.shape, mode="wrap")

    edges = np.diff(points[cells], axis=1)
    is_inverted = np.linalg.det(edges) < 0
    cells[is_inverted, :2] = cells[is_inverted, 1::-1]
    has_volume = edges.any(axis=2).all(axis=1)  # On the axis, a step round it goes nowhere.
    return points, cells[has_volume]
