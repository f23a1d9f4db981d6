"""The regions and windings of a user's own body of revolution, as a study file writes them.

Every key may be missing here, since a variable may stand for it. They are checked when they are made into a part.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

from emdesign.errors import BuildError
from emdesign.geometries.assembly import Material, Region, Winding
from emdesign.geometries.component import LARGEST, SMALLEST, check_lengths
from emdesign.geometries.solids import Rectangle, Revolved
from emdesign.geometries.turns import CoaxialTurns
from emdesign.geometries.wires import DENSEST_PACKING, ENAMEL_PERMITTIVITY, RectangularWire, RoundWire, TurnBlock, Wire
from emdesign.geometries.wound import MOST_TURNS, check_insulation, turns_in_layers
from emdesign.materials import COPPER, Conductor, Core, Dielectric
from emdesign.units import Length, show

MOST_IN_A_BLOCK = 1_000_000  # turns
MOST_IN_PARALLEL = 32  # wires, each of which is a load of its own to the solver
_DIGITS = 9  # of a metre: sides that two links work out in different ways must still meet

Pair = tuple[Length, Length]
_SIDES = {"r": ("inner_radius", "outer_radius"), "z": ("bottom", "top")}


@dataclass(frozen=True, kw_only=True)
class RevolvedRegion:
    """A disc, a rod or a ring of one material: a `core`, a closed ring of `metal`, or a `dielectric`.

    Attributes:
        r: Its inner and outer radius, in metres.
        z: Its bottom and top, in metres.
    """

    # What the two entries of each pair are called as variables.
    entries: ClassVar = _SIDES

    r: Pair | None = None
    z: Pair | None = None
    core: Core | None = None
    metal: Conductor | None = None
    dielectric: Dielectric | None = None

    def made(self, name: str) -> Region[Material]:
        """The region of that `name`."""
        materials = [each for each in (self.core, self.metal, self.dielectric) if each is not None]
        if len(materials) != 1:
            raise BuildError('it needs one of core, metal and dielectric, such as core = "N87". Air needs no region.')
        if self.dielectric is not None and not self.dielectric.permittivity >= 1:
            raise BuildError(f"permittivity = {self.dielectric.permittivity} must be at least 1.")
        box = _rectangle(self.r, self.z)
        # The flux runs the longer way: along a rod or a sleeve, or outwards in a plate.
        radius = (box.inner + box.outer) / 2
        return Region(name, Revolved((box,)), materials[0], math.tau * radius * min(box.width, box.height))


@dataclass(frozen=True, kw_only=True)
class RevolvedWinding:
    """Rings about the z axis, in series. Lengths are in metres.

    Attributes:
        turns: How many.
        first: (r, z) of the first turn's centre.
        step: (r, z) from each turn to the next.
        r: In place of `first`, the inner and outer radius of a block that many fine turns fill evenly.
        z: That block's bottom and top.
        wire_radius: Of round wire. Flat wire and foil have a `wire_width` (in r) and a `wire_height` (in z).
    """

    entries: ClassVar = _SIDES | {key: (f"{key}_r", f"{key}_z") for key in ("first", "step", "layer_step", "wire_step")}

    turns: int | None = None
    first: Pair | None = None
    step: Pair | None = None
    layers: int = 1
    layer_step: Pair | None = None  # from each layer to the next, which is wound back over it
    parallel: int = 1  # wires
    wire_step: Pair | None = None  # from each of those to the next. By default they share `step` evenly.
    r: Pair | None = None
    z: Pair | None = None
    wire_radius: Length | None = None
    wire_width: Length | None = None  # in r
    wire_height: Length | None = None  # in z
    wire: Conductor = COPPER
    enamel: Length = 0.0
    enamel_permittivity: float = ENAMEL_PERMITTIVITY
    strands: int = 1
    strand_radius: Length = 0.0
    current: float | None = None  # over the first winding's. By default any other is open.

    def made(self, name: str) -> Winding:
        """The winding of that `name`."""
        if self.turns is None:
            raise BuildError("it needs turns.")
        if self.r is None and self.z is None:
            return Winding(name, self._conductor, self._rows(self.turns), parallel=self.parallel)
        box = _rectangle(self.r, self.z)
        middle = complex(box.inner + box.outer, box.bottom + box.top) / 2
        return Winding(name, self._block(box, self.turns), (CoaxialTurns(1, middle, 0j),))

    @property
    def _conductor(self) -> Wire:
        check_insulation(self)
        insulation = self.enamel, self.enamel_permittivity
        if self.wire_radius is not None and self.wire_width is None and self.wire_height is None:
            check_lengths(self, "wire_radius")
            wire = RoundWire(self.wire_radius, self.wire, *insulation, self.strands, self.strand_radius)
            wire.check_strands()
            return wire
        if self.wire_radius is not None or self.wire_width is None or self.wire_height is None:
            raise BuildError("it needs either wire_radius, or both wire_width and wire_height.")
        if self.strands != 1 or self.strand_radius:
            raise BuildError("litz wire is round. Give its wire_radius, or leave out strands and strand_radius.")
        check_lengths(self, "wire_width", "wire_height")
        return RectangularWire(self.wire_width, self.wire_height, self.wire, *insulation)

    def _rows(self, turns: int) -> tuple[CoaxialTurns, ...]:
        """Layer by layer, and in each layer wire by wire."""
        self._check_counts(turns)
        counts = turns_in_layers(turns, self.layers)
        per_layer = counts[0]
        first = _point("first", self.first, needed=True)
        step = _point("step", self.step, needed=per_layer > 1)
        layer_step = _point("layer_step", self.layer_step, needed=self.layers > 1)
        wire_step = _point("wire_step", self.wire_step, needed=self.parallel > 1 and self.step is None)
        wire_step = wire_step or step / self.parallel

        rows = []
        for layer, count in enumerate(counts):
            start = first + layer * layer_step
            start, onwards = (start + (per_layer - 1) * step, -step) if layer % 2 else (start, step)
            rows += [CoaxialTurns(count, start + wire * wire_step, onwards) for wire in range(self.parallel)]
        return tuple(rows)

    def _check_counts(self, turns: int) -> None:
        if not 1 <= turns <= MOST_TURNS:
            raise BuildError(f"turns = {turns} is outside the limit of 1 to {MOST_TURNS}. For more, give r and z.")
        if not 1 <= self.parallel <= MOST_IN_PARALLEL:
            raise BuildError(f"parallel = {self.parallel} is outside the limit of 1 to {MOST_IN_PARALLEL}.")

    def _block(self, box: Rectangle, turns: int) -> TurnBlock:
        placed = self.first or self.step or self.layer_step or self.wire_step or self.layers != 1 or self.parallel != 1
        wire = self._conductor
        if placed or not isinstance(wire, RoundWire):
            raise BuildError("r and z make it a block of fine turns of round wire, without first, steps or layers.")
        if not 2 <= turns <= MOST_IN_A_BLOCK:
            raise BuildError(f"turns = {turns} is outside a block's limit of 2 to {MOST_IN_A_BLOCK:,}.")
        diameter = 2 * wire.outside_radius
        fits = min(box.width, box.height) >= diameter
        most = fits * int(DENSEST_PACKING * box.width * box.height / (math.pi * wire.outside_radius**2))
        if turns > most:
            raise BuildError(f"turns = {turns} of this wire do not fit between r and z. At most {most} do.")
        return TurnBlock(box.width, box.height, turns, wire)


def _point(key: str, pair: Pair | None, needed: bool) -> complex:
    if pair is None and needed:
        raise BuildError(f'it needs {key}, as r and z: {key} = ["1 mm", "0 mm"].')
    point = complex(*pair) if pair else 0j
    if not abs(point) <= LARGEST:
        raise BuildError(f"{key} reaches past the limit of {LARGEST:g} m.")
    return point


def _rectangle(r: Pair | None, z: Pair | None) -> Rectangle:
    """The ends of a range may come in either order."""
    if r is None or z is None:
        raise BuildError('it needs both r and z, each from and to: r = ["0 mm", "25 mm"].')
    box = Rectangle(*(round(side, _DIGITS) + 0.0 for side in (*sorted(r), *sorted(z))))
    if box.inner < 0:
        raise BuildError(f"r starts at {show(box.inner, 'm')}, beyond the axis. Give the half with r ≥ 0 alone.")
    if not max(box.outer, -box.bottom, box.top) <= LARGEST:
        raise BuildError(f"r or z reaches past the limit of {LARGEST:g} m.")
    if min(box.width, box.height) < SMALLEST * (1 - 1e-6):
        raise BuildError(f"r and z must each span at least {show(SMALLEST, 'm')}.")
    return box
