"""One filter or one component, over the band: as S-parameters, a Touchstone file or a SPICE subcircuit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError, SolveError
from emdesign.network.circuit import MOST_PORTS, Circuit
from emdesign.network.coupled import constant, given_up, without_inductance
from emdesign.network.equivalent import Mode, Modes, capacitor_modes, measured_modes, modal_block
from emdesign.network.leads import lead_dampers, with_dampers
from emdesign.network.match import Match
from emdesign.network.parts import REFERENCE, Block, Branch, Measured, Mutual, Part, StrayCapacitance
from emdesign.network.sources import Source
from emdesign.network.touchstone import touchstone_text
from emdesign.operation.operation import Operation
from emdesign.operation.part_state import PartState
from emdesign.solvers.ladder import Terminals
from emdesign.study.parameters import Values
from emdesign.study.settings import Band
from emdesign.units import show

# Decibels by which a subcircuit may miss: what is aimed at, what is allowed, and what is with a noisy measured part.
AIM, ALLOWED, ALLOWED_MEASURED = 0.15, 0.5, 3.0
_ROUNDS = 4
# Inner resonances cost the simulator time. Those that change the capacitance by less than the first of these shares are
# left in it, if the aim is still met. Otherwise the next is tried.
_FAINTEST = 0.03, 3e-3, 1.5e-4


@dataclass(frozen=True)
class ModelledPart:
    """A modelled part on its nodes."""

    name: str
    nodes: tuple[str, ...]
    operation: Operation

    @property
    def block(self) -> Block:
        """Each use of it is a solve."""
        solve = self.operation.terminals
        return Block(self.name, self.nodes, lambda f: solve(f).admittance, lambda f: np.linalg.inv(solve(f).impedance))


@dataclass(frozen=True)
class Design:
    parts: tuple[Branch | Measured | Mutual | StrayCapacitance | ModelledPart, ...]
    ports: tuple[str, ...]
    model: str
    band: Band
    sources: tuple[Source, ...] = ()  # of noise. Among the `parts` they are at rest.

    @classmethod
    def of_component(cls, at: Operation, band: Band) -> "Design":
        """Each end of a winding is a port."""
        ports = tuple(f"{end}{winding + 1}" for winding in range(at.role.windings) for end in ("start", "end"))
        return cls((ModelledPart(at.component.kind, ports, at),), ports, at.model.name, band)

    def scattering(self, frequency: Array) -> Array:
        rising, places = np.unique(frequency, return_inverse=True)
        return self._circuit(self._terminals(rising)).scattering(rising)[places]

    def network(self) -> Any:
        import skrf

        frequency = skrf.Frequency.from_f(self.band.frequency, unit="Hz")
        network = skrf.Network(frequency=frequency, s=self.scattering(self.band.frequency), z0=REFERENCE)
        network.port_names = list(self.ports)
        return network

    def touchstone(self, title: str) -> str:
        s = self.scattering(self.band.frequency)
        return touchstone_text(self.band.frequency, s, [*self._notes(title), f"ports: {', '.join(self.ports)}"])

    def spice(self, name: str, title: str) -> str:
        """Fitted over the band and down to direct current, and then checked at 100 points a decade or more."""
        from emdesign.network.subcircuit import is_trapezoid, subcircuit

        low, high = self.band.start or self.band.frequency[1] / 10, self.band.stop
        below = np.geomspace(min(low / 10, 1e-2), low, 3 + 3 * int(max(np.log10(low / 1e-2), 1)))[:-1]
        own = self.band.frequency[self.band.frequency > 0][:: 1 + self.band.points // 2000]
        within = np.union1d(np.geomspace(low, high, 20 + int(100 * np.log10(high / low))), own)
        operations = dict.fromkeys(part.operation for part in self.parts if isinstance(part, ModelledPart))
        states = {at: PartState(at, np.append(below, within)) for at in operations}
        exact = self._circuit({at: state.terminals for at, state in states.items()})
        measured = any(isinstance(part, Measured) for part in self.parts)
        for faintest in _FAINTEST[-1:] if measured else _FAINTEST:
            circuit, modes = self._equivalent(states, within, faintest)
            match = Match(exact, circuit, within if measured else np.append(below, within))
            if (misses := match.misses(modes)).max() <= AIM:
                break
        for _ in range(_ROUNDS):
            if misses.max() <= AIM or (trial := match.misses(better := match.improved(modes))).max() >= misses.max():
                break
            modes, misses = better, trial
        dampers = lead_dampers(circuit, high)
        damped = Match(exact, with_dampers(circuit, dampers), match.frequency).misses(modes)
        dampers, misses = (dampers, damped) if (damped <= misses + AIM).all() else ({}, misses)
        through = misses[-len(within) :, match.through].max(1)
        allowed = ALLOWED_MEASURED if measured else ALLOWED
        if through.max() > allowed:
            raise SolveError(
                f"no passive circuit was found within {allowed:g} dB of this design: the best misses by "
                f"{through.max():.2g} dB at {show(within[through.argmax()], 'Hz', 3)}. Narrow [band], or export "
                "Touchstone. (A lossy permeability that is constant over frequency has no such circuit.)"
            )
        fit = f"Passive. Its transmission is within {through.max():.2g} dB from {low:.4g} Hz to {high:.4g} Hz."
        placed = [part for part in self.parts if isinstance(part, ModelledPart)]
        cores = [f"{part.name} {note}" for part in placed for note in states[part.operation].notes]
        text = subcircuit(name, circuit, modes, dampers).text(*self._notes(title), fit, *cores, "Earth is node 0.")
        if self.sources and all(map(is_trapezoid, self.sources)):
            noisy = subcircuit(f"noisy_{name}", circuit, modes, dampers, self.sources)
            text += noisy.text("With its sources running.")
        return text

    def _notes(self, title: str) -> list[str]:
        warnings = [text for part in self.parts if isinstance(part, ModelledPart) for text in part.operation.warnings]
        return [title, f"Written by emdesign, from the model {self.model}.", *dict.fromkeys(warnings)]

    def _terminals(self, frequency: Array) -> dict[Operation, Terminals]:
        operations = dict.fromkeys(part.operation for part in self.parts if isinstance(part, ModelledPart))
        return {at: at.terminals(frequency) for at in operations}

    def _circuit(self, solved: Mapping[Operation, Terminals]) -> Circuit:
        def block(part: ModelledPart) -> Part:
            terminals = solved[part.operation]
            rows = partial(np.searchsorted, terminals.frequency)
            return Block(
                part.name,
                part.nodes,
                lambda frequency: terminals.admittance[rows(frequency)],
                lambda frequency: np.linalg.inv(terminals.impedance[rows(frequency)]),
            )

        return Circuit(
            tuple(block(part) if isinstance(part, ModelledPart) else part for part in self.parts), self.ports
        )

    def _equivalent(self, states: Mapping[Operation, PartState], band: Array, faintest: float) -> tuple[Circuit, Modes]:
        """A circuit in which only branches are coupled, and the modes of each of its other parts."""
        mutuals = [constant(part, band) for part in self.parts if isinstance(part, Mutual)]
        lumped = {part.name: float(part.inductance) for part in self.parts if isinstance(part, Branch)}
        spare = {
            part.name: states[part.operation].spare_inductance for part in self.parts if isinstance(part, ModelledPart)
        }
        for part in self.parts:
            if isinstance(part, Measured) and part.has_two_terminals:
                spare[part.name] = float(1 / abs(2 * np.pi * band[-1] * part.admittance(band[-1:])[0]))
        taken = given_up(mutuals, lumped, spare)
        # No user's name holds a line break.
        inner = {path: f"{path[0]}\nwinding {path[1] + 1}" for path in taken}

        parts: list[Part] = []
        modes: dict[str, list[Mode]] = {}
        for part in self.parts:
            if isinstance(part, Mutual):
                mutual = constant(part, band)
                paths = tuple((inner[path], 0) if path in inner else path for path in mutual.paths)
                parts += [replace(mutual, paths=paths)] if paths else []
                continue
            if isinstance(part, StrayCapacitance):
                modes[part.name] = capacitor_modes(part.matrix)
                parts.append(modal_block(part.name, part.nodes, modes[part.name]))
                continue
            if isinstance(part, Branch):
                # A voltage source at rest is a true short: the rounding in its few microhms would stop a simulator.
                is_source = any(source.name == part.name for source in self.sources)
                parts.append(replace(part, resistance=0.0) if is_source else part)
                continue
            own = {winding: inductance for (name, winding), inductance in taken.items() if name == part.name}
            behind = list(part.nodes)
            for winding, inductance in own.items():
                behind[2 * winding] = name = inner[part.name, winding]
                parts.append(Branch(name, (part.nodes[2 * winding], name), inductance=inductance))
            if isinstance(part, Measured):
                rest = without_inductance(part, band, own[0]) if own else part
                parts.append(replace(rest, nodes=tuple(behind)))
                modes[part.name] = measured_modes(rest, band)
            else:
                state, stray = states[part.operation], f"{part.name}\ncapacitance"
                modes[part.name] = state.winding_modes(tuple(own.get(k, 0.0) for k in range(len(behind) // 2)))
                modes[stray] = state.capacitance_modes(faintest)
                parts += [modal_block(part.name, tuple(behind), modes[part.name])]
                parts += [modal_block(stray, part.nodes, modes[stray])]
        return Circuit(tuple(parts), self.ports), modes


def circuit_exporters(design: Callable[[Values, Any], Design]) -> dict[str, Callable[[Values, Any, Path, str], None]]:
    """By suffix, given what makes a design of values and a level."""

    def write(values: Values, level: Any, path: Path, title: str) -> None:
        made, suffix = design(values, level), path.suffix.casefold()
        if suffix not in (".cir", f".s{len(made.ports)}p"):
            raise InputError(f"this design has {len(made.ports)} ports. Name the file {path.stem}.s{len(made.ports)}p.")
        path.write_text(made.spice(path.stem, title) if suffix == ".cir" else made.touchstone(title), encoding="utf-8")

    return dict.fromkeys([".cir", *(f".s{ports}p" for ports in range(1, MOST_PORTS + 1))], write)
