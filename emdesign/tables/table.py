"""Text cells under a header, and their columns in SI units."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import SupportsIndex

import numpy as np

from emdesign import units
from emdesign.arrays import Array
from emdesign.errors import InputError, unknown
from emdesign.tables.headings import plain_name, read_heading
from emdesign.tables.numbers import PREFIXES, is_value, proven_marks, written_number
from emdesign.tables.sheet import NumberBlock, Row, as_text

_NO_UNIT = ("-", "1")


@dataclass(frozen=True)
class Table:
    """A column is given by its index, or by its name in any letter case.

    `numbers` is quick for any count of rows. `rows` and `text` split every line into cells, and are for short tables.
    """

    path: Path
    header: list[str]  # as written
    body: list[Row]  # each as long as the header
    titles: list[Row]  # what stands above the header
    separator: str
    block: NumberBlock | None = None  # the rows that follow `body` in a long file

    @cached_property
    def names(self) -> list[str]:
        """The headings without their units, in lower case, with "_" for spaces."""
        return [read_heading(heading).name for heading in self.header]

    @cached_property
    def units(self) -> list[str]:
        """The unit in each heading as written, or ""."""
        return [read_heading(heading).unit for heading in self.header]

    @cached_property
    def rows(self) -> list[list[str]]:
        rows = [row.cells for row in self.body]
        if self.block:
            padding = [""] * (len(self.header) - self.block.values.shape[1])
            rows += [self.block.cells(index) + padding for index in range(len(self.block.lines))]
        return rows

    @cached_property
    def lines(self) -> list[int]:
        """Where each row stands in the file."""
        lines = [row.line for row in self.body]
        if self.block:
            lines += range(self.block.first_line, self.block.first_line + len(self.block.lines))
        return lines

    @property
    def preamble(self) -> str:
        """The titles as text."""
        return as_text(self.titles)

    def keeping(self, rows: Sequence[int]) -> "Table":
        """The table with only the rows of these indices."""
        return replace(self, body=[Row(self.lines[row], self.rows[row]) for row in rows], block=None)

    def error_at(self, row: SupportsIndex, fault: object) -> InputError:
        """The error that names the file, and the line of the row of this index."""
        return InputError(f"{self.path}, line {self.lines[row]}: {fault}")

    def index(self, column: int | str) -> int:
        if isinstance(column, int):
            return column
        found = self.find(re.escape(plain_name(column)))
        if found is None:
            raise InputError(f"{self.path}: {unknown('column', column, self.names)}")
        return found

    def find(self, pattern: str) -> int | None:
        """The one column whose whole name matches a regular expression, if there is any."""
        found = [index for index, name in enumerate(self.names) if re.fullmatch(pattern, name)]
        return self.only(found) if found else None

    def only(self, columns: Sequence[int]) -> int:
        """The first of some columns that hold one quantity. A second is an error."""
        if len(columns) > 1:
            twins = " and ".join(repr(self.header[index]) for index in columns)
            raise InputError(f"{self.path}: the columns {twins} name the same thing. Keep one.")
        return columns[0]

    def columns_in(self, unit: str) -> list[int]:
        """The columns whose heading or first cell has a unit of the same dimension as the SI `unit`."""
        found = []
        for index, cell in enumerate(self.body[0].cells):
            number = written_number(cell)
            with suppress(InputError):
                if units.scale(self.units[index] or (number.unit if number else ""), unit)[0] == unit:
                    found.append(index)
        return found

    def measuring(self, unit: str, example: str) -> int:
        """The one column of a dimension.

        Args:
            unit: Its SI unit.
            example: A heading to suggest, if there is no such column or more than one.
        """
        found = self.columns_in(unit)
        if len(found) != 1:
            raise InputError(f"{self.path} needs one column such as {example}, and has {', '.join(self.header)}.")
        return found[0]

    def text(self, column: int | str) -> list[str]:
        index = self.index(column)
        return [row[index] for row in self.rows]

    def numbers(
        self,
        column: int | str,
        unit: str | None = None,
        assume: str | None = None,
        blanks: bool = False,
        written: str | None = None,
    ) -> Array:
        """A column's values. A unit in a cell ("3 mm") counts before that in the heading.

        Args:
            column: Its index or name.
            unit: The SI unit of the result; "" for plain numbers; None for the bare figures, whatever the heading says.
            assume: The unit of figures for which the file states none. Without it, they are an error.
            blanks: Whether an empty cell is NaN, rather than an error.
            written: The heading's unit, from a caller that knows better than `units` what the heading says.
        """
        index = self.index(column)
        if written is None:
            written = self.units[index]
        if unit is None or written in _NO_UNIT:
            written = ""
        elif not written:
            written = assume or ""
        with suppress(ValueError):  # Cell by cell, below, finds the line to name.
            return self._plain_figures(index) * units.parse(self.header[index], f"1 {written}", unit or "")
        values = np.full(len(self.rows), np.nan)
        for row, cell in enumerate(self.text(index)):
            if cell or not blanks:
                try:
                    values[row] = self._value(self.header[index], cell, written, unit or "")
                except InputError as error:
                    raise self.error_at(row, error) from None
        return values

    def _plain_figures(self, index: int) -> Array:
        """A whole column at once. Raises `ValueError` unless all its cells are plain numbers."""
        cells = [row.cells[index] for row in self.body]
        if self._decimal_marks != {"."} or any("_" in cell for cell in cells):  # Python reads "1_0" as ten.
            raise ValueError
        figures = np.array(cells, float)
        if self.block:
            if index >= self.block.values.shape[1]:
                raise ValueError
            figures = np.concatenate([figures, self.block.values[:, index]])
        if not (np.abs(figures) <= units.LARGEST).all():
            raise ValueError
        return figures

    def _value(self, heading: str, cell: str, heading_unit: str, unit: str) -> float:
        if not cell:
            raise InputError(f"{heading} is empty.")
        number = written_number(cell)
        if number is None:
            raise InputError(f"{heading} = {cell[:40]!r} is not a number.")
        try:
            figure = number.plain(self._decimal_marks)
        except InputError as error:
            raise InputError(f"{heading} = {cell[:40]!r} {error}") from None
        is_prefix = number.unit in PREFIXES and unit not in ("", "m")
        if is_prefix and units.parse(heading, f"1 {heading_unit}", unit) == 1:
            return units.parse(heading, figure, "") * PREFIXES[number.unit]
        return units.parse(heading, f"{figure} {number.unit or heading_unit}".strip(), unit)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that the cells prove. Failing proof it is the point, unless a comma may be one too."""
        cells = list(chain.from_iterable(row.cells for row in self.body))
        proven = proven_marks(cells, self.separator)
        if proven or self.separator == ";":
            return proven
        return set() if any("," in cell and is_value(cell) for cell in cells) else {"."}
