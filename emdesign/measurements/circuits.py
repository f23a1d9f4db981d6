"""Equivalent circuits for a measured impedance.

The two small ones are those of Hadžiefendić's thesis (TU Berlin, 2022), appendix B:

    series:    Cp ∥ (Rw + Rc + L0), in which only the sum of the resistances can be told
    parallel:  Cp ∥ Rc ∥ (Rw + L0)
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.network.fit import MOST_POINTS, fit_impedance
from emdesign.network.oneport import UNITS, OnePort
from emdesign.units import show

_NAMES = {"series": ("L0", "Rw+Rc", "Cp"), "parallel": ("L0", "Rw", "Cp", "Rc")}
_MOST_LISTED = 8  # elements in a summary
_SEARCHED = 15  # natural logarithms either side of an element's first guess, or six decades
# An element is left out if the squared error grows by less than this share without it, or by less than rounding.
_NEEDLESS, _ROUNDING = 1e-3, 1e-16


@dataclass(frozen=True)
class CircuitFit:
    """An equivalent circuit. Its errors are relative ones of the complex impedance, |ln(Z_circuit / Z)|.

    Attributes:
        name: "series", "parallel" or "ladder".
        network: The circuit. `network.impedance(frequency)` gives ohms from hertz.
        values: The elements in ohms, henries and farads, as a name's first letter says. An element that the data do
            not show is absent.
        rms_error: Over all measured points.
        max_error: The largest.
        max_error_db: The largest error of the magnitude, in decibels.
    """

    name: str
    network: OnePort
    values: dict[str, float]
    rms_error: float
    max_error: float
    max_error_db: float

    @property
    def summary(self) -> str:
        """The elements and their values, in a line of text."""
        if len(self.values) > _MOST_LISTED:
            return f"{len(self.values)} resistors, inductors and capacitors"
        return ", ".join(f"{name} = {show(value, UNITS[name[0]])}" for name, value in self.values.items())


def fit_circuits(frequency: Array, impedance: Array) -> list[CircuitFit]:
    """Fit equivalent circuits to an impedance.

    Args:
        frequency: (frequencies,), in hertz.
        impedance: (frequencies,), complex and in ohms.

    Returns:
        Three circuits. "series" is Cp ∥ (R + L0), "parallel" is Cp ∥ Rc ∥ (Rw + L0), and "ladder" is a passive one
        with as many elements as the whole band needs.
    """
    frequency, impedance = np.asarray(frequency), np.asarray(impedance)
    ladder = fit_impedance(frequency, impedance)
    rows = np.flatnonzero(frequency > 0)
    frequency, impedance = frequency[rows], impedance[rows]

    def judged(name: str, network: OnePort, values: dict[str, float]) -> CircuitFit:
        miss = np.log(network.impedance(frequency) / impedance)
        rms_error = np.sqrt(np.mean(np.abs(miss) ** 2))
        decibels = 20 / np.log(10) * np.abs(miss.real).max()
        return CircuitFit(name, network, values, float(rms_error), float(np.abs(miss).max()), float(decibels))

    step = 1 + len(rows) // MOST_POINTS
    fits = []
    for name, elements in _NAMES.items():
        values = _fit_small(elements, frequency[::step], impedance[::step])
        fits.append(judged(name, _network(values), values))
    return [*fits, judged("ladder", ladder, _numbered(ladder))]


def _numbered(network: OnePort) -> dict[str, float]:
    """Its elements' values, by their names in the SPICE text."""
    counts: Counter[str] = Counter()
    values = {}
    for element in network.elements():
        counts[element.kind] += 1
        values[f"{element.kind}{counts[element.kind]}"] = float(element.value)
    return values


def _network(values: dict[str, float]) -> OnePort:
    branches = [[values.get("Rw", values.get("Rw+Rc", 0)), 0, values["L0"]]]
    branches += [[0, 1 / values["Cp"], 0]] if "Cp" in values else []
    branches += [[values["Rc"], 0, 0]] if "Rc" in values else []
    return OnePort(np.zeros((0, 3)), np.array(branches, float))


def _fit_small(names: tuple[str, ...], frequency: Array, impedance: Array) -> dict[str, float]:
    """By least squares on the logarithms of both the values and the impedance."""
    from scipy.optimize import least_squares

    def residual(values: dict[str, float]) -> Array:
        return np.log(_network(values).impedance(frequency) / impedance).view(float)

    def named(logarithms: Array) -> dict[str, float]:
        return dict(zip(names, map(float, np.exp(logarithms)), strict=True))

    tries = []
    for guess in _guesses(frequency, impedance):
        start = np.log(guess[: len(names)])
        bounds = start - _SEARCHED, start + _SEARCHED
        tries.append(least_squares(lambda x: residual(named(x)), start, bounds=bounds))
    values = named(min(tries, key=lambda result: result.cost).x)
    allowed = (1 + _NEEDLESS) * np.sum(residual(values) ** 2) + _ROUNDING
    for name in names[1:]:
        fewer = {key: value for key, value in values.items() if key != name}
        if np.sum(residual(fewer) ** 2) <= allowed:
            values = fewer
    return values


def _guesses(frequency: Array, impedance: Array) -> Iterator[list[float]]:
    """Of L0, Rw, Cp and Rc. The resonance lies at the largest impedance, or else well beyond the sweep's end."""
    size, omega = np.abs(impedance), 2 * np.pi * frequency
    lowest, peak = omega.argmin(), size.argmax()
    resistance = max(impedance.real[lowest], 1e-3 * size[lowest])  # A Q above a thousand is noise.
    for inductance in ((size / omega).max(), np.median(size / omega)):
        for resonance in (omega[peak], 10 * omega[peak]):
            yield [inductance, resistance, 1 / (inductance * resonance**2), size[peak]]
