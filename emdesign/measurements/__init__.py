"""Measured parts and noise: instruments' files, and equivalent circuits for them."""

from emdesign.measurements.circuits import CircuitFit, fit_circuits
from emdesign.measurements.fixtures import FIXTURES
from emdesign.measurements.impedance import Measurement, read_impedance
from emdesign.measurements.spectrum import read_spectrum
from emdesign.measurements.touchstone import read_touchstone

__all__ = [
    "FIXTURES",
    "CircuitFit",
    "Measurement",
    "fit_circuits",
    "read_impedance",
    "read_spectrum",
    "read_touchstone",
]
