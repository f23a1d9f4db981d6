"""A conductor's cross-section in triangles, with thin layers under its surface. Points are complex numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.wires import RoundWire, Wire
from emdesign.solvers.ngsolve.grades import MeshGrade, Skin

_DEEPEST = 0.55  # of the way from the surface to the middle: the last layer's floor
_FLAT_GROWTH = 2.2  # from one element to the next, along the wide side of a flat wire


@dataclass(frozen=True)
class SectionMesh:
    """It is its own mirror image in both axes, and has points all along both."""

    points: Array  # (n,)
    triangles: Array  # (m, 3), each with rising corners
    rim: Array  # the points of its surface, anticlockwise
    halfway: Callable[[Array, Array], Array]  # the middle of the curved edge between two points

    @property
    def normals(self) -> Array:
        """At the points of the rim, outward."""
        ahead = np.sign(self._sides)
        return -1j * np.sign(ahead + np.roll(ahead, 1))

    @property
    def spacing(self) -> Array:
        """At the points of the rim, the distance to the nearer of its two neighbours."""
        lengths = abs(self._sides)
        return np.minimum(lengths, np.roll(lengths, 1))

    @property
    def _sides(self) -> Array:
        """From each point of the rim to the next."""
        rim = self.points[self.rim]
        return np.roll(rim, -1) - rim


def section_mesh(wire: Wire, skin: Skin, grade: MeshGrade, longest: float) -> SectionMesh:
    """In metres. No element of a flat wire is wider than `longest`."""
    if isinstance(wire, RoundWire):
        depths = skin.layers(grade, _DEEPEST * wire.radius)
        return _disc(wire.radius - np.array([*depths[::-1], 0.0]), grade.round_wire)
    thickness = min(wire.width, wire.height)
    depths = skin.layers(grade, _DEEPEST * thickness / 2)
    across = _lines(wire.width / 2, depths, thickness / 2, longest)
    along = _lines(wire.height / 2, depths, thickness / 2, longest)
    return _grid(across, along)


def _disc(radii: Array, count: int) -> SectionMesh:
    """Points are numbered spoke by spoke, so that swept cells are split alike in all layers and curve together."""
    spokes = np.exp(2j * np.pi * np.arange(count) / count)
    number = 1 + np.arange(count * len(radii)).reshape(count, -1)
    closed = np.vstack([number, number[0]])
    fan = np.column_stack([np.zeros(count, int), closed[:-1, 0], closed[1:, 0]])
    triangles = np.sort(np.vstack([fan, _halved(closed)]))
    return SectionMesh(np.append(0, np.outer(spokes, radii)), triangles, number[:, -1], _polar_mean)


def _polar_mean(first: Array, second: Array) -> Array:
    direction = np.sign(np.sign(first) + np.sign(second))
    return (abs(first) + abs(second)) / 2 * direction


def _lines(half: float, depths: list[float], half_thickness: float, longest: float) -> Array:
    """Rising places across one side: the layers, and then elements that grow towards the middle."""
    floor = depths[-1] if depths else 0.0
    steps = [min(half_thickness, longest)]
    while floor + sum(steps) + steps[-1] / 2 < half:
        steps.append(min(_FLAT_GROWTH * steps[-1], longest))
    inner = floor + np.cumsum(steps) * (half - floor) / math.fsum(steps)
    upper = half - np.array([0.0, *depths, *inner[:-1]])
    return np.concatenate([-upper, [0.0], upper[::-1]])


def _grid(across: Array, along: Array) -> SectionMesh:
    number = np.arange(len(across) * len(along)).reshape(len(across), -1)
    rim = np.concatenate([number[:-1, 0], number[-1, :-1], number[:0:-1, -1], number[0, :0:-1]])
    points = (across[:, None] + 1j * along).ravel()
    return SectionMesh(points, np.sort(_halved(number)), rim, lambda first, second: (first + second) / 2)


def _halved(number: Array) -> Array:
    """(m, 3): two triangles for each cell of a grid of points' numbers."""
    corners = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1).reshape(-1, 4)
    return corners[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
