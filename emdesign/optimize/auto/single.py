"""`auto` for one objective whose criteria are slow, and have many local optima, as those of a placement are.

Where no variable needs a solve, there is nothing to learn between rounds. So the box is searched once and thoroughly:
many starts descend a little, and the best of them to the end.
"""

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.contenders import CLOSE, FAR, NEAR
from emdesign.optimize.auto.descent import descend
from emdesign.optimize.auto.linearisation import Aim, aimed_rows
from emdesign.optimize.auto.proposals import scatter
from emdesign.optimize.auto.random_search import leaders
from emdesign.optimize.auto.screening import Rounds
from emdesign.optimize.auto.strategy import Auto

# For each variable: so many points are drawn, and so many of those that keep the build limits best are judged.
DRAWN, JUDGED = 300, 45
STARTS = 5  # for each variable
# The iterations of each stage, its first move limit, and how many starts go on from it.
STAGES = ((5, FAR, 16), (8, NEAR, 8), (10, NEAR, 3), (10, CLOSE, 2))
CORRECTIONS = 2
APART = 0.3  # in the unit box, between starts
_EXCESS_PRICE = 2.0


class SingleSearch(Auto):
    def _run(self) -> Rounds[None]:
        if self.d:
            yield from super()._run()
            return
        yield from self._survey()
        if not self.truth.distinct:
            yield self._requests(self.levels, scatter(self.truth, 1, self.rng, expensive=False))
        if not self.truth.distinct:
            self.reason = "no design could be built and solved"
            return
        forecast, stepping = self.forecast, self.space.stepped
        points, periodic = self._starts(), np.array([each.periodic for each in self.problem.variables])
        for iterations, reach, kept in STAGES:
            # A start that an end of a whole turn has stopped goes on from the other end.
            points = np.where(periodic & (np.abs(points - 0.5) > 0.5 - 1e-9), 1 - points, points)
            found = descend(forecast, points, Aim(iterations=iterations), reach, stepping)
            found = found[np.argsort(found.shortfalls + _EXCESS_PRICE * found.excesses)]
            points = found.points[:kept]
        if self.space.discrete.any():
            found = self.screening.contenders.search(forecast, Aim(), points)
            points = found.points[: len(points)]
        yield self._requests(self.levels, points)
        # The exact criteria there now correct the rough ones, which matters where those of a constraint differ.
        for _ in range(CORRECTIONS):
            refinements = self.forecast.refinements
            if refinements is not None and refinements[:, 1:].any():
                found = descend(self.forecast, found.points[:1], Aim(-1, -1), CLOSE)
                yield self._requests(self.levels, found.points)
        self.reason = "the whole range has been searched"

    def _starts(self) -> Array:
        """The best of a sample that lie apart from each other, and the best design so far."""
        space, count = self.space, len(self.space.low)
        sample = space.random(DRAWN * count, self.rng)
        if self.problem.margins:
            broken = np.maximum(-self.problem.margins(space.designs(sample)), 0).sum(axis=1)
            sample = sample[np.argsort(broken, kind="stable")]
        sample = sample[: JUDGED * count]
        rows = np.nan_to_num(aimed_rows(self.forecast, sample, Aim()), nan=1e3)
        costs = rows[:, 0] + _EXCESS_PRICE * np.maximum(rows[:, 1:], 0).sum(axis=1)
        chosen = leaders(space, sample, -costs, STARTS * count, APART)
        return np.vstack([sample[chosen], self.truth.anchors[:1]])
