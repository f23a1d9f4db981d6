"""Taking fixed variables out of a problem."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.problem import Estimate, Estimator, Problem, Stock


@dataclass(frozen=True)
class _ExpandingEstimator:
    whole: Estimator
    expand: Callable[[Array], Array]

    def margins(self, designs: Array) -> Array:
        return self.whole.margins(self.expand(designs))

    def estimate(self, designs: Array) -> Estimate:
        return self.whole.estimate(self.expand(designs))


class FreeVariables:
    """The problem as a method sees it: without the variables that can take only one value."""

    def __init__(self, whole: Problem) -> None:
        self.lowest, highest = whole.snap(whole.bounds)
        self.mask = self.lowest < highest
        self.problem = whole
        if not self.mask.all():
            buildable, margins, rough = whole.buildable, whole.margins, whole.rough_criteria
            self.problem = replace(
                whole,
                variables=tuple(v for v, free in zip(whole.variables, self.mask, strict=True) if free),
                criteria=lambda designs, outputs: whole.criteria(self.expand(designs), outputs),
                start=whole.start and tuple(np.array(whole.start)[self.mask]),
                buildable=buildable and (lambda designs: buildable(self.expand(designs))),
                margins=margins and (lambda designs: margins(self.expand(designs))),
                rough_criteria=rough and (lambda designs, outputs: rough(self.expand(designs), outputs)),
                estimator=whole.estimator and _ExpandingEstimator(whole.estimator, self.expand),
                stocks=tuple(self._of_free(each) for each in whole.stocks if self.mask[list(each.variables)].any()),
            )

    def _of_free(self, stock: Stock) -> Stock:
        variables = np.array(stock.variables)
        free = self.mask[variables]
        return Stock(tuple((self.mask.cumsum() - 1)[variables[free]].tolist()), stock.rows[:, free])

    def expand(self, designs: Array) -> Array:
        whole = np.tile(self.lowest, (len(designs), 1))
        whole[:, self.mask] = designs
        return whole
