"""One filter or one component, over the band: as S-parameters, a Touchstone file or a SPICE subcircuit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.network.circuit import MOST_PORTS, Circuit
from emdesign.network.parts import REFERENCE, Block, Branch, Measured, Mutual, Part, StrayCapacitance
from emdesign.network.sources import Source
from emdesign.network.touchstone import touchstone_text
from emdesign.operation.operation import Operation
from emdesign.solvers.ladder import Terminals
from emdesign.study.parameters import Values
from emdesign.study.settings import Band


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

    @property
    def modelled(self) -> list[ModelledPart]:
        return [part for part in self.parts if isinstance(part, ModelledPart)]

    @property
    def operations(self) -> list[Operation]:
        """Each once, though several parts may share it."""
        return list(dict.fromkeys(part.operation for part in self.modelled))

    def scattering(self, frequency: Array) -> Array:
        rising, places = np.unique(frequency, return_inverse=True)
        solved = {at: at.terminals(rising) for at in self.operations}
        return self.circuit(solved).scattering(rising)[places]

    def network(self) -> Any:
        import skrf

        frequency = skrf.Frequency.from_f(self.band.frequency, unit="Hz")
        network = skrf.Network(frequency=frequency, s=self.scattering(self.band.frequency), z0=REFERENCE)
        network.port_names = list(self.ports)
        return network

    def touchstone(self, title: str) -> str:
        s = self.scattering(self.band.frequency)
        return touchstone_text(self.band.frequency, s, [*self.notes(title), f"ports: {', '.join(self.ports)}"])

    def notes(self, title: str) -> list[str]:
        """For the head of a file."""
        warnings = [text for at in self.operations for text in at.warnings]
        return [title, f"Written by emdesign, from the model {self.model}.", *dict.fromkeys(warnings)]

    def circuit(self, solved: Mapping[Operation, Terminals]) -> Circuit:
        """It holds only at the frequencies at which each of the `operations` was `solved`."""

        def block(part: ModelledPart) -> Part:
            terminals = solved[part.operation]
            rows = partial(np.searchsorted, terminals.frequency)
            return Block(
                part.name,
                part.nodes,
                lambda frequency: terminals.admittance[rows(frequency)],
                lambda frequency: np.linalg.inv(terminals.impedance[rows(frequency)]),
            )

        parts = [block(part) if isinstance(part, ModelledPart) else part for part in self.parts]
        return Circuit(tuple(parts), self.ports)


def circuit_exporters(design: Callable[[Values, Any], Design]) -> dict[str, Callable[[Values, Any, Path, str], None]]:
    """By suffix, given what makes a design of values and a level."""

    def write_spice(values: Values, level: Any, path: Path, title: str) -> None:
        from emdesign.operation.spice_export import spice_text

        path.write_text(spice_text(design(values, level), path.stem, title), encoding="utf-8")

    def write_touchstone(values: Values, level: Any, path: Path, title: str) -> None:
        made = design(values, level)
        ports = len(made.ports)
        if path.suffix.casefold() != f".s{ports}p":
            raise InputError(f"this design has {ports} ports. Name the file {path.stem}.s{ports}p.")
        path.write_text(made.touchstone(title), encoding="utf-8")

    return {".cir": write_spice} | {f".s{ports}p": write_touchstone for ports in range(1, MOST_PORTS + 1)}
