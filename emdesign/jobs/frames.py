"""Designs and their metrics as tables: a DataFrame in Python, a CSV file on disk."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from emdesign.jobs.ledger import TriedDesign
from emdesign.study.definition import Definition
from emdesign.study.parameters import Values
from emdesign.study.subject import ModelOutput

if TYPE_CHECKING:
    import pandas as pd


_NOTES = ("failure", "warnings")  # the last columns
_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")  # with which a spreadsheet takes a text for a formula


def finished(study: Definition, step: TriedDesign, values: Values) -> ModelOutput:
    """A solved step's metrics: as its job found them or, if it did not need them, from its solve."""
    solved = step.attempt.solved
    assert solved is not None
    return ModelOutput(step.metrics, solved.warnings) if step.metrics else study.subject.finish(values, solved)


def frame(study: Definition, steps: Iterable[TriedDesign]) -> "pd.DataFrame":
    """A row for each step, in SI units, which `attrs["units"]` names. A design that failed has its `failure`."""
    import pandas as pd

    # By column, since a million rows as dictionaries would take several times the memory.
    columns: dict[str, list[Any]] = {}
    for row, step in enumerate(steps):
        for name, value in _cells(study, step).items():
            column = columns.setdefault(name, [])
            if len(column) < row:
                column += [None] * (row - len(column))
            column.append(str(value) if isinstance(value, dict) else value)
    table = pd.DataFrame({name: pd.Series(column, dtype=_kind(study, name)) for name, column in columns.items()})
    return arranged(study, table)


def _cells(study: Definition, step: TriedDesign) -> dict[str, Any]:
    if step.attempt.solved is None:
        return step.design | {"model": step.model, "failure": step.attempt.failure, "warnings": None}
    values = study.space.values(step.design)
    solved = finished(study, step, values)
    linked = {name: values[name] for name in study.space.links}
    notes = {"failure": step.attempt.failure, "warnings": " ".join(solved.warnings) or None}
    return step.design | linked | {"model": step.model} | solved.results | notes


def arranged(study: Definition, table: "pd.DataFrame") -> "pd.DataFrame":
    """The columns in an order that does not depend on which designs failed."""
    order = dict.fromkeys([*study.space.axes, *study.space.parameters, "model", *study.metrics, *table.columns])
    first = [name for name in order if name not in _NOTES]
    table = table[[name for name in (*first, *_NOTES) if name in table]]
    known = study.space.units | study.metrics
    table.attrs["units"] = {name: known.get(name, "") for name in table.columns}
    return table


def _kind(study: Definition, name: str) -> Any:
    """A column's type, where its values could not show it because all are missing."""
    if name in study.metrics:
        return float
    return "str" if name in ("model", *_NOTES) else None


def heading(name: str, unit: str) -> str:
    """In ASCII, which every spreadsheet opens rightly."""
    plain = unit.translate(str.maketrans({"Ω": "ohm", "³": "^3", "²": "^2", "°": "deg", "µ": "u"}))
    return f"{name} ({plain})" if unit else name


def csv_bytes(table: "pd.DataFrame") -> bytes:
    """With units in the header. Text that a spreadsheet would take for a formula gets an apostrophe."""
    units = table.attrs["units"]
    texts = {name: table[name].map(_as_text) for name in table.select_dtypes(exclude="number")}
    header = [_as_text(heading(name, units.get(name, ""))) for name in table.columns]
    return table.assign(**texts).to_csv(index=False, header=header, lineterminator="\n").encode(errors="replace")


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_MARKS)
    return f"'{cell}" if is_formula else cell
