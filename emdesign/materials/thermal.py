"""How materials conduct heat, and how a part's surface sheds it. Temperatures are in °C, and air is at sea level."""

import math
from dataclasses import dataclass

from emdesign.arrays import Array
from emdesign.constants import ZERO_CELSIUS
from emdesign.materials.conductor import Conductor

# Conductivities in W/(m·K), from makers' data sheets as OpenMagnetics collects them.
ENAMEL = 0.22  # polyester-imide, the poorer of the usual enamels
PLASTIC = 0.23  # PBT with 20 % glass, the poorest of the usual bobbins' materials
EMISSIVITY = 0.9  # of enamel, plastics and ferrite

_STEFAN_BOLTZMANN = 5.670374419e-8
_GRAVITY = 9.81
_PRANDTL = 0.71
_LORENZ = 2.33e-8  # W·Ω/K². It gives copper its tabulated 396 W/(m·K) at 20 °C, and aluminium 241.
_STILL_NUSSELT = 3.45  # of conduction into air at rest, which is nearly the same for every compact shape
_BALANCED = 1e-9  # of the rise
_MOST_STEPS = 100


def air_conductivity(temperature: float) -> float:
    """A power law through Incropera's table."""
    return 0.0263 * ((temperature + ZERO_CELSIUS) / 300) ** 0.86


def _air_viscosity(temperature: float) -> float:
    """Kinematic, from the same table."""
    return 15.89e-6 * ((temperature + ZERO_CELSIUS) / 300) ** 1.77


def metal_conductivity(metal: Conductor) -> float:
    """Wiedemann and Franz's law, k = L·σ·T. It is taken at 20 °C, since it hardly changes with temperature."""
    return _LORENZ * metal.at(20.0).conductivity * (20 + ZERO_CELSIUS)


@dataclass(frozen=True)
class Surroundings:
    """Air that moves at `air_speed` m/s, and perhaps a plate, `mounting_resistance` K/W from the part's lowest face."""

    air: float
    air_speed: float = 0.0
    plate: float = 0.0
    mounting_resistance: float = math.inf

    def coefficient(self, surface: float, area: float) -> float:
        """In W/(m²·K), of convection and radiation, for a convex body of this `area` with an even `surface`.

        With Nu, Ra and Re on the root of the area, and air at the film temperature:
        Yovanovich's Nu = 3.45 + 0.67·Ra^¼ / (1 + (0.5/Pr)^(9/16))^(4/9) for compact bodies in any orientation, and
        Whitaker's Nu_D = 2 + (0.4·Re_D^½ + 0.06·Re_D^⅔)·Pr^0.4 for the sphere of that area.
        What the two flows add to conduction is combined as cubes, by Churchill's rule.
        """
        film, length = (surface + self.air) / 2, area**0.5
        viscosity = _air_viscosity(film)
        rayleigh = _GRAVITY * abs(surface - self.air) / (film + ZERO_CELSIUS) * length**3 * _PRANDTL / viscosity**2
        free = 0.67 * rayleigh**0.25 / (1 + (0.5 / _PRANDTL) ** (9 / 16)) ** (4 / 9)
        diameter = length / math.sqrt(math.pi)
        reynolds = self.air_speed * diameter / viscosity
        forced = (0.4 * reynolds**0.5 + 0.06 * reynolds ** (2 / 3)) * _PRANDTL**0.4 * length / diameter
        nusselt = _STILL_NUSSELT + (free**3 + forced**3) ** (1 / 3)
        hot, cold = surface + ZERO_CELSIUS, self.air + ZERO_CELSIUS
        radiation = EMISSIVITY * _STEFAN_BOLTZMANN * (hot + cold) * (hot**2 + cold**2)
        return nusselt * air_conductivity(film) / length + radiation

    def still_air(self, temperature: float, widths: Array) -> Array:
        """The conductivity of gaps of these `widths`, with the radiation between parallel walls, 4σT³ / (2/ε − 1)."""
        radiation = 4 * _STEFAN_BOLTZMANN * (temperature + ZERO_CELSIUS) ** 3 / (2 / EMISSIVITY - 1)
        return air_conductivity(temperature) + radiation * widths

    def even_temperature(self, loss: float, area: float) -> float:
        """Of a convex body that sheds `loss` watts, and is equally warm throughout."""
        to_plate = 1 / self.mounting_resistance
        supplied = loss + to_plate * (self.plate - self.air)

        def balancing(rise: float) -> float:
            return supplied / (area * self.coefficient(self.air + rise, area) + to_plate)

        # The conductance goes as a power of the rise between 0 and 3, so the secant method in logarithms converges.
        rise, exponent = balancing(0.0), 3.0
        miss = math.log(balancing(rise) / rise) if rise else 0.0
        for _ in range(_MOST_STEPS):
            if abs(miss) < _BALANCED:
                break
            step = miss / (1 + exponent)
            rise *= math.exp(step)
            before, miss = miss, math.log(balancing(rise) / rise)
            exponent = (before - miss) / step - 1
        return self.air + rise
