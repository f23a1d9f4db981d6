"""[component] and [operating_point]: from their keys' values to the objects that models take."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import fields
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from emdesign.errors import InputError
from emdesign.geometries import KINDS, Assembly, Component
from emdesign.geometries.roles import Role
from emdesign.operation.capture import read_waveform
from emdesign.operation.duties import listed_points
from emdesign.operation.named_tables import NamedTables
from emdesign.operation.operating_point import OperatingPoint
from emdesign.operation.tolerances import CoreTolerances
from emdesign.study.parameters import Values, parameters_of, read_values, require, spelling

if TYPE_CHECKING:
    from emdesign.operation.calibration import Calibration

_NEEDS = {
    "duty": ("waveform", '"triangle"'),
    "layer_gap": ("layers", "2"),
    "enamel_permittivity": ("enamel", '"30 um"'),
    "air_speed": ("ambient_temperature", '"40 degC"'),
    "mounting_resistance": ("ambient_temperature", '"40 degC"'),
    "mounting_temperature": ("mounting_resistance", '"2 K/W"'),
    "input_voltage": ("converter", '"buck"'),
    "output_voltage": ("converter", '"buck"'),
    "output_power": ("converter", '"buck"'),
    "rectifier": ("converter", '"buck"'),
    "line_frequency": ("converter", '"pfc"'),
}
_OF_CONVERTER = ("input_voltage", "output_voltage", "output_power")
_OF_GIVEN_CURRENT = ("current_rms", "current_peak_to_peak", "dc_bias", "waveform", "duty")


class Builder:
    """Knows the parameters of one kind of component at an operating point, and which the tables give."""

    def __init__(self, component: Values, point: Values, folder: Path, label: str = "[component]") -> None:
        self.folder, self.label = folder, label
        kinds = [key for key in component if key.casefold() == "kind"]
        if not kinds or not isinstance(component[kinds[0]], str):
            raise InputError(f'{label} needs a kind: {", ".join(KINDS)}. Write kind = "solenoid", for example.')
        self.kind = spelling("kind", component[kinds[0]].strip().replace(" ", "_").replace("-", "_"), KINDS)
        self._shape, self._point = parameters_of(KINDS[self.kind]), parameters_of(OperatingPoint)
        self._shape |= CoreTolerances.parameters(KINDS[self.kind])
        dimensions = {key: value for key, value in component.items() if key not in kinds}
        for table, written, others, home in (
            (label, dimensions, self._point, "[operating_point]"),
            ("[operating_point]", point, self._shape, label),
        ):
            for key in written.keys() & others:
                raise InputError(f"{key} belongs under {home}, not {table}.")
        self._tables = NamedTables(self._shape, read_values(label, dimensions, self._shape, folder))
        self.parameters, self.given = self._tables.parameters | self._point, self._tables.given
        self.named_windings = self._tables.names.get("windings", ())
        shared, self.points = listed_points(point, self._read_point)
        self.given |= shared
        self.calibration: Calibration | None = None

    def _read_point(self, written: Values) -> dict[str, Any]:
        values = read_values("[operating_point]", written, self._point, self.folder)
        if "waveform" in values:
            values["waveform"] = read_waveform(values["waveform"], self.folder)
        return values

    def calibrate(self, written: Values) -> None:
        """Take the core and the stray capacitance from a [calibration] table."""
        from emdesign.operation.calibration import calibrated

        if "core" not in self.parameters:
            raise InputError(f"[calibration] fits a part's one core, which the kind {self.kind} does not have.")
        self.calibration = calibrated(written, self.given, self.component(self._example).alone, self.folder)
        self.given["core"] = self.calibration.core

    def complete(self, given: Collection[str]) -> None:
        brought = self._brought_by(given)
        groups = [group for group, names in self._tables.names.items() if names]
        require(self.label, self._shape, {*given, *brought, *groups})
        for point in self.points:
            keys = {*given, *point}
            require("[operating_point]", self._point, keys)
            for key, (needed, example) in _NEEDS.items():
                if key in keys and needed not in keys | brought:
                    raise InputError(
                        f"{key} has no effect without {needed}. Add {needed} = {example}, or leave it out."
                    )
            if "converter" in keys and (missing := [key for key in _OF_CONVERTER if key not in keys]):
                raise InputError(f"[operating_point]: a converter needs {', '.join(missing)}.")

    def _brought_by(self, given: Collection[str]) -> set[str]:
        kinds = [KINDS[self.kind], *_fields_of(self.kind)[1].values()]
        return {key for kind in kinds for key in kind.brought_by(given)}

    @cached_property
    def typical(self) -> Assembly:
        """The kind's example with the study's fixed keys, which shows the models that there are for the study."""
        with suppress(InputError):
            return self.component(KINDS[self.kind].specimen(self._example, self.given)).assembly
        return _made(KINDS[self.kind], self._example).assembly

    @cached_property
    def _example(self) -> dict[str, Any]:
        return read_values(self.label, dict(KINDS[self.kind].example), self._shape, self.folder)

    def component(self, values: Values) -> Component:
        return _made(KINDS[self.kind], self._tables.gathered(values))

    def tolerances(self, values: Values) -> CoreTolerances:
        return CoreTolerances(values.get("permeability_tolerance"), values.get("gap_tolerance"))

    def role(self, values: Values) -> Role:
        """Also of a design that is incomplete, or cannot be built."""
        return _made(KINDS[self.kind], self._tables.gathered(values), checked=False).role

    def margins(self, values: Values) -> dict[str, float]:
        """The design's limits of fit. There are none if its dimensions are too far gone to work them out."""
        with suppress(ArithmeticError, ValueError, InputError):
            return _made(KINDS[self.kind], self._tables.gathered(values), checked=False).margins
        return {}

    def point(self, values: Values, index: int = 0) -> OperatingPoint:
        """One of the listed `points`. What the values hold counts for them all."""
        shared = {name: value for name, value in values.items() if name in self._point}
        given = {**self.points[index], **shared}
        if given.get("converter"):
            self._check_converter(given, values)
        if "waveform" in given:
            given["waveform"] = read_waveform(given["waveform"], self.folder)
        if given.get("common_mode_current_rms") and self.role(values).common_load is None:
            raise InputError("one winding has no common mode. Leave out common_mode_current_rms.")
        return OperatingPoint(**given)

    def _check_converter(self, given: Values, values: Values) -> None:
        for key in _OF_GIVEN_CURRENT:
            if given.get(key) is not None:
                raise InputError(f"the converter decides the current. Leave out {key}.")
        if "line_frequency" in given and given["converter"] != "pfc":
            raise InputError('line_frequency has no effect without converter = "pfc". Leave it out.')
        if self.role(values).common_load is not None:
            raise InputError("a converter's inductor has one winding. Add windings = 1.")


def _made(kind: type[Component], values: Values, checked: bool = True) -> Component:
    """From a study's flat keys, among which stand those of any component within it."""
    keys, nested = _fields_of(kind.kind)
    own: dict[str, Any] = {name: values[name] for name in keys if name in values}
    own |= {name: _made(inner, values, checked) for name, inner in nested.items()}
    own = kind.completed(own)
    return kind(**own) if checked else kind.unchecked(**own)


@cache
def _fields_of(kind: str) -> tuple[tuple[str, ...], dict[str, type[Component]]]:
    """A kind's fields, and those among them that are components themselves, as a pair's choke is."""
    nested = {name: hint for name, hint in get_type_hints(KINDS[kind]).items() if hint in KINDS.values()}
    return tuple(field.name for field in fields(KINDS[kind])), nested
