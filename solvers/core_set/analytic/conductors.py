"""A winding's eddy currents as the susceptibility of its bands, and each wire's own impedance.

Round wires take the polarisability that they have in a row. Rectangular ones are plates, as in Dowell's method: a field
H along a plate magnetises it by M, with M″ − γ²M = γ²H, γ² = jωμ0σ, and M = 0 at its faces.

Shapes: F frequencies, B polynomials of all bands, C columns.
"""

import math
from functools import cache

import numpy as np
from scipy.special import spherical_jn

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import CoreSet
from emdesign.geometries.wires import RectangularWire, RoundWire
from emdesign.solvers import row, wire
from emdesign.solvers.core_set.analytic.layout import ConductorBand, WindowLayout, polynomial_slices
from emdesign.solvers.wire import bessel_ratio

_ORDERS = 3  # of the wires' multipoles, as `row` takes them
_SINES = 256  # of a plate's own modes, which resolve its polynomials. The rest are summed as an integral.
_NOT_ZERO = 1e-30j  # added to y², so that direct current divides by no zero
_SMALL_RATIO = 1e-2  # below it, two terms of the series of arctan(x)/x − 1 are right to 5e-9 of their sum


class RoundConductors:
    """Round wire or litz.

    Args:
        conductor: The wire.
        coil: The core set that it is wound on.
        layout: That coil's window.
        frequency: (F,), in hertz.
    """

    def __init__(self, conductor: RoundWire, coil: CoreSet, layout: WindowLayout, frequency: Array) -> None:
        self.conductor, self.layout, self.frequency = conductor, layout, frequency
        _, self.pitch = coil.pitches
        self.gamma = wire.reflections(conductor, frequency, _ORDERS)

    def magnetisation(self, chosen: slice, strength: Array) -> Array:
        """(F, B, n): in the fields `strength` (B, n), at the `chosen` frequencies."""
        a = self.conductor.radius
        gamma = [each[chosen] for each in self.gamma]
        crowding = a / self.pitch
        twice_area = 2 * math.pi * a**2
        along = twice_area * row.polarisability(gamma, crowding, -1)
        across = twice_area * row.polarisability(gamma, crowding, 1)
        columns: list[Array] = []
        repeats: list[int] = []
        for band in self.layout.bands:
            cell = band.width * band.height / (band.wires * len(band.columns))
            if band.wires > 1:
                # Across a row, the wires' own field is in their polarisability, so the band's must be taken out.
                axial = along / cell
                radial = across / (cell - across)
            else:
                axial = radial = _alone(gamma, a, cell)
            columns += [axial, radial]
            repeats += [band.across * band.axial, band.across * band.radial]
        susceptibility = np.array(columns).T.repeat(repeats, axis=1)
        return susceptibility[..., None] * strength

    def own_impedance(self) -> tuple[Array, Array]:
        """(F, C) each: a turn's resistance, and the inductance by which it exceeds its share of an even band."""
        layout, a = self.layout, self.conductor.radius
        resistance, internal = wire.internal_impedance(self.conductor, self.frequency)
        crowding = a / self.pitch
        share = row.neighbours(layout.bands[0].wires)
        gradient = row.ZETA2 * share * crowding**2  # of the neighbours' field
        quadrupoles = row.quadrupole(self.gamma, crowding, share) * gradient**2
        # Wires against a sheet, and a sheet against a band that is 2a thick.
        of_wires = math.log(self.pitch / (2 * math.pi * a))
        of_sheet = 2 * math.pi * crowding / 3
        inductance = internal + MU0 / (2 * math.pi) * (of_wires + of_sheet + quadrupoles)
        resistance = resistance - 2 * math.pi * self.frequency * inductance.imag
        lengths = layout.perimeter(layout.centres)
        return resistance[:, None] * lengths, inductance.real[:, None] * lengths


def _alone(gamma: list[Array], radius: float, cell: float) -> Array:
    """Of a square cell with one wire, whose demagnetising factor is ½."""
    moment = 2 * math.pi * radius**2 * gamma[0]
    return moment / (cell - moment / 2)


class FlatConductors:
    """Flat wire or foil. The arguments are those of `RoundConductors`."""

    def __init__(self, conductor: RectangularWire, coil: CoreSet, layout: WindowLayout, frequency: Array) -> None:
        self.conductor, self.layout, self.frequency = conductor, layout, frequency
        self.gamma_squared = 2j * math.pi * MU0 * conductor.metal.conductivity * frequency

    def _fills(self, band: ConductorBand) -> tuple[float, float]:
        """The share of metal across the band, and along it."""
        across = len(band.columns) * self.conductor.width / band.width
        along = band.wires * self.conductor.height / band.height
        return across, along

    def magnetisation(self, chosen: slice, strength: Array) -> Array:
        """(F, B, n): in the fields `strength` (B, n), at the `chosen` frequencies."""
        gamma_squared = self.gamma_squared[chosen]
        width, height = self.conductor.width, self.conductor.height

        @cache
        def plate(fill: float, thickness: float, degrees: int) -> Array:
            y_squared = gamma_squared * (fill * thickness**2 / 4)
            return _plate(y_squared, degrees)

        degrees_along = 2 * max(band.radial for band in self.layout.bands)
        count = strength.shape[1]
        blocks = []
        for band, of_axial, of_radial in polynomial_slices(self.layout.bands):
            across, along = self._fills(band)
            axial = strength[of_axial].reshape(band.across, -1)
            radial = strength[of_radial].reshape(band.across, band.radial, count)
            # One plate that fills its band answers each polynomial with several. A stack of them answers locally.
            if len(band.columns) == 1:
                blocks.append(plate(along, width, band.across) @ axial)
            else:
                blocks.append(across * plate(along, width, 1) * axial)
            if band.wires == 1:
                odd = slice(1, 2 * band.radial, 2)
                susceptibility = plate(across, height, degrees_along)
                blocks.append(susceptibility[:, None, odd, odd] @ radial)
            else:
                blocks.append(along * plate(across, height, 1)[:, None] * radial)
        shape = len(gamma_squared), -1, count
        return np.concatenate([block.reshape(shape) for block in blocks], axis=1)

    def own_impedance(self) -> tuple[Array, Array]:
        """(F, C) each. A conductor's skin effect is here unless its band's polynomials follow it."""
        layout, conductor = self.layout, self.conductor
        # Direct current favours the inner side of a wide turn.
        width_over_diameter = np.pi * conductor.width / layout.perimeter(layout.centres)
        log_of_radii = 2 * np.arctanh(width_over_diameter)  # ln(outer / inner)
        lengths = 2 * np.pi * conductor.width / log_of_radii
        direct = lengths / (conductor.metal.conductivity * conductor.area)

        fills = np.zeros(len(lengths))
        for band in layout.bands:
            is_resolved = band.across > 1 and len(band.columns) == 1
            if not is_resolved:
                _, along = self._fills(band)
                fills[band.columns.start : band.columns.stop] = along
        # Z/R = y·coth y = 1 + y²/(3 + y²·ρ), with the half width y/γ. The band's field holds the y²/3.
        conductivity = conductor.metal.conductivity
        per_hertz = 0.5j * math.pi * MU0 * conductivity * conductor.width**2 * fills
        y_squared = self.frequency[:, None] * per_hertz
        skin = per_hertz * (bessel_ratio(0.5, y_squared) - 1 / 3)
        resistance = 1 + (y_squared / 3 + self.frequency[:, None] * skin).real
        return direct * resistance, direct * skin.imag / (2 * math.pi)


def _plate(y_squared: Array, degrees: int) -> Array:
    """(F, degrees, degrees): a plate's susceptibility in Legendre polynomials, with y = γ times half its thickness.

    Its mode sin(q·(ξ + 1)), q = nπ/2, has the susceptibility −y²/(y² + q²).
    For one polynomial that sums to tanh(y)/y − 1.
    """
    q, coefficients, rest = _sines(degrees)
    next_q = q[-1] + q[0] / 2
    ratio = np.sqrt(y_squared + _NOT_ZERO) / next_q
    # The series keeps a small imaginary part from being lost in rounding.
    series = ratio**4 / 5 - ratio**2 / 3
    closed_form = np.arctan(ratio) / ratio - 1
    of_rest = np.where(np.abs(ratio) < _SMALL_RATIO, series, closed_form)
    by_frequency = y_squared[:, None]
    of_modes = -by_frequency / (by_frequency + q**2)
    in_modes = coefficients * of_modes[:, None] @ coefficients.T
    return in_modes + of_rest[:, None, None] * rest


@cache
def _sines(degrees: int) -> tuple[Array, Array, Array]:
    """The modes' wave numbers, each polynomial's coefficients in them, and what they leave of the identity."""
    q = np.pi / 2 * np.arange(1, _SINES + 1)
    degree = np.arange(degrees)[:, None]
    norms = np.sqrt(2 * (2 * degree + 1))
    phase = q + degree * np.pi / 2
    coefficients = norms * spherical_jn(degree, q) * np.sin(phase)
    rest = np.eye(degrees) - coefficients @ coefficients.T
    return q, coefficients, rest
