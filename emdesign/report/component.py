"""The sections about one component: how it looks, how it behaves over frequency, and how far to trust the mesh."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from emdesign.arrays import Array
from emdesign.jobs.result import Result
from emdesign.operation import metrics
from emdesign.operation.field_model import FieldModel
from emdesign.operation.operation import Operation
from emdesign.operation.subject import ComponentEvaluation
from emdesign.report.fields import field_pictures
from emdesign.report.losses import loss_by_place
from emdesign.report.page import GREY, Grid, Picture, Section, attempted, figure, label, logarithmic
from emdesign.report.perspective import perspective
from emdesign.report.temperature import temperature_map
from emdesign.report.values import percent
from emdesign.solvers.ladder import Connection
from emdesign.solvers.registry import default_model
from emdesign.solvers.response import in_mode
from emdesign.study.subject import Evaluation
from emdesign.units import show, shown

_MODES: tuple[Connection, ...] = ("common", "differential")
QUICK = 0.05  # nominal seconds, below which inductance is plotted against current
SLOW = 1.0  # nominal seconds, above which the mesh error comes from a coarser mesh and not a finer one


def sections(evaluation: Evaluation, result: Result | None) -> list[Section]:
    if not isinstance(evaluation, ComponentEvaluation):
        return []
    at, band = evaluation.operation, evaluation.subject.band.frequency
    known = result.metrics.known if result and result.models[-1] == at.model.name else {}
    found = [attempted("The field", lambda: pictures(at))]
    if len(at.frequency) == 1:
        found.insert(0, attempted("Where the loss arises", lambda: [*_loss_split(at), *loss_by_place(at)]))
        if at.temperatures is not None and (heat := temperature_map(at)):
            found.insert(1, Section("Temperature", [heat]))
    if at.component.alone is at.component:
        found.append(attempted("Over frequency", lambda: _over_frequency(at, band) + _against_current(at, known)))
    else:
        found.append(attempted("One part alone, over frequency", lambda: _over_frequency(_alone(at), band)))
    if result is not None and at.model.family != "analytic":
        found.append(attempted("Mesh error", lambda: _mesh_error(at, result)))
    return found


def over_its_frequencies(evaluation: ComponentEvaluation) -> list[Picture]:
    """The leading metrics of an evaluation at an array of frequencies."""
    frequency, first = np.unique(evaluation.operation.frequency, return_index=True)
    units, costly = evaluation.subject.metrics(evaluation.values), evaluation.subject.costly(evaluation.level)
    names = [name for name in units if name.endswith(("inductance", "resistance")) and name not in costly]
    return [
        Picture(spectrum(frequency, {"": evaluation.metrics[name][first]}, name.replace("_", " "), units[name]), "")
        for name in (names if len(frequency) > 2 else ())
    ]


def pictures(at: Operation) -> list[Picture]:
    whole = Picture(perspective(at.assembly), "The part, to scale. Each turn is drawn as a closed loop.", portrait=True)
    return [whole, *field_pictures(at)]


def _loss_split(at: Operation) -> list[Grid]:
    parts = {
        "dc_loss": "DC resistance",
        "skin_and_proximity_loss": "Skin and proximity",
        "core_loss": "Core",
    }
    watts = {text: metrics.value(metrics.METRICS[name], at) for name, text in parts.items()}
    total = sum(watts.values())
    rows = [
        (text, shown(loss, "W", 3), f"{loss / (total or 1):.0%}") for text, loss in (watts | {"All": total}).items()
    ]
    caption = f"At {show(at.winding_currents.rms_current, 'A', 3)} rms, the direct current included"
    return [Grid(caption, ("cause", "loss", "share"), rows)]


def _alone(at: Operation) -> Operation:
    """A pair's sweep takes ten times as long as one choke's, and these curves hardly feel the neighbour.

    A model that solves the real pair takes each choke alone from that one's default model, and so does this.
    """
    alone = at.component.alone
    name = default_model(alone.assembly) if at.model.solver.accurate else at.model.name
    return at.again(alone, FieldModel.named(name, alone.assembly))


def _over_frequency(at: Operation, band: Array) -> list[Picture]:
    response = at.at(band)
    curves = dict(zip(at.role.modes, (at.role.magnetising, at.role.differential), strict=False))
    found = []
    for name, unit, matrix in (("resistance", "Ω", response.resistance), ("inductance", "H", response.inductance)):
        lines = {mode: in_mode(matrix, currents) for mode, currents in curves.items()}
        caption = f"{name.capitalize()} without stray capacitance."
        caption += " The dotted line is the operating point." * bool(band[0] < at.frequency[0] < band[-1])
        found.append(Picture(spectrum(band, lines, name, unit, at.frequency[0]), caption))
    if "self_resonance" in at.role.metrics and response.capacitance:
        lines = {
            name: np.abs(at.meter.impedance(response, len(band), mode))
            for name, mode in zip(curves, _MODES, strict=False)
        }
        found.append(
            Picture(spectrum(band, lines, "impedance", "Ω", at.frequency[0]), "Impedance, with stray capacitance.")
        )
    return found


def spectrum(frequency: Array, lines: dict[str, Array], name: str, unit: str, mark: float = 0.0) -> Figure:
    made, axes = figure()
    every = np.concatenate(list(lines.values()))
    wide = every.min() > 0 and every.max() > 20 * every.min()
    size, text = (1.0, name) if wide else label(name, unit, np.abs(every).max())
    for mode, values in lines.items():
        axes.plot(frequency, values / size, label=mode)
    if frequency[0] < mark < frequency[-1]:
        axes.axvline(mark, color=GREY, ls=":")
    axes.set(xlabel="frequency", ylabel=text, xlim=frequency[[0, -1]])
    logarithmic(axes, "x", "Hz") if frequency[0] else axes.xaxis.set_major_formatter(lambda f, _: show(f, "Hz"))
    if wide:
        logarithmic(axes, "y", unit)
    if len(lines) > 1:
        axes.legend(loc="best")
    axes.grid(True)
    return made


def _against_current(at: Operation, known: Mapping[str, Any]) -> list[Picture]:
    bias = float(np.abs(at.winding_currents.leading.bias).max())
    if not (bias and at.model.seconds < QUICK and at.against_load):
        return []
    if not (saturation := known.get("saturation_current") or at.saturation_current):
        return []
    currents = saturation * np.array([0, 0.4, 0.7, 0.85, 0.95, 1, 1.05, 1.15, 1.3, 1.5])
    if (peak := at.winding_currents.peak_current) > currents[-1]:
        currents = np.append(currents, np.linspace(currents[-1], peak, 5)[1:])
    solves = [at.against_load.incremental(each, at.frequency[:1]) for each in currents]
    inductance = np.array([in_mode(each.inductance[0], at.role.magnetising) for each in solves])
    made, axes = figure()
    size, text = label("incremental inductance", "H", inductance.max())
    axes.plot(currents, inductance / size, ".-")
    axes.axvline(bias, color=GREY, ls=":")
    axes.set(xlabel="direct current (A)", ylabel=text, ylim=0)
    axes.grid(True)
    caption = f"Inductance against current, at {show(at.frequency[0], 'Hz')}. The dotted line is the bias."
    return [Picture(made, f"{caption} At low frequency it is down by 20 % at {show(saturation, 'A')}.")]


def _mesh_error(at: Operation, result: Result) -> list[Grid]:
    if at.model.resolution == "coarse":
        other = replace(at.model, resolution="normal")
    elif at.model.resolution == "fine" or at.model.seconds > SLOW:
        other = replace(at.model, resolution="normal" if at.model.resolution == "fine" else "coarse")
    else:
        other = replace(at.model, resolution="fine")
    again = at.again(model=other)
    known = metrics.metrics_of(at.role)
    rows = []
    for name in known:
        is_wanted = name in result.study.wanted and "volume" not in name
        if not known[name].costly and (is_wanted or name.endswith("inductance") or name == "resistance"):
            ours, theirs = metrics.value(known[name], at), metrics.value(known[name], again)
            signed = known[name].signed or not theirs
            change = shown(ours - theirs, known[name].unit, 3) if signed else percent((ours - theirs) / abs(theirs))
            rows.append((name, shown(ours, known[name].unit), shown(theirs, known[name].unit), change))
    caption = (
        "The answer on a finer mesh"
        if other.seconds > at.model.seconds
        else "The answer on a coarser mesh, which overstates the error"
    )
    return [Grid(caption, ("metric", at.model.name, other.name, "difference"), rows)]
