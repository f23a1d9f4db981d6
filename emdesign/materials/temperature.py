"""How a core's permeability and saturation follow its temperature, in °C."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from emdesign.materials.dispersion import Term
from emdesign.numerics import hat_functions

ROOM = 25.0  # Data sheets' figures hold here.
FERRITE_SATURATION_EXPONENT = 0.5  # for want of a figure when hot: about the steepest of the MnZn ferrites
_COLLAPSE = 2.0  # K below the Curie point, over which the permeability falls away. Makers' curves take about this.
# What is left above the Curie point, as a share. It is not zero, so that a core can be cooled again.
_LEAST_SUSCEPTIBILITY, _LEAST_SATURATION = 1e-8, 1e-3


@dataclass(frozen=True)
class TemperatureLaw:
    """Shares of the values at 25 °C. The susceptibility's are `factors` at `temperatures`, held beyond them."""

    curie: float
    saturation_exponent: float = 0.0
    temperatures: tuple[float, ...] = (ROOM,)
    factors: tuple[float, ...] = (1.0,)

    def susceptibility(self, temperature: float) -> float:
        remaining = min(max((self.curie - temperature) / _COLLAPSE, _LEAST_SUSCEPTIBILITY), 1)
        return remaining * float(np.interp(temperature, self.temperatures, self.factors))

    def saturation(self, temperature: float) -> float:
        """Jₛ ∝ (T_Curie − T)ⁿ, the law of a magnet's approach to its Curie point."""
        if temperature >= self.curie:
            return _LEAST_SATURATION
        return max(((self.curie - temperature) / (self.curie - ROOM)) ** self.saturation_exponent, _LEAST_SATURATION)


class Isotherm(NamedTuple):
    """μ(f) as measured at one temperature. The terms' weights add up to the static susceptibility."""

    temperature: float
    terms: tuple[Term, ...]


def between_isotherms(isotherms: tuple[Isotherm, ...], temperature: float) -> tuple[Term, ...]:
    """The weighted mean of the two nearest, which is as causal and passive as they are. Beyond them the last holds."""
    measured = [isotherm.temperature for isotherm in isotherms]
    shares = hat_functions(measured, temperature).tolist()
    return tuple(
        term._replace(weight=share * term.weight)
        for isotherm, share in zip(isotherms, shares, strict=True)
        for term in isotherm.terms
        if share
    )
