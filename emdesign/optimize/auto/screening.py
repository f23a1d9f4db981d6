"""The search of the corrected cheap model: the forecast's optima, checked on the cheapest level until it is sure."""

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.contenders import WINDOW, Contenders
from emdesign.optimize.auto.descent import Optima
from emdesign.optimize.auto.evidence import Evidence
from emdesign.optimize.auto.fitting import Forecaster
from emdesign.optimize.auto.forecast import Forecast
from emdesign.optimize.auto.hierarchy import screened_at_once
from emdesign.optimize.auto.linearisation import Aim
from emdesign.optimize.auto.random_search import leaders
from emdesign.optimize.auto.space import SearchSpace, keys
from emdesign.optimize.problem import OPTIMISM, Request, Rounds

# The cheapest level is known well enough at an optimum once its criteria are this certain.
CERTAIN_ENOUGH = 0.002
# Rounds of the cheapest level between two solves of the last, unless the whole box is searched anew.
QUICK_ROUNDS = 3
# Of the optima, only so many leading ones are considered for a solve.
CONSIDERED = 64
# In the unit box: a point this near one that was solved, or that failed, tells nothing new.
SAME_POINT, SAME_FAILURE = 1e-3, 0.03


class Screening:
    def __init__(self, space: SearchSpace, evidence: list[Evidence], rng: np.random.Generator) -> None:
        self.space, self.evidence = space, evidence
        self.contenders = Contenders(space, rng)
        self._forecaster = Forecaster(space)
        self._forecasts: dict[tuple[tuple[int, int], ...], Forecast] = {}

    def forecast(self, levels: list[int]) -> Forecast:
        """Of the last of the levels. It is fitted again only if one of them has news."""
        state = tuple((level, len(self.evidence[level].tried)) for level in levels)
        if state not in self._forecasts:
            known = [self.evidence[level] for level in levels]
            truth = levels[-1] == self.space.problem.last
            self._forecasts = {state: self._forecaster(known, truth=truth, focus=self.contenders.points)}
        return self._forecasts[state]

    def optima(self, levels: list[int], optimism: float, *, afresh: bool = False) -> Rounds[Optima]:
        """Those of `forecast(levels)`, with so much optimism in the last level. `afresh` searches the whole box."""
        count, top = screened_at_once(self.space.problem.costs, levels[0]), self.evidence[levels[-1]]
        cheapest_alone = len(levels) == 1 and count > 0
        if cheapest_alone or (afresh and count > 1 and top.objectives.shape[1] == 1):
            rounds = 2 + 2 * self.space.inputs(top.unit[:1]).x.shape[1]
        else:
            rounds = QUICK_ROUNDS if count > 1 else 1
        for remaining in reversed(range(rounds)):
            forecast = self.forecast(levels)
            anchors = self._regions(top) if afresh else top.anchors
            aim = Aim(OPTIMISM if forecast.guided else optimism, OPTIMISM if cheapest_alone else optimism)
            optima = self.contenders.search(forecast, aim, anchors, afresh=afresh)
            afresh = False
            if not remaining or not (forecast.guided or cheapest_alone):
                break
            if not len(points := self._unsure(forecast, optima, self.evidence[levels[0]], cheapest_alone)[:count]):
                break
            yield [Request(levels[0], self.space.designs(points))]
        return optima

    def _regions(self, solved: Evidence) -> Array:
        """The best solves of separate regions."""
        d = int(self.space.solved.sum())
        return solved.unit[leaders(self.space, solved.unit, -solved.ranking.argsort(), 1 + d, 0.25 * d**0.5)]

    def _unsure(self, forecast: Forecast, optima: Optima, cheapest: Evidence, cheapest_alone: bool) -> Array:
        """The optima that could win, and at which the cheapest level has yet to be solved."""
        optima = optima[:CONSIDERED]
        if not len(optima := optima[self.space.buildable(optima.points)]):
            return optima.points
        vague, feasible = self._vague(forecast, optima.points, cheapest), optima.excesses == 0
        sure = optima.shortfalls[~vague & feasible].min(initial=0)
        could_win = feasible & (optima.shortfalls < sure + WINDOW / 3)
        if len(forecast.goal.scales) > 1:
            could_win[3:] = False
        if not feasible.any():
            could_win[:3] = True
        if cheapest_alone and not self.space.discrete.any():
            # A survey's kriging misses how deep a narrow basin is, so every rival basin is followed down.
            could_win[: 1 + int(self.space.solved.sum())] = True
        return optima.points[vague & could_win]

    def _vague(self, forecast: Forecast, points: Array, cheapest: Evidence) -> Array:
        values, variances = forecast.by_level(points)
        deviations, f = np.sqrt(variances[0]), len(forecast.goal.front)
        # A constraint that is far from its limit, or a point of the front that is far from this one, does not matter.
        values[:, :f] -= values[:, :f].max(axis=1, keepdims=True)
        uncertain = deviations > max(CERTAIN_ENOUGH, forecast.goal.tolerance / 2)
        vague = (uncertain & (values + 3 * deviations >= 0)).any(axis=1)
        # Each combination may hold a step of its own, such as a turn that begins a new layer.
        discrete = self.space.solved & self.space.discrete
        vague |= ~np.isin(keys(points, discrete), keys(cheapest.tried, discrete))
        new = forecast.distance(points, cheapest.tried) > SAME_POINT
        return vague & new & (forecast.distance(points, cheapest.failed) > SAME_FAILURE)
