"""Numbers as they stand in cells: "1.5e-3", "0,5", "2 000", "1.234,5 mm", "4.7k"."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from emdesign import units
from emdesign.errors import InputError

_NUMBER = re.compile(
    r"""(?P<sign>[-+−]?)
        (?P<digits>[.,]?[0-9] (?: [0-9.,] | [\s'’](?=[0-9]{3}(?![0-9])) )*)
        (?P<exponent>(?:[eE][-+−]?[0-9]+)?)
        \s*(?P<unit>.*)""",
    re.DOTALL | re.VERBOSE,
)
_PLAIN = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?")  # Most cells are this, and need no closer look.
_SPACING = re.compile(r"[\s'’]")
_OTHER_MARK = {".": ",", ",": "."}
# By decimal mark: digits with at most one such mark, and perhaps the other mark between thousands.
_WELL_FORMED = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(\{other}\d{{3}})+)(\{mark}\d*)?") for mark, other in _OTHER_MARK.items()
}
# Meters write these in place of an exponent, and leave the unit to the heading.
PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9}


class WrittenNumber(NamedTuple):
    sign: str
    digits: str  # with their marks, but without spaces
    exponent: str
    unit: str  # whatever follows

    @property
    def possible_marks(self) -> set[str]:
        """The decimal marks with which the digits make sense: one for "0,5", both for "1,500", none for "1,2,3"."""
        return {mark for mark, form in _WELL_FORMED.items() if form.fullmatch(self.digits)}

    def plain(self, table_marks: set[str]) -> str:
        """With a decimal point and no grouping. An error's message continues the sentence `heading = cell …`.

        Args:
            table_marks: The decimal marks in use in the table. They decide where the digits alone do not.
        """
        marks = self.possible_marks
        if not marks:
            raise InputError("is not a number.")
        if self.digits.isdigit():
            return self.sign + self.digits + self.exponent
        if len(marks) > 1:
            marks = table_marks
        if len(marks) != 1:
            raise InputError(
                "is ambiguous: its mark may set off decimals or thousands. "
                "Use one decimal mark throughout, and no grouping."
            )
        (mark,) = marks
        return self.sign + self.digits.replace(_OTHER_MARK[mark], "").replace(mark, ".") + self.exponent


def written_number(cell: str) -> WrittenNumber | None:
    """The parts of a cell that starts with a number."""
    match = _NUMBER.fullmatch(cell)
    if match is None:
        return None
    number = WrittenNumber(match["sign"], _SPACING.sub("", match["digits"]), match["exponent"], match["unit"])
    if number.exponent and len(number.possible_marks) > 1 and not number.digits.isdigit():
        return number._replace(digits=number.digits + "0")  # Nobody groups the thousands of "1,500E+04".
    return number


def is_value(cell: str) -> bool:
    """Whether a cell is a number, with or without a unit."""
    if _PLAIN.fullmatch(cell):
        return True
    number = written_number(cell)
    if number is None or not number.possible_marks:
        return False
    return not number.unit or number.unit in PREFIXES or is_unit(number.unit)


def is_unit(text: str) -> bool:
    return si_unit(text) is not None


def si_unit(text: str) -> str | None:
    """The SI unit that a spelling such as "µH" stands for. It is "" for a plain number, and None if it is unknown."""
    try:
        return units.scale(text)[0]
    except InputError:
        return None


def proven_marks(cells: Iterable[str], separator: str) -> set[str]:
    """The decimal marks that some cell proves to be in use: "0,5" proves one, and "1,500" none.

    Args:
        cells: Those of a whole table.
        separator: Of its columns. Between semicolons, "1.00E+04" may stand beside thousands such as "1.989".
    """
    proven: set[str] = set()
    for cell in cells:
        points, commas = cell.count("."), cell.count(",")
        is_new = points + commas > 1 or (points and "." not in proven) or (commas and "," not in proven)
        if not is_new:
            continue
        number = written_number(cell)
        if number is None or not is_value(cell) or len(number.possible_marks) > 1:
            continue
        if not (separator == ";" and number.exponent and "," not in number.digits):
            proven |= number.possible_marks
    return proven
