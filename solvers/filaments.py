"""Closed turns of round wire in free space: Neumann's integral and the Biot–Savart law on polygons.

A polygon is (V, 3), closed from its last vertex to its first. A wire's current is uniform over its section.
A segment has the length l, and a point lies r1 from its start and r2 from its end.
"""

import math
from collections.abc import Iterator

import numpy as np

from emdesign.arrays import Array, pieces
from emdesign.constants import MU0
from emdesign.geometries.turns import Loops, rounded_rectangles
from emdesign.numerics import gauss

SELF_DISTANCE = math.exp(-0.25)  # a disc's geometric mean distance from itself, over its radius (Maxwell)
CORNER_POINTS = 5  # of each bend, unless a caller asks for more
_TOUCHING = 1e-12  # metres: it keeps the potential finite on a segment itself

# Gauss points, crowded by the map 3t² − 2t³ to a segment's ends, where a nearby segment's potential has a logarithm.
_T, _T_WEIGHTS = gauss(8)
_FRACTIONS = 3 * _T**2 - 2 * _T**3
_WEIGHTS = 6 * _T * (1 - _T) * _T_WEIGHTS


class _Segments:
    """The S straight pieces of polygons (T, V, 3)."""

    def __init__(self, polygons: Array) -> None:
        turns, self._vertices, _ = polygons.shape
        numbers = np.arange(turns * self._vertices).reshape(turns, -1)
        self._following = np.roll(numbers, -1, axis=1).ravel()
        self.starts = polygons.reshape(-1, 3)
        self.steps = self.starts[self._following] - self.starts
        self.lengths = np.linalg.norm(self.steps, axis=1)

    def distances(self, points: Array) -> Iterator[tuple[Array, Array, Array]]:
        """For each batch of the points: its points (n, 3), and r1 and r2 (n, S)."""
        for some in pieces(max(1, len(points)), len(self.starts)):
            batch = points[some]
            # The points run along the fast axis, which keeps a polygon of few sides quick.
            squares = ((batch[:, axis] - self.starts[:, axis, None]) ** 2 for axis in range(3))
            r1 = np.sqrt(sum(squares))
            yield batch, r1.T, r1[self._following].T

    def potentials(self, points: Array) -> Iterator[Array]:
        """For each batch of the points: ∫ dl / distance (n, S) along each segment."""
        for _, r1, r2 in self.distances(points):
            detour = np.maximum(r1 + r2 - self.lengths, _TOUCHING)
            yield np.log1p(2 * self.lengths / detour)

    def times_currents(self, vectors: Array, currents: Array) -> Array:
        """(S, K · n): each segment's vector (S, K) times its polygon's currents (T, …), which are n in all."""
        carried = np.repeat(currents.reshape(len(currents), -1), self._vertices, axis=0)
        return (vectors[:, :, None] * carried[:, None]).reshape(len(vectors), -1)


def vector_potential(polygons: Array, currents: Array, points: Array) -> Array:
    """A (n, 3, …). A segment gives μ0 I / 4π · ln((r1 + r2 + l) / (r1 + r2 − l)) along itself.

    Args:
        polygons: (T, V, 3).
        currents: (T, …).
        points: (n, 3).
    """
    segments = _Segments(polygons)
    # A circle's straight sides have no length, and so no direction.
    lengths = np.where(segments.lengths > 0, segments.lengths, np.inf)
    directions = segments.steps / lengths[:, None]
    sources = segments.times_currents(directions, currents)
    batches = [potentials @ sources for potentials in segments.potentials(points)]
    potential = np.concatenate(batches).reshape(len(points), 3, *currents.shape[1:])
    return MU0 / (4 * np.pi) * potential


def magnetic_field(polygons: Array, currents: Array, points: Array, radius: float = 0.0) -> Array:
    """H (n, 3, …). A segment gives I / 4π · 2 (r1 + r2) / (r1 r2 ((r1 + r2)² − l²)) · l × r1.

    The formula is Hanson and Hirshman's (Physics of Plasmas 9, 2002).

    Args:
        polygons: (T, V, 3).
        currents: (T, …).
        points: (n, 3).
        radius: The wire's. Within it, the field falls linearly to zero at the segment.
    """
    segments = _Segments(polygons)
    squared_length = segments.lengths**2
    # l × r1 is l × point − l × start, and both terms can be summed over the segments before the point enters.
    moments = np.cross(segments.steps, segments.starts)
    sources = segments.times_currents(np.hstack([segments.steps, moments]), currents)
    patterns = currents[0].size
    fields = []
    for batch, r1, r2 in segments.distances(points):
        total = r1 + r2
        product = np.maximum(r1 * r2, radius**2)
        # Close to the segment, the denominator is l² times the squared distance from its line.
        denominator = product * (total**2 - squared_length)
        denominator = np.maximum(denominator, radius**2 * squared_length)
        sums = (2 * total / denominator) @ sources
        steps, moments = sums.reshape(len(batch), 2, 3, patterns).swapaxes(0, 1)
        fields.append(np.cross(steps, batch[:, :, None], axis=1) - moments)
    field = np.concatenate(fields).reshape(len(points), 3, *currents.shape[1:])
    return field / (4 * np.pi)


def mutual_inductance(polygon: Array, others: Array) -> Array:
    """Neumann's integral (T,) of one `polygon` with each of `others` (T, V, 3), which must not touch it."""
    steps = np.roll(others, -1, axis=1) - others
    points = _gauss_points(others, steps)
    potential = vector_potential(polygon[None], np.ones(1), points.reshape(-1, 3))
    means = _WEIGHTS @ potential.reshape(points.shape)
    return np.einsum("tvk,tvk->t", means, steps)


def mean_potentials(polygon: Array, lines: Array) -> Array:
    """(T, U − 1, V): ∫ dl / distance over each segment of a `polygon`, averaged on each of open `lines` (T, U, 3)."""
    segments = _Segments(polygon[None])
    points = _gauss_points(lines[:, :-1], np.diff(lines, axis=1))
    batches = segments.potentials(points.reshape(-1, 3))
    potentials = np.concatenate(list(batches))
    return _WEIGHTS @ potentials.reshape(*points.shape[:-1], -1)


def _gauss_points(starts: Array, steps: Array) -> Array:
    """(T, V, Q, 3), on segments (T, V, 3)."""
    return starts[:, :, None] + steps[:, :, None] * _FRACTIONS[:, None]


def equivalent_outlines(sides: Array, bends: Array, wire_radius: float, corner_points: int = CORNER_POINTS) -> Array:
    """(T, V, 2): in each turn's own plane, the filament whose field outside the wire is that of the whole turn.

    A straight round wire acts as its centre line. A bend of radius d acts as one of radius d + a² / 8d, which
    encloses the mean area of the wire's filaments. The bends' inner vertices are moved out to give that area.

    Args:
        sides: (T, 2), the lengths of the straight sides, as in `Loops`.
        bends: (T,), d.
        wire_radius: a, or 0 for a filament that only has the true bend's area.
        corner_points: How many vertices each bend gets, its ends included. At least 4.
    """
    area = math.pi / 4 * (bends**2 + wire_radius**2 / 4)
    # A bend is a fan of triangles. With its inner vertices at the radius e, its area is unit·(2·d·e + between·e²).
    unit = math.sin(math.pi / 2 / (corner_points - 1)) / 2
    between = corner_points - 3
    widened = (np.sqrt(bends**2 + between * area / unit) - bends) / between

    place = np.arange(4 * corner_points) % corner_points
    is_end = (place == 0) | (place == corner_points - 1)
    on_centre_line = rounded_rectangles(sides, bends, corner_points)
    moved_out = rounded_rectangles(sides, widened, corner_points)
    return np.where(is_end[:, None], on_centre_line, moved_out)


def equivalent_polygons(loops: Loops, wire_radius: float, corner_points: int = CORNER_POINTS) -> Array:
    """(T, V, 3): the `equivalent_outlines` of `loops`, where they lie. Give these to `magnetic_field`."""
    outlines = equivalent_outlines(loops.sides, loops.bends, wire_radius, corner_points)
    return loops.centres[:, None] + outlines @ loops.axes


def self_inductance(sides: Array, bend: float, wire_radius: float, corner_points: int = CORNER_POINTS) -> float:
    """Of one turn at direct current: the mean mutual inductance of all pairs of its filaments.

    Four pairs stand for them. They have the disc's geometric mean distance a·exp(−1/4), its mean square distance a²
    and the variance a²/8 of a pair's midpoint, so the result holds to second order in a over the bend's radius.

    Args:
        sides: (2,), the lengths of the straight sides.
        bend: The radius of the centre line's corners.
        wire_radius: a.
        corner_points: How many vertices each bend gets.
    """
    either_way = np.array([-1, 1])
    # A pair lies equally far apart within the turn's plane and across it.
    spread = math.sqrt(1 - SELF_DISTANCE**4)  # of the two squared distances about a²
    spacings = wire_radius * np.sqrt((1 + either_way * spread) / 2)
    midpoints = bend + either_way * wire_radius / math.sqrt(8)
    spacings, midpoints = (each.reshape(-1, 1) for each in np.meshgrid(spacings, midpoints))
    bends = (midpoints + either_way * spacings / 2).ravel()

    filaments = np.zeros((len(bends), 4 * corner_points, 3))
    same_sides = np.tile(sides, (len(bends), 1))
    filaments[..., :2] = equivalent_outlines(same_sides, bends, 0, corner_points)
    inner = filaments[::2]
    outer = filaments[1::2]
    outer[..., 2] = spacings
    pairs = zip(inner, outer, strict=True)
    mutual = [mutual_inductance(first, second[None]) for first, second in pairs]
    return float(np.mean(mutual))


def incidence(turn_winding: Array) -> Array:
    """(T, W): each turn's current for an ampere in each winding. A winding matrix is `Aᵀ · turn matrix · A`.

    Args:
        turn_winding: (T,), the winding that each turn belongs to.
    """
    return np.eye(turn_winding.max() + 1)[turn_winding]
