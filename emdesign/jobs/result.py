"""What an optimisation found, worked out from its steps, so that a ledger gives the same as a live run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from emdesign.display import ShownAsHtml
from emdesign.errors import InputError
from emdesign.jobs.frames import finished, frame
from emdesign.jobs.ledger import TriedDesign
from emdesign.jobs.prospects import Alternative, Prospects
from emdesign.optimize.history import pareto_set, violation
from emdesign.study.definition import Definition
from emdesign.study.parameters import Values
from emdesign.study.subject import Evaluation, Level, Metrics, ModelOutput

if TYPE_CHECKING:
    import pandas as pd

ACTIVE_WITHIN = 2e-3  # of a constraint's limit, or of a variable's range


@dataclass(frozen=True)
class ScoredDesign:
    """A step with its metrics, objectives (to minimise) and constraints (met where ≤ 0). NaN where it failed."""

    step: TriedDesign
    solved: ModelOutput | None
    objectives: tuple[float, ...]
    constraints: tuple[float, ...]

    @classmethod
    def of(cls, study: Definition, step: TriedDesign) -> "ScoredDesign":
        if step.attempt.solved is None:
            return cls(step, None, (np.nan,) * len(study.objectives), (np.nan,) * len(study.constraints))
        solved = finished(study, step, study.space.values(step.design))
        numbers = study.numbers(step.design, solved.results)
        objectives = tuple(float(objective(numbers)) for objective in study.objectives)
        return cls(step, solved, objectives, tuple(float(each.violation(numbers)) for each in study.constraints))

    @cached_property
    def violation(self) -> float:
        return float(violation(np.array([self.objectives]), np.array([self.constraints]))[0])


@dataclass
class Result(ShownAsHtml):
    """What an optimisation found.

    Attributes:
        design: The variables and the values linked to them, in SI units. If no design is feasible, the closest one.
        metrics: Those of `design`, in SI units. They were solved on the last model, and never come from a surrogate.
        feasible: Whether `design` meets every constraint.
        warnings: What to know before trusting the numbers.
        reason: Why the search stopped.
        evaluations: The solves that this call made, by model. Those found in the ledger do not count.
        seconds: The time that the search took, without the report.
        report: The path of the HTML report, if `out` named a folder.
    """

    design: dict[str, Any]
    metrics: Metrics
    feasible: bool
    warnings: list[str]
    reason: str
    evaluations: dict[str, int] = field(default_factory=dict)
    seconds: float = 0.0
    report: Path | None = None

    study: Definition = field(kw_only=True, repr=False)
    steps: Sequence[TriedDesign] = field(kw_only=True, repr=False)
    models: list[str] = field(kw_only=True, repr=False)
    final: list[ScoredDesign] = field(kw_only=True, repr=False)  # on the last model
    # Whether the study names files that may have changed since, of which the ledger has no copy.
    files_unproven: bool = field(default=False, kw_only=True, repr=False)
    best: ScoredDesign = field(kw_only=True, repr=False)
    # Whether its solves are today's, and not only read from a ledger.
    is_fresh: bool = field(default=False, kw_only=True, repr=False)
    # Only `auto` has any, for one objective.
    prospects: Prospects | None = field(default=None, kw_only=True, repr=False)
    # What `evaluation` gave on the last model. It is kept, since the report, the terminal and `metrics` all read it.
    evaluated: Evaluation | None = field(default=None, init=False, repr=False, compare=False)

    @classmethod
    def of(
        cls, study: Definition, steps: Sequence[TriedDesign], levels: Sequence[Level | str], reason: str
    ) -> "Result":
        """A level may be given by its name alone, where it is not to be run."""
        models = [each if isinstance(each, str) else each.name for each in levels]
        final = [ScoredDesign.of(study, step) for step in steps if step.model == models[-1]]
        best = min(final, key=lambda trial: (trial.violation, trial.objectives), default=None)
        if best is None or best.solved is None:
            raise InputError(f"no design has been solved on {models[-1]} yet.")
        values = study.space.values(best.step.design)
        design = best.step.design | {name: values[name] for name in study.space.links}
        metrics = _all_metrics(study, values, levels[-1], best.solved.results, lambda: result.evaluation(levels[-1]))
        warnings = list(best.solved.warnings)
        for name in study.wanted:
            if name in study.traits and study.traits[name].ceiling and best.solved.results.get(name, 0) is None:
                warnings.append(f"As modelled, this design has no {name}, which counts as one above any limit.")
        if broken := [trial.step.attempt.failure for trial in final if not trial.step.attempt.final]:
            warnings.append(f"{len(broken)} of the solves on {models[-1]} failed. The first: {broken[0]}")
        result: Result = cls(
            design,
            metrics,
            best.violation == 0,
            warnings,
            reason,
            study=study,
            steps=steps,
            models=models,
            final=final,
            best=best,
            is_fresh=not isinstance(levels[-1], str),
        )
        return result

    @property
    def bound(self) -> float | None:
        """The objective that no feasible design is likely to beat, if the search can tell."""
        return self.prospects.bound if self.prospects else None

    @property
    def runners_up(self) -> list[Alternative]:
        """The next best designs that differ in a choice or a whole number, or lie in another basin."""
        return self.prospects.runners_up if self.prospects else []

    @property
    def easing(self) -> dict[str, float]:
        """By constraint: how much better the objective would be, were its limit eased by 5 %, or 0.5 dB."""
        return self.prospects.easing if self.prospects else {}

    @property
    def active(self) -> list[str]:
        """The constraints and bounds that the design lies on."""
        limits = zip(self.study.constraints, self.best.constraints, strict=True)
        found = [constraint.text for constraint, excess in limits if -ACTIVE_WITHIN <= excess <= 0]
        for name, axis in self.study.space.axes.items():
            low, high = axis.variable.low, axis.variable.high
            if axis.variable.periodic:
                continue
            for end, bound in (("lower", low), ("upper", high)):
                if axis.variable.integer and bound == low == 1:
                    continue  # No count can be lower.
                if not axis.labels and low < high and abs(self.design[name] - bound) <= ACTIVE_WITHIN * (high - low):
                    found.append(f"{name} at its {end} bound")
        return found

    @property
    def violated(self) -> list[str]:
        """The constraints that the design misses, as the study wrote them."""
        limits = zip(self.study.constraints, self.best.constraints, strict=True)
        return [constraint.text for constraint, excess in limits if not excess <= 0]

    @property
    def pareto(self) -> list[ScoredDesign]:
        """The feasible designs that no other beats in every objective."""
        feasible = [trial for trial in self.final if trial.violation == 0]
        if not feasible:
            return []
        objectives = np.array([trial.objectives for trial in feasible])
        return [feasible[row] for row in pareto_set(objectives)]

    @property
    def front(self) -> "pd.DataFrame":
        """The Pareto set, as a table like a sweep's: the feasible designs that no other beats in every objective."""
        return frame(self.study, [trial.step for trial in self.pareto])

    @property
    def history(self) -> "pd.DataFrame":
        """Every design tried, on every model and in order, as a table like a sweep's."""
        return frame(self.study, self.steps)

    def evaluation(self, model: Any = None) -> Evaluation:
        """Solve the best design again, for its fields, its S-parameters or a check.

        Args:
            model: As for `Study.evaluate`. By default, the search's last model.

        Returns:
            What `Study.evaluate` gives for that design.
        """
        level = self.study.level(self.models[-1] if model is None else model)
        values, solved = self.study.space.values(self.best.step.design), self.best.step.attempt.solved
        if not (self.is_fresh and solved and level.name == self.models[-1]):
            return self.study.subject.evaluate(values, level)
        if self.evaluated is None:
            self.evaluated = self.study.subject.evaluate_again(values, level, solved)
        return self.evaluated


def _all_metrics(
    study: Definition, values: Values, level: Level | str, known: Values, solved_again: Callable[[], Evaluation]
) -> Metrics:
    """The `known` ones, and those that take further solves, which are made when one of them is read."""
    costly = () if isinstance(level, str) else study.subject.costly(level)
    further = [name for name in study.subject.metrics(values) if name in costly]
    return Metrics(dict.fromkeys([*known, *further]), lambda name: solved_again().metrics[name], known, further)
