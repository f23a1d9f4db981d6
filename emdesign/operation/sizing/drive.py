"""An operating point's currents in parts of any inductance.

Shapes: M moments of the line cycle (one, for a direct input), n designs.
"""

from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.roles import Role
from emdesign.operation.currents import AlternatingCurrent
from emdesign.operation.operating_point import OperatingPoint
from emdesign.operation.waveform import triangle

_STRIDE = 16  # A PFC is taken at 90°, 60° and 30° of the line.
_DEPTHS = np.geomspace(1e-3, 1e3, 120)  # a wire's radius in skin depths at the fundamental


class Ripple(NamedTuple):
    """(M, n) each."""

    swing: Array  # from peak to peak
    square: Array  # the mean square of the alternating part
    peak: Array


class Drive:
    """`mean` (M, 1) is the current in the middle of the ripple, and `shares` (M,) are of the time."""

    def __init__(self, point: OperatingPoint, role: Role) -> None:
        self.point, self.role, self.frequency = point, role, float(point.frequency)
        self.temperature, self.warms = point.ambient, point.ambient_temperature is not None
        if point.circuit is None:
            currents = point.currents(role)
            figures = currents.ripple_current, point.amplitude**2, currents.peak_current
            self.given = Ripple(*np.reshape(figures, (3, 1, 1)))
            self.mean = np.full((1, 1), abs(point.bias))
            self.shares = np.ones(1)
            leading = currents.leading
        else:
            self.mean, duty, self._linkage = (each[::_STRIDE, None] for each in point.circuit.moments)
            count = len(self.mean)
            self.shares = np.append(0.5, np.ones(count - 1)) / count if count > 1 else np.ones(1)
            typical = triangle(float(duty[count // 2, 0]))
            leading = AlternatingCurrent(role.load, rms=1.0, bias=0 * role.load, shape=typical)
        self.cycle = None if leading.shape is None else leading.shape.cycle
        orders, shares = leading.harmonics
        depths = np.outer(_DEPTHS, np.sqrt(orders))
        # Each joins the laws of low and of high frequency for a round wire.
        self._skin = (0.25 + (0.75**6 + (depths / 2) ** 6) ** (1 / 6)) @ shares
        self._proximity = np.pi * depths**4 / np.hypot(1, depths**3 / 4) @ shares

    def ripple(self, inductance: Array) -> Ripple:
        if self.point.circuit is None:
            return self.given
        swing = self._linkage / inductance
        if self.point.rectifier != "diode":
            return Ripple(swing, swing**2 / 12, self.mean + swing / 2)
        conduction = np.sqrt(np.minimum(2 * self.mean / swing, 1))
        swing = swing * conduction
        square = swing**2 * conduction * (1 / 3 - conduction / 4)
        return Ripple(swing, square, np.maximum(self.mean + swing / 2, swing))

    def eddy_factors(self, depths: Array) -> tuple[Array, Array]:
        """Of a wire of so many skin depths: R/R_dc, and σ times a metre's loss in a field of 1 A/m rms."""
        return np.interp(depths, _DEPTHS, self._skin), np.interp(depths, _DEPTHS, self._proximity)
