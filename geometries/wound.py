"""What every wound component has: turns in layers, and perhaps a core."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries.component import Component, check_lengths, with_named
from emdesign.geometries.wires import DENSEST_PACKING, ENAMEL_PERMITTIVITY, RoundWire
from emdesign.materials import COPPER, Conductor, Core
from emdesign.materials.wire_catalogue import GRADES, Litz, enamel_thickness
from emdesign.units import Length, show

MOST_TURNS = 1000


def turns_in_layers(turns: int, layers: int) -> list[int]:
    """How many each layer has. All but the last are full. Raises `BuildError` if that leaves the last one empty."""
    if 1 <= layers <= turns:
        full = math.ceil(turns / layers)
        if (rest := turns - (layers - 1) * full) > 0:
            return [full] * (layers - 1) + [rest]
    raise BuildError(f"turns = {turns} cannot fill layers = {layers}. Use fewer layers.")


def check_insulation(winding: Any) -> None:
    """Of a table with the keys `enamel`, `enamel_permittivity` and `strand_radius`."""
    check_lengths(winding, "enamel", "strand_radius", least=0)
    if not winding.enamel_permittivity >= 1:
        raise BuildError(f"enamel_permittivity = {winding.enamel_permittivity} must be at least 1.")


@dataclass(frozen=True, kw_only=True)
class Layered(Component):
    """`wire_radius` is the bare conductor's, or a litz bundle's. Enamel lies within the gaps and clearances."""

    brings: ClassVar[Mapping[str, tuple[str, ...]]] = {"litz": ("wire_radius",), "enamel_grade": ("enamel",)}

    turns: int
    wire_radius: Length = 0.0
    core_clearance: Length
    core: Core | None
    wire: Conductor = COPPER
    layers: int = 1
    enamel: Length = 0.0
    enamel_permittivity: float = ENAMEL_PERMITTIVITY
    strands: int = 1
    strand_radius: Length = 0.0
    litz: Litz | None = field(default=None, repr=False)
    enamel_grade: int = field(default=0, repr=False)

    @classmethod
    def completed(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        keys = dict(values)
        if litz := keys.get("litz"):
            bundle = {"wire_radius": litz.radius, "strands": litz.strands, "strand_radius": litz.strand_radius}
            keys = {"enamel": litz.serving} | with_named(keys, "litz", bundle)
        if grade := keys.get("enamel_grade"):
            if grade not in GRADES or litz or not keys.get("wire_radius"):
                raise BuildError(f"enamel_grade = {grade} must be 1, 2 or 3, on a solid wire with a wire_radius.")
            keys = with_named(keys, "enamel_grade", {"enamel": enamel_thickness(keys["wire_radius"], grade)})
        return keys

    def __post_init__(self) -> None:
        if not 1 <= self.turns <= MOST_TURNS:
            raise BuildError(f"turns = {self.turns} is outside the limit of 1 to {MOST_TURNS}.")
        turns_in_layers(self.turns, self.layers)
        check_lengths(self, "core_clearance")
        check_insulation(self)
        if self.core is not None and self.enamel > self.core_clearance:
            raise BuildError(f"enamel = {show(self.enamel, 'm')} is thicker than core_clearance, which includes it.")
        self.round_wire.check_strands()

    @property
    def turns_per_layer(self) -> int:
        """Of each layer but the last, which takes the rest."""
        return -(-self.turns // self.layers)  # rounded up, in a way that passes on the NaN of a link without a value

    @property
    def layer_turns(self) -> list[int]:
        """How many turns each layer has, from the core outwards."""
        return turns_in_layers(self.turns, self.layers)

    @cached_property
    def round_wire(self) -> RoundWire:
        return RoundWire(
            self.wire_radius, self.wire, self.enamel, self.enamel_permittivity, self.strands, self.strand_radius
        )

    @property
    def margins(self) -> dict[str, float]:
        return {"strands_fit": 1 - self.round_wire.fill / DENSEST_PACKING} if self.strand_radius else {}

    @property
    def turn_winding(self) -> Array:
        """(T,): the winding that each turn belongs to."""
        return self.assembly.turn_winding

    @property
    def wire_length(self) -> float:
        return self.assembly.wire_length

    @property
    def core_volume(self) -> float:
        return sum(region.solid.volume for region in self.assembly.cores)

    @property
    def envelope(self) -> tuple[float, float]:
        """Radius and height of the smallest enclosing cylinder."""
        return self.assembly.parts[0].envelope


@dataclass(frozen=True, kw_only=True)
class Wound(Layered):
    """Of round wire."""

    wire_radius: Length = field()

    def __post_init__(self) -> None:
        check_lengths(self, "wire_radius")
        super().__post_init__()

    @cached_property
    def conductor(self) -> RoundWire:
        return self.round_wire
