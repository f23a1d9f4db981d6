"""What the surrogates expect of a design: its criteria with their uncertainty, and the improvement it may bring.

Points are in the unit box. Shapes: q points, f points of the front (one for a single objective), c constraints.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import erfcx, log_ndtr

from emdesign.arrays import Array
from emdesign.optimize.auto.failures import FailureBorder
from emdesign.optimize.auto.goal import Goal
from emdesign.optimize.auto.predictors import Predictor
from emdesign.optimize.auto.space import SearchSpace

# Without a cheap model, deviations are taken smaller by this factor: expected improvement explores more than pays.
DEFLATION = 0.7
# Stands for a criterion that has no value.
NO_VALUE = 1e30
# In standard deviations: how sure it is that a solve fails where one has.
SURENESS = 5.0


@dataclass(frozen=True)
class Forecast:
    space: SearchSpace
    predictor: Predictor
    goal: Goal
    # The typical magnitude (c,) of each constraint, in which it is measured here, so that no unit matters.
    sizes: Array
    # For each constraint (c,) that is the excess of a positive ratio over one, the b that makes 1 + b·c that ratio.
    bends: Array
    # How far inside each constraint (c,) a design can be at most: finite for the two sides of a band.
    room: Array
    # The points that are solved, or about to be.
    solved: Array
    # The points at which a solve is known to work, and to fail.
    worked: Array
    failed: Array
    # Where the problem has rough criteria: the exact ones less those (solved, objectives + c), at the solved points.
    refinements: Array | None = None
    # Multiplies every standard deviation, to ask what may be if the surrogates are too sure of themselves.
    inflation: float = 1.0
    # What each constraint may reach, in its own unit, to ask what easing it would gain.
    allowance: Array | float = 0.0

    @property
    def guided(self) -> bool:
        """Whether every output is informed by a cheaper level, or known."""
        return 1 not in self.predictor.depths

    def by_level(self, points: Array) -> tuple[Array, Array]:
        """The goal's shortfalls and the constraints (q, f + c), and each level's part of their variance."""
        return self.predictor.criteria(points, self._judge)

    def criteria(self, points: Array) -> tuple[Array, Array]:
        """The means and standard deviations (q, 1 + c) of the largest shortfall and of the constraints."""
        values, variances = self.by_level(points)
        columns = self.deciding_columns(values)
        deviations = np.sqrt(np.take_along_axis(variances.sum(axis=0), columns, axis=1))
        return np.take_along_axis(values, columns, axis=1), deviations * self.inflation * (
            1 if self.guided else DEFLATION
        )

    def deciding_columns(self, values: Array) -> Array:
        """(q, 1 + c): that of each point's largest shortfall, and those of the constraints."""
        f = len(self.goal.front)
        columns = np.tile(np.arange(f - 1, values.shape[1]), (len(values), 1))
        columns[:, 0] = values[:, :f].argmax(axis=1)
        return columns

    def _judge(self, points: Array, outputs: Array) -> Array:
        objectives, constraints = self._criteria(points, outputs)
        values = np.hstack([self.goal.shortfalls(objectives), (constraints - self.allowance) / self.sizes])
        values = np.clip(np.where(np.isnan(values), NO_VALUE, values), -NO_VALUE, NO_VALUE)
        return values.reshape(len(outputs), len(points), -1)

    def _criteria(self, points: Array, outputs: Array) -> tuple[Array, Array]:
        """The objectives and constraints (probes · q, …), for outputs (probes, q, m)."""
        problem, probes = self.space.problem, len(outputs)
        designs = np.tile(self.space.designs(points), (probes, 1))
        # Far from the data a prediction can be unphysical. The criteria are then NaN, which ranks last.
        with np.errstate(all="ignore"):
            objectives, constraints = (problem.rough_criteria or problem.criteria)(designs, np.vstack(list(outputs)))
        if self.refinements is None:
            return objectives, constraints
        # Shepard's interpolation, which is exact and level at each solved point.
        weights = 1 / (cdist(points, self.solved[: len(self.refinements)], "sqeuclidean") ** 2 + 1e-60)
        refinement = np.tile(weights @ self.refinements / weights.sum(axis=1, keepdims=True), (probes, 1))
        return objectives + refinement[:, : objectives.shape[1]], constraints + refinement[:, objectives.shape[1] :]

    def log_expected_improvement(self, points: Array) -> Array:
        """With the chances of being feasible and of being solved as factors."""
        mean, deviation = self.criteria(points)
        deviation += 1e-12
        z = -mean / deviation
        # A band narrower than the uncertainty is widened: hitting it takes several solves, and each brings it closer.
        z[:, 1:] += np.maximum(1 - self.room / deviation[:, 1:], 0)
        log_feasible = log_ndtr(z[:, 1:]).sum(axis=1)
        return np.log(deviation[:, 0]) + log_improvement(z[:, 0]) + log_feasible + self.log_chance(points)

    def log_chance(self, points: Array) -> Array:
        """Of a solve working: even at the border between the successes and the failures, and all but nil at those."""
        if not len(self.failed):
            return np.zeros(len(points))
        return log_ndtr(SURENESS * self._border(self.space.inputs(points).x))

    def beyond_border(self, points: Array) -> Array:
        """About how far (q,) in the unit box the points lie on the side on which solves fail."""
        return -self._border(self.space.inputs(points).x) / self._border.steepness

    @cached_property
    def _border(self) -> FailureBorder:
        return FailureBorder(self.space.inputs(self.worked).x, self.space.inputs(self.failed).x)

    def distance(self, points: Array, others: Array) -> Array:
        """To the nearest of the others, in the variables that are solved."""
        return self.space.distances(points, others).min(axis=1, initial=np.inf)

    def is_new(self, points: Array) -> Array:
        return cdist(points, np.vstack([self.solved, self.failed])).min(axis=1) > 1e-9

    def shares(self, point: Array) -> Array:
        """For each level, the largest fraction of a criterion's variance that lies in it and the levels below."""
        variances = np.cumsum(self.by_level(point[None])[1][:, 0], axis=0)
        return (variances / (variances[-1] + 1e-300)).max(axis=1)

    def believing(self, point: Array) -> "Forecast":
        """As if the point had been solved and found as predicted, so that the rest of a batch goes elsewhere."""
        objectives, constraints = self._criteria(point[None], self.predictor.outputs(point[None])[None])
        return replace(
            self,
            predictor=self.predictor.believing(point[None]),
            goal=self.goal.joined(objectives) if (constraints <= 0).all() else self.goal,
            solved=np.vstack([self.solved, point]),
            worked=np.vstack([self.worked, point]),
        )


def log_improvement(z: Array) -> Array:
    """log(φ(z) + z Φ(z)), which still ranks designs where the value itself underflows (Ament et al. 2023)."""
    near = np.clip(z, -1e3, 6)
    value = np.log(1 / np.sqrt(2 * np.pi) + near * erfcx(-near / np.sqrt(2)) / 2) - np.minimum(z, 6) ** 2 / 2
    return value + np.log(np.maximum(z, 6) / 6)
