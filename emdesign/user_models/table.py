"""A study whose source is a table of past results. Its variables name the input columns; the others are its metrics."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emdesign import units
from emdesign.arrays import Array
from emdesign.errors import InputError, unknown
from emdesign.optimize.methods.guided import guided
from emdesign.optimize.problem import Method, Problem
from emdesign.study.document import Document
from emdesign.study.parameters import Parameter, Values, read_settings, spelling
from emdesign.study.settings import Band
from emdesign.study.space import Space, names_in
from emdesign.study.subject import Evaluation, Level, Metrics, ModelOutput, Subject
from emdesign.surrogates.table import ColumnFit, Coverage
from emdesign.tables import Table, read_table
from emdesign.user_models.table_columns import (
    column_numbers,
    column_parameter,
    column_unit,
    name_unused_groups,
    selected_rows,
)

# A design this many times farther from any row than rows lie from each other is in a gap of the data.
REMOTE = 1.5
_MOST_UNASKED = 4  # outputs that `emdesign eval` fits and prints without `--metric`: each takes a second or more
_ROUNDING = 1e-9  # by which a value at the end of the data may seem to lie beyond it
_REMARKS = ("model", "failure", "warnings")


@dataclass(frozen=True)
class TableSettings:
    """`where` keeps the rows with given words in some columns. `whole_numbers` names inputs that count something."""

    file: str
    where: Any = None
    whole_numbers: tuple[str, ...] = ()


class OutputFit(NamedTuple):
    surrogates: ColumnFit
    coverage: Coverage
    complete: Array  # (rows,): whether a row has this output and every input


class TableLevel(Level):
    """Predicts each output column from the input columns, fitting it when it is first wanted."""

    name, seconds, local = "table", 1e-3, True

    def __init__(self, table: Table, inputs: dict[str, Parameter], outputs: dict[str, str]) -> None:
        self.table, self.inputs, self.outputs = table, inputs, outputs
        self.column = cache(partial(column_numbers, table))
        self.rows = self.encoded(
            {name: self.column(name) if each.numeric else table.text(name) for name, each in inputs.items()}
        )
        self._fits: dict[str, OutputFit] = {}

    def encoded(self, values: Values) -> Array:
        """Numbers or words by name, each one or (n,) → the surrogates' inputs, with a column for each word."""
        columns = []
        for name, each in self.inputs.items():
            if each.numeric:
                columns.append(values[name])
            else:
                words = np.char.lower(values[name])
                columns += [np.where(words == "", np.nan, words == choice.lower()) for choice in each.choices]
        return np.column_stack(np.broadcast_arrays(*columns)).astype(float)

    def fit(self, output: str) -> OutputFit:
        if output not in self._fits:
            y = self.column(output)
            complete = np.isfinite(self.rows).all(axis=1) & np.isfinite(y)
            x = self.rows[complete]
            try:
                self._fits[output] = OutputFit(ColumnFit.of(x, y[complete]), Coverage(x), complete)
            except InputError as error:
                raise InputError(f"{self.table.path.name}, column {output}: {error}") from None
        return self._fits[output]

    def identity(self, values: Values) -> str:
        return f"{self._contents} {[(name, values[name]) for name in self.inputs]}"

    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        x = self.encoded(values)
        names = wanted or self.outputs
        results = {name: float(self.fit(name).surrogates.predict(x)[0]) for name in names}
        notes = [note for name in names for note in self._outside(name, values, x[0])]
        notes += map(self._accuracy, names)
        return ModelOutput(results, tuple(dict.fromkeys(notes)))

    @cached_property
    def _contents(self) -> str:
        return hashlib.sha256(repr((self.table.header, self.table.rows)).encode(errors="replace")).hexdigest()

    def _accuracy(self, output: str) -> str:
        fit, _, complete = self.fit(output)
        errors, unit = fit.errors[fit.predicts], self.outputs[output]
        skipped = "" if complete.all() else f" ({np.sum(~complete):,} with empty cells were left out)"
        return (
            f"{output} is predicted, by {fit.predicts} on {complete.sum():,} rows{skipped}. Its validation error is "
            f"{units.show(errors.rmse, unit, 3)} (RMSE), and {units.show(errors.maximum, unit, 3)} at most."
        )

    def _outside(self, output: str, values: Values, x: Array) -> list[str]:
        _, coverage, complete = self.fit(output)
        notes = []
        for name, each in self.inputs.items():
            if each.numeric:
                data = self.column(name)[complete]
                value, low, high = values[name], data.min(), data.max()
                if not low - _ROUNDING * abs(low) <= value <= high + _ROUNDING * abs(high):
                    value, low, high = (units.show(number, each.unit) for number in (value, low, high))
                    notes.append(f"{name} = {value} lies outside the data, which reach from {low} to {high}.")
        if not notes and (remoteness := coverage.remoteness(x)) > REMOTE:
            notes.append(
                f"This design lies outside the data: {remoteness:.1f} times as far from any row as rows lie apart."
            )
        return notes


class TableSubject(Subject):
    default_model, default_levels = "table", ("table",)

    def __init__(self, document: Document, folder: Path, band: Band) -> None:
        super().__init__(document, folder, band)
        settings = read_settings(TableSettings, "[table]", document["table"], folder)
        links = document.get("links", {})
        stated = [*document.get("variables", {}), *links]
        table = read_table(folder / settings.file, expected=stated)
        table = selected_rows(table, settings.where or {})

        # A variable that only serves a link needs no column.
        only_linked = names_in(links) - set(table.names)
        inputs = [table.names[table.index(key)] for key in stated if key.casefold() not in only_linked]
        if not inputs:
            raise InputError(f"under [variables], give a range or a value for each input of {', '.join(table.names)}.")
        whole = {"turns", *(spelling("input", name, inputs) for name in settings.whole_numbers)}
        self.parameters = {name: column_parameter(table, name, name in whole) for name in inputs}
        self.given = {}

        no_outputs = {*inputs, *_REMARKS}
        others = {name: column_unit(table, index) for index, name in enumerate(table.names) if name not in no_outputs}
        name_unused_groups(table, [name for name, unit in others.items() if unit is None])
        outputs = {name: unit for name, unit in others.items() if unit is not None}
        self.predictor = TableLevel(table, self.parameters, outputs)

    def metrics(self, values: Values) -> dict[str, str]:
        return dict(self.predictor.outputs)

    def level(self, name: str) -> Level:
        if name.strip().casefold() != self.default_model:
            raise unknown("model", name, self.default_levels)
        return self.predictor

    def costly(self, level: Level) -> dict[str, bool]:
        outputs = self.predictor.outputs
        return dict.fromkeys(outputs, len(outputs) <= _MOST_UNASKED) if level is self.predictor else {}

    def evaluate(self, values: Values, level: Level) -> Evaluation:
        if level is not self.predictor:
            return super().evaluate(values, level)
        warnings: list[str] = []

        def predicted(name: str) -> float:
            solved = level.solve(values, [name])
            warnings.extend(note for note in solved.warnings if note not in warnings)
            return solved.results[name]

        return Evaluation(self, values, level, Metrics(self.predictor.outputs, predicted), warnings)

    def method(self, problem: Problem, space: Space, wanted: tuple[str, ...], level: Level) -> Method | None:
        if level is not self.predictor:
            return None
        if not wanted:
            raise InputError(f"[optimize] uses no output of the table. It has {', '.join(self.predictor.outputs)}.")
        fits = [self.predictor.fit(name).surrogates for name in wanted]

        def guide(designs: Array) -> Array:
            values = space.columns(designs)
            for name, axis in space.axes.items():
                if axis.labels:
                    values[name] = np.array(axis.labels, str)[values[name].astype(int)]
            x = self.predictor.encoded(values)
            return np.column_stack([fit.guide(x) for fit in fits])

        return guided(problem, guide)
