"""Where a part lies, and how it is turned."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emdesign.arrays import Array

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Pose:
    """Where a part lies, and how it is turned. `Pose.at` makes one from a position and an angle.

    A part's own point p lies at `centre + frame @ p`. The columns of `frame` are its own x, y and z axes.

    Attributes:
        centre: (x, y, z), in metres.
        rows: Of the rotation matrix `frame`.
    """

    centre: Vector = (0.0, 0.0, 0.0)
    rows: tuple[Vector, Vector, Vector] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))

    @classmethod
    def at(cls, x: float = 0.0, y: float = 0.0, z: float = 0.0, rotation: float = 0.0, upright: bool = False) -> "Pose":
        """A pose on a board.

        Args:
            x, y, z: Where the part's centre goes, in metres.
            rotation: About z, in radians.
            upright: Whether the part is first tipped by 90° about x, so that its axis lies level.
        """
        cos, sin = math.cos(rotation), math.sin(rotation)
        if upright:
            return cls((x, y, z), ((cos, 0.0, sin), (sin, 0.0, -cos), (0.0, 1.0, 0.0)))
        return cls((x, y, z), ((cos, -sin, 0.0), (sin, cos, 0.0), (0.0, 0.0, 1.0)))

    @cached_property
    def frame(self) -> Array:
        return np.array(self.rows)

    @property
    def is_flat(self) -> bool:
        """Whether the part's own plane z = 0 is the assembly's."""
        return self.rows[2][2] == 1 and self.centre[2] == 0

    @property
    def is_vertical(self) -> bool:
        """Whether its own z axis is nearer to the vertical than to level."""
        return abs(self.rows[2][2]) > math.sqrt(0.5)

    def place(self, points: Array) -> Array:
        """Where the part's own points (…, 3) lie."""
        return points @ self.frame.T + self.centre

    def within(self, outer: "Pose") -> "Pose":
        """This pose, after all that it is part of has been moved to `outer`."""
        x, y, z = outer.place(np.array(self.centre)).tolist()
        first, second, third = map(tuple, (outer.frame @ self.frame).tolist())
        return Pose((x, y, z), (first, second, third))


UNMOVED = Pose()
