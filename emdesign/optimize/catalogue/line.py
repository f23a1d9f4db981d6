"""The best value of the one continuous variable, for many combinations at once.

Shapes: n designs, c constraints with the build margins last. A *score* is the objective's logarithm, in effect.
"""

from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.catalogue.combinations import Combinations

_TINY = 1e-30  # far below any objective, so that the inverse hyperbolic sine of a ratio to it is a logarithm
_SPACING = 0.02  # of the three points that give slopes and curvature, in the unit box
_USUAL_SLOPE = 4.0  # in the unit box: that of a proportion, over a range of fifty to one
# Of equal scores, such as the envelopes of one shape, the one with more slack is better by so much of it.
_TIE, _AMPLE = 1e-4, 0.3
_MET = 1e-9  # an excess that is only rounding
_WORST = 1e3  # stands for a criterion that has no finite value
_CLEAR = 2e-4  # A margin that the variable moves is kept this far from zero.


def scores(objectives: Array) -> Array:
    """Differences of these are shares of the objective, whatever its sign."""
    return np.arcsinh(objectives / _TINY)


def criteria_of(objectives: Array, constraints: Array) -> Array:
    """(n, 1 + c): the score and the constraints. A large violation is taken as a logarithm, which is straighter."""
    return np.hstack([scores(objectives), np.minimum(constraints, np.log1p(np.maximum(constraints, 0)))])


def objectives_of(score: Array | float) -> Array:
    return _TINY * np.sinh(score)


class Placed(NamedTuple):
    designs: Array  # (n, d)
    scores: Array  # (n,)
    excesses: Array  # (n,): the constraints' violations together
    fits: Array  # (n,)

    @property
    def feasible(self) -> Array:
        return self.fits & (self.excesses <= _MET)


class Line:
    """The score as a parabola, and the constraints as straight lines, about each design.

    Args:
        combinations: Of the problem.
        designs: (n, d).
        factors: (n, m) or (m,), by which the estimate's outputs are corrected.
    """

    def __init__(self, combinations: Combinations, designs: Array, factors: Array) -> None:
        problem, space, self._index = combinations.problem, combinations.space, combinations.continuous
        assert problem.estimator is not None
        self._space, self.designs = space, designs
        offsets = np.array([0.0] if self._index is None else [0.0, -_SPACING, _SPACING])
        points = np.tile(designs, (len(offsets), 1))
        if self._index is not None:
            self._place = space.unit(designs)[:, self._index]
            # Beside a bound, the three points move inwards.
            self._centre = np.clip(self._place, _SPACING, 1 - _SPACING)
            points[:, self._index] = self._value((self._centre + offsets[:, None]).ravel())
        with np.errstate(all="ignore"):
            estimate = problem.estimator.estimate(points)
            outputs = estimate.outputs * (np.tile(factors, (len(offsets), 1)) if factors.ndim > 1 else factors)
            objectives, constraints = problem.criteria(points, outputs)
        self.outputs, self._count = outputs[: len(designs)], constraints.shape[1]
        values = np.vstack([criteria_of(objectives, constraints).T, -estimate.margins.T])
        values = np.nan_to_num(values, nan=_WORST, posinf=_WORST, neginf=-_WORST)
        values = values.reshape(len(values), len(offsets), -1)
        self._values = values[:, 0]
        if self._index is not None:
            self._slopes = (values[:, 2] - values[:, 1]) / (2 * _SPACING)
            self._bends = (values[:, 2] - 2 * values[:, 0] + values[:, 1]) / _SPACING**2

    def _value(self, place: Array) -> Array:
        low, high = self._space.low[self._index], self._space.high[self._index]
        return np.clip(low * (high / low) ** place if low > 0 else low + place * (high - low), low, high)

    def best(self, reach: float, shifts: Array | float = 0.0) -> Placed:
        """Within `reach` in the unit box, with `shifts` (n, constraints) added to the problem's constraints."""
        values, designs, margins = self._values.copy(), self.designs, slice(1 + self._count, None)
        values[1 : 1 + self._count] += np.transpose(shifts)
        if self._index is not None:
            # Where the score or a near constraint is steep, as at a knee, the line holds for a shorter way.
            steepest = np.vstack([abs(self._slopes[:1]), abs(self._slopes[1:]) * (values[1:] > -1)]).max(axis=0)
            longest = reach * _USUAL_SLOPE / np.maximum(steepest, _USUAL_SLOPE)
            aimed = values.copy()
            aimed[margins] += _CLEAR
            step = self._step(aimed[1:], self._slopes[1:], longest)
            # The constraints' curvature moves their limits a little.
            most = abs(self._slopes[1:] * step) / 2
            bent = aimed[1:] + np.clip(self._bends[1:] * step**2 / 2, -most, most)
            step = self._step(bent, self._slopes[1:], longest)
            values[1:] += bent - aimed[1:] + self._slopes[1:] * step
            values[0] += (self._slopes[0] + np.maximum(self._bends[0], 0) * step / 2) * step
            designs = designs.copy()
            designs[:, self._index] = self._value(self._centre + step)
        excesses = np.maximum(values[1 : 1 + self._count], 0).sum(axis=0)
        slack = -values[1 : 1 + self._count].clip(-_AMPLE, 0).sum(axis=0) / max(self._count, 1)
        return Placed(designs, values[0] - _TIE * slack, excesses, (values[margins] <= _MET).all(axis=0))

    def _step(self, values: Array, slopes: Array, reach: Array) -> Array:
        """To the least score within the constraints. Where two conflict, to where both are missed alike."""
        ends = -values / np.where(slopes == 0, 1, slopes)
        lows = np.where(slopes < -_MET, ends, -np.inf)
        highs = np.where(slopes > _MET, ends, np.inf)
        # The constraint that binds from below, and that from above. Twice the box's width is as good as no limit.
        columns = np.arange(values.shape[1])
        below = lows.argmax(axis=0), columns
        above = highs.argmin(axis=0), columns
        low, high = lows[below].clip(-2, 2), highs[above].clip(-2, 2)
        pull, push = abs(slopes[below]) + _MET, abs(slopes[above]) + _MET
        compromise = (pull * low + push * high) / (pull + push)
        vertex = -self._slopes[0] / np.maximum(self._bends[0], 1e-6)
        step = np.where(low > high, compromise, np.clip(vertex, low, high))
        # The build margins allow no compromise.
        step = np.clip(step, lows[self._count :].max(axis=0), highs[self._count :].min(axis=0))
        return np.clip(step, np.maximum(-reach, -self._centre), np.minimum(reach, 1 - self._centre))
