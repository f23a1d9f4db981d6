"""The stations along a turn between which its section is swept. Lengths are in metres."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Pose
from emdesign.geometries.turns import CORNERS, Helix, Loops

_MITRE_REACH = 4  # wire radii, over which the section tilts from square to the wire into a corner's mitre


@dataclass(frozen=True)
class Path:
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

    def placed(self, pose: Pose) -> "Path":
        wide, high, tangents = (vectors @ pose.frame.T for vectors in (self.wide, self.high, self.tangents))
        return Path(pose.place(self.origins), wide, high, tangents, self.turns)

    @property
    def steps(self) -> Array:
        """(S,): the elements' chords."""
        return np.linalg.norm(np.diff(self.origins[::2], axis=0), axis=1)


def round_loop(loops: Loops, turn: int, in_bend: int, step: float) -> Path:
    """With `in_bend` elements in each bend, and in each side an even number that are no longer than `step`."""
    sides, bend = loops.sides[turn], loops.bends[turn]
    centres = sides / 2 * CORNERS @ [1, 1j]
    places, outward = [], []
    for corner, (centre, following) in enumerate(pairwise([*centres, centres[0]])):
        in_side = 2 * math.ceil(abs(following - centre) / (2 * step))
        angles = np.append(np.arange(2 * in_bend) / (2 * in_bend), np.ones(2 * in_side))
        outward.append(1j ** (corner + angles))
        shares = np.append(np.zeros(2 * in_bend), np.linspace(0, 1, 2 * in_side, endpoint=False))
        places.append(centre + shares * (following - centre) + bend * outward[-1])
    return _closed(loops, turn, places, outward)


def round_rectangle(loops: Loops, turn: int, step: float) -> Path:
    """For a loop whose bends are too sharp for its wire: four straight sides with mitred corners."""
    corners = (loops.sides[turn] / 2 + loops.bends[turn]) * CORNERS @ [1, 1j]
    places, outward = [], []
    for start, end in pairwise([*corners, corners[0]]):
        shares = np.linspace(0, 1, 4 * math.ceil(abs(end - start) / (2 * step)), endpoint=False)
        places.append(start + shares * (end - start))
        outward.append(np.sign(end - start) * (2 * shares - 1 - 1j))
    return _closed(loops, turn, places, outward)


def _closed(loops: Loops, turn: int, places: list[Array], outward: list[Array]) -> Path:
    """From pieces in a loop's own plane."""
    place, out = (np.append(np.concatenate(each), each[0][0]) for each in (places, outward))

    def in_space(vectors: Array) -> Array:
        return np.column_stack([vectors.real, vectors.imag]) @ loops.axes[turn]

    normal = np.tile(np.cross(*loops.axes[turn]), (len(place), 1))
    tangents = np.sign(np.roll(place[:-1], -1) - place[:-1]) + np.sign(place[:-1] - np.roll(place[:-1], 1))
    tangents = in_space(np.sign(np.append(tangents, tangents[0])))
    return Path(loops.centres[turn] + in_space(place), in_space(out), normal, tangents, np.zeros(len(place) // 2, int))


def across_slab(centre: complex, thickness: float) -> Path:
    """One element along y, through the point r + jz of a slab about y = 0."""
    origins = np.array([[centre.real, side * thickness / 2, centre.imag] for side in (-1, 0, 1)])
    x, y, z = np.tile(np.eye(3)[:, None], (1, 3, 1))
    return Path(origins, x, z, y, np.zeros(1, int))


def along_helix(helix: Helix, wire_radius: float, in_turn: int, step: float) -> Path:
    """Up the helix and back along its leads, with mitred corners. The leads count as parts of the last turn.

    A frame that is carried round the four corners comes back upside down, which a round section does not notice, and
    off by twice the pitch angle, which is taken up along the leads.
    """
    angles = np.linspace(0, 2 * math.pi, 2 * in_turn, endpoint=False)
    origins = np.vstack([helix.points(angles).reshape(-1, 3), helix.leads[0]])
    angles = np.append(np.tile(angles, helix.turns), 0.0)
    tangents = helix.tangents(angles) / math.hypot(helix.radius, helix.rise)
    outward = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    legs = [(origins, tangents, outward)]

    carried, heading = outward[-1], tangents[-1]
    for start, end in pairwise(helix.leads):
        length = np.linalg.norm(end - start)
        carried, heading = _round_corner(carried, heading, (end - start) / length), (end - start) / length
        places = np.linspace(start, end, 2 * max(2, math.ceil(length / step)) + 1)
        legs.append((places, np.tile(heading, (len(places), 1)), np.tile(carried, (len(places), 1))))
    arrived = _round_corner(carried, heading, tangents[0])
    twist = math.atan2(np.cross(arrived, -outward[0]) @ tangents[0], arrived @ -outward[0])

    pieces = []
    for number, (places, along, wide) in enumerate(legs):
        turned = twist * np.linspace(max(number - 1, 0), number, len(places))[:, None] / len(helix.leads[1:])
        wide = np.cos(turned) * wide + np.sin(turned) * np.cross(along, wide)
        before, after = legs[number - 1][1][-1], legs[(number + 1) % len(legs)][1][0]
        frames = (_mitred(each, places, along, before, after, wire_radius) for each in (wide, np.cross(wide, along)))
        pieces.append(np.array([places, *frames, along])[:, 1 if number else 0 :])
    origins, wide, high, tangents = np.concatenate(pieces, axis=1)
    turns = np.minimum(np.arange(len(origins) // 2) // in_turn, helix.turns - 1)
    return Path(origins, wide, high, tangents, turns)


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
        tilt -= (vectors[end] @ mitre) / (along[end] @ mitre) * np.clip(1 - distance / reach, 0, 1)
    return vectors + tilt[:, None] * along
