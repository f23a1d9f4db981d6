"""`ask` and `tell`: an optimisation whose last model is a person, with a solver or at the bench."""

import re
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from emdesign import units
from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.jobs.design_table import read_design_table, table_designs
from emdesign.jobs.frames import arranged, csv_bytes
from emdesign.jobs.ledger import Ledger, SolveRecord, TriedDesign
from emdesign.jobs.optimisation import StudySearch, checked_levels
from emdesign.jobs.result import Result
from emdesign.jobs.solving import JobRunner, Options, begin, working
from emdesign.jobs.told import told_results
from emdesign.optimize import Request
from emdesign.study.definition import Definition
from emdesign.study.document import naming
from emdesign.study.models import MANUAL
from emdesign.study.parameters import Values, spelling
from emdesign.study.subject import Level, ModelOutput
from emdesign.user_models.external import ManualLevel
from emdesign.writing import write_file

BUILT_WITHIN = 2e-3  # of a variable's range
# What people write under `failure` when there was none.
_NO_FAILURE = re.compile(
    r"(?i)[-–—_./\s]*|(0([.,]0*)?|n|no|non|nein|nope|none|nil|null|nan|n\.?/?a|#n/a|false|falsch|faux|ok|okay|fine|good"
    r"|pass|passed|no failures?)[.!]?"
)

Told = tuple[dict[str, Any], SolveRecord]


@dataclass(frozen=True)
class Proposal:
    """What to build and measure next.

    Attributes:
        designs: The variables of each, in SI units. There are none once the search has ended.
        form: The CSV file in which to fill in their results, or None if there are no designs.
        best: The best of the results told so far, if there is any.
        warnings: Which told results do not count for the study as it is now, and why.
    """

    designs: list[dict[str, Any]]
    form: Path | None
    best: Result | None
    warnings: list[str] = field(default_factory=list)


class _UntoldError(Exception):
    """Ends a search at the first designs that have no result yet, which are its argument."""


class _SearchByHand(StudySearch):
    """Answers for the last level from what has been told, and stops at the first designs that have not."""

    def __init__(
        self, study: Definition, levels: list[Level], runner: JobRunner, options: Options, told: list[TriedDesign]
    ) -> None:
        super().__init__(study, levels, runner, options)
        # A person tells metrics, and never the behaviour of a filter's parts.
        self.reduction = self.reduction.otherwise or self.reduction
        self.told = told
        self._told_rows = study.space.rows(step.design for step in told)

    def solve(self, rank: int, designs: Array) -> Array:
        if rank < len(self.levels) - 1:
            return super().solve(rank, designs)
        rows, design = designs.tolist(), self.study.space.design
        found = [self._as_built(row) or self._refused(row) for row in rows]
        if untold := [design(row) for row, step in zip(rows, found, strict=True) if step is None]:
            raise _UntoldError(untold)
        steps = [step for step in found if step]
        self.steps += steps
        return self._outputs(steps)

    def _known(self, rank: int) -> list[tuple[Request, Array]]:
        if rank < len(self.levels) - 1:
            return super()._known(rank)
        return [(Request(rank, self._told_rows), self._outputs(self.told))] if self.told else []

    def _as_built(self, row: list[float]) -> TriedDesign | None:
        """The told design that nobody could build differently from this one, if there is any."""
        variables = [axis.variable for axis in self.study.space.axes.values()]
        slack = [0 if each.discrete else BUILT_WITHIN * (each.high - each.low) for each in variables]
        rounding = 1e-12 * np.abs(row) + 1e-300  # A discrete value must match, but for its last bits.
        misses = (np.abs(self._told_rows - row) / (slack + rounding)).max(axis=1)
        return self.told[misses.argmin()] if misses.min(initial=2) <= 1 else None

    def _refused(self, row: list[float]) -> TriedDesign | None:
        fault = self.fault(row)
        if fault is None:
            return None
        return TriedDesign(self.study.space.design(row), self.levels[-1].name, SolveRecord(None, str(fault)))


def ask(study: Definition, out: Path, count: int = 1) -> Proposal:
    """Propose up to `count` designs, given the results in the folder `out`, and write their form there."""
    with naming(study.path):
        levels = _levels(study)
        if count < 1:
            raise InputError(f"count = {count} must be at least 1.")
    with closing(Ledger(out)) as ledger:
        told, warnings = told_results(study, ledger, levels[-1].name)
    designs, reason = [], "the budget is spent"
    if len(told) < (study.optimize.budget or np.inf):
        options = Options(out)
        with working(study, "ask", options, (count, told)) as runner:
            try:
                reason = _SearchByHand(study, levels, runner, options, told).run(count, spent=len(told))
            except _UntoldError as waiting:
                designs, reason = waiting.args[0], "it waits for results"
    best = Result.of(study, told, [levels[-1].name], reason) if any(step.attempt.solved for step in told) else None
    return Proposal(designs, _write_form(study, designs, out) if designs else None, best, warnings)


def tell(study: Definition, out: Path, results: list[Told]) -> None:
    """Record results in the folder `out`. The last word on a design counts, so a failure withdraws its result."""
    with naming(study.path):
        level = _levels(study)[-1]
        for design, attempt in results:
            values = study.space.values(design)
            if attempt.solved:
                study.subject.check(values)
    with closing(Ledger(out)) as ledger:
        steps = [TriedDesign(design, level.name, attempt) for design, attempt in results]
        ledger.append(begin(ledger, study, "told"), steps)


def told_by_name(study: Definition, written: Values) -> Told:
    """One result, from the variables and metrics by name, or the variables and a `failure`."""
    design, metrics, failure = {}, {}, None
    with naming(study.path):
        for key, value in written.items():
            name = spelling("variable or metric", key, [*study.space.axes, *study.metrics, "failure"])
            if name == "failure":
                failure = _failure(value)
            elif name in study.metrics:
                unit = study.metrics[name] if isinstance(value, str) else ""
                metrics[name] = units.parse(name, value, unit)
            else:
                parameter = study.space.parameters[name]
                read = parameter.accept(value, study.space.folder)
                design[name] = read if parameter.numeric else value
        return _told_result(study, design, metrics, failure, "the result")


def told_in_table(study: Definition, path: Path) -> list[Told]:
    """The rows of a form that have been filled in."""
    table = read_design_table(study, path)
    columns = table_designs(study, table, {*study.metrics, "failure"})
    names = [name for name in study.metrics if name.casefold() in table.names]
    numbers = {name: table.numbers(name, study.metrics[name], blanks=True).tolist() for name in names}
    failures = table.text("failure") if "failure" in table.names else [""] * len(table.rows)
    results = []
    for row, failure in enumerate(map(_failure, failures)):
        metrics = {name: column[row] for name, column in numbers.items() if not np.isnan(column[row])}
        if metrics or failure:
            design = {name: column[row] for name, column in columns.items()}
            results.append(_told_result(study, design, metrics, failure, f"{path}, line {table.lines[row]}"))
    if not results:
        raise InputError(f"{path} holds no results yet. Fill in {', '.join(study.wanted)} first.")
    return results


def _failure(written: Any) -> str | None:
    return None if _NO_FAILURE.fullmatch(str(written).strip()) else str(written)


def _told_result(
    study: Definition, design: dict[str, Any], metrics: dict[str, float], failure: str | None, source: str
) -> Told:
    needed = [*study.space.axes, *(() if failure else study.wanted)]
    if missing := [name for name in needed if name not in design | metrics]:
        raise InputError(f"{source} lacks {', '.join(missing)}.")
    return design, SolveRecord(None, failure) if failure else SolveRecord(ModelOutput(metrics))


def _levels(study: Definition) -> list[Level]:
    levels = checked_levels(study)
    return levels if isinstance(levels[-1], ManualLevel) else [*levels, study.level(MANUAL)]


def _write_form(study: Definition, designs: list[dict[str, Any]], out: Path) -> Path:
    """A new file each time, so that nothing typed into an earlier one is lost."""
    import pandas as pd

    path = next(path for number in count(1) if not (path := out / f"designs-{number}.csv").exists())
    blanks = dict.fromkeys([*study.wanted, "failure"], np.nan)
    return write_file(path, csv_bytes(arranged(study, pd.DataFrame(designs).assign(**blanks))))
