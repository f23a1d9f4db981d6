"""Parts on a circuit board, which is the plane z = 0. The chassis, if there is one, is a plane below it."""

import math
from typing import Literal

from emdesign.geometries.assembly import Assembly, Winding
from emdesign.geometries.pose import Pose
from emdesign.geometries.turns import CoaxialTurns, OblongTurns
from emdesign.geometries.wires import RoundWire

Axis = Literal["vertical", "horizontal"]

_LEAD_RADIUS = 0.4e-3  # of a film capacitor's leads, which are 0.6 to 1 mm thick
_THICKEST = 1 / 8  # a small loop's wire radius, as a share of its shorter side
_BEND = 1e-3  # the corners' radius, as a share of the shorter side: sharp to a millionth of the area


def loop_wire_radius(width: float, height: float) -> float:
    """It decides a loop's own inductance, and nothing of its coupling."""
    return min(_LEAD_RADIUS, _THICKEST * min(width, height))


def current_loop(width: float, height: float) -> Assembly:
    """The rectangle that a capacitor's current follows: up on the −x side, across, down, and back along z = 0."""
    bend = _BEND * min(width, height)
    turn = OblongTurns(CoaxialTurns(1, complex(bend), 0j), sides=(width - 2 * bend, height - 2 * bend))
    lying = Assembly.of([], [Winding("loop", RoundWire(loop_wire_radius(width, height)), (turn,))])
    return lying.placed(Pose.at(z=height / 2, rotation=math.pi, upright=True))


def standing(assembly: Assembly, axis: Axis = "vertical") -> Assembly:
    """With the middle of its envelope above the origin, and its lowest point at z = 0.

    A "horizontal" axis is tipped by 90° about x. `placed(Pose.at(x, y, standoff, rotation))` then puts it in its
    place, as it does a `current_loop`.
    """
    tipped = assembly.placed(Pose.at(upright=axis == "horizontal"))
    lowest, highest = tipped.bounds
    x, y, _ = ((lowest + highest) / 2).tolist()
    return tipped.placed(Pose.at(-x, -y, -float(lowest[2])))
