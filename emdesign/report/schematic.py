"""A filter's circuit diagram."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emdesign.filters.entry import Entry
from emdesign.filters.kinds import SOURCES
from emdesign.filters.ladder import Symbol, ladder
from emdesign.filters.netlist import Netlist
from emdesign.network.parts import EARTH
from emdesign.report.page import BLUE, GREY, INK, ORANGE
from emdesign.units import show

_PITCH, _GAP = 1.9, 1.5  # between the columns, and between the rails
_INCHES = 0.52  # to a symbol's length: the least at which its caption fits between two columns
_LETTER = 0.16  # the width of one, in symbols' lengths


def schematic(netlist: Netlist, values: Mapping[str, Any], cores: Mapping[str, int]) -> Figure:
    """A ladder from left to right. A part that has no place in it stands below, between its nodes' names."""
    rails, columns, loose = ladder(netlist, cores)
    width = max(_PITCH * (len(columns) + 1), 7.0)
    pitch = width / (len(columns) + 1)
    joints: dict[str, complex] = {}  # where each node beside the lines was last met
    made = Figure()
    axes = made.add_axes((0, 0, 1, 1), aspect="equal")
    axes.set_axis_off()
    wired, reached = [0.0] * len(rails), [0] * len(rails)
    for number, column in enumerate(columns, 1):
        x, symbol, heights = pitch * number, column.symbol, [-_GAP * rail for rail in column.rails]
        if column.in_series:
            for rail, y, path in zip(column.rails, heights, symbol.paths, strict=True):
                _wire(axes, wired[rail] + 1j * y, x - 0.5 + 1j * y)
                _symbol(axes, symbol.entry, x + 1j * y, 1 if path[0] == rails[rail][reached[rail]] else -1)
                wired[rail], reached[rail] = x + 0.5, reached[rail] + 1
                if (node := rails[rail][reached[rail]]) not in netlist.ports:
                    axes.text(x + 0.55, y - 0.08, node, va="top", color=GREY, fontsize=8)
            _couple(axes, x, heights)
            axes.text(x, max(heights) + 0.35, _caption(symbol.entry, values), ha="center", color=INK)
            continue
        middle = x + 1j * (min(heights) + _GAP / 2)
        _wire(axes, x + 1j * max(heights), middle + 0.5j)
        _wire(axes, x + 1j * min(heights), middle - 0.5j)
        _symbol(axes, symbol.entry, middle, 1j if heights[0] < heights[1] else -1j)
        colour = ORANGE if symbol.entry.name in netlist.converter else INK
        axes.text(x + 0.36, middle.imag, _caption(symbol.entry, values), va="center", color=colour)
        for node, rail, y in zip(symbol.paths[0], column.rails, heights, strict=True):
            if node != EARTH and rail >= len(rails):
                if node not in joints:
                    axes.text(x + 0.1, y - 0.08, node, va="top", color=GREY, fontsize=8)
                _wire(axes, joints.get(node, x + 1j * y), x + 1j * y)
                joints[node] = x + 1j * y
            if node == EARTH:
                for step in range(3):
                    _wire(axes, *(x + side * (0.2 - 0.07 * step) + 1j * (y - 0.07 * step) for side in (-1, 1)))
            else:
                axes.plot(x, y, "o", color=INK, ms=4)
    for row, nodes in enumerate(rails):
        _wire(axes, wired[row] - 1j * _GAP * row, width - 1j * _GAP * row)
        for x, node, side in ((0.0, nodes[0], -1), (width, nodes[-1], 1)):
            _terminal(axes, x - 1j * _GAP * row, node, side, netlist.ports)
    top = bottom = -_GAP * max([len(rails) - 1, *(rail for column in columns for rail in column.rails)]) - 0.5
    for number, symbol in enumerate(loose):
        place = number % int(width // 3.4)
        top = bottom if place == 0 else top
        bottom = min(bottom, _loose(axes, symbol, 1.7 + 3.4 * place + 1j * (top - 1.1), values, netlist.ports))
    ends = [node for nodes in rails for node in (nodes[0], nodes[-1])]
    margin = _LETTER * max(len(f"{node} (1) ") for node in [*ends, "L_in"])
    axes.set(xlim=(-margin, width + margin), ylim=(bottom - 0.1, 1.1))
    made.set_size_inches(_INCHES * (width + 2 * margin), _INCHES * (1.2 - bottom))
    return made


def _loose(axes: Axes, symbol: Symbol, centre: complex, values: Mapping[str, Any], ports: tuple[str, ...]) -> float:
    """Returns how far down it reaches."""
    heights = [centre.imag - 0.9 * row for row in range(len(symbol.paths))]
    for y, path in zip(heights, symbol.paths, strict=True):
        _symbol(axes, symbol.entry, centre.real + 1j * y, 1)
        for side, node in zip((-1, 1), path, strict=False):
            _terminal(axes, centre.real + side / 2 + 1j * y, node, side, ports)
    _couple(axes, centre.real, heights)
    axes.text(centre.real, centre.imag + 0.35, _caption(symbol.entry, values), ha="center", color=INK)
    return heights[-1] - 0.4


def _caption(entry: Entry, values: Mapping[str, Any]) -> str:
    if "value" in entry.parameters:
        return f"{entry.name}\n{show(entry.get(values, 'value'), entry.parameters['value'].unit, 3)}"
    if entry.kind in SOURCES and not entry.capture:
        return f"{entry.name}\n{show(entry.get(values, 'amplitude'), entry.parameters['amplitude'].unit, 3)}"
    turns = values.get(entry.key("turns")) if entry.modelled else None
    return f"{entry.name}\n{turns} turns" if turns else entry.name


def _terminal(axes: Axes, at: complex, node: str, side: int, ports: tuple[str, ...]) -> None:
    axes.plot(at.real, at.imag, "o", color=INK, mfc="white", ms=5, zorder=3)
    port = str(ports.index(node) + 1) if node in ports else node
    text = node if node == port else f"{node} ({port})"
    axes.text(at.real + 0.15 * side, at.imag, text, ha="left" if side > 0 else "right", va="center", color=BLUE)


def _couple(axes: Axes, x: float, heights: list[float]) -> None:
    for side in (-0.05, 0.05) if len(heights) > 1 else ():
        axes.plot([x + side] * 2, [max(heights) - 0.15, min(heights) + 0.3], color=GREY, lw=1.3)


def _symbol(axes: Axes, entry: Entry, centre: complex, way: complex) -> None:
    """One unit long, from the part's first node towards `way`."""
    box = np.array([-1, -1 + 1j, 1 + 1j, 1 - 1j, -1 - 1j, -1])
    strokes: list[Any]
    if entry.kind == "capacitor":
        strokes = [
            stroke
            for side in (-1, 1)
            for stroke in (side * np.array([0.5, 0.07]), side * 0.07 + np.array([-0.25j, 0.25j]))
        ]
    elif entry.kind in SOURCES:
        arrow = [[-0.17, 0.17], [0.05 + 0.08j, 0.17, 0.05 - 0.08j]]
        signs = [[-0.2, -0.06], [-0.13 - 0.07j, -0.13 + 0.07j], [0.13 - 0.07j, 0.13 + 0.07j]]
        circle = 0.28 * np.exp(2j * np.pi * np.linspace(0, 1, 33))
        strokes = [[-0.5, -0.28], [0.28, 0.5], circle, *(arrow if entry.kind == "switched_current" else signs)]
    elif entry.kind == "resistor" or entry.measured:
        strokes = [
            [-0.5, -0.35],
            [0.35, 0.5],
            0.35 * box.real + (0.11j if entry.kind == "resistor" else 0.22j) * box.imag,
        ]
    else:
        loops = np.add.outer(np.linspace(-0.3, 0.3, 4), 0.1 * np.exp(1j * np.linspace(np.pi, 0, 13))).ravel()
        strokes = [[-0.5, *(loops.real + 1.6j * (way.real or 1) * loops.imag), 0.5]]
    for stroke in strokes:
        _wire(axes, *(centre + way * np.array(stroke)))
    if entry.modelled:
        dot = centre + way * (-0.52 + 0.18j * (way.real or 1))
        axes.plot(dot.real, dot.imag, "o", color=INK, ms=2.5)
    if entry.measured:
        axes.text(
            centre.real, centre.imag, "S" if entry.kind == "touchstone" else "X", ha="center", va="center", color=INK
        )


def _wire(axes: Axes, *points: complex) -> None:
    axes.plot(np.real(points), np.imag(points), color=INK, lw=1.2)
