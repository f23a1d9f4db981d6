"""What fills each body, at the frequencies of a solve."""

import math
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import Assembly, Region, Winding
from emdesign.geometries.assembly import Material
from emdesign.geometries.wires import RoundWire, TurnBlock
from emdesign.materials import Conductor, Core
from emdesign.solvers import wire
from emdesign.solvers.ngsolve.grades import Skin

_UNNOTICED = 1e-4  # |γ·d|² of a core of the diameter d, below which its currents change its μ by under 1e-5


@dataclass(frozen=True)
class Medium:
    """Arrays are (F,). A winding is either a conductor, or a bundle of strands that all carry the same current."""

    permeability: Array  # relative
    admittivity: Array | None = None  # σ + jωε, if currents are free to flow in it
    strands: tuple[Array, Array] | None = None  # their own resistance and inductance, for each metre of the bundle

    @classmethod
    def air(cls, frequency: Array) -> "Medium":
        return cls(np.ones(len(frequency)))

    def skin(self, frequency: Array) -> Skin:
        """For a wave that is hardly damped, √2 / |γ| stands for the skin depth."""
        if self.admittivity is None:
            return Skin()
        squares = abs(math.tau * frequency * MU0 * self.permeability * self.admittivity)
        depths = np.sqrt(2 / squares[squares > 0])
        return Skin(float(depths.min()), float(depths.max())) if len(depths) else Skin()


def media_of(assembly: Assembly, frequency: Array, even_currents: bool = False) -> list[Medium]:
    """Of the regions and then the windings. With `even_currents`, a round wire is a bundle of one strand."""
    of_regions = [_of_region(region, frequency) for region in assembly.regions]
    return of_regions + [_of_winding(winding, frequency, even_currents) for winding in assembly.windings]


def _of_region(region: Region[Material], frequency: Array) -> Medium:
    material, ones = region.material, np.ones(len(frequency))
    if isinstance(material, Conductor):
        return Medium(ones, material.conductivity * ones)
    if not isinstance(material, Core):
        return Medium.air(frequency)
    permeability = material.permeability(frequency)
    admittivity = material.admittivity(frequency, region.flux_area)
    gamma_squared = math.tau * frequency * MU0 * permeability * admittivity
    diameter = 2 * region.solid.extent.outer
    is_noticed = abs(gamma_squared).max() * diameter**2 > _UNNOTICED
    return Medium(permeability, admittivity if is_noticed else None)


def _of_winding(winding: Winding, frequency: Array, even_currents: bool) -> Medium:
    conductor, ones = winding.conductor, np.ones(len(frequency))
    bundle = conductor.as_litz if isinstance(conductor, TurnBlock) else conductor
    if not (isinstance(bundle, RoundWire) and (bundle.strands > 1 or even_currents)):
        return Medium(ones, conductor.metal.conductivity * ones)
    permeability = wire.bundle_permeability(bundle, frequency)
    resistance, inductance = wire.internal_impedance(bundle, frequency)
    # The bundle's own field, μ0·μ/8π for each metre, is part of what the elements solve.
    of_field = MU0 * permeability / (8 * math.pi)
    resistance = resistance + math.tau * frequency * of_field.imag
    inductance = inductance - of_field.real
    squared_turns = conductor.passes**2
    return Medium(permeability, strands=(squared_turns * resistance, squared_turns * inductance))
