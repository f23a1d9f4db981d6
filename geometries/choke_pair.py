"""Two equal chokes side by side, with their centres in the plane z = 0."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from emdesign.errors import BuildError
from emdesign.geometries import roles
from emdesign.geometries.assembly import Assembly
from emdesign.geometries.choke import Choke
from emdesign.geometries.component import Component, check_lengths
from emdesign.geometries.pose import Pose
from emdesign.units import Angle, Length, show

Mounting = Literal["flat", "upright"]


@dataclass(frozen=True, kw_only=True)
class ChokePair(Component):
    """Two equal chokes. Windings and turns are numbered through the first, then the second.

    Attributes:
        choke: Either of them.
        distance: Between their centres, in metres.
        angle: The polar angle of the second's centre from the first's, in radians.
        first_mounting: "flat", with the axis along z, or "upright", which is tipped about x.
        second_mounting: Likewise.
        first_rotation: About z and after any tipping, in radians.
        second_rotation: Likewise.
    """

    kind: ClassVar[str] = "choke_pair"
    example: ClassVar = {**Choke.example, "distance": "40 mm"}

    choke: Choke
    distance: Length
    angle: Angle = 0.0
    first_rotation: Angle = 0.0
    second_rotation: Angle = 0.0
    first_mounting: Mounting = "flat"
    second_mounting: Mounting = "flat"

    def __post_init__(self) -> None:
        check_lengths(self, "distance")
        if self.distance <= self.least_distance:
            raise BuildError(
                f"the chokes overlap at distance = {show(self.distance, 'm')}. "
                f"Placed so, they need more than {show(self.least_distance, 'm')}."
            )

    @property
    def role(self) -> roles.Role:
        return roles.pair_of(self.choke.role)

    @property
    def alone(self) -> Choke:
        return self.choke

    @property
    def margins(self) -> dict[str, float]:
        return self.choke.margins | {"chokes_apart": self.distance / self.least_distance - 1}

    @property
    def figures(self) -> dict[str, float]:
        return self.choke.figures

    @property
    def poses(self) -> tuple[Pose, Pose]:
        x, y = self.distance * math.cos(self.angle), self.distance * math.sin(self.angle)
        first = Pose.at(rotation=self.first_rotation, upright=self.first_mounting == "upright")
        second = Pose.at(x, y, rotation=self.second_rotation, upright=self.second_mounting == "upright")
        return first, second

    def assemble(self) -> Assembly:
        first, second = self.poses
        return self.choke.assembly.placed(first, "first") + self.choke.assembly.placed(second, "second")

    @cached_property
    def least_distance(self) -> float:
        """At which the enclosing cylinders touch, from the direction that separates them soonest."""
        radius, height = self.choke.envelope
        axes = np.array([pose.frame[:, 2] for pose in self.poses])
        # Cylinders part soonest along or across an axis, or else within nearly a right angle of the line between them.
        squarely = np.arctan2(axes[:, 1], axes[:, 0])[:, None] + np.pi / 2 * np.arange(4)
        bearings = np.concatenate([self.angle + np.linspace(-1.5, 1.5, 61), squarely.ravel()])
        towards = np.cos(bearings - self.angle)
        ahead = towards > 0.01
        along = np.abs(axes[:, :2] @ [np.cos(bearings), np.sin(bearings)])
        across = np.sqrt(np.clip(1 - along**2, 0, 1))
        reach = (height / 2 * along + radius * across).sum(0)
        return float((reach[ahead] / towards[ahead]).min())
