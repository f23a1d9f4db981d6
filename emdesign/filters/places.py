"""The keys of [filter.parts] that say where a part stands on the board, and what shape a bought part has."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from emdesign.errors import InputError
from emdesign.geometries.board import Axis
from emdesign.study.document import Document
from emdesign.study.parameters import Parameter, parameters_of, read_values
from emdesign.units import Angle, Length

_EXAMPLES = {
    "position": 'x and y, as in position = ["20 mm", "0 mm"]',
    "loop": 'its width and height, as in loop = ["15 mm", "8 mm"]',
    "body": 'its length, thickness and height, as in body = ["18 mm", "7 mm", "13 mm"]',
}


@dataclass(frozen=True, kw_only=True)
class PlaceTable:
    """Each part has its own, copies and part numbers too."""

    position: tuple[Length, Length] | None = None
    rotation: Angle = 0.0
    standoff: Length = 0.0
    axis: Axis = "vertical"


@dataclass(frozen=True, kw_only=True)
class ShapeTable:
    """Of a bought part with two terminals. A copy has its original's, and a part number the catalogue's."""

    loop: tuple[Length, Length] | None = None
    body: tuple[Length, Length, Length] | None = None


@dataclass(frozen=True)
class Place:
    """Of the part of that `name`. `given` holds what its line says, with the position as x and y."""

    name: str
    given: dict[str, Any]
    is_placed: bool

    @classmethod
    def read(cls, name: str, table: Document, folder: Path) -> "Place":
        given = read_keys(PlaceTable, f"[filter.parts] {name}", table, folder)
        if "position" in given:
            given["x"], given["y"] = given.pop("position")
            given.setdefault("rotation", 0.0)
        return cls(name, given, is_placed="x" in given)

    def moved_by(self, varied: Collection[str]) -> "Place":
        """A part needs no position if both its x and its y are among the `varied` names, in lower case."""
        if not all(self.key(axis).casefold() in varied for axis in "xy"):
            return self
        return replace(self, given={"rotation": 0.0} | self.given, is_placed=True)

    def key(self, name: str) -> str:
        """The study's name for one of its values."""
        return f"{self.name}_{name}"

    def parameters(self, is_modelled: bool) -> dict[str, Parameter]:
        """By the study's names for them."""
        own = parameters_of(PlaceTable)
        listed = [Parameter(name, float, "m") for name in "xy"] + [own["rotation"]] if self.is_placed else []
        listed += [own["standoff"], *[own["axis"]] * is_modelled]
        return {self.key(each.name): replace(each, name=self.key(each.name)) for each in listed}


def without(keys: type, table: Document) -> Document:
    """What a part's `table` holds besides the `keys` of one of the tables here."""
    return {key: value for key, value in table.items() if key not in parameters_of(keys)}


def read_keys(keys: type, label: str, table: Document, folder: Path) -> dict[str, Any]:
    """What a part's `table` gives of the `keys` of one of the tables here."""
    known = parameters_of(keys)
    written = {key: value for key, value in table.items() if key in known}
    for key in written.keys() & _EXAMPLES:
        if not isinstance(written[key], list | tuple) or len(written[key]) != len(known[key].members):
            raise InputError(f"{label}: {key} needs {_EXAMPLES[key]}.")
    try:
        return read_values(label, written, known, folder) if written else {}
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
