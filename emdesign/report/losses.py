"""Where a component loses its power: by cause, by region, by winding and by turn."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from emdesign.arrays import Array
from emdesign.geometries import Assembly
from emdesign.materials import Conductor
from emdesign.operation import metrics
from emdesign.operation.operation import Operation
from emdesign.report.drawing import winding_colour
from emdesign.report.page import Grid, Item, Picture, Stack, figure, label
from emdesign.units import show, shown

_EVEN = 0.02  # of the highest loss in a turn: differences below this are not worth a picture


def losses(at: Operation) -> list[Item]:
    """By cause. Where the model gives the loss in each turn, also by place, for a sine with the AC current's rms."""
    response, assembly, grids = at.response, at.assembly, [_by_cause(at)]
    if response.turn_losses is None or not at.currents.any():
        return [Stack(grids)]
    sine = f"a sine of {show(abs(at.currents[0]), 'A', 3)} rms at {show(at.frequency[0], 'Hz')}"
    if len(assembly.names) > 2:
        rows = [(name, shown(float(loss[0]), "W", 3)) for name, loss in response.losses(at.currents).items()]
        grids.append(Grid(f"Small-signal loss, for {sine}", (), rows))
    if response.wire_currents is not None:
        grids.append(_wire_currents(assembly, response.wire_currents[0] @ at.currents))
    watts = response.turn_losses(at.currents)
    if np.ptp(watts) <= _EVEN * watts.max():
        return [Stack(grids)]
    bars = _bars(assembly, watts)
    return [Stack(grids), Picture(bars, f"The AC loss in each turn, in the order of winding, for {sine}.")]


def _by_cause(at: Operation) -> Grid:
    has_metal = any(isinstance(region.material, Conductor) for region in at.assembly.regions)
    eddy = "Eddy currents in wire and shields" if has_metal else "Skin and proximity effect"
    causes = {"dc_loss": "DC resistance", "skin_and_proximity_loss": eddy, "core_loss": "Core"}
    watts = {text: metrics.value(metrics.METRICS[name], at) for name, text in causes.items()}
    total = sum(watts.values())
    rows = [(text, shown(loss, "W", 3), f"{100 * loss / (total or 1):.1f} %") for text, loss in watts.items()]
    caption = f"Loss at {show(at.winding_currents.rms_current, 'A', 3)} rms"
    return Grid(caption, (), [*rows, ("Total", shown(total, "W", 3), "")])


def _wire_currents(assembly: Assembly, currents: Array) -> Grid:
    wires = [f"{winding.name}, wire {k + 1}" for winding in assembly.windings for k in range(winding.parallel)]
    rows = [
        (wire, shown(abs(current), "A", 3), f"{np.angle(current, deg=True):.0f}°")
        for wire, current in zip(wires, currents, strict=True)
    ]
    return Grid("How the wires in parallel share the AC current", ("wire", "rms current", "phase"), rows)


def _bars(assembly: Assembly, watts: Array) -> Figure:
    made, axes = figure()
    size, text = label("loss", "W", watts.max())
    numbers = 1 + np.arange(len(watts))
    for number, name in enumerate(assembly.names[len(assembly.regions) :]):
        own = assembly.turn_winding == number
        axes.bar(numbers[own], watts[own] / size, color=winding_colour(number), label=name)
    axes.set(xlabel="turn", ylabel=text, xlim=(0.4, len(watts) + 0.6))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if len(assembly.windings) > 1:
        axes.legend(loc="best")
    return made
