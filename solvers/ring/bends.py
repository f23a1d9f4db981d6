"""What the bends of a turn change in the impedance of solid round wire, to second order in a / d.

a is the wire's radius and d the bend's. With x pointing out of the bend, √(d + x) times the current density obeys the
equation of a straight wire, in which the driving field Z·I goes as 1 − x/2d + 3x²/8d². Z is the internal impedance.
The slope drives the same eddy currents as a field across the wire does, so that the mean field H acts as

    H − I/16πd + Z·I / (2d·jωμ0),

and the square term adds −3/4 · Z·⟨x²⟩/d², with ⟨x²⟩ weighted by the current. Current crowds to the inside of a bend,
where its way is shorter, and so a sharp bend loses *less* than a straight wire. With h = 2πa·H/I and ε = a/d, its
resistance goes to 1 + 2·(h − 3ε/8)² − ε²/2 of that wire's at high frequency.
"""

import math

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries.wires import RoundWire
from emdesign.solvers import wire

FIELD_SHIFT = -1 / (16 * math.pi)  # of the field, for an ampere and a curvature of 1/m


def slope_field(conductor: RoundWire, frequency: Array) -> Array:
    """(F,): Z / (2·jωμ0), the field that stands for the slope, for an ampere and a curvature of 1/m."""
    resistance, inductance = wire.internal_impedance(conductor, frequency)
    return (inductance + resistance / (2j * np.pi * frequency)) / (2 * MU0)


def own_inductance(conductor: RoundWire, frequency: Array) -> Array:
    """(F,), complex henries per metre for a curvature of 1/m: the terms that hold no field across the wire.

    The resistance at direct current is left that of the centre line. A wire that is bent is stretched on the outside
    and upset on the inside, which undoes what the shorter way gains there.
    """
    j_omega, a_squared = 2j * np.pi * frequency, conductor.radius**2
    slope = slope_field(conductor, frequency)
    gamma_a_squared = j_omega * MU0 * conductor.metal.conductivity * a_squared
    mean_square = a_squared * (1 / 2 - wire.bessel_ratio(1, gamma_a_squared))  # ⟨x²⟩
    of_eddies = MU0 * wire.polarisability(conductor, frequency) * slope**2
    of_square_term = -3 / 2 * MU0 * slope * mean_square
    at_direct_current = -a_squared / 4 * wire.dc_resistance(conductor)
    return of_eddies + of_square_term - at_direct_current / j_omega
