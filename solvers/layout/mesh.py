"""A part's regions as flat panels on their surfaces, and a network of permeances within them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries.solids import Extruded, Rectangle, Revolved, Solid
from emdesign.solvers.layout.layers import MOST_PANELS, SAME, Layers, extruded_layers, revolved_layers
from emdesign.solvers.layout.symmetry import Symmetry

_OFF_ROUND = 0.37  # Panels tend to lie at round numbers. With this added, rounding sorts those of all copies alike.


@dataclass(frozen=True)
class PanelMesh:
    """Each region has nodes of its own, also where it touches another."""

    nodes: Array  # (M, 3)
    panels: Array  # (N, 4): nodes, anticlockwise from outside. A triangle repeats one
    panel_regions: Array  # (N,)
    edges: Array  # (E, 2): nodes
    edge_regions: Array  # (E,)
    permeances: Array  # (E,): each edge's area over its length, from linear elements
    symmetry: Symmetry  # The panels go copy by copy, in the same order within each.


def mesh_of(solids: Sequence[Solid], sectors: int, panel_count: int, marks: Sequence[Rectangle] = ()) -> PanelMesh:
    """With so many `sectors` round a body of revolution, or about `panel_count` panels on any other.

    The panels crowd towards the sides of `marks` as they do towards its edges.
    """
    revolved = [solid for solid in solids if isinstance(solid, Revolved)]
    extruded = [solid for solid in solids if isinstance(solid, Extruded)]
    if revolved and extruded:
        raise BuildError("a placed part's regions must all be revolved, or all be extruded.")
    layers = revolved_layers(revolved, sectors, marks) if revolved else extruded_layers(extruded, panel_count, marks)

    count = len(layers.points) * len(layers.levels)
    faces = [_faces(layers, filled) + region * count for region, filled in enumerate(layers.filled)]
    if (total := sum(map(len, faces))) > MOST_PANELS:
        raise BuildError(f"a placed part's regions need {total} panels, and the limit is {MOST_PANELS}. Use fewer.")
    network = sparse.block_diag([_network(layers, filled) for filled in layers.filled], "coo")
    edges, panels = np.column_stack([network.row, network.col]), np.concatenate(faces)
    used = np.union1d(edges, panels)
    edges, panels = np.searchsorted(used, edges), np.searchsorted(used, panels)
    point, level = np.divmod(used % count, len(layers.levels))
    nodes = np.column_stack([layers.points[point].real, layers.points[point].imag, layers.levels[level]])
    regions = used[panels[:, 0]] // count

    symmetry, copy, within = _copies(layers, nodes[panels].mean(axis=1))
    order = np.lexsort([*np.floor(within.T / (10 * SAME) + _OFF_ROUND), regions, copy])
    return PanelMesh(nodes, panels[order], regions[order], edges, network.row // count, network.data, symmetry)


def _copies(layers: Layers, points: Array) -> tuple[Symmetry, Array, Array]:
    """The symmetry, the copy (N,) that each of the `points` (N, 3) lies in, and its coordinates within that."""
    x, y, z = points.T
    if layers.sectors:
        sector = np.floor(np.arctan2(y, x) / (2 * np.pi) * layers.sectors) % layers.sectors
        return Symmetry.of_sectors(layers.sectors), sector, np.column_stack([np.hypot(x, y), z])
    mirrors = list(layers.mirrors)
    copy = (points[:, mirrors] < 0) @ 2 ** np.arange(len(mirrors))
    return Symmetry.of_mirrors(len(mirrors)), copy, np.where(np.isin(range(3), mirrors), np.abs(points), points)


def _faces(layers: Layers, filled: Array) -> Array:
    """(N, 4): the faces of filled cells that no other filled cell shares."""
    stride = len(layers.levels)
    change = np.diff(filled.astype(int), prepend=0, append=0)
    (top, top_level), (bottom, bottom_level) = np.nonzero(change < 0), np.nonzero(change > 0)
    tops = layers.cells[top] * stride + top_level[:, None]
    bottoms = layers.cells[bottom, ::-1] * stride + bottom_level[:, None]

    cell, layer = np.nonzero(filled)
    starts = (layers.cells[cell] * stride + layer[:, None]).ravel()
    ends = np.roll(starts.reshape(-1, 4), -1, axis=1).ravel()
    size = len(layers.points) * stride
    is_bare = ~np.isin(starts * size + ends, ends * size + starts)
    sides = np.column_stack([starts, ends, ends + 1, starts + 1])[is_bare]
    return np.concatenate([tops, bottoms, sides])


def _network(layers: Layers, filled: Array) -> sparse.coo_array:
    """The permeances between nodes: the cotangent formula in the plan, and each node's share of it between levels."""
    stride = len(layers.levels)
    cell, layer = np.nonzero(filled)
    corners = np.concatenate([layers.cells[cell][:, [0, 1, 2]], layers.cells[cell][:, [0, 2, 3]]])
    is_triangle = (corners != np.roll(corners, 1, axis=1)).all(axis=1)
    corners, layer = corners[is_triangle], np.tile(layer, 2)[is_triangle, None]
    thickness = np.diff(layers.levels)[layer]

    points = layers.points[corners]
    products = (np.roll(points, -1, axis=1) - points).conj() * (np.roll(points, -2, axis=1) - points)
    across = products.real / products.imag * thickness / 4  # of the opposite side, on each of the two levels
    upward = products.imag / 6 / thickness
    own = corners * stride + layer
    second, third = np.roll(own, -1, axis=1), np.roll(own, -2, axis=1)
    low, high = np.minimum(second, third), np.maximum(second, third)
    ends = np.concatenate([low, low + 1, own]).ravel(), np.concatenate([high, high + 1, own + 1]).ravel()
    size = len(layers.points) * stride
    network = sparse.coo_array((np.concatenate([across, across, upward]).ravel(), ends), (size, size))
    network.sum_duplicates()
    # A rectangle's or a sector's diagonal carries nothing.
    kept = np.abs(network.data) > 1e-9 * np.median(np.abs(network.data))
    return sparse.coo_array((network.data[kept], (network.row[kept], network.col[kept])), (size, size))
