"""A long round wire, solid or litz, in closed form: its own impedance, and its eddy currents in an outside field.

With x² = jωμ0σa², the field inside a solid wire of radius a goes as the modified Bessel functions I_m(x·r/a).
Every `frequency` is in hertz. It may be a number or an array of any shape, and may hold 0.
"""

import math

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries.wires import RoundWire

# Times (m + 1)⁴, this is added to x² so that I_m cannot underflow. One step of the recurrence then hides the shift.
_SHIFT = 1e-8 + 0j


def skin_depth(frequency: Array, conductivity: float) -> Array:
    """δ = 1 / √(π f μ0 σ), which is infinite at 0 Hz. The `conductivity` σ is in S/m."""
    with np.errstate(divide="ignore"):
        return 1 / np.sqrt(np.pi * MU0 * conductivity * np.asarray(frequency))


def bessel_ratio(order: float | Array, x_squared: Array) -> Array:
    """I_{m+1}(x) / (x·I_m(x)), which is 1 / (2m + 2) at x = 0.

    Args:
        order: m, up to 150.
        x_squared: Complex. It broadcasts against the order.
    """
    from scipy.special import ive  # which a field model of solid wire never needs

    following = order + 1.0
    x = (x_squared + _SHIFT * following**4) ** 0.5
    next_ratio = ive(following + 1, x) / (x * ive(following, x))
    if isinstance(x, complex):
        next_ratio = complex(next_ratio)  # Python's own numbers are several times as fast as NumPy's
    return 1 / (2 * following + x_squared * next_ratio)


def dc_resistance(wire: RoundWire) -> float:
    """Of a metre of the `wire`."""
    return 1 / (wire.metal.conductivity * wire.metal_area)


def internal_impedance(wire: RoundWire, frequency: Array) -> tuple[Array, Array]:
    """Resistance and internal inductance per length, of the `wire` alone in space.

    Solid: Z = R_dc·x·I_0(x) / 2I_1(x). In litz every strand carries the same current, so Z is that of the strands in
    parallel, each in its own cell, plus jω·μ0·μ/8π for the bundle's own field in its homogenised permeability μ.
    """
    # Complex, and in units of μ0/2π.
    inductance = bessel_ratio(1, _x_squared(wire, frequency))
    if wire.strands > 1:
        # The field round a strand, less that of the same current spread over its cell.
        in_cell = (wire.fill - math.log(wire.fill)) / 2 - 3 / 4
        of_strands = (inductance + in_cell) / wire.strands
        inductance = of_strands + bundle_permeability(wire, frequency) / 4
    resistance = dc_resistance(wire) - MU0 * frequency * inductance.imag
    return resistance, MU0 / (2 * math.pi) * inductance.real


def reflection(wire: RoundWire, frequency: Array, order: int | Array = 1) -> Array:
    """Γ_m: in an outside potential A = (r/a)^m·cos mφ, the eddy currents add Γ_m·(a/r)^m·cos mφ.

    Solid: Γ_m = −I_{m+1}(x) / I_{m−1}(x), from 0 at direct current to −1 for a wire that the field cannot enter.
    A litz bundle reflects every order alike, with (μ − 1) / (μ + 1) = fill·Γ_1 of a strand.

    Args:
        wire: Solid or litz.
        frequency: In hertz.
        order: m ≥ 1. It broadcasts against the frequency.
    """
    x_squared = _x_squared(wire, frequency)
    if wire.strands > 1:
        order = 0 * order + 1  # keeps its shape
    eddy = x_squared * bessel_ratio(order, x_squared)
    return -wire.fill * eddy / (2 * order + eddy)


def reflections(wire: RoundWire, frequency: Array, orders: int) -> list[Array]:
    """`reflection` from Γ_1 to Γ_`orders`, for the price of one: the Bessel ratios follow down from the highest."""
    if wire.strands > 1:
        return [reflection(wire, frequency)] * orders
    x_squared = _x_squared(wire, frequency)
    ratio = bessel_ratio(orders, x_squared)
    falling = []
    for order in range(orders, 0, -1):
        eddy = x_squared * ratio
        ratio = 1 / (2 * order + eddy)
        falling.append(-eddy * ratio)
    return falling[::-1]


def polarisability(wire: RoundWire, frequency: Array) -> Array:
    """α = 2πa²·Γ_1 in m²: the magnetic moment per length in a uniform field of 1 A/m across the `wire`.

    Where an ampere makes the field H at the wire, the impedance gains jω·μ0·α·H² per length: the proximity effect.
    """
    return 2 * wire.area * reflection(wire, frequency)


def bundle_permeability(wire: RoundWire, frequency: Array) -> Array:
    """The relative μ′ − jμ″ of a litz `wire` as a uniform medium without eddy currents (Maxwell Garnett)."""
    dipoles = reflection(wire, frequency)
    return (1 + dipoles) / (1 - dipoles)


def _x_squared(wire: RoundWire, frequency: Array) -> Array:
    radius = wire.strand_radius or wire.radius
    return 2j * math.pi * MU0 * wire.metal.conductivity * radius**2 * frequency
