"""Local optima of a forecast from many starts at once, by sequential quadratic programming.

One call of the surrogates serves all starts, and that call's fixed cost is most of a single start's. In place of a line
search, each variable has a move limit, which halves when its step turns round and doubles while it holds the step back,
as in structural optimisation. That also copes with corners, such as a filter's least margin over frequency.

Every point evaluated is an allowed design. The slope along a discrete variable is taken to its next value, and its step
is rounded, down or up, whichever leaves the other variables the better programme.

Shapes: q points, d variables, f shortfalls, and r rows: the shortfalls, the constraints and the build limits.
"""

from dataclasses import dataclass, fields

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.forecast import Forecast
from emdesign.optimize.auto.linearisation import FIRST_CURVATURE, Aim, linearised
from emdesign.optimize.auto.quadratic import QuadraticModel

# Discrete variables may change in this many iterations. The rest settle the continuous ones.
ROUNDING_ITERATIONS = 6
# What a start may still gain is judged from its slopes over this distance, at least.
HORIZON = 0.15
# Of the room inside a band, the share that caution leaves.
ROOM_LEFT = 0.02
# A start at which the shortfall is level is scaled as if it had this slope.
LEAST_SLOPE = 0.01
# An excess of so many times the aim's precision is mended by one step. The second is what the penalty leaves.
ALL_BUT_INSIDE, NO_EXCESS = 20, 1e-7
# A start is stuck outside its limits if a step would leave this share of the excess.
STUCK = 0.98
# Powell's damping takes away at most this share of the curvature along a step.
POWELL = 0.8
# In the unit box: move limits grow no further.
LONGEST_MOVE = 0.5


@dataclass(frozen=True)
class Optima:
    points: Array  # (q, d)
    shortfalls: Array  # (q,) with the aim's optimism
    excesses: Array  # (q,) by how much the limits are still broken
    multipliers: Array  # (q, r − f) of the limits

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Array | slice | list[int]) -> "Optima":
        return Optima(*(getattr(self, each.name)[rows] for each in fields(self)))

    def __add__(self, other: "Optima") -> "Optima":
        return Optima(*(np.concatenate([getattr(one, each.name) for one in (self, other)]) for each in fields(self)))

    def ranked(self) -> "Optima":
        return self[np.lexsort((self.shortfalls, self.excesses))]


def descend(
    forecast: Forecast, starts: Array, aim: Aim, reach: Array | float, stepping: Array | bool = False
) -> Optima:
    """The optimum from each start (q, d).

    `reach` is the first move limit, and `stepping` marks the discrete variables that may change. Both broadcast to the
    starts. The excess is infinite where a start leads nowhere.
    """
    return _Descent(forecast, starts, aim, reach, stepping).run()


class _Descent:
    def __init__(
        self, forecast: Forecast, starts: Array, aim: Aim, reach: Array | float, stepping: Array | bool
    ) -> None:
        self.forecast, self.space, self.aim, self.f = forecast, forecast.space, aim, len(forecast.goal.front)
        q, d = starts.shape
        self.trials, self.points = starts.copy(), starts.copy()
        self.movable = np.broadcast_to(~self.space.discrete | (~self.space.categorical & stepping), (q, d)).copy()
        self.limits = np.broadcast_to(reach, (q, d)).astype(float)
        self.hessians = np.tile(FIRST_CURVATURE * np.eye(d), (q, 1, 1))
        self.last_steps = np.zeros((q, d))
        # The shortfall's first slope, by which it is divided. Zero until a start has had a valid point.
        self.scales = np.zeros(q)
        self.shortfalls, self.excesses = np.full(q, np.inf), np.full(q, np.inf)
        # Each start's family, and the least shortfall that it could still reach.
        self.families, self.floors = self.space.families(starts), np.full(q, np.inf)
        # The best point of each start that has met all limits, and its shortfall.
        self.fallbacks, self.fallback_shortfalls = starts.copy(), np.full(q, np.inf)
        # These belong to `points`, the last valid ones, and wait for the first evaluation to tell the count of rows.
        self.values = self.slopes = self.multipliers = np.empty((q, 0))

    def run(self) -> Optima:
        active = np.arange(len(self.points))
        for iteration in range(self.aim.iterations):
            if iteration == ROUNDING_ITERATIONS:
                self.movable &= ~self.space.discrete
            values, slopes = linearised(self.forecast, self.trials[active], self.movable[active], self.aim)
            if not iteration:
                self.values, self.slopes, self.multipliers = (np.zeros_like(each) for each in (values, slopes, values))
            valid = self._valid(active, values, slopes)
            retreating = self._retreat(active[~valid])
            going = self._advance(active[valid], values[valid], slopes[valid], iteration) if valid.any() else active[:0]
            if not len(active := np.concatenate([going, retreating])):
                break
        worse = (self.excesses > 0) | (self.shortfalls > self.fallback_shortfalls + 5 * self.aim.precision)
        back = worse & np.isfinite(self.fallback_shortfalls)
        self.points[back], self.shortfalls[back] = self.fallbacks[back], self.fallback_shortfalls[back]
        self.excesses[back] = 0
        multipliers = self.multipliers[:, self.f :] * self.scales[:, None]
        return Optima(self.points, self.shortfalls, self.excesses, multipliers)

    def _valid(self, rows: Array, values: Array, slopes: Array) -> Array:
        """False where nothing shows the way back: no value, a broken limit that is level, or a bare refusal."""
        level = ~slopes.any(axis=2) & (values > 0) & (self.values[rows] < 0)
        valid = np.asarray(np.isfinite(values).all(axis=1) & ~level[:, self.f :].any(axis=1))
        within = valid & self._within_margins(values)
        if self.space.problem.margins and self.aim.optimism >= 0:
            # What the margins miss is nearly always a matter of the discrete variables, and asking takes time.
            within &= (self.scales[rows] == 0) | self._changes_combination(rows)
        valid[within] = self.space.buildable(self.trials[rows[within]])
        return valid

    def _changes_combination(self, rows: Array) -> Array:
        return (np.abs(self.trials[rows] - self.points[rows]) > 1e-12)[:, self.space.discrete].any(axis=1)

    def _within_margins(self, values: Array) -> Array:
        first = self.f + len(self.forecast.sizes)
        end = -1 if len(self.forecast.failed) else None  # The last row is then the border of the failures.
        return np.asarray((values[:, first:end] <= 0).all(axis=1))

    def _retreat(self, rows: Array) -> Array:
        """Go half-way back to the last valid points. Returns the rows that have one, and a way left to go."""
        rows = rows[self.scales[rows] > 0]
        half = (self.trials[rows] - self.points[rows]) / 2
        self.limits[rows] = np.minimum(self.limits[rows], np.abs(half).max(axis=1, keepdims=True, initial=0))
        self.movable[rows] &= ~(self.space.discrete & (half != 0))
        self.trials[rows] = self.points[rows] + half * ~self.space.discrete
        return rows[np.abs(half).max(axis=1, initial=0) > self.aim.precision]

    def _advance(self, rows: Array, values: Array, slopes: Array, iteration: int) -> Array:
        """Accept the trial points, and choose the next ones. Returns the rows that go on."""
        f = self.f
        steepness = np.linalg.norm(slopes[np.arange(len(rows)), values[:, :f].argmax(axis=1)], axis=1)
        self.scales[rows] = np.where(self.scales[rows] > 0, self.scales[rows], np.maximum(steepness, LEAST_SLOPE))
        divisors = np.where(np.arange(values.shape[1]) < f, self.scales[rows, None], 1)
        self._learn_curvature(rows, slopes / divisors[:, :, None])
        self.points[rows], self.values[rows] = self.trials[rows], values

        aimed = values / divisors
        aimed[:, f:] += self._clearances(slopes[:, f:])
        model = QuadraticModel(aimed, self.slopes[rows], self.hessians[rows], f)
        steps, self.multipliers[rows] = self._steps(rows, model)
        self._adapt_limits(rows, steps)
        self.trials[rows] = self.space.snap(self.points[rows] + steps)

        expected = values + np.einsum("qrd,qd->qr", slopes, steps)
        ended = self._judge(rows, values, expected, iteration) & ~self._changes_combination(rows)
        return rows[~ended & ~self._beaten(rows, aimed)]

    def _clearances(self, slopes: Array) -> Array:
        """How far inside each limit a step aims. One that no continuous variable moves may be met exactly."""
        room = np.pad(self.forecast.room, (0, slopes.shape[1] - len(self.forecast.room)), constant_values=np.inf)
        sliding = slopes[:, :, ~self.space.discrete].any(axis=2)
        return sliding * np.minimum(self.aim.precision, room * (1 if self.aim.optimism >= 0 else ROOM_LEFT))

    def _judge(self, rows: Array, values: Array, expected: Array, iteration: int) -> Array:
        """Note how good the points are, given the rows `expected` after the step. True where no step would help."""
        f, precision = self.f, self.aim.precision
        shortfalls = values[:, :f].max(axis=1)
        gains = shortfalls - expected[:, :f].max(axis=1)
        excesses, lasting = (np.maximum(each[:, f:], 0).sum(axis=1) for each in (values, expected))
        # A start that is all but inside its limits, and on its way in, is ranked by where it is going.
        entering = (excesses < ALL_BUT_INSIDE * precision) & (lasting < NO_EXCESS) & self._within_margins(values)
        self.excesses[rows] = np.where(entering, 0, excesses)
        self.shortfalls[rows] = shortfalls - np.minimum(gains, 0) * entering
        better = rows[(excesses == 0) & (self.shortfalls[rows] < self.fallback_shortfalls[rows])]
        self.fallbacks[better], self.fallback_shortfalls[better] = self.points[better], self.shortfalls[better]

        inside = (excesses == 0) | (entering & (self.aim.optimism >= 0) & (excesses < precision))
        stuck = (lasting > NO_EXCESS) & (lasting > STUCK * excesses) & (iteration > 0)
        return (inside & (np.abs(gains) < precision)) | stuck

    def _beaten(self, rows: Array, aimed: Array) -> Array:
        """True for the starts that cannot come near the best.

        They are judged by the least of the Lagrangian's tangent plane nearby, a bound if the problem is convex. Far
        from an optimum it can be wrong, so the most promising start of each family always goes on.
        """
        weights, points = self.multipliers[rows], self.points[rows]
        weights = weights / np.maximum(weights[:, : self.f].sum(axis=1, keepdims=True), 1e-9)
        slopes = np.einsum("qr,qrd->qd", weights, self.slopes[rows])
        ways = np.minimum(np.where(slopes > 0, points, 1 - points), np.maximum(2 * self.limits[rows], HORIZON))
        lagrangian = (weights * aimed).sum(axis=1)
        descent = (np.abs(slopes) * ways * self.movable[rows]).sum(axis=1)
        self.floors[rows] = self.scales[rows] * (lagrangian - descent)

        best = min(self.shortfalls[self.excesses == 0].min(initial=self.aim.rival), self.fallback_shortfalls.min())
        order = np.argsort(self.floors)
        family_leaders = order[np.unique(self.families[order], return_index=True)[1]]
        return (self.floors[rows] > best + self.aim.window) & ~np.isin(rows, family_leaders)

    def _learn_curvature(self, rows: Array, slopes: Array) -> None:
        """The BFGS update of the Lagrangian's Hessian, with Powell's damping (Nocedal and Wright, section 18.3)."""
        smooth, hessians = ~self.space.discrete, self.hessians[rows]
        s = (self.trials[rows] - self.points[rows]) * smooth
        # Where a limit cannot be met its multiplier is huge, and is cut so that the Hessian stays of use.
        y = np.einsum("qr,qrd->qd", np.minimum(self.multipliers[rows], 1e3), slopes - self.slopes[rows]) * smooth
        self.slopes[rows] = slopes
        pushed = np.einsum("qij,qj->qi", hessians, s)
        old, new = (s * pushed).sum(axis=1), (s * y).sum(axis=1)
        usable = (old > 1e-16) & ~self._changes_combination(rows)
        s, y, pushed, old, new = (each[usable] for each in (s, y, pushed, old, new))
        share = POWELL * old / np.maximum(old - new, POWELL * old)
        y = share[:, None] * y + (1 - share[:, None]) * pushed
        self.hessians[rows[usable]] += _outer(y, (s * y).sum(axis=1)) - _outer(pushed, old)

    def _steps(self, rows: Array, model: QuadraticModel) -> tuple[Array, Array]:
        """The steps, and the multipliers as they are before any rounding."""
        points, space, movable = self.points[rows], self.space, self.movable[rows]
        lower = -np.minimum(self.limits[rows], points) * movable
        upper = np.minimum(self.limits[rows], 1 - points) * movable
        steps, multipliers, _ = model.solve(np.arange(len(rows)), lower, upper)
        # The variable with the fewest values is rounded first, so that the finer ones can make up for it.
        for variable in sorted(np.flatnonzero(space.discrete & movable.any(axis=0)), key=space.counts.__getitem__):
            which = np.flatnonzero(movable[:, variable])
            wished = points[which] + steps[which]
            nearest = space.snap(wished)
            beyond = space.shifted(nearest, np.where(wished > nearest, 1, -1))
            both = np.tile(which, 2)
            ends = [lower[both], upper[both]]
            for end in ends:
                end[:, variable] = np.append(nearest[:, variable], beyond[:, variable]) - points[both, variable]
            tried = model.solve(both, *ends)
            nearer_cost, farther_cost = np.split(tried.costs, 2)
            too_far = np.abs(np.split(ends[0][:, variable], 2)[1]) > 2 * self.limits[rows[which], variable]
            better = np.arange(len(which)) + len(which) * ((farther_cost < nearer_cost) & ~too_far)
            lower[which], upper[which] = ends[0][better], ends[1][better]
            steps[which] = tried.steps[better]
        return steps, multipliers

    def _adapt_limits(self, rows: Array, steps: Array) -> None:
        limits, turns = self.limits[rows], steps * self.last_steps[rows]
        held_back = (turns > 0) & (np.abs(steps) > 0.99 * limits)
        widened = np.minimum(2 * limits, LONGEST_MOVE)
        self.limits[rows] = np.where(turns < 0, limits / 2, np.where(held_back, widened, limits))
        self.last_steps[rows] = steps


def _outer(vectors: Array, divisors: Array) -> Array:
    return vectors[:, :, None] * vectors[:, None] / divisors[:, None, None]
