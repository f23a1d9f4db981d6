"""Which rows of a sheet are titles, the header, its units, data and remarks."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from emdesign.errors import InputError, warn
from emdesign.tables.files import MOST_BYTES
from emdesign.tables.headings import is_heading_unit, plain_name, read_heading
from emdesign.tables.numbers import is_value
from emdesign.tables.sheet import HEAD, Row, Sheet, read_sheet
from emdesign.tables.table import Table

_COMMENT_MARKS = ("#", "!", "%", "//")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|DIV/0!|[A-Z]+[!?]|#+)")  # a bad cell, and no comment
_SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt|average|mean|median|mittelwert|(st\.?|std\.?|standard) ?dev\w*):?"
)
_EXTREME = re.compile(r"(?i)(min|max)(imum)?:?")  # a summary beside others, and else a design's name
_MOST_NAMED = 10  # rows in one warning


def read_table(path: Path | str, expected: Collection[str] = (), most_bytes: int = MOST_BYTES) -> Table:
    """The one table in a file. Any row under its header that is passed over is named in an `InputWarning`.

    Args:
        path: A text file or a workbook.
        expected: Names that columns may have. They tell the header from rows that hold only words.
        most_bytes: The size above which the file is refused unread.
    """
    first, *others = tables_of(read_sheet(path, most_bytes), expected)
    if others:
        raise InputError(f"{path}: a second table starts at line {others[0].lines[0]}. Keep one table a file.")
    return first


def read_tables(path: Path | str) -> list[Table]:
    """The tables of a file that repeats one header under several titles, as analysers save their traces."""
    return tables_of(read_sheet(path))


def tables_of(sheet: Sheet, expected: Collection[str] = ()) -> list[Table]:
    """As `read_tables`, from a sheet. `expected` is as for `read_table`."""
    rows = sheet.rows
    top = _header_index(sheet, expected)
    # The header's repeats cut the file into sections, each of which ends with the next one's titles.
    starts = [index for index in range(top, len(rows)) if rows[index].cells == rows[top].cells]
    tables: list[Table] = []
    titles = rows[:top]
    passed_over: list[Row] = []
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=True):
        header, under_header = _header_with_units(sheet, rows[start:stop])
        body, closing = _without_closing_rows(under_header, len(header))
        body, comments = _without_comments(body)
        passed_over += comments
        table = Table(sheet.path, header, _padded(sheet, body, len(header)), titles, sheet.separator)
        if tables and not titles and header == tables[-1].header:
            tables[-1].body.extend(table.body)
        else:
            tables.append(table)
        titles = closing
    if not all(table.body for table in tables):
        raise InputError(f"{sheet.path} has no rows under its header.")
    name_passed_over(sheet.path, sorted(filter(_may_be_data, passed_over + titles)))
    return _with_block(sheet, tables)


def headless_tables(sheet: Sheet) -> list[Table]:
    """Each run of rows that start with a number, under empty headings. Its titles are the rows since the run before."""
    tables = []
    titles: list[Row] = []
    for is_data, run in groupby(sheet.rows, lambda row: is_value(row.cells[0])):
        if is_data:
            body = list(run)
            width = max(len(row.cells) for row in body)
            header = [f"column {number + 1}" for number in range(width)]
            tables.append(Table(sheet.path, header, _padded(sheet, body, width), titles, sheet.separator))
        else:
            titles = list(run)
    if not tables:
        raise InputError(f"{sheet.path} has no rows of numbers.")
    return _with_block(sheet, tables)


def name_passed_over(path: Path, rows: list[Row]) -> None:
    """Warn that these rows of the file are not used."""
    if rows:
        named = [f"line {row.line} ({', '.join(filter(None, row.cells))[:40]})" for row in rows[:_MOST_NAMED]]
        more = f" and {len(rows) - _MOST_NAMED:,} more" if len(rows) > _MOST_NAMED else ""
        warn(f"{path.name}: passed over as comments, totals or remarks: {', '.join(named)}{more}.")


def is_comment(cell: str) -> bool:
    return cell.startswith(_COMMENT_MARKS) and not _SPREADSHEET_ERROR.fullmatch(cell)


def _header_index(sheet: Sheet, expected: Collection[str]) -> int:
    head = sheet.rows[:HEAD]
    named = _header_by_names([row.cells for row in head], expected)
    return _header_by_figures(sheet.path, head) if named is None else named


def _header_by_names(rows: list[list[str]], expected: Collection[str]) -> int | None:
    """The row of words that holds the most expected names, if there is any."""
    known = {plain_name(name) for name in expected}
    wordy = [index for index, cells in enumerate(rows) if not any(map(is_value, cells))] if known else []
    if not wordy:
        return None
    matches = {index: sum(read_heading(cell).name in known for cell in _uncommented(rows[index])) for index in wordy}
    best = max(wordy, key=lambda index: (matches[index], len(rows[index])))
    # One match may be a title such as "Core, N87", so it counts only if no row below is wider.
    is_widest = all(len(cells) <= len(rows[best]) for cells in rows[best + 1 :])
    return best if matches[best] > 1 or (matches[best] and is_widest) else None


def _header_by_figures(path: Path, rows: list[Row]) -> int:
    """The row of words above the first row of data. A row's pattern says which of its cells are figures."""
    patterns = [tuple(map(is_value, row.cells)) for row in rows]
    wordy = [index for index, pattern in enumerate(patterns) if not any(pattern)]
    counts = Counter(pattern for pattern in patterns if any(pattern))
    if not counts:
        return max(wordy, key=lambda index: len(patterns[index]))
    # Rows of data have more figures than titles such as "Points, 401" do, and more often start with one.
    usual = max(counts, key=lambda pattern: counts[pattern] * (sum(pattern) + pattern[0]) ** 2)
    first = patterns.index(usual)
    above = [index for index in reversed(wordy) if index < first]
    if not above:
        raise InputError(f"{path} has no header above line {rows[first].line}. Name each column, with its unit.")
    wide = [index for index in above if len(patterns[index]) >= len(usual)]
    if not wide:
        return above[0]
    nearest = wide[0]
    is_under_header = nearest - 1 in wide and _is_unit_row(rows[nearest].cells)
    return nearest - 1 if is_under_header else nearest


def _uncommented(cells: list[str]) -> list[str]:
    return [cells[0].lstrip("#!%/ "), *cells[1:]]


def _rejoined(cells: list[str], separator: str) -> list[str]:
    """The headings, where a separator within a bracket has cut one in two, as in LTspice's "V(in,out)"."""
    headings: list[str] = []
    for cell in cells:
        is_open = headings and headings[-1].count("(") > headings[-1].count(")")
        if separator and is_open and cell.count(")") > cell.count("("):
            headings[-1] += separator + cell
        else:
            headings.append(cell)
    return headings


def _is_unit_row(cells: list[str]) -> bool:
    if cells[0] == "Sequence":  # Rigol's oscilloscopes put the first time and the step among the units.
        cells = [cell for cell in cells[1:] if not is_value(cell)] or cells
    return all(cell[:1] in "([" or cell == "-" or is_heading_unit(cell) for cell in _uncommented(cells))


def _header_with_units(sheet: Sheet, section: list[Row]) -> tuple[list[str], list[Row]]:
    """The headings, with the units of a row beneath them, and the rows that follow."""
    header, rest = _rejoined(_uncommented(section[0].cells), sheet.separator), section[1:]
    beneath = _uncommented(rest[0].cells) if rest else []
    if not any(beneath) or not _is_unit_row(rest[0].cells):
        return header, rest
    for column, cell in enumerate(beneath[: len(header)]):
        unit = read_heading(f"x {cell}" if cell[:1] in "([" else f"x ({cell})").unit.strip("-")
        stated = read_heading(header[column]).unit
        if unit and stated and unit != stated and is_heading_unit(stated):
            raise InputError(f"{sheet.path}, line {rest[0].line}: {header[column]} has a second unit, {unit}.")
        if unit and unit != stated:
            header[column] = f"{header[column]} ({unit})"
    return header, rest[1:]


def _without_closing_rows(rows: list[Row], width: int) -> tuple[list[Row], list[Row]]:
    """The rows up to the last of data, and the totals, remarks or next titles after it."""

    def label(cells: list[str]) -> str:
        return next(filter(None, cells))

    has_summary = any(_SUMMARY.fullmatch(label(row.cells)) for row in rows[-3:])

    def closes(cells: list[str]) -> bool:
        if _SUMMARY.fullmatch(label(cells)) or (has_summary and _EXTREME.fullmatch(label(cells))):
            return True
        return len(cells) < width and not any(map(is_value, cells))

    end = len(rows)
    while end and closes(rows[end - 1].cells):
        end -= 1
    return rows[:end], rows[end:]


def _without_comments(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """Data and comments. In a first column of names, "#3" is a name like any other if its row is filled in."""
    marked = [row for row in rows if is_comment(row.cells[0])]
    if not marked:
        return rows, []
    plain = [row for row in rows if not is_comment(row.cells[0])]
    starts_with_names = not all(is_value(row.cells[0]) for row in plain) or not plain
    comments = [row for row in marked if not (starts_with_names and _has_figures(row.cells[1:]))]
    lines = {row.line for row in comments}
    return [row for row in rows if row.line not in lines], comments


def _has_figures(cells: list[str]) -> bool:
    return any(character.isdigit() for cell in cells for character in cell)


def _may_be_data(row: Row) -> bool:
    """Not so a comment in one cell, or the word with which an instrument ends its data."""
    first = row.cells[0]
    if len(row.cells) > 1:
        return True
    if is_comment(first):
        return is_value(_uncommented(row.cells)[0])
    return not first.casefold().startswith("end")


def _padded(sheet: Sheet, rows: list[Row], width: int) -> list[Row]:
    """The rows, each with a cell for every heading."""
    _check_widths(sheet, rows, width)
    if all(len(row.cells) == width for row in rows):
        return rows
    return [Row(row.line, row.cells + [""] * (width - len(row.cells))) for row in rows]


def _check_widths(sheet: Sheet, rows: list[Row], width: int) -> None:
    widest = max((len(row.cells) for row in rows), default=width)
    if sheet.separator == " " and widest < width:
        raise InputError(
            f"{sheet.path}: {width} headings stand over {widest} columns. "
            "Where spaces separate the columns, write _ for a space within a heading."
        )
    if widest > width:
        line, cells = next(row for row in rows if len(row.cells) > width)
        advice = " With decimal commas, separate the columns by semicolons." if sheet.separator == "," else ""
        raise InputError(f"{sheet.path}, line {line}: {len(cells)} cells stand under {width} headings.{advice}")


def _with_block(sheet: Sheet, tables: list[Table]) -> list[Table]:
    """The numbers at the end of a long file belong to its last table."""
    if sheet.block is None:
        return tables
    _check_widths(sheet, [Row(sheet.block.first_line, sheet.block.cells(0))], len(tables[-1].header))
    return [*tables[:-1], replace(tables[-1], block=sheet.block)]
