"""One design's emission, line by line, with the filter and without it."""

from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.filters.batch import Batch
from emdesign.filters.emission import Emission
from emdesign.filters.measured_noise import MeasuredNoise
from emdesign.filters.measured_parts import node_pairs
from emdesign.network.circuit import Circuit
from emdesign.network.parts import Branch
from emdesign.network.receiver import MICROVOLT
from emdesign.network.responses import decibels
from emdesign.network.sources import SOURCE_RESISTANCE
from emdesign.network.standards import AVERAGE, PEAK, QUASI_PEAK


@dataclass(frozen=True)
class EmissionSpectrum:
    """What the receivers read, and the limits. Each dictionary holds dBµV by detector, such as "peak" or "average".

    Attributes:
        lines: Their names. A measured spectrum does not tell its lines apart, so it has one, for the worst.
        frequency: (frequencies,), in hertz.
        levels: (lines, frequencies), with the filter.
        unfiltered: (lines, frequencies), without it.
        limits: (frequencies,), infinite where there is none.
    """

    lines: tuple[str, ...]
    frequency: Array
    levels: dict[str, Array]
    unfiltered: dict[str, Array]
    limits: dict[str, Array]


def spectrum_of(metric: Emission | MeasuredNoise, batch: Batch) -> EmissionSpectrum:
    """Of a batch of one design."""
    if isinstance(metric, MeasuredNoise):
        return _measured(metric, batch)
    netlist = batch.netlist
    wires = [Branch("", line, SOURCE_RESISTANCE) for line in node_pairs(netlist.ports)]
    bare = Circuit((*wires, *(part for part in batch.parts if part.name in netlist.converter)), netlist.inputs)
    (frequency, filtered), (_, unfiltered) = (
        metric.readings(batch, circuit, everywhere=True) for circuit in (batch.circuit, bare)
    )
    levels = [{name: decibels(volts[0] / MICROVOLT) for name, volts in each.items()} for each in (filtered, unfiltered)]
    limits = {name: metric.standard.limit(name, frequency) for name in metric.standard.limits}
    return EmissionSpectrum(netlist.inputs, frequency, levels[0], levels[1], limits)


def _measured(metric: MeasuredNoise, batch: Batch) -> EmissionSpectrum:
    """With what the other mode adds."""
    frequency = metric.spectrum.frequency
    gain = metric.gains(batch, frequency).max(0)
    gain = gain + metric.added(batch, frequency, metric.spectrum.excess + gain)
    traces = {name: metric.spectrum.traces.get(name) for name in (PEAK, QUASI_PEAK, AVERAGE)}
    unfiltered = {name: np.interp(frequency, *trace)[None] for name, trace in traces.items() if trace}
    levels = {name: level + gain for name, level in unfiltered.items()}
    limits = {name: metric.standard.limit(name, frequency) for name in unfiltered}
    return EmissionSpectrum(("the worst line",), frequency, levels, unfiltered, limits)
