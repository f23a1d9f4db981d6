"""Windings on a ring of rectangular section, about the z axis and centred on z = 0."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import roles
from emdesign.geometries.assembly import Assembly, Region, Winding
from emdesign.geometries.catalogue import Toroid
from emdesign.geometries.component import SMALLEST, check_lengths, with_named
from emdesign.geometries.fit import room_in_hole
from emdesign.geometries.solids import Rectangle, Revolved
from emdesign.geometries.turns import ToroidalTurns, rounded_rectangles
from emdesign.geometries.wound import Wound
from emdesign.materials.dielectric import COATING_OR_BOBBIN
from emdesign.units import Angle, Length, show


@dataclass(frozen=True, kw_only=True)
class Choke(Wound):
    """Windings on a ring of rectangular section about the z axis. Lengths are in metres.

    A turn is a closed loop in a radial plane, rounded about the core's edges. A positive current rises inside the ring.

    Attributes:
        inner_radius: Of the ring.
        outer_radius: Of the ring.
        height: Of the ring.
        core: The ring's material, or None for air.
        turns: Of each winding.
        wire_radius: The bare conductor's.
        core_clearance: From the ring to the metal of the wire.
        winding_span: The angle of the sector that a winding fills, in radians.
        windings: 1 for a toroidal inductor, and 2 to 4 for a common-mode choke.
        arrangement: "sectional" windings each fill their own sector, the first centred on +x. "bifilar" windings
            alternate turn by turn within one such sector.
    """

    kind: ClassVar[str] = "choke"
    example: ClassVar = {
        "turns": 8,
        "wire_radius": "0.4 mm",
        "core_clearance": "0.5 mm",
        "inner_radius": "8 mm",
        "outer_radius": "13 mm",
        "height": "8 mm",
        "winding_span": "80 deg",
        "core": {"mu_r": 2000},
    }

    brings: ClassVar = {**Wound.brings, "shape": ("inner_radius", "outer_radius", "height", "core_clearance")}

    inner_radius: Length
    outer_radius: Length
    height: Length
    winding_span: Angle
    windings: int = 2
    arrangement: Literal["sectional", "bifilar"] = "sectional"
    layer_gap: Length = 0.1e-3
    core_coating: Length = 0.0  # of epoxy or the like, within the clearance. Only the capacitance notices it.
    shape: Toroid | None = field(default=None, repr=False)
    stacks: int = field(default=1, repr=False)  # of that shape, on each other

    @classmethod
    def completed(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """A toroid brings its dimensions, and the wire lies on its coating or case. A powder does not quite fill it."""
        keys = super().completed(values)
        ring, stacks = keys.get("shape"), keys.get("stacks", 1)
        if stacks < 1 or (stacks > 1 and not ring):
            raise BuildError(f'stacks = {stacks} must be at least 1, and needs a shape such as "T 25/15/10".')
        if not ring:
            return keys
        if (core := keys.get("core")) and core.is_powder and core.stacking_factor == 1:
            keys["core"] = core.stacked(ring.powder_fill)
        size = {"inner_radius": ring.B / 2, "outer_radius": ring.A / 2, "height": stacks * ring.C}
        enamel = keys.get("enamel", 0.0)
        clearance = keys.setdefault("core_clearance", ring.coating + enamel)
        keys.setdefault("core_coating", 0.0 if ring.is_cased else max(min(ring.coating, clearance - enamel), 0.0))
        return with_named(keys, "shape", size)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_lengths(self, "inner_radius", "outer_radius", "height", "layer_gap")
        check_lengths(self, "core_coating", least=0)
        if self.core_coating and self.core_coating + self.enamel > self.core_clearance + SMALLEST / 2:
            raise BuildError("core_coating and the enamel are thicker than core_clearance, which includes them.")
        if self.outer_radius - self.inner_radius < SMALLEST:
            raise BuildError(f"outer_radius must be larger than inner_radius = {show(self.inner_radius, 'm')}.")
        if not 1 <= self.windings <= 4:
            raise BuildError(f"windings = {self.windings} is outside the limit of 1 to 4.")
        widest = 2 * math.pi / self.sectors
        if not 0 < self.winding_span <= widest * (1 + 1e-12):
            span = show(self.winding_span, "rad")
            raise BuildError(f"winding_span = {span} must be above 0° and at most {show(widest, 'rad')}.")
        if self.layers > 1 and 2 * self.enamel > self.layer_gap:
            raise BuildError(f"layer_gap = {show(self.layer_gap, 'm')} must hold the enamel of two layers.")
        if self._room_in_hole(self.turns) < 0:
            most = next((turns for turns in range(self.turns - 1, 0, -1) if self._room_in_hole(turns) >= 0), 0)
            raise BuildError(
                f"turns = {self.turns} do not fit through the core's hole: at most {most} do. Use thinner wire, "
                "more layers, or a larger inner_radius or winding_span."
            )

    def _room_in_hole(self, turns: int) -> float:
        """Half the air between neighbouring wires in the hole, in the layer where it is least."""
        per_layer = -(-turns // self.layers)
        rooms = []
        for layer, first in enumerate(range(0, turns, per_layer)):
            wires = min(per_layer, turns - first) * self.windings // self.sectors
            radius = self.inner_radius - self.offset(layer)
            rooms.append(room_in_hole(radius, wires, self.winding_span, self.sectors, self.conductor.outside_radius))
        return float(min(rooms))

    @property
    def role(self) -> roles.Role:
        return roles.common_mode_choke(self.windings) if 2 <= self.windings <= 4 else roles.inductor()

    @property
    def margins(self) -> dict[str, float]:
        return super().margins | {
            "winding_fits": self._room_in_hole(self.turns) / self.conductor.outside_radius,
            "ring_width": 1 - (self.inner_radius + SMALLEST) / self.outer_radius,
        }

    @property
    def figures(self) -> dict[str, float]:
        return {"winding_spacing": self.winding_spacing}

    @property
    def sectors(self) -> int:
        return self.windings if self.arrangement == "sectional" else 1

    @property
    def middle_turns(self) -> slice:
        """Picks, from all turns, the middle one of each winding's first layer."""
        return slice(self.turns_per_layer // 2, None, self.turns)

    def offset(self, layer: int = 0) -> float:
        """From the core's surface to the centre line of a layer's wires."""
        return self.core_clearance + self.wire_radius + layer * (2 * self.wire_radius + self.layer_gap)

    @property
    def uncoated(self) -> "Choke":
        """With the same capacitances: the core is grown until the air that is left drops the coating's voltage."""
        growth = min(COATING_OR_BOBBIN.beyond_air(self.core_coating), self.core_clearance - SMALLEST)
        if growth <= 0 or self.core is None:
            return self
        return replace(
            self,
            inner_radius=self.inner_radius - growth,
            outer_radius=self.outer_radius + growth,
            height=self.height + 2 * growth,
            core_clearance=max(self.core_clearance - growth, self.enamel, SMALLEST),
            core_coating=0.0,
        )

    @cached_property
    def section(self) -> Rectangle:
        return Rectangle(self.inner_radius, self.outer_radius, -self.height / 2, self.height / 2)

    @property
    def core_area(self) -> float:
        return self.section.width * self.section.height

    @cached_property
    def rows(self) -> tuple[ToroidalTurns, ...]:
        """One for each layer of each winding, winding by winding, as all arrays over turns go."""
        return tuple(self._row(winding, layer) for winding in range(self.windings) for layer in range(self.layers))

    def _row(self, winding: int, layer: int) -> ToroidalTurns:
        count = self.layer_turns[layer]
        slot = self.winding_span / count
        if self.arrangement == "bifilar":
            lowest = slot * (winding + 0.5) / self.windings - self.winding_span / 2
        else:
            lowest = slot / 2 - self.winding_span / 2 + 2 * math.pi * winding / self.windings
        # A layer is wound back over the one beneath.
        first, step = (lowest + slot * (count - 1), -slot) if layer % 2 else (lowest, slot)
        return ToroidalTurns(count, self.section, self.offset(layer), first, step)

    def assemble(self) -> Assembly:
        ring = Revolved((self.section,))
        core_factor = 2 * math.pi / (self.height * math.log(self.outer_radius / self.inner_radius))
        cores = [] if self.core is None else [Region("core", ring, self.core, self.core_area, core_factor)]
        names = ["winding"] if self.windings == 1 else [f"winding_{k + 1}" for k in range(self.windings)]
        windings = [
            Winding(name, self.conductor, self.rows[k * self.layers : (k + 1) * self.layers])
            for k, name in enumerate(names)
        ]
        return Assembly.of(cores, windings, shape=self)

    @cached_property
    def turn_layer(self) -> Array:
        """(T,): each turn's layer."""
        return np.repeat(np.arange(len(self.rows)) % self.layers, [row.count for row in self.rows])

    @cached_property
    def offsets(self) -> Array:
        """(T,): each turn's distance from the core's surface."""
        return np.array([row.offset for row in self.rows])[self.turn_layer]

    @cached_property
    def azimuths(self) -> Array:
        """(T,): each turn's angle."""
        return np.concatenate([row.azimuths for row in self.rows])

    @cached_property
    def turn_lengths(self) -> Array:
        """(T,)."""
        return np.array([row.turn_length for row in self.rows])[self.turn_layer]

    def outline(self, offset: float, corner_points: int = 5) -> Array:
        """(4 · corner_points, 2): r and z round a turn's centre line, the way a positive current flows."""
        sides = np.array([[self.section.width, self.height]])
        inward, z = rounded_rectangles(sides, np.array([offset]), corner_points)[0].T
        return np.column_stack([(self.inner_radius + self.outer_radius) / 2 - inward, z])

    @property
    def winding_spacing(self) -> float:
        """The least distance between the metal of two windings, which is in the hole."""
        legs = (self.inner_radius - self.offsets) * np.exp(1j * self.azimuths)
        first = self.turn_winding == 0
        return float(np.abs(legs[first, None] - legs[~first]).min(initial=np.inf)) - 2 * self.wire_radius
