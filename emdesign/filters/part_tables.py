"""Reads the lines of [filter.parts] and [filter.catalogue], with the files that they name."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emdesign.errors import InputError
from emdesign.filters.entry import LOOP, MAIN, Entry
from emdesign.filters.kinds import COUPLING, SOURCES, TABLES
from emdesign.filters.measured_parts import PartFile
from emdesign.filters.part_data import CapturedPeriod, Derating
from emdesign.filters.places import Place, PlaceTable, ShapeTable, read_keys, without
from emdesign.geometries import KINDS
from emdesign.network.parts import EARTH
from emdesign.network.spice_model import SpiceModel, read_subcircuit
from emdesign.study.document import Document
from emdesign.study.parameters import Values, parameters_of, read_values, require, spelling

MOST_PARTS = 200
_NATURE_AT = np.array([100.0])  # Hz: where a subcircuit shows whether it is a capacitor

_OF_LAYOUT = parameters_of(PlaceTable) | parameters_of(ShapeTable)


class ReadPart(NamedTuple):
    entry: Entry
    given: Values  # the numbers in its table, by the study's names for them
    file: PartFile | None = None


class PartTables:
    """From the two tables as they are written. `supply_voltage` is the bias of a ceramic that has none of its own."""

    def __init__(self, parts: Any, catalogue: Any, folder: Path, supply_voltage: float | None) -> None:
        if not isinstance(parts, dict) or not 0 < len(parts) <= MOST_PARTS:
            raise InputError(
                f"[filter.parts] needs 1 to {MOST_PARTS} lines such as "
                'C1 = { kind = "capacitor", nodes = "in earth", value = "10 nF" }.'
            )
        self._folder, self._supply_voltage, self.catalogue = folder, supply_voltage, _catalogue(catalogue)
        self._spellings = dict.fromkeys(("earth", "ground", "gnd", "0"), EARTH)
        lines = {name: _table(name, written) for name, written in parts.items()}
        self.places = {name: Place.read(name, line, folder) for name, line in lines.items()}
        self.tables = {name: without(PlaceTable, line) for name, line in lines.items()}
        self._read: dict[tuple[str, str | None], ReadPart] = {}

    def nodes(self, label: str, written: Any) -> tuple[str, ...]:
        """Letter case is free, and the first spelling is kept."""
        return tuple(
            self._spellings.setdefault(word.casefold(), word) for word in listed_words(label, written, "nodes")
        )

    def number(self, name: str, written: Any) -> str:
        """A part number for the part of that `name`, as the catalogue spells it."""
        if extra := self.tables[name].keys() - {"part", "nodes"}:
            raise InputError(f"[filter.parts] {name} is from the catalogue, so it cannot have its own {extra.pop()}.")
        if not self.catalogue:
            raise InputError(f"[filter.parts] {name} names a part number, but there is no [filter.catalogue].")
        return spelling(f"part number for {name}:", str(written), self.catalogue)

    def original(self, name: str, number: str | None) -> ReadPart:
        """A part that is no copy, with its part `number` if it has one. Each is read once."""
        if (name, number) not in self._read:
            label, table = f"[filter.parts] {name}", self.tables[name]
            if number is not None:
                label, table = f"[filter.catalogue] {number}", self.catalogue[number] | {"nodes": table.get("nodes")}
            kinds = [*TABLES, MAIN, *KINDS] if number is None else sorted(TABLES.keys() - {COUPLING, *SOURCES})
            if not isinstance(table.get("kind"), str):
                raise InputError(f"{label} needs a kind: {', '.join(kinds)}.")
            kind = spelling(f"kind of part for {name}:", table["kind"], kinds)
            own = {key: value for key, value in without(ShapeTable, table).items() if key != "kind"}
            nodes = () if kind == COUPLING else self.nodes(f"{label}: nodes", own.pop("nodes", None))
            if kind == MAIN and own:
                raise InputError(f"{label} takes its values from [component]. Move {', '.join(own)} there.")
            entry = Entry(name, name, kind, nodes, own)
            read = ReadPart(entry, {}) if entry.modelled else self._with_values(entry, label)
            self._read[name, number] = _with_shape(read, label, read_keys(ShapeTable, label, table, self._folder))
        return self._read[name, number]

    def _with_values(self, entry: Entry, label: str) -> ReadPart:
        known, folder = parameters_of(TABLES[entry.kind]) | entry.parameters, self._folder
        # The keys that are read elsewhere are named too, for the advice on a misspelt one.
        values = read_values(label, entry.table, known | _OF_LAYOUT, folder)
        if "value" not in known and entry.kind not in SOURCES:
            require(label, known, values)
        file, nodes = None, 0 if entry.kind == COUPLING else 2
        if entry.kind == "touchstone":
            file = PartFile.read(folder / values["file"], values.get("fixture", ""), values.get("pins", ""))
            nodes = file.node_count
        elif entry.kind == "subcircuit":
            solve = read_subcircuit(folder / values["file"], values.get("name", ""))
            nodes = len(_counted(entry, len(solve.pins)).nodes)
            entry = replace(
                entry, measured=SpiceModel(entry.name, entry.nodes, _NATURE_AT, solve(_NATURE_AT), solve=solve)
            )
        elif "derating" in values:
            entry = replace(entry, derating=Derating.read(values["derating"], values.get("value"), folder))
            values = values if self._supply_voltage is None else {"bias": self._supply_voltage} | values
        elif "waveform" in values:
            require(label, known, values)
            is_voltage = entry.kind == "switched_voltage"
            entry = replace(
                entry, capture=CapturedPeriod.read(values["waveform"], values["frequency"], is_voltage, folder)
            )
        given = {entry.key(key): value for key, value in values.items() if known[key].numeric}
        return ReadPart(_counted(entry, nodes), given, file)

    def copy(self, name: str, table: Document, originals: dict[str, Entry]) -> Entry:
        if extra := table.keys() - {"same_as", "nodes"}:
            raise InputError(
                f"[filter.parts] {name} is the same as another part, so it cannot have its own {extra.pop()}."
            )
        original = originals[spelling(f"part for {name} to be the same as:", str(table["same_as"]), originals)]
        if original.kind == COUPLING:
            raise InputError(f"[filter.parts] {name}: write each coupling out, and tie their k under [links].")
        nodes = self.nodes(f"[filter.parts] {name}: nodes", table.get("nodes"))
        made = _counted(replace(original, name=name, nodes=nodes), len(original.nodes))
        return replace(made, measured=original.measured and replace(original.measured, name=name, nodes=nodes))


def _with_shape(read: ReadPart, label: str, shape: Values) -> ReadPart:
    entry = read.entry
    if not shape:
        return read
    if entry.modelled:
        raise InputError(f"{label} is modelled, so its own geometry counts. Leave out {' and '.join(shape)}.")
    if entry.kind in (COUPLING, *SOURCES) or len(entry.nodes) != 2:
        raise InputError(f"{label} cannot have a {next(iter(shape))}. That is for a bought part of two terminals.")
    if "loop" not in shape:
        raise InputError(f'{label} has a body, and needs its loop too, as in loop = ["15 mm", "8 mm"].')
    if min(shape.get("body", [1])) <= 0:
        raise InputError(f"{label}: each size of its body must be above 0 mm.")
    entry = replace(entry, has_loop=True, body=shape.get("body"))
    sides = dict(zip(map(entry.key, LOOP), shape["loop"], strict=True))
    return read._replace(entry=entry, given={**read.given, **sides})


def listed_words(label: str, written: Any, what: str) -> list[str]:
    words = re.findall(r"[^\s,;]+", written) if isinstance(written, str) else written
    if not isinstance(words, list) or not words or not all(type(word) in (str, int) for word in words):
        raise InputError(f'{label} must name {what}, as "in out" or ["in", "out"] do.')
    return [str(word).strip() for word in words]


def _table(name: str, written: Any) -> Document:
    check_name("part", name)
    if not isinstance(written, dict):
        raise InputError(f'[filter.parts] {name} must be a table, as in {{ kind = "resistor", nodes = "in out", … }}.')
    return {key.casefold(): value for key, value in written.items()}


def _catalogue(written: Any) -> dict[str, Document]:
    if not isinstance(written or {}, dict) or not all(isinstance(table, dict) for table in (written or {}).values()):
        raise InputError('[filter.catalogue] needs lines such as "R46-100" = { kind = "capacitor", value = "100 nF" }.')
    return {number: {key.casefold(): v for key, v in table.items()} for number, table in (written or {}).items()}


def check_name(what: str, name: str) -> None:
    if not name.isidentifier() or name.startswith("_"):
        raise InputError(f"the {what} {name!r} needs a name of letters, digits and _ that starts with a letter.")


def _counted(entry: Entry, nodes: int) -> Entry:
    if len(entry.nodes) != nodes:
        raise InputError(f"[filter.parts] {entry.name} needs {nodes} nodes, but has {len(entry.nodes)}.")
    return entry
