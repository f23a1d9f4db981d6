"""The stations along a turn between which its section is swept. Lengths are in metres."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Pose
from emdesign.geometries.turns import CORNERS, Helix, Loops

_MITRE_REACH = 4  # wire radii, over which the section tilts from square to the wire into a corner's mitre


@dataclass(frozen=True)
class TurnPath:
    """S elements' ends and middles, in turn. A section's point p lies at `origins + p.real·wide + p.imag·high`."""

    origins: Array  # (2S + 1, 3)
    wide: Array  # (2S + 1, 3)
    high: Array  # (2S + 1, 3)
    tangents: Array  # (2S + 1, 3): unit vectors, the way of a positive current
    turns: Array  # (S,): the turn that each element belongs to, counted from the path's first

    def place(self, stations: Array, points: Array) -> Array:
        """(…, 3): the section's `points` at these `stations`, which broadcast."""
        across = points.real[..., None] * self.wide[stations] + points.imag[..., None] * self.high[stations]
        return self.origins[stations] + across

    def placed(self, pose: Pose) -> "TurnPath":
        wide, high, tangents = (vectors @ pose.frame.T for vectors in (self.wide, self.high, self.tangents))
        return TurnPath(pose.place(self.origins), wide, high, tangents, self.turns)

    @property
    def steps(self) -> Array:
        """(S,): the elements' chords."""
        return np.linalg.norm(np.diff(self.origins[::2], axis=0), axis=1)


def round_loop(loops: Loops, turn: int, in_bend: int, step: float) -> TurnPath:
    """With `in_bend` elements in each bend, and in each side an even number that are no longer than `step`."""
    sides, bend = loops.sides[turn], loops.bends[turn]
    centres = sides / 2 * CORNERS @ [1, 1j]
    places, outward = [], []
    for corner, (centre, following) in enumerate(pairwise([*centres, centres[0]])):
        in_side = _in_side(centre, following, step)
        quarters = np.append(np.arange(2 * in_bend) / (2 * in_bend), np.ones(2 * in_side))
        outward.append(1j ** (corner + quarters))
        shares = np.append(np.zeros(2 * in_bend), np.linspace(0, 1, 2 * in_side, endpoint=False))
        places.append(centre + shares * (following - centre) + bend * outward[-1])
    return _closed(loops, turn, places, outward)


def round_rectangle(loops: Loops, turn: int, step: float) -> TurnPath:
    """For a loop whose bends are too sharp for its wire: four straight sides with mitred corners."""
    corners = (loops.sides[turn] / 2 + loops.bends[turn]) * CORNERS @ [1, 1j]
    places, outward = [], []
    for start, end in pairwise([*corners, corners[0]]):
        shares = np.linspace(0, 1, 2 * _in_side(start, end, step), endpoint=False)
        places.append(start + shares * (end - start))
        outward.append(np.sign(end - start) * (2 * shares - 1 - 1j))
    return _closed(loops, turn, places, outward)


def _in_side(start: complex, end: complex, step: float) -> int:
    """The number of elements. It is even, so that a mirror through the side's middle cuts none."""
    return 2 * math.ceil(abs(end - start) / (2 * step))


def _closed(loops: Loops, turn: int, places: list[Array], outward: list[Array]) -> TurnPath:
    """From pieces in a loop's own plane."""
    place, out = (np.append(np.concatenate(each), each[0][0]) for each in (places, outward))

    def in_space(vectors: Array) -> Array:
        return np.column_stack([vectors.real, vectors.imag]) @ loops.axes[turn]

    normal = np.tile(np.cross(*loops.axes[turn]), (len(place), 1))
    ahead = np.sign(np.roll(place[:-1], -1) - place[:-1])
    tangents = np.sign(ahead + np.roll(ahead, 1))
    return TurnPath(
        origins=loops.centres[turn] + in_space(place),
        wide=in_space(out),
        high=normal,
        tangents=in_space(np.append(tangents, tangents[0])),
        turns=np.zeros(len(place) // 2, int),
    )


def across_slab(centre: complex, thickness: float) -> TurnPath:
    """One element along y, through the point r + jz of a slab about y = 0."""
    origins = np.array([[centre.real, side * thickness / 2, centre.imag] for side in (-1, 0, 1)])
    x, y, z = np.tile(np.eye(3)[:, None], (1, 3, 1))
    return TurnPath(origins, x, z, y, np.zeros(1, int))


def along_helix(helix: Helix, wire_radius: float, in_turn: int, step: float) -> TurnPath:
    """Up the helix and back along its leads, with mitred corners. The leads count as parts of the last turn.

    A frame that is carried round the four corners comes back upside down, which a round section does not notice, and
    off by twice the pitch angle, which is taken up along the leads.
    """
    coil = _coil(helix, in_turn)
    legs = [coil]
    carried, heading = coil.wide[-1], coil.along[-1]
    for start, end in pairwise(helix.leads):
        length = np.linalg.norm(end - start)
        onward = (end - start) / length
        carried, heading = _round_corner(carried, heading, onward), onward
        stations = 2 * max(2, math.ceil(length / step)) + 1
        places = np.linspace(start, end, stations)
        legs.append(_Leg(places, np.tile(heading, (stations, 1)), np.tile(carried, (stations, 1))))
    arrived = _round_corner(carried, heading, coil.along[0])
    upside_down = -coil.wide[0]
    twist = math.atan2(np.cross(arrived, upside_down) @ coil.along[0], arrived @ upside_down)

    pieces = []
    for number, (places, along, wide) in enumerate(legs):
        leads_passed = np.linspace(max(number - 1, 0), number, len(places))
        turned = twist * leads_passed[:, None] / (len(legs) - 1)
        wide = np.cos(turned) * wide + np.sin(turned) * np.cross(along, wide)
        before = legs[number - 1].along[-1]
        after = legs[(number + 1) % len(legs)].along[0]
        frames = (_mitred(each, places, along, before, after, wire_radius) for each in (wide, np.cross(wide, along)))
        piece = np.array([places, *frames, along])
        pieces.append(piece[:, 1:] if number else piece)  # A lead starts at the last station of the leg before it.
    origins, wide, high, tangents = np.concatenate(pieces, axis=1)
    turns = np.minimum(np.arange(len(origins) // 2) // in_turn, helix.turns - 1)
    return TurnPath(origins, wide, high, tangents, turns)


class _Leg(NamedTuple):
    """A helix or one of its leads, from corner to corner. Arrays are (stations, 3)."""

    places: Array
    along: Array
    wide: Array


def _coil(helix: Helix, in_turn: int) -> _Leg:
    in_one = np.linspace(0, math.tau, 2 * in_turn, endpoint=False)
    places = np.vstack([helix.points(in_one).reshape(-1, 3), helix.leads[0]])
    angles = np.append(np.tile(in_one, helix.turns), 0.0)
    along = helix.tangents(angles) / math.hypot(helix.radius, helix.rise)
    outward = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    return _Leg(places, along, outward)


def _round_corner(vector: Array, before: Array, after: Array) -> Array:
    """A `vector` across the wire, mirrored in the mitre between two headings."""
    mitre = before + after
    return vector - 2 * mitre * (vector @ mitre) / (mitre @ mitre)


def _mitred(vectors: Array, places: Array, along: Array, before: Array, after: Array, wire_radius: float) -> Array:
    """`vectors` across a leg, tilted along it so that at its ends they lie in the mitres with the legs next to it."""
    passed = np.append(0, np.linalg.norm(np.diff(places, axis=0), axis=1).cumsum())
    reach = min(max(_MITRE_REACH * wire_radius, passed[2]), passed[-1])
    tilt = np.zeros(len(places))
    for end, other, distance in ((0, before, passed), (-1, after, passed[-1] - passed)):
        mitre = along[end] + other
        at_corner = (vectors[end] @ mitre) / (along[end] @ mitre)
        tilt -= at_corner * np.clip(1 - distance / reach, 0, 1)
    return vectors + tilt[:, None] * along
