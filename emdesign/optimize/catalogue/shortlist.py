"""Combinations as the formulas see them once the solves have corrected them, with the uncertainty that is left."""

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.catalogue.combinations import Combinations
from emdesign.optimize.catalogue.discrepancy import Discrepancy
from emdesign.optimize.catalogue.line import Line, Placed, criteria_of
from emdesign.optimize.problem import Estimate

_LAST_LEVEL = 0.3  # of the formulas' uncertainties: how far the cheap level is expected to be from the last
_WILDEST = 3.0  # A logarithm of a ratio beyond this says only that the design is far off.
_LITTLE = 0.015  # of a limit: the most of the last level's deviation that `aimed_cheaply` counts
_NUDGE = 1e-4  # of an output, for the criteria's slopes
REACH = 0.12  # in the unit box, of a step along the line


class Corrections:
    """The solves of the cheapest level and of the last, and what they say of the formulas."""

    def __init__(self, combinations: Combinations) -> None:
        self.combinations, problem = combinations, combinations.problem
        self.levels = sorted({0, problem.last})
        self.designs = {level: np.empty((0, len(problem.variables))) for level in self.levels}
        self.outputs = {level: np.empty((0, problem.outputs)) for level in self.levels}
        self._discrepancies = {level: Discrepancy(combinations, _LAST_LEVEL if level else 1.0) for level in self.levels}
        self._stale = False

    def add(self, level: int, designs: Array, outputs: Array) -> None:
        if level in self.levels:
            self.designs[level] = np.vstack([self.designs[level], designs])
            self.outputs[level] = np.vstack([self.outputs[level], outputs])
            self._stale = True

    def solved(self, level: int) -> tuple[Array, Array]:
        """The designs that did not fail, and their outputs."""
        rows = np.isfinite(self.outputs[level]).all(axis=1)
        return self.designs[level][rows], self.outputs[level][rows]

    def predict(self, designs: Array) -> tuple[Array, list[Array]]:
        """The factors (n, m) on the formulas' outputs, and the variance of their logarithms from each level."""
        if self._stale:
            self._fit()
        uncertainties = self._estimate(designs).uncertainties
        means, variances = zip(
            *(each.predict(designs, uncertainties) for each in self._discrepancies.values()), strict=True
        )
        return np.exp(np.sum(means, axis=0)), list(variances)

    def _estimate(self, designs: Array) -> Estimate:
        assert self.combinations.problem.estimator is not None
        return self.combinations.problem.estimator.estimate(designs)

    def _fit(self) -> None:
        self._stale = False
        for level, discrepancy in self._discrepancies.items():
            designs, outputs = self.solved(level)
            if len(designs):
                estimate = self._estimate(designs)
                residuals = np.log(np.maximum(outputs, 1e-30) / estimate.outputs).clip(-_WILDEST, _WILDEST)
                if level:
                    residuals -= self._discrepancies[0].predict(designs, estimate.uncertainties)[0]
                discrepancy.fit(designs, estimate.uncertainties, residuals)


class Shortlist:
    """Deviations are (n, 1 + c), of the score and of each constraint: `cheap` is what the cheapest level can remove."""

    def __init__(self, corrections: Corrections, designs: Array) -> None:
        combinations = corrections.combinations
        self.factors, variances = corrections.predict(designs)
        self.line = Line(combinations, designs, self.factors)
        self.expected = self.line.best(REACH)

        def criteria(outputs: Array) -> Array:
            return criteria_of(*combinations.problem.criteria(designs, outputs))

        outputs = self.line.outputs
        nudged = np.array([criteria(outputs * (1 + each)) for each in _NUDGE * np.eye(outputs.shape[1])])
        base = criteria(outputs)
        slopes = (nudged.reshape(-1, *base.shape) - base) / _NUDGE
        squares = np.nan_to_num(slopes) ** 2
        self.cheap = np.sqrt(np.einsum("mnc,nm->nc", squares, variances[0]))
        self.whole = np.sqrt(np.einsum("mnc,nm->nc", squares, np.sum(variances, axis=0)))

    def aimed(self, caution: float) -> Placed:
        """So many standard deviations inside the constraints. A negative number supposes that they are wider."""
        return self.line.best(REACH, caution * self.whole[:, 1:])

    def aimed_cheaply(self, caution: float) -> Placed:
        """The same, but of the last level's uncertainty, which no cheap solve removes, only a little counts."""
        return self.line.best(REACH, caution * np.minimum(self.whole, self.cheap + _LITTLE)[:, 1:])
