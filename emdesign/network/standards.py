"""Conducted emission limits in dBµV, and the artificial networks on which they are measured.

docs/emission.md names the source of each figure.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.network.masks import Mask
from emdesign.network.parts import REFERENCE
from emdesign.units import show

PEAK, QUASI_PEAK, AVERAGE = "peak", "quasi-peak", "average"
BAND_B_START, BAND_B_STOP = 150e3, 30e6  # Hz, as CISPR 16-1-1 divides the spectrum
_BANDWIDTH_A, _BANDWIDTH_B, _BANDWIDTH_C = 200.0, 9e3, 120e3  # Hz: of its receiver below, in and above band B
_ROUNDING = 1e-9  # relative: a frequency so near to a band's end lies within it


@dataclass(frozen=True)
class ArtificialNetwork:
    """One line's impedance to earth: an inductor to the shorted supply, beside the receiver."""

    inductance: float | None
    low_band_resistance: float = 0.0  # in series with the inductor, below 150 kHz
    receiver: float = REFERENCE

    def __str__(self) -> str:
        return show(self.receiver, "Ω") if self.inductance is None else show(self.inductance, "H")

    def admittance(self, frequency: Array) -> Array:
        if self.inductance is None:
            return np.full(frequency.shape, 1 / self.receiver)
        resistance = np.where(frequency < BAND_B_START, self.low_band_resistance, 0.0)
        return 1 / self.receiver + 1 / (resistance + 2j * np.pi * frequency * self.inductance)


VEHICLE_NETWORK = ArtificialNetwork(5e-6)
MAINS_NETWORK = ArtificialNetwork(50e-6, 5.0)
STIFF_SUPPLY = ArtificialNetwork(None, receiver=1e-6)


@dataclass(frozen=True, eq=False)
class Standard:
    """Each detector's limit is a mask for each band. Between the bands there is no limit."""

    name: str
    limits: Mapping[str, tuple[Mask, ...]]
    network: ArtificialNetwork | None

    @cached_property
    def bands(self) -> list[tuple[float, float]]:
        """The ends of each, in rising order. They may overlap."""
        return sorted({(mask.frequency[0], mask.frequency[-1]) for masks in self.limits.values() for mask in masks})

    @property
    def span(self) -> tuple[float, float]:
        return self.bands[0][0], max(high for _, high in self.bands)

    def limit(self, detector: str, frequency: Array) -> Array:
        """Infinite where there is none. Where two meet or overlap, the lower holds."""
        limit = np.full(frequency.shape, np.inf)
        for mask in self.limits.get(detector, ()):
            low = mask.frequency[0] * (1 - _ROUNDING)
            high = mask.frequency[-1] * (1 + _ROUNDING)
            inside = (low <= frequency) & (frequency <= high)
            limit[inside] = np.minimum(limit[inside], mask.lowest(frequency[inside]))
        return limit

    def bandwidth(self, frequency: Array) -> Array:
        """Of the receiver, between its −6 dB points. A limit that ends at 30 MHz keeps 9 kHz up to there."""
        is_wide = frequency >= BAND_B_STOP if self.span[1] > BAND_B_STOP else frequency > BAND_B_STOP
        return np.select([frequency < BAND_B_START, is_wide], [_BANDWIDTH_A, _BANDWIDTH_C], _BANDWIDTH_B)

    def only(self, detector: str) -> "Standard":
        """With the limit of one detector."""
        if detector not in self.limits:
            raise InputError(f"{self.name} has no {detector} limit. It has: {', '.join(self.limits)}.")
        return replace(self, limits={detector: self.limits[detector]})

    def within(self, low: float, high: float) -> "Standard":
        """With the limits from `low` to `high`."""
        limits = {}
        for detector, masks in self.limits.items():
            if cut := tuple(part for mask in masks if (part := mask.within(low, high))):
                limits[detector] = cut
        if not limits:
            raise InputError(f"{self.name} has no limit from {show(low, 'Hz')} to {show(high, 'Hz')}.")
        return replace(self, limits=limits)


def _mains(name: str, quasi_peak: tuple[float, ...], average: tuple[float, ...]) -> Standard:
    """From the levels at both ends of the three ranges."""
    corners = (150e3, 500e3, 500e3, 5e6, 5e6, 30e6)
    return Standard(name, {QUASI_PEAK: (Mask(corners, quasi_peak),), AVERAGE: (Mask(corners, average),)}, MAINS_NETWORK)


_CLASS_A = (79, 79, 73, 73, 73, 73), (66, 66, 60, 60, 60, 60)
_CLASS_B = (66, 56, 56, 56, 60, 60), (56, 46, 46, 46, 50, 50)
_OVER_20_KVA = (100, 100, 86, 86, 90, 73), (90, 90, 76, 76, 80, 60)
_OVER_75_KVA = (130, 130, 125, 125, 115, 115), (120, 120, 115, 115, 105, 105)
_INDUCTION_COOKING = Mask((9e3, 50e3, 50e3, 150e3), (110, 110, 90, 80))  # quasi-peak, below class B's range

# CISPR 25's voltage method: a band's ends in MHz, class 5's peak, quasi-peak and average, and the step between classes.
_VEHICLE_BANDS = (
    (0.15, 0.3, 70, 57, 50, 10),  # long wave
    (0.53, 1.8, 54, 41, 34, 8),  # medium wave
    (5.9, 6.2, 53, 40, 33, 6),  # short wave
    (26, 28, 44, 31, 24, 6),  # citizens' band
    (30, 54, 44, 31, 24, 6),  # VHF
    (41, 88, 34, None, 24, 6),  # television band I
    (68, 87, 38, 25, 18, 6),  # VHF
    (76, 108, 38, 25, 18, 6),  # FM
)


def _vehicle(grade: int) -> Standard:
    limits: dict[str, tuple[Mask, ...]] = dict.fromkeys((PEAK, QUASI_PEAK, AVERAGE), ())
    for low, high, peak, quasi_peak, average, step in _VEHICLE_BANDS:
        ends = round(low * 1e6), round(high * 1e6)
        allowance = step * (5 - grade)
        for detector, of_class_5 in ((PEAK, peak), (QUASI_PEAK, quasi_peak), (AVERAGE, average)):
            if of_class_5 is not None:
                level = of_class_5 + allowance
                limits[detector] += (Mask(ends, (level, level)),)
    return Standard(f"CISPR 25 class {grade}", limits, VEHICLE_NETWORK)


def _induction_cooking() -> Standard:
    plain = _mains("FCC part 18 induction cooking", *_CLASS_B)
    return replace(plain, limits={**plain.limits, QUASI_PEAK: (_INDUCTION_COOKING, *plain.limits[QUASI_PEAK])})


STANDARDS = (
    *(_mains(f"{name} class A", *_CLASS_A) for name in ("CISPR 11", "CISPR 32", "FCC part 15")),
    *(_mains(f"{name} class B", *_CLASS_B) for name in ("CISPR 11", "CISPR 32", "FCC part 15")),
    _mains("CISPR 11 class A over 20 kVA", *_OVER_20_KVA),
    _mains("CISPR 11 class A over 75 kVA", *_OVER_75_KVA),
    _mains("CISPR 11 group 2 class B", *_CLASS_B),
    _mains("CISPR 14-1", *_CLASS_B),
    *map(_vehicle, range(1, 6)),
    _induction_cooking(),
)


def _words(name: str) -> list[str]:
    """What tells one standard from another, however it is written."""
    text = re.sub(r"en\W*550(\d\d)", r"cispr \1", name.casefold()).replace(">", " over ")
    text = re.sub(r"subpart\s*b|group\s*1|class|part|(?<=14)\W1", " ", text)
    return re.findall(r"[a-z]+|\d+", re.sub(r"cispr\W*22", "cispr 32", text))


def standard_named(name: str) -> Standard:
    """A detector's name at the end picks that detector's limit alone."""
    match = re.fullmatch(r"(?is)(.*?)\W*(quasi\W?peak|peak|average)?\W*", name)
    assert match  # Every part of the pattern may be empty.
    found = next((each for each in STANDARDS if _words(each.name) == _words(match[1])), None)
    if found is None:
        raise InputError(f"unknown limit {name!r}. Choose from {', '.join(sorted(each.name for each in STANDARDS))}.")
    detector = re.sub(r"quasi\W?", "quasi-", (match[2] or "").casefold())
    return found.only(detector) if detector else found
