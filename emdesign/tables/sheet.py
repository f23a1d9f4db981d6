"""A file as rows of cells, before anything is known of their meaning."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError, warn
from emdesign.tables import files
from emdesign.tables.numbers import is_value

HEAD = 2000  # lines, within which a table must begin
MOST_COLUMNS = 16_384  # as in Excel
_TELLING_LINES = 100  # the last of the head, from which the separator is told
_SEPARATORS = "\t;| ,"  # The comma comes last, as it may be a decimal one.
# Spaces part columns, but not a heading from the unit in its bracket, nor a comment's mark from its first heading.
_COLUMN_GAP = re.compile(r"(?<![#!%\s])\s+(?![\s(\[])")


class Row(NamedTuple):
    line: int
    cells: list[str]  # without empty ones at the end


@dataclass(frozen=True)
class NumberBlock:
    """Lines of nothing but plain numbers, such as an oscilloscope's million, which are never split into cells."""

    first_line: int
    lines: list[str]
    delimiter: str | None  # None for spaces
    values: Array  # (lines, columns)

    def cells(self, index: int) -> list[str]:
        cells = self.lines[index].split(self.delimiter)
        return [cell.strip() for cell in cells[: self.values.shape[1]]]


@dataclass(frozen=True)
class Sheet:
    """The rows that hold anything. The `block` of numbers in which a long file may end is not among them."""

    path: Path
    rows: list[Row]
    separator: str  # "" in a workbook
    block: NumberBlock | None = None


def as_text(rows: Iterable[Row]) -> str:
    """A line for each row, to search for a setting in."""
    return "\n".join(" ".join(row.cells) for row in rows)


def read_sheet(path: Path | str, most_bytes: int = files.MOST_BYTES) -> Sheet:
    """The cells of a text file or a workbook.

    Args:
        path: The file. Its content tells its kind, whatever its suffix.
        most_bytes: The size above which it is refused unread.
    """
    path = Path(path)
    content = files.read_bytes(path, most_bytes)
    if files.is_workbook(content):
        return _worksheet(path, content)
    lines = files.decoded(content, path).rstrip().split("\n")
    separator = _separator(lines[:HEAD])
    block = _number_block(lines, separator) if len(lines) > HEAD else None
    rows = _filled(path, _split(path, lines[:HEAD] if block else lines, separator))
    return Sheet(path, rows, separator, block)


def _worksheet(path: Path, content: bytes) -> Sheet:
    """The one sheet that holds a table. Sheets of notes beside it are passed over."""
    sheets = {name: rows for name, rows in files.worksheets(content, path).items() if any(map(any, rows))}
    if not sheets:
        raise InputError(f"{path} is empty.")
    names = [name for name, rows in sheets.items() if _holds_figures(rows)] or list(sheets)
    if len(names) > 1:
        raise InputError(f"{path} has a table on each of the sheets {', '.join(names)}. Keep one, or hide the others.")
    if others := [name for name in sheets if name not in names]:
        warn(f"{path.name}: the sheet {names[0]} is read, and {', '.join(others)} passed over.")
    return Sheet(path, _filled(path, enumerate(sheets[names[0]], 1)), "")


def _holds_figures(rows: list[list[str]]) -> bool:
    return sum(any(map(is_value, cells)) for cells in rows[:HEAD]) > 1


def _separator(lines: list[str]) -> str:
    """The mark that parts the most rows of figures, or failing those, the most rows of words."""
    filled = [line.strip() for line in lines if line.strip()][-_TELLING_LINES:]
    counts = {mark: sum(_parts_figures(mark, line) for line in filled) for mark in _SEPARATORS}
    if not any(counts.values()):
        counts = {mark: sum(mark in line for line in filled) for mark in _SEPARATORS if mark != " "}
    # A rival may part more rows by chance, as decimal commas do. So the first that parts half as many is taken.
    most = max(counts.values())
    mark = next(mark for mark, count in counts.items() if 2 * count >= most)
    return "\t" if mark == "," and _is_one_column(filled) else mark


def _parts_figures(mark: str, line: str) -> bool:
    cells = [cell.strip(' \t"') for cell in line.split(None if mark == " " else mark)]
    if len(cells) < 2 or any(cell.endswith((",", ";")) for cell in cells[:-1]):
        return False
    if mark != " ":
        return any(map(is_value, cells))
    values = sum(map(is_value, cells))
    return values == len(cells) or (values > 1 and not set(line) & set(",;|"))


def _is_one_column(lines: list[str]) -> bool:
    """Whether every line under a lone heading is one number, so that the commas are decimal ones."""
    words = [index for index, line in enumerate(lines) if not is_value(line)]
    return bool(words) and words[-1] < len(lines) - 1 and "," not in lines[words[-1]]


def _split(path: Path, lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        lines = [_COLUMN_GAP.sub("\t", line.strip()) for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator.replace(" ", "\t"), skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            # A cell may hold line ends. If it also holds rows of the table, its quotation mark was left open.
            swallowed = lines[start : reader.line_num]
            if any(_parts_figures(separator, line) and '"' not in line for line in swallowed):
                raise csv.Error("a cell runs on into the rows below")
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {start}: {error}. Is a quotation mark left open?") from None


def _filled(path: Path, numbered: Iterable[tuple[int, list[str]]]) -> list[Row]:
    """The rows that hold anything, without the empty columns on either side."""
    rows = []
    for line, written in numbered:
        cells = [cell.strip().replace("\n", " ") for cell in written]
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MOST_COLUMNS:
            raise InputError(f"{path}, line {line} has more than the limit of {MOST_COLUMNS:,} cells.")
        if cells:
            rows.append(Row(line, cells))
    if not rows:
        raise InputError(f"{path} is empty.")
    margin = min(next(column for column, cell in enumerate(row.cells) if cell) for row in rows)
    return [Row(row.line, row.cells[margin:]) for row in rows] if margin else rows


def _number_block(lines: list[str], separator: str) -> NumberBlock | None:
    """All lines after the head, if NumPy reads each as the same count of numbers."""
    tail = lines[HEAD - 1 :]  # With the head's last line, so that the block continues a table and starts none.
    delimiter = None if separator == " " else separator
    columns = None
    if delimiter and tail[0].endswith(delimiter):  # Some instruments close each row with a separator.
        columns = range(tail[0].count(delimiter))
        if not all(line.endswith(delimiter) and line.count(delimiter) == len(columns) for line in tail):
            return None
    try:
        values = np.loadtxt(tail, delimiter=delimiter, usecols=columns, comments=None, ndmin=2)
    except ValueError:
        return None
    if len(values) != len(tail) or not np.isfinite(values).all():
        return None
    return NumberBlock(HEAD + 1, tail[1:], delimiter, values[1:])
