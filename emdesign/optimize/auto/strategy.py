"""The course of a run: survey the cheapest level, start each of the others, improve, and stop on evidence."""

from collections.abc import Sequence

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.optimize.auto.contenders import WINDOW
from emdesign.optimize.auto.descent import Optima
from emdesign.optimize.auto.evidence import Evidence
from emdesign.optimize.auto.forecast import Forecast
from emdesign.optimize.auto.hierarchy import best_depth, screened_at_once, survey_size, useful_levels
from emdesign.optimize.auto.linearisation import Aim
from emdesign.optimize.auto.outlook import outlook, settled
from emdesign.optimize.auto.proposals import (
    APART,
    approach,
    explore,
    first_new,
    improve,
    most_promising,
    rivals,
    scatter,
)
from emdesign.optimize.auto.screening import Screening
from emdesign.optimize.auto.space import SearchSpace
from emdesign.optimize.auto.unsolved import retune
from emdesign.optimize.problem import OPTIMISM, Outlook, Problem, Request, Rounds

MOST_VARIABLES = 40
# Of the last level. Kriging takes time with the cube of this.
MOST_SOLVES = 1000
# Where no variable needs a solve, the budget sets no limit, so this one does.
MOST_FREE_DESIGNS = 200
# The search may stop once no design could be better by this fraction, even at its confidence bound.
GAP = 0.004
# In standard deviations: to call a problem infeasible, the forecast must miss by more than this everywhere.
MOST_OPTIMISM = 5.0
# The survey is repeated, up to so many times in all, while less than this share of its size has been solved.
MOST_SURVEYS, SOLVED_SHARE = 4, 0.6
# In a row, before the last level is solved whatever the variances say.
MOST_CHEAP_ROUNDS = 5
# With no cheap model or a crude one, d + 1 solves look elsewhere before the run stops, and up to this many times
# more while a gain is possible.
PATIENCE = 3
# So many of the leading optima are brought inside their constraints and compared for each solve.
FINALISTS = 3
# However many variables there are, a trusted cheap model's error is known well enough after so many solves.
CALIBRATING_SOLVES = 6


class Auto:
    """The strategy. Its steps are generators, which yield requests and go on once they have been told."""

    def __init__(self, problem: Problem, *, budget: int, seed: int, jobs: int) -> None:
        self.problem, self.budget, self.jobs = problem, min(budget, MOST_SOLVES), max(jobs, 1)
        self.reason = f"the budget of {self.budget} solves is spent"
        self.outlook: Outlook | None = None
        self.rng = np.random.default_rng(seed)
        self.space = SearchSpace(problem)
        self.d = int(self.space.solved.sum())
        if self.d > MOST_VARIABLES:
            raise InputError(f"auto takes at most {MOST_VARIABLES} variables, not {self.d}. Choose another method.")
        self.evidence = [Evidence(self.space) for _ in problem.costs]
        self.truth = self.evidence[-1]
        self.levels = useful_levels(problem.costs) if self.d else [problem.last]
        self.screening = Screening(self.space, self.evidence, self.rng)
        # How many solves have looked elsewhere, with no gain in sight.
        self._looks = 0
        self._rounds = self._run()

    def ask(self) -> Sequence[Request]:
        return next(self._rounds, [])

    def tell(self, request: Request, outputs: Array) -> None:
        self.evidence[request.level].add(request.designs, outputs)

    @property
    def left(self) -> int:
        return self.budget - self.truth.solves if self.d else MOST_FREE_DESIGNS - len(self.truth.tried)

    @property
    def batch_size(self) -> int:
        # Meeting a constraint closely takes rounds, so a batch leaves half of the budget for later ones.
        return max(min(self.jobs, self.left // 2), 1) if self.d else 1

    @property
    def forecast(self) -> Forecast:
        return self.screening.forecast(self.levels)

    @property
    def _uncalibrated(self) -> int:
        """The solves still needed to tell how the cheap levels err: an offset, a slope each way, and a check."""
        return max(min(self.d + 2, CALIBRATING_SOLVES) - self.truth.solves, 0) if self.d else 0

    @property
    def _one_objective(self) -> bool:
        return self.truth.objectives.shape[1] == 1

    @property
    def _feasible(self) -> bool:
        return self.truth.violations.min() == 0

    @property
    def _screens(self) -> bool:
        """With only continuous variables and no cheap model, the expected improvement alone finds the way sooner."""
        return self.forecast.guided or bool(self.space.discrete.any()) or self.problem.margins is not None

    def _run(self) -> Rounds[None]:
        self.budget += self.truth.solves  # those known beforehand are free
        # Those that came after the best of them have looked elsewhere in vain.
        self._looks = len(self.truth.designs) - 1 - self.truth.ranking[0] if self.truth.distinct else 0
        yield from self._survey()
        while len(self.levels) > 1 and len(self.evidence[self.levels[0]].distinct) < 2:
            del self.levels[0]
            yield from self._survey()
        for level in self.levels[1:]:
            yield from self._start_level(level)
        while not self.truth.distinct:
            if not len(points := scatter(self.truth, min(self.jobs, self.left), self.rng, expensive=True)):
                self.reason = "no design could be built and solved"
                return
            yield self._requests([self.problem.last], points)
        self.levels = [level for level in self.levels if self.evidence[level].distinct]
        yield from self._improve()
        if self.d and not self.space.solved.all():
            design, outputs = (each[self.truth.ranking[0]] for each in (self.truth.designs, self.truth.outputs))
            yield [Request(self.problem.last, retune(self.forecast, design, outputs, self.rng))]
        if self._one_objective:
            self.outlook = outlook(self.forecast, self.truth, self.screening.contenders)

    def _survey(self) -> Rounds[None]:
        """Spread solves over the box on the cheapest level, beginning with the user's design."""
        level, expensive = self.levels[0], len(self.levels) == 1
        evidence = self.evidence[level]
        if self.problem.start and not evidence.solves:
            start = self.problem.snap(np.array(self.problem.start))
            if self.space.buildable(self.space.unit(start))[0]:
                yield [Request(level, start)]
        inputs = self.space.inputs(evidence.unit).x.shape[1]
        size = self.d + 1 if expensive else survey_size(self.problem.costs, level, inputs)
        count = max(size, self.jobs) - evidence.solves
        if len(
            points := scatter(evidence, min(count, self.left) if expensive else count, self.rng, expensive=expensive)
        ):
            yield self._requests([level], points)
        # A cheap model may refuse much of the box, such as all that saturates.
        for _ in range(0 if expensive else MOST_SURVEYS - 1):
            is_sparse = 0 < len(evidence.distinct) < SOLVED_SHARE * count
            if is_sparse and len(points := scatter(evidence, count, self.rng, expensive=False)):
                yield self._requests([level], points)

    def _start_level(self, level: int) -> Rounds[None]:
        """Pin down the rival optima of the levels below, and solve the best of them on this one."""
        below = [each for each in self.levels if each < level and self.evidence[each].distinct]
        optima = yield from self.screening.optima(below, 0.0, afresh=True)
        if (known := self.evidence[level]).distinct:
            # This level needs no first solve. The levels below are brought to its best designs instead.
            yield [Request(each, known.designs[known.ranking[: 2 * self.d + 2]]) for each in below]
            return
        best = most_promising(self.screening.forecast(below), optima.points[:1], 1) if len(optima) else None
        points = self.evidence[below[-1]].anchors[:1] if best is None else best[None]
        for point in optima.points[1:]:
            if len(points) < self.batch_size and self.space.buildable(point[None])[0]:
                points = np.vstack([points, point])
        others = scatter(self.evidence[level], self.batch_size - len(points), self.rng, expensive=True)
        yield self._requests([*below, level], np.vstack([points, others]))

    def _improve(self) -> Rounds[None]:
        cheap_rounds, surveyed = 0, len(self.levels) == 1
        while self.left > 0:
            if not surveyed and max(self.forecast.predictor.depths) == 1:
                # The cheap levels have misled, so the solves so far may all lie in one corner.
                surveyed = True
                if len(points := scatter(self.truth, self.batch_size, self.rng, expensive=True)):
                    yield self._requests([self.problem.last], points)
                continue
            point = yield from self._next_point()
            levels = self.levels
            if point is not None and cheap_rounds < MOST_CHEAP_ROUNDS:
                levels = self._levels_for(point)
            elif point is None and len(points := self._calibrating_rivals()):
                for start in range(0, len(points), self.jobs):
                    yield self._requests(self.levels, points[start : start + self.jobs])
                continue
            elif point is None and (point := self._look_elsewhere()) is None:
                self.reason = "further solves are unlikely to find a better design"
                return
            if max(self.forecast.predictor.depths) < len(self.levels):
                levels = [self.problem.last]
            cheap_rounds = 0 if self.problem.last in levels else cheap_rounds + 1
            yield self._requests(levels, self._batch(point))

    def _next_point(self) -> Rounds[Array | None]:
        """The one that is expected to gain most; or else one that could gain; or one that violates less."""
        optima = None
        if self._screens:
            optima = yield from self.screening.optima(self.levels, 0.0, afresh=not self._one_objective)
        point = self._most_useful(self.forecast, optima)
        # A confidence bound means little until the cheap levels' error is known, which other solves see to.
        due = not (self._uncalibrated and self.forecast.guided and self._feasible)
        if point is None and optima is not None and self._one_objective and due:
            optimism = OPTIMISM if self._feasible else MOST_OPTIMISM
            for afresh in (False, True):
                optimistic = yield from self.screening.optima(self.levels, optimism, afresh=afresh)
                point = first_new(
                    self.forecast, optimistic[(optimistic.excesses == 0) & (optimistic.shortfalls < -GAP)]
                )
                if point is not None:
                    break
        if point is None and not self._feasible:
            point = approach(self.forecast, self.screening.contenders.points, self.truth, self.rng)
        return point

    def _most_useful(self, forecast: Forecast, optima: Optima | None) -> Array | None:
        anchors = self.truth.anchors
        # The last solve keeps farther inside the constraints if the answer depends on its meeting them.
        caution = 2 if self.left == 1 and not self._feasible else 1
        finalists = anchors[:0] if optima is None else optima.points[:FINALISTS]
        if forecast.guided:
            return most_promising(forecast, np.vstack([finalists, anchors[:1]]), caution)
        return improve(forecast, anchors, finalists, self.rng, caution)

    def _calibrating_rivals(self) -> Array:
        """The best rivals test the cheap levels where that matters most, and are runners-up too."""
        forecast = self.forecast
        if not forecast.guided or not self._uncalibrated:
            return forecast.solved[:0]
        # Whole batches cost no more time.
        count = min(-(-self._uncalibrated // self.jobs) * self.jobs, self.left)
        return rivals(forecast, settled(forecast, self.screening.contenders.points).points, count)

    def _look_elsewhere(self) -> Array | None:
        """A point that tests the forecast, while it rests on too little to be believed."""
        forecast = self.forecast
        if forecast.guided and not (self._uncalibrated or forecast.predictor.crude):
            return None
        point, optimistic = explore(forecast, self.rng)
        if self._looks >= (PATIENCE if optimistic else 1) * (self.d + 1):
            return None
        self._looks += self.batch_size
        return point

    def _batch(self, first: Array) -> Array:
        """Each point is chosen as if those before it had come out as predicted."""
        forecast, points, contenders = self.forecast, [first], self.screening.contenders
        while len(points) < self.batch_size:
            forecast = forecast.believing(points[-1])
            optima = contenders.search(forecast, Aim(OPTIMISM, OPTIMISM), self.truth.anchors) if self._screens else None
            point = self._most_useful(forecast, optima)
            if point is None and optima is not None:
                apart = forecast.distance(optima.points, forecast.solved) > APART / 4
                point = first_new(forecast, optima[apart & (optima.excesses == 0) & (optima.shortfalls < WINDOW)])
            if point is None and (point := explore(forecast, self.rng)[0]) is None:
                break
            points.append(point)
        return np.array(points)

    def _levels_for(self, point: Array) -> list[int]:
        shares = self.forecast.shares(point)
        if len(shares) < len(self.levels):
            return self.levels
        depth = best_depth([self.problem.costs[level] for level in self.levels], shares)
        # A cheapest level that is solved many at a time has been screened there already.
        least = 2 if screened_at_once(self.problem.costs, self.levels[0]) > 1 else 1
        return self.levels[: max(depth, least)]

    def _requests(self, levels: list[int], points: Array) -> list[Request]:
        return [Request(level, self.space.designs(points)) for level in levels]
