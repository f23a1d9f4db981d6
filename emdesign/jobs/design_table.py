"""Designs that a user lists, in a file or from Python."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from emdesign.errors import InputError
from emdesign.materials.wire_sizes import is_wire_size
from emdesign.study.definition import Definition
from emdesign.study.parameters import Parameter, spelling
from emdesign.tables import Table, read_table
from emdesign.tables.layout import is_comment, name_passed_over

Columns = dict[str, list[Any]]
_REMARK = re.compile(r"(?i)|#|no\.?|id|name|label|design|description|notes?|comments?|remarks?")


def read_design_table(study: Definition, path: Path) -> Table:
    """A table with a design in each row. Rows that are commented out are named, and left out."""
    table = read_table(path, expected=[*study.space.parameters, *study.metrics])
    if _REMARK.fullmatch(table.names[0]) and table.names[0] not in study.space.parameters:
        return table  # A design's name may start with any mark.
    commented = [is_comment(cell) for cell in table.text(0)]
    if not any(commented):
        return table
    name_passed_over(path, table.keeping(np.flatnonzero(commented).tolist()).body)
    return table.keeping([row for row, is_out in enumerate(commented) if not is_out])


def table_designs(study: Definition, table: Table, others: Collection[str]) -> Columns:
    """Each parameter's values, in SI units. `others` names the columns that may stand beside those, such as results."""
    columns: Columns = {}
    for name, index in _inputs(study, table.names, others, table.path.name).items():
        parameter, cells = study.space.parameters[name], table.text(index)
        if "" in cells:
            raise table.error_at(cells.index(""), f"{table.header[index]} is empty.")
        if parameter.numeric:
            columns[parameter.name] = _numbers(table, index, parameter, study.space.folder)
        else:
            _check_words(table, index, parameter, study.space.folder)
            columns[parameter.name] = cells
    return _complete(study, columns, table.path.name)


def _numbers(table: Table, column: int, parameter: Parameter, folder: Path) -> list[Any]:
    """A column of dimensions, some of which may be named as wire sizes."""
    cells: list[Any] = table.text(column)
    figures = [row for row, cell in enumerate(cells) if not is_wire_size(cell)]
    of_figures = table if len(figures) == len(cells) else table.keeping(figures)
    for row, number in zip(figures, of_figures.numbers(column, parameter.unit).tolist(), strict=True):
        cells[row] = number
    for row, cell in enumerate(cells):
        try:
            cells[row] = parameter.accept(cell, folder)
        except InputError as error:
            raise table.error_at(row, error) from None
    return cells


def _check_words(table: Table, column: int, parameter: Parameter, folder: Path) -> None:
    """Each different word is read once."""
    cells = table.text(column)
    for cell in dict.fromkeys(cells):
        try:
            parameter.read(cell, folder)
        except InputError as error:
            raise table.error_at(cells.index(cell), error) from None


def _inputs(study: Definition, headings: list[str], others: Collection[str], source: str) -> dict[str, int]:
    """Which column sets which parameter. Any that is not one of the `others` or a remark is taken for a slip."""
    space, found = study.space, {}
    # In a table of results the links' columns are results too, and must follow when their variables are edited.
    passed = {name.casefold() for name in (*others, *(space.links if "model" in headings else ()))}
    for index, written in enumerate(headings):
        if written.casefold() not in passed and (written in space.parameters or not _REMARK.fullmatch(written)):
            name = spelling(f"column of {source}:", written, space.parameters)
            if name in found:
                raise InputError(f"two columns of {source} name the same thing, {name}. Keep one.")
            found[name] = index
    return found


def given_designs(study: Definition, source: Any, others: Collection[str]) -> Columns:
    """From Python: a DataFrame, a list of dictionaries, or a dictionary of lists."""
    import pandas as pd

    try:
        table = pd.DataFrame(source)
    except (ValueError, TypeError):
        raise InputError("table must be a file, a DataFrame, a list of designs, or equally long columns.") from None
    columns: Columns = {}
    for name, index in _inputs(study, list(map(str, table.columns)), others, "the table").items():
        parameter, cells = study.space.parameters[name], table.iloc[:, index].tolist()
        read = [parameter.accept(cell, study.space.folder) for cell in cells]
        columns[name] = read if parameter.numeric else cells
    return _complete(study, columns, "the table")


def _complete(study: Definition, columns: Columns, source: str) -> Columns:
    missing = [name for name in study.middle if name not in columns]
    if missing or not any(columns.values()):
        raise InputError(f"{source} needs a column for {', '.join(missing) or 'at least one dimension'}.")
    return columns
