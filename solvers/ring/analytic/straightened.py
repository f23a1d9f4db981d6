"""A choke's ring as a straight, round rod under waves of current, of wavenumber k = m / R for the harmonic m.

A sheet current cos ks at radius a round a rod of radius b links the flux μ0·Λ(k), with

    Λ = Λ_air + 2πa²·K_1(ka)²·ρ,    ρ = (μ − 1)·I_0·I_1 / (μ·I_1·K_0 + I_0·K_1) at kb.

The rod has the section's conformal radius, which sets the flux that leaks through the air, and its susceptibility is
scaled to the section's area. Short waves see only a flat row of wires and its image in the core. That part is summed
wire by wire in `cuts`, so the harmonics carry only the difference, and a few are enough (Kummer's transformation).

The Bessel functions are SciPy's scaled ones, so ρ lacks its factor exp(2kb), and exp(−k·(a − b)) stands on its own.
Shapes: F permeabilities, M harmonics from m = 1, T turns, W patterns of current in them. Every `mu` is (F, 1).
"""

import math

import numpy as np
from scipy.special import digamma, i0e, i1e, k0e, k1e

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import Choke
from emdesign.solvers.core_eddy import image_strength
from emdesign.solvers.ring.analytic.cuts import RowCuts

ORDERS = np.arange(1.0, 33.0)
# A thin ring's potential, Q_{m−1/2}, is a straight line's K_0 at this multiple of the wavenumber.
_CURVED = np.exp(digamma(ORDERS + 0.5)) / ORDERS

# The conformal radius over half the perimeter: a strip's is 1/4 of its width, and a square's 0.5902 of its side.
_OF_STRIP, _OF_SQUARE = 0.25, 0.2951
_SQUARENESS_POWER = 0.7  # of the interpolation between the two


def _conformal_radius(width: float, height: float) -> float:
    """Of the circle that has the rectangle's field far away."""
    half_perimeter = width + height
    squareness = 4 * width * height / half_perimeter**2
    return half_perimeter * (_OF_STRIP + (_OF_SQUARE - _OF_STRIP) * squareness**_SQUARENESS_POWER)


class StraightenedRing:
    """A `choke` under the patterns of current `loads` (T, W). Layers act on the harmonics at their mean offset."""

    def __init__(self, choke: Choke, loads: Array) -> None:
        self.choke = choke
        self.loads = loads
        self.cuts = RowCuts(choke)
        self.totals = loads.sum(axis=0)
        self.phases = np.exp(1j * ORDERS[:, None] * choke.azimuths)
        self.spectrum = self.phases.dot(loads)  # (M, W)

        section = choke.section
        offset = self.cuts.offset
        self.radius = (section.inner + section.outer) / 2
        self.turn_length = 2 * (section.width + section.height + math.pi * offset)
        # The area that carries the circulating flux, if the field were that at the mean radius all over.
        self._flux_area = self.radius * section.height * math.log(section.outer / section.inner)
        self._turn_area = choke.core_area + offset * (self.turn_length - math.pi * offset)

        b = _conformal_radius(section.width, section.height)
        a = b + offset
        k = ORDERS / self.radius
        self._fill = self._flux_area / (math.pi * b**2)
        self._ka = ka = k * a
        self._kb = kb = k * b
        self._decay = np.exp(-offset * k)
        self._i0_b = i0e(kb)
        self._i1_b = i1e(kb)
        self._k1_a = k1e(ka)
        curved_k0_b = k0e(kb * _CURVED) * np.exp(kb * (1 - _CURVED))
        self._i1_k0 = self._i1_b * curved_k0_b
        self._i0_k1 = self._i0_b * k1e(kb)

        # The parts of Λ. Short waves see the turn's perimeter, and long ones its area.
        self._of_row = self.turn_length / (2 * k)
        self._of_image = self._of_row * self._decay**2
        self._of_air = self._turn_area / np.hypot(1, self._turn_area / self._of_row)
        longer_than_circle = self.turn_length / (2 * math.pi * a) - 1
        perimeter_factor = 1 + longer_than_circle * kb / (1 + kb)
        self._per_reflection = 2 * math.pi * a**2 * perimeter_factor * (self._k1_a * self._decay) ** 2

    def air_inductance(self) -> Array:
        """(W, W), without the wire's internal inductance."""
        section = self.choke.section
        offset = self.cuts.offset
        mean_inverse_radius = math.log((section.outer + offset) / (section.inner - offset)) / (
            section.width + 2 * offset
        )
        circulating = self._turn_area * self.radius * mean_inverse_radius
        harmonics = self._sum(circulating, self._of_air - self._of_row)
        return harmonics + self._on_patterns(self.cuts.direct_inductance())

    def core_inductance(self, mu: Array) -> Array:
        """(F, W, W), complex: what the core adds."""
        image = image_strength(mu)
        circulating = (mu[..., None] - 1) * self._flux_area
        waves = self._per_reflection * self._reflection(mu) - image * self._of_image
        of_images = image[..., None] * self._on_patterns(self.cuts.image_inductance())
        return self._sum(circulating, waves) + of_images

    def flux_density(self, mu: Array, waves: Array) -> Array:
        """(F, S, W), the mean over sections at the azimuths θ of `waves` (S, M) = exp(−jmθ)."""
        of_sheet = 2 * self._ka * self._k1_a * self._decay
        section_mean = 2 * self._i1_b / self._kb
        amplitudes = of_sheet * section_mean / self._kb / self._denominator(mu)
        shapes = (waves[:, :, None] * self.spectrum).real
        current = self.totals + np.tensordot(amplitudes, shapes, axes=(-1, 1))
        permeance = MU0 * self._flux_area / (2 * math.pi * self.radius) * mu[..., None]
        return permeance / self.choke.core_area * current

    def outer_flux(self, mu: Array) -> Array:
        """(F, M): the flux over μ0, along the ring's surface, whose charges make the outer field of a wave."""
        # A section's outer side is longer and holds more of the core's charge, which lengthens the lever.
        lever = 1 + (self.choke.section.width / self.radius) ** 2 / 8
        linked = self._per_reflection * self._reflection(mu)
        return self._turn_area + lever * linked / (self._ka * self._k1_a * i0e(self._ka))

    def wire_fields(self, mu: float) -> tuple[Array, Array]:
        """H (3, T, W) across the rows of wires and along them, in each of the `cuts`, for one real `mu`."""
        image = image_strength(mu)
        reflection = self._reflection(mu)
        # Each harmonic's field, less that of the flat rows.
        linked = self._of_air + self._per_reflection * reflection - image * self._of_image
        across = linked / self._of_row - 1
        squared_decay = self._decay**2
        inside = i0e(self._ka) - k0e(self._ka) * squared_decay * reflection
        along = 2 * self._ka * self._k1_a * inside - 1 + image * squared_decay

        at_turns = self.phases.T / (2 * math.pi)
        amplitudes = self.spectrum.conj()
        across = (at_turns * across).dot(amplitudes).imag
        along = (at_turns * along).dot(amplitudes).real + self.totals / (4 * math.pi)
        rows_across, rows_along = self.cuts.fields(image)
        return rows_across @ self.loads + across / self.radius, rows_along @ self.loads + along / self.cuts.radius

    def _denominator(self, mu: Array | float) -> Array:
        rod_permeability = 1 + (mu - 1) * self._fill
        return rod_permeability * self._i1_k0 + self._i0_k1

    def _reflection(self, mu: Array | float) -> Array:
        """ρ."""
        susceptibility = (mu - 1) * self._fill
        return susceptibility * self._i0_b * self._i1_b / self._denominator(mu)

    def _on_patterns(self, turn_matrix: Array) -> Array:
        return self.loads.T.dot(turn_matrix).dot(self.loads)

    def _sum(self, circulating: Array | float, waves: Array) -> Array:
        """μ0/2πR · (Λ_0 + 2 Σ Λ_m cos mθ), over all pairs of turns."""
        parts = self.spectrum.T.copy().view(float)  # (W, 2M): of cos mθ and sin mθ in turn
        weighted = 2 * waves.repeat(2, axis=-1)[..., None, :] * parts
        total = weighted.reshape(-1, parts.shape[1]).dot(parts.T).reshape(*weighted.shape[:-1], -1)
        total += circulating * (self.totals[:, None] * self.totals)
        return MU0 / (2 * math.pi * self.radius) * total
