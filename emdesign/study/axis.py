"""One variable of [variables]: its range, its listed values, or its options from a catalogue."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from emdesign import materials
from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.geometries import catalogue
from emdesign.geometries.core_shape import CoreShape
from emdesign.materials import wire_sizes
from emdesign.materials.wire_catalogue import Litz, litz_family
from emdesign.optimize.problem import Variable
from emdesign.study.parameters import Parameter, read_settings, spelling

MOST_COUNT = 10**9
_FORMS = '[low, high], { values = [...] } or { series = "E6", range = [low, high] }'
# For each kind of key that has a catalogue: the names in a family.
_CATALOGUES: dict[Any, Callable[[str], Iterable[str]]] = {
    materials.Core: materials.core_family,
    CoreShape: lambda family: catalogue.shape_names([family]),
    catalogue.Toroid: lambda family: catalogue.toroid_names([family]),
    Litz: litz_family,
}


@dataclass(frozen=True)
class Choices:
    values: Any = None
    series: str | None = None
    range: Any = None
    catalogue: tuple[str, ...] = ()


@dataclass(frozen=True)
class Axis:
    """A variable. The optimiser sees the place of a word in `labels`, and any other value as it is."""

    parameter: Parameter
    variable: Variable
    labels: tuple[Any, ...] = ()
    options: tuple[Any, ...] = ()  # what the labels stand for, such as materials

    def value(self, x: float) -> Any:
        """What a design holds, where the optimiser has the number x."""
        if self.labels:
            return self.labels[round(x)]
        return round(x) if self.parameter.kind is int else float(x)

    def place(self, value: Any) -> float:
        """The inverse of `value`; NaN for a word that is not among the labels."""
        if self.labels:
            return self.labels.index(value) if value in self.labels else math.nan
        return float(value)

    @property
    def count(self) -> float:
        """How many values it can take."""
        variable = self.variable
        if variable.values:
            return len(variable.values)
        if variable.integer or variable.low == variable.high:
            return round(variable.high - variable.low) + 1
        return math.inf

    def spread(self, u: Array) -> Array:
        """From the unit interval, giving each discrete value an equal share of it."""
        low, high, values = self.variable.low, self.variable.high, self.variable.values
        if not self.variable.discrete:
            return np.clip(low * (1 - u) + high * u, low, high)
        places = np.minimum(u * self.count, self.count - 1).astype(int)
        return np.array(values)[places] if values else low + places


def stock_list(parameter: Parameter, written: Any, folder: Path) -> str:
    """The file that `{ catalogue = "stock.csv" }` names, if that is what is written."""
    if not isinstance(written, dict):
        return ""
    choices = read_settings(Choices, f"[variables] {parameter.name}", written, folder)
    files = [name for name in choices.catalogue if Path(name).suffix[1:].isalpha()]
    if files and choices != Choices(catalogue=(files[0],)):
        raise InputError(f"[variables] {parameter.name} takes one stock list alone, without families or values.")
    return files[0] if files else ""


def read_axis(parameter: Parameter, written: Any, folder: Path) -> Axis:
    """From a list or a table under [variables]."""
    choices = _choices(parameter, written, folder)
    listed = choices.range if choices.values is None else choices.values
    values = [parameter.read(each, folder) for each in listed]
    if parameter.numeric:
        return Axis(parameter, _numeric_variable(parameter, choices, values))
    places = tuple(map(float, range(len(listed))))
    variable = Variable(0, places[-1], values=places, categorical=True)
    return Axis(parameter, variable, labels=tuple(listed), options=tuple(values))


def _choices(parameter: Parameter, written: Any, folder: Path) -> Choices:
    """With either `values`, or a `range` of two and perhaps its `series`."""
    if not isinstance(written, dict):
        choices = Choices(range=written) if parameter.numeric else Choices(values=written)
    else:
        choices = read_settings(Choices, f"[variables] {parameter.name}", written, folder)
    if choices.catalogue:
        choices = Choices(values=_from_catalogue(parameter, choices))
    if choices.values is None:
        is_well_formed = isinstance(choices.range, list) and len(choices.range) == 2
    else:
        stand_alone = choices.range is None and choices.series is None
        is_well_formed = stand_alone and isinstance(choices.values, list) and len(choices.values) > 0
    if not is_well_formed:
        raise InputError(f"[variables] {parameter.name} = {written} must be {_FORMS}.")
    return choices


def _numeric_variable(parameter: Parameter, choices: Choices, values: list[float]) -> Variable:
    """`values` are the listed ones, or the ends of the range, in SI units."""
    label = f"[variables] {parameter.name}"
    integer = parameter.kind is int
    if integer and max(map(abs, values)) > MOST_COUNT:
        raise InputError(f"{label} reaches past the limit of {MOST_COUNT:,}.")
    if ends := choices.range:
        # Gauges count the other way, so either order is natural.
        if values[0] > values[1] and "awg" not in str(ends).casefold():
            raise InputError(f"{label} = {ends} has its bounds reversed. Write {ends[::-1]}.".replace("'", '"'))
        low, high = sorted(values)
        if choices.series is None:
            is_whole_turn = parameter.unit == "rad" and math.isclose(high - low, math.tau)
            return Variable(low, high, integer=integer, periodic=is_whole_turn)
        values = list(_series(choices.series, low, high))
        if not values:
            raise InputError(f"{label}: the series {choices.series} has no value within {ends}.")
    return Variable(min(values), max(values), integer=integer, values=tuple(sorted(set(values))))


def _from_catalogue(parameter: Parameter, choices: Choices) -> list[str]:
    """The names in these families of the catalogue, each once."""
    if parameter.kind not in _CATALOGUES:
        raise InputError(f"[variables] {parameter.name} has no catalogue. Write {_FORMS}.")
    if choices != Choices(catalogue=choices.catalogue):
        raise InputError(f"[variables] {parameter.name} takes a catalogue alone, without values, range or series.")
    return list(dict.fromkeys(name for family in choices.catalogue for name in _CATALOGUES[parameter.kind](family)))


def _series(name: str, low: float, high: float) -> Sequence[float]:
    from emdesign.network import e_series

    name = spelling("series", name, [*wire_sizes.SERIES, *e_series.SERIES])
    if name in wire_sizes.SERIES:
        return list(wire_sizes.wire_sizes(name, low, high).values())
    return e_series.between(name, low, high)
