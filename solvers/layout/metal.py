"""Eddy currents in metal of revolution, as a grid of wires along the edges of its panels.

A current circles each panel, and one more flows round each ring. An edge stands for the strip of surface beside it: a
strip of width w has the inductance of a wire of radius w/2π, and the surface impedance of the metal over w.
Inductances are over μ0. Shapes: N panels, n in the first sector, G rings, E edges, W windings.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from emdesign.arrays import Array, pieces
from emdesign.constants import MU0
from emdesign.geometries.assembly import Region
from emdesign.materials import Conductor
from emdesign.numerics import gauss
from emdesign.solvers.layout.bodies import Bodies
from emdesign.solvers.layout.turns import Filaments, vector_potential

_WITHIN = 1e-7  # metres: the currents flow this far within the metal, and so on its side of a core that it touches
_NEARLY_DIRECT = 1e-3  # hertz


def surface_length(region: Region[Conductor], frequency: Array) -> Array:
    """(F,): the surface impedance over jωμ0, coth(γt/2) / γ, of a plate with the `region`'s volume and surface."""
    extent = region.solid.extent
    thickness = extent.width * extent.height / (extent.width + extent.height)
    gamma = np.sqrt(2j * math.pi * np.maximum(frequency, _NEARLY_DIRECT) * MU0 * region.material.conductivity)
    return np.asarray(1 / (gamma * np.tanh(gamma * thickness / 2)))


class WireGrid:
    """On those panels of the `bodies` that are of metal (N,). Its currents are the panels', and then the rings'."""

    def __init__(self, bodies: Bodies, is_metal: Array) -> None:
        mesh, panels = bodies.mesh, bodies.panels
        self._numbers = np.flatnonzero(is_metal)
        self._count, self._first = len(panels), len(panels) // mesh.symmetry.copies
        inward = np.zeros(mesh.nodes.shape)
        np.add.at(inward, mesh.panels, -panels.normals[:, None])
        nodes = mesh.nodes + _WITHIN * inward

        regions = np.unique(mesh.panel_regions[is_metal])
        rims = {region: _rim(mesh.nodes, np.unique(mesh.panels[mesh.panel_regions == region])) for region in regions}
        rings = [rim for rim in rims.values() if rim.size]
        self.ring_regions = np.array([region for region, rim in rims.items() if rim.size], int)
        self.rings = [_filaments(nodes[rim][None], np.eye(len(rings))[[k]]) for k, rim in enumerate(rings)]
        self._loops = _filaments(nodes[mesh.panels[is_metal]], np.ones((len(self._numbers), 1)))

        paths = [*mesh.panels[is_metal], *rings]
        starts, ends = np.concatenate(paths), np.concatenate([np.roll(path, -1) for path in paths])
        owners = np.repeat([*self._numbers, *(self._count + np.arange(len(rings)))], [len(path) for path in paths])
        starts, ends, owners = (each[starts != ends] for each in (starts, ends, owners))
        edges, edge = np.unique(np.sort(np.column_stack([starts, ends])), axis=0, return_inverse=True)
        self._incidence = sparse.csc_array(
            (np.sign(ends - starts), (edge, owners)), (len(edges), self._count + len(rings))
        )
        self._starts, self._ends = nodes[edges.T]
        self._lengths = np.linalg.norm(self._ends - self._starts, axis=1)
        self._widths = abs(self._incidence[:, : self._count]) @ panels.areas / 2 / self._lengths

    @property
    def _sources(self) -> sparse.csc_array:
        """(E, n + G): the edges of the first sector's panels, and of the rings."""
        return self._incidence[:, np.r_[: self._first, self._count : self._incidence.shape[1]]]

    def inductance(self) -> Array:
        """(N + G, n + G)."""
        sources = self._sources
        used = np.unique(sources.indices)
        steps, radii = self._ends - self._starts, self._widths / (2 * math.pi)
        softening = (radii[:, None] ** 2 + radii[used] ** 2) / 2
        integrals = np.zeros(softening.shape)
        for fraction, weight in zip(*gauss(4), strict=True):
            points = self._starts + fraction * steps
            ends = self._starts[used], self._ends[used]
            total = sum(np.sqrt(cdist(points, each, "sqeuclidean") + softening) for each in ends)
            integrals += weight * np.log((total + self._lengths[used]) / (total - self._lengths[used]))
        partial = integrals * (steps @ steps[used].T) / self._lengths[used] / (4 * math.pi)
        return np.asarray(self._incidence.T @ (partial @ sources[used]))

    def squares(self) -> Array:
        """(N + G, n + G): the resistances, for a surface resistance of 1."""
        return np.asarray((self._incidence.T @ (self._sources * (self._lengths / self._widths)[:, None])).toarray())

    def linkage(self, groups: Sequence[Filaments]) -> Array:
        """(N + G, W): the mutual inductances with windings."""
        steps = self._ends - self._starts
        fractions, weights = gauss(2)
        points = self._starts + fractions[:, None, None] * steps
        potentials = vector_potential(groups, points.reshape(-1, 3)).reshape(*points.shape, -1)
        along = np.einsum("q,qeiw,ei->ew", weights, potentials, steps)
        return np.asarray(self._incidence.T @ along)

    def potentials(self, points: Array, first_sector: bool = False) -> Array:
        """(points, N or n): of each panel's current."""
        count = self._first if first_sector else self._count
        found = np.zeros((len(points), count))
        numbers = self._numbers[self._numbers < count]
        loops = self._loops.take(slice(len(numbers)))
        for some in pieces(len(points), len(numbers)):
            found[some, numbers] = loops.potentials(points[some]).T
        return found


def _rim(nodes: Array, own: Array) -> Array:
    """Those of a region's `own` nodes that lie round its hole at one height, anticlockwise. A disc has none."""
    x, y, z = nodes[own].T
    radius = np.hypot(x, y)
    innermost = (radius < radius.min() * (1 + 1e-9)) & (radius > 0)
    on_rim = innermost & (z == z[innermost].min(initial=np.inf))
    return np.asarray(own[on_rim][np.argsort(np.arctan2(y, x)[on_rim])])


def _filaments(vertices: Array, currents: Array) -> Filaments:
    """Through the `vertices` (T, V, 3) of flat polygons."""
    centres = vertices.mean(axis=1)
    spokes = vertices - centres[:, None]
    normals = np.cross(spokes, np.roll(spokes, -1, axis=1)).sum(axis=1)
    frames = np.stack([spokes[:, 0], np.cross(normals, spokes[:, 0]), normals], axis=1)
    frames /= np.linalg.norm(frames, axis=-1, keepdims=True)
    return Filaments(centres, frames, spokes @ frames[:, :2].mT, currents)
