"""The global search of a forecast: the optimum for each combination of the discrete variables that could win.

A few combinations are all optimised. Among many, descents from a sample find the good regions, and then the leading
combinations have their neighbours optimised, until no leader has an untried neighbour.
"""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from emdesign.arrays import Array
from emdesign.optimize.auto.descent import Optima, descend
from emdesign.optimize.auto.forecast import Forecast
from emdesign.optimize.auto.linearisation import WORST_ROW, Aim, adapted_shortfalls, aimed_rows
from emdesign.optimize.auto.space import SearchSpace, first_rows, keys

# First move limits: from a random start, from a neighbour's optimum, and from an optimum of the previous forecast.
FAR, NEAR, CLOSE = 0.25, 0.12, 0.04
# Up to so many combinations are all optimised, and up to so many families each get a start.
ALL_COMBINATIONS, ALL_FAMILIES = 130, 24
# So many optima are carried from one forecast to the next.
KEPT = 32
# Combinations whose shortfall is within this of the best lead, up to so many; so does the best of a few families.
WINDOW, MOST_LEADERS, LEADING_FAMILIES = 0.03, 5, 5
MOST_WAVES = 12
# The best of a count is often one in every few, such as the turns that just fill their layers, so the first leader
# looks this many values up and down: of a whole number, and of a list.
LONGEST_STRIDE, LONGEST_LISTED_STRIDE = 6, 2
# Of a large choice, a leader screens so many options, and tries so many that look best. The first of each family is
# thorough about it, if its shortfall is this close to the best.
BRIEF, THOROUGH, CONTENDING = (90, 8), (600, 40), 0.15
# Optima of one combination that lie closer than this are the same.
SAME_OPTIMUM = 0.08
# In the surrogates' inputs: options of a large choice this far apart are searched around separately.
ANOTHER_REGION = 0.5
# In the unit box: the least distance between two starts from a sample.
STARTS_APART = 0.25


class Contenders:
    """Remembers its optima, and the combinations and families that it has tried, from one search to the next."""

    def __init__(self, space: SearchSpace, rng: np.random.Generator) -> None:
        self.space, self.rng = space, rng
        # The leading points of the last search without optimism in the top level, and of the last with it.
        self._kept = dict.fromkeys([False, True], np.empty((0, len(space.low))))
        self._expanded: set[int] = set()
        self._families: set[int] = set()

    @property
    def points(self) -> Array:
        points = np.vstack(list(self._kept.values()))
        return points[self._distinct_rows(points)]

    def search(self, forecast: Forecast, aim: Aim, anchors: Array, *, afresh: bool = False) -> Optima:
        """The optima, best first, from those kept and the `anchors`. `afresh` looks at the whole box again."""
        is_discrete = self.space.discrete.any()
        aim = replace(aim, window=WINDOW if is_discrete else np.inf)
        found = self._descents(forecast, aim, anchors, afresh)
        for _ in range(MOST_WAVES if is_discrete else 0):
            if not len(leaders := self._leaders(found)):
                break
            feasible = found.excesses == 0
            aim = replace(aim, rival=found.shortfalls[feasible].min(initial=np.inf))
            # The other descents may have been given up, and may do better from a neighbour's optimum.
            finished = found.points[feasible & (found.shortfalls < aim.rival + WINDOW / 3)]
            neighbours, masks = self._neighbours(forecast, aim, leaders, finished)
            if len(neighbours):
                found = self._distinct(found + descend(forecast, neighbours, aim, NEAR, masks))
        self._keep(found, aim)
        return found

    def _descents(self, forecast: Forecast, aim: Aim, anchors: Array, afresh: bool) -> Optima:
        """From the points known and, where the whole box is searched, from new starts."""
        known = np.vstack([self.points, anchors])
        sampled = every = known[:0]
        if afresh or not len(self.points):
            self._expanded.clear()
            self._families.clear()
            sampled, every = self._starts(forecast, aim, anchors)
        counts = len(known), len(sampled), len(every)
        reach = np.repeat([CLOSE, FAR, FAR], counts)[:, None]
        stepping = np.repeat([False, True, False], counts)[:, None] & self.space.stepped
        return self._distinct(descend(forecast, np.vstack([known, sampled, every]), aim, reach, stepping))

    def _keep(self, found: Optima, aim: Aim) -> None:
        """A quarter of the places go to the best of each family. A large choice trebles the others."""
        leading = KEPT * 3 // 4 * (3 if self.space.large_choice.any() else 1)
        kept = np.union1d(np.arange(min(len(found), leading)), self._family_heads(found)[: KEPT // 4])
        self._kept[aim.optimism > 0] = found.points[kept]

    def _starts(self, forecast: Forecast, aim: Aim, anchors: Array) -> tuple[Array, Array]:
        """The best of a sample, apart from each other; and a start for every combination, if there are few."""
        space = self.space
        sample = self._ranked_sample(forecast, aim, anchors)
        heads = first_rows(keys(sample, space.marks_family))[:ALL_FAMILIES]
        distances = space.distances(sample, sample[heads]).min(axis=1)
        distances = np.where(space.solved.all(), distances, np.inf)
        chosen = list(heads)
        d, f = len(space.low), len(forecast.goal.front)
        for _ in range(2 + d + min(f - 1, 2 * d)):
            if (apart := distances > STARTS_APART).any():
                chosen.append(apart.argmax())
                distances = np.minimum(distances, np.linalg.norm(sample - sample[chosen[-1]], axis=1))
        return sample[chosen], self._every_combination(sample[0])

    def _ranked_sample(self, forecast: Forecast, aim: Aim, anchors: Array) -> Array:
        """Random points of the whole box and near the best anchors, by their shortfall and their limits' excess."""
        d = len(self.space.low)
        anywhere = self.space.random(40 * d, self.rng)
        near = self.space.around(anchors[:3], 3 * d, (0.05, 0.3), self.rng)
        sample = np.vstack([anywhere, near])
        rows = np.nan_to_num(aimed_rows(forecast, sample, aim), nan=WORST_ROW)
        shortfalls, limits = np.hsplit(rows, [len(forecast.goal.front)])
        return sample[np.argsort(shortfalls.max(axis=1) + 2 * np.maximum(limits, 0).sum(axis=1))]

    def _every_combination(self, point: Array) -> Array:
        """Each with the point's continuous variables. None, if there are too many."""
        space = self.space
        if not space.discrete.any() or space.counts[space.discrete].prod() > ALL_COMBINATIONS:
            return np.empty((0, len(point)))
        counts = np.where(space.discrete, space.counts, 1).astype(int)
        places = np.array(list(product(*map(range, counts))))
        lowest = point * ~space.discrete
        return space.shifted(np.tile(lowest, (len(places), 1)), places)

    def _distinct(self, found: Optima) -> Optima:
        found = found.ranked()
        found = found[np.isfinite(found.excesses)]
        return found[self._distinct_rows(found.points)]

    def _distinct_rows(self, points: Array) -> Array:
        """Of the points that are not the same optimum as an earlier one."""
        combinations = keys(points, self.space.discrete)
        ours, theirs = np.nonzero(combinations[:, None] == combinations)
        same = (theirs < ours) & (np.linalg.norm(points[ours] - points[theirs], axis=1) < SAME_OPTIMUM)
        return np.setdiff1d(np.arange(len(points)), ours[same])

    def _family_heads(self, found: Optima) -> Array:
        """Rows of the best of each family, and then of the best in other regions of a large choice."""
        heads = first_rows(self.space.families(found.points)).tolist()
        if self.space.large_choice.any() and heads:
            x = self.space.inputs(found.points).x
            while len(heads) < KEPT // 4 and (apart := cdist(x, x[heads]).min(axis=1) > ANOTHER_REGION).any():
                heads.append(apart.argmax())
        return np.array(heads, int)

    def _leaders(self, found: Optima) -> Optima:
        """Those that have not had their neighbours tried."""
        if not len(found):
            return found
        close = (found.shortfalls <= found.shortfalls[0] + WINDOW) | (found.excesses[0] > 0)
        rows = [*np.flatnonzero(close)[:MOST_LEADERS], *self._family_heads(found)[:LEADING_FAMILIES]]
        combinations = {int(keys(found.points[[row]], self.space.discrete)[0]): row for row in rows[::-1]}
        fresh = sorted(row for combination, row in combinations.items() if combination not in self._expanded)
        self._expanded.update(combinations)
        return found[fresh]

    def _neighbours(self, forecast: Forecast, aim: Aim, leaders: Optima, known: Array) -> tuple[Array, Array]:
        """Starts that differ from a leader in one discrete variable, and which others may change on the way."""
        space, d = self.space, len(self.space.low)
        starts, stepping = [], []
        for variable in np.flatnonzero(space.discrete).tolist():
            only = np.arange(d) == variable
            # Alone, and then with the other discrete variables free to make up for it.
            others = space.discrete & ~space.categorical & ~only
            masks = [np.zeros(d, bool), others][: 1 + others.any()]
            if not space.categorical[variable]:
                moved = self._strides(leaders.points, variable)
            elif not space.large_choice[variable]:
                moved = np.vstack([self._with_each_option(point, variable) for point in leaders.points])
            else:
                moved, masks = self._best_options(forecast, aim, leaders, variable), masks[-1:]
            starts += [moved] * len(masks)
            stepping += [np.tile(mask, (len(moved), 1)) for mask in masks]
        points, free = np.vstack(starts), np.vstack(stepping)
        combinations = keys(points, space.discrete)
        rows = np.unique(np.column_stack([combinations, free]), axis=0, return_index=True)[1]
        rows = rows[~np.isin(combinations[rows], keys(known, space.discrete)) | free[rows].any(axis=1)]
        rows = rows[~np.isin(combinations[rows], keys(leaders.points, space.discrete))]
        return points[rows], free[rows]

    def _strides(self, leaders: Array, variable: int) -> Array:
        """The leaders with an ordered variable one value up and down, and the first of them farther too."""
        longest = LONGEST_STRIDE if self.space.problem.variables[variable].integer else LONGEST_LISTED_STRIDE
        strides = np.outer([-1, 1], np.arange(2, longest + 1)).ravel()
        points = np.vstack([np.repeat(leaders, 2, axis=0), np.tile(leaders[0], (len(strides), 1))])
        places = np.zeros(points.shape, int)
        places[:, variable] = np.append(np.tile([-1, 1], len(leaders)), strides)
        return self.space.shifted(points, places)

    def _with_each_option(self, point: Array, variable: int) -> Array:
        points = np.tile(point, (int(self.space.counts[variable]), 1))
        points[:, variable] = np.linspace(0, 1, len(points))
        return points

    def _best_options(self, forecast: Forecast, aim: Aim, leaders: Optima, variable: int) -> Array:
        """The leaders with other options of a choice among many: those that look best, of families not tried."""
        space, chosen = self.space, []
        firsts = first_rows(space.families(leaders.points))
        contending = (leaders.shortfalls < aim.rival + CONTENDING) & (leaders.excesses == 0)
        for row, leader in enumerate(leaders.points):
            screened, tried = THOROUGH if row in firsts and contending[row] else BRIEF
            points = self._with_each_option(leader, variable)
            unlike = space.distances(points, leader[None])[:, 0]
            points = points[np.lexsort((self.rng.random(len(points)), unlike))]
            points = points[~np.isin(keys(points, space.marks_family), list(self._families))]
            # Most of those screened are the most alike, and the rest are drawn from all.
            near, far = np.split(points, [screened * 2 // 3])
            if not len(points := np.vstack([near, self.rng.permutation(far)[: screened // 3]])):
                continue
            chosen.append(points[np.argsort(adapted_shortfalls(forecast, leader, points, aim))[:tried]])
            self._families.update(keys(chosen[-1], space.marks_family).tolist())
        return np.vstack([leaders.points[:0], *chosen])
