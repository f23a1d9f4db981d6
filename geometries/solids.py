"""The shapes of cores, shields and dielectrics, each in its part's own frame."""

import math
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries.imported import Imported
from emdesign.geometries.outline import Outline
from emdesign.geometries.rectangle import Rectangle


@dataclass(frozen=True)
class Revolved:
    """Rectangles that may touch but not overlap, revolved about the z axis: a rod, a ring, a pot core or a plate."""

    rectangles: tuple[Rectangle, ...]

    @property
    def volume(self) -> float:
        return sum(math.pi * (each.outer + each.inner) * each.width * each.height for each in self.rectangles)

    @property
    def extent(self) -> Rectangle:
        """The smallest hollow cylinder about the z axis that holds it."""
        return enclosing(self.rectangles)

    @property
    def section(self) -> tuple[Rectangle, ...]:
        """What the half-plane y = 0, x ≥ 0 cuts of it."""
        return self.rectangles

    def distance(self, points: Array) -> Array:
        """(n,): from `points` (n, 3) to it. It is 0 within it."""
        r, z = np.hypot(points[:, 0], points[:, 1]), points[:, 2]
        to_each = [np.hypot(_outside(r, e.inner, e.outer), _outside(z, e.bottom, e.top)) for e in self.rectangles]
        return np.min(to_each, axis=0)


@dataclass(frozen=True)
class Prism:
    """An outline, extruded along z. `bore` is the radius of a hole along the z axis, which lies within the outline."""

    outline: Outline
    bottom: float
    top: float
    bore: float = 0.0

    @property
    def area(self) -> float:
        return self.outline.area - math.pi * self.bore**2

    def distance(self, points: Array) -> Array:
        """(n,): from `points` (n, 3) to it. It is 0 within it."""
        places = points[:, 0] + 1j * points[:, 1]
        to_outline = np.min([side.distance(places) for side in self.outline.sides], axis=0)
        in_plan = np.where(self.outline.contains(places), np.maximum(self.bore - abs(places), 0), to_outline)
        return np.hypot(in_plan, _outside(points[:, 2], self.bottom, self.top))


@dataclass(frozen=True)
class Extruded:
    """Prisms that may touch but not overlap: the legs and yokes of a core. It is its own mirror image in x = 0."""

    prisms: tuple[Prism, ...]

    @property
    def volume(self) -> float:
        return sum(each.area * (each.top - each.bottom) for each in self.prisms)

    @property
    def extent(self) -> Rectangle:
        """The smallest cylinder about the z axis that holds it."""
        return enclosing([Rectangle(0.0, each.outline.reach, each.bottom, each.top) for each in self.prisms])

    @property
    def section(self) -> tuple[Rectangle, ...]:
        """What the half-plane y = 0, x ≥ 0 cuts of it."""
        return tuple(
            Rectangle(max(inner, each.bore), outer, each.bottom, each.top)
            for each in self.prisms
            for inner, outer in each.outline.spans
        )

    @property
    def box(self) -> Array:
        """(2, 3): the lowest and the highest corner of the smallest box that holds it."""
        plan = np.concatenate([each.outline.polygon() for each in self.prisms])
        extent = self.extent
        return np.array(
            [[plan.real.min(), plan.imag.min(), extent.bottom], [plan.real.max(), plan.imag.max(), extent.top]]
        )

    def distance(self, points: Array) -> Array:
        """(n,): from `points` (n, 3) to it. It is 0 within it."""
        return np.min([prism.distance(points) for prism in self.prisms], axis=0)


Solid = Revolved | Extruded | Imported


def built_in(solid: Solid) -> Revolved | Extruded:
    """For the methods that need its rectangles or prisms. Raises `BuildError` for one that has none."""
    if isinstance(solid, Imported):
        raise BuildError("only the magnetic field on the model ngsolve can be solved with a solid from a STEP file.")
    return solid


def block(length: float, width: float, height: float) -> Extruded:
    """A plate or a bar about the origin, with these sides along x, y and z, in metres."""
    if not min(length, width, height) > 0:
        raise BuildError("a block's length, width and height must be positive, in metres.")
    corners = (complex(x * length, y * width) / 2 for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1)))
    return Extruded((Prism(Outline.through(*corners), -height / 2, height / 2),))


def can(radius: float, height: float, wall: float, bottom: bool = True) -> Revolved:
    """A shield round a hollow of this `radius` and `height` about the origin, in metres: closed, or open below."""
    if not min(radius, height, wall) > 0:
        raise BuildError("a can's radius, height and wall must be positive, in metres.")
    top, outer = height / 2, radius + wall
    lids = [Rectangle(0.0, outer, top, top + wall), Rectangle(0.0, outer, -top - wall, -top)]
    return Revolved((Rectangle(radius, outer, -top, top), *lids[: 1 + bottom]))


def enclosing(rectangles: tuple[Rectangle, ...] | list[Rectangle]) -> Rectangle:
    """The smallest rectangle that holds them all."""
    if len(rectangles) == 1:
        return rectangles[0]
    return Rectangle(
        inner=min(each.inner for each in rectangles),
        outer=max(each.outer for each in rectangles),
        bottom=min(each.bottom for each in rectangles),
        top=max(each.top for each in rectangles),
    )


def _outside(values: Array, low: float, high: float) -> Array:
    return abs(values - np.clip(values, low, high))
