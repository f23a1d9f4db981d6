"""A winding on a rod, about the z axis and centred on z = 0."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import roles
from emdesign.geometries.assembly import Assembly, Region, Winding
from emdesign.geometries.component import SMALLEST, check_lengths
from emdesign.geometries.solids import Rectangle, Revolved
from emdesign.geometries.turns import CoaxialTurns, Helix
from emdesign.geometries.wound import Wound
from emdesign.units import Length, show


@dataclass(frozen=True, kw_only=True)
class Solenoid(Wound):
    """A winding on a rod, or in air. Lengths are in metres.

    Attributes:
        turns: In all layers together.
        wire_radius: The bare conductor's.
        coil_radius: From the axis to the centres of the first layer's turns.
        turn_gap: From metal to metal. The pitch is `2*wire_radius + turn_gap`.
        core: The rod's material, or None for air.
        core_clearance: From the rod to the metal of the wire.
        core_overhang: Of the rod, beyond each end of the winding.
        layers: They lie one pitch apart, each wound back over the last.
        winding: "helix" or "rings": what the models that can follow a helix solve.
    """

    kind: ClassVar[str] = "solenoid"
    example: ClassVar = {
        "turns": 10,
        "wire_radius": "0.5 mm",
        "coil_radius": "5 mm",
        "turn_gap": "0.2 mm",
        "core": {"mu_r": 100},
    }

    coil_radius: Length
    turn_gap: Length
    core_clearance: Length = 0.5e-3
    core_overhang: Length = 0.0
    winding: Literal["helix", "rings"] = "helix"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_lengths(self, "coil_radius", "turn_gap")
        check_lengths(self, "core_overhang", least=0)
        if 2 * self.enamel > self.turn_gap and self.turns > 1:
            raise BuildError(f"turn_gap = {show(self.turn_gap, 'm')} must hold the enamel of two turns.")
        if self.core is not None and self.core_radius < SMALLEST:
            raise BuildError(
                f"the core's radius, coil_radius - wire_radius - core_clearance, would be "
                f"{show(self.core_radius, 'm')}. Make coil_radius larger than "
                f"{show(self.wire_radius + self.core_clearance, 'm')}."
            )
        if self.coil_radius - self.wire_radius < SMALLEST:
            raise BuildError(f"coil_radius must be larger than wire_radius = {show(self.wire_radius, 'm')}.")

    @property
    def pitch(self) -> float:
        return 2 * self.wire_radius + self.turn_gap

    @property
    def core_radius(self) -> float:
        return self.coil_radius - self.wire_radius - self.core_clearance

    @property
    def core_length(self) -> float:
        return self.turns_per_layer * self.pitch + 2 * self.core_overhang

    @property
    def core_area(self) -> float:
        return math.pi * self.core_radius**2

    @property
    def role(self) -> roles.Role:
        return roles.inductor()

    @property
    def margins(self) -> dict[str, float]:
        room = self.coil_radius - self.wire_radius if self.core is None else self.core_radius
        return super().margins | {"room_inside": (room - SMALLEST) / (abs(self.coil_radius) + self.wire_radius)}

    @cached_property
    def rows(self) -> tuple[CoaxialTurns, ...]:
        """One for each layer, centred on z = 0. The first is wound upwards."""
        return tuple(
            CoaxialTurns.centred(count, self.coil_radius + layer * self.pitch, (-1) ** layer * self.pitch)
            for layer, count in enumerate(self.layer_turns)
        )

    @cached_property
    def centres(self) -> Array:
        """(turns, 2): r and z of each turn, in the order that the current passes them."""
        points = np.concatenate([row.centres for row in self.rows])
        return np.column_stack([points.real, points.imag])

    @property
    def helix(self) -> Helix | None:
        """Several layers have no defined leads, and exist as rings only."""
        wound_so = self.winding == "helix" and self.layers == 1
        return Helix(self.coil_radius, self.pitch, self.turns) if wound_so else None

    def assemble(self) -> Assembly:
        top = self.core_length / 2
        rod = Revolved((Rectangle(0.0, self.core_radius, -top, top),))
        cores = [] if self.core is None else [Region("core", rod, self.core, self.core_area)]
        return Assembly.of(cores, [Winding("winding", self.conductor, self.rows, self.helix)], shape=self)
