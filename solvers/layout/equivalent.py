"""A few point charges within a part's envelope that give its field outside it (the method of fundamental solutions).

They lie on a smaller cylinder, and are fitted to the potential on a larger one.
"""

import math

import numpy as np
from scipy.spatial.distance import cdist

from emdesign.arrays import Array
from emdesign.geometries.solids import Rectangle

_DEPTH, _OFFSET = 0.5, 0.3  # in spacings: of the charges within the envelope, and of the samples outside it
_DEEPEST = 0.7  # of the way to the axis or the mid-plane
_FLAT, _MANY = 0.55, 800  # the spacing over the height, which may rise to 1 where that takes so many charges
_SAMPLES = 1.5  # for each charge, along each direction
_FAR, _FAR_WEIGHT = 4.0, 100.0  # a second, coarse shell keeps the lowest multipoles exact, and so the field far away
_DAMPING = 1e-3  # of the charges, against the potential of one: it bounds those that nearly cancel


def spacing_for(extent: Rectangle, count: int) -> float:
    """For about `count` charges, or more where the part is so flat or slender that they cannot lie deep enough."""
    affordable = math.sqrt(_surface(extent) / _MANY)
    for_height = min(max(_FLAT * extent.height, affordable), extent.height)
    return min(math.sqrt(_surface(extent) / count), for_height, 1.5 * extent.outer)


def count_for(extent: Rectangle, spacing: float) -> float:
    return _surface(extent) / spacing**2


def _surface(extent: Rectangle) -> float:
    return 2 * math.pi * extent.outer * (extent.outer + extent.height)


class EquivalentCharges:
    """K charges at `points`, a `spacing` apart, for a part of this `extent`, and the S `samples` that fix them."""

    def __init__(self, extent: Rectangle, spacing: float) -> None:
        half = np.array([extent.outer, extent.outer, extent.height / 2])
        middle = np.array([0, 0, (extent.bottom + extent.top) / 2])
        depth = np.minimum(_DEPTH * spacing, _DEEPEST * half)
        self.points = middle + _on_cylinder(half, spacing) * (1 - depth / half)
        near = _on_cylinder(half + _OFFSET * spacing, spacing / _SAMPLES)
        size = float(np.linalg.norm(half))
        far = _on_cylinder(np.full(3, _FAR * size), _FAR * size)
        self.samples = middle + np.concatenate([near, far])
        self._weights = np.repeat([1.0, _FAR_WEIGHT], [len(near), len(far)])[:, None]

        # The charges add up to zero, so that no error falls more slowly than a dipole's field.
        potentials = self._weights / (4 * math.pi * cdist(self.samples, self.points))
        potentials -= potentials.mean(axis=1, keepdims=True)
        damping = _DAMPING / (4 * math.pi * spacing) * np.eye(len(self.points))
        orthogonal, self._triangular = np.linalg.qr(np.vstack([potentials, damping]))
        self._orthogonal = orthogonal[: len(self.samples)]

    def visible(self, potentials: Array) -> Array:
        """(K, …): what the charges can give of `potentials` (S, …) at the samples, in an orthonormal basis."""
        return self._orthogonal.T @ (self._weights * potentials)

    def charges(self, visible: Array) -> Array:
        """(K, …), for what is `visible`."""
        found = np.linalg.solve(self._triangular, visible)
        return np.asarray(found - found.mean(axis=0))


def _on_cylinder(half: Array, spacing: float) -> Array:
    """Rings of points (n, 3) on a cylinder about the origin. They are their own mirror image in x, y and z."""
    radius, _, top = half
    steps = max(1.0, round(radius / spacing - 0.5))
    on_face = radius * (np.arange(steps) + 0.5) / (steps + 0.5)
    on_side = np.linspace(-top, top, max(1, round(2 * top / spacing)) + 1)
    rings = [(r, z) for z in (-top, top) for r in on_face] + [(radius, z) for z in on_side]
    points = []
    for r, z in rings:
        count = 4 * max(1, round(2 * math.pi * r / spacing / 4))
        count = max(count, 8) if r == radius else count
        around = r * np.exp(2j * np.pi * (np.arange(count) + 0.5) / count)
        points.append(np.column_stack([around.real, around.imag, np.full(count, z)]))
    return np.concatenate(points)
