"""The keys of a study file's tables, which besides plain values hold materials, wire sizes and models."""

from collections.abc import Callable, Mapping
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from emdesign import materials
from emdesign.errors import InputError
from emdesign.geometries import catalogue
from emdesign.geometries.core_shape import CoreShape
from emdesign.keys import Key, read_value, read_values, require, spelling
from emdesign.materials.wire_catalogue import Litz, named_litz
from emdesign.materials.wire_sizes import is_wire_size, wire_radius

__all__ = ["Parameter", "Values", "as_written", "parameters_of", "read_settings", "read_values", "require", "spelling"]

T = TypeVar("T")
Values = Mapping[str, Any]
_SHAPES: dict[Any, Callable[[str], Any]] = {CoreShape: catalogue.core_shape, catalogue.Toroid: catalogue.toroid}


class Parameter(Key):
    """A key that a study file, a variable or a call from Python may set."""

    @property
    def reader(self) -> Callable[[Any, Path], Any] | None:
        if self.kind is materials.Core:
            return materials.core_from
        if self.kind is materials.Conductor:
            return lambda written, _: materials.conductor_from(written)
        if self.kind is Litz:
            return lambda written, _: written if isinstance(written, Litz) else named_litz(written)
        if self.kind in _SHAPES:
            return self._shape
        if self.repeated and self.members[0].kind in (str, Any) and not self.members[0].choices:
            return self._words
        return None

    def parse(self, written: Any) -> float | int:
        if self.name.endswith("radius") and is_wire_size(written):
            return wire_radius(written)
        return super().parse(written)

    def read(self, written: Any, folder: Path) -> Any:
        """From a study file, where a quantity carries its unit."""
        # A table of designs has a number in each of many thousand cells.
        return self.parse(written) if self.numeric else read_value(self, written, folder)

    def accept(self, given: Any, folder: Path) -> Any:
        """From Python, where a plain number is in SI units."""
        if self.numeric and (type(given) is float or (isinstance(given, Real) and not isinstance(given, bool))):
            return self.number(given)
        if given is None and (self.default is None or self.kind is materials.Core):
            return None
        if self.kind in (materials.Core, materials.Conductor) and isinstance(given, self.kind):
            return given
        if self.numeric and not isinstance(given, str | bool):
            if self.name != "frequency":
                raise InputError(f"{self.name} must be one number. For many designs, use a sweep.")
            return _frequencies(given)
        if isinstance(given, str) and given in self.choices:
            return given
        return self.read(given, folder)

    def _shape(self, written: Any, folder: Path) -> Any:
        """By its name in the catalogue, or as a table of its letters."""
        if isinstance(written, str):
            return _SHAPES[self.kind](written)
        return read_value(Key.of(self.name, self.kind), written, folder)

    def _words(self, written: Any, _: Path) -> tuple[Any, ...]:
        words = written if isinstance(written, list | tuple) else [written]
        for word in words:
            # From Python, a model may be a function or a level.
            is_model = self.members[0].kind is Any and (callable(word) or hasattr(word, "solve"))
            if not (isinstance(word, str) or is_model):
                raise InputError(f'{self.name} = {written} must be a list of texts, such as ["one", "another"].')
        return tuple(words)


def _frequencies(given: Any) -> Any:
    try:
        array = np.array(given)
    except ValueError:  # ragged
        array = np.array([])
    if array.dtype.kind not in "fiu" or array.ndim > 1 or not array.size or not np.isfinite(array).all():
        raise InputError("frequency must be a finite number in hertz, or a flat array of them.")
    return array.astype(float) if array.ndim else float(array)


def parameters_of(table: Any) -> dict[str, Parameter]:
    """A dataclass's fields. Those of a component within it (the choke of a pair) stand beside its own."""
    return dict(_parameters_of(table))


@cache
def _parameters_of(table: Any) -> dict[str, Parameter]:
    found: dict[str, Parameter] = {}
    for parameter in Parameter.fields_of(table):
        is_component = hasattr(parameter.kind, "kind") and all(each.name != "kind" for each in parameter.members)
        found |= parameters_of(parameter.kind) if is_component else {parameter.name: parameter}
    return found


def read_settings(table: type[T], label: str, written: Any, folder: Path) -> T:
    """A table of a study file as the dataclass that describes it."""
    parameters = parameters_of(table)
    values = read_values(label, written, parameters, folder)
    require(label, parameters, values)
    return table(**values)


def as_written(value: Any, unit: str) -> Any:
    """A number in SI units, or a list of them, as a study file has it."""
    if isinstance(value, list | tuple | np.ndarray):
        return [as_written(each, unit) for each in value]
    if not isinstance(value, Real) or isinstance(value, bool):
        return value
    number = float(value)
    if unit:
        return f"{number!r} {unit}"
    return int(number) if number.is_integer() else number
