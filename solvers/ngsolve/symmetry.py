"""The smallest part of an assembly that must be meshed, and how its field continues into the rest.

A mirror x = 0, y = 0 or z = 0 serves if it takes every region and every winding onto itself. It is *even* if it keeps
all currents' directions: flux then crosses it at right angles. It is *odd* if it reverses them: no flux crosses it.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from emdesign.arrays import Array
from emdesign.solvers.ngsolve.tetrahedra import SAME
from emdesign.solvers.ngsolve.tubes import Tube

EVEN, ODD, NONE = 1, -1, 0
WEDGE_SLOPE = 0.01  # y / x on a wedge's faces. That they are joined by chords costs its square.
_ALIKE = 1e-4  # in the mesh's unit: how well mirrored points must meet


@dataclass(frozen=True)
class Cell:
    """A box, in the mesh's unit. That of a body of revolution is a thin slab about y = 0, and is made a wedge later."""

    low: Array  # (3,)
    high: Array  # (3,)
    parities: tuple[int, ...]  # of the mirror across each axis
    is_wedge: bool = False

    @property
    def copies(self) -> float:
        """How many cells make the whole."""
        mirrored = 2.0 ** np.count_nonzero(self.parities)
        return mirrored * math.pi / WEDGE_SLOPE if self.is_wedge else mirrored

    def holds(self, points: Array, margin: Array | float = -SAME) -> Array:
        """(…): whether `points` (…, 3) lie inside, by more than a `margin`."""
        return np.minimum(points - self.low - margin, self.high - margin - points).min(axis=-1) > 0

    def in_walls(self, corners: Array) -> Array:
        """(…, 3): whether edges or triangles with these `corners` (…, k, 3) lie in a wall across each axis."""
        at_low, at_high = (abs(corners - wall) < SAME for wall in (self.low, self.high))
        return np.logical_or(at_low.all(axis=-2), at_high.all(axis=-2))

    def in_even_mirror(self, corners: Array) -> Array:
        """(…): the same for the even mirrors together."""
        in_mirrors = (abs(corners) < SAME).all(axis=-2)
        is_even = np.array(self.parities) == EVEN
        return (in_mirrors & is_even).any(axis=-1)

    def folded(self, points: Array) -> tuple[Array, Array]:
        """The images (n, 3) of `points` within the cell, and the matrices (n, 3, 3) from B there to B at the points."""
        maps = np.tile(np.eye(3), (len(points), 1, 1))
        if self.is_wedge:
            x, y, z = points.T
            azimuth = np.arctan2(y, x)
            maps[:, 0, 0] = np.cos(azimuth)
            maps[:, 1, 0] = np.sin(azimuth)
            maps[:, 1, 1] = 0  # B has no part round the axis.
            points = np.column_stack([np.hypot(x, y), 0 * y, z])
        parities = np.array(self.parities)
        is_mirrored = (points < 0) & (parities != NONE)
        flips = np.where(is_mirrored, -1, 1)
        # B is an axial vector: an even mirror keeps its normal component, and reverses the others.
        signs = np.where(is_mirrored, -parities, 1).prod(axis=1)
        return points * flips, maps * (flips * signs[:, None])[:, None]


def parity(axis: int, tubes: list[Tube], unit: float) -> int:
    """Of the mirror across an `axis`, as far as the turns go."""
    if any(_straddles(tube.rims[..., axis] / unit) for tube in tubes):
        return NONE
    windings = {tube.winding for tube in tubes}
    found = {_of_winding(axis, [tube for tube in tubes if tube.winding == each], unit) for each in windings}
    return found.pop() if len(found) == 1 else NONE


def _of_winding(axis: int, tubes: list[Tube], unit: float) -> int:
    origins = np.concatenate([tube.path.origins[tube.ends] for tube in tubes])
    tangents = np.concatenate([tube.path.tangents[tube.ends] for tube in tubes])
    wide = np.concatenate([tube.path.wide[tube.ends] for tube in tubes])
    wide /= np.linalg.norm(wide, axis=1, keepdims=True)
    flip = _flip(axis)
    distances, images = KDTree(origins).query(origins * flip)
    alignment = np.vecdot(wide * flip, wide[images])
    if distances.max() > _ALIKE * unit or abs(alignment).min() < 1 - _ALIKE:
        return NONE
    agreement = np.vecdot(tangents * flip, tangents[images])
    for each in (EVEN, ODD):
        if (abs(agreement - each) < _ALIKE).all():
            return each
    return NONE


def are_mirrored(points: Array, axis: int, within: float = _ALIKE) -> bool:
    """Whether each of the `points` (n, 3) has its image across an `axis` among them."""
    return bool(KDTree(points).query(points * _flip(axis))[0].max() < within)


def _flip(axis: int) -> Array:
    return np.where(np.arange(3) == axis, -1, 1)


def _straddles(heights: Array) -> bool:
    """Whether a mirror cuts an edge of a tube's surface, given its points' `heights` (stations, rim) above it."""
    sides = np.sign(heights) * (abs(heights) > SAME)
    along = sides[1:] * sides[:-1]
    round_rim = sides * np.roll(sides, 1, axis=1)
    return bool((along < 0).any() or (round_rim < 0).any())
