"""A user's stock list as the catalogue of one variable or several. A row's values belong together."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from emdesign.errors import InputError
from emdesign.materials.wire_sizes import is_wire_size
from emdesign.study.parameters import Parameter, Values, as_written
from emdesign.tables import Table, read_table

MOST_BYTES = 10_000_000
# What people call a key's column, besides its own name. The first that a table has counts.
_HEADINGS = {
    "shape": ("core_shape", "size", "core_size", "geometry", "core"),
    "core": ("material", "core_material", "grade", "core"),
    "gap": ("air_gap", "gap_length"),
    "wire_radius": ("wire", "wire_size", "gauge", "awg", "wire_diameter", "diameter"),
}
_COUNTS = r"quantity|qty\.?|(in_)?stock|on_hand|count|pcs\.?|pieces"


def read_stock(path: Path, varied: Mapping[str, Parameter], fixed: Mapping[str, tuple[Parameter, Any]]) -> list[Values]:
    """The rows that are in stock, with the `varied` keys as a study would write them.

    Args:
        path: A table with a column for each of the `varied` keys.
        varied: The variables that name this file.
        fixed: The study's other keys, with their values. Rows that have other values for them are left out.
    """
    table = read_table(path, {*varied, *(word for words in _HEADINGS.values() for word in words)}, MOST_BYTES)
    columns = _columns(table, [*varied, *(name for name in _HEADINGS if name in fixed)])
    if missing := varied.keys() - columns.keys():
        raise InputError(f"{path} needs a column {min(missing)}, and has {', '.join(table.header)}.")
    if (counts := table.find(_COUNTS)) is not None:
        table = table.keeping([row for row, count in enumerate(table.numbers(counts, blanks=True)) if count != 0])
    parameters = {name: varied[name] if name in varied else fixed[name][0] for name in columns}
    cells = {name: _cells(table, column, parameters[name]) for name, column in columns.items()}
    rows: list[Values] = []
    conditions = sorted(columns.keys() - varied.keys())
    for row in range(len(table.lines)):
        try:
            values = {name: each.read(cells[name][row], path.parent) for name, each in parameters.items()}
        except InputError as error:
            raise table.error_at(row, error) from None
        if all(_is_same(values[name], fixed[name][1]) for name in conditions):
            rows.append({name: getattr(values[name], "name", "") or cells[name][row] for name in varied})
    if not rows:
        which = f" with the study's {' and '.join(conditions)}" if conditions else ""
        raise InputError(f"{path} has nothing in stock{which}.")
    return rows


def _columns(table: Table, names: list[str]) -> dict[str, int]:
    """A column "core" holds the material, unless another does."""
    found: dict[str, int] = {}
    for name in sorted({*names, "core"}, key=lambda name: name != "core"):
        headings = _HEADINGS["core"] if name == "core" else (name, *_HEADINGS.get(name, ()))
        free = (index for index in map(table.find, headings) if index is not None and index not in found.values())
        if (index := next(free, None)) is not None:
            found[name] = index
    return {name: index for name, index in found.items() if name in names}


def _cells(table: Table, column: int, parameter: Parameter) -> list[Any]:
    """A column as a study file would write its values."""
    heading, texts = table.names[column], table.text(column)
    if heading in ("awg", "gauge"):
        return [text if "awg" in text.casefold() else f"AWG {text}" for text in texts]
    if not parameter.numeric or heading in ("wire", "wire_size"):
        for row, text in enumerate(texts):
            if not text or (parameter.numeric and not is_wire_size(text)):
                example = 'a size such as "AWG 18" or "IEC 1 mm"' if parameter.numeric else "a name"
                raise table.error_at(row, f"{table.header[column]} needs {example}.")
        return texts
    # An ungapped core's gap is often left blank.
    numbers = np.nan_to_num(table.numbers(column, parameter.unit, blanks=parameter.name == "gap"))
    if heading.endswith("diameter"):
        numbers = numbers / 2
    return as_written(numbers, parameter.unit)


def _is_same(listed: Any, fixed: Any) -> bool:
    if isinstance(listed, float):
        return abs(listed - fixed) <= 1e-9 * abs(fixed)
    return bool(listed == fixed)
