"""[filter.parts]: which parts there are, where they are connected, and the names under which their values vary."""

from collections.abc import Callable, Collection, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.filters.couplings import CoupledPair, check_couplings
from emdesign.filters.entry import Entry
from emdesign.filters.kinds import COUPLING, SOURCES
from emdesign.filters.measured_parts import PartFile, measured_parts, node_pairs
from emdesign.filters.part_tables import PartTables, listed_words
from emdesign.filters.settings import FilterTable
from emdesign.network.connections import check_connections
from emdesign.network.parts import EARTH, Block, Part
from emdesign.study.parameters import Parameter, Values, spelling


class Netlist:
    """With the part numbers that its tables name. `chosen` gives it with others."""

    def __init__(self, table: FilterTable, folder: Path) -> None:
        self._written = written = PartTables(table.parts, table.catalogue, folder, table.supply_voltage)
        self.ports = written.nodes("[filter] ports", table.ports)
        self.inputs = self.ports[::2]
        self.places = written.places
        self._variants: dict[tuple[str, ...], Netlist] = {}
        # By the names of their parameters, the parts that are chosen from the catalogue.
        self.choices = {f"{name}_part": name for name, own in written.tables.items() if "part" in own}
        numbers = {name: self._written.number(name, written.tables[name]["part"]) for name in self.choices.values()}
        self._connect(numbers)

        free = [entry for entry in self._listed if entry.original not in numbers]
        self.parameters = {each.name: each for entry in free for each in entry.parameters.values()}
        self.parameters |= {key: Parameter(key, str, choices=tuple(self._written.catalogue)) for key in self.choices}
        self.given |= {key: numbers[name] for key, name in self.choices.items()}
        check_connections({entry.name: entry.nodes for entry in self.entries}, self.ports)
        self.converter = self._converter(table.converter)

    def chosen(self, values: Values) -> tuple["Netlist", Values]:
        """The netlist with the part numbers that `values` choose, and the values with those parts' own."""
        if not self.choices:
            return self, values
        numbers = tuple(self._written.number(name, np.ravel(values[key])[0]) for key, name in self.choices.items())
        if numbers not in self._variants:
            variant = copy(self)
            variant._connect(dict(zip(self.choices.values(), numbers, strict=True)))
            self._variants[numbers] = variant
        variant = self._variants[numbers]
        return variant, {**values, **variant._of_catalogue}

    def parts(
        self,
        values: Values,
        modelled: Callable[[Entry], Part] | None,
        factors: Mapping[str, Array] | None = None,
        extended: bool = False,
    ) -> list[Part]:
        """The circuit for every metric and export, but for what a layout adds. Its sources are at rest.

        Args:
            values: Numbers, or columns (n, 1) for a batch.
            modelled: Makes a modelled part. Without it, they are blocks that cannot be solved, and nothing couples.
            factors: By which parts' values are off, by their own names.
            extended: Whether files are carried on below their lowest frequency.
        """
        parts: list[Part] = []
        for entry in self.entries:
            if entry.modelled:
                parts.append(modelled(entry) if modelled else Block(entry.name, entry.nodes, np.zeros_like))
            elif measured := entry.extended if extended else entry.measured:
                parts.append(measured)
            else:
                parts += entry.branches(values, (factors or {}).get(entry.name, 1.0))
        named = {part.name: part for part in parts}
        return parts + [pair.mutual(values, named) for pair in self.couplings if modelled]

    @cached_property
    def has_sources(self) -> bool:
        return any(entry.kind in SOURCES for entry in self.entries)

    def has_tolerances(self, values: Values) -> bool:
        of_catalogue = self.choices and any("tolerance" in table for table in self._written.catalogue.values())
        return bool(of_catalogue) or any(entry.key("tolerance") in values for entry in self.entries)

    def check_files_cover(self, frequency: Array) -> None:
        for entry in self.entries:
            if entry.measured:
                entry.measured.check_covers(frequency)

    def complete(self, given: Collection[str]) -> None:
        for name, parameter in self.parameters.items():
            if parameter.default is ... and name not in given:
                raise InputError(f"[filter.parts] {name} lacks its value. Give it one there, or under [variables].")
        for entry in self._listed:
            label, has = f"[filter.parts] {entry.name}", {key for key in entry.parameters if entry.key(key) in given}
            if entry.kind == COUPLING and not has:
                raise InputError(f"{label} needs k or mutual_inductance, as in k = 0.03.")
            if entry.capture and has & {"amplitude", "rise_time", "duty"}:
                raise InputError(f"{label} has a waveform, so it takes no amplitude, rise_time or duty.")
            if entry.kind in SOURCES and not entry.capture and not has >= {"amplitude", "rise_time"}:
                raise InputError(f"{label} needs amplitude and rise_time, or a waveform.")

    def check(self, values: Values) -> None:
        netlist, values = self.chosen(values)
        for entry in netlist._listed:
            entry.check(values)
            if entry.derating and entry.key("bias") not in values:
                raise InputError(f"{entry.original} has a derating, so it needs a bias, or [filter] a supply_voltage.")
        check_couplings(netlist.couplings, values)

    def _connect(self, numbers: Mapping[str, str]) -> None:
        """Make the entries, with these part `numbers` by the parts' names."""
        tables = self._written.tables
        read = {
            name: self._written.original(name, numbers.get(name)) for name in tables if "same_as" not in tables[name]
        }
        originals = {name: part.entry for name, part in read.items()}
        self.given = {key: value for name in read if name not in numbers for key, value in read[name].given.items()}
        self._of_catalogue = {key: value for name in numbers for key, value in read[name].given.items()}
        self._listed = [originals.get(name) or self._written.copy(name, tables[name], originals) for name in tables]
        self.entries = [entry for entry in self._listed if entry.kind != COUPLING]
        self._connect_files({name: part.file for name, part in read.items() if part.file})
        self.couplings = [CoupledPair.read(entry, self.entries) for entry in self._listed if entry.kind == COUPLING]
        self.node_count = len({node for entry in self.entries for node in entry.nodes})
        for entry in self.entries:
            for start, end in node_pairs(entry.nodes):
                if entry.modelled and start == end:
                    raise InputError(
                        f"{entry.name} has both ends of a winding on the node {start!r}. "
                        "Letter case does not tell nodes apart."
                    )

    def _connect_files(self, read: Mapping[str, PartFile]) -> None:
        """How a file's ports meet its nodes depends on the parts around it, so this waits until all are known."""
        files = {entry.name: (read[entry.original], entry.nodes) for entry in self.entries if entry.original in read}
        if not files:
            return
        others = [entry for entry in self.entries if entry.name not in files and entry.kind not in SOURCES]
        links = [pair for entry in others if not entry.is_capacitor for pair in node_pairs(entry.nodes)]
        parts = measured_parts(files, links, self.ports)
        self.entries = [replace(entry, measured=parts.get(entry.name, entry.measured)) for entry in self.entries]

    def _converter(self, written: Any) -> frozenset[str]:
        """The parts that are named, the sources, and whatever these reach without passing a port or earth."""
        names = [entry.name for entry in self.entries]
        words = [] if written is None else listed_words("[filter] converter", written, "parts")
        found = {spelling("part of the converter:", word, names) for word in words}
        found |= {entry.name for entry in self.entries if entry.kind in SOURCES}
        for _ in self.entries:
            inner = {node for entry in self.entries if entry.name in found for node in entry.nodes} - {
                EARTH,
                *self.ports,
            }
            found |= {entry.name for entry in self.entries if inner & set(entry.nodes)}
        return frozenset(found)
