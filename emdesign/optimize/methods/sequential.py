"""Sequential kriging, on the surrogates of `auto`: sample, fit, solve where a criterion is highest, and repeat."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import log_ndtr

from emdesign.arrays import Array
from emdesign.optimize.auto.evidence import Evidence
from emdesign.optimize.auto.fitting import Forecaster
from emdesign.optimize.auto.forecast import Forecast
from emdesign.optimize.auto.random_search import close_in
from emdesign.optimize.auto.space import SearchSpace
from emdesign.optimize.methods.direct import descend, holding
from emdesign.optimize.methods.search import Response, UnitProblem

# A forecast and points (q, d) of its box → scores (q,), positive where a solve is worth its cost
Criterion = Callable[[Forecast, Array], Array]
# The confidence bound lies this many standard deviations below the mean.
_CONFIDENCE = 2.5
# Solves kept back for meeting the constraints at the end.
_RESERVE = 3


class Fit:
    """Kriging of every output on what has been solved at one level, or co-kriging on several."""

    def __init__(self, search: UnitProblem, levels: Sequence[int]) -> None:
        self.search, self.levels, self.space = search, levels, SearchSpace(search.problem)
        self._forecaster = Forecaster(self.space)

    def forecast(self) -> Forecast:
        known = [Evidence(self.space) for _ in self.levels]
        for level, evidence in zip(self.levels, known, strict=True):
            points, outputs = self.search.solved(level)
            evidence.add(self.search.designs(points), outputs)
        return self._forecaster(known)

    def response(self) -> Response:
        """The predicted outputs, and NaN where a solve is likelier to fail than to work."""
        forecast = self.forecast()

        def predicted(points: Array) -> Array:
            unit = self.unit(points)
            return np.where(forecast.log_chance(unit)[:, None] < np.log(0.5), np.nan, forecast.predictor.outputs(unit))

        return predicted

    def unit(self, points: Array) -> Array:
        """The points in the forecast's own box, whose positive ranges are logarithmic."""
        return self.space.unit(self.search.designs(points))


def expected_improvement(search: UnitProblem) -> str:
    search.sample(search.last, _first_sample(search))
    return _sequence(Fit(search, [search.last]), _improvement)


def confidence_bound(search: UnitProblem) -> str:
    search.sample(search.last, _first_sample(search))
    return _sequence(Fit(search, [search.last]), _bound)


def co_kriging(search: UnitProblem) -> str:
    return _sequence(co_kriged(search, search.dimensions + 2), _improvement)


def co_kriged(search: UnitProblem, count: int) -> Fit:
    """Co-kriging on a nested plan: `count` designs on every level, and more on each cheaper one."""
    points, _ = search.sample(search.last, max(2, min(count, search.budget // 2)))
    for level in range(search.last):
        search.solve(level, points)
        search.sample(level, (5 if level else 15) * search.dimensions + len(points))
    return Fit(search, range(search.last + 1))


def _first_sample(search: UnitProblem) -> int:
    return max(2, min(max(3 * search.dimensions + 2, search.jobs), search.budget // 2))


def _improvement(forecast: Forecast, unit: Array) -> Array:
    return forecast.log_expected_improvement(unit) - np.log(forecast.goal.tolerance)


def _bound(forecast: Forecast, unit: Array) -> Array:
    """The gain at the lower confidence bound, held against designs that are all but sure to break a constraint."""
    mean, deviation = forecast.criteria(unit)
    gain = (_CONFIDENCE * deviation[:, 0] - mean[:, 0]) / forecast.goal.tolerance
    plausible = log_ndtr(_CONFIDENCE - (mean[:, 1:] - 1e-99) / (deviation[:, 1:] + 1e-100)).sum(axis=1)
    return np.arcsinh(gain - 1) + 10 * (plausible + forecast.log_chance(unit))


def _sequence(fit: Fit, criterion: Criterion) -> str:
    """Goes on until the criterion has seen no gain d + 1 times in a row: a surrogate of few points is too sure."""
    search, idle = fit.search, 0
    for _ in range(search.budget - search.spent - _RESERVE):
        points, outputs = search.solved(search.last)
        tried = fit.unit(points)
        anchors, forecast = tried[search.ranked(points, outputs)[:2]], fit.forecast()

        def score(unit: Array, forecast: Forecast = forecast, tried: Array = tried) -> Array:
            return np.where(cdist(unit, tried).min(axis=1) > 1e-4, criterion(forecast, unit), -np.inf)

        best = close_in(fit.space, score, anchors, search.rng)[:1]
        idle = 0 if len(best) and score(best)[0] > 0 else idle + 1
        if idle > search.dimensions or not len(best):
            break
        for level in fit.levels:
            search.solve(level, search.points(fit.space.designs(best)))
    _meet_constraints(fit)
    return "further solves are unlikely to find a better design" if idle else "the budget is nearly spent"


def _meet_constraints(fit: Fit) -> None:
    """Solves at the surrogate's own optimum near the best design, until that meets the constraints."""
    search = fit.search
    discrete = [variable.discrete for variable in search.problem.variables]
    for _ in range(0 if all(discrete) else 2 * _RESERVE):
        points, outputs = search.solved(search.last)
        best = points[search.ranked(points, outputs)[0]]
        point = descend(search, fit.response(), best, holding(best, discrete))[None]
        if (search.criteria(point, search.solve(search.last, point))[0, 1:] <= 0).all():
            break
