"""A component's curves: over frequency, and against its DC current."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from emdesign.arrays import Array
from emdesign.operation.operation import Operation
from emdesign.operation.subject import ComponentEvaluation
from emdesign.report.page import GREY, WIDE_RANGE, Picture, figure, label, logarithmic
from emdesign.solvers.ladder import Connection
from emdesign.solvers.response import in_mode
from emdesign.units import show

_MODES: tuple[Connection, ...] = ("common", "differential")
_QUICK = 0.05  # nominal seconds of a solve, below which inductance is plotted against current
_LOADS = np.array([0, 0.4, 0.7, 0.85, 0.95, 1, 1.05, 1.15, 1.3, 1.5])  # over the saturation current: dense at the knee


def over_frequency(at: Operation, band: Array) -> list[Picture]:
    """Resistance, inductance and, where the model has stray capacitance, impedance."""
    response, frequency = at.at(band), at.frequency[0]
    modes = dict(zip(at.role.modes, (at.role.magnetising, at.role.differential), strict=False))
    marked = " The dotted line is the operating point." if band[0] < frequency < band[-1] else ""
    found = []
    for name, unit, matrix in (("resistance", "Ω", response.resistance), ("inductance", "H", response.inductance)):
        lines = {mode: in_mode(matrix, currents) for mode, currents in modes.items()}
        caption = f"{name.capitalize()} without stray capacitance.{marked}"
        found.append(Picture(_spectrum(band, lines, name, unit, frequency), caption))
    if "self_resonance" in at.role.metrics and response.capacitance:
        connections = zip(modes, _MODES, strict=False)
        lines = {mode: np.abs(at.meter.impedance(response, len(band), each)) for mode, each in connections}
        found.append(Picture(_spectrum(band, lines, "impedance", "Ω", frequency), "Impedance, with stray capacitance."))
    return found


def over_its_frequencies(evaluation: ComponentEvaluation) -> list[Picture]:
    """The leading metrics of an evaluation at an array of frequencies."""
    frequency, first = np.unique(evaluation.operation.frequency, return_index=True)
    if len(frequency) <= 2:
        return []
    units, costly = evaluation.subject.metrics(evaluation.values), evaluation.subject.costly(evaluation.level)
    names = [name for name in units if name.endswith(("inductance", "resistance")) and name not in costly]
    return [
        Picture(_spectrum(frequency, {"": evaluation.metrics[name][first]}, name.replace("_", " "), units[name]), "")
        for name in names
    ]


def against_current(at: Operation, known: Mapping[str, Any]) -> list[Picture]:
    """The incremental inductance of a biased part that saturates. `known` are its metrics, as far as a run has them."""
    bias = float(np.abs(at.winding_currents.leading.bias).max())
    if not (bias and at.model.seconds < _QUICK and at.against_load):
        return []
    if not (saturation := known.get("saturation_current") or at.saturation_current):
        return []
    currents = saturation * _LOADS
    if (peak := at.winding_currents.peak_current) > currents[-1]:
        currents = np.append(currents, np.linspace(currents[-1], peak, 5)[1:])
    solves = [at.against_load.incremental(each, at.frequency[:1]) for each in currents]
    inductance = np.array([in_mode(each.inductance[0], at.role.magnetising) for each in solves])
    made, axes = figure()
    size, text = label("incremental inductance", "H", inductance.max())
    axes.plot(currents, inductance / size, ".-")
    axes.axvline(bias, color=GREY, ls=":")
    axes.set(xlabel="DC current (A)", ylabel=text, ylim=0)
    axes.grid(True)
    caption = f"Inductance against current, at {show(at.frequency[0], 'Hz')}. The dotted line is the DC bias."
    return [Picture(made, f"{caption} At low frequency it is down by 20 % at {show(saturation, 'A', 3)}.")]


def _spectrum(frequency: Array, lines: dict[str, Array], name: str, unit: str, mark: float = 0.0) -> Figure:
    made, axes = figure()
    every = np.concatenate(list(lines.values()))
    peaks = [values.max() for values in lines.values()]
    # A ferrite's common-mode inductance may turn negative, and would still flatten the leakage on a linear axis.
    least = every.min() if every.min() > 0 else min(peaks)
    is_wide = 0 < WIDE_RANGE * least < every.max()
    size, text = (1.0, name) if is_wide else label(name, unit, np.abs(every).max())
    for mode, values in lines.items():
        axes.plot(frequency, values / size, label=mode)
    if frequency[0] < mark < frequency[-1]:
        axes.axvline(mark, color=GREY, ls=":")
    axes.set(xlabel="frequency", ylabel=text, xlim=frequency[[0, -1]])
    if frequency[0]:
        logarithmic(axes, "x", "Hz")
    else:
        axes.xaxis.set_major_formatter(lambda tick, _: show(tick, "Hz"))
    if is_wide:
        if every.min() <= 0:
            axes.set_ylim(least / 10, 2 * every.max())
        logarithmic(axes, "y", unit)
    if len(lines) > 1:
        axes.legend(loc="best")
    axes.grid(True)
    return made
