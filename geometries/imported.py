"""A solid of any shape, as a STEP file describes it. `solvers/step_import.py` reads one."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.rectangle import Rectangle

_NEAREST = 12  # facets that are tried for a point's distance
_PAIRS_AT_ONCE = 2**20  # of points and facets
_TILES = 96  # along each side of the section that pictures show
_ASKEW = np.array([3.1e-9, 1.7e-9, 0])  # metres by which a ray is moved, so that it meets no facet's edge


@dataclass(frozen=True)
class Imported:
    """Two are equal if their files are, and its `repr`, which a solve's identity holds, says as much."""

    step: bytes = field(repr=False)
    volume: float = field(compare=False)
    facets: Array = field(repr=False, compare=False)  # (n, 3, 3): small triangles that make up its surface
    digest: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "digest", hashlib.sha256(self.step).hexdigest())

    @cached_property
    def box(self) -> Array:
        """(2, 3): the lowest and the highest corner of the smallest box that holds its facets."""
        return np.array([self.facets.min(axis=(0, 1)), self.facets.max(axis=(0, 1))])

    @cached_property
    def extent(self) -> Rectangle:
        """The smallest cylinder about the z axis that holds its facets."""
        return Rectangle(0.0, float(np.hypot(*self.facets.T[:2]).max()), *self.box[:, 2].tolist())

    @cached_property
    def section(self) -> tuple[Rectangle, ...]:
        """For pictures: what the half-plane y = 0, x ≥ 0 cuts of it, as narrow upright strips."""
        radii = np.linspace(0, self.extent.outer, _TILES + 1)
        middles = np.column_stack([(radii[1:] + radii[:-1]) / 2, np.zeros((_TILES, 2))])
        strips = []
        columns = [tuple(np.sort(row[np.isfinite(row)]).round(9).tolist()) for row in self._crossings(middles)]
        for heights, alike in groupby(range(_TILES), columns.__getitem__):
            first, *_, last = 2 * list(alike)
            spans = zip(heights[::2], heights[1::2], strict=False)
            strips += [Rectangle(float(radii[first]), float(radii[last + 1]), *span) for span in spans]
        return tuple(strips)

    def distance(self, points: Array) -> Array:
        """(n,): from `points` (n, 3) to its facets. It is 0 within it."""
        from scipy.spatial import KDTree

        _, nearest = KDTree(self.facets.mean(axis=1)).query(points, min(_NEAREST, len(self.facets)))
        distances = _to_triangles(points[:, None], self.facets[nearest]).min(axis=1)
        in_box = np.flatnonzero(((points > self.box[0]) & (points < self.box[1])).all(axis=1))
        for some in np.array_split(in_box, 1 + len(in_box) * len(self.facets) // _PAIRS_AT_ONCE):
            above = (self._crossings(points[some]) > points[some, 2:]).sum(axis=1)
            distances[some[above % 2 == 1]] = 0
        return distances

    def _crossings(self, points: Array) -> Array:
        """(n, facets): the height at which the upright line through each point meets each facet, or NaN."""
        x, y, _ = (points + _ASKEW).T[..., None]
        low, high = self.facets.min(axis=1).T, self.facets.max(axis=1).T
        point, facet = np.nonzero((x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1]))
        spokes = self.facets[facet] - (points[point] + _ASKEW)[:, None]
        areas = np.cross(np.roll(spokes, 1, axis=1), np.roll(spokes, -1, axis=1))[..., 2]
        meets = (areas > 0).all(axis=1) | (areas < 0).all(axis=1)
        heights = np.full((len(points), len(self.facets)), np.nan)
        weights = areas[meets] / areas[meets].sum(axis=1, keepdims=True)
        heights[point[meets], facet[meets]] = (weights * self.facets[facet[meets], :, 2]).sum(axis=1)
        return heights


def _to_triangles(points: Array, corners: Array) -> Array:
    """(…): from `points` (…, 3) to triangles (…, 3, 3): to the plane above a triangle, and else to its nearest side."""
    spokes, sides = points[..., None, :] - corners, np.roll(corners, -1, axis=-2) - corners
    shares = np.clip(np.vecdot(spokes, sides) / np.vecdot(sides, sides), 0, 1)
    to_sides = np.linalg.norm(spokes - shares[..., None] * sides, axis=-1).min(axis=-1)
    normals = np.cross(sides[..., 0, :], sides[..., 1, :])
    is_above = (np.vecdot(np.cross(sides, spokes), normals[..., None, :]) > 0).all(axis=-1)
    to_plane = abs(np.vecdot(spokes[..., 0, :], normals)) / np.linalg.norm(normals, axis=-1)
    return np.where(is_above, to_plane, to_sides)
