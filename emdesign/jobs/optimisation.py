"""`run`: a study as a problem for the optimiser, and the optimiser's requests as solves."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from emdesign import units
from emdesign.arrays import Array
from emdesign.errors import BuildError, InputError, SolveError
from emdesign.jobs.ledger import TriedDesign
from emdesign.jobs.margins import REMEMBERED, BuildMargins
from emdesign.jobs.prospects import Prospects
from emdesign.jobs.result import Result
from emdesign.jobs.solving import JobRunner, Options, solve_key, working
from emdesign.jobs.workers import Work
from emdesign.optimize import History, Problem, Request, optimize
from emdesign.optimize.loop import Outcome
from emdesign.optimize.methods import strategy
from emdesign.study.definition import Definition
from emdesign.study.document import naming
from emdesign.study.subject import Level
from emdesign.threads import one_thread

MOST_SEEDS = 200  # earlier solves of one model that a surrogate starts from
_CHEAPER = 10  # times: how much less a level is taken to cost than the next, where its nominal time is no less


def run(study: Definition, options: Options) -> Result:
    start = time.perf_counter()
    with naming(study.path):
        levels = checked_levels(study)
        study.subject.check_goals(study.wanted, levels[-1], study.space)
    batch = options.jobs if options.jobs and options.jobs > 1 else 1
    with working(study, "run", options, batch) as solving, one_thread():
        search = StudySearch(study, levels, solving, options)
        ending = search.run(batch)
    result = Result.of(study, search.steps, levels, ending)
    result.prospects = search.prospects
    result.evaluations = {level.name: solving.evaluations[level.name] for level in levels} | solving.evaluations
    result.seconds = time.perf_counter() - start
    return result


def checked_levels(study: Definition) -> list[Level]:
    if not study.objectives:
        raise InputError('[optimize] needs an objective, such as minimize = "loss".')
    study.require_variables("vary")
    strategy(study.optimize.method)
    levels = study.levels()
    # A search needs a level that does not solve anew for every move.
    return [study.level(), *levels] if levels[0].checks and study.optimize.method.casefold() == "auto" else levels


def _rising_costs(levels: list[Level]) -> tuple[float, ...]:
    """The levels are listed cheapest first, whatever the nominal times of a user's own models say."""
    costs = [levels[-1].seconds]
    for level in reversed(levels[:-1]):
        costs.insert(0, level.seconds if level.seconds < costs[0] else costs[0] / _CHEAPER)
    return tuple(costs)


class StudySearch:
    def __init__(self, study: Definition, levels: list[Level], solving: JobRunner, options: Options) -> None:
        self.study, self.levels, self.solving, self.options = study, levels, solving, options
        self.reduction = study.subject.reduction(study.wanted, study.space)
        if study.optimize.method.casefold() != "auto":
            self.reduction = self.reduction.otherwise or self.reduction
        self.steps: list[TriedDesign] = []
        self.prospects: Prospects | None = None
        self._seen = 0
        self._is_buildable = lru_cache(REMEMBERED)(lambda *row: self.fault(row) is None)

    def run(self, batch: int, spent: int = 0) -> str:
        """Optimise, and say why it stopped."""
        study, settings, problem = self.study, self.study.optimize, self._problem()
        self.solving.prepare(self.levels, study.wanted, settings.time_limit)
        method = self._method(problem)

        def search(problem: Problem, budget: int | None, known: Sequence[tuple[Request, Array]]) -> Outcome:
            self._seen = 0
            outcome = optimize(
                problem,
                self.solve,
                method=method,
                budget=budget,
                seed=settings.seed,
                jobs=batch,
                known=known,
                progress=self._progress,
            )
            self._progress(outcome.history)
            return outcome

        budget = settings.budget and max(settings.budget - spent, 1)
        known = [each for rank in range(len(self.levels)) for each in self._known(rank)]
        checks = [level.checks for level in self.levels]
        moving = np.array([name in self.reduction.checked for name in study.space.axes])
        if any(checks) and moving.any():
            from emdesign.optimize.checked import checked_search

            outcome = checked_search(problem, search, moving, checks.index(True), budget, known, settings.seed)
        else:
            outcome = search(problem, budget, known)
        if outcome.best is None:
            raise self._why_nothing()
        self.prospects = Prospects.of(study, outcome.outlook) if outcome.outlook else None
        self.solving.end(outcome.reason, self.prospects.table() if self.prospects else None)
        return outcome.reason

    def _method(self, problem: Problem) -> Any:
        """The study's own, unless `auto` has a form that is made for this problem."""
        study, named = self.study, self.study.optimize.method
        if len(study.objectives) > 1:
            return named
        if self.reduction.checked:
            from emdesign.optimize.auto.single import SingleSearch

            return SingleSearch
        if named.casefold() != "auto":
            return named
        if problem.estimator:
            from emdesign.optimize.catalogue import CatalogueSearch, suits

            if suits(problem):
                return CatalogueSearch
        if len(self.levels) == 1:
            return study.subject.method(problem, study.space, study.wanted, self.levels[0]) or named
        return named

    def solve(self, rank: int, designs: Array) -> Array:
        work = Work(self.levels[rank], self.study.wanted, self.study.optimize.time_limit)
        steps = self.solving.solve(work, [self.study.space.design(row) for row in designs.tolist()])
        self.steps += steps
        return self._outputs(steps)

    def _outputs(self, steps: Sequence[TriedDesign]) -> Array:
        outputs = np.full((len(steps), self.reduction.size), np.nan)
        for row, step in enumerate(steps):
            if step.attempt.solved is not None:
                outputs[row] = self.reduction.outputs(step.design, step.attempt.solved)
        return outputs

    def _problem(self) -> Problem:
        space, unsolved = self.study.space, self.reduction.unsolved
        given = [axis.place(space.fixed[name]) if name in space.fixed else np.nan for name, axis in space.axes.items()]
        variables = tuple(replace(space.described(name), solved=name not in unsolved) for name in space.axes)
        inside = all(variable.low <= x <= variable.high for variable, x in zip(variables, given, strict=True))
        margins, rough = BuildMargins(self.study), self.reduction.rough_metrics
        return Problem(
            variables,
            _rising_costs(self.levels),
            self.reduction.size,
            self._criteria,
            start=tuple(given) if inside else None,
            buildable=self._buildable,
            margins=self.reduction.margins or (margins if margins.names else None),
            rough_criteria=rough and partial(self._criteria, metrics=rough),
            estimator=self.study.subject.estimator(self.study.wanted, space),
            stocks=space.stocks,
        )

    def _criteria(self, designs: Array, outputs: Array, metrics: Any = None) -> tuple[Array, Array]:
        numbers = self.study.space.columns(designs)
        numbers |= (metrics or self.reduction.metrics)(numbers, outputs)
        objectives = np.empty((len(designs), len(self.study.objectives)))
        constraints = np.empty((len(designs), len(self.study.constraints)))
        for column, objective in enumerate(self.study.objectives):
            objectives[:, column] = objective(numbers)
        for column, constraint in enumerate(self.study.constraints):
            constraints[:, column] = constraint.violation(numbers)
        return objectives, constraints

    def _buildable(self, designs: Array) -> Array:
        return np.array([self._is_buildable(*row) for row in designs.tolist()], bool)

    def fault(self, row: Sequence[float]) -> BuildError | None:
        try:
            design = self.study.space.design(row)
            self.study.space.check_stock(design)
            self.study.subject.check(self.study.space.values(design))
        except BuildError as error:
            return error
        return None

    def _known(self, rank: int) -> list[tuple[Request, Array]]:
        """Solves that other jobs had left in the folder when this one first started, and that hold for this study.

        Later ones are not told to the method, so that a second call retraces the first one's path.
        """
        steps = self._earlier_steps(self.levels[rank])
        if not steps:
            return []
        designs = self.study.space.rows(step.design for step in steps)
        outputs = self._outputs(steps)
        rows = np.flatnonzero(np.isfinite(designs).all(axis=1))
        if len(rows) > MOST_SEEDS:
            objectives, constraints = self._criteria(designs[rows], outputs[rows])
            violations = np.maximum(constraints, 0).sum(axis=1)
            ranked = rows[np.lexsort((objectives[:, 0], violations))]
            # Dense among the best, sparse among the rest.
            places = np.geomspace(1, len(ranked), MOST_SEEDS).astype(int) - 1
            rows = ranked[np.unique(places)]
        return [(Request(rank, designs[rows]), outputs[rows])]

    def _earlier_steps(self, level: Level) -> list[TriedDesign]:
        """Each of them once, with its design in this study's variables."""
        if self.solving.books is None:
            return []
        ledger, job = self.solving.books
        space = self.study.space
        others = [other for other in ledger.jobs() if other.id != job.id]
        found: dict[str, TriedDesign] = {}
        for other in sorted(others, key=lambda each: each.id):
            for key, step in ledger.steps(other, level.name, job.horizon):
                solved = step.attempt.solved
                design = {name: step.design.get(name, space.fixed.get(name)) for name in space.axes}
                is_usable = solved and level.covers(solved, self.study.wanted) and None not in design.values()
                if key in found or not is_usable:
                    continue
                with suppress(InputError):  # It belongs to another study.
                    if solve_key(self.study, level, space.values(design)) == key:
                        found[key] = TriedDesign(design, step.model, step.attempt)
        return list(found.values())

    def _progress(self, history: History) -> None:
        """Record the designs that the loop settled without a solve: unbuildable, or known already."""
        last = len(self.levels) - 1
        fresh = np.arange(self._seen, len(history))
        self._seen = len(history)
        unpaid = fresh[~history.paid[fresh]]
        for rank in np.unique(history.levels[unpaid]).tolist():
            rows = unpaid[history.levels[unpaid] == rank]
            if self.solving.books is None and rank < last:
                rows = rows[np.isnan(history.outputs[rows]).any(axis=1)]
            self.solve(rank, history.designs[rows])
        if self.options.progress:
            counts = ", ".join(f"{count} {name}" for name, count in self.solving.evaluations.items())
            counts = counts or "stored solves"
            best, objective = history.best(last), self.study.objectives[0]
            if best is not None and history.violations[best] == 0:
                value = units.show(objective.sign * history.objectives[best, 0], objective.expression.unit, 5)
                counts += f"; best {objective.expression.text} {value}"
            self.options.progress(len(history), None, counts)

    def _why_nothing(self) -> Exception:
        failures = [step for step in self.steps if step.attempt.failure]
        failure = next((step for step in reversed(failures) if step.model == self.levels[-1].name), None)
        if failure is not None and not failure.attempt.final:
            return SolveError(f"no design could be solved on {failure.model}. The last one: {failure.attempt.failure}")
        middle = [axis.spread(np.array(0.5)).item() for axis in self.study.space.axes.values()]
        reason = failure.attempt.failure if failure else self.fault(middle) or "its objective has no value."
        return BuildError(f"no design within [variables] could be built and solved. For example, {reason}")
