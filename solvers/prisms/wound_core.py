"""An assembly read as a centre leg, outer legs and yokes, with turns round the centre leg.

Every turn keeps a constant distance from a rectangle about the z axis, which shrinks to a point for a round leg.
That distance is called the offset. It is the radius of the turn's bends.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.assembly import Assembly, Region, Winding
from emdesign.geometries.outline import Outline
from emdesign.geometries.pose import UNMOVED
from emdesign.geometries.solids import Extruded, Prism, Rectangle
from emdesign.geometries.turns import CoaxialTurns, OblongTurns, Row, rounded_rectangles
from emdesign.materials import Core

SAME = 1e-9  # metres: places that are closer are one
_NECK = 1.1  # A yoke that widens by less saturates evenly.
_BEND_POINTS = 24  # whose chords lie within 0.1 % of a bend
_CONTOUR_POINTS = 720  # which measure the share of a contour under a yoke to 0.3 %


@dataclass(frozen=True)
class Gap:
    """The space between two pieces of a leg."""

    bottom: float
    top: float

    @property
    def length(self) -> float:
        return self.top - self.bottom


@dataclass(frozen=True)
class Leg:
    """A prism from yoke to yoke, and the gaps in it."""

    prism: Prism
    gaps: tuple[Gap, ...]

    @classmethod
    def of(cls, pieces: list[Prism]) -> "Leg":
        """From prisms of one outline."""
        pieces = sorted(pieces, key=lambda piece: piece.bottom)
        spaces = [Gap(lower.top, upper.bottom) for lower, upper in pairwise(pieces)]
        gaps = tuple(space for space in spaces if space.length > SAME)
        return cls(replace(pieces[0], top=pieces[-1].top), gaps)

    @property
    def air(self) -> float:
        """The length of its gaps together."""
        return sum(gap.length for gap in self.gaps)

    def widened_gaps(self, length: float, permeability: float) -> list[tuple[Gap, float]]:
        """Each gap and the relative permeability in it, for a leg of this `permeability`.

        A gap of under half the `length` is spread over that, as a layer with the reluctance of what it replaces.
        """
        length = min(length, (self.prism.top - self.prism.bottom) / (2 * len(self.gaps) + 2))
        found = []
        for gap in self.gaps:
            if gap.length >= length / 2:
                found.append((gap, 1.0))
                continue
            middle = (gap.bottom + gap.top) / 2
            of_air = gap.length / length
            reluctivity = of_air + (1 - of_air) / permeability
            found.append((Gap(middle - length / 2, middle + length / 2), 1 / reluctivity))
        return found


@dataclass(frozen=True)
class WoundCore:
    """One core and its windings."""

    region: Region[Core]
    windings: tuple[Winding, ...]
    centre: Leg
    outer: tuple[Leg, ...]
    yokes: tuple[Prism, ...]
    sides: tuple[float, float]  # of the turns' straight parts, along x and y
    tube: Rectangle | None = None  # of its bobbin, with offsets for radii

    @property
    def prisms(self) -> list[Prism]:
        """The whole legs and the yokes."""
        return [self.centre.prism, *(leg.prism for leg in self.outer), *self.yokes]

    @cached_property
    def scale(self) -> float:
        """Half the side of a square as large as the centre leg."""
        return math.sqrt(self.centre.prism.area) / 2

    @property
    def outer_area(self) -> float:
        """The section of the outer legs together."""
        return sum(leg.prism.area for leg in self.outer)

    def offset(self, points: Array) -> Array:
        """Of points in the plan."""
        beyond_x = np.abs(points.real) - self.sides[0] / 2
        beyond_y = np.abs(points.imag) - self.sides[1] / 2
        return np.hypot(beyond_x.clip(min=0), beyond_y.clip(min=0))

    @cached_property
    def face(self) -> float:
        """The offset of the centre leg's surface."""
        return float(self.offset(np.array(self.centre.prism.outline.corners)).max())

    @cached_property
    def wall(self) -> float:
        """The least offset of the outer legs."""
        points = np.concatenate([leg.prism.outline.polygon(self.scale / 2) for leg in self.outer])
        return float(self.offset(points).min())

    def ring_radius(self, offset: float) -> float:
        """Of the circle that is as long as a turn at this `offset`."""
        return offset + sum(self.sides) / math.pi

    def _share_under_yoke(self, offset: float) -> float:
        """Of the length of a turn at this `offset`."""
        corners = rounded_rectangles(np.array([self.sides]), np.array([offset]), _BEND_POINTS)[0] @ [1, 1j]
        closed = np.append(corners, corners[0])
        along = np.cumsum([0, *np.abs(np.diff(closed))])
        places = (np.arange(_CONTOUR_POINTS) + 0.5) / _CONTOUR_POINTS * along[-1]
        points = np.interp(places, along, closed)
        return float(self.yokes[0].outline.contains(points).mean())

    @cached_property
    def turn_offsets(self) -> Array:
        """(T,)."""
        return np.concatenate([bends_of(row).centres.real for winding in self.windings for row in winding.rows])

    @property
    def clearance(self) -> float:
        """From the centre leg to the nearest metal."""
        widths = [winding.conductor.width for winding in self.windings]
        of_turns = np.repeat(widths, [winding.loop_count for winding in self.windings])
        return float((self.turn_offsets - of_turns / 2).min()) - self.face

    @cached_property
    def covered(self) -> float:
        """The share of the mean turn's length that lies under the yokes."""
        return self._share_under_yoke(float(self.turn_offsets.mean()))

    @cached_property
    def _yoke_areas(self) -> Array:
        """The sections of a yoke along a turn's path: at the centre leg, and a quarter and half across the window."""
        # The first lies just off the leg, whose own surface may be the yoke's edge.
        offsets = self.face + (self.wall - self.face) * np.array([0.01, 0.25, 0.5])
        lengths = [math.tau * self.ring_radius(offset) * self._share_under_yoke(offset) for offset in offsets]
        return np.array(lengths) * min(yoke.top - yoke.bottom for yoke in self.yokes)

    @property
    def yoke_area(self) -> float:
        """The least section of a yoke."""
        return float(self._yoke_areas.min())

    @property
    def has_neck(self) -> bool:
        """Whether the core saturates first where the yokes meet the centre leg, as a pot does."""
        at_leg, _, halfway = self._yoke_areas
        return bool(at_leg < min(self.centre.prism.area, halfway / _NECK))

    @cached_property
    def is_even_in_y(self) -> bool:
        """Whether the core is its own mirror image in y = 0."""
        corners = np.concatenate([prism.outline.corners for prism in self.prisms])
        return _is_mirrored(corners)

    @cached_property
    def is_even_in_z(self) -> bool:
        """Whether the core and each winding are their own mirror images in z = 0."""
        # Each face is a point whose real part tells what it belongs to.
        faces = [yoke.area / self.scale + 1j * z for yoke in self.yokes for z in (yoke.bottom, yoke.top)]
        groups = [np.array(faces)]
        for leg in (self.centre, *self.outer):
            spans = [Gap(leg.prism.bottom, leg.prism.top), *leg.gaps]
            groups += [1j * np.array([z for span in spans for z in (span.bottom, span.top)])]
        for winding in self.windings:
            rows = [bends_of(row) for row in winding.rows]
            groups += [np.concatenate([row.centres for row in rows])]
        return all(map(_is_mirrored, groups))


def bends_of(row: Row) -> CoaxialTurns:
    """A row's turns as points offset + jz."""
    bends = row.bends if isinstance(row, OblongTurns) else row
    assert isinstance(bends, CoaxialTurns)
    return bends


def wound_core(assembly: Assembly) -> WoundCore | None:
    """What the assembly is, or None unless it is one core of prisms with its turns round the z axis."""
    part = assembly.parts[0]
    if len(assembly.parts) > 1 or part.pose != UNMOVED or len(part.regions) != 1 or not part.cores:
        return None
    (region,) = part.cores
    rows = [row for winding in part.windings for row in winding.rows]
    if not isinstance(region.solid, Extruded) or not all(isinstance(row, CoaxialTurns | OblongTurns) for row in rows):
        return None
    sides = {row.sides if isinstance(row, OblongTurns) else (0.0, 0.0) for row in rows}
    prisms = region.solid.prisms
    lowest = min(prism.bottom for prism in prisms)
    highest = max(prism.top for prism in prisms)
    yokes = tuple(prism for prism in prisms if prism.bottom == lowest or prism.top == highest)
    pieces: dict[Outline, list[Prism]] = {}
    for prism in prisms:
        if prism not in yokes:
            pieces.setdefault(prism.outline, []).append(prism)
    if len(sides) > 1 or len(pieces) < 2:
        return None
    centre, *outer = sorted(map(Leg.of, pieces.values()), key=lambda leg: leg.prism.outline.reach)
    return WoundCore(region, part.windings, centre, tuple(outer), yokes, sides.pop(), part.tube)


def _is_mirrored(points: Array) -> bool:
    """Whether each point's conjugate is among the points."""
    distances = np.abs(points[:, None] - points.conj())
    return bool((distances.min(axis=1) < SAME).all())
