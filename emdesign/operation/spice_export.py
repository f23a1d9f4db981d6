"""A circuit's parts as passive equivalents, tuned until they match its S-parameters, and written as SPICE."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.network.circuit import Circuit
from emdesign.network.coupled import CurrentPath, constant, given_up, without_inductance
from emdesign.network.equivalent import Mode, Modes, capacitor_modes, measured_modes, modal_block
from emdesign.network.leads import lead_dampers, with_dampers
from emdesign.network.match import Match
from emdesign.network.parts import Branch, Measured, Mutual, Part, StrayCapacitance
from emdesign.network.subcircuit import is_trapezoid, subcircuit
from emdesign.operation.circuit_export import Design, ModelledPart
from emdesign.operation.operation import Operation
from emdesign.operation.part_state import PartState
from emdesign.study.settings import Band
from emdesign.units import show

# Decibels by which a subcircuit may miss: what is aimed at, what is allowed, and what is with a noisy measured part.
AIM, ALLOWED, ALLOWED_MEASURED = 0.15, 0.5, 3.0
_ROUNDS = 4  # of tuning all elements together, at most
# Inner resonances cost the simulator time. Those that change the capacitance by less than the first of these shares are
# left in it, if the aim is still met. Otherwise the next is tried.
_FAINTEST = 0.03, 3e-3, 1.5e-4

_NEAR_DIRECT = 1e-2  # Hz: far below any winding's corner frequency R / 2πL
_PER_DECADE_BELOW = 3  # points below the band, where nothing resonates
_PER_DECADE, _LEAST_POINTS = 100, 20  # within it
_MOST_OWN_POINTS = 2000  # of the band's own frequencies, which are checked too


def spice_text(design: Design, name: str, title: str) -> str:
    """Fitted over the band and down to direct current, and then checked at 100 points a decade or more."""
    below, within = _frequencies(design.band)
    frequency = np.append(below, within)
    states = {at: PartState(at, frequency) for at in design.operations}
    exact = design.circuit({at: state.terminals for at, state in states.items()})
    is_measured = any(isinstance(part, Measured) for part in design.parts)
    for faintest in _FAINTEST[-1:] if is_measured else _FAINTEST:
        equivalent = _Equivalent(design, states, within, faintest)
        match = Match(exact, equivalent.circuit, within if is_measured else frequency)
        misses = match.misses(equivalent.modes)
        if misses.max() <= AIM:
            break
    circuit = equivalent.circuit
    modes, misses = _tuned(match, equivalent.modes, misses)

    dampers = lead_dampers(circuit, design.band.stop)
    damped = Match(exact, with_dampers(circuit, dampers), match.frequency).misses(modes)
    if (damped <= misses + AIM).all():
        misses = damped
    else:
        dampers = {}
    along_lines = misses[-len(within) :, match.through].max(axis=1)
    verdict = _verdict(within, along_lines, ALLOWED_MEASURED if is_measured else ALLOWED)

    cores = [f"{part.name} {note}" for part in design.modelled for note in states[part.operation].notes]
    text = subcircuit(name, circuit, modes, dampers).text(*design.notes(title), verdict, *cores, "Earth is node 0.")
    if design.sources and all(map(is_trapezoid, design.sources)):
        noisy = subcircuit(f"noisy_{name}", circuit, modes, dampers, design.sources)
        text += noisy.text("With its sources running.")
    return text


def _frequencies(band: Band) -> tuple[Array, Array]:
    """Those below the `band`, of which the first stands for 0 Hz, and those within it."""
    low = band.start or band.frequency[1] / 10
    decades_below = int(max(np.log10(low / _NEAR_DIRECT), 1))
    lowest = min(low / 10, _NEAR_DIRECT)
    below = np.geomspace(lowest, low, _PER_DECADE_BELOW * (decades_below + 1))[:-1]

    count = _LEAST_POINTS + int(_PER_DECADE * np.log10(band.stop / low))
    step = 1 + band.points // _MOST_OWN_POINTS
    own = band.frequency[band.frequency > 0][::step]
    return below, np.union1d(np.geomspace(low, band.stop, count), own)


def _tuned(match: Match, modes: Modes, misses: Array) -> tuple[Modes, Array]:
    """Improved until the aim is met, or the worst miss no longer falls."""
    for _ in range(_ROUNDS):
        if misses.max() <= AIM:
            break
        improved = match.improved(modes)
        remaining = match.misses(improved)
        if remaining.max() >= misses.max():
            break
        modes, misses = improved, remaining
    return modes, misses


def _verdict(frequency: Array, misses: Array, allowed: float) -> str:
    """How close the circuit comes, or `SolveError` if that is not close enough."""
    worst = misses.max()
    if worst > allowed:
        raise SolveError(
            f"no passive circuit was found within {allowed:g} dB of this design: the best misses by "
            f"{worst:.2g} dB at {show(frequency[misses.argmax()], 'Hz', 3)}. Narrow [band], or export "
            "Touchstone. (A lossy permeability that is constant over frequency has no such circuit.)"
        )
    return f"Passive. Its transmission is within {worst:.2g} dB from {frequency[0]:.4g} Hz to {frequency[-1]:.4g} Hz."


class _Equivalent:
    """A `circuit` in which only branches are coupled, and the `modes` of each of its other parts.

    The names of the parts and nodes that it adds hold a line break, as no user's name does.
    """

    def __init__(self, design: Design, states: Mapping[Operation, PartState], band: Array, faintest: float) -> None:
        self._states, self._band = states, band
        mutuals = [constant(part, band) for part in design.parts if isinstance(part, Mutual)]
        lumped = {part.name: float(part.inductance) for part in design.parts if isinstance(part, Branch)}
        self._given_up = given_up(mutuals, lumped, self._spare_inductances(design))
        self._parts: list[Part] = []
        self.modes: dict[str, Sequence[Mode]] = {}

        sources = {source.name for source in design.sources}
        for part in design.parts:
            match part:
                case Mutual():
                    self._add_mutual(constant(part, band))
                case StrayCapacitance():
                    self._add_modes(part.name, part.nodes, capacitor_modes(part.matrix))
                case Branch() if part.name in sources:
                    # A voltage source at rest is a true short: the rounding in its few microhms would stop a simulator.
                    self._parts.append(replace(part, resistance=0.0))
                case Branch():
                    self._parts.append(part)
                case Measured():
                    self._add_measured(part)
                case ModelledPart():
                    self._add_modelled(part, faintest)
        self.circuit = Circuit(tuple(self._parts), design.ports)

    def _spare_inductances(self, design: Design) -> dict[str, float]:
        spare = {part.name: self._states[part.operation].spare_inductance for part in design.modelled}
        top = self._band[-1:]
        for part in design.parts:
            if isinstance(part, Measured) and part.has_two_terminals:
                spare[part.name] = 1 / abs(2 * np.pi * top * part.admittance(top)).item()
        return spare

    def _add_modes(self, name: str, nodes: tuple[str, ...], modes: Sequence[Mode]) -> None:
        self.modes[name] = modes
        self._parts.append(modal_block(name, nodes, modes))

    def _add_mutual(self, mutual: Mutual) -> None:
        paths = tuple((_inductor_name(path), 0) if path in self._given_up else path for path in mutual.paths)
        if paths:
            self._parts.append(replace(mutual, paths=paths))

    def _add_inductors(self, part: Measured | ModelledPart) -> tuple[str, ...]:
        """Those that its coupled windings give up. Returns the nodes of what is left of the part."""
        nodes = list(part.nodes)
        for (owner, winding), inductance in self._given_up.items():
            if owner == part.name:
                name = _inductor_name((owner, winding))
                self._parts.append(Branch(name, (nodes[2 * winding], name), inductance=inductance))
                nodes[2 * winding] = name
        return tuple(nodes)

    def _add_measured(self, part: Measured) -> None:
        nodes = self._add_inductors(part)
        if (part.name, 0) in self._given_up:
            part = without_inductance(part, self._band, self._given_up[part.name, 0])
        self._parts.append(replace(part, nodes=nodes))
        self.modes[part.name] = measured_modes(part, self._band)

    def _add_modelled(self, part: ModelledPart, faintest: float) -> None:
        nodes = self._add_inductors(part)
        state = self._states[part.operation]
        outside = tuple(self._given_up.get((part.name, winding), 0.0) for winding in range(len(nodes) // 2))
        self._add_modes(part.name, nodes, state.winding_modes(outside))
        self._add_modes(f"{part.name}\ncapacitance", part.nodes, state.capacitance_modes(faintest))


def _inductor_name(path: CurrentPath) -> str:
    """Of the inductor that a winding gives up, and of the node behind it."""
    part, winding = path
    return f"{part}\nwinding {winding + 1}"
