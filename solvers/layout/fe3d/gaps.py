"""Gaps that are too thin for tetrahedra, as thicker layers of the same reluctance.

The field round a core is set by the magnetic voltage across each gap, which such a layer keeps. Even the few
micrometres between mating faces take as much of it as all the ferrite does.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import TypeVar

from emdesign.arrays import Array
from emdesign.geometries.solids import Extruded, Prism, Rectangle, Revolved, Solid, built_in

_MOST_TAKEN = 0.25  # of a piece's height, at each of its ends
_DIGITS = 9  # of shares that differ only by rounding

Piece = TypeVar("Piece", Rectangle, Prism)


@dataclass(frozen=True)
class Portion:
    """Of a core. `air` is the share of its thickness that is really a gap."""

    solid: Solid
    air: float = 0.0

    def permeability(self, of_core: Array) -> Array:
        """Of the core's material in series with that air."""
        return 1 / (self.air + (1 - self.air) / of_core)


def with_wider_gaps(solid: Solid, thickness: float) -> list[Portion]:
    """What is left of a core's `solid`, and then the layers that stand for its gaps below this `thickness`."""
    solid = built_in(solid)
    if isinstance(solid, Extruded):
        return [Portion(Extruded(tuple(each)), air) for air, each in _by_air(solid.prisms, thickness).items()]
    return [Portion(Revolved(tuple(each)), air) for air, each in _by_air(solid.rectangles, thickness).items()]


def _by_air(pieces: Sequence[Piece], thickness: float) -> dict[float, list[Piece]]:
    """A gap lies between two pieces of the same plan."""
    left = list(pieces)
    layers = defaultdict(list)
    for (a, lower), (b, upper) in permutations(enumerate(pieces), 2):
        gap = upper.bottom - lower.top
        is_same_plan = replace(upper, bottom=lower.bottom, top=lower.top) == lower
        is_next = not any(lower.top <= each.bottom < each.top <= upper.bottom for each in pieces)
        if is_same_plan and is_next and 0 < gap < thickness / 2:
            lowest = min(lower.top - lower.bottom, upper.top - upper.bottom)
            taken = min((thickness - gap) / 2, _MOST_TAKEN * lowest)
            layer = replace(lower, bottom=lower.top - taken, top=upper.bottom + taken)
            left[a], left[b] = replace(left[a], top=layer.bottom), replace(left[b], bottom=layer.top)
            layers[round(gap / (gap + 2 * taken), _DIGITS)].append(layer)
    return {0.0: left, **layers}
