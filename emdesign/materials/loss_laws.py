"""A material's whole loss at large flux, as the energy that each hysteresis loop takes, in J/m³.

Every law gives a figure everywhere. Beyond its data, it errs towards more loss. Shapes: L loops, N points of a core.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.materials.loops import HysteresisLoops
from emdesign.materials.loss_network import (
    BIAS,
    LOG_AMPLITUDE,
    TEMPERATURE,
    loss_network,
    network_inputs,
    shape_features,
)

CHARTED_TEMPERATURES = 25.0, 120.0  # °C: the reach of the makers' loss charts
# These follow the worse of the measured ferrites. benchmarks/core_loss.py compares them with the measurements.
_BIAS_GAINS = (25.0, 90.0), (18.0, 6.0)  # At these °C, a ferrite's loss grows by 1 + gain·(B_dc/Jₛ)^1.5.
_RAYLEIGH_SLOPE, _RAYLEIGH_PERMEABILITY = 12.0, 3000.0  # tan δ grows by this per tesla; above this μr, in proportion
# A measured loss outranks the data sheet's μ″, whose chart has a floor, down to this share of it.
LEAST_SHARE = 0.4
# Of power ferrites: the amplitude in tesla at which a trend is read off a maker's terms, and the exponent of B̂.
_TYPICAL_FLUX, _TYPICAL_BETA = 0.05, 2.5


class Excitation(NamedTuple):
    """What a material sees. Flux densities are those of the magnetic material itself."""

    loops: HysteresisLoops
    frequency: float  # of the whole waveform
    temperature: float
    amplitude: Array  # (L, N), T
    bias: Array  # (L, N), A/m
    saturation_field: float  # Jₛ/(μ0·μr), in A/m
    permeability: Array  # (L, 1): |μr| at each loop's frequency
    small_signal: Array  # (L, 1): what μ″ takes from each loop, in J/m³ per T²

    def bias_factor(self, bias: Array | float) -> Array:
        """By how much a direct field raises a ferrite's loss at the same swing of flux."""
        field = np.abs(bias / self.saturation_field)
        cube = field * field * field  # On a ferrite's B–H curve, with its knee of 3, (B/Jₛ)³ = cube / (1 + cube).
        return 1 + np.interp(self.temperature, *_BIAS_GAINS) * np.sqrt(cube / (1 + cube))

    def sine_frequency(self, alpha: float) -> Array:
        """(L, 1)."""
        return self.frequency * self.loops.sine_frequency(alpha)[:, None]


class LossLaw(Protocol):
    @property
    def origin(self) -> str:
        """Where the figures come from, in a word."""

    @property
    def band(self) -> tuple[float, float]:
        """The frequencies that its data cover."""

    @property
    def lowest_flux(self) -> float:
        """Below this amplitude the loss hands over to that of μ″."""

    def energy(self, at: Excitation) -> Array:
        """(L, N). Where this is less than the loss of μ″, the law has judged that it may be."""


def growth_above(frequency: Array, highest: float, alpha: float) -> Array:
    """Of the loss per cycle beyond the `highest` frequency with data: as before, but at least as eddy currents'."""
    return np.maximum(frequency / highest, 1) ** max(alpha - 1, 1)


class Steinmetz(NamedTuple):
    """A sine's loss density k·f^α·B̂^β·(c0 − c1·T + c2·T²), in W/m³, Hz, T and °C, from `low` to `high` Hz."""

    k: float
    alpha: float
    beta: float
    low: float = 0.0
    high: float = math.inf
    c0: float = 1.0
    c1: float = 0.0
    c2: float = 0.0

    def as_table(self) -> dict[str, object]:
        """As `emdesign materials --json` lists it."""
        return dict(zip(self._fields[:5], self, strict=False)) | {"temperature_terms": self[5:]}

    def temperature_factor(self, celsius: float) -> float:
        """Beyond the charts the parabola counts only where it rises."""
        charted = min(max(celsius, CHARTED_TEMPERATURES[0]), CHARTED_TEMPERATURES[1])
        return max(self.c0 - self.c1 * t + self.c2 * t**2 for t in (celsius, charted))


@dataclass(frozen=True)
class SteinmetzLoss:
    """A maker's terms, for rising ranges of frequency. Other waveforms than the sine follow the iGSE.

    A cycle never takes less for being faster. So the largest of the ranges counts, each held per cycle above its own
    frequencies, which also bridges the steps between them. Below the first, the loss per cycle is held. Above the
    last it grows at least as eddy currents' does.
    """

    ranges: tuple[Steinmetz, ...]
    lowest_flux: float = 0.01  # Ferrites' charts end about here.
    ferrite: bool = False  # A direct field raises a ferrite's loss. A powder's gaps take that field.
    origin: ClassVar[str] = "Steinmetz"

    @property
    def band(self) -> tuple[float, float]:
        return self.ranges[0].low, self.ranges[-1].high

    def energy(self, at: Excitation) -> Array:
        energy = self.of_sines([at.sine_frequency(terms.alpha) for terms in self.ranges], at.amplitude, at.temperature)
        if self.ferrite:
            energy = energy * at.bias_factor(at.bias)
        return np.maximum(energy, at.small_signal * at.amplitude**2)

    def of_sines(self, frequencies: list[Array], amplitude: Array | float, temperature: float) -> Array:
        """With a frequency for each range."""
        low, high = self.band
        energy, log_amplitude = np.zeros(()), np.log(amplitude)
        for terms, frequency in zip(self.ranges, frequencies, strict=True):
            per_cycle = terms.k * np.clip(frequency, low, terms.high) ** (terms.alpha - 1)
            beyond = growth_above(frequency, high, self.ranges[-1].alpha)
            coefficient = per_cycle * beyond * terms.temperature_factor(temperature)
            energy = np.maximum(energy, coefficient * np.exp(terms.beta * log_amplitude))
        return energy


@dataclass(frozen=True)
class MicrometalsLoss:
    """Hysteresis and eddy currents: f/(a/B̂³ + b/B̂^2.3 + c/B̂^1.65) + d·f²·B̂², in W/m³, Hz and T."""

    a: float
    b: float
    c: float
    d: float
    band: tuple[float, float]
    lowest_flux: ClassVar[float] = 1e-3
    origin: ClassVar[str] = "Micrometals"

    def energy(self, at: Excitation) -> Array:
        return np.maximum(self.of_sine(at.sine_frequency(2), at.amplitude), at.small_signal * at.amplitude**2)

    def of_sine(self, frequency: Array, amplitude: Array) -> Array:
        hysteresis = 1 / (self.a / amplitude**3 + self.b / amplitude**2.3 + self.c / amplitude**1.65)
        return hysteresis + self.d * frequency * amplitude**2


@dataclass(frozen=True)
class MeasuredLoss:
    """The network fitted to a ferrite's measurements. From their edge on, the loss goes as the maker's `terms` do."""

    name: str
    terms: SteinmetzLoss
    origin: ClassVar[str] = "measured"

    @property
    def band(self) -> tuple[float, float]:
        network = loss_network(self.name)
        return self.terms.band[0], max(float(f"{math.exp(network.fastest):.1g}"), self.terms.band[1])

    @property
    def lowest_flux(self) -> float:
        return math.exp(loss_network(self.name).low[LOG_AMPLITUDE])

    def energy(self, at: Excitation) -> Array:
        network = loss_network(self.name)
        log_frequency, spread, dwell, asymmetry = shape_features(at.loops)[:, :, None]
        log_frequency = log_frequency + math.log(at.frequency)
        measured = network.nearest_frequency(log_frequency, spread + dwell)
        inputs = network_inputs((measured, spread, dwell, asymmetry), 1.0, at.amplitude, at.temperature, at.bias)
        energy = np.exp(network.log_energy(inputs.reshape(len(inputs), -1))).reshape(at.amplitude.shape)

        if at.amplitude.max() > (highest := math.exp(network.high[LOG_AMPLITUDE])):
            energy *= np.maximum(at.amplitude / highest, 1) ** _TYPICAL_BETA
        celsius = min(max(at.temperature, network.low[TEMPERATURE]), network.high[TEMPERATURE])
        if celsius != at.temperature or (measured != log_frequency).any():
            energy *= self._trend(np.exp(log_frequency), at.temperature) / self._trend(np.exp(measured), celsius)
        if inputs[BIAS].max() > network.high[BIAS]:
            energy *= np.maximum(at.bias_factor(at.bias) / at.bias_factor(network.high[BIAS]), 1)
        # Far above the measured frequencies, μ″ is the better guide again.
        share = np.clip(LEAST_SHARE * np.exp(log_frequency - measured), LEAST_SHARE, 1)
        return np.maximum(energy, share * at.small_signal * at.amplitude**2)

    def _trend(self, frequency: Array, temperature: float) -> Array:
        return self.terms.of_sines([frequency] * len(self.terms.ranges), _TYPICAL_FLUX, temperature)


@dataclass(frozen=True)
class BoundedLoss:
    """For a material with no data at large flux: μ″, and as much hysteresis as the worst ferrite with data has.

    Rayleigh's law: the loss tangent grows in proportion to the flux density.
    """

    band: ClassVar[tuple[float, float]] = (0.0, 0.0)
    lowest_flux: ClassVar[float] = 0.0
    origin: ClassVar[str] = "bounded"

    def energy(self, at: Excitation) -> Array:
        slope = _RAYLEIGH_SLOPE * np.maximum(at.permeability / _RAYLEIGH_PERMEABILITY, 1)
        tangent = slope * at.amplitude * at.bias_factor(at.bias)
        return (at.small_signal + np.pi * tangent / (MU0 * at.permeability)) * at.amplitude**2
