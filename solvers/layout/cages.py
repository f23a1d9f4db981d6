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

from emdesign.arrays import Array
from emdesign.geometries.assembly import Winding
from emdesign.geometries.turns import Loops, OblongTurns, Row, ToroidalTurns, rounded_rectangles
from emdesign.geometries.wires import RoundWire, TurnBlock, Wire
from emdesign.numerics import lagrange_matrix
from emdesign.solvers.layout.turns import pieces
from emdesign.solvers.line_capacitance import bare_radius

_STRIPS = 5  # along the longer side of a rectangular wire, at most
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
    ends: Array  # (T, 2W): each turn's mean potential for a volt on each end of each winding

    @property
    def unknowns(self) -> int:
        return len(self.solved) * self.vertices[0, ..., 0].size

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
        for some in pieces(len(points), len(sources), 40_000):
            total = cdist(sources, targets[some]).reshape(*lengths.shape[:-1], -1)
            total += np.roll(total, -1, axis=2)
            found[some] = self.gathered(np.log((total + lengths) / (total - lengths)) / lengths).T
        return found / (4 * math.pi)


def cages_of(windings: Sequence[Winding], chords: int, lines: int) -> Iterator[Cages]:
    """Of each row, with so many `chords` in a quarter of a round turn, and `lines` for a round wire."""
    for number, winding in enumerate(windings):
        for wire in winding.separated():
            firsts = np.cumsum([0, *(row.count for row in wire.rows)])
            for layer, row in enumerate(wire.rows):
                passed = (firsts[layer] + np.arange(row.count) + 0.5) / firsts[-1]
                ends = np.zeros((row.count, 2 * len(windings)))
                ends[:, 2 * number : 2 * number + 2] = np.column_stack([1 - passed, passed])
                vertices, radii = _lines(row.loops(), winding.conductor, chords, lines)
                if 0 < layer < len(wire.rows) - 2:
                    # The last two layers hide this one, but for its outermost turns.
                    seen = np.unique([0, row.count - 1])
                    yield Cages(vertices[seen], radii, np.arange(len(seen)), np.eye(len(seen)), ends[seen])
                else:
                    solved = _solved(row)
                    yield Cages(vertices, radii, solved, lagrange_matrix(solved, np.arange(row.count), 2), ends)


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


def _lines(loops: Loops, wire: Wire, chords: int, lines: int) -> tuple[Array, Array]:
    """The vertices (T, L, S, 3) of the turns' lines, and their radii (L,)."""
    offsets, radii = _cage(wire, lines)
    count, is_round = len(loops.bends), not loops.sides.any()
    bends = (loops.bends[:, None] + offsets[:, 0]).clip(radii / 2).ravel()
    sides = np.repeat(loops.sides, len(radii), axis=0)
    if is_round:
        same_mean_radius = 1 + (math.pi / 4 / chords) ** 2 / 3
        corners = rounded_rectangles(sides, bends * same_mean_radius, chords + 1).reshape(len(bends), 4, -1, 2)
        outlines = corners[:, :, :-1]
    else:
        corners = rounded_rectangles(sides, bends, 3).reshape(len(bends), 4, -1, 2)
        corners[:, :, 1] = rounded_rectangles(sides, _SAME_AREA * bends, 3)[:, 1::3]
        mid_sides = (corners[:, :, -1:] + np.roll(corners, -1, axis=1)[:, :, :1]) / 2
        outlines = np.concatenate([corners, mid_sides], axis=2)
    in_plane = outlines.reshape(count, len(radii), -1, 2) @ loops.axes[:, None]
    across = np.cross(loops.axes[:, 0], loops.axes[:, 1])[:, None] * offsets[:, 1:]
    return in_plane + (loops.centres[:, None] + across)[:, :, None], radii


def _cage(wire: Wire, lines: int) -> tuple[Array, Array]:
    """Where the lines lie (L, 2), in a turn's plane and across it, and their radii (L,)."""
    if isinstance(wire, RoundWire):
        radius = bare_radius(wire)
        angles = 2 * np.pi * (np.arange(lines) + 0.5) / lines
        return radius * np.column_stack([np.cos(angles), np.sin(angles)]), np.full(lines, radius / lines)
    coat = 0.0 if isinstance(wire, TurnBlock) else wire.enamel * (1 - 1 / wire.enamel_permittivity)
    size = np.array([wire.width, wire.height]) + 2 * coat
    offsets, widths = [], []
    for along, count in enumerate(np.ceil(_STRIPS * size / size.max() - 0.5).clip(1).astype(int)):
        edges = -size[along] / 2 * np.cos(np.linspace(0, math.pi, count + 1))
        for face in np.array([-0.5, 0.5]) * size[1 - along]:
            strips = np.column_stack([(edges[1:] + edges[:-1]) / 2, np.full(count, face)])
            offsets.append(np.roll(strips, along, axis=1))
            widths.append(np.diff(edges))
    return np.concatenate(offsets), np.concatenate(widths) / (2 * math.pi)
