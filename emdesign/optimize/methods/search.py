"""A problem as the procedures see it: on the unit box, with one objective, and with a record of all solves."""

from collections.abc import Callable

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.optimize.history import violation
from emdesign.optimize.problem import Problem, Request
from emdesign.sampling import extend, plan

# A model or a surrogate: points (n, d) of the unit box → outputs (n, m), NaN where it fails
Response = Callable[[Array], Array]
# How often to look for designs that can be solved before giving up.
_MOST_ROUNDS = 100


class DeadEndError(Exception):
    """A procedure has nothing to go on. The message is the run's reason for stopping."""


class UnitProblem:
    def __init__(
        self, problem: Problem, budget: int, seed: int, jobs: int, wait_for: Callable[[Request], None]
    ) -> None:
        self.problem, self.budget, self.seed, self.jobs = problem, budget, seed, jobs
        self.dimensions, self.last = len(problem.variables), problem.last
        self.rng = np.random.default_rng(seed)
        self._wait_for = wait_for
        self._low, self._high = problem.bounds
        # For each level, design → outputs
        self._solved: list[dict[tuple[float, ...], Array]] = [{} for _ in problem.costs]
        self._constraints = 0
        # The designs that procedures have had solved on the last level. Results known beforehand do not count.
        self.spent = 0

    def on(self, problem: Problem) -> "UnitProblem":
        """A search of a variant of the problem, for work on surrogates."""
        return UnitProblem(problem, self.budget, self.seed, self.jobs, self._wait_for)

    def designs(self, points: Array) -> Array:
        return self.problem.snap((1 - points) * self._low + points * self._high)

    def points(self, designs: Array) -> Array:
        return (designs - self._low) / (self._high - self._low)

    @property
    def start(self) -> Array:
        """The user's design, or else the centre."""
        if self.problem.start is None:
            return np.full(self.dimensions, 0.5)
        return self.points(self.problem.snap(np.array(self.problem.start)))[0]

    def record(self, request: Request, outputs: Array) -> None:
        self._solved[request.level].update(zip(map(tuple, request.designs.tolist()), outputs, strict=True))

    def solve(self, level: int, points: Array) -> Array:
        designs, solved = self.designs(points), self._solved[level]
        keys = list(map(tuple, designs.tolist()))
        if new := [row for row, key in enumerate(keys) if key not in solved]:
            self._wait_for(Request(level, designs[new]))
            self.spent += len(new) * (level == self.last)
        return np.array([solved[key] for key in keys])

    def model(self, level: int) -> Response:
        return lambda points: self.solve(level, points)

    def solved(self, level: int) -> tuple[Array, Array]:
        """All points tried at this level, and their outputs."""
        designs = np.reshape(list(self._solved[level]), (-1, self.dimensions))
        return self.points(designs), np.reshape(list(self._solved[level].values()), (-1, self.problem.outputs))

    def sample(self, level: int, count: int, working: int = 2) -> tuple[Array, Array]:
        """The solves that did not fail, once `count` are spread over the box and `working` of them succeeded."""
        for attempt in range(_MOST_ROUNDS):
            points, outputs = self.solved(level)
            good = np.isfinite(outputs).all(axis=1)
            missing = max(count - len(points), working - good.sum())
            if missing <= 0:
                break
            seed = self.seed + attempt
            more = extend(points, missing, seed) if len(points) else plan("maximin", missing, self.dimensions, seed)
            self.solve(level, more)
        if not good.any():
            raise DeadEndError(f"none of {len(points)} designs could be solved at level {level}")
        return points[good], outputs[good]

    def criteria(self, points: Array, outputs: Array) -> Array:
        """The objective and then the constraints (n, 1 + c), NaN where the solve failed."""
        good = np.isfinite(outputs).all(axis=1)
        if not good.any():
            return np.full((len(points), 1 + self._constraints), np.nan)
        objectives, constraints = self.problem.criteria(self.designs(points[good]), outputs[good])
        if objectives.shape[1] > 1:
            raise InputError('this method takes one objective. Use method = "auto" for several.')
        self._constraints = constraints.shape[1]
        values = np.full((len(points), 1 + self._constraints), np.nan)
        values[good] = np.hstack([objectives, constraints])
        return np.where(np.isfinite(values).all(axis=1, keepdims=True), values, np.nan)

    def ranked(self, points: Array, outputs: Array) -> Array:
        """Row numbers, best first: the feasible by their objective, then the others by their violation."""
        values = self.criteria(points, outputs)
        return np.lexsort((values[:, 0], violation(values[:, :1], values[:, 1:])))
