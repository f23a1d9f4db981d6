"""How fine the mesh and the elements are at each resolution."""

import math
from dataclasses import dataclass

from emdesign.solvers.model import Resolution


@dataclass(frozen=True)
class MeshGrade:
    order: int  # of the scalar potential
    edge_order: int  # of the edge elements in conductors. The current density's degree is one less.
    round_wire: int  # elements round a wire, a multiple of 4
    along_turn: int  # the longest element along a turn is its length over this
    bend: float  # the widest angle of a bend or of a curved face that one element covers
    first_layer: float  # the outermost element's thickness in a conductor, in skin depths
    layer_ratio: float  # from the depth of one layer's floor to that of the next
    at_edges: float  # scales the size of elements at a solid's edges
    growth: float  # of the size of elements, with the distance from a region's edges


IN_SPACE: dict[Resolution, MeshGrade] = {
    "coarse": MeshGrade(2, 2, 8, 12, math.pi / 4, 1.3, 3.5, 0.55, 0.8),
    "normal": MeshGrade(3, 2, 8, 20, math.pi / 4, 0.8, 3.2, 0.25, 0.65),
    "fine": MeshGrade(3, 3, 12, 28, math.pi / 6, 1.2, 3.2, 0.18, 0.55),
}
# A body of revolution needs one layer of elements round its axis, and can afford more in its section.
IN_A_WEDGE: dict[Resolution, MeshGrade] = {
    "coarse": MeshGrade(2, 2, 8, 1, math.pi / 4, 1.0, 3.2, 0.3, 0.6),
    "normal": MeshGrade(3, 2, 12, 1, math.pi / 4, 0.6, 2.6, 0.15, 0.5),
    "fine": MeshGrade(4, 3, 16, 1, math.pi / 4, 0.8, 2.6, 0.08, 0.4),
}

_SPENT = 2.5  # skin depths, beneath which less than 1 % of the loss arises
# A last floor is added at the deepest place if the next would have been that near, and the last is that far above.
_NEAR, _FAR_ABOVE = 1.5, 1.7


@dataclass(frozen=True)
class Skin:
    """The least and the greatest skin depth of a conductor, over the alternating currents of a solve."""

    least: float = math.inf
    greatest: float = math.inf

    def layers(self, grade: MeshGrade, deepest: float) -> list[float]:
        """The depths of the floors of layers of elements that resolve it, none of them beneath `deepest`."""
        depths: list[float] = []
        depth = grade.first_layer * self.least
        while depth < deepest:
            depths.append(depth)
            if depth > _SPENT * self.greatest:
                return depths
            depth *= grade.layer_ratio
        last = depths[-1] if depths else 0.0
        if depth < _NEAR * deepest and deepest > _FAR_ABOVE * last:
            depths.append(deepest)
        return depths
