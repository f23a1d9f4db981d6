"""Whether a winding fits its core. A component asks for itself, and a catalogue search for many designs at once.

Lengths are in metres. Each is one number, or an array with one for each design.
"""

import numpy as np

from emdesign.arrays import Number
from emdesign.geometries.component import SMALLEST


def row_length(count: Number, size: Number, gap: Number, enamel: Number = 0.0) -> Number:
    """Of `count` wires whose metal has this `size` and this `gap` to the next, with the `enamel` at both ends."""
    return count * (size + gap) - gap + 2 * enamel


def room_in_window(window: tuple[Number, Number], inside: Number, rim: Number, flange: Number) -> tuple[Number, Number]:
    """For a winding: from its `inside` outwards, and along the leg.

    Args:
        window: Its width and height.
        inside: From the centre leg to the winding's enamel.
        rim: What the bobbin takes at the outer legs.
        flange: And at each yoke.
    """
    width, height = window
    return width - inside - np.maximum(rim, SMALLEST), height - 2 * np.maximum(flange, SMALLEST)


def room_in_hole(radius: Number, wires: Number, span: Number, sectors: Number, outside_radius: Number) -> Number:
    """Half the air between neighbouring wires in a ring's hole, beyond what they need.

    Args:
        radius: Of the circle that the layer's wires lie on.
        wires: Of that layer, in one sector.
        span: The sector's angle.
        sectors: Round the ring.
        outside_radius: Of the wire.
    """
    apart = np.where(wires > 1, span / wires, 2 * np.pi / sectors)
    return radius * np.sin(np.minimum(apart, np.pi) / 2) - outside_radius - SMALLEST / 2
