"""The measured parts that a [calibration] table lists."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.geometries.wound import Wound
from emdesign.measurements import Measurement, read_impedance
from emdesign.numerics import lagrange_stencils
from emdesign.study.parameters import Parameter, Values, parameters_of, read_settings, read_values, require

MOST_SAMPLES = 100
# A sample counts up to two octaves below the dip that follows its peak, or to three times its peak if that is higher.
# The capacitance shows only above the peak.
_BELOW_DIP, _ABOVE_PEAK = 4, 3
_CUBIC = 4  # points of each interpolating polynomial
_FILE = {"file": Parameter("file", str)} | {key: Parameter(key, str, default="") for key in ("fixture", "pins")}


@dataclass(frozen=True)
class CalibrationSettings:
    measurements: Any
    fixture: str = ""
    pins: str = ""


@dataclass(frozen=True)
class Sample:
    name: str
    part: Wound
    measured: Measurement

    @property
    def highest(self) -> float:
        """Up to where the sample tells of its core and capacitance, rather than of its leads and inner resonances."""
        frequency, size = self.measured.frequency, np.abs(self.measured.impedance)
        peak = int(size.argmax())
        dip = frequency[peak + size[peak:].argmin()]
        above_peak = min(_ABOVE_PEAK * frequency[peak], dip)
        return float(max(dip / _BELOW_DIP, above_peak))

    @property
    def lowest(self) -> float:
        return float(self.measured.frequency[0])

    def impedance(self, frequency: Array) -> Array:
        """Between the measured points, and NaN outside the band that counts."""
        # f/Z goes as 1/L − ω²·C, which stays smooth through the sharpest peak of Z.
        smooth = self.measured.frequency / self.measured.impedance
        rows, weights = lagrange_stencils(np.log(self.measured.frequency), np.log(frequency), _CUBIC)
        found = frequency / (weights * smooth[rows]).sum(axis=-1)
        counts = (self.lowest <= frequency) & (frequency <= self.highest)
        return np.where(counts, found, np.nan)


def read_samples(written: Values, given: Values, shape: type[Wound], folder: Path) -> list[Sample]:
    settings = read_settings(CalibrationSettings, "[calibration]", written, folder)
    if not isinstance(settings.measurements, list) or not 1 <= len(settings.measurements) <= MOST_SAMPLES:
        example = '[{ file = "10.s2p", turns = 10 }, { file = "20.s2p", turns = 20 }]'
        raise InputError(f"[calibration] needs 1 to {MOST_SAMPLES} samples, as in measurements = {example}.")
    keys = {name: each for name, each in parameters_of(shape).items() if name != "core"}
    shared = {field.name: given[field.name] for field in fields(shape) if field.name in given}
    samples = []
    for number, entry in enumerate(settings.measurements, 1):
        label = f"[calibration] measurement {number}"
        own = read_values(label, entry, keys | _FILE, folder)
        require(label, {"turns": keys["turns"]} | _FILE, own)
        require(label, parameters_of(shape), {*shared, *own, *shape.brought_by(shared | own)})
        name = own.pop("file")
        fixture = own.pop("fixture", settings.fixture)
        pins = own.pop("pins", settings.pins)
        measured = read_impedance(folder / name, fixture, pins)
        try:
            samples.append(Sample(name, shape.of(**shared | own), measured))
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
    return samples
