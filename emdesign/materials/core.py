"""The magnetic material of a core."""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Protocol

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import EPSILON0, ZERO_CELSIUS
from emdesign.errors import InputError
from emdesign.materials import core_loss
from emdesign.materials.dispersion import Term, susceptibility
from emdesign.materials.loops import FluxCycle
from emdesign.materials.loss_laws import LossLaw
from emdesign.materials.powder import PowderCurve
from emdesign.materials.saturation import SaturationCurve
from emdesign.materials.temperature import ROOM, Isotherm, TemperatureLaw, between_isotherms
from emdesign.units import show

# A core screens the electric field as metal does once |σ + jωε|/(ωε0) passes a few hundred at a coil's resonance.
_SCREENING_PERMITTIVITY, _TYPICAL_RESONANCE = 300.0, 1e7
_CLOSED = 0.01  # of the swing: by how much a period of the flux may end off its start
_NEAR = 5.0  # K: a table holds this far beyond its temperatures


class Magnetisation(Protocol):
    """An anhysteretic B–H curve whose slope at the origin is the core's static permeability."""

    def __hash__(self) -> int: ...

    @property
    def saturation_flux_density(self) -> float: ...

    @property
    def linear_limit(self) -> float:
        """The flux density up to which a linear model may stand for the curve."""

    def flux_density(self, field: Array) -> tuple[Array, Array]:
        """B and dB/d(μ0·H) at `field` = μ0·H ≥ 0."""

    def reluctivity(self, flux_density: Array) -> tuple[Array, Array]:
        """μ0·H/B and μ0·dH/dB at |B|."""


@dataclass(frozen=True)
class Core:
    """A core's material as a solid body: every figure includes `stacking_factor`, and holds at `temperature`.

    `core_from` makes one from a name or from data. `Core(mu_r=2000)` is an ideal one, which is linear.

    Attributes:
        mu_r: The relative permeability, μ′ − jμ″. Without `dispersion` it holds at every frequency. With it, it is the
            static value, and the terms give the shape of the susceptibility.
        name: For reports.
        temperature: In °C.
        spread: The permeability's relative tolerance, ±.
        valid_range: The frequencies, in hertz, between which the permeability is known.
        density: In kg/m³. This and the next are a ferrite's, unless given.
        thermal_conductivity: In W/(m·K).
    """

    mu_r: complex
    name: str = ""
    magnetisation: Magnetisation | None = None
    dispersion: tuple[Term, ...] = ()
    loss: LossLaw | None = None  # at large flux; without it μ″ is the whole loss
    conductivity: float = 0.0  # at direct current
    permittivity: float = 0.0  # relative, at the highest frequencies; `polarisation` adds to it. 0 is unknown
    polarisation: tuple[Term, ...] = ()
    bulk_currents: bool = True  # False where μ(f) holds for any size of core, as in tape, powder and NiZn ferrite
    sample_area: float = 0.0  # the section of the ring on which μ(f) was measured
    stacking_factor: float = 1.0
    temperature: float = ROOM
    warming: TemperatureLaw | None = None
    isotherms: tuple[Isotherm, ...] = ()  # of a user's table; they outrank `warming` below the Curie point
    spread: float = 0.0
    valid_range: tuple[float, float] = (0.0, math.inf)
    density: float = 4800.0
    thermal_conductivity: float = 3.5
    family: str = field(default="", repr=False, compare=False)
    maker: str = field(default="", repr=False, compare=False)
    source: str = field(default="", repr=False, compare=False)

    @property
    def curie_temperature(self) -> float:
        """In °C. Infinite where it is not known."""
        return self.warming.curie if self.warming else math.inf

    @property
    def is_past_curie(self) -> bool:
        return self.temperature >= self.curie_temperature

    @property
    def is_powder(self) -> bool:
        return isinstance(self.magnetisation, PowderCurve)

    @property
    def is_dielectric(self) -> bool:
        """Whether the electric field passes through it. Otherwise, or with no permittivity, it is a conductor."""
        conduction = self.conductivity / (2j * np.pi * _TYPICAL_RESONANCE * EPSILON0)
        whole = self.relative_permittivity(np.array(_TYPICAL_RESONANCE)) + conduction
        return bool(self.permittivity and abs(whole) < _SCREENING_PERMITTIVITY)

    def permeability(self, frequency: Array) -> Array:
        """The relative small-signal permeability, μ′ − jμ″, at each `frequency` in hertz."""
        if not self.dispersion:
            return np.full(np.shape(frequency), self.mu_r, complex)
        return np.asarray(1 + (self.mu_r - 1) / _static(self.dispersion) * susceptibility(self.dispersion, frequency))

    def relative_permittivity(self, frequency: Array) -> Array:
        """ε′ − jε″ at each `frequency` in hertz, without the conduction current."""
        relaxing = susceptibility(self.polarisation, frequency) if self.polarisation else np.zeros(np.shape(frequency))
        return np.asarray(self.permittivity + relaxing, complex)

    def admittivity(self, frequency: Array, area: float = math.inf) -> Array:
        """σ + jωε in S/m, of a core whose flux passes through `area`; zero where it is not known.

        A measured μ(f) holds its sample's eddy currents already. Their effect grows with area times admittivity, so
        only the share 1 − sample_area / area is left to add.
        """
        share = self.bulk_currents * max(0.0, 1 - self.sample_area / area)
        if not (share and (self.conductivity or self.permittivity or self.polarisation)):
            return np.zeros(np.shape(frequency), complex)
        displacement = 2j * np.pi * np.asarray(frequency) * EPSILON0 * self.relative_permittivity(frequency)
        return np.asarray(share * (self.conductivity + displacement))

    def loss_density(
        self, time: Array, flux_density: Array, temperature: float | None = None, bias: float = 0
    ) -> float:
        """The core loss under a periodic flux.

        Args:
            time: In seconds, at the corners of one period. Straight lines join them.
            flux_density: In tesla at those corners, without its mean. The last equals the first.
            temperature: In °C. By default the core's own, which is 25 unless it came from `at`.
            bias: The direct field, in A/m.

        Returns:
            The whole loss, in W/m³.
        """
        flux_density = np.asarray(flux_density, float)
        if not math.isfinite(bias):
            raise InputError(f"bias = {bias} is not a finite number of A/m.")
        if flux_density.ndim == 1 and len(flux_density) > 1:
            if np.ptp(flux_density) == 0:
                return 0.0
            if abs(flux_density[-1] - flux_density[0]) > _CLOSED * np.ptp(flux_density):
                raise InputError("flux_density must end where it begins. Add the first value again, a period later.")
        cycle = FluxCycle.through(time, flux_density)
        core = self if temperature is None else self.at(temperature)
        return float(core_loss.loss_density(core, 1 / np.ptp(time), np.ptp(flux_density) / 2, cycle, bias))

    def with_permeability(self, mu_r: complex, dispersion: tuple[Term, ...] = ()) -> "Core":
        """The same core with another μ(f), and a B–H curve that starts at it."""
        isotherms = self.isotherms if dispersion == self.dispersion else ()
        curve = _reshaped(self.magnetisation, mu_r.real)
        return replace(self, mu_r=mu_r, dispersion=dispersion, magnetisation=curve, isotherms=isotherms)

    def with_saturation(self, factor: float) -> "Core":
        """With `factor` times the saturation flux density."""
        return replace(self, magnetisation=_reshaped(self.magnetisation, self.mu_r.real, factor))

    def stacked(self, stacking_factor: float) -> "Core":
        """The solid body that stands for a core of which only the share `stacking_factor` is magnetic."""
        if (share := stacking_factor / self.stacking_factor) == 1:
            return self
        core = self.with_permeability(1 + share * (self.mu_r - 1), self.dispersion).with_saturation(share)
        return replace(core, stacking_factor=stacking_factor, density=share * self.density)

    def scaled(self, factor: float) -> "Core":
        """With `factor` times the permeability at every frequency, as in a tolerance study."""
        mu_r = self.mu_r * max(factor, 1 / self.mu_r.real)
        return self.with_permeability(mu_r, self.dispersion)

    def regraded(self, mu_r: complex, saturation: float = 1.0) -> "Core":
        """With another static permeability, and `saturation` times the saturation flux density.

        A higher permeability falls off sooner. χ times its corner frequency goes as Jₛ in a ferrite (Snoek's law),
        and is as fixed where eddy currents in a tape or in grains set the corner.
        """
        shift = saturation * abs(self.mu_r - 1) / abs(mu_r - 1) if 1 not in (mu_r, self.mu_r) else 1.0
        dispersion = tuple(Term(weight, shift * corner, *shape) for weight, corner, *shape in self.dispersion)
        curve = _reshaped(self.magnetisation, mu_r.real, saturation)
        return replace(self, mu_r=mu_r, dispersion=dispersion, magnetisation=curve)

    def at(self, temperature: float) -> "Core":
        """The same material at `temperature`, in °C, with that permeability, saturation and loss.

        Past its Curie point it is as air.
        """
        if not -ZERO_CELSIUS < temperature < math.inf:
            raise InputError(f"temperature = {temperature} is not a temperature in °C.")
        if temperature == self.temperature or not (self.warming or self.loss or self.isotherms):
            return self
        return _warmed(self, float(temperature))

    def with_isotherms(self, isotherms: tuple[Isotherm, ...]) -> "Core":
        """With μ(f) as measured at these temperatures. Of its former course, only the Curie point is kept."""
        terms = between_isotherms(isotherms, self.temperature)
        warming = self.warming and TemperatureLaw(self.warming.curie, self.warming.saturation_exponent)
        return replace(self.with_permeability(1 + _static(terms), terms), isotherms=isotherms, warming=warming)

    def caveats(self, frequency: float) -> list[str]:
        """What a user should know of this core's data, at its temperature and up to `frequency`."""
        found = []
        if self.is_past_curie:
            curie = f"{self.curie_temperature:g} °C"
            found.append(f"{self.name or 'The core'} is past its Curie point of {curie}, and no longer magnetic.")
        if self.dispersion and frequency > (highest := self.valid_range[1]):
            found.append(f"The core's permeability is known up to {show(highest, 'Hz')}, and extrapolated above.")
        if self.isotherms:
            coldest, hottest = self.isotherms[0].temperature, self.isotherms[-1].temperature
            if not coldest - _NEAR <= self.temperature <= hottest + _NEAR:
                nearest = min(max(self.temperature, coldest), hottest)
                found.append(f"The core's table ends at {nearest:g} °C, and that permeability stands for the part's.")
        return found


@lru_cache(maxsize=256)
def _warmed(core: Core, temperature: float) -> Core:
    growth = saturation = 1.0
    if law := core.warming:
        growth = law.susceptibility(temperature) / law.susceptibility(core.temperature)
        saturation = law.saturation(temperature) / law.saturation(core.temperature)
    if not core.isotherms:
        return replace(core.regraded(1 + growth * (core.mu_r - 1), saturation), temperature=temperature)
    terms = between_isotherms(core.isotherms, temperature)
    growth *= _static(terms) / _static(between_isotherms(core.isotherms, core.temperature))
    return replace(core.regraded(1 + growth * (core.mu_r - 1), saturation), dispersion=terms, temperature=temperature)


def _static(terms: tuple[Term, ...]) -> float:
    return sum(term.weight for term in terms)


def _reshaped(curve: Magnetisation | None, mu_r: float, saturation: float = 1.0) -> Magnetisation | None:
    if isinstance(curve, SaturationCurve | PowderCurve):
        return replace(curve, mu_r=mu_r, saturation_flux_density=saturation * curve.saturation_flux_density)
    return curve
