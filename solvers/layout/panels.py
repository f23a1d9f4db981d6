"""Flat panels with an even charge on each: their potentials in free space, for a unit charge and a unit medium."""

import math
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from emdesign.arrays import Array, pieces
from emdesign.numerics import gauss

# In a panel's reach from its centre: closer, its potential is exact; farther, it is that of four Gauss points.
# The change is smooth, or the small difference between the two faces of a thin gap would be lost.
_NEAR, _FAR = 2.0, 3.0
_TINY = 1e-300


class Panels:
    """Of `corners` (N, 4, 3), anticlockwise from outside. A triangle repeats one."""

    def __init__(self, corners: Array) -> None:
        self.corners = corners
        steps = np.roll(corners, -1, axis=1) - corners
        doubled = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        self.areas = np.linalg.norm(doubled, axis=1) / 2
        self.normals = doubled / (2 * self.areas[:, None])
        self._lengths = np.linalg.norm(steps, axis=-1)
        self._outward = np.cross(steps, self.normals[:, None]) / (self._lengths[..., None] + _TINY)
        self.shapes, self.weights = self._rule(2)
        self.points = self.shapes @ corners  # (N, 4, 3)
        self.centres = np.einsum("nq,nqi->ni", self.weights, self.points)
        self._reaches = np.linalg.norm(corners - self.centres[:, None], axis=-1).max(axis=1)

    def __len__(self) -> int:
        return len(self.corners)

    def _rule(self, order: int) -> tuple[Array, Array]:
        """Gauss points as shares (Q, 4) of the corners, and their weights (N, Q) in a panel's mean."""
        along, weights = gauss(order)
        u, v = (each.ravel() for each in np.meshgrid(along, along))
        shapes = np.column_stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v])
        before, after = (np.roll(self.corners, shift, axis=1) - self.corners for shift in (1, -1))
        at_corners = np.linalg.norm(np.cross(after, before), axis=-1)
        jacobians = at_corners @ shapes.T * np.outer(weights, weights).ravel()
        return shapes, jacobians / jacobians.sum(axis=1, keepdims=True)

    @cached_property
    def corner_shares(self) -> Array:
        """(N, 4): each corner's weight in the mean of a bilinear function."""
        return self.weights @ self.shapes

    def mean(self, values: Array) -> Array:
        """(N, …), of `values` (4N, …) at the `points`."""
        return np.einsum("nq,nq...->n...", self.weights, values.reshape(len(self), 4, *values.shape[1:]))

    def potentials(self, points: Array) -> Array:
        """(n, N), at the points (n, 3)."""
        return np.concatenate([self._potentials(points[piece]) for piece in pieces(len(points), len(self))])

    def _potentials(self, points: Array) -> Array:
        found = np.zeros((len(points), len(self)))
        for sources, weights in zip(self.points.swapaxes(0, 1), self.weights.T, strict=True):
            found += weights / np.maximum(cdist(points, sources), self._reaches / 10)
        nearness = (_FAR - cdist(points, self.centres) / self._reaches) / (_FAR - _NEAR)
        point, panel = np.nonzero(nearness > 0)
        share = nearness[point, panel].clip(max=1)
        share = share * share * (3 - 2 * share)
        found[point, panel] += share * (self._exact(points[point], panel) - found[point, panel])
        return found / (4 * math.pi)

    def _exact(self, points: Array, panel: Array) -> Array:
        """The mean of 1 / distance over each `panel` (n,) from its point (n, 3).

        The integral is Σ p · ln((r1 + r2 + l) / (r1 + r2 − l)) − |z|·Ω over the sides, where a side of length l lies
        p from the point's foot (Wilton and others, IEEE Transactions on Antennas and Propagation 32, 1984).
        """
        to_corners = self.corners[panel] - points[:, None]
        height = np.abs(np.einsum("ni,ni->n", to_corners[:, 0], self.normals[panel]))[:, None]
        from_foot = np.einsum("nki,nki->nk", to_corners, self._outward[panel])
        r1 = np.sqrt(np.einsum("nki,nki->nk", to_corners, to_corners))
        r2 = np.roll(r1, -1, axis=1)
        length, total = self._lengths[panel], r1 + r2
        logarithms = np.log1p(2 * length / np.maximum(total - length, 1e-15 * total + _TINY))
        # The denominator is r1·r2 + r1⃗·r2⃗ + |z|(r1 + r2), as in `Filaments.potentials`.
        angles = 2 * np.arctan2(from_foot * length, (total**2 - length**2) / 2 + height * total)
        return np.asarray((from_foot * logarithms - height * angles).sum(axis=1) / self.areas[panel])

    def own_potentials(self, copies: int) -> Array:
        """(N, n): its symmetric part is each panel's mean potential of each charge in the first of the `copies`."""
        first = slice(len(self) // copies)
        shapes, weights = self._rule(3)
        points = (shapes @ self.corners[first]).swapaxes(0, 1)
        rows = sum(weight[:, None] * self.potentials(at) for at, weight in zip(points, weights[first].T, strict=True))
        # The larger panel of each two is the one to integrate exactly.
        squared = self._reaches**2
        return np.asarray(rows * 2 * squared / (squared[first, None] + squared)).T
