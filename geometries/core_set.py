"""A winding on the centre leg of two core halves, about the z axis and centred on z = 0."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from emdesign.errors import BuildError
from emdesign.geometries import roles
from emdesign.geometries.assembly import Assembly, Region, Winding
from emdesign.geometries.catalogue import core_shape
from emdesign.geometries.component import SMALLEST, check_lengths
from emdesign.geometries.core_path import path_of
from emdesign.geometries.core_shape import Bobbin, CoreShape
from emdesign.geometries.fit import room_in_window, row_length
from emdesign.geometries.solids import Extruded, Prism, Rectangle, Revolved, Solid
from emdesign.geometries.turns import CoaxialTurns, OblongTurns
from emdesign.geometries.wires import RectangularWire, RoundWire
from emdesign.geometries.wound import MOST_TURNS, Layered
from emdesign.materials.wire_catalogue import enamel_thickness
from emdesign.units import Length, rounded, show

MOST_GAPS, MOST_STACKS, MOST_PARALLEL = 20, 10, 20
USUAL_GRADE = 2
FINEST_WIRE = 20e-6  # the least diameter that a refusal suggests, as in IEC 60317
# On each face: half of a 50 µm film between foils, and IEC 60317's grade 2 on flat wire, which starts at 0.8 mm.
FOIL_FILM, FLAT_ENAMEL, THINNEST_FLAT = 25e-6, 70e-6, 0.8e-3
_PLAY = 0.25  # of the room that a bobbin takes, about, as makers draw them. The rest is its wall.
_NO_BOBBIN = Bobbin(tube=0.0, flange=0.0)


@dataclass(frozen=True, kw_only=True)
class CoreSet(Layered):
    """A winding on the centre leg of two core halves, or on a drum. Lengths are in metres.

    Attributes:
        shape: Such as `geometries.catalogue.core_shape("ETD34")`.
        core: Its material.
        gap: What is ground from the centre leg, in all.
        gaps: Into how many equal gaps, between equal pieces, the centre leg's air is divided.
        spacer: Under all legs.
        turns: In all `layers` together.
        wire_radius: Of round wire. Flat wire and foil have a `wire_width` (away from the leg) and a `wire_height`.
        parallel: Wires that are joined at the ends. They lie side by side along the leg, but foils on each other.
        turn_gap: From metal to metal, within a layer.
        layer_gap: From metal to metal, between layers.
        core_clearance: From the centre leg to the metal of the first layer.
    """

    kind: ClassVar[str] = "core_set"
    example: ClassVar = {
        "shape": {"family": "pot", "A": "26 mm", "B": "8 mm", "D": "5.6 mm", "E": "21.6 mm", "F": "11.3 mm"},
        "core": {"mu_r": 2000},
        "gap": "0.5 mm",
        "turns": 6,
        "wire_radius": "0.4 mm",
        "turn_gap": "0.1 mm",
        "core_clearance": "1 mm",
    }
    brings: ClassVar = {**Layered.brings, "shape": ("core_clearance", "turn_gap", "layer_gap")}

    shape: CoreShape
    turn_gap: Length = field()
    layer_gap: Length = field()
    gap: Length = 0.0
    gaps: int = 1
    spacer: Length = 0.0
    stacks: int = 1
    bobbin: bool = True  # whether the shape's own is used
    wire_width: Length = 0.0  # away from the leg
    wire_height: Length = 0.0  # along it
    parallel: int = 1

    @classmethod
    def completed(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Without gaps and a clearance, the wires' insulation touches, and lies on the bobbin."""
        keys = super().completed(values)
        if "shape" not in keys:
            return keys
        insulation = keys.get("enamel") or _usual_insulation(keys)
        if "turn_gap" not in keys:
            keys.setdefault("enamel", insulation)
        bobbin = keys["shape"].bobbin if keys.get("bobbin", True) else None
        clearance = (bobbin or _NO_BOBBIN).tube + insulation
        return {"turn_gap": 2 * insulation, "layer_gap": 2 * insulation, "core_clearance": clearance} | keys

    @classmethod
    def specimen(cls, example: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        """One thin turn, which fits any shape. Where that is a variable, it is one that no model of a cut takes."""
        shape = given.get("shape") or core_shape("ETD 34/17/11")
        wire_radius = min(shape.window_width, shape.D) / 10
        thin_turn = {"turns": 1, "wire_radius": wire_radius, "turn_gap": wire_radius, "core_clearance": wire_radius}
        return {"shape": shape, "core": given.get("core") or example["core"], "bobbin": False, **thin_turn}

    def __post_init__(self) -> None:
        self._check_conductor()
        super().__post_init__()
        if self.core is None:
            raise BuildError('a core_set needs a core. For a coil in air, use kind = "solenoid".')
        check_lengths(self, "turn_gap", "layer_gap", *(name for name in ("gap", "spacer") if getattr(self, name)))
        for name, most in (("gaps", MOST_GAPS), ("stacks", MOST_STACKS), ("parallel", MOST_PARALLEL)):
            if not 1 <= getattr(self, name) <= most:
                raise BuildError(f"{name} = {getattr(self, name)} is outside the limit of 1 to {most}.")
        if self.turns * self.parallel > MOST_TURNS:
            raise BuildError(f"turns times parallel is above the limit of {MOST_TURNS}.")
        if not self.halves.plan.walls and self.spacer:
            raise BuildError("a drum has no outer legs for a spacer. Use gap.")
        if 2 * self.enamel > min(self.turn_gap, self.layer_gap if self.radial_count > 1 else math.inf):
            raise BuildError(f"turn_gap and layer_gap must each hold two turns' enamel of {show(self.enamel, 'm', 3)}.")
        margins = self.margins
        if margins["leg_remains"] < 0:
            raise BuildError(f"gap = {show(self.gap, 'm')} leaves nothing of the centre leg.")
        if min(margins["layer_fits"], margins["layers_fit"]) < 0:
            raise BuildError(self._what_would_fit())

    def _check_conductor(self) -> None:
        flat = [name for name in ("wire_width", "wire_height") if getattr(self, name)]
        if len(flat) != (0 if self.wire_radius else 2) or (flat and self.strands > 1):
            raise BuildError("a core_set needs one of wire_radius, litz, or both wire_width and wire_height.")
        check_lengths(self, *flat or ["wire_radius"])

    @property
    def role(self) -> roles.Role:
        return roles.inductor_in_window()

    @property
    def margins(self) -> dict[str, float]:
        (width, height), (room_across, room_along) = self._winding_size, self._room
        return super().margins | {
            "layer_fits": room_along / height - 1,
            "layers_fit": room_across / width - 1,
            "leg_remains": 1 - (self.gap + (self.gaps + 1) * SMALLEST) / (2 * self.shape.D),
        }

    @property
    def figures(self) -> dict[str, float]:
        metal = self.turns * self.parallel * self.conductor.metal_area
        return {"window_fill": metal / (self.shape.window_width * self.window_height)}

    @property
    def build_notes(self) -> dict[str, str]:
        halves, bobbin = self.halves, self.fitted_bobbin
        sizes = (halves.A, 2 * halves.B, halves.C) if halves.C else (halves.A, 2 * halves.B)
        gaps = f", as {self.gaps} equal gaps" if self.gaps > 1 else ""
        tube, flange = show(bobbin.tube, "m", 3), show(bobbin.flange, "m", 3)
        return {
            "size of the set": " × ".join(f"{1e3 * size:.4g}" for size in sizes) + " mm",
            "gap": f"{show(self.gap, 'm', 3)} in the centre leg{gaps}" if self.gap else "none ground",
            "bobbin": f"tube {tube} from the leg, flanges {flange}" if bobbin.tube else "none",
        }

    @cached_property
    def halves(self) -> CoreShape:
        """The shape, with all its stacks."""
        return self.shape.stacked(self.stacks)

    @property
    def fitted_bobbin(self) -> Bobbin:
        """Of no thickness, if there is none."""
        return (self.bobbin and self.shape.bobbin) or _NO_BOBBIN

    @property
    def outer_gap(self) -> float:
        """The air between the halves' outer legs."""
        return self.spacer + self.shape.residual_gap

    @property
    def centre_gap(self) -> float:
        """The air in the centre leg, in all."""
        return self.gap + self.outer_gap

    @property
    def window_height(self) -> float:
        return 2 * self.shape.D + self.outer_gap

    @property
    def leg_pieces(self) -> list[tuple[float, float]]:
        """The bottom and top of each piece of the centre leg, between the yokes."""
        gaps = self.gaps if self.gap else int(self.outer_gap > 0)
        piece = (self.window_height - self.centre_gap) / (gaps + 1)
        pitch = piece + self.centre_gap / max(gaps, 1)
        lower = [k * pitch - self.window_height / 2 for k in range(gaps + 1)]
        return [(bottom, -mirrored) for bottom, mirrored in zip(lower, reversed(lower), strict=True)]

    @cached_property
    def conductor(self) -> RoundWire | RectangularWire:
        if self.wire_radius:
            return self.round_wire
        return RectangularWire(self.wire_width, self.wire_height, self.wire, self.enamel, self.enamel_permittivity)

    @property
    def pitches(self) -> tuple[float, float]:
        """From wire to wire, away from the leg and along it."""
        return self.conductor.width + self.layer_gap, self.conductor.height + self.turn_gap

    @property
    def bundle(self) -> tuple[int, int]:
        """How many of a turn's wires lie on each other, and how many side by side along the leg."""
        return (self.parallel, 1) if self.wire_height > self.wire_width else (1, self.parallel)

    @property
    def radial_count(self) -> int:
        """Of wires, from the leg outwards."""
        return self.layers * self.bundle[0]

    @property
    def _winding_size(self) -> tuple[float, float]:
        """Away from the leg and along it, with the enamel."""
        wire, abreast = self.conductor, self.turns_per_layer * self.bundle[1]
        width = row_length(self.radial_count, wire.width, self.layer_gap, self.enamel)
        return width, row_length(abreast, wire.height, self.turn_gap, self.enamel)

    @property
    def _room(self) -> tuple[float, float]:
        """For the winding: from its inside outwards, and along the leg."""
        bobbin, inside = self.fitted_bobbin, self.core_clearance - self.enamel
        window = self.shape.window_width, self.window_height
        across, along = room_in_window(window, inside, bobbin.rim, bobbin.flange)
        return float(across), float(along)

    def _what_would_fit(self) -> str:
        advice = [*self._counts_that_fit(), *self._wire_that_fits(), "a larger shape"]
        where = self.shape.name or "the core's window"
        return (
            f"the winding does not fit {where}: it is {_by(self._winding_size)} (away from the leg, and along it), "
            f"and there is room for {_by(self._room)}. Use {', or '.join(advice)}."
        )

    def _counts_that_fit(self) -> Iterator[str]:
        """Other layers for these turns, or else fewer turns, if any fit."""
        room_across, room_along = self._room
        across, along = self.pitches
        stacked, abreast = self.bundle
        layers = max(int((room_across + self.layer_gap - 2 * self.enamel) / (stacked * across)), 0)
        per_layer = max(int((room_along + self.turn_gap - 2 * self.enamel) / (abreast * along)), 0)
        if self.turns <= layers * per_layer:
            yield f"layers = {math.ceil(self.turns / per_layer)}"
        elif layers and per_layer:
            yield f"at most {layers * per_layer} turns, with layers = {layers}"

    def _wire_that_fits(self) -> Iterator[str]:
        """A thinner wire for these turns and layers, if one is made."""
        too_wide, too_high = (max(size - room, 0) for size, room in zip(self._winding_size, self._room, strict=True))
        width = self.conductor.width - too_wide / self.radial_count
        height = self.conductor.height - too_high / (self.turns_per_layer * self.bundle[1])
        if min(width, height) <= FINEST_WIRE:
            return
        if self.wire_radius:
            yield f"wire_radius up to {_rounded_down(min(width, height) / 2)}"
        else:
            yield f"wire_width up to {_rounded_down(width)} and wire_height up to {_rounded_down(height)}"

    @cached_property
    def rings(self) -> tuple[CoaxialTurns, ...]:
        """Layer by layer, a row for each wire in parallel. Their r is the distance from the centre leg's surface."""
        (across, along), (stacked, abreast) = self.pitches, self.bundle
        rows = []
        for layer, count in enumerate(self.layer_turns):
            step = (-1) ** layer * abreast * along  # A layer is wound back over the one beneath.
            for wire in range(self.parallel):
                r = self.core_clearance + self.conductor.width / 2 + (layer * stacked + wire % stacked) * across
                z = (wire % abreast - (abreast - 1) / 2) * along - step * (count - 1) / 2
                rows.append(CoaxialTurns(count, complex(r, z), 1j * step))
        return tuple(rows)

    def assemble(self) -> Assembly:
        shape, path = self.halves, path_of(self.halves)
        rows = tuple(
            CoaxialTurns(row.count, row.first + shape.F / 2, row.step)
            if shape.has_round_leg
            else OblongTurns(row, shape.leg_sides)
            for row in self.rings
        )
        closed = shape.plan.walls and not self.gap and not self.spacer
        assert self.core is not None
        core_factor = path.core_factor if closed else math.inf
        core = Region("core", self._solid(), self.core, float(path.areas.min()), core_factor)
        winding = Winding("winding", self.conductor, rows, parallel=self.parallel)
        return Assembly.of([core], [winding], shape=self, tube=self._tube)

    @property
    def _tube(self) -> Rectangle | None:
        """The bobbin's, if the winding lies outside it."""
        bobbin, leg = self.fitted_bobbin, self.halves.F / 2 if self.halves.has_round_leg else 0.0
        if not 0 < bobbin.tube <= self.core_clearance - self.enamel + SMALLEST:
            return None
        end = self.window_height / 2 - _PLAY * bobbin.flange
        return Rectangle(leg + _PLAY * bobbin.tube, leg + bobbin.tube, -end, end)

    def _solid(self) -> Solid:
        shape, plan = self.halves, self.halves.plan
        bore = shape.H / 2
        # The heights of the upper half's mating face, and of its yoke's two faces.
        mated = self.outer_gap / 2
        inner = self.window_height / 2
        outer = inner + shape.B - shape.D
        yokes = [(-outer, -inner), (inner, outer)]
        walls = [(-inner, -mated), (mated, inner)] if mated else [(-inner, inner)]
        if shape.is_revolved:
            tubes = [Rectangle(bore, shape.F / 2, *piece) for piece in self.leg_pieces]
            tubes += [Rectangle(bore, shape.A / 2, *yoke) for yoke in yokes]
            return Revolved((*tubes, *(Rectangle(shape.E / 2, shape.A / 2, *wall) for wall in walls if plan.walls)))
        prisms = [Prism(plan.leg, *piece, bore) for piece in self.leg_pieces]
        prisms += [Prism(plan.yoke, *yoke, bore) for yoke in yokes]
        return Extruded((*prisms, *(Prism(outline, *wall) for outline in plan.walls for wall in walls)))


def _usual_insulation(keys: Mapping[str, Any]) -> float:
    if keys.get("wire_radius"):
        return enamel_thickness(keys["wire_radius"], USUAL_GRADE)
    thickness = min(keys.get("wire_width", 0.0), keys.get("wire_height", 0.0))
    return min(max(FLAT_ENAMEL * thickness / THINNEST_FLAT, FOIL_FILM), FLAT_ENAMEL)


def _by(sides: tuple[float, float]) -> str:
    return " by ".join(show(max(side, 0), "m", 3) for side in sides)


def _rounded_down(length: float) -> str:
    return show(rounded(length, math.floor, 3), "m", 3)
