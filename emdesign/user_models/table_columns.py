"""The rows and columns of a table of past results: which count, and what each holds."""

from typing import Any

from emdesign.arrays import Array
from emdesign.errors import InputError, warn
from emdesign.study.parameters import Parameter, spelling
from emdesign.tables import Table
from emdesign.tables.numbers import PREFIXES, is_unit, si_unit, written_number

_TELLING_CELLS = 200  # from the top of a column, which say whether it holds numbers

MOST_WORDS = 50  # different ones, in a column of text


def selected_rows(table: Table, where: Any) -> Table:
    """Those with the words that `where` gives, which must all be of one model."""
    if not isinstance(where, dict) or not all(isinstance(word, str) for word in where.values()):
        raise InputError('[table] where must give words, as in where = { model = "fe2d" }.')
    for column, word in where.items():
        cells = table.text(column)
        word = spelling(f"{column} in {table.path.name}:", word, dict.fromkeys(cells)).casefold()
        kept = [row for row, cell in enumerate(cells) if cell.casefold() == word]
        table = table.keeping(kept)
    if "model" in table.names and len(models := dict.fromkeys(table.text("model"))) > 1:
        raise InputError(
            f"{table.path.name} mixes the models {', '.join(models)}. "
            f'Under [table], choose one: where = {{ model = "{[*models][-1]}" }}.'
        )
    return table


def name_unused_groups(table: Table, columns: list[str]) -> None:
    """A column in which a few words recur sorts the rows into groups, and is likely an input that was forgotten."""
    for name in columns:
        cells = table.text(name)
        words = list(dict.fromkeys(cells))
        if "" not in words and 2 <= len(words) <= len(cells) / 2:
            warn(
                f"{table.path.name}: rows of any {name} ({', '.join(words[:3])}) are fitted as one. "
                "Name it under [variables], or choose one with where."
            )


def column_unit(table: Table, column: int | str) -> str | None:
    """A column's SI unit; "" for plain numbers and for a unit that we do not know; None for words or nothing."""
    texts = table.text(column)
    cells = list(filter(None, texts[:_TELLING_CELLS])) or list(filter(None, texts))
    heading_unit = table.units[table.index(column)]
    prefixes = PREFIXES if heading_unit else {}  # "4.7u" is a number only under a heading such as "L (H)"
    numbers = filter(None, map(written_number, cells))
    cell_units = [number.unit for number in numbers if number.unit in prefixes or is_unit(number.unit)]
    if 2 * len(cell_units) <= len(cells):
        return None
    return si_unit(heading_unit or cell_units[0]) or ""


def column_numbers(table: Table, name: str) -> Array:
    """In SI units, or as written if the heading's unit is unknown. An empty cell is NaN."""
    known = si_unit(table.units[table.index(name)]) is not None
    return table.numbers(name, column_unit(table, name) if known else None, blanks=True)


def column_parameter(table: Table, name: str, whole: bool) -> Parameter:
    """An input column as a key that a design may set. `whole` says whether it counts something."""
    if (unit := column_unit(table, name)) is not None:
        return Parameter(name, int if whole and not unit else float, unit)
    words = {cell.lower(): cell for cell in table.text(name) if cell}
    if not 0 < len(words) <= MOST_WORDS:
        raise InputError(
            f"the column {name} must hold numbers, or 1 to {MOST_WORDS} different words, not {len(words):,}."
        )
    return Parameter(name, str, choices=tuple(words.values()))
