"""A forecast as a descent sees it: rows to lower or to keep below zero, and their slopes.

Shapes: q points, d variables, f shortfalls, and r rows: the shortfalls, the constraints, the build limits, and the
border beyond which solves fail.
"""

from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.forecast import DEFLATION, NO_VALUE, Forecast
from emdesign.optimize.auto.quadratic import QuadraticModel

# In the unit box. The surrogates are smooth, and rounding limits them to about 1e-10.
DIFFERENCE = 1e-5
# Of a constraint's ratio to its limit, below which its logarithm is not taken.
LEAST_RATIO = 0.02
# A Hessian's first guess is so small that the move limits decide the steps.
FIRST_CURVATURE = 0.2
# Stands for a row that has no value. Rows are of the order of 1.
WORST_ROW = 1e3
# In `adapted_shortfalls`: how far the other variables may go, and the price of what they cannot mend.
ADAPTATION, EXCESS_PRICE = 0.4, 3.0


@dataclass(frozen=True)
class Aim:
    """Which optimum is sought, and how closely."""

    # The standard deviations, from the cheaper levels and from the top one, that count in a design's favour. They lower
    # the shortfall and loosen the constraints. A negative number only tightens the constraints.
    optimism_below: float = 0.0
    optimism: float = 0.0
    # Of the shortfall and of the constraints. The points end about this far inside the limits.
    precision: float = 2e-4
    iterations: int = 14
    # A start is left where it is, once it is unlikely to come within `window` of the best, or of `rival`.
    window: float = np.inf
    rival: float = np.inf


def aimed_rows(forecast: Forecast, points: Array, aim: Aim) -> Array:
    """(q, r), NaN where one has no value. A limit is met where its row is ≤ 0."""
    space, f = forecast.space, len(forecast.goal.front)
    values, variances = forecast.by_level(points)
    multiples = np.append(np.full(len(variances) - 1, aim.optimism_below), aim.optimism) * forecast.inflation
    deviations = np.sqrt(np.tensordot(multiples**2, variances, 1))
    if aim.optimism < 0:
        values[:, f:] += np.minimum(deviations[:, f:] * (1 if forecast.guided else DEFLATION), forecast.room)
    else:
        values = np.where(values < NO_VALUE, values - deviations, values)
    columns = [np.where(np.abs(values) < NO_VALUE / 2, values, np.nan)]
    if space.problem.margins:
        columns.append(-space.problem.margins(space.designs(points)))
    if len(forecast.failed):
        columns.append(forecast.beyond_border(points)[:, None])
    shortfalls, limits = np.hsplit(np.hstack(columns), [f])
    return np.hstack([shortfalls, _straightened(limits, forecast)])


def _straightened(limits: Array, forecast: Forecast) -> Array:
    """Each limit under a rising function of slope one at zero, which makes it more nearly linear in the unit box."""
    bends = np.pad(forecast.bends, (0, limits.shape[1] - len(forecast.bends)))
    bent = np.where(bends != 0, bends, 1)
    ratios = 1 + bent * limits
    # Optimism can take a ratio past zero, so below the floor the logarithm goes on as its tangent.
    logarithms = np.log(np.maximum(ratios, LEAST_RATIO)) + np.minimum(ratios / LEAST_RATIO - 1, 0)
    return np.where(bends != 0, logarithms / bent, np.arcsinh(limits))


def linearised(forecast: Forecast, points: Array, movable: Array, aim: Aim) -> tuple[Array, Array]:
    """The rows (q, r), and their slopes (q, r, d) along the movable variables (q, d), by one-sided differences."""
    space = forecast.space
    others = points + np.where(points + DIFFERENCE <= 1, DIFFERENCE, -DIFFERENCE)
    if (movable & space.discrete).any():
        others = np.where(space.discrete, space.shifted(points, np.where(points < 1 - 1e-12, 1, -1)), others)
    which, variable = np.nonzero(movable)
    stencil = points[which]
    stencil[np.arange(len(which)), variable] = others[which, variable]
    values, shifted = np.split(aimed_rows(forecast, np.vstack([points, stencil]), aim), [len(points)])
    slopes = np.zeros((*values.shape, points.shape[1]))
    slopes[which, :, variable] = (shifted - values[which]) / (others - points)[which, variable, None]
    return values, np.clip(np.nan_to_num(slopes), -1e9, 1e9)


def adapted_shortfalls(forecast: Forecast, leader: Array, points: Array, aim: Aim) -> Array:
    """What points (q, d) that differ from the leader in a choice would reach, to first order, if the rest adapted.

    The leader's slopes serve for all, so each point costs one prediction.
    """
    movable = ~forecast.space.categorical
    q, d = points.shape
    f = len(forecast.goal.front)
    slopes = linearised(forecast, leader[None], movable[None], aim)[1]
    values = np.nan_to_num(aimed_rows(forecast, points, aim), nan=WORST_ROW)
    model = QuadraticModel(values, np.tile(slopes, (q, 1, 1)), np.tile(FIRST_CURVATURE * np.eye(d), (q, 1, 1)), f)
    lower = -np.minimum(points, ADAPTATION) * movable
    upper = np.minimum(1 - points, ADAPTATION) * movable
    reached = values + model.solve(np.arange(q), lower, upper).steps @ slopes[0].T
    return reached[:, :f].max(axis=1) + EXCESS_PRICE * np.maximum(reached[:, f:], 0).sum(axis=1)
