"""The next points to solve: the most promising, the most optimistic, the least infeasible, or a look elsewhere."""

from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.descent import Optima, descend
from emdesign.optimize.auto.evidence import Evidence
from emdesign.optimize.auto.forecast import Forecast
from emdesign.optimize.auto.linearisation import Aim
from emdesign.optimize.auto.random_search import close_in

# Added to the logarithm of a predicted optimum's expected improvement, because it can be the answer.
OPTIMUM_BONUS = 2.0
# Without a cheap model, one basin is finished before the next: the logarithm of a far point's expected improvement
# loses this much, and half of it at this root-mean-square distance from the best point.
LOCALITY, LOCALITY_RADIUS = 5.0, 0.25
# Before stopping, the search asks what might be if the emulators' deviations were this many times too small.
INFLATION = 6.0
# Such a look stays this near the middle if it can: the faces are the most uncertain, but basins are seldom found there.
INNER = 0.28
# Where little of the box can be built, so many random points are tried for one that can.
MOST_DRAWS, DRAWS_AT_ONCE = 20_000, 500
# In the unit box: how far from the others a solve must lie to tell something new of a cheap level's error.
APART = 0.12
# Of the least gain that is worth a solve.
FINAL_PRECISION = 0.1


def scatter(evidence: Evidence, count: int, rng: np.random.Generator, *, expensive: bool) -> Array:
    """Up to `count` points apart from those tried. Expensive ones start in the middle and stay off the faces."""
    space, d = evidence.space, len(evidence.space.low)
    if count < 1:
        return np.empty((0, d))

    def buildable(points: Array) -> Array:
        return points[space.buildable(points)]

    middle_has_failed = len(evidence.failed) > d and not evidence.distinct
    if expensive and not middle_has_failed:
        pool = np.vstack([rng.normal(0.5, 0.05, d), rng.uniform(0.2, 0.8, (20 * count, d))])
        pool = space.snap(np.where(space.marks_family, space.random(len(pool), rng), pool))
    elif expensive:
        pool = space.random(20 * count, rng)
    else:
        # In many variables, random points lie apart anyway.
        pool = space.random((8 if d < 4 else 2) * count, rng)
    pool = buildable(pool)
    for _ in range(MOST_DRAWS // DRAWS_AT_ONCE):
        if len(pool) >= 1.5 * count:
            break
        pool = np.vstack([pool, buildable(space.random(DRAWS_AT_ONCE, rng))])
    if not len(points := space.spread(pool, evidence.tried, count)):
        # A few allowed designs near the middle may all have been tried.
        points = space.spread(buildable(space.random(DRAWS_AT_ONCE, rng)), evidence.tried, count)
    return points


def cautious_optima(forecast: Forecast, starts: Array, caution: float = 1.0) -> Array:
    """The nearby optima of the predicted objective, `caution` standard deviations inside each constraint."""
    iterations = 10 + 2 * int((~forecast.space.discrete).sum())
    aim = Aim(-caution, -caution, FINAL_PRECISION * forecast.goal.tolerance, iterations)
    return descend(forecast, starts, aim, reach=0.1).points


def most_promising(forecast: Forecast, starts: Array, caution: float, handicap: bool = False) -> Array | None:
    """Of the starts and the optima near them, the one most worth a solve, if any is."""
    points = np.vstack([cautious_optima(forecast, starts, caution), starts])
    improvement = forecast.log_expected_improvement(points)
    merit = improvement + OPTIMUM_BONUS * (np.arange(len(points)) < len(starts))
    if handicap:
        merit -= _distance_penalty(points, starts[-1])
    worth = (improvement > np.log(forecast.goal.tolerance)) & forecast.is_new(points) & forecast.space.buildable(points)
    return points[worth][merit[worth].argmax()] if worth.any() else None


def improve(
    forecast: Forecast, anchors: Array, optima: Array, rng: np.random.Generator, caution: float
) -> Array | None:
    """With no cheap model to trust: the point most worth a solve, among the forecast's `optima` and anywhere else.

    `anchors` are good solved points, the best first.
    """
    space, home, local = forecast.space, anchors[:1], len(forecast.goal.scales) == 1

    def score(points: Array) -> Array:
        return forecast.log_expected_improvement(points) - local * _distance_penalty(points, home[0])

    found = close_in(space, score, anchors, rng)[:1]
    if (point := most_promising(forecast, np.vstack([found, optima, home]), caution, local)) is not None:
        return point
    # Before giving up, look harder.
    found = close_in(space, forecast.log_expected_improvement, anchors, rng, effort=2)
    return most_promising(forecast, np.vstack([found, home]), caution, local)


def rivals(forecast: Forecast, starts: Array, count: int) -> Array:
    """Up to `count` of the best optima from the ranked starts, apart from each other and from all solves."""
    points = forecast.solved[:0]
    for start in starts[forecast.space.buildable(starts)]:
        if len(points) < count and forecast.distance(start[None], np.vstack([forecast.solved, points]))[0] > APART:
            points = np.vstack([points, start])
    if not len(points):
        return points
    optima = cautious_optima(forecast, points)
    return optima[forecast.space.buildable(optima) & (forecast.distance(optima, forecast.solved) > APART / 2)]


def first_new(forecast: Forecast, optima: Optima) -> Array | None:
    """The first of them that can be built and has not been solved."""
    rows = np.flatnonzero(forecast.is_new(optima.points) & forecast.space.buildable(optima.points))
    return optima.points[rows[0]] if len(rows) else None


def approach(forecast: Forecast, optima: Array, solved: Evidence, rng: np.random.Generator) -> Array | None:
    """Where nothing looks feasible: a point that is predicted to violate clearly less than any solve."""

    def closeness(points: Array) -> Array:
        excess = np.maximum(forecast.criteria(points)[0][:, 1:], 0) @ forecast.sizes
        return np.where(forecast.log_chance(points) > -1, -excess, -np.inf)

    found = close_in(forecast.space, closeness, np.vstack([solved.anchors, optima[:3]]), rng, effort=2)[:1]
    closer = len(found) and forecast.is_new(found)[0] and -closeness(found)[0] < 0.99 * solved.violations.min()
    return found[0] if closer else None


def explore(forecast: Forecast, rng: np.random.Generator) -> tuple[Array | None, bool]:
    """The best point away from all solves if the emulators are too sure, and whether it would then be worth a solve."""
    widened = replace(forecast, inflation=INFLATION)
    tried = np.vstack([forecast.solved, forecast.failed])
    apart = 0.1 * forecast.space.solved.sum() ** 0.5

    def score(points: Array) -> Array:
        # Among points that cannot win, and among those too near a solve, the farthest comes first.
        distance = forecast.distance(points, tried)
        improvement = widened.log_expected_improvement(points) - 100 * _outwardness(points)
        return np.where(distance > apart, np.maximum(improvement, -1e6 / (1 + distance)), distance - 1e7)

    found = close_in(forecast.space, score, tried[:0], rng)[:1]
    if not len(found) or forecast.distance(found, tried)[0] < 1e-9:
        return None, False
    return found[0], widened.log_expected_improvement(found)[0] > np.log(forecast.goal.tolerance)


def _distance_penalty(points: Array, home: Array) -> Array:
    squares = ((points - home) ** 2).mean(axis=1)
    return LOCALITY * squares / (squares + LOCALITY_RADIUS**2)


def _outwardness(points: Array) -> Array:
    return np.maximum(np.abs(points - 0.5) - INNER, 0).sum(axis=1)
