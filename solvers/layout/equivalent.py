"""A few point charges within a part that give its field outside it (the method of fundamental solutions).

The part is the boxes of its footprint. The charges lie a little within their surface, and are fitted to the potential a
little outside it.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from emdesign.arrays import Array
from emdesign.geometries.footprints import Box, Footprint

_DEPTH, _OFFSET = 0.5, 0.3  # in spacings: of the charges within the surface, and of the samples outside it
_DEEPEST = 0.7  # of the way to a box's middle
_LOWEST = 1.5  # in spacings: a flatter box is made this high, if the part is
_FLAT, _MANY = 0.55, 800  # the spacing over the thickness, which may rise to 1 where that takes so many charges
_SAMPLES = 1.5  # for each charge, along each direction
_FAR, _FAR_WEIGHT = 4.0, 100.0  # a second, coarse shell keeps the lowest multipoles exact, and so the field far away
_DAMPING = 1e-3  # of the charges, against the potential of one: it bounds those that nearly cancel


def spacing_for(boxes: Footprint, count: int) -> float:
    """For about `count` charges, or more where the part is so flat or slender that they cannot lie deep enough."""
    halves = np.array([_half(box) for box in boxes])
    wide = halves[halves[:, :2].max(axis=1) >= halves[:, :2].max() / 2]
    thickness = min(2 * wide[:, :2].min(), max(box.top for box in boxes) - min(box.bottom for box in boxes))
    affordable = math.sqrt(surface(boxes) / _MANY)
    return min(math.sqrt(surface(boxes) / count), max(_FLAT * thickness, affordable), thickness)


def surface(boxes: Footprint) -> float:
    """About that of the part: of the one box that holds them all."""
    x, y, _ = np.max([_half(box) for box in boxes], axis=0)
    height = max(box.top for box in boxes) - min(box.bottom for box in boxes)
    return float(math.pi * (2 * x * y + (x + y) * height))


class EquivalentCharges:
    """K charges at `points`, a `spacing` apart, for a part of these `boxes`, and the S `samples` that fix them."""

    def __init__(self, boxes: Footprint, spacing: float) -> None:
        bottom, top = min(box.bottom for box in boxes), max(box.top for box in boxes)
        thick = [_heightened(box, _LOWEST * spacing, bottom, top) for box in boxes]
        points = []
        for box, on_it in zip(thick, _bare_points(thick, spacing, _DEPTH * spacing), strict=True):
            middle, half = np.array([0, 0, (box.bottom + box.top) / 2]), _half(box)
            points.append(middle + (on_it - middle) * np.maximum(1 - _DEPTH * spacing / half, 1 - _DEEPEST))
        self.points = np.concatenate(points)

        near = np.concatenate(_bare_points([_grown(box, _OFFSET * spacing) for box in thick], spacing / _SAMPLES, 0))
        reach = _FAR * np.linalg.norm(near - [0, 0, (bottom + top) / 2], axis=1).max()
        far = _on_surface(_grown(Box(0, 0, 0, bottom, top), reach), reach)
        self.samples = np.concatenate([near, far])
        self._weights = np.repeat([1.0, _FAR_WEIGHT], [len(near), len(far)])[:, None]

        # The charges add up to zero, so that no error falls more slowly than a dipole's field.
        potentials = self._weights / (4 * math.pi * cdist(self.samples, self.points))
        potentials -= potentials.mean(axis=1, keepdims=True)
        damping = _DAMPING / (4 * math.pi * spacing) * np.eye(len(self.points))
        orthogonal, self._triangular = np.linalg.qr(np.vstack([potentials, damping]))
        self._orthogonal = orthogonal[: len(self.samples)]

    def visible(self, potentials: Array) -> Array:
        """(K, …): what the charges can give of `potentials` (S, …) at the samples, in an orthonormal basis."""
        return np.asarray(self._orthogonal.T @ (self._weights * potentials))

    def charges(self, visible: Array) -> Array:
        """(K, …), for what is `visible`."""
        found = np.linalg.solve(self._triangular, visible)
        return np.asarray(found - found.mean(axis=0))


def _half(box: Box) -> Array:
    """(3,): half its size along x, y and z."""
    return np.array([box.half_length + box.radius, box.half_width + box.radius, (box.top - box.bottom) / 2])


def _grown(box: Box, distance: float) -> Box:
    return box._replace(radius=box.radius + distance, bottom=box.bottom - distance, top=box.top + distance)


def _heightened(box: Box, least: float, bottom: float, top: float) -> Box:
    """At `least` so high, as far as there is room between the part's `bottom` and `top`."""
    half = min(max(box.top - box.bottom, least), top - bottom) / 2
    middle = min(max((box.bottom + box.top) / 2, bottom + half), top - half)
    return box._replace(bottom=middle - half, top=middle + half)


def _bare_points(boxes: Sequence[Box], spacing: float, depth: float) -> list[Array]:
    """For each box, points (n, 3) on its surface, but for those more than a `depth` within another."""
    found = []
    for number, box in enumerate(boxes):
        points = _on_surface(box, spacing)
        for other in (*boxes[:number], *boxes[number + 1 :]):
            in_plan = -other.depth(points[:, 0] + 1j * points[:, 1])
            in_height = np.maximum(other.bottom - points[:, 2], points[:, 2] - other.top)
            points = points[np.maximum(in_plan, in_height) > -depth - 1e-6 * spacing]
        found.append(points)
    return found


def _on_surface(box: Box, spacing: float) -> Array:
    """Rings of points (n, 3). They are their own mirror image in x and in y."""
    inradius = _half(box)[:2].min()
    steps = max(1.0, round(inradius / spacing - 0.5))
    on_face = inradius * (1 - (np.arange(steps) + 0.5) / (steps + 0.5))
    on_side = np.linspace(box.bottom, box.top, max(1, round((box.top - box.bottom) / spacing)) + 1)
    face = np.concatenate([_ring(box, inset, spacing, 1) for inset in on_face])
    rim = _ring(box, 0.0, spacing, 2)
    rings = [(face, box.bottom), (face, box.top), *((rim, z) for z in on_side)]
    return np.concatenate([np.column_stack([ring.real, ring.imag, np.full(len(ring), z)]) for ring, z in rings])


def _ring(box: Box, inset: float, spacing: float, least: int) -> Array:
    """Evenly round the box's plan and an `inset` within it, with at `least` so many points in each quadrant."""
    radius = max(box.radius - inset, 0.0)
    x, y = _half(box)[:2] - inset - radius
    arc = math.pi / 2 * radius
    count = max(least, round((y + arc + x) / spacing))
    along = (np.arange(count) + 0.5) / count * (y + arc + x)
    angles = np.interp(along, [y, y + arc], [0, math.pi / 2])
    quadrant = x - (along - y - arc).clip(0) + 1j * along.clip(max=y) + radius * np.exp(1j * angles)
    return np.concatenate([quadrant, quadrant.conj(), -quadrant, -quadrant.conj()])
