"""The mean flux density through cross-sections of the cores, by quadrature at points.

Shapes: S sections, n points.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array

from emdesign.arrays import Array
from emdesign.geometries import Assembly, Part
from emdesign.geometries.cut import SECTIONS_OF_A_RING
from emdesign.geometries.solids import Rectangle, Revolved, Solid
from emdesign.geometries.tiling import Tiling
from emdesign.geometries.turns import ToroidalTurns
from emdesign.materials import Core
from emdesign.numerics import gauss
from emdesign.solvers.ngsolve.fields import Probes
from emdesign.solvers.ngsolve.space import FieldSpace

_ACROSS, _ROUND = 8, 8  # Gauss points across a section of a body of revolution, and even steps round it
_LEVELS = 17  # planes along each axis. It is odd, so that one passes the middle.
_GRID = 36  # points along each side of a plane through a solid of any shape
_FEWEST = 6  # points: a smaller piece of such a plane only grazes the solid

# Points (a, b, 3) in the part's frame, their unit normals (which broadcast), and the areas (a, b) that they stand for.
Patch = tuple[Array, Array, Array]


class CoreSections:
    """Attributes: `bodies` (S,), the core that each section crosses."""

    def __init__(self, space: FieldSpace, assembly: Assembly) -> None:
        placed = [(part, region) for part in assembly.parts for region in part.regions]
        patches = [
            (body, part.pose.place(points), np.broadcast_to(normals @ part.pose.frame.T, points.shape), areas)
            for body, (part, region) in enumerate(placed)
            if isinstance(region.material, Core)
            for points, normals, areas in _patches(region.solid, part)
        ]
        self.bodies = np.zeros(0, int)
        if not patches:
            return
        self._probes = Probes(space, np.concatenate([points.reshape(-1, 3) for _, points, _, _ in patches]))
        self._normals = np.concatenate([normals.reshape(-1, 3) for _, _, normals, _ in patches])
        self.bodies, self._means = _sections([(body, areas) for body, _, _, areas in patches], self._probes.bodies)

    def field_strength(self, fields: Array) -> Array:
        """(S, B): the mean of H across each section, for real `fields` (N, B)."""
        if not len(self.bodies):
            return np.zeros((0, fields.shape[1]))
        across = np.einsum("nk,nkb->nb", self._normals, self._probes.field_strength(fields))
        return self._means @ across


def _sections(patches: list[tuple[int, Array]], found: Array) -> tuple[Array, csr_array]:
    """The body (S,) of each section, and the matrix (S, n) that takes means over them.

    Args:
        patches: The body that each is meant to cross, and its areas (a, b).
        found: (n,), the body at each of their points, patch by patch.
    """
    start, columns, weights, bodies = 0, [], [], []
    for body, areas in patches:
        is_within = found[start : start + areas.size] == body
        # A plane may cut several legs, and each is a section of its own.
        pieces, count = ndimage.label(is_within.reshape(areas.shape))
        for piece in range(1, count + 1):
            own = np.flatnonzero(pieces == piece)
            if len(own) >= _FEWEST:
                own_areas = areas.ravel()[own]
                columns.append(start + own)
                weights.append(own_areas / own_areas.sum())
                bodies.append(body)
        start += areas.size
    row_starts = np.cumsum([0, *map(len, columns)])
    entries = np.concatenate(weights), np.concatenate(columns), row_starts
    return np.array(bodies), csr_array(entries, (len(bodies), len(found)))


def _patches(solid: Solid, part: Part) -> Iterator[Patch]:
    if not isinstance(solid, Revolved):
        return _planes(solid.box)
    if any(isinstance(row, ToroidalTurns) for winding in part.windings for row in winding.rows):
        return _radial_planes(solid.extent)
    return _discs_and_cylinders(solid)


def _radial_planes(section: Rectangle) -> Iterator[Patch]:
    shares, weights = gauss(_ACROSS)
    r, z = np.meshgrid(section.inner + section.width * shares, section.bottom + section.height * shares)
    for angle in 2 * np.pi * np.arange(SECTIONS_OF_A_RING) / SECTIONS_OF_A_RING:
        cos, sin = np.cos(angle), np.sin(angle)
        yield np.stack([cos * r, sin * r, z], -1), np.array([-sin, cos, 0]), np.outer(weights, weights)


def _discs_and_cylinders(solid: Revolved) -> Iterator[Patch]:
    shares, weights = gauss(_ACROSS)
    angles = 2 * np.pi * (np.arange(_ROUND) + 0.5) / _ROUND

    def revolved(points: Array) -> Array:
        r, z = points.real[:, None], points.imag[:, None]
        return np.stack(np.broadcast_arrays(r * np.cos(angles), r * np.sin(angles), z), -1)

    starts, ends, _ = Tiling([solid.rectangles]).crossings(_levels(solid.extent.bottom, solid.extent.top), False)
    for start, end in zip(starts, ends, strict=True):
        line = start + (end - start) * shares
        normal = 1j * np.sign([end - start])
        areas = np.outer(line.real * weights, np.ones(_ROUND))
        yield revolved(line), revolved(normal), areas


def _planes(box: Array) -> Iterator[Patch]:
    """Across each axis of a `box` (2, 3), by its lowest and highest corner."""
    for axis, normal in enumerate(np.eye(3)):
        lines = [_levels(box[0, each], box[1, each], _LEVELS if each == axis else _GRID) for each in range(3)]
        grid = np.stack(np.meshgrid(*lines, indexing="ij"), -1)
        for points in np.moveaxis(grid, axis, 0):
            yield points, normal, np.ones(points.shape[:2])


def _levels(low: float, high: float, count: int = _LEVELS) -> Array:
    """The middles of equal steps."""
    return low + (high - low) * (np.arange(count) + 0.5) / count
