"""The search of the formulas: an evolution that keeps all it has seen, and breeds from the best of every option."""

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.catalogue.combinations import Combinations
from emdesign.optimize.catalogue.line import Line, Placed

_FOUNDERS, _CHILDREN = 16000, 5000  # designs in the first generation, and in each later one
_PARENTS = (120, 80, 60, 40, 30, 20)  # of each kind, generation by generation. The last goes on until nothing is new.
_MOST_GENERATIONS, _LEADERS = 24, 30  # It ends sooner, once a generation leaves so many leaders as they were.
_KEPT = 8000  # of the best designs
# A share by which a constraint is missed counts as so many of the objective, since the formulas may be wrong there.
_PENALTY = 3.0
_TOO_FAR = 0.1  # the share at which the penalty has doubled
_MISLEADING = 0.15  # the logarithm of an error in an output
_FAR, _NEAR = 0.35, 0.15  # in the unit box: the first step along the line, and the second
_OUT_OF_REACH = 0.7  # of the score: a design that its first step leaves so far behind the best takes no second


class Population:
    """`designs` are the best so far, by rising merit, with the estimate's outputs corrected by `factors` (m,)."""

    def __init__(self, combinations: Combinations) -> None:
        self.combinations = combinations
        self.factors = self._evolved_on = np.ones(combinations.problem.outputs)
        self.designs, self._merits = np.empty((0, len(combinations.problem.variables))), np.empty(0)
        self._seen = np.empty(0, np.uint64)

    def evolve(self) -> None:
        """From the designs that there are, and from random ones."""
        combinations, known = self.combinations, self.designs
        self.designs, self._merits, self._evolved_on = known[:0], self._merits[:0], self.factors
        # What the earlier factors ruled out may be good after all.
        self._seen = combinations.keys(known)
        self._admit(known)
        self._admit(self._new(combinations.random(_FOUNDERS if not len(known) else _CHILDREN)))
        for generation in range(_MOST_GENERATIONS if len(self.designs) else 0):
            leaders = self._merits[:_LEADERS]
            parents = self.designs[combinations.varied(self.designs, _PARENTS[min(generation, len(_PARENTS) - 1)])]
            children = np.vstack([combinations.children(parents, _CHILDREN), combinations.swaps(parents[:2])])
            self._admit(self._new(children))
            if generation >= len(_PARENTS) and np.array_equal(leaders, self._merits[:_LEADERS]):
                break

    def correct(self, factors: Array) -> None:
        """Take better factors. If the population has evolved on others that were far off, it evolves again."""
        self.factors = factors
        if abs(np.log(factors / self._evolved_on)).max(initial=0) > _MISLEADING:
            self.evolve()

    def best_of(self, designs: Array, count: int) -> Array:
        if not len(designs):
            return designs
        designs, merits = self._placed(designs)
        return designs[merits.argsort(kind="stable")[: min(count, np.isfinite(merits).sum())]]

    def _new(self, designs: Array) -> Array:
        keys, rows = np.unique(self.combinations.keys(designs), return_index=True)
        unseen = ~np.isin(keys, self._seen, assume_unique=True)
        self._seen = np.concatenate([self._seen, keys[unseen]])
        return fitting(self.combinations, designs[rows[unseen]])

    def _placed(self, designs: Array) -> tuple[Array, Array]:
        """With the continuous variable at its best, and their merits."""
        placed = Line(self.combinations, designs, self.factors).best(_FAR)
        designs, merits = placed.designs, merits_of(placed)
        if self.combinations.continuous is not None:
            again = merits <= min(merits.min(), self._merits.min(initial=np.inf)) + _OUT_OF_REACH
            if again.any():
                placed = Line(self.combinations, designs[again], self.factors).best(_NEAR)
                designs[again], merits[again] = placed.designs, merits_of(placed)
        return designs, merits

    def _admit(self, designs: Array) -> None:
        if not len(designs):
            return
        designs, merits = self._placed(designs)
        designs, merits = np.vstack([self.designs, designs]), np.concatenate([self._merits, merits])
        order = merits.argsort(kind="stable")[: min(_KEPT, np.isfinite(merits).sum())]
        self.designs, self._merits = designs[order], merits[order]


def merits_of(placed: Placed) -> Array:
    return np.where(placed.fits, placed.scores + _PENALTY * placed.excesses * (1 + placed.excesses / _TOO_FAR), np.inf)


def fitting(combinations: Combinations, designs: Array) -> Array:
    """Those that can be built as they are, or with the continuous variable at its lower bound."""
    estimator, index = combinations.problem.estimator, combinations.continuous
    assert estimator is not None
    fits = (estimator.margins(designs) >= 0).all(axis=1)
    if index is not None and len(unfit := designs[~fits]):
        unfit[:, index] = combinations.space.low[index]
        return np.vstack([designs[fits], unfit[(estimator.margins(unfit) >= 0).all(axis=1)]])
    return designs[fits]
