"""A circuit as a SPICE subcircuit that a simulator gets through at its default options.

A simulator holds each charge, flux and branch current to a share of its own size. A stray element's are near zero,
so it would follow every picofarad's ringing after each switching edge, and at such short steps rounding keeps the
currents from settling: "timestep too small". So each stray element rests on a large constant: an inductor has a direct
current circling through it, and a capacitor a direct voltage in series. Neither reaches any other element. Each step
still solves them, but they no longer shorten it. Scaling them down would do the same, but spoils the matrix's pivots.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from emdesign.network.circuit import Circuit
from emdesign.network.coupled import summed
from emdesign.network.equivalent import Mode, Modes
from emdesign.network.oneport import Element, OnePort
from emdesign.network.parts import EARTH, Branch, Mutual
from emdesign.network.sources import Source
from emdesign.network.spice import Subcircuit, identifier

Taps = Sequence[tuple[str, float]]  # nodes, each with its turns ratio

# Of the fitted networks. Beside this, the 1 mΩ that LTspice adds to each inductor is nothing. It stays below 1000, the
# ratio at which a simulator gives up its natural pivot.
_IMPEDANCE_SCALE = 500.0
_RESTING_CURRENT, _RESTING_VOLTAGE = 100.0, 1e5  # A and V: 0.7 % of each, the error allowed, is above any ringing
_WINDING_CURRENT = 1.0  # A, that a winding rests on
# Wb, that any inductor rests on. From 1e-7 up, its rounding over the picosecond steps of a fast edge stops one run in
# twenty. At 1e-8, a buck converter takes three times the steps.
_MOST_FLUX = 3e-8
_SOURCE_CURRENT = 2**-6  # A, that a voltage source rests on. A power of two is taken off again without rounding.
_STRAY_CAPACITANCE = 1e-9  # F: a larger one is part of the circuit's working, and keeps its say in the step
_LOOP_RESISTANCE = 1e-6  # ohms, in a loop of parts without any, which would have no operating point
_LEAK = 1e9  # ohms, to earth from nodes that no direct current can leave, such as a star point
_TRAPEZOID_CORNERS = 5
_NEAR_DIRECT = np.array([1e-9])  # Hz


def subcircuit(
    name: str,
    circuit: Circuit,
    modes: Modes,
    dampers: Mapping[str, float] | None = None,
    sources: Sequence[Source] = (),
) -> Subcircuit:
    """The pins are the ports in order, and earth is node 0.

    `modes` stands in for each part that is no `Branch` or `Mutual`. Only branches may be coupled. `sources` are
    trapezoids, and each replaces the part of its name. `dampers` are resistances across capacitors' leads.
    """
    # SPICE ignores letter case and reserves some names, so each node carries its number.
    names = {node: f"n{index + 1}_{identifier(node)}" for node, index in circuit.nodes.items()} | {EARTH: "0"}
    text = Subcircuit(name, [names[port] for port in circuit.ports])
    paths, mutual = summed(circuit.mutuals)
    added = {name: own for (name, _), own in zip(paths, mutual.diagonal(), strict=True)}
    inductors = {}
    closing = _closing_loops(circuit, modes)
    running = {source.name for source in sources}
    for part in circuit.parts:
        if isinstance(part, Mutual) or part.name in running:
            continue
        text.comment(part.name)
        nodes = [names[node] for node in part.nodes]
        if part.name in closing:
            first, nodes[0] = nodes[0], f"{text.prefix()}loop"
            text.add("R", first, nodes[0], _LOOP_RESISTANCE)
        if isinstance(part, Branch):
            inductance = float(part.inductance) + added.get(part.name, 0.0)
            damper = (dampers or {}).get(part.name)
            inductors[part.name] = _branch(text, nodes, part, inductance, damper), inductance
        else:
            _modes(text, nodes, modes[part.name])
    for i, j in combinations(range(len(paths)), 2):
        if mutual[i, j]:
            first, first_own = inductors[paths[i][0]]
            second, second_own = inductors[paths[j][0]]
            text.add("K", first, second, mutual[i, j] / np.sqrt(first_own * second_own))
    for source in sources:
        text.comment(source.name)
        text.add("V" if source.is_voltage else "I", *(names[node] for node in source.nodes), _pulse(source))
    for node in _floating(circuit, modes):
        text.comment(f"a path to earth for {node}")
        text.add("R", names[node], "0", _LEAK)
    return text


def is_trapezoid(source: Source) -> bool:
    """Whether it is a PULSE, the one periodic source of straight lines that the simulators write alike."""
    levels = source.levels
    return len(levels) == _TRAPEZOID_CORNERS and levels[0] == levels[3] and levels[1] == levels[2]


def _pulse(source: Source) -> str:
    start, top, end, bottom, _ = source.times / source.frequency
    period = 1 / source.frequency
    low, high = source.levels[:2]
    rise, width, fall = top - start, end - top, bottom - end
    values = low, high, start % period, rise, fall, width, period
    return f"PULSE({' '.join(f'{value:.12g}' for value in values)})"


def _branch(text: Subcircuit, nodes: Sequence[str], part: Branch, inductance: float, damper: float | None) -> str:
    """Returns the name of its last element, which is its inductor if it has one."""
    elastance = 0 if part.capacitance is None else 1 / part.capacitance
    network = OnePort(sections=np.zeros((0, 3)), branches=np.array([[part.resistance, elastance, inductance]]))
    names = []
    for element in network.elements(nodes[0], nodes[1], text.prefix()):
        is_lead = element.kind == "L" and part.capacitance is not None
        names.append(_resting(text, element, _RESTING_CURRENT) if is_lead else text.add(*element))
        if is_lead and damper:
            text.add("R", element.first, element.second, damper)
    return names[-1] if names else text.add("V", *nodes, 0)


def _resting(text: Subcircuit, element: Element, level: float) -> str:
    """An inductor on a constant current, or a capacitor on a constant voltage. Returns its name."""
    if element.kind == "L":
        level = min(level, _MOST_FLUX / element.value)
        text.add("I", element.second, element.first, level)
    else:
        behind = f"{text.prefix()}rest"
        text.add("V", element.second, behind, level)
        text.add("I", element.second, behind, _SOURCE_CURRENT)
        element = element._replace(second=behind)
    return text.add(*element, f"ic={level:.12g}")


def _winding(text: Subcircuit, inductor: Element) -> None:
    """A scaled inductor that carries a winding's current. It rests on little, and so keeps its say in the step."""
    _resting(text, inductor, _WINDING_CURRENT / _IMPEDANCE_SCALE)


def _network(text: Subcircuit, prefix: str, mode: Mode) -> None:
    """From the node `prefix` + "in" to earth, at `_IMPEDANCE_SCALE` times its impedance."""
    network = mode.network.scaled(_IMPEDANCE_SCALE)
    elements = list(network.elements(f"{prefix}in", "0", prefix))
    can_ring = any(element.kind == "L" for element in elements)
    is_blocked = _resistance(mode) > _LEAK
    behind_capacitors = {element.second for element in elements if element.kind == "C"}
    for element in elements:
        ends_branch = element.first.startswith(f"{prefix}b") and element.first in behind_capacitors
        if element.kind == "L" and (is_blocked or ends_branch):
            _resting(text, element, _RESTING_CURRENT / _IMPEDANCE_SCALE)
        elif element.kind == "L":
            _winding(text, element)
        elif element.kind == "C" and can_ring and element.value * _IMPEDANCE_SCALE < _STRAY_CAPACITANCE:
            _resting(text, element, _RESTING_VOLTAGE)
        else:
            text.add(*element)


def _transformer(text: Subcircuit, prefix: str, taps: Taps, drops: Taps) -> None:
    """An ideal one, from the taps to the node `prefix` + "in": together its sources neither make nor store energy.

    The node `prefix` + "u" has its voltage, to which the `drops` add too. The node "j" has a volt for each ampere.
    """
    for node, ratio in (*taps, *drops):
        text.add("G", "0", f"{prefix}sum", node, "0", ratio)
    text.add("R", f"{prefix}sum", "0", 1)
    text.add("E", f"{prefix}u", "0", f"{prefix}sum", "0", 1)
    sense = text.add("V", f"{prefix}u", f"{prefix}in", 0)
    text.add("I", f"{prefix}in", "0", _SOURCE_CURRENT)
    text.add("H", f"{prefix}j", f"{prefix}less", sense, 1)
    text.add("V", f"{prefix}less", "0", -_SOURCE_CURRENT)
    for node, ratio in taps:
        text.add("G", node, "0", f"{prefix}j", "0", ratio * _IMPEDANCE_SCALE)


def _modes(text: Subcircuit, nodes: Sequence[str], modes: Sequence[Mode]) -> None:
    prefixes = [text.prefix() for _ in modes]
    is_saturable = any(mode.saturation for mode in modes)
    for prefix, mode in zip(prefixes, modes, strict=True):
        taps = [(node, float(ratio)) for node, ratio in zip(nodes, mode.ratios, strict=True) if ratio and node != "0"]
        # The current that saturation adds flows through the winding's resistance too.
        resistance = _resistance(mode)
        _transformer(text, prefix, taps, [(f"{prefix}extra", -resistance)] if mode.saturation else [])
        _network(text, prefix, mode)
        if is_saturable:
            # The plain R and L of `saturable`. Each ampere in them is a volt at the node y.
            _winding(text, Element("L", f"{prefix}u", f"{prefix}plain", mode.inductance * _IMPEDANCE_SCALE))
            text.add("R", f"{prefix}plain", "0", resistance * _IMPEDANCE_SCALE)
            text.add("E", f"{prefix}y", "0", f"{prefix}plain", "0", 1 / resistance)
        if mode.saturation:
            # LTspice leaves a current that a B source reads out of its small-signal analysis, so each is a voltage.
            own = f"v({prefix}j)*{_IMPEDANCE_SCALE:g}"
            others = [f"v({each}y)" for each in prefixes if each != prefix]
            for node, (first, *terms) in mode.saturation.voltages(prefix, own, others).items():
                text.add("B", node, "0", f"V={first}")
                text.continued(terms)
            for node, ratio in taps:
                text.add("G", node, "0", f"{prefix}extra", "0", ratio)


def _resistance(mode: Mode) -> float:
    """At 0 Hz. It is huge for a network that lets no direct current through."""
    return float(abs(mode.network.impedance(_NEAR_DIRECT)[0]))


def _direct_paths(circuit: Circuit, modes: Modes, most: float) -> Iterator[tuple[str, str, str]]:
    """The part's name and the two nodes of each path whose resistance at 0 Hz is below `most`."""
    for part in circuit.parts:
        if isinstance(part, Branch):
            resistance = float(part.resistance) if part.capacitance is None else np.inf
        else:
            resistance = min(map(_resistance, modes.get(part.name, ())), default=np.inf)
        if resistance < most:
            for first, second in zip(part.nodes[::2], part.nodes[1::2], strict=False):
                yield part.name, first, second


def _closing_loops(circuit: Circuit, modes: Modes) -> set[str]:
    """The parts without resistance that close a loop of such parts."""
    groups, closing = DisjointSet(circuit.nodes), set()
    for name, first, second in _direct_paths(circuit, modes, _LOOP_RESISTANCE):
        if not groups.merge(first, second):
            closing.add(name)
    return closing


def _floating(circuit: Circuit, modes: Modes) -> list[str]:
    """One node of each group that direct current joins neither to earth nor to a line, which runs between two pins."""
    groups = DisjointSet(circuit.nodes)
    for _, first, second in _direct_paths(circuit, modes, _LEAK):
        groups.merge(first, second)
    pins = set(circuit.ports)
    return sorted(min(group) for group in groups.subsets() if EARTH not in group and len(group & pins) < 2)
