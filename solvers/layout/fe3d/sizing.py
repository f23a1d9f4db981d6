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
_FINEST_SPOT = 0.25  # of the elements along the edges: however near a wire comes, little of its flux lies closer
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


def spots_near(core: PlacedCore, size: float, wires: Sequence[Array], fineness: LayoutFineness) -> list[Array]:
    """Where other parts' wires come so close to a `core` that its faces need smaller elements.

    Args:
        core: Whose edges have elements of this `size`.
        size: In metres.
        wires: Points (n, 3) along those wires.
        fineness: One of `FINENESS`.

    Returns:
        x, y, z and the elements' size, for each spot.
    """
    points = np.concatenate([np.zeros((0, 3)), *wires])
    wanted = np.maximum(fineness.scale * core.distance(points), _FINEST_SPOT * size)
    present = np.full(len(points), _NEEDLESS**2 * size)  # about that on a face
    spots: list[Array] = []
    while len(spots) < _MOST_SPOTS and (lacking := np.flatnonzero(present > _NEEDLESS * wanted)).size:
        nearest = lacking[wanted[lacking].argmin()]
        spots.append(np.r_[points[nearest], wanted[nearest]])
        away = np.linalg.norm(points - points[nearest], axis=1)
        present = np.minimum(present, wanted[nearest] + fineness.growth * away)
    return spots
