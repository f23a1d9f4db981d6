"""What an engineer reads first, on the page and in the terminal alike: the verdict, and the figures that decide it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from emdesign.jobs.result import Result
from emdesign.operation.subject import ComponentSubject
from emdesign.report.values import UNNAMED, goal, in_words, objective_name, written
from emdesign.report.wording import component_words
from emdesign.study.definition import Definition
from emdesign.study.expressions import Constraint, Expression
from emdesign.units import shown

# Significant digits. The field models are good to a few parts in a thousand, and what rests on fitted or
# tabulated data (core loss, heat transfer, the knee of a B–H curve, stray capacitance) to some per cent.
SOLVED, ESTIMATED, MOST_DIGITS = 3, 2, 8
LIMIT_DIGITS = 4  # as many as people write in a limit
_ESTIMATES = re.compile(r"core_loss|temperature|hot_spot|saturation_current|self_resonance|quality")
_AIMS = {1.0: "as low as possible", -1.0: "as high as possible"}
_CORE_SHARE = 0.1  # of the loss: with more than this in the core, the whole is an estimate too


@dataclass(frozen=True)
class Headline:
    """Of one design.

    Args:
        study: With its objectives and constraints.
        design: The values of its variables.
        metrics: At least those that the study names.
        model: That gave them.
        active: The texts of the constraints that the design lies on.
    """

    study: Definition
    design: Mapping[str, Any]
    metrics: Mapping[str, Any]
    model: str
    active: Collection[str] = ()

    @classmethod
    def of(cls, result: Result) -> "Headline":
        return cls(result.study, result.best.step.design, result.metrics.known, result.models[-1], result.active)

    @cached_property
    def _numbers(self) -> dict[str, Any]:
        return self.study.numbers(self.design, self.metrics)

    @property
    def missed(self) -> list[Constraint]:
        return [each for each in self.study.constraints if not each.violation(self._numbers) <= 0]

    def verdict(self, searched: bool) -> str:
        """Whether the design will do. If it was `searched` for, also what it is the best at."""
        count, missed = len(self.study.constraints), [in_words(each.measured.text) for each in self.missed]
        if missed:
            subject = "No design met the constraints. The closest" if searched else "This design"
            return f"{subject} misses the limit on {' and on '.join(dict.fromkeys(missed))}."
        meets = {0: "", 1: "meets the constraint", 2: "meets both constraints"}.get(
            count, f"meets all {count} constraints"
        )
        if not searched:
            return f"This design {meets}." if meets else ""
        first, *others = self.study.objectives
        best = f"{goal(first)} found, {self._value(first.expression)}"
        if others:
            trade = " and ".join(goal(each) for each in self.study.objectives)
            return f"The trade-off between {trade}. This is the end with {best}."
        return f"This design {meets}, with {best}." if meets else f"This design has {best}."

    @property
    def part(self) -> str:
        """What it is, in a sentence, if it is one component."""
        subject = self.study.subject
        if not isinstance(subject, ComponentSubject):
            return ""
        return component_words(subject.builder.component(self.study.space.values(self.design)))

    @property
    def summary(self) -> str:
        """The `part`, and the objectives that are too long to be written out anywhere else."""
        unnamed = [each.expression.text for each in self.study.objectives if objective_name(each) == UNNAMED]
        return " ".join([self.part, *(f"The objective is {in_words(text)}." for text in unnamed)]).strip()

    @property
    def deciding(self) -> list[tuple[str, str, str, str]]:
        """For each objective and constraint: what it is, its value, what is asked of it, and whether that is met."""
        goals = [
            (objective_name(each), self._value(each.expression), _AIMS[each.sign], "") for each in self.study.objectives
        ]
        return goals + [self._limit(each) for each in self.study.constraints]

    @property
    def chosen(self) -> list[tuple[str, str]]:
        """The variables, to the four digits that a drawing would give, and what is linked to them."""
        space, values = self.study.space, self.study.space.values(self.design)
        named = {name: self.design[name] for name in space.axes if name in self.design}
        named |= {name: values[name] for name in space.links}
        return [(in_words(name), written(name, value, space.units.get(name, ""), 4)) for name, value in named.items()]

    def _limit(self, constraint: Constraint) -> tuple[str, str, str, str]:
        is_upper = constraint.measured is constraint.smaller
        limit = constraint.larger if is_upper else constraint.smaller
        asked = f"at {'most' if is_upper else 'least'} {self._value(limit, LIMIT_DIGITS)}"
        if limit.names:
            asked += f" ({in_words(limit.text)})"
        name = in_words(constraint.measured.text)
        digits = self._digits(constraint.measured)
        if constraint not in self.missed:
            state = "met, at the limit" if constraint.text in self.active else "met"
            # 26.2 A meets a limit of 26.16 A, but would seem to miss it as 26 A.
            rounded_limit = self._value(limit, digits)
            is_unclear = self._value(constraint.measured, digits) == rounded_limit != self._value(limit, LIMIT_DIGITS)
            return name, self._value(constraint.measured, LIMIT_DIGITS if is_unclear else 0), asked, state
        # Rounding must not make a value that misses look like its limit.
        while digits < MOST_DIGITS and self._value(constraint.measured, digits) == self._value(limit, digits):
            digits += 1
        return name, self._value(constraint.measured, digits), asked, "NOT MET"

    def _value(self, expression: Expression, digits: int = 0) -> str:
        if any(self.metrics.get(name, 0) is None for name in expression.names):
            return shown(None, expression.unit)
        value = float(expression(self._numbers))
        if expression.unit.startswith(("dB", "°C")) and not digits:
            # On these scales it is the last place that counts, and not the share.
            places = 1 if expression.unit.startswith("dB") else 0
            return f"{round(value, places) + 0.0:.{places}f} {expression.unit}"
        # Two digits of a number that starts with 1 would round it by up to 5 %.
        least = SOLVED if f"{abs(value):e}".startswith("1") else ESTIMATED
        return shown(value, expression.unit, digits or max(self._digits(expression), least))

    def _digits(self, expression: Expression) -> int:
        return min((vouched_digits(name, self.metrics, self.model) for name in expression.names), default=SOLVED)


def vouched_digits(metric: str, metrics: Mapping[str, Any], model: str) -> int:
    """How many significant digits of a `metric` the `model` can vouch for, given the design's other `metrics`."""
    if metric not in metrics or "volume" in metric:
        return SOLVED
    core_loss, loss = metrics.get("core_loss"), metrics.get("loss")
    is_of_core = "loss" in metric and isinstance(core_loss, float) and core_loss > _CORE_SHARE * (loss or 0)
    return ESTIMATED if model.startswith("analytic") or is_of_core or _ESTIMATES.search(metric) else SOLVED
