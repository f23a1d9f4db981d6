"""Parts on a circuit board, which is the plane z = 0. The chassis, if there is one, is a plane below it."""

import math
from typing import Literal

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries.assembly import Assembly, Winding
from emdesign.geometries.footprints import enclosing_rectangle, footprint
from emdesign.geometries.pose import Pose
from emdesign.geometries.turns import CoaxialTurns, OblongTurns
from emdesign.geometries.wires import RoundWire

Axis = Literal["vertical", "horizontal"]

SMALLEST_LOOP, LARGEST_LOOP = 5e-5, 1.0  # of either side: below any ceramic capacitor, and above any bus bar
_LEAD_RADIUS = 0.4e-3  # of a film capacitor's leads, which are 0.6 to 1 mm thick
_THICKEST = 1 / 8  # a small loop's wire radius, as a share of its shorter side
_BEND = 1e-3  # the corners' radius, as a share of the shorter side: sharp to a millionth of the area


def loop_wire_radius(width: Array | float, height: Array | float) -> Array:
    """It decides a loop's own inductance, and nothing of its coupling."""
    return np.minimum(_LEAD_RADIUS, _THICKEST * np.minimum(width, height))


def loop_inductance(width: Array | float, height: Array | float) -> Array:
    """Of a `current_loop` in open space, with its current on the wire's surface.

    Each of its four sides adds its own partial inductance, less the mutual one with the side opposite.
    """

    def between_parallels(length: Array | float, distance: Array | float) -> Array:
        """Neumann's integral over two equal filaments side by side."""
        return MU0 / (2 * np.pi) * (length * np.arcsinh(length / distance) - np.hypot(length, distance) + distance)

    radius = loop_wire_radius(width, height)
    own = between_parallels(width, radius) + between_parallels(height, radius)
    return 2 * (own - between_parallels(width, height) - between_parallels(height, width))


def current_loop(width: float, height: float, as_wire: bool = False) -> Assembly:
    """The rectangle that a capacitor's current follows: up on the −x side, across, down, and back along z = 0.

    Its corners are sharp, or `as_wire` round enough for it to be made a solid.
    """
    radius = float(loop_wire_radius(width, height))
    bend = 2 * radius if as_wire else _BEND * min(width, height)
    turn = OblongTurns(CoaxialTurns(1, complex(bend), 0j), sides=(width - 2 * bend, height - 2 * bend))
    lying = Assembly.of([], [Winding("loop", RoundWire(radius), (turn,))])
    return lying.placed(Pose.at(z=height / 2, rotation=math.pi, upright=True))


def standing(assembly: Assembly, axis: Axis = "vertical") -> Assembly:
    """With the middle of its footprint above the origin, and its lowest point at z = 0.

    A "horizontal" axis is tipped by 90° about x. `placed(Pose.at(x, y, standoff, rotation))` then puts it in its
    place, as it does a `current_loop`.
    """
    tipped = assembly.placed(Pose.at(upright=axis == "horizontal"))
    boxes = footprint(tipped)
    middle = complex(sum(enclosing_rectangle(boxes))) / 2
    return tipped.placed(Pose.at(-middle.real, -middle.imag, -min(box.bottom for box in boxes)))
