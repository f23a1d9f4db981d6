"""[variables] and [links]: which designs a study may choose from."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np

from emdesign import units
from emdesign.arrays import Array
from emdesign.errors import BuildError, InputError
from emdesign.optimize.problem import Stock, Variable
from emdesign.study.axis import Axis, read_axis, stock_list
from emdesign.study.document import Document
from emdesign.study.expressions import Expression, dimension, parse_expression
from emdesign.study.features import features_of
from emdesign.study.parameters import Parameter, Values, parameters_of, spelling
from emdesign.study.settings import OptimizeSettings

USUAL_FREQUENCY = 100e3  # at which materials are compared, where the study has no one frequency
# Keys that people --set without their table.
_HOMES = {"mu_r": "core", "points": "sweep", "plan": "sweep"} | dict.fromkeys(
    parameters_of(OptimizeSettings), "optimize"
)


class Space:
    """A design is a dictionary of plain numbers and words. `values` turns it into all that a subject needs."""

    def __init__(self, document: Document, parameters: Mapping[str, Parameter], given: Values, folder: Path) -> None:
        self.folder = folder
        self.parameters = dict(parameters)
        self._open = not parameters  # Any name may be a variable.
        self.fixed = dict(given)
        self.axes: dict[str, Axis] = {}
        variables, links = _in_force(document, parameters)
        linked = names_in(links)
        listed: dict[str, dict[str, Parameter]] = {}  # by the name of a stock list
        order = []
        for key, written in variables.items():
            parameter = self._parameter(key, written, linked)
            order.append(parameter.name)
            if file := stock_list(parameter, written, folder):
                listed.setdefault(file, {})[parameter.name] = parameter
            elif isinstance(written, list | dict):
                self.axes[parameter.name] = read_axis(parameter, written, folder)
            else:
                self.fixed[parameter.name] = parameter.read(written, folder)
        self._stocks = {file: self._read_stock(file, varied) for file, varied in listed.items()}
        self.axes = {name: self.axes[name] for name in order if name in self.axes}
        self.links = self._links(links)
        # So that a material is read once, and not for each design. A label may be a table, which has no hash.
        self._materials = {
            name: dict(zip(map(repr, axis.labels), axis.options, strict=True)) for name, axis in self.axes.items()
        }

    @property
    def stated(self) -> set[str]:
        """The names that the study fixes, varies or links."""
        return {*self.fixed, *self.axes, *self.links}

    @property
    def units(self) -> dict[str, str]:
        """Of the names that expressions may use."""
        return {name: each.unit for name, each in self.parameters.items() if each.numeric}

    @property
    def middle(self) -> dict[str, Any]:
        """The variables that the study gives no value, in the middle of their ranges."""
        unset = {name: axis for name, axis in self.axes.items() if name not in self.fixed}
        middle = {name: axis.value(axis.spread(np.array(0.5)).item()) for name, axis in unset.items()}
        for rows in self._stocks.values():
            middle |= {name: value for name, value in rows[len(rows) // 2].items() if name in unset}
        return middle

    @property
    def stocks(self) -> tuple[Stock, ...]:
        """The variables that share a stock list, and its rows."""
        found = []
        for rows in self._stocks.values():
            places = [[self.axes[name].place(value) for name, value in row.items()] for row in rows]
            found.append(Stock(tuple(map(list(self.axes).index, rows[0])), np.array(places, float)))
        return tuple(found)

    def check_stock(self, design: Values) -> None:
        """Raise `BuildError` unless each stock list has a row with the design's values."""
        for file, rows in self._stocks.items():
            own = {name: design[name] for name in rows[0] if name in design}
            if len(own) == len(rows[0]) > 1 and own not in rows:
                raise BuildError(f"{file} has no row with this {' and '.join(own)}.")

    def design(self, row: Sequence[float]) -> dict[str, Any]:
        return {name: axis.value(x) for (name, axis), x in zip(self.axes.items(), row, strict=True)}

    def rows(self, designs: Iterable[Values]) -> Array:
        """(n, d): the inverse of `design`."""
        places = [[axis.place(design[name]) for name, axis in self.axes.items()] for design in designs]
        return np.array(places).reshape(len(places), len(self.axes))

    def spread(self, unit: Array) -> Array:
        """The rows (n, d) of a plan in the unit box."""
        return np.column_stack([axis.spread(u) for axis, u in zip(self.axes.values(), unit.T, strict=True)])

    def values(self, design: Values) -> dict[str, Any]:
        """The study's values, changed by a design, with the links worked out."""
        values, links = self.fixed.copy(), self.links.copy()
        for key, given in design.items():
            name = spelling("name", key, self.parameters)
            links.pop(name, None)
            known = self._materials.get(name)
            if known and repr(given) in known:
                values[name] = known[repr(given)]
            else:
                values[name] = self.parameters[name].accept(given, self.folder)
        for name, link in links.items():
            found = link(self.with_defaults(values))
            if getattr(found, "ndim", 0):
                raise InputError(f'the link {name} = "{link.text}" needs one frequency. For many, use a sweep.')
            value = float(found)
            if not math.isfinite(value):
                raise BuildError(f'the link {name} = "{link.text}" has no finite value.')
            values[name] = round(value) if self.parameters[name].kind is int else value
        return values

    def values_of_rows(self, designs: Array) -> list[dict[str, Any]]:
        """`values` of each of the designs (n, d), several times as fast. A link that has no value is NaN."""
        with np.errstate(all="ignore"):
            numbers = self.columns(designs)
        names = [*self.axes, *self.links]
        columns = []
        for name in names:
            column = np.broadcast_to(numbers[name], len(designs)).tolist()
            if name in self.axes and self.axes[name].labels:
                column = [self.axes[name].options[round(x)] for x in column]
            elif self.parameters[name].kind is int:
                column = [round(x) if math.isfinite(x) else x for x in column]
            columns.append(column)
        return [self.fixed | dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def described(self, name: str) -> Variable:
        """A variable with the features of its options, if it is a choice."""
        axis, frequency = self.axes[name], self.fixed.get("frequency") or USUAL_FREQUENCY
        return replace(axis.variable, features=features_of(axis.options, frequency)) if axis.labels else axis.variable

    def with_defaults(self, values: Values) -> dict[str, Any]:
        return self._defaults | dict(values)

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        return {name: each.default for name, each in self.parameters.items() if isinstance(each.default, int | float)}

    def columns(self, designs: Array) -> dict[str, Any]:
        """Every number of designs (n, d), for expressions."""
        columns = self.with_defaults(self.fixed) | dict(zip(self.axes, designs.T, strict=True))
        for name, link in self.links.items():
            columns[name] = np.round(link(columns)) if self.parameters[name].kind is int else link(columns)
        return columns

    def _parameter(self, key: str, written: Any, linked: set[str]) -> Parameter:
        """The subject's parameter of that name, or a new one: for links, or for a subject that has none of its own."""
        try:
            return self.parameters[spelling("variable", key, self.parameters)]
        except InputError:
            if not self._open and key.casefold() not in linked:
                if key in _HOMES:
                    raise InputError(f"unknown variable {key!r}. Did you mean {_HOMES[key]}.{key}?") from None
                raise
        sample = written.get("values") or written.get("range") if isinstance(written, dict) else written
        sample = sample[0] if isinstance(sample, list) and sample else sample
        try:
            self.parameters[key] = Parameter(key, float, units.split(str(sample))[1], default=None)
        except InputError:
            self.parameters[key] = Parameter(key, str, default=None)
        return self.parameters[key]

    def _read_stock(self, file: str, varied: Mapping[str, Parameter]) -> list[dict[str, Any]]:
        """Add the axes of the variables that name this file. Gives its rows, as designs hold them."""
        from emdesign.study.stock import read_stock

        others = self.fixed.keys() - {*self.axes, *varied}
        fixed = {name: (self.parameters[name], self.fixed[name]) for name in others}
        rows = read_stock(self.folder / file, varied, fixed)
        for name, parameter in varied.items():
            values = list(dict.fromkeys(row[name] for row in rows))
            self.axes[name] = read_axis(parameter, {"values": values}, self.folder)
        return [
            {name: varied[name].read(cell, self.folder) if varied[name].numeric else cell for name, cell in row.items()}
            for row in rows
        ]

    def _links(self, written: Document) -> dict[str, Expression]:
        links = {}
        for key, text in written.items():
            name = spelling("key in [links]:", key, self.units)
            if name in self.axes:
                raise InputError(f"{name} stands under both [variables] and [links]. Keep one.")
            link = links[name] = parse_expression(str(text), self.units)
            if link.dimension != dimension(self.parameters[name].unit):
                raise InputError(f'the link {name} = "{text}" has the wrong unit.')
        try:
            order = list(TopologicalSorter({name: link.names for name, link in links.items()}).static_order())
        except CycleError as error:
            raise InputError(f"[links] goes round in a circle: {' → '.join(error.args[1])}.") from None
        if unset := set(order) - {*links, *self.axes, *self.with_defaults(self.fixed)}:
            raise InputError(f"[links] uses {min(unset)}, which has no value. Give it one.")
        return {name: links[name] for name in order if name in links}


def _in_force(document: Document, parameters: Mapping[str, Parameter]) -> tuple[Document, Document]:
    """[variables] and [links]. A fixed value overrides a link, and leaves idle the variables that only served it."""
    variables = _dotted(document.get("variables", {}), parameters)
    all_links = _dotted(document.get("links", {}), parameters)
    fixed = {key.casefold() for key, written in variables.items() if not isinstance(written, list | dict)}
    links = {key: text for key, text in all_links.items() if key.casefold() not in fixed}
    if not parameters:  # The user's own models may read any variable.
        return variables, links
    idle = names_in(all_links) - names_in(links) - {name.casefold() for name in parameters}
    return {key: written for key, written in variables.items() if key.casefold() not in idle}, links


def _dotted(table: Document, parameters: Mapping[str, Parameter]) -> Document:
    """TOML reads `sender.turns = …` without quotation marks as a table `sender`. Here it becomes one key again."""
    heads = {name.partition(".")[0].casefold() for name in parameters if "." in name}
    flat: Document = {}
    for key, written in table.items():
        is_head = isinstance(written, dict) and key.casefold() in heads
        flat |= {f"{key}.{inner}": value for inner, value in written.items()} if is_head else {key: written}
    return flat


def names_in(links: Document) -> set[str]:
    """The words that links use, in lower case."""
    return set(re.findall(r"[\w.]+", " ".join(map(str, links.values())).casefold()))
