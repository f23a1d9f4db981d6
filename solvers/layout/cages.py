"""Wires as cages of thin lines, which carry their charge.

A strip of width w acts as a line of radius w/2π along its middle, so n lines of radius a/n stand for a round wire.
Four give its capacitance, and to 4 % the crowding of its charge to one side. Along a row of turns the charges change
slowly: those of a few turns are unknowns, and the others are interpolated.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from emdesign.arrays import Array, pieces
from emdesign.geometries.assembly import Winding
from emdesign.geometries.turns import Loops, OblongTurns, Row, ToroidalTurns, rounded_rectangles
from emdesign.geometries.wires import RoundWire, TurnBlock, Wire
from emdesign.numerics import lagrange_matrix
from emdesign.solvers.line_capacitance import bare_radius

_STRIPS, _STRIPS_OF_PACK = 4, 14  # along the longer side of a flat wire, and of a pack of them
_TIGHT = 0.2  # of a flat wire's longer side: turns that lie closer are a pack
_STEP_ROUND = math.radians(22)  # between solved turns on a ring: it follows the charge on one that stands on its edge
_STEP_ALONG = 0.5  # between solved coaxial turns, over their radius
_SAME_AREA = math.pi / math.sqrt(8)  # two chords enclose a bend's area if they meet at this times its radius
_MOST_SOLVED = 16  # of a row


@dataclass(frozen=True)
class Cages:
    """A row of T turns, U of them solved. Each has L lines of S segments, which are closed polygons."""

    vertices: Array  # (T, L, S, 3)
    radii: Array  # (L,)
    solved: Array  # (U,): the numbers of the turns
    interpolation: Array  # (T, U)
    ends: Array  # (T, L, 2W): each line's mean potential for a volt on each end of each winding

    @property
    def unknowns(self) -> int:
        return len(self.solved) * self.vertices[0, ..., 0].size

    @property
    def volts(self) -> Array:
        """(unknowns, 2W): the potentials to be matched."""
        return np.repeat(self.ends[self.solved], self.vertices.shape[2], axis=1).reshape(self.unknowns, -1)

    @property
    def to_ends(self) -> Array:
        """(unknowns, 2W): the charge that each unknown puts on each end."""
        return self.gathered(np.repeat(self.ends, self.vertices.shape[2], axis=1))

    @property
    def middles(self) -> Array:
        """(T, L, S, 3), of the segments."""
        return np.asarray(self.vertices + np.roll(self.vertices, -1, axis=2)) / 2

    @property
    def matching(self) -> Array:
        """(unknowns, 4): where the potential is matched, and the radius of the line there."""
        middles = self.middles[self.solved]
        radii = np.broadcast_to(self.radii[:, None, None], (*middles.shape[:-1], 1))
        return np.concatenate([middles, radii], axis=-1).reshape(-1, 4)

    def gathered(self, values: Array) -> Array:
        """(unknowns, n), of `values` (T·L·S, n) for a unit charge on each segment."""
        by_turn = values.reshape(len(self.vertices), -1)
        return np.asarray(self.interpolation.T @ by_turn).reshape(self.unknowns, -1)

    def potentials(self, points: Array) -> Array:
        """(n, unknowns), on lines (n, 4) of given radii. Two lines lie at least their radii's rms apart."""
        radii = np.broadcast_to(self.radii[:, None, None], (*self.vertices.shape[:-1], 1))
        sources = np.concatenate([self.vertices, radii / math.sqrt(2), 0 * radii], axis=-1).reshape(-1, 5)
        targets = np.column_stack([points[:, :3], np.zeros(len(points)), points[:, 3] / math.sqrt(2)])
        lengths = np.linalg.norm(np.roll(self.vertices, -1, axis=2) - self.vertices, axis=-1, keepdims=True)
        found = np.empty((len(points), self.unknowns))
        for some in pieces(len(points), len(sources)):
            total = cdist(sources, targets[some]).reshape(*lengths.shape[:-1], -1)
            total += np.roll(total, -1, axis=2)
            found[some] = self.gathered(np.log((total + lengths) / (total - lengths)) / lengths).T
        return found / (4 * math.pi)


@dataclass(frozen=True)
class Division:
    """How finely wires are divided."""

    chords: int  # in a quarter of a round turn
    lines: int  # of a round wire
    longest: float  # of a segment along a straight side


def cages_of(windings: Sequence[Winding], division: Division) -> Iterator[Cages]:
    """Of each row of turns, or of each pack of flat wire."""
    for winding, own in zip(windings, np.eye(len(windings)), strict=True):
        wires = winding.separated()
        count = wires[0].loop_count
        passed = (np.arange(count) + 0.5) / count
        ends = np.kron(own, np.column_stack([1 - passed, passed]))
        if _is_pack(winding):
            yield _pack(Loops.joined([wire.loops() for wire in wires]), winding.conductor, ends, division)
            continue
        offsets, radii = _cage(winding.conductor, division.lines)
        for wire in wires:
            of_rows = np.split(ends, np.cumsum([row.count for row in wire.rows]))
            for layer, (row, of_row) in enumerate(zip(wire.rows, of_rows, strict=False)):
                vertices = _lines(row.loops(), offsets, radii, division)
                on_lines = np.repeat(of_row[:, None], len(radii), axis=1)
                if 0 < layer < len(wire.rows) - 2:
                    # The last two layers hide this one, but for its outermost turns.
                    seen = np.unique([0, row.count - 1])
                    yield Cages(vertices[seen], radii, np.arange(len(seen)), np.eye(len(seen)), on_lines[seen])
                else:
                    solved = _solved(row)
                    yield Cages(vertices, radii, solved, lagrange_matrix(solved, np.arange(row.count), 2), on_lines)


def _is_pack(winding: Winding) -> bool:
    """Whether it is of flat wire, with gaps too narrow for a cage to tell their two faces apart."""
    wire = winding.conductor
    if isinstance(wire, RoundWire):
        return False
    loops = winding.loops()
    across, along = (np.abs(each[:, None] - each) for each in (loops.bends, loops.centres[:, 2]))
    gaps = np.maximum(across - wire.width, along - wire.height)[np.triu_indices(len(across), 1)]
    return bool(gaps.min(initial=np.inf) < _TIGHT * max(wire.width, wire.height))


def _pack(loops: Loops, wire: Wire, ends: Array, division: Division) -> Cages:
    """One cage round all the `loops`, of wires with these `ends`. A line has the nearest one's potential."""
    places = np.column_stack([loops.bends, loops.centres[:, 2]])
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    offsets, radii = _strips(np.ptp(places, axis=0) + _size(wire), _STRIPS_OF_PACK)
    beyond = (np.abs(middle + offsets[:, None] - places) - _size(wire) / 2).clip(0)
    distances = np.linalg.norm(beyond, axis=-1)
    nearest = distances < distances.min(axis=1, keepdims=True) + radii[:, None] / 2
    on_lines = nearest @ np.resize(ends, (len(places), ends.shape[1])) / nearest.sum(axis=1, keepdims=True)
    one = Loops(np.array([[0, 0, middle[1]]]), loops.axes[:1], loops.sides[:1], middle[:1])
    return Cages(_lines(one, offsets, radii, division), radii, np.zeros(1, int), np.eye(1), on_lines[None])


def _solved(row: Row) -> Array:
    """Both outermost turns at each end, where the charge gathers, and evenly between them."""
    if isinstance(row, ToroidalTurns):
        steps = abs(row.step) * row.count / _STEP_ROUND
    else:
        rings = row.bends if isinstance(row, OblongTurns) else row
        steps = abs(rings.step) * row.count / (_STEP_ALONG * row.length / row.count / (2 * math.pi))
    between = np.linspace(1, row.count - 2, min(max(math.ceil(steps), 3), _MOST_SOLVED))
    middle = (row.count - 1) / 2
    # Rounded about the middle, so that the choice is the same from both ends.
    lower = np.rint(np.append(between[between <= middle + 1e-9], 0)).clip(0, row.count - 1)
    return np.union1d(lower, row.count - 1 - lower).astype(int)


def _lines(loops: Loops, offsets: Array, radii: Array, division: Division) -> Array:
    """The vertices (T, L, S, 3) of lines that lie at `offsets` (L, 2) from the turns: in their plane, and across it."""
    bends = (loops.bends[:, None] + offsets[:, 0]).clip(radii / 2).ravel()
    sides = np.repeat(loops.sides, len(radii), axis=0)
    if not loops.sides.any():
        same_mean_radius = 1 + (math.pi / 4 / division.chords) ** 2 / 3
        corners = rounded_rectangles(sides, bends * same_mean_radius, division.chords + 1)
        outlines = corners.reshape(len(bends), 4, -1, 2)[:, :, :-1]
    else:
        corners = rounded_rectangles(sides, bends, 3).reshape(len(bends), 4, -1, 2)
        corners[:, :, 1] = rounded_rectangles(sides, _SAME_AREA * bends, 3)[:, 1::3]
        path = []
        for side in range(4):
            start, end = corners[:, side, -1:], corners[:, (side + 1) % 4, :1]
            count = max(2, math.ceil(loops.sides[0, side % 2] / division.longest))
            path += [corners[:, side], start + (end - start) * np.arange(1, count)[:, None] / count]
        outlines = np.concatenate(path, axis=1)
    in_plane = outlines.reshape(len(loops.bends), len(radii), -1, 2) @ loops.axes[:, None]
    across = np.cross(loops.axes[:, 0], loops.axes[:, 1])[:, None] * offsets[:, 1:]
    return np.asarray(in_plane + (loops.centres[:, None] + across)[:, :, None])


def _cage(wire: Wire, lines: int) -> tuple[Array, Array]:
    """Where the lines lie (L, 2), and their radii (L,). A round wire has so many `lines`."""
    if not isinstance(wire, RoundWire):
        return _strips(_size(wire), _STRIPS)
    radius = bare_radius(wire)
    angles = 2 * np.pi * (np.arange(lines) + 0.5) / lines
    return radius * np.column_stack([np.cos(angles), np.sin(angles)]), np.full(lines, radius / lines)


def _size(wire: Wire) -> Array:
    """The width and height of the bare wire that has this one's capacitance."""
    coat = 0.0 if isinstance(wire, TurnBlock) else wire.enamel * (1 - 1 / wire.enamel_permittivity)
    return np.array([wire.width, wire.height]) + 2 * coat


def _strips(size: Array, most: int) -> tuple[Array, Array]:
    """Lines (L, 2) round a rectangle and their radii, the `most` along a longer side. A thin one is one sheet."""
    is_sheet = size.min() < size.max() / (2 * most)
    offsets, widths = [], []
    for along in [int(size.argmax())] if is_sheet else range(2):
        count = max(1, round(most * math.sqrt(size[along] / size.max())))
        edges = -size[along] / 2 * np.cos(np.linspace(0, math.pi, count + 1))
        for face in np.array([0.0] if is_sheet else [-0.5, 0.5]) * size[1 - along]:
            strips = np.column_stack([(edges[1:] + edges[:-1]) / 2, np.full(count, face)])
            offsets.append(np.roll(strips, along, axis=1))
            widths.append(np.diff(edges))
    return np.concatenate(offsets), np.concatenate(widths) / (2 * math.pi)
