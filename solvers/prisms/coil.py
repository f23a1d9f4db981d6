"""The windings as the source of a static field: each row of turns is a block of uniform current.

The source is T = t(x, y)·g(z)·ẑ, whose curl is that current. g is the row's turns for each length of its height.
t is 1 within the block's inner contour and 0 beyond its outer one, so T needs no cuts and vanishes outside the coil.
"""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries.solids import Rectangle
from emdesign.geometries.turns import CoaxialTurns
from emdesign.geometries.wires import RectangularWire, RoundWire, Wire
from emdesign.solvers.filaments import SELF_DISTANCE
from emdesign.solvers.prisms.wound_core import WoundCore, bends_of

# A block is at least this large, over its middle's distance from the core, so that the mesh resolves its field.
_LEAST_SIZE = 1.5
# Turns that are farther apart than this many of their own blocks, and no more than so few, each get one.
# The error of spreading them over their pitch falls as 1 / turns, from 1 % for three.
_SPARSE, _FEW = 1.3, 10
_NEAR = 4  # in a rectangle's longer sides. Farther off, it is a point to within 0.003 in the logarithm of distance.


@dataclass(frozen=True)
class CurrentBlock:
    """A row of turns, spread over a `section` in the plane of offset and z."""

    winding: int
    turns: float  # its current, for an ampere in the winding
    section: Rectangle
    centres: Array  # of the real turns, as offset + jz

    def enclosed(self, offset: Array) -> Array:
        """t: the share of its current that circles a point at this `offset`."""
        return ((self.section.outer - offset) / self.section.width).clip(0, 1)

    def below(self, z: Array) -> Array:
        """∫ g dz: the turns below a height."""
        return self.turns * ((z - self.section.bottom) / self.section.height).clip(0, 1)

    def holds(self, offset: Array) -> Array:
        """The weight of an `offset` in a mean over its wires. It is a smooth hump, which any mesh can integrate."""
        return 2 * np.sin(np.pi * self.enclosed(offset)) ** 2 / self.section.width


def current_blocks(core: WoundCore) -> list[CurrentBlock]:
    """One for each row, or for each turn of a row whose few turns lie far apart."""
    blocks = []
    for number, winding in enumerate(core.windings):
        wire = winding.conductor
        for row in map(bends_of, winding.rows):
            is_split = winding.loop_count <= _FEW and _is_sparse(core, row, wire)
            rows = [CoaxialTurns(1, centre, row.step) for centre in row.centres] if is_split else [row]
            for each in rows:
                section = _section(core, each, wire)
                blocks.append(CurrentBlock(number, each.count * wire.passes, section, each.centres))
    return blocks


def _is_sparse(core: WoundCore, row: CoaxialTurns, wire: Wire) -> bool:
    of_a_turn = _section(core, CoaxialTurns(1, row.centres[row.count // 2], row.step), wire)
    return max(abs(row.step.real) / of_a_turn.width, abs(row.step.imag) / of_a_turn.height) > _SPARSE


def _section(core: WoundCore, row: CoaxialTurns, wire: Wire) -> Rectangle:
    """It has the centroid of the turns' direct current, and lies within the window."""
    leg = core.centre.prism
    middle = (row.first + row.last) / 2
    # In a solid wire the current falls as 1/r, which moves it inwards.
    middle -= _variance_across(wire) / core.ring_radius(middle.real)
    room_across = min(middle.real - core.face, core.wall - middle.real)
    room_along = min(middle.imag - leg.bottom, leg.top - middle.imag)
    least = _LEAST_SIZE * min(room_across, room_along)
    span = row.count * row.step if row.count > 1 else 0j
    half_width = min(max(abs(span.real), wire.width, least) / 2, room_across)
    half_height = min(max(abs(span.imag), wire.height, least) / 2, room_along)
    inner, outer = middle.real - half_width, middle.real + half_width
    return Rectangle(inner, outer, middle.imag - half_height, middle.imag + half_height)


def _variance_across(wire: Wire) -> float:
    """The mean square distance of a solid wire's metal from its middle, across its width. Strands share alike."""
    if isinstance(wire, RectangularWire):
        return wire.width**2 / 12
    return wire.radius**2 / 4 if isinstance(wire, RoundWire) and wire.strands == 1 else 0.0


def discreteness(core: WoundCore, blocks: list[CurrentBlock]) -> Array:
    """(W, W): the inductance of the real turns less that of the blocks, at direct current.

    The difference of their currents has only a near field, which is that of straight wires. Two of those have the
    mutual inductance −(μ0/2π)·ln g for each length, where g is their geometric mean distance (Maxwell, §691).
    """
    windings = np.array([block.winding for block in blocks])
    middles = np.array([block.centres.mean() for block in blocks])
    lengths = np.array([math.tau * core.ring_radius(middle.real) for middle in middles])
    strengths = np.sqrt(lengths) * [block.turns for block in blocks]
    sources = strengths[:, None] * np.eye(len(core.windings))[windings]
    sizes = np.array([complex(block.section.width, block.section.height) for block in blocks])
    of_blocks = sources.T @ log_distances(middles, sizes) @ sources

    counts = np.array([len(block.centres) for block in blocks])
    centres = np.concatenate([block.centres for block in blocks])
    sources = np.repeat(sources / counts[:, None], counts, axis=0)
    wires = [core.windings[number].conductor for number in np.repeat(windings, counts)]
    is_round = np.array([isinstance(wire, RoundWire) for wire in wires])
    sizes = np.array([complex(wire.width, wire.height) for wire in wires])
    logarithms = log_distances(centres, sizes, is_round)
    return MU0 / math.tau * (of_blocks - sources.T @ logarithms @ sources)


def log_distances(centres: Array, sizes: Array, is_round: Array | None = None) -> Array:
    """(n, n): ln g of rectangles, whose `sizes` are width + j·height. Where `is_round`, they are discs."""
    is_round = np.zeros(len(centres), bool) if is_round is None else is_round
    apart = centres[:, None] - centres
    distances = np.abs(apart)
    np.fill_diagonal(distances, SELF_DISTANCE * sizes.real / 2)
    logarithms = np.log(distances, out=np.zeros_like(distances), where=distances > 0)
    longer = np.maximum(sizes.real, sizes.imag)
    is_near = distances < _NEAR * np.maximum.outer(longer, longer)
    first, second = np.nonzero(is_near & ~np.outer(is_round, is_round))
    logarithms[first, second] = _between_rectangles(apart[first, second], sizes[first], sizes[second])
    return logarithms


def _between_rectangles(apart: Array, first: Array, second: Array) -> Array:
    """ln g of pairs of rectangles with these sizes, as a fourth difference of the fourfold integral of ln r."""
    total = np.zeros(len(apart))
    edges = [(a * b, (a * first + b * second) / 2) for a, b in product((1, -1), repeat=2)]
    for (sign_x, shift_x), (sign_y, shift_y) in product(edges, repeat=2):
        x = np.abs(apart.real + shift_x.real)
        y = np.abs(apart.imag + shift_y.imag)
        total += sign_x * sign_y * _fourfold_integral(x, y)
    return total / (first.real * first.imag * second.real * second.imag)


def _fourfold_integral(x: Array, y: Array) -> Array:
    """Of ln √(x² + y²), twice by x ≥ 0 and twice by y ≥ 0."""
    x2, y2 = x * x, y * y
    logarithm = np.log(x2 + y2 + np.finfo(float).tiny)
    quartic = 6 * x2 * y2 - x2 * x2 - y2 * y2
    angles = x2 * np.arctan2(y, x) + y2 * np.arctan2(x, y)
    return (quartic * logarithm + 8 * x * y * angles - 25 * x2 * y2) / 48
