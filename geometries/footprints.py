"""The room that parts take on a board, and the gaps between them.

Points of the board are complex numbers, x + jy. A box's centre and direction may be arrays (n,), over placements.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.assembly import Assembly, Part
from emdesign.geometries.pose import Pose
from emdesign.geometries.solids import Extruded
from emdesign.geometries.turns import CORNERS, OblongTurns, rounded_rectangles

_CORNER_POINTS = 13  # of a drawn quarter circle


class Box(NamedTuple):
    """An upright prism. From above it is all within `radius` of a rectangle, so it may be a circle or a rectangle."""

    half_length: float
    half_width: float
    radius: float
    bottom: float
    top: float
    centre: Any = 0j
    direction: Any = 1 + 0j  # of its length

    def placed(self, position: Any, direction: Any) -> "Box":
        """Turned about the origin, so that the x axis points in the `direction`, and then moved."""
        return self._replace(centre=position + direction * self.centre, direction=direction * self.direction)

    @property
    def corners(self) -> Array:
        """(4, …), of the rectangle."""
        return np.multiply.outer(CORNERS @ (self.half_length, 1j * self.half_width), self.direction) + self.centre

    @property
    def outline(self) -> Array:
        """Points round it, at one placement."""
        sides = 2 * np.array([[self.half_length, self.half_width]])
        own = rounded_rectangles(sides, np.array([self.radius]), _CORNER_POINTS)[0] @ [1, 1j]
        return np.asarray(self.centre + self.direction * own)

    def holds(self, other: "Box") -> bool:
        """Whether it encloses another, from above and in height."""
        from_above = self.depth(other.corners).min() >= other.radius
        return bool(from_above and self.bottom <= other.bottom and other.top <= self.top)

    def depth(self, points: Array) -> Array:
        """How far each of the `points` lies within its outline. Outside it is negative."""
        own = self._own(points)
        beyond = np.abs(own.real) - self.half_length, np.abs(own.imag) - self.half_width
        return np.asarray(self.radius - np.hypot(*np.maximum(beyond, 0)) - np.minimum(np.maximum(*beyond), 0))

    def gap(self, other: "Box") -> Array:
        """From above or in height, whichever is more. Where they overlap it is negative, by the shortest way out."""
        (our_separation, our_distance), (their_separation, their_distance) = self._facing(other), other._facing(self)
        separation = np.maximum(our_separation, their_separation)
        # Rectangles that lie apart are nearest at a corner of one of them.
        between = np.where(separation > 0, np.minimum(our_distance, their_distance), separation)
        from_above = between - self.radius - other.radius
        in_height = max(self.bottom - other.top, other.bottom - self.top)
        return np.asarray(np.maximum(from_above, in_height) if in_height >= 0 else from_above)

    def _own(self, points: Array) -> Array:
        return np.asarray((points - self.centre) / self.direction)

    def _facing(self, other: "Box") -> tuple[Array, Array]:
        """How far the other's rectangle lies beyond a side of this one's, and how far its nearest corner lies away."""
        points = self._own(other.corners)
        x, y = points.real, points.imag
        along = np.maximum(x.min(0), -x.max(0)) - self.half_length
        across = np.maximum(y.min(0), -y.max(0)) - self.half_width
        distances = np.hypot(np.maximum(abs(x) - self.half_length, 0), np.maximum(abs(y) - self.half_width, 0))
        return np.maximum(along, across), distances.min(0)


Footprint = tuple[Box, ...]


def footprint(assembly: Assembly, *more: Box) -> Footprint:
    """A box for each core and winding, and `more`, but for those that another holds. Each axis is vertical or level."""
    kept: list[Box] = []
    for box in (*more, *(_posed(own, part.pose) for part in assembly.parts for own in _own_boxes(part))):
        if not any(other.holds(box) for other in kept):
            kept = [*(other for other in kept if not box.holds(other)), box]
    return tuple(kept)


def gap(first: Footprint, second: Footprint) -> Array:
    return np.asarray(np.min([one.gap(other) for one in first for other in second], axis=0))


def enclosing_rectangle(boxes: Iterable[Box]) -> tuple[Any, Any]:
    """Its lower left and its upper right corner."""
    reaches = np.concatenate([box.corners + way * box.radius * (1 + 1j) for box in boxes for way in (-1, 1)])
    x, y = reaches.real, reaches.imag
    return x.min(0) + 1j * y.min(0), x.max(0) + 1j * y.max(0)


def _own_boxes(part: Part) -> Iterator[Box]:
    """In the part's own frame."""
    for region in part.regions:
        extent = region.solid.extent
        if isinstance(region.solid, Extruded):
            points = np.concatenate([prism.outline.polygon() for prism in region.solid.prisms])
            yield Box(float(abs(points.real).max()), float(abs(points.imag).max()), 0.0, extent.bottom, extent.top)
        else:
            yield Box(0.0, 0.0, extent.outer, extent.bottom, extent.top)
    for winding in part.windings:
        extent, row = winding.extent, winding.rows[0]
        length, width = row.sides if isinstance(row, OblongTurns) else (0.0, 0.0)
        yield Box(length / 2, width / 2, extent.outer - math.hypot(length, width) / 2, extent.bottom, extent.top)


def _posed(own: Box, pose: Pose) -> Box:
    x, y, z = pose.place(np.array([0.0, 0.0, (own.bottom + own.top) / 2])).tolist()
    centre, direction = complex(x, y), complex(*pose.frame[:2, 0].tolist())
    half_height = (own.top - own.bottom) / 2
    if pose.is_vertical:
        return own._replace(bottom=z - half_height, top=z + half_height, centre=centre, direction=direction)
    rise = own.half_width + own.radius
    return Box(own.half_length + own.radius, half_height, 0.0, z - rise, z + rise, centre, direction)
