"""A study, read and checked: its subject, its variables, its goals and its models."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from emdesign.errors import InputError
from emdesign.study.document import Document, naming
from emdesign.study.expressions import Constraint, Expression, parse_constraints, parse_expression
from emdesign.study.models import Models
from emdesign.study.parameters import Values, read_settings, spelling
from emdesign.study.settings import Band, OptimizeSettings, SweepSettings
from emdesign.study.space import Space
from emdesign.study.subject import Level, Subject, as_number

# The first of these tables that a study has decides what it designs.
SUBJECTS = {
    "filter": "filters.subject:FilterSubject",
    "table": "user_models.table:TableSubject",
    "component": "operation.subject:ComponentSubject",
    "models": "study.models:OutsideSubject",
}
_WOUND = ("component", "operating_point", "calibration")
_GOALS = ("title", "variables", "links", "optimize", "sweep")


@dataclass(frozen=True)
class Objective:
    expression: Expression
    sign: float  # 1 to minimise, −1 to maximise

    def __call__(self, values: Values) -> Any:
        return self.sign * self.expression(values)


class Definition:
    def __init__(
        self, document: Document, path: Path, allow_code: bool = False, like: "Definition | None" = None
    ) -> None:
        """`like` lends its subject, which may have taken a calibration to make, if that would be the same."""
        self.document, self.path, self.allow_code = document, path, allow_code
        self.title: str = document.get("title", path.stem)
        folder = path.parent.resolve()
        with naming(path):
            self.band = read_settings(Band, "[band]", document.get("band", {}), folder)
            same = like is not None and _without_goals(like.document) == _without_goals(document)
            self.subject: Subject = like.subject if like and same else _subject(document, folder, self.band)
            self.space = Space(document, self.subject.parameters, self.subject.given, folder)
            self.subject.complete(self.space.stated)
            self.models = Models(document.get("models", {}), self.subject, self.space, allow_code)

            self.middle = self.space.middle
            typical = self.space.values(self.middle)
            self.metrics = self.subject.metrics(typical) | self.models.metrics
            self.traits = self.subject.traits(typical)

            self.optimize = read_settings(OptimizeSettings, "[optimize]", document.get("optimize", {}), folder)
            self.sweep = read_settings(SweepSettings, "[sweep]", document.get("sweep", {}), folder)
            known = self.space.units | self.metrics
            self.objectives = [Objective(parse_expression(text, known), 1.0) for text in self.optimize.minimize]
            self.objectives += [Objective(parse_expression(text, known), -1.0) for text in self.optimize.maximize]
            self.constraints: list[Constraint] = []
            for written in self.optimize.subject_to:
                for limit in self.subject.limits(written, typical, self.space.stated):
                    self.constraints += parse_constraints(limit, known)
            self._check_names()

    @cached_property
    def wanted(self) -> tuple[str, ...]:
        """The metrics that objectives and constraints use."""
        return tuple(name for name in self.metrics if name in self._used)

    @property
    def swept_metrics(self) -> tuple[str, ...]:
        """`wanted`, and those that [sweep] adds."""
        return tuple(dict.fromkeys([*self.wanted, *self.metric_names(self.sweep.metrics)]))

    def metric_names(self, written: Iterable[str]) -> tuple[str, ...]:
        return tuple(spelling("metric", name, self.metrics) for name in written)

    def is_signed(self, metric: str) -> bool:
        """As `MetricTraits.signed`. Any level in decibels is."""
        return self.metrics[metric] == "dB" or (metric in self.traits and self.traits[metric].signed)

    def require_variables(self, verb: str) -> None:
        """Raise `InputError` if there are none. `verb` says what the job would do with them."""
        if not self.space.axes:
            example = 'wire_radius = ["1 mm", "3 mm"]'
            raise InputError(f"there is nothing to {verb}. Under [variables], write a range: {example}.")

    def level(self, model: Any = None) -> Level:
        return self.models.level(self.subject.default_model if model is None else model)

    def levels(self) -> list[Level]:
        """The optimiser's hierarchy, cheapest first."""
        return self.models.hierarchy(self.optimize.models or self.subject.default_levels)

    def numbers(self, design: Values, metrics: Values) -> dict[str, Any]:
        """All that an expression may name."""
        found = {name: as_number(value, self.traits.get(name)) for name, value in metrics.items()}
        return self.space.with_defaults(self.space.values(design)) | found

    @cached_property
    def _used(self) -> set[str]:
        names = [each.expression.names for each in self.objectives] + [each.names for each in self.constraints]
        return set().union(*names)

    def _check_names(self) -> None:
        given = {*self.metrics, *self.space.with_defaults(self.space.fixed), *self.space.axes, *self.space.links}
        if unset := self._used - given:
            raise InputError(f"[optimize] uses {min(unset)}, which has no value. Give it one.")
        for objective in self.objectives:
            if not objective.expression.names:
                raise InputError(
                    f'the objective "{objective.expression.text}" is fixed. Name a metric, such as "loss".'
                )
        for constraint in self.constraints:
            self.subject.check_limit(constraint.smaller.text, constraint.larger.text)
        self.metric_names(self.sweep.metrics)
        for model in (*self.optimize.models, *self.sweep.model):
            self.models.check(model)


def _without_goals(document: Document) -> Document:
    return {name: table for name, table in document.items() if name not in _GOALS}


def _also_read(table: str, document: Document, subject: Subject) -> Iterable[str]:
    """The tables about a wound component that this subject takes notice of."""
    if table in ("component", "filter") and "component" in document:
        return _WOUND
    return ["operating_point"] if "frequency" in subject.parameters and table == "filter" else []


def _subject(document: Document, folder: Path, band: Band) -> Subject:
    table = next((name for name in SUBJECTS if name in document), None)
    if table is None:
        raise InputError("there is no [component] table. To see one, run: emdesign new solenoid")
    subject: Subject = resolve_name(f"emdesign.{SUBJECTS[table]}")(document, folder, band)
    present = document.keys() & {*SUBJECTS, *_WOUND}
    if idle := present - {table, "models", *_also_read(table, document, subject)}:
        raise InputError(f"[{min(idle)}] has no effect on what [{table}] describes here. Remove one of them.")
    return subject
