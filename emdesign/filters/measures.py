"""[filter.metrics]: one number from a response, at given frequencies, over a band or against a mask."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from emdesign import units
from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.network.masks import Mask
from emdesign.network.responses import TERMINATIONS, OutputImpedance, Transfer, decibels, transfer
from emdesign.operation.operating_point import HIGHEST_FREQUENCY
from emdesign.study.parameters import spelling

POINTS_A_DECADE, _FEW_A_DECADE = 40, 6
MOST_POINTS = 2000  # of a mask or a list of frequencies
FEW_CORNERS = 50  # up to which a mask's own frequencies are solved, and beyond which they are interpolated


@dataclass(frozen=True)
class MeasureTable:
    attenuation: str | None = None
    response: str | None = None
    terminations: str | None = None
    at: Any = None
    band: Any = None
    take: Literal["worst", "mean"] = "worst"
    mask: Any = None
    emission: Any = None
    noise: str | None = None
    limit: Any = None
    network: Any = None
    source: Any = None
    detector: str | None = None
    headroom: Annotated[float, units.Unit("dB")] = 0.0


@dataclass(frozen=True)
class Measure:
    """The least or the mean of attenuation less mask. A `gain` without a mask is reported with the other sign."""

    transfer: Transfer | OutputImpedance
    frequencies: tuple[float, ...]
    continuous: bool  # whether all that lies between the frequencies counts too
    gain: bool = False
    mean: bool = False
    mask: Mask | None = None  # as a least attenuation
    points_a_decade: int = POINTS_A_DECADE

    @cached_property
    def thinned(self) -> "Measure":
        """On a grid that shows a floor, but may miss a resonance."""
        return replace(self, points_a_decade=_FEW_A_DECADE)

    @property
    def corners(self) -> tuple[float, ...]:
        """The frequencies that are solved for as they stand."""
        few = not self.continuous or len(self.frequencies) <= FEW_CORNERS
        return self.frequencies if few else (self.frequencies[0], self.frequencies[-1])

    @cached_property
    def grid(self) -> Array:
        """Where the circuit is solved. Bands share their points, so that one sweep serves several measures."""
        if not self.continuous:
            return np.unique(self.frequencies)
        low, high = self.frequencies[0] or 1e-6 * self.frequencies[-1], self.frequencies[-1]
        density = self.points_a_decade
        steps = np.arange(math.ceil(density * math.log10(low)), density * math.log10(high))
        between = 10 ** (steps / density) if len(steps) >= density // 4 else np.geomspace(low, high, 2 + density // 4)
        apart = ~np.isclose(between[:, None], self.corners, rtol=1e-3, atol=0).any(1)
        return np.union1d(between[apart], self.corners)

    @property
    def sign(self) -> float:
        return -1.0 if self.gain and self.mask is None else 1.0

    def margins(self, s: Array, frequency: Array) -> Array:
        """(..., F). At a step of the mask, against the higher level."""
        attenuation = -decibels(self.transfer(s, frequency))
        return attenuation if self.mask is None else attenuation - self.mask.highest(frequency)

    def over_grid(self, margins: Array) -> Array:
        """(n,) from the margins (n, F) on `grid`."""
        if self.mean and self.continuous:
            axis = np.log(self.grid) if self.grid[0] else self.grid
            return np.asarray(np.trapezoid(margins, axis) / np.ptp(axis))
        if self.mask is None or self.corners is self.frequencies:
            return np.asarray(margins.mean(-1) if self.mean else margins.min(-1))
        place = np.interp(np.log(self.frequencies), np.log(self.grid), np.arange(len(self.grid)))
        below = np.minimum(place.astype(int), len(self.grid) - 2)
        attenuation = margins + self.mask.highest(self.grid)
        at_corners = attenuation[:, below] + (place - below) * np.diff(attenuation)[:, below] - self.mask.level
        return np.minimum(margins.min(-1), at_corners.min(-1))


def implied_mode(name: str) -> str | None:
    """The mode that a metric's name starts with."""
    return next((mode for mode in ("common_mode", "differential_mode") if name.casefold().startswith(mode)), None)


def terminations_of(table: MeasureTable) -> str | None:
    written = table.terminations
    return spelling("terminations", written.replace(" ", "").replace("Ω", ""), TERMINATIONS) if written else None


def read_measure(name: str, table: MeasureTable, ports: int) -> Measure:
    response = table.response or table.attenuation or implied_mode(name)
    if response is None or (table.response and table.attenuation):
        raise InputError('give one of emission = "CISPR 32 B", attenuation = "common_mode" and response = "S22".')
    if sum(each is not None for each in (table.at, table.band, table.mask)) != 1:
        raise InputError("give exactly one of at, band, mask and noise.")
    if any((table.headroom, table.detector, table.limit, table.network, table.source)):
        raise InputError("limit, network, source, detector and headroom go with noise or emission.")
    path = transfer(response, ports, terminations_of(table))
    gain, mean = table.response is not None, table.take == "mean"
    if table.at is not None:
        at = read_frequencies("at", table.at if isinstance(table.at, list) else [table.at])
        return Measure(path, at, False, gain, mean)
    if table.band is not None:
        return Measure(path, read_band(table.band), True, gain, mean)
    if mean:
        raise InputError("the margin to a mask is always the worst. Leave out take.")
    mask = read_mask("mask", table.mask, "dB", -1.0 if gain else 1.0)
    if not gain and max(mask.level) < 0:
        raise InputError(f'a mask on attenuation is positive, such as "{-mask.level[0]:g} dB".')
    return Measure(path, mask.frequency, mask.frequency[0] < mask.frequency[-1], gain, mask=mask)


def read_band(written: Any) -> tuple[float, float]:
    ends = read_frequencies("band", written) if isinstance(written, list) else ()
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError('band must be [low, high], such as ["150 kHz", "30 MHz"].')
    return ends[0], ends[1]


def read_frequencies(key: str, written: list[Any]) -> tuple[float, ...]:
    values = tuple(units.parse(key, each, "Hz") for each in written[: MOST_POINTS + 1])
    if not 0 < len(values) <= MOST_POINTS or min(values) < 0 or max(values) > HIGHEST_FREQUENCY:
        highest = units.show(HIGHEST_FREQUENCY, "Hz")
        raise InputError(f"{key} needs 1 to {MOST_POINTS} frequencies, each from 0 Hz to {highest}.")
    return values


def read_mask(key: str, written: Any, unit: str, sign: float = 1.0) -> Mask:
    pairs = [list(pair) for pair in written.items()] if isinstance(written, dict) else written
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise InputError(f'{key} must list its corners, as [["150 kHz", "30 {unit}"], ["30 MHz", "40 {unit}"]] does.')
    levels = tuple(sign * units.parse(key, level, unit) for _, level in pairs)
    return Mask(read_frequencies(key, [frequency for frequency, _ in pairs]), levels)
