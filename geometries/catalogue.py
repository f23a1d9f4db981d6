"""The bundled shapes of cores, by name and by family. benchmarks/shapes_catalogue.py writes their figures."""

import csv
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from emdesign.constants import MU0
from emdesign.errors import InputError, unknown
from emdesign.geometries.component import check_lengths
from emdesign.geometries.core_path import path_of
from emdesign.geometries.core_shape import OPTIONAL_LETTERS, PLANS, Bobbin, CoreShape
from emdesign.units import Length

DATA = Path(__file__).parent / "data"
MM = 1e-3
RESIDUAL_GAP = 5e-6  # between ground faces, as MAS takes it
# What people and makers write for the catalogue's own first letters.
_SYNONYMS = {"ee": "e", "ef": "e", "elp": "e", "pot": "p", "r": "t", "tn": "t", "tx": "t", "toroid": "t", "ring": "t"}
# powder_rings.csv holds the A_L of Magnetics' standard sizes in this permeability. Other rings get their median fill.
_LISTED_PERMEABILITY, _USUAL_POWDER_FILL = 125, 0.95
_MOST_LISTED = 8
_ROUNDED = 0.5  # millimetres: by how much a name's whole number may differ from the catalogue's figure
Row = Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class Toroid:
    """A ring as it is sold."""

    A: Length  # the bare core's outside diameter
    B: Length  # its inside diameter
    C: Length  # its height
    coating: Length = 0.0  # from the bare core to the outside of its coating or case
    name: str = ""

    def __post_init__(self) -> None:
        check_lengths(self, "A", "B", "C")
        check_lengths(self, "coating", least=0)

    @property
    def features(self) -> tuple[float, ...]:
        """By which a search compares shapes."""
        return self.A, self.B, self.C, (self.A - self.B) * self.C

    @property
    def is_cased(self) -> bool:
        """Whether its `coating` is a case, which is mostly air."""
        return _rows("toroids").get(self.name, {}).get("family") == "cased"

    @property
    def powder_fill(self) -> float:
        """The A_L of a pressed powder ring, whose edges are well rounded, over that of this sharp outline.

        Makers of ferrite rings state the A_L of the outline itself.
        """
        if (row := _rows("powder_rings").get(self.name)) is None:
            return _USUAL_POWDER_FILL
        of_outline = MU0 * _LISTED_PERMEABILITY * self.C * math.log(self.A / self.B) / (2 * math.pi)
        return round(1e-9 * float(row["AL_nH"]) / of_outline, 3)


def core_shape(name: str) -> CoreShape:
    """A core set's shape from the catalogue, by a name as people type it: "ETD 34/17/11", "ETD34" or "e 42x21x15"."""
    return _core_shape(_full_name(name, "shapes"))


def toroid(name: str) -> Toroid:
    """By a name as people type it: "T 25/15/10" or "R25x15x10"."""
    return _toroid(_full_name(name, "toroids"))


def any_shape(name: str) -> CoreShape | Toroid:
    """A core set's, or a toroid."""
    words = _words(name)
    is_toroid = (words[0] == "t" and name not in _rows("shapes")) or words in _by_words("toroids")
    return toroid(name) if is_toroid else core_shape(name)


def figures_of(shape: CoreShape | Toroid) -> dict[str, float]:
    """The effective section and length, the least section, the window, and the bare core's envelope."""
    if isinstance(shape, CoreShape):
        path = path_of(shape)
        return {
            "effective_area": path.effective_area,
            "effective_length": path.effective_length,
            "least_area": float(path.areas.min()),
            "window_area": shape.window_area,
            "envelope_volume": shape.envelope_volume,
        }
    # IEC 60205, for a ring with sharp edges.
    logarithm = math.log(shape.A / shape.B)
    inverse_width = 2 / shape.B - 2 / shape.A
    return {
        "effective_area": shape.C * logarithm**2 / inverse_width,
        "effective_length": 2 * math.pi * logarithm / inverse_width,
        "least_area": (shape.A - shape.B) / 2 * shape.C,
        "window_area": math.pi * (shape.B / 2 - shape.coating) ** 2,
        "envelope_volume": math.pi * shape.A**2 / 4 * shape.C,
    }


def shape_names(families: Iterable[str] = PLANS) -> list[str]:
    """Of the core sets in these families, in the catalogue's order."""
    return _names_in("shapes", families)


def toroid_names(families: Iterable[str] = ("T",)) -> list[str]:
    """Of the family "T", which is every coated ring, or "cased"."""
    return _names_in("toroids", families)


def _names_in(table: str, families: Iterable[str]) -> list[str]:
    rows = _rows(table)
    known = {_letters(row["family"]): row["family"] for row in rows.values()}
    names: list[str] = []
    for written in families:
        if (family := known.get(_letters(written))) is None:
            raise unknown("family of shapes", written, known.values())
        names += [name for name, row in rows.items() if row["family"] == family]
    return list(dict.fromkeys(names))


@cache
def _rows(table: str) -> dict[str, Row]:
    with (DATA / f"{table}.csv").open(encoding="utf-8", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


@cache
def _core_shape(name: str) -> CoreShape:
    row = _rows("shapes")[name]
    letters = _lengths(row, "A", "B", "D", "E", "F", *OPTIONAL_LETTERS)
    bobbin = Bobbin(**_lengths(row, "tube", "flange", "rim")) if row["bobbin"] else None
    family: Any = row["family"]
    residual_gap = 0.0 if family == "drum" else RESIDUAL_GAP
    return CoreShape(family=family, **letters, residual_gap=residual_gap, bobbin=bobbin, name=name)


@cache
def _toroid(name: str) -> Toroid:
    return Toroid(**_lengths(_rows("toroids")[name], "A", "B", "C", "coating"), name=name)


def _lengths(row: Row, *columns: str) -> dict[str, Any]:
    return {column: float(row[column] or 0) * MM for column in columns}


def _letters(written: str) -> str:
    plain = re.sub(r"[^a-z]", "", written.casefold())
    return _SYNONYMS.get(plain, plain)


def _words(name: str) -> tuple[str | float, ...]:
    """A name's letters and numbers, without what separates them."""
    plain = re.sub(r"(?<=\d),(?=\d)", ".", name.casefold())
    plain = re.sub(r"(?<=\d)\s*x\s*(?=\d)", "/", plain)
    first, *others = re.findall(r"[a-z]+|\d+(?:\.\d+)?", plain) or [""]
    return (_SYNONYMS.get(first, first), *(float(word) if word[0].isdigit() else word for word in others))


@cache
def _by_words(table: str) -> dict[tuple[str | float, ...], list[str]]:
    """Each name and alias. A shape's own name goes before another's alias."""
    aliases: dict[tuple[str | float, ...], list[str]] = {}
    for name, row in _rows(table).items():
        for alias in filter(None, row["aliases"].split(";")):
            aliases.setdefault(_words(alias), []).append(name)
    return aliases | {_words(name): [name] for name in _rows(table)}


def _full_name(written: str, table: str) -> str:
    if written in _rows(table):
        return written
    words, known = _words(written), _by_words(table)
    meant = known.get(words) or [name for each, names in known.items() if _abbreviates(words, each) for name in names]
    found = list(dict.fromkeys(meant))
    if len(found) == 1:
        return found[0]
    if found and len(words) > 1:
        more = ", …" if len(found) > _MOST_LISTED else ""
        raise InputError(f"the shape {written!r} is ambiguous. Write one of {', '.join(found[:_MOST_LISTED])}{more}.")
    if table == "shapes" and words[0] == "t":
        raise InputError(f'{written!r} is a toroid. Use kind = "choke" for it, with windings = 1 for an inductor.')
    nearest = get_close_matches(written.upper(), _rows(table), n=3)
    advice = f"Did you mean {' or '.join(nearest)}? " if nearest else ""
    raise InputError(f"unknown shape {written!r}. {advice}`emdesign shapes` lists them.")


def _abbreviates(short: tuple[str | float, ...], full: tuple[str | float, ...]) -> bool:
    """Whether a name is the start of another, perhaps with its figures rounded to whole numbers."""

    def alike(typed: str | float, listed: str | float) -> bool:
        if isinstance(typed, float) and isinstance(listed, float) and typed.is_integer():
            return abs(typed - listed) <= _ROUNDED
        return typed == listed

    return len(short) <= len(full) and all(map(alike, short, full))
