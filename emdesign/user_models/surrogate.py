"""A surrogate of another model, fitted to a sample of its solves, as a model again."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from emdesign import sampling, surrogates, units
from emdesign.arrays import Array
from emdesign.errors import BuildError, InputError, SolveError
from emdesign.study.models import Models
from emdesign.study.parameters import Values, read_settings, spelling
from emdesign.study.space import Space
from emdesign.study.subject import Level, ModelOutput, SolveAll, digest
from emdesign.user_models.composed import direct_metrics

_SECONDS = 1.5e-3  # nominal, for one prediction

ESTIMATORS = {
    "kriging": "Kriging",
    "polynomial": "Polynomial",
    "radial": "RadialBasis",
    "extended_radial": "ExtendedRadialBasis",
    "network": "NeuralNetwork",
    "trees": "BoostedTrees",
    "best": "BestSurrogate",
}


@dataclass(frozen=True)
class Surrogate:
    """With a `trend`, only the ratio to that cheaper model is learnt."""

    surrogate: str
    trend: str | None = None
    kind: str = "kriging"
    plan: str = "maximin"
    points: int | None = None


class _MetricFit:
    """One metric from y (levels, n): the base's values, less a trend's if there is one. Positive ones go by logs."""

    def __init__(self, kind: str, x: Array, y: Array, unit: str) -> None:
        self.x, self.unit, self.logarithmic = x, unit, bool((y > 0).all())
        y = np.log(y) if self.logarithmic else y
        self.y = y[0] - y[1:].sum(axis=0)
        self.estimator = getattr(surrogates, ESTIMATORS[kind])().fit(x, self.y)

    def predict(self, x: Array, trend: float | None) -> float:
        learnt = float(self.estimator.predict(x[None])[0])
        if self.logarithmic:
            return float(np.exp(learnt)) * (1 if trend is None else trend)
        return learnt + (trend or 0)

    @cached_property
    def error(self) -> str:
        rmse = surrogates.validate(self.estimator, self.x, self.y).rmse
        return f"{100 * rmse:.2g} %" if self.logarithmic else units.show(rmse, self.unit, 3)


class SurrogateLevel(Level):
    """Fitted to a sample of the base model over the study's variables, when it is first needed."""

    local = True

    def __init__(self, name: str, table: dict[str, Any], models: Models) -> None:
        self.settings = settings = read_settings(Surrogate, f"[models.{name}]", table, models.folder)
        self.name, self.space, self.metrics = name, models.space, direct_metrics(name, models)
        self.base = models.level(settings.surrogate)
        self.trend = None if settings.trend is None else models.level(settings.trend)
        self.sampled = [level for level in (self.base, self.trend) if level]
        self.seconds = _SECONDS + (self.trend.seconds if self.trend else 0)
        self.isolated = bool(self.trend and self.trend.isolated)
        self.kind = spelling("kind of surrogate", settings.kind, ESTIMATORS)
        self.costly = set(models.subject.costly(self.base))
        axes = self.space.axes
        if not axes or any(axis.labels for axis in axes.values()):
            raise InputError(f"[models.{name}] a surrogate needs ranges under [variables], all of them of numbers.")
        # Ten points a variable is kriging's usual rule (Loeppky, Sacks and Welch 2009). A few more may fail to build.
        points = 10 * len(axes) + 5 if settings.points is None else settings.points
        unit = sampling.plan(settings.plan, points, len(axes))
        self.rows = np.unique(self.space.spread(unit), axis=0)
        # For the base and the trend, each row's solve
        self._sample: list[list[ModelOutput | None]] = []
        self._fits: dict[str, _MetricFit | None] = {}

    def prepare(self, solve: SolveAll, wanted: Collection[str]) -> None:
        if not self._sample or any(each and not self.base.covers(each, wanted) for each in self._sample[0]):
            designs = [self.space.design(row) for row in self.rows.tolist()]
            self._sample = [solve(level, designs, wanted) for level in self.sampled]
            self._fits = {}
        for name in wanted:
            self._fit(name)

    def identity(self, values: Values) -> str:
        return f"{self.name} {self._recipe} {self._point(values).tolist()}"

    @cached_property
    def _recipe(self) -> str:
        solves = [_identity(level, self.space, row) for level in self.sampled for row in self.rows.tolist()]
        return digest(f"{self.kind} {solves}")

    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        x = self._point(values)
        if not self._sample:
            self.prepare(self._solve_here, [name for name in wanted if name not in self.costly])
        fits = {name: fit for name in wanted if (fit := self._fit(name))}
        below = self.trend.solve(values, list(fits)).results if self.trend else {}
        results = dict.fromkeys(wanted)
        for name in self.metrics:
            if (fit := self._fit(name)) and (self.trend is None or below.get(name) is not None):
                results[name] = fit.predict(x, below.get(name))
        errors = "".join(f" Its validation error in {name} is {fit.error}." for name, fit in fits.items())
        notes = [f"{self.name} is a surrogate of {self.base.name}.{errors}"]
        for value, (name, axis) in zip(x, self.space.axes.items(), strict=True):
            if not axis.variable.low <= value <= axis.variable.high:
                notes.append(f"{name} lies outside the range that {self.name} was fitted on.")
        return ModelOutput(results, tuple(notes))

    def _point(self, values: Values) -> Array:
        varied = {name: values[name] for name in self.space.axes}
        fitted = self.space.values(varied)
        for name, value in values.items():
            if name not in fitted or not np.array_equal(value, fitted[name]):
                raise BuildError(f"{self.name} was fitted over [variables], so it cannot change {name}.")
        return np.array(list(varied.values()), float)

    def _fit(self, name: str) -> _MetricFit | None:
        """None for a metric that too few designs of the sample have."""
        if name not in self._fits:
            self._fits[name] = self._new_fit(name)
        return self._fits[name]

    def _new_fit(self, name: str) -> _MetricFit | None:
        fewest = self.rows.shape[1] + 2  # for a plane, and one more to judge it by
        solved = sum(all(solves) for solves in zip(*self._sample, strict=True))
        if solved < fewest:
            raise InputError(f"{self.name} needs {fewest} solved designs or more, and has {solved}. Raise its points.")
        y = np.array([[each and each.results.get(name) for each in level] for level in self._sample], float)
        good = np.isfinite(y).all(axis=0)
        if good.sum() < fewest:
            return None
        return _MetricFit(self.kind, self.rows[good], y[:, good], self.metrics[name])

    def _solve_here(
        self, level: Level, designs: list[dict[str, Any]], wanted: Collection[str]
    ) -> list[ModelOutput | None]:
        found: list[ModelOutput | None] = []
        for design in designs:
            try:
                found.append(level.solve(self.space.values(design), wanted))
            except (BuildError, SolveError):
                found.append(None)
        return found


def _identity(level: Level, space: Space, row: list[float]) -> str:
    try:
        return level.identity(space.values(space.design(row)))
    except BuildError as error:
        return str(error)
