"""An assembly's cores, each where it lies."""

import math
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Assembly, Pose
from emdesign.geometries.solids import Extruded, Prism, Solid
from emdesign.materials import Core


@dataclass(frozen=True)
class PlacedCore:
    """A region with its part's pose. Points are (…, 3), in the assembly's frame."""

    solid: Solid
    pose: Pose
    material: Core

    @property
    def radius(self) -> float:
        """The largest, about its own axis."""
        return self.solid.extent.outer

    @property
    def half_height(self) -> float:
        """How far it extends from its own plane z = 0."""
        extent = self.solid.extent
        return max(extent.top, -extent.bottom)

    @property
    def bounding_radius(self) -> float:
        """Of the sphere about its pose's centre that holds it."""
        return math.hypot(self.radius, self.half_height)

    def cylindrical(self, points: Array) -> tuple[Array, Array, Array]:
        """r, θ and z of `points`, about its own axis."""
        own = (points - self.pose.centre) @ self.pose.frame
        x, y, z = np.moveaxis(own, -1, 0)
        return np.hypot(x, y), np.arctan2(y, x), z

    def distance(self, points: Array) -> Array:
        """From it to `points`, which is 0 within it."""
        r, angle, z = self.cylindrical(points)
        if isinstance(self.solid, Extruded):
            return np.min([_from_prism(prism, r * np.exp(1j * angle), z) for prism in self.solid.prisms], axis=0)
        distances = []
        for rectangle in self.solid.section:
            radial = r - r.clip(rectangle.inner, rectangle.outer)
            axial = z - z.clip(rectangle.bottom, rectangle.top)
            distances.append(np.hypot(radial, axial))
        return np.min(distances, axis=0)

    def loop_field(self, points: Array) -> Array:
        """h = θ̂ / 2πr, the field of an ampere through its hole, at `points` within it. Without a hole it is 0."""
        if not self.solid.extent.inner:
            return np.zeros(points.shape)
        axis = self.pose.frame[:, 2]
        around = np.cross(axis, points - self.pose.centre)
        r_squared = np.vecdot(around, around)
        return around / (2 * np.pi * r_squared[..., None])


def _from_prism(prism: Prism, level: Array, z: Array) -> Array:
    """The distance of points whose x + jy is `level`."""
    corners = prism.outline.polygon()
    sides = np.roll(corners, -1) - corners
    relative = (level[..., None] - corners) / sides
    from_outline = abs((relative - relative.real.clip(0, 1)) * sides).min(axis=-1)
    from_bore = np.maximum(prism.bore - abs(level), 0)
    across = np.where(prism.outline.contains(level), from_bore, from_outline)
    return np.hypot(across, z - z.clip(prism.bottom, prism.top))


def cores_of(assembly: Assembly) -> list[PlacedCore]:
    """The regions of an `assembly`, in its order."""
    return [PlacedCore(region.solid, part.pose, region.material) for part in assembly.parts for region in part.regions]
