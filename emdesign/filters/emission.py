"""What the receiver reads on each line, where the noise comes from the netlist's own sources.

Shapes: n designs, T frequencies that the receiver is tuned to.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from emdesign.arrays import Array
from emdesign.filters.batch import Batch
from emdesign.filters.harmonics import EXACT, ROUGH, families
from emdesign.network.circuit import Circuit
from emdesign.network.receiver import MICROVOLT, Receiver
from emdesign.network.responses import decibels
from emdesign.network.standards import AVERAGE, PEAK, ArtificialNetwork, Standard
from emdesign.units import show

_TUNINGS_A_BANDWIDTH = 16  # A line between two of them reads at most 0.1 dB low.


@dataclass(frozen=True)
class Tuning:
    """The receiver's frequencies, and the lines that pass its filter there."""

    frequency: Array  # (T,)
    receiver: Receiver
    orders: tuple[Array, ...]  # of each family of sources
    places: tuple[Array, ...]  # of those among the lines
    lines: int


@dataclass(frozen=True, eq=False)
class Emission:
    """The least margin to the standard's limits or, given frequencies `at`, the highest reading there."""

    standard: Standard
    network: ArtificialNetwork
    headroom: float = 0.0
    at: tuple[float, ...] = ()
    detector: str = PEAK  # that reads the level `at` a frequency

    @property
    def span(self) -> tuple[float, float]:
        return (min(self.at), max(self.at)) if self.at else self.standard.span

    def judged(self, batch: Batch, rough: bool) -> Array:
        """(n,), the higher the better: the margin, or the reading with the other sign."""
        if self._unsampled(batch):
            return np.full(batch.size, np.nan)
        frequency, readings = self.readings(batch, batch.circuit, ROUGH if rough else EXACT)
        if self.at:
            return -decibels(readings[self.detector].max((-2, -1)) / MICROVOLT)
        allowed = {name: MICROVOLT * 10 ** (self.standard.limit(name, frequency) / 20) for name in self.standard.limits}
        shares = [(readings[name] / volts).max((-2, -1)) for name, volts in allowed.items()]
        return -decibels(np.max(shares, axis=0)) - self.headroom

    def readings(
        self, batch: Batch, circuit: Circuit, density: int = EXACT, everywhere: bool = False
    ) -> tuple[Array, dict[str, Array]]:
        """The frequencies (T,), and each detector's volts (n, lines, T). `everywhere` adds the gaps between bands."""
        kin = list(families(batch.sources, self.span[1]))
        tuning = _tuning(self, tuple(family.sources[0].frequency for family in kin), everywhere)
        volts = np.zeros((batch.size, len(circuit.ports), tuning.lines))
        for family, orders, places in zip(kin, tuning.orders, tuning.places, strict=True):
            if len(orders):
                heard = replace(family, orders=orders)
                batch.netlist.check_files_cover(heard.frequency)
                at_ports = heard.response(circuit, self.network, density, lambda _, v: v[..., : len(circuit.ports), :])
                # Sources of different frequencies drift, so where their harmonics meet they may add in full.
                volts[..., places] += np.abs(at_ports).swapaxes(-1, -2)
        peak = tuning.receiver.peak(volts)
        readings = dict.fromkeys([PEAK, *self.standard.limits], peak)
        is_one_line = tuning.receiver.passed.shape[1] == 1
        return tuning.frequency, readings | {AVERAGE: peak if is_one_line else tuning.receiver.average(volts)}

    def notes(self, batch: Batch) -> list[str]:
        return self._unsampled(batch)

    def _unsampled(self, batch: Batch) -> list[str]:
        return [
            f"the capture of {entry.name} holds nothing above {show(entry.capture.highest, 'Hz', 3)}, so there is no "
            "result. Sample faster, or judge less with band = [low, high]."
            for entry in batch.netlist.entries
            if entry.capture and entry.capture.highest < self.span[1] * (1 - 1e-6)
        ]


@lru_cache(maxsize=32)
def _tuning(emission: Emission, fundamentals: tuple[float, ...], everywhere: bool) -> Tuning:
    """At each harmonic that has a limit, and at each band's ends, where one just outside it may be heard."""
    standard, (low, high) = emission.standard, emission.span
    highest = high + standard.bandwidth(np.array(high)) if emission.at else high
    harmonics = [each * np.arange(1, max(int(highest / each * (1 + 1e-9)), 1) + 1) for each in fundamentals]
    lines = np.unique(np.round(np.concatenate(harmonics), 3))
    if emission.at:
        frequency = np.array(emission.at)
    elif everywhere:
        frequency = _spaced(lines[lines >= min(low, lines[-1])], standard)
    else:
        is_limited = np.any([np.isfinite(standard.limit(name, lines)) for name in standard.limits], axis=0)
        frequency = np.union1d(_spaced(lines[is_limited], standard), standard.bands)
    receiver = Receiver.tuned(frequency, standard.bandwidth(frequency), lines)
    is_passed = np.isin(np.arange(len(lines)), receiver.passed[receiver.weights > 0])
    places = [np.searchsorted(lines, np.round(each, 3)) for each in harmonics]
    orders = tuple(np.flatnonzero(is_passed[each]) + 1 for each in places)
    return Tuning(frequency, receiver, orders, tuple(each[is_passed[each]] for each in places), len(lines))


def _spaced(frequency: Array, standard: Standard) -> Array:
    """Those that lie far enough apart to read differently."""
    steps = np.floor(frequency * _TUNINGS_A_BANDWIDTH / standard.bandwidth(frequency))
    return frequency[np.diff(steps, prepend=-1) != 0]
