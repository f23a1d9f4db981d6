"""A winding's layers, each as a sheet that conducts as its wires do.

Heat crosses the air beside a round wire where that is thinnest. So a sheet is thinner than its wires, by just so much
that the even gap beside it conducts as the uneven one does. Wires that lie further apart than their own circumference
cover only a share of their sheet, and leave the rest open. Points of the section are complex, r + jz.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.assembly import Part
from emdesign.geometries.solids import Rectangle
from emdesign.geometries.turns import CoaxialTurns, OblongTurns, ToroidalTurns
from emdesign.geometries.wires import RoundWire, TurnBlock, Wire
from emdesign.materials.thermal import ENAMEL, metal_conductivity
from emdesign.solvers.heat.girth import Girth
from emdesign.solvers.heat.network import AIR_BETWEEN_TURNS, stranded_resistivity
from emdesign.solvers.heat.wire_row import sheet_offset

_THINNEST = 0.05  # wire radii: half of a sheet, which must have some thickness
_CLOSEST = 1e-3  # of their size: bare flat wires never touch more closely
_DIGITS = 9  # of a metre, to which the turns of one layer are in line
_CACHED_DIGITS = 6  # of a wire's radius: rows that agree so far share one solution
_FAR_RADII = 1e3  # wire radii, and
_FAR = 1.0  # metres: finite stand-ins for the room where there is no wall
_UNIT_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16)  # a wire's outline, to 2 % of its radius


@dataclass(frozen=True)
class LayerSheet:
    """One layer of turns.

    Attributes:
        rectangles: What it fills of the section.
        conductivities: For each of them, along r and z.
        coverage: r (n,) → the share of the line at r that it fills.
        loops: (n,), its turns among the part's.
        places: (n,), rising along it, where its turns lie in a line. None where each runs all round the section.
        rim: Points of the section on its wires' outside.
        bare_arcs: Round a ring, the angle that is left open after each turn.
    """

    rectangles: tuple[Rectangle, ...]
    conductivities: tuple[tuple[float, float], ...]
    coverage: Callable[[Array], Array]
    loops: Array
    places: Array | None
    rim: Array
    bare_arcs: Array | None = None


def sheets_of(part: Part, girth: Girth, walls: list[Rectangle]) -> list[LayerSheet]:
    """All the part's layers.

    Args:
        part: Whose windings they are.
        girth: The lines round its axis.
        walls: What its regions and its bobbin's tube fill of the section.
    """
    lines: list[_Line] = []
    rings: dict[tuple[Rectangle, float, Wire], list[tuple[ToroidalTurns, Array]]] = {}
    first = 0
    for winding in part.windings:
        for row in winding.rows:
            loops = first + np.arange(row.count)
            first += row.count
            if isinstance(row, ToroidalTurns):
                layer = row.section, row.offset, winding.conductor
                rings.setdefault(layer, []).append((row, loops))
            else:
                turns: CoaxialTurns = row.bends if isinstance(row, OblongTurns) else row
                lines += _straight(turns.centres + girth.face, loops, winding.conductor)
    lines = _interleaved(lines)
    offsets = np.array([offset for _, offset, _ in rings])
    sheets = [line.sheet(girth, line.rooms(walls, lines)) for line in lines]
    return sheets + [_round_a_ring(rows, wire, offsets) for (_, _, wire), rows in rings.items()]


def _diagonal(rectangle: Rectangle) -> tuple[complex, complex]:
    """Its lower inner corner, and its upper outer one."""
    low = complex(rectangle.inner, rectangle.bottom)
    high = complex(rectangle.outer, rectangle.top)
    return low, high


def _enamel_as_air(wire: Wire) -> float:
    """The thickness of air that resists heat as the wire's enamel does."""
    return wire.enamel * AIR_BETWEEN_TURNS / ENAMEL


def _half_thickness(wire: RoundWire, room: float, pitch: float) -> float:
    """Of the sheet, with a wall at `room` from its middle. Enamel counts as metal, less its worth of air."""
    radius = wire.outside_radius - _enamel_as_air(wire)
    pitch = min(pitch, _circumference(wire))
    relative_pitch = round(pitch / radius, _CACHED_DIGITS)
    relative_room = round(min(room / radius, _FAR_RADII), _CACHED_DIGITS)
    offset = sheet_offset(relative_pitch, relative_room)
    return radius * max(offset, _THINNEST)


def _end_gap(wire: RoundWire, room: float) -> float:
    """The least that is left between a sheet's end and a wall. A far wall does not hold the end back."""
    return min(room - _half_thickness(wire, room, 2 * wire.outside_radius), room / 2)


def _circumference(wire: Wire) -> float:
    if isinstance(wire, RoundWire):
        return 2 * math.pi * wire.outside_radius
    return 2 * (wire.width + wire.height)


def _across(wire: Wire) -> float:
    """The conductivity across a conductor."""
    if isinstance(wire, TurnBlock) or (isinstance(wire, RoundWire) and wire.strands > 1):
        return 1 / stranded_resistivity(wire.metal_area / wire.area)
    return metal_conductivity(wire.metal)


@dataclass(frozen=True)
class _Line:
    """Evenly spaced turns at rising `centres` (n,), along z if it is `upright`, and else along r."""

    centres: Array
    loops: Array
    wire: Wire
    upright: bool

    def turned(self, points: Array | complex) -> Array:
        """As across + j·along. Twice is as never."""
        return np.asarray(points) if self.upright else 1j * np.conj(points)

    @property
    def outside(self) -> complex:
        """Half a wire's width + j·half its height, with the enamel."""
        half_width = self.wire.width / 2 + self.wire.enamel
        half_height = self.wire.height / 2 + self.wire.enamel
        return complex(half_width, half_height)

    def rooms(self, walls: list[Rectangle], lines: list["_Line"]) -> Array:
        """(2, 2): from its turns' centres to the nearest wall, across it and along it, each before it and after it.

        Another layer is as a wall half way to it.
        """
        corners = [_diagonal(wall) for wall in walls]
        corners += [(other.centres[0], other.centres[-1]) for other in lines if other is not self]
        is_wall = np.arange(len(corners)) < len(walls)
        way = np.where(is_wall, 1.0, 0.5)
        low, high = self.turned(np.reshape(corners, (-1, 2))).T
        first, last = self.turned(self.centres[[0, -1]])
        apart = np.array([first - high, low - last])
        across, along = apart.real, apart.imag

        outside = complex(self.turned(self.outside))
        is_beside = (across > 0) & (along.max(axis=0) < outside.imag)
        is_beyond_end = (along > 0) & (across.max(axis=0) < outside.real)
        distances = way * np.array([across, along])
        facing = np.where((is_beside, is_beyond_end), distances, np.inf)
        return facing.min(axis=2, initial=np.inf)

    def sheet(self, girth: Girth, rooms: Array) -> LayerSheet:
        """The sheet that stands for these turns, with the `rooms` (2, 2) round them."""
        wire, count = self.wire, len(self.centres)
        outside = complex(self.turned(self.outside))
        length = abs(self.centres[-1] - self.centres[0])
        pitch = length / (count - 1) if count > 1 else 2 * outside.imag
        if isinstance(wire, RoundWire):
            sides = np.array([_half_thickness(wire, room, pitch) for room in rooms[0]])
            # Each end keeps the area of half a wire, as far as a wall lets it.
            whole_end = np.pi * wire.outside_radius**2 / (2 * sides.sum())
            end_rooms = np.minimum(rooms[1], _FAR)
            longest_ends = [room - _end_gap(wire, room) for room in end_rooms]
            ends = np.minimum(whole_end, longest_ends)
            between = pitch - 2 * _half_thickness(wire, pitch / 2, 2 * outside.real)
        else:
            sides = np.full(2, outside.real - _enamel_as_air(wire))
            ends = np.full(2, outside.imag - _enamel_as_air(wire))
            between = max(pitch - ends.sum(), _CLOSEST * outside.imag)
        coverage = min(_circumference(wire) / pitch, 1.0)

        along = across = _across(wire)
        if count > 1:
            # For each metre of a turn: to the next through the air, and along the wire itself.
            turn_length = float(girth.length(self.centres.real.mean()))
            in_series = between / AIR_BETWEEN_TURNS + 2 * outside.imag / across
            through_air = 2 * outside.real / in_series
            through_wire = metal_conductivity(wire.metal) * wire.metal_area / turn_length**2
            along = (through_air + through_wire) * pitch / (sides.sum() * coverage)

        before, after = self.turned(sides + 1j * ends)
        low = self.centres[0] - before
        high = self.centres[-1] + after
        if isinstance(wire, RoundWire):
            outline = wire.outside_radius * _UNIT_CIRCLE
        else:
            corner = self.outside
            outline = np.array([corner, -corner, corner.conjugate(), -corner.conjugate()])
        return LayerSheet(
            (Rectangle(low.real, high.real, low.imag, high.imag),),
            ((across, along) if self.upright else (along, across),),
            lambda r: np.full(r.shape, coverage),
            self.loops,
            self.centres,
            rim=(self.centres[[0, -1], None] + outline).ravel(),
        )


def _straight(centres: Array, loops: Array, wire: Wire) -> Iterator[_Line]:
    """A row as one line or, if it is slanted, as one for each turn."""
    is_upright = np.ptp(centres.real).round(_DIGITS) == 0
    is_level = np.ptp(centres.imag).round(_DIGITS) == 0
    if is_upright or is_level:
        order = np.argsort(centres)
        yield _Line(centres[order], loops[order], wire, bool(is_upright))
    else:
        for k in range(len(loops)):
            yield _Line(centres[[k]], loops[[k]], wire, upright=True)


def _interleaved(lines: list[_Line]) -> list[_Line]:
    """Lines whose turns alternate, as those of wires in parallel do, are one layer."""
    joined: list[_Line] = []
    for line in lines:
        start, end = line.turned(line.centres[[0, -1]])
        for index, other in enumerate(joined):
            first, last = other.turned(other.centres[[0, -1]])
            is_alike = (other.wire, other.upright) == (line.wire, line.upright)
            is_in_line = round(first.real - start.real, _DIGITS) == 0
            overlaps = start.imag < last.imag and first.imag < min(last.imag, end.imag)
            if is_alike and is_in_line and overlaps:
                centres = np.append(other.centres, line.centres)
                loops = np.append(other.loops, line.loops)
                order = np.argsort(line.turned(centres).imag)
                joined[index] = _Line(centres[order], loops[order], line.wire, line.upright)
                break
        else:
            joined.append(line)
    return joined


def _round_a_ring(rows: list[tuple[ToroidalTurns, Array]], wire: Wire, offsets: Array) -> LayerSheet:
    """The frame that the turns at one of the layers' `offsets` make round a ring's section."""
    first_row, _ = rows[0]
    section, offset = first_row.section, first_row.offset
    azimuths = np.concatenate([row.azimuths for row, _ in rows])
    azimuths = np.sort(azimuths % (2 * np.pi))
    steps = np.diff(azimuths, append=azimuths[0] + 2 * np.pi)

    def coverage(r: Array) -> Array:
        covered = np.minimum(steps, _circumference(wire) / r[:, None])
        return covered.sum(axis=1) / (2 * np.pi)

    middle = (section.inner + section.outer) / 2
    to_other_layers = np.abs(offsets[offsets != offset] - offset)
    room = min([offset, *to_other_layers / 2])
    pitch = middle * float(np.median(steps))
    half = _half_thickness(wire, room, pitch) if isinstance(wire, RoundWire) else wire.width / 2
    covered_share = coverage(np.array([middle])).item()
    sheet_area = 2 * half * 2 * np.pi * middle * covered_share
    along = metal_conductivity(wire.metal) * wire.metal_area * len(azimuths) / sheet_area
    across = _across(wire)

    # The frame is a grid of three by three rectangles, without the middle one.
    near, far = offset - half, offset + half
    outwards = np.array([-far, -near, near, far])
    radii = np.repeat([section.inner, section.outer], 2) + outwards
    levels = np.repeat([section.bottom, section.top], 2) + outwards
    rectangles, conductivities = [], []
    for i, j in product(range(3), repeat=2):
        if (i, j) != (1, 1):
            inner, outer = radii[i : i + 2]
            bottom, top = levels[j : j + 2]
            rectangles.append(Rectangle(inner, outer, bottom, top))
            k_r = across if j == 1 else along
            k_z = across if i == 1 else along
            conductivities.append((k_r, k_z))

    sides = section.inner, section.outer
    ends = section.bottom, section.top
    corners = np.array([complex(r, z) for r, z in product(sides, ends)])
    bend_radius = offset + wire.width / 2 + wire.enamel
    rim = corners[:, None] + bend_radius * _UNIT_CIRCLE
    return LayerSheet(
        tuple(rectangles),
        tuple(conductivities),
        coverage,
        np.concatenate([loops for _, loops in rows]),
        places=None,
        rim=rim.ravel(),
        bare_arcs=np.maximum(steps - _circumference(wire) / middle, 0),
    )
