"""The mesh of a layout's cores.

It need not follow the field under single turns, which ends within their pitch and so couples to nothing. The factors
are empirical: `benchmarks/layout_fe3d.py` measures their error.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.solids import Solid
from emdesign.solvers.fe3d.cores import PlacedCore
from emdesign.solvers.fe3d.edge_plan import edge_lengths
from emdesign.solvers.model import Resolution

# A core's edges get a fixed number of elements. But these measure between such shares of the side of a cube of its
# volume, for a rod has few edges and a pot many.
_ALONG_EDGES = 150
_LEAST_SHARE, _MOST_SHARE = 0.085, 0.125
# However near a wire comes, little of its flux lies closer than these multiples of the elements along the edges.
# A core's own turns cover much of it, and only their mean field couples.
_FINEST_OTHER, _FINEST_OWN = 0.25, 1.5
_NEEDLESS = 1.4  # a spot is left out if the elements there are no larger than so many times its own
_MOST_SPOTS = 40  # for each core, the nearest first


@dataclass(frozen=True)
class LayoutFineness:
    scale: float  # of the elements along the edges
    growth: float  # as in `Plan`
    air_ratio: float
    arc: float  # as in `EdgePlan`


# Each has about three times the elements of the one before.
FINENESS: dict[Resolution, LayoutFineness] = {
    "coarse": LayoutFineness(scale=1.7, growth=0.6, air_ratio=5, arc=0.7),
    "normal": LayoutFineness(scale=1.0, growth=0.5, air_ratio=8, arc=0.55),
    "fine": LayoutFineness(scale=0.55, growth=0.35, air_ratio=14, arc=0.35),
}


def edge_size(solid: Solid, fineness: LayoutFineness) -> float:
    """Of the elements along the edges of a core's `solid`."""
    side = solid.volume ** (1 / 3)
    even = sum(edge_lengths(solid)) / _ALONG_EDGES
    return fineness.scale * float(np.clip(even, _LEAST_SHARE * side, _MOST_SHARE * side))


def spots_near(
    core: PlacedCore, size: float, own: Array, others: Sequence[Array], fineness: LayoutFineness
) -> list[Array]:
    """Where wires come so close to a `core` that its faces need smaller elements, as in the middle of a plate.

    Args:
        core: Whose edges have elements of this `size`.
        size: In metres.
        own: Points (n, 3) along its own part's wires.
        others: The same for some other parts.
        fineness: One of `FINENESS`.

    Returns:
        x, y, z and the elements' size, for each spot.
    """
    points = np.concatenate([own, *others])
    finest = size * np.where(np.arange(len(points)) < len(own), _FINEST_OWN, _FINEST_OTHER)
    wanted = np.maximum(fineness.scale * core.distance(points), finest)
    present = size + fineness.growth * _from_edges(core, points)
    spots: list[Array] = []
    while len(spots) < _MOST_SPOTS and (lacking := np.flatnonzero(present > _NEEDLESS * wanted)).size:
        nearest = lacking[wanted[lacking].argmin()]
        spots.append(np.r_[points[nearest], wanted[nearest]])
        away = np.linalg.norm(points - points[nearest], axis=1)
        present = np.minimum(present, wanted[nearest] + fineness.growth * away)
    return spots


def _from_edges(core: PlacedCore, points: Array) -> Array:
    """(n,): about the distance from the nearest edge, taken from the corners of the section through its axis."""
    r, _, z = core.cylindrical(points)
    boxes = core.solid.section
    corners = [complex(x, y) for box in boxes for x in (box.inner, box.outer) for y in (box.bottom, box.top) if x]
    return np.asarray(abs((r + 1j * z)[:, None] - corners).min(axis=1))
