"""Equivalent circuits for a measured impedance.

The two small ones are those of Hadžiefendić's thesis (TU Berlin, 2022), appendix B:

    series:    Cp ∥ (Rw + Rc + L0), in which only the sum of the resistances can be told
    parallel:  Cp ∥ Rc ∥ (Rw + L0)
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.network.fit import MOST_POINTS, fit_impedance
from emdesign.network.oneport import UNITS, OnePort
from emdesign.units import show

_NAMES = {"series": ("L0", "Rw+Rc", "Cp"), "parallel": ("L0", "Rw", "Cp", "Rc")}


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
        if len(self.values) > 8:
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
    ladder = fit_impedance(frequency, impedance)
    counts: Counter[str] = Counter()
    numbered = {}
    for element in ladder.elements():  # numbered as in the SPICE text
        counts[element.kind] += 1
        numbered[f"{element.kind}{counts[element.kind]}"] = float(element.value)
    rows = np.flatnonzero(frequency > 0)
    frequency, impedance = frequency[rows], impedance[rows]
    step = 1 + len(rows) // MOST_POINTS
    small = {name: _fit_small(names, frequency[::step], impedance[::step]) for name, names in _NAMES.items()}
    fits = []
    for name, values in (small | {"ladder": numbered}).items():
        network = _network(values) if name in small else ladder
        miss = np.log(network.impedance(frequency) / impedance)
        rms, worst, magnitude = np.sqrt(np.mean(np.abs(miss) ** 2)), np.abs(miss).max(), np.abs(miss.real).max()
        fits.append(CircuitFit(name, network, values, float(rms), float(worst), float(20 / np.log(10) * magnitude)))
    return fits


def _network(values: dict[str, float]) -> OnePort:
    branches = [[values.get("Rw", values.get("Rw+Rc", 0)), 0, values["L0"]]]
    branches += [[0, 1 / values["Cp"], 0]] if "Cp" in values else []
    branches += [[values["Rc"], 0, 0]] if "Rc" in values else []
    return OnePort(np.zeros((0, 3)), np.array(branches, float))


def _fit_small(names: tuple[str, ...], frequency: Array, impedance: Array) -> dict[str, float]:
    from scipy.optimize import least_squares

    def residual(values: dict[str, float]) -> Array:
        return np.log(_network(values).impedance(frequency) / impedance).view(float)

    def named(logarithms: Array) -> dict[str, float]:
        return dict(zip(names, map(float, np.exp(logarithms)), strict=True))

    size, omega = np.abs(impedance), 2 * np.pi * frequency
    peak = size.argmax()
    resistance = max(impedance.real[omega.argmin()], 1e-3 * size[omega.argmin()])
    starts = [
        np.log([inductance, resistance, 1 / (inductance * (above * omega[peak]) ** 2), size[peak]][: len(names)])
        for inductance in ((size / omega).max(), np.median(size / omega))
        for above in (1, 10)
    ]
    tries = (least_squares(lambda x: residual(named(x)), start, bounds=(start - 15, start + 15)) for start in starts)
    values = named(min(tries, key=lambda result: result.cost).x)
    allowed = 1.001 * np.sum(residual(values) ** 2) + 1e-16
    for name in names[1:]:
        fewer = {key: value for key, value in values.items() if key != name}
        if np.sum(residual(fewer) ** 2) <= allowed:
            values = fewer
    return values
