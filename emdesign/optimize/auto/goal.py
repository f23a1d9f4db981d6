"""What a new design has to beat, for one objective or several."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.evidence import Evidence
from emdesign.optimize.history import pareto_set
from emdesign.surrogates.warps import Warp

# A gain is not worth a solve below this fraction of the objective, or of the extent of a Pareto front.
TOLERANCE = 2e-4
FRONT_TOLERANCE = 0.01
# Over an objective's spread in the box: the least extent of a front, and the least and largest size of one objective.
LEAST_EXTENT, LEAST_SIZE, LARGEST_SIZE = 0.1, 0.01, 10


@dataclass(frozen=True)
class Goal:
    front: Array  # (f, k) the best feasible objectives so far, or a poor value while there are none
    scales: Array  # (k,)
    # The least gain worth a solve, in the unit of `shortfall`.
    tolerance: float
    # A single objective that is `factor` times an output is compared under that output's warp, where it is normal.
    warp: Warp = field(default_factory=Warp)
    factor: float = 1.0

    def shortfalls(self, objectives: Array) -> Array:
        """How much (n, k) must fall, in all objectives, to beat each point of the front (n, f) in one of them.

        The largest is negative for an improvement. It is the additive ε-indicator, whose expectation fills the widest
        gap first (Svenson and Santner 2016).
        """
        if len(self.scales) == 1:
            warped = self.warp(objectives / self.factor) - self.warp(self.front[0] / self.factor)
            return warped * (np.sign(self.factor) / self.scales[0])
        return ((objectives[:, None] - self.front) / self.scales).min(axis=2)

    def objective(self, shortfall: Array) -> Array:
        """The single objective that has this shortfall."""
        warped = self.warp(self.front[0, 0] / self.factor) + shortfall * self.scales[0] * np.sign(self.factor)
        return self.factor * self.warp.invert(warped)

    def joined(self, objectives: Array) -> "Goal":
        rivals = np.vstack([self.front, objectives[np.isfinite(objectives).all(axis=1)]])
        return replace(self, front=rivals[pareto_set(rivals)])


def set_goal(solved: Evidence, survey: Evidence, warps: Sequence[Warp]) -> Goal:
    """`survey` is the level that shows best how the objectives vary over the box. `warps` are those of the outputs."""
    seen = _finite(survey.objectives)
    spread = _first_positive(np.quantile(seen, 0.75, axis=0) - seen.min(axis=0), np.abs(seen).max(axis=0))
    feasible = solved.objectives[solved.violations == 0]
    if len(feasible):
        front = feasible[pareto_set(feasible)]
        typical = front[0]
    else:
        front = np.vstack([seen, _finite(solved.objectives)]).max(axis=0, keepdims=True) + spread
        typical = _finite(solved.objectives[solved.ranking[:1]])[0]
    if front.shape[1] > 1:
        return Goal(front, np.maximum(np.ptp(front, axis=0), LEAST_EXTENT * spread), FRONT_TOLERANCE)

    # Gains are judged against the objective itself, unless that is mostly a constant, or can be zero.
    size = np.minimum(np.abs(typical), LARGEST_SIZE * spread)
    quantile = np.quantile(seen, 0.75 if survey is solved else 0.25, axis=0)
    floor = LEAST_SIZE * _first_positive(quantile - seen.min(), spread)
    for output, warp in zip(survey.outputs.T, warps, strict=False):
        if warp.sign and (factor := constant_ratio(survey.objectives[:, 0], output)):
            slope = np.exp(warp.log_slope(typical / factor)) / abs(factor)
            return Goal(front, slope * np.maximum(size, floor * bool(warp.pole)), TOLERANCE, warp, factor)
    return Goal(front, np.maximum(size, floor), TOLERANCE)


def constant_ratio(objective: Array, output: Array) -> float:
    """The factor by which the objective is that output at every solve, or 0 if it is not."""
    if len(output) < 2 or not output.all():
        return 0.0
    ratios = objective / output
    return ratios[0] if np.ptp(ratios) <= 1e-12 * abs(ratios[0]) else 0.0


def _finite(objectives: Array) -> Array:
    rows = objectives[np.isfinite(objectives).all(axis=1)]
    return rows if len(rows) else np.zeros_like(objectives)


def _first_positive(first: Array, second: Array) -> Array:
    return np.where(first > 0, first, np.where(second > 0, second, 1.0))
