"""A user's table of core loss under sines, and the law fitted to it."""

import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import ClassVar

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.materials.loss_laws import LEAST_SHARE, Excitation, growth_above
from emdesign.numerics import hat_functions, nonnegative_fit
from emdesign.tables import Table, read_table

_ALPHAS, _BETAS = np.arange(1, 3.01, 0.125), np.arange(1.5, 4.01, 0.125)
_MOST_TEMPERATURES, _MOST_ROWS = 8, 2000  # that are fitted
_WORST_MEDIAN = 0.2  # relative error: more than reading a chart explains
_ALTERNATIONS = 30  # between the two factors of a separable fit
_PEAK_TO_PEAK = r"pk[\W_]?pk|peak[\W_]?(to[\W_]?)?peak|(?<![a-z])b?p[\W_]?p(?![a-z])|δ|delta|swing"
_OTHER_CONDITIONS = r"bias|h_?dc|b_?dc|duty|wave|material"
_RISE_BEYOND = 0.015  # per kelvin outside the table: N87's loss triples over 75 K, and few ferrites' change faster.


@dataclass(frozen=True)
class TabulatedLoss:
    """Σ k·f^α·B̂^β with k ≥ 0, so it rises with both. Each k is linear between its values at the `temperatures`."""

    exponents: tuple[tuple[float, float], ...]  # α and β
    coefficients: tuple[tuple[float, ...], ...]  # for each pair of exponents, k at each temperature
    temperatures: tuple[float, ...]  # none, if the table states none
    band: tuple[float, float]
    lowest_flux: float
    ferrite: bool = False
    origin: ClassVar[str] = "table"

    def energy(self, at: Excitation) -> Array:
        temperatures, (low, high) = self.temperatures or (at.temperature,), self.band
        energy = np.zeros(at.amplitude.shape)
        for (alpha, beta), values in zip(self.exponents, self.coefficients, strict=True):
            frequency = at.sine_frequency(alpha)
            # As with a maker's terms: held per cycle below the table, and growing as eddy currents' loss above it.
            per_cycle = np.clip(frequency, low, high) ** (alpha - 1) * growth_above(frequency, high, alpha)
            energy += np.interp(at.temperature, temperatures, values) * per_cycle * at.amplitude**beta
        beyond = max(temperatures[0] - at.temperature, at.temperature - temperatures[-1], 0)
        energy *= np.exp(_RISE_BEYOND * beyond)
        if self.ferrite:
            energy *= at.bias_factor(at.bias)
        return np.maximum(energy, LEAST_SHARE * at.small_signal * at.amplitude**2)


def tabulated_loss(path: Path) -> TabulatedLoss:
    """Non-negative least squares picks a few powers from a grid, so there is no starting guess."""
    frequency, amplitude, celsius, loss = _columns(read_table(path))
    warmth = np.zeros(len(loss)) if celsius is None else celsius
    knots = np.unique(warmth)
    if len(knots) > _MOST_TEMPERATURES:
        knots = np.quantile(knots, np.linspace(0, 1, _MOST_TEMPERATURES))
    rows = np.random.default_rng(0).permutation(len(loss))[:_MOST_ROWS]
    exponents = np.array(list(product(_ALPHAS, _BETAS)))
    alphas, betas = exponents.T
    # Each row is divided by its loss, so that relative errors count.
    powers = frequency[rows, None] ** alphas * amplitude[rows, None] ** betas / loss[rows, None]
    hats = hat_functions(knots, warmth[rows]).T
    at_knots = [rows[warmth[rows] == knot] for knot in knots]
    if all(_fixes_exponents(frequency[each], amplitude[each]) for each in at_knots):
        terms = (powers[:, :, None] * hats[:, None, :]).reshape(len(rows), -1)
        weights = _nearest_ones(terms).reshape(len(exponents), len(knots))
    else:
        weights = _separable(powers, hats)
    fitted = np.sum(powers @ weights * hats, axis=1)
    if (error := np.median(np.abs(fitted - 1))) > _WORST_MEDIAN:
        raise InputError(
            f"{path}: no loss that rises with frequency and flux density comes within {error:.0%} of this table. "
            "Does it hold one material, under sines and without bias?"
        )
    used = weights.any(axis=1)
    return TabulatedLoss(
        exponents=tuple(map(tuple, exponents[used].tolist())),
        coefficients=tuple(map(tuple, weights[used].tolist())),
        temperatures=() if celsius is None else tuple(knots.tolist()),
        band=(float(frequency.min()), float(frequency.max())),
        lowest_flux=float(amplitude.min()),
    )


def _nearest_ones(terms: Array) -> Array:
    """The weights, none negative, with which each row's terms add up most nearly to 1."""
    return nonnegative_fit(terms, np.ones(len(terms)))


def _separable(powers: Array, hats: Array) -> Array:
    """One law of f and B times one curve over temperature, as a data sheet's charts give them, fitted in turn."""
    factors = np.ones(hats.shape[1])
    for _ in range(_ALTERNATIONS):
        weights = _nearest_ones(powers * (hats @ factors)[:, None])
        factors = _nearest_ones(hats * (powers @ weights)[:, None])
    return np.outer(weights, factors)


def _fixes_exponents(frequency: Array, amplitude: Array) -> bool:
    """Whether the two vary, and independently."""
    logarithms = np.log([frequency, amplitude]).T
    return len(frequency) > 2 and np.linalg.matrix_rank(logarithms - logarithms.mean(axis=0), tol=0.05) == 2


def _columns(table: Table) -> tuple[Array, Array, Array | None, Array]:
    """Frequency, amplitude, temperature if there is any, and loss density."""
    for column, name in enumerate(table.names):
        if re.search(_OTHER_CONDITIONS, name) and len(set(table.text(column))) > 1:
            heading = table.header[column]
            raise InputError(f"{table.path}: the rows differ in {heading}. Keep one material's unbiased sines.")
    frequency = table.numbers(table.measuring("Hz", "frequency (kHz)"), "Hz")
    flux_column = table.measuring("T", "B (mT)")
    amplitude = table.numbers(flux_column, "T")
    if re.search(_PEAK_TO_PEAK, table.header[flux_column].casefold()):
        amplitude = amplitude / 2
    elif "rms" in table.header[flux_column].casefold():
        amplitude = amplitude * np.sqrt(2)
    loss = table.numbers(table.measuring("W/m³", "loss (kW/m³)"), "W/m³")
    temperature_column = table.find(r"t|t_?c|θ|temp.*")
    celsius = None if temperature_column is None else table.numbers(temperature_column, "°C", assume="°C")
    if (wrong := (frequency <= 0) | (amplitude <= 0) | (loss <= 0)).any():
        raise table.error_at(wrong.argmax(), "frequency, B and loss must be above zero.")
    if not _fixes_exponents(frequency, amplitude):
        raise InputError(f"{table.path} needs losses at two frequencies or more, and at two flux densities or more.")
    return frequency, amplitude, celsius, loss
