"""An optimisation problem on arrays, and the ask/tell protocol of the methods that solve it.

Shapes: n designs, d variables, m outputs of a solve, k objectives, c constraints. Designs are in the variables' own
units. Levels are numbered from the cheapest; the last one is the truth.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from emdesign.arrays import Array

# designs (n, d), outputs (n, m) → objectives (n, k) to minimise, and constraints (n, c), met where ≤ 0
Criteria = Callable[[Array, Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Variable:
    """A range, or the sorted `values` within it. A categorical variable's values are 0, 1, … and have no order."""

    low: float
    high: float
    integer: bool = False
    values: tuple[float, ...] = ()
    categorical: bool = False
    # False for one that enters only the criteria, such as a filter's capacitor: changing it needs no new solve.
    solved: bool = True
    # Whether its two ends are the same design, as those of a whole turn are.
    periodic: bool = False
    # For each value of a categorical variable, the numbers that describe it, such as a core's dimensions.
    features: tuple[tuple[float, ...], ...] = field(default=(), repr=False)

    @property
    def discrete(self) -> bool:
        return self.integer or self.categorical or bool(self.values)

    def snap(self, x: Array) -> Array:
        """The nearest values that this variable can take."""
        if self.values and not self.categorical:
            values = np.array(self.values, float)
            return values[np.searchsorted((values[1:] + values[:-1]) / 2, x)]
        if self.discrete:
            return np.clip(np.round(x), np.ceil(self.low), np.floor(self.high))
        return np.clip(x, self.low, self.high)


class Estimate(NamedTuple):
    outputs: Array  # (n, m), positive
    uncertainties: Array  # (n, m, sources): each output's likely error from independent sources, as shares of it
    margins: Array  # (n, b), negative where a design cannot be built


class Estimator(Protocol):
    """Formulas that take microseconds for a design, and guide the search of a catalogue."""

    def margins(self, designs: Array) -> Array:
        """Those of `estimate` alone."""

    def estimate(self, designs: Array) -> Estimate: ...


class Stock(NamedTuple):
    """Variables that come only in the listed combinations."""

    variables: tuple[int, ...]
    rows: Array  # (combinations, variables)


@dataclass(frozen=True)
class Problem:
    """Solves are expensive and give smooth outputs. Objectives and constraints follow from those at no cost."""

    variables: tuple[Variable, ...]
    # The nominal seconds of a solve at each level.
    costs: tuple[float, ...]
    outputs: int
    criteria: Criteria
    # A design that the user suggests, if any.
    start: tuple[float, ...] | None = None
    # designs (n, d) → bool (n,), cheap. A design that it refuses counts as failed, and costs no solve.
    buildable: Callable[[Array], Array] | None = None
    # designs (n, d) → the build limits (n, b): cheap, smooth, of order one, and ≥ 0 wherever a design can be built
    margins: Callable[[Array], Array] | None = None
    # A quicker and smoother stand-in for `criteria`, to search on.
    rough_criteria: Criteria | None = None
    estimator: Estimator | None = None
    # `buildable` refuses what is not in stock. These let a search go straight to what is.
    stocks: tuple[Stock, ...] = ()

    @property
    def last(self) -> int:
        """The level that is the truth."""
        return len(self.costs) - 1

    @property
    def bounds(self) -> Array:
        """(2, d): each variable's lowest value, and its highest."""
        return np.array([[each.low for each in self.variables], [each.high for each in self.variables]], float)

    def snap(self, designs: Array) -> Array:
        """The nearest designs (n, d) within the bounds and on the variables' values."""
        snapped = np.array(designs, float, ndmin=2)
        for column, variable in zip(snapped.T, self.variables, strict=True):
            column[:] = variable.snap(column)
        return snapped


@dataclass(frozen=True)
class Request:
    level: int
    designs: Array  # (n, d)


@dataclass(frozen=True)
class RunnerUp:
    """The best design with other values of the discrete variables, or in another basin."""

    design: Array  # (d,)
    objective: float
    # The objective's standard deviation, with what the constraints' uncertainty adds.
    deviation: float
    solved: bool


@dataclass(frozen=True)
class Outlook:
    """What a search for one objective believes, at its end, of the designs that it has not solved."""

    # No feasible design is likely to have a lower objective. Infinite if none is likely to be feasible.
    bound: float
    runners_up: tuple[RunnerUp, ...] = ()
    # For each constraint, how much the objective would fall if the constraint could reach `EASING` in place of 0.
    easing: tuple[float, ...] = ()


EASING = 0.05  # of a constraint's limit
MOST_RUNNERS_UP = 5
# In standard deviations: how far a forecast may be off in a design's favour, as in a confidence bound.
OPTIMISM = 2.0

Returned = TypeVar("Returned")
# A step of a strategy that is written as a generator: it yields requests, and goes on once they have been told.
Rounds = Generator[list[Request], None, Returned]

# level, designs (n, d) → outputs (n, m), with a row of NaN for a design that failed
Solver = Callable[[int, Array], Array]


class Strategy(Protocol):
    def ask(self) -> Sequence[Request]:
        """What to solve next, or nothing once the method is done."""

    def tell(self, request: Request, outputs: Array) -> None:
        """The results, in the order asked, with the designs as they were snapped and as far as the budget reached.

        Results known beforehand are told before the first `ask`. A strategy may say why it stopped in an attribute
        `reason`, and what it believes of other designs in an attribute `outlook`.
        """


class Method(Protocol):
    def __call__(self, problem: Problem, *, budget: int, seed: int, jobs: int) -> Strategy: ...
