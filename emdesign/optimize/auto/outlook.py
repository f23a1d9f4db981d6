"""What the last forecast says of the designs that were not solved."""

from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.contenders import NEAR, Contenders
from emdesign.optimize.auto.descent import Optima, descend
from emdesign.optimize.auto.evidence import Evidence
from emdesign.optimize.auto.forecast import Forecast
from emdesign.optimize.auto.goal import constant_ratio
from emdesign.optimize.auto.linearisation import Aim
from emdesign.optimize.auto.space import SearchSpace, keys
from emdesign.optimize.problem import EASING, MOST_RUNNERS_UP, OPTIMISM, Outlook, RunnerUp

# Designs of one combination are rivals if they lie this far apart in the unit box.
ANOTHER_BASIN = 0.3
# A solve stands in for a predicted optimum if its shortfall is larger by no more than this.
AS_GOOD = 0.003
# The descents stop about this far short of their optima, which the bound allows for.
IMPRECISION = 1e-3
# Beside the answer, so many of the best optima may take over when a constraint is eased.
EASED_RIVALS = 4


def outlook(forecast: Forecast, solved: Evidence, contenders: Contenders) -> Outlook:
    optimistic = contenders.search(forecast, Aim(OPTIMISM, OPTIMISM), solved.anchors)
    goal, best = forecast.goal, solved.ranking[0]
    least = optimistic.shortfalls[optimistic.excesses == 0].min(initial=np.inf)
    if solved.violations[best] > 0:
        return Outlook(float(goal.objective(least)) if np.isfinite(least) else np.inf)
    answer = solved.unit[[best]]
    expected = settled(forecast, np.vstack([answer, contenders.points]))
    rivals = expected[rival_rows(forecast.space, expected.points, answer)]
    runners_up = [_runner_up(forecast, rivals[[row]], solved) for row in range(len(rivals))]
    runners_up.sort(key=lambda each: each.objective)
    now = expected.shortfalls.min(initial=0)
    starts = np.vstack([answer, expected.points[:EASED_RIVALS]])
    easing = [_eased(forecast, column, starts, now) for column in range(len(forecast.sizes))]
    bound = min(float(goal.objective(np.minimum(least, 0) - IMPRECISION)), float(solved.objectives[best, 0]))
    # A magnitude, such as that of a coupling, is not taken to pass through zero.
    if (solved.objectives >= 0).all() and (bound < 0 or _has_a_zero(solved)):
        bound = 0.0
    return Outlook(bound, tuple(runners_up), tuple(easing))


def _has_a_zero(solved: Evidence) -> bool:
    """Whether the objective is the magnitude of an output that has been solved with both signs."""
    signed = [output for output in solved.outputs.T if output.min() < 0 < output.max()]
    return any(constant_ratio(solved.objectives[:, 0], np.abs(output)) for output in signed)


def settled(forecast: Forecast, starts: Array) -> Optima:
    """The feasible optima from these starts, ranked. The first of each family may change its discrete variables."""
    heads = starts[np.unique(keys(starts, forecast.space.marks_family), return_index=True)[1]]
    heads = heads if len(heads) > 1 and forecast.space.stepped.any() else starts[:0]
    stepping = np.repeat([False, True], [len(starts), len(heads)])[:, None] & forecast.space.stepped
    found = descend(forecast, np.vstack([starts, heads]), Aim(iterations=8), NEAR, stepping)
    return found[(found.excesses == 0) & forecast.space.buildable(found.points)].ranked()


def rival_rows(space: SearchSpace, points: Array, answer: Array) -> list[int]:
    """Rows of the ranked points that differ from the answer and from each other: other families first."""
    chosen: list[int] = []
    for variables, most in ((space.marks_family, MOST_RUNNERS_UP - 2), (space.discrete, MOST_RUNNERS_UP)):
        for row, point in enumerate(points):
            taken = np.vstack([answer, points[chosen]])
            alike = keys(taken, variables) == keys(point[None], variables)
            if variables is space.discrete:
                alike &= np.linalg.norm(taken - point, axis=1) < ANOTHER_BASIN
            if len(chosen) < most and not alike.any():
                chosen.append(row)
    return chosen


def _runner_up(forecast: Forecast, rival: Optima, solved: Evidence) -> RunnerUp:
    space, goal, shortfall = forecast.space, forecast.goal, max(rival.shortfalls[0], 0)
    alike = keys(solved.unit, space.discrete) == keys(rival.points, space.discrete)
    alike &= np.linalg.norm(solved.unit - rival.points, axis=1) < ANOTHER_BASIN
    as_good = goal.shortfalls(solved.objectives)[:, 0] <= shortfall + AS_GOOD
    for row in solved.ranking[1:]:
        if alike[row] and as_good[row] and solved.violations[row] == 0:
            return RunnerUp(solved.designs[row], float(solved.objectives[row, 0]), 0.0, solved=True)
    deviations = forecast.criteria(rival.points)[1][0]
    deviation = np.linalg.norm(deviations * np.append(1, rival.multipliers[0, : len(forecast.sizes)]))
    value, raised = goal.objective(rival.shortfalls[0] + np.array([0, deviation]))
    return RunnerUp(space.designs(rival.points)[0], float(value), float(raised - value), solved=False)


def _eased(forecast: Forecast, column: int, starts: Array, now: float) -> float:
    """What easing one constraint gains. The discrete variables may change too."""
    allowance = EASING * (np.arange(len(forecast.sizes)) == column)
    if (forecast.criteria(starts)[0][:, 1 + column] * forecast.sizes[column] < -4 * EASING).all():
        return 0.0
    stepping = np.repeat([False, True], len(starts))[:, None]
    found = descend(replace(forecast, allowance=allowance), np.tile(starts, (2, 1)), Aim(window=0), NEAR, stepping)
    least = found.shortfalls[found.excesses == 0].min(initial=now)
    gain = forecast.goal.objective(np.array(now)) - forecast.goal.objective(least)
    return float(gain) if now - least > 3 * Aim().precision else 0.0
