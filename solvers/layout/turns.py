"""A part's windings as flat polygons that carry currents: their scalar potential, and Neumann's integral.

Inductances here are over μ0, and so in metres. Shapes: T polygons of V vertices, W windings.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from emdesign.arrays import Array, pieces
from emdesign.constants import MU0
from emdesign.geometries.assembly import Winding
from emdesign.geometries.turns import CORNERS, CoaxialTurns, Loops, OblongTurns, Row, ToroidalTurns
from emdesign.geometries.wires import RoundWire, Wire
from emdesign.numerics import gauss, gauss_panels
from emdesign.solvers.filaments import equivalent_outlines
from emdesign.solvers.filaments import vector_potential as of_polygons

MIRROR = np.array([1.0, 1.0, -1.0])  # what a level plane does to a vector
CIRCLE_VERTICES = 24
_CORNER_POINTS = 4
_SHARP = 0.02  # a bend of less than this share of the shorter side takes under 0.04 % of the area: it is a corner
_PANELS_ROUND = 16  # of four Gauss points, round a polygon: a rectangle 1 mm from another is then right to 0.1 %
_ANGLES_AT_ONCE = 8000  # a solid angle takes a dozen arrays, which must all stay in the cache
_SIDES_AT_ONCE = 8  # whose factors are multiplied before the angle is taken: more could overflow


@dataclass(frozen=True)
class Filaments:
    """Convex polygons. A positive current circles from axis 0 to axis 1."""

    centres: Array  # (T, 3)
    frames: Array  # (T, 3, 3): the rows are the two axes and the normal
    outlines: Array  # (T, V, 2)
    currents: Array  # (T, W), for an ampere in each winding

    @classmethod
    def along(cls, loops: Loops, currents: Array, circle_vertices: int = CIRCLE_VERTICES) -> "Filaments":
        """Polygons with the areas of `loops`, which are all of one kind: circles, rectangles or rounded ones."""
        if not loops.sides.any():
            step = 2 * math.pi / circle_vertices
            angles = step * np.arange(circle_vertices)
            radii = loops.bends * math.sqrt(step / math.sin(step))
            outlines = radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        elif (loops.bends <= _SHARP * loops.sides.min(axis=1)).all():
            outlines = (loops.sides / 2 + loops.bends[:, None])[:, None] * CORNERS
        else:
            outlines = equivalent_outlines(loops.sides, loops.bends, 0.0, _CORNER_POINTS)
        normals = np.cross(loops.axes[:, 0], loops.axes[:, 1])
        return cls(loops.centres, np.concatenate([loops.axes, normals[:, None]], axis=1), outlines, currents)

    def take(self, some: slice) -> "Filaments":
        return Filaments(self.centres[some], self.frames[some], self.outlines[some], self.currents[some])

    @cached_property
    def vertices(self) -> Array:
        """(T, V, 3)."""
        return self.centres[:, None] + self.outlines @ self.frames[:, :2]

    def _local(self, points: Array) -> Array:
        """(3, T, n): the points (n, 3) in each polygon's own frame."""
        rows = self.frames.swapaxes(0, 1)
        return rows @ points.T - (rows * self.centres).sum(axis=-1, keepdims=True)

    def potentials(self, points: Array) -> Array:
        """(T, n): the solid angle over 4π, which jumps by 1 across each polygon's face.

        Each side makes a triangle with the foot of the point, whose solid angle is Van Oosterom and Strackee's:
        tan(Ω/2) = (a × b)_z / (|a||b| + a·b + |z|(|a| + |b|)), where a and b lead to the side's ends.
        """
        x, y, z = self._local(points)
        height, squared_height = np.abs(z), z * z

        def to_vertex(number: int) -> tuple[Array, Array, Array]:
            u, v = self.outlines[:, number, :1] - x, self.outlines[:, number, 1:] - y
            return u, v, np.sqrt(u * u + v * v + squared_height) + height

        count = self.outlines.shape[1]
        half_angle = np.zeros(x.shape)
        u0, v0, r0 = to_vertex(-1)
        for first in range(0, count, _SIDES_AT_ONCE):
            # The angles add up as the argument of a product of complex numbers.
            for number in range(first, min(count, first + _SIDES_AT_ONCE)):
                u1, v1, r1 = to_vertex(number)
                along, across = r0 * r1 + u0 * u1 + v0 * v1, u0 * v1 - v0 * u1
                if number == first:
                    real, imaginary = along, across
                else:
                    real, imaginary = real * along - imaginary * across, real * across + imaginary * along
                u0, v0, r0 = u1, v1, r1
            half_angle += np.arctan2(imaginary, real)
        return np.where(z < 0, -half_angle, half_angle) / (2 * math.pi)

    def magnetomotive_forces(self, points: Array, paths: Array) -> Array:
        """(n, W): ∫ H·dl along straight `paths` (n, 2) between the points. Each face that one passes adds its jump."""
        potentials = self.potentials(points).T @ self.currents
        forces = potentials[paths[:, 0]] - potentials[paths[:, 1]]
        local = self._local(points)
        below = local[2] < 0
        turn, path = np.nonzero(below[:, paths[:, 0]] != below[:, paths[:, 1]])
        first, last = local[:, turn, paths[path, 0]], local[:, turn, paths[path, 1]]
        piercing = first[:2] + (last[:2] - first[:2]) * first[2] / (first[2] - last[2])
        a = self.outlines[turn] - piercing.T[:, None]
        b = np.roll(a, -1, axis=1)
        within = (a[..., 0] * b[..., 1] >= a[..., 1] * b[..., 0]).all(axis=1)
        np.add.at(forces, path, self.currents[turn] * (within * np.sign(last[2] - first[2]))[:, None])
        return np.asarray(forces)

    @cached_property
    def quadrature(self) -> tuple[Array, Array]:
        """Gauss points (Q, 3) round all polygons, and each one's current element (Q, 3, W)."""
        steps = np.roll(self.vertices, -1, axis=1) - self.vertices
        lengths = np.linalg.norm(steps[0], axis=1)
        points, elements = [], []
        for side, share in enumerate(lengths / lengths.sum()):
            panels = round(_PANELS_ROUND * share)
            rule = gauss_panels(np.linspace(0, 1, panels + 1), 4) if panels > 1 else gauss(2)
            fractions, weights = (each.reshape(-1, 1, 1) for each in rule)
            points.append(self.vertices[:, side] + fractions * steps[:, side])
            elements.append((weights * steps[:, side])[..., None] * self.currents[:, None])
        return np.concatenate(points).reshape(-1, 3), np.concatenate(elements).reshape(-1, *elements[0].shape[2:])


def potential(groups: Sequence[Filaments], points: Array) -> Array:
    """(n, W): the windings' scalar potential at the points (n, 3)."""
    total = np.zeros((len(points), groups[0].currents.shape[1]))
    for group in groups:
        for piece in pieces(len(points), len(group.centres), _ANGLES_AT_ONCE):
            total[piece] += group.potentials(points[piece]).T @ group.currents
    return total


def magnetomotive_forces(groups: Sequence[Filaments], points: Array, paths: Array) -> Array:
    """(m, W): ∫ H·dl along straight `paths` (m, 2) between the points (n, 3)."""
    total = np.zeros((len(paths), groups[0].currents.shape[1]))
    for group in groups:
        for some in pieces(len(group.centres), len(points)):
            total += group.take(some).magnetomotive_forces(points, paths)
    return total


def vector_potential(groups: Sequence[Filaments], points: Array) -> Array:
    """(n, 3, W): A / μ0 at the points (n, 3)."""
    return np.asarray(sum(of_polygons(group.vertices, group.currents, points) for group in groups)) / MU0


def mirrored(points: Array, plane: float) -> Array:
    """The images (n, 3) of `points` in the plane z = `plane`."""
    return points * MIRROR + [0, 0, 2 * plane]


def filaments(windings: Sequence[Winding], spacing: float = 0.0, sectors: int = 0, leg: float = 0.0) -> list[Filaments]:
    """A group for each row of turns. Wires in parallel share their winding's current equally.

    Args:
        windings: Of one part.
        spacing: Coaxial turns that lie closer than this are merged into fewer filaments.
        sectors: If not 0, a mesh has so many. Round turns get as many sides, and toroidal turns are replaced by one
            filament in the middle of each sector.
        leg: How far a mesh's round leg reaches. No filament may cut through it.
    """
    groups = []
    on_rings: dict[ToroidalTurns, Array] = {}
    for winding, own in zip(windings, np.eye(len(windings)), strict=True):
        current = own * winding.conductor.passes / winding.parallel
        for row in winding.rows:
            if isinstance(row, ToroidalTurns) and sectors:
                step = 2 * math.pi / sectors
                clear_of_chords = max(row.offset, row.section.inner * step**2 / 12)
                even = replace(row, count=sectors, offset=clear_of_chords, first=step / 2, step=step)
                on_rings[even] = on_rings.get(even, 0) + np.outer(_shares(row.azimuths, even.azimuths), current)
            else:
                loops, shares = _spread(row, winding.conductor, spacing)
                loops = loops if loops.sides.any() else replace(loops, bends=loops.bends.clip(leg))
                groups.append(Filaments.along(loops, np.outer(shares, current), sectors or CIRCLE_VERTICES))
    return groups + [Filaments.along(row.loops(), currents) for row, currents in on_rings.items()]


def _shares(azimuths: Array, even: Array) -> Array:
    """Currents at `even` azimuths with the same low harmonics as an ampere at each of `azimuths`, and no others."""
    harmonics = np.arange(1, len(even) // 2)
    spectrum = np.exp(-1j * np.outer(harmonics, azimuths)).sum(axis=1)
    waves = np.exp(1j * np.outer(even, harmonics)) @ spectrum
    return np.asarray(len(azimuths) + 2 * waves.real) / len(even)


def _spread(row: Row, wire: Wire, spacing: float) -> tuple[Loops, Array]:
    """Loops that stand for a row, and the turns that each one carries. A wide conductor gets several."""
    if isinstance(row, ToroidalTurns):
        return row.loops(), np.ones(row.count)
    rings = row.bends if isinstance(row, OblongTurns) else row
    count = row.count
    if count > 1 and abs(rings.step) < spacing:
        count = min(count, max(4, math.ceil(count * abs(rings.step) / spacing)))
    step = rings.step * row.count / count
    first = rings.first + (step - rings.step) / 2

    offsets, weights = np.zeros(1, complex), np.ones(1)
    if isinstance(wire, RoundWire):
        # A bend of radius d acts as one of d + a²/8d, as in `equivalent_outlines`. A capacitor's loop is a filament.
        offsets += wire.radius**2 / (8 * first.real) * (first.real > wire.radius)
    else:
        resolved = spacing or rings.first.real / 4
        (r, of_r), (z, of_z) = (gauss(math.ceil(side / resolved)) for side in (wire.width, wire.height))
        offsets = ((r[:, None] - 0.5) * wire.width + 1j * (z - 0.5) * wire.height).ravel()
        weights = np.outer(of_r, of_z).ravel()
    layers = [CoaxialTurns(count, first + offset, step) for offset in offsets]
    rows = [replace(row, bends=layer) if isinstance(row, OblongTurns) else layer for layer in layers]
    return Loops.joined([each.loops() for each in rows]), np.repeat(weights, count) * row.count / count
