"""The search's course: breed on the formulas, check the leaders cheaply, and solve those that could win."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from emdesign.arrays import Array
from emdesign.optimize.auto.forecast import log_improvement
from emdesign.optimize.catalogue.breeding import Population, fitting, merits_of
from emdesign.optimize.catalogue.combinations import Combinations
from emdesign.optimize.catalogue.line import Placed, objectives_of, scores
from emdesign.optimize.catalogue.shortlist import REACH, Corrections, Shortlist
from emdesign.optimize.history import violation
from emdesign.optimize.problem import EASING, MOST_RUNNERS_UP, OPTIMISM, Outlook, Problem, Request, Rounds, RunnerUp

# Shares of the objective: the gain that a cheap solve must be able to bring, and an expensive one be expected to.
CHEAP_GAIN, EXPENSIVE_GAIN = 0.003, 0.002
FAR_BEHIND = 0.15  # A design whose confidence bound is not this near to the best forecast is not checked.
WIDE, NARROW = 300, 90  # combinations of each kind in a review, and in the rounds between two
BATCH, MOST_CHEAP = 8, 400  # cheap solves in a round, and in all
MOST_REVIEWS = 8  # between two solves of the last level
NEIGHBOURS, NEIGHBOURED = 2500, 6  # that a review draws, and of how many leaders of each kind
CHECKED_WITHIN = 0.02  # in the unit box: a cheap solve this near along the line has checked a design
# Standard deviations by which the constraints must prove wider than expected, and the chance that a design then works.
CHANCES = ((1.0, 1.0), (0.0, 0.7), (-0.7, 0.35), (-1.4, 0.15), (-2.2, 0.04))
CAUTIONS = (0.0, 0.5, 1.0, 1.5, 2.5, 4.0)  # standard deviations inside the constraints, at which a solve may aim
ANOTHER_SOLVE = 0.02  # the share of the objective that it is worth to be feasible at once
MOST_IN_VAIN = 3  # solves of the last level, where no design is likely to be feasible
_INFEASIBLE = 1e3  # beyond any score


def suits(problem: Problem) -> bool:
    """Whether the problem has formulas, and at most one continuous variable beside its discrete ones."""
    free = [variable for variable in problem.variables if variable.low < variable.high]
    continuous = sum(not variable.discrete for variable in free)
    return problem.estimator is not None and continuous <= 1 and any(variable.categorical for variable in free)


class CatalogueSearch:
    """The strategy, for one objective. It solves on the cheapest level and on the last."""

    def __init__(self, problem: Problem, *, budget: int, seed: int, jobs: int) -> None:
        self.problem, self.left, self.jobs = problem, budget, max(jobs, 1)
        self.reason = f"the budget of {budget} solves is spent"
        self.outlook: Outlook | None = None
        self.combinations = Combinations(problem, np.random.default_rng(seed))
        self.corrections, self.population = Corrections(self.combinations), Population(self.combinations)
        self._leaders = self.population.designs
        self._refused = self.combinations.keys(self._leaders)
        self._rounds = self._run()

    def ask(self) -> Sequence[Request]:
        requests = next(self._rounds, [])
        self.left -= sum(len(each.designs) for each in requests if each.level == self.problem.last)
        return requests

    def tell(self, request: Request, outputs: Array) -> None:
        self.corrections.add(request.level, request.designs, outputs)
        failed = request.designs[np.isnan(outputs).any(axis=1)]
        self._refused = np.append(self._refused, self.combinations.keys(failed))

    def _run(self) -> Rounds[None]:
        self.population.evolve()
        if not len(self.population.designs):
            self.reason = "no design could be built"
            return
        self._review()
        yield from self._settle()
        in_vain = 0
        while self.left > 0 and len(self._leaders):
            shortlist = self._shortlist(self._leaders)
            rows = self._worth_solving(shortlist)
            if not len(rows) and self._best() >= _INFEASIBLE and in_vain < MOST_IN_VAIN:
                rows, in_vain = _ranks(shortlist.expected).argsort()[:1], in_vain + 1
            designs = self._inside_constraints(shortlist)[rows[: min(self.jobs, self.left)]]
            if not len(designs := designs[~self._is_solved(designs, self.problem.last, 1e-6)]):
                self.reason = "further solves are unlikely to find a better design"
                break
            unchecked = designs[~self._is_solved(designs, 0, REACH)]
            if self.problem.last and len(unchecked) and len(self.corrections.designs[0]) < MOST_CHEAP:
                yield [Request(0, unchecked)]
                continue
            yield [Request(level, designs) for level in self.corrections.levels]
            self._review()
            yield from self._settle()
        if len(self._leaders):
            yield from self._conclude()

    def _settle(self) -> Rounds[None]:
        """Check the leaders and look round them, until that brings no new ones."""
        for _ in range(MOST_REVIEWS):
            before = len(self.corrections.designs[0])
            yield from self._check()
            if len(self.corrections.designs[0]) == before or not len(self._leaders):
                return
            self._review()

    def _review(self) -> None:
        """Choose the leaders anew, among them, their neighbours and the population's best."""
        combinations, leaders = self.combinations, self._leaders
        if len(leaders):
            self.population.correct(np.median(self.corrections.predict(leaders[:NARROW])[0], axis=0))
        ranked = self.population.designs
        designs = [leaders, ranked[combinations.varied(ranked, WIDE)]]
        if len(leaders):
            parents = leaders[combinations.varied(leaders, NEIGHBOURED)]
            near = np.vstack([combinations.children(parents, NEIGHBOURS), combinations.swaps(leaders[:1])])
            designs.append(self.population.best_of(fitting(combinations, near[combinations.firsts(near)]), 2 * WIDE))
        together = np.vstack(designs)
        self._shortlist(together[combinations.firsts(together)], NARROW)

    def _shortlist(self, designs: Array, kept: int = 0) -> Shortlist:
        """It also makes these designs the leaders, or so many of each kind, by their confidence bounds."""
        shortlist = Shortlist(self.corrections, designs)
        optimistic = shortlist.aimed_cheaply(-OPTIMISM)
        order = (merits_of(optimistic) - OPTIMISM * shortlist.cheap[:, 0]).argsort(kind="stable")
        if kept:
            by_rank = _ranks(shortlist.expected).argsort(kind="stable")[:kept]
            order = order[np.isin(order, [*order[self.combinations.varied(designs[order], kept)], *by_rank])]
        self._leaders = shortlist.expected.designs[order[self._is_open(designs[order])]]
        return shortlist

    def _check(self) -> Rounds[None]:
        """Solve on the cheapest level the leaders that could win, until none is left unchecked."""
        while len(self.corrections.designs[0]) < MOST_CHEAP and len(self._leaders):
            shortlist = self._shortlist(self._leaders)
            designs, optimistic = shortlist.expected.designs, shortlist.aimed_cheaply(-OPTIMISM)
            checked, open_ = self._is_solved(designs, 0, CHECKED_WITHIN), self._is_open(designs)
            target = min(self._best(), _ranks(shortlist.aimed_cheaply(0.5))[checked & open_].min(initial=np.inf))
            target = min(target, _ranks(shortlist.expected)[open_].min(initial=np.inf) + FAR_BEHIND)
            bounds = _ranks(optimistic) - OPTIMISM * shortlist.cheap[:, 0] * optimistic.feasible
            rows = np.flatnonzero(~checked & open_ & (bounds < target - CHEAP_GAIN))
            # Half by their bounds, which teaches most, and half by what is expected, which lowers the target.
            orders = [rows[each[rows].argsort(kind="stable")] for each in (bounds, _ranks(shortlist.expected))]
            rows = np.union1d(*(self._spread(designs, order)[: BATCH // 2] for order in orders))
            if not self.problem.last:
                rows = rows[: max(self.left - 2, 0)]
            if not len(rows):
                return
            yield [Request(0, designs[rows])]

    def _spread(self, designs: Array, rows: Array) -> Array:
        """The rows, led by those that are the first with their option of the choice that matters most.

        That is the one whose options come up most slowly down the ranks: the shape, where many materials do alike.
        """
        of_choices = [self.combinations.firsts(designs[rows], [index]) for index in self.combinations.choices]
        firsts = max(of_choices, key=lambda each: each[:MOST_RUNNERS_UP].sum())
        return np.concatenate([rows[firsts], np.delete(rows, firsts)])

    def _worth_solving(self, shortlist: Shortlist) -> Array:
        """The rows whose expected improvement pays for a solve of the last level, the best first."""
        designs, best = shortlist.expected.designs, self._best()
        usable = self._is_open(designs)
        if self.combinations.continuous is None:
            usable &= ~self._is_solved(designs, self.problem.last, 0)
        aims = [(shortlist.aimed(caution), chance) for caution, chance in CHANCES]
        if best >= _INFEASIBLE and self.left == 1 and ((safe := shortlist.aimed(OPTIMISM)).feasible & usable).any():
            aims = [(safe, 1.0)]  # The answer depends on the last solve's meeting its constraints.
        if best >= _INFEASIBLE:
            # With nothing to beat yet, the best that is likely to work stands for it.
            ranks = (_ranks(aim)[usable].min(initial=np.inf) for aim, _ in aims)
            best = next((rank for rank in ranks if rank < _INFEASIBLE), -_INFEASIBLE) + ANOTHER_SOLVE
        deviation, gains = np.maximum(shortlist.whole[:, 0], 1e-9), np.zeros(len(designs))
        for aim, chance in aims:
            z = (best - aim.scores) / deviation
            improvement = deviation * np.exp(log_improvement(z))
            gains = np.maximum(gains, chance * improvement * (aim.feasible & usable))
        order = (-gains).argsort(kind="stable")
        return order[gains[order] > EXPENSIVE_GAIN]

    def _inside_constraints(self, shortlist: Shortlist) -> Array:
        """Each design as far inside its constraints as is worth the lesser risk of a second solve."""
        designs, costs = shortlist.expected.designs.copy(), np.full(len(shortlist.cheap), np.inf)
        for caution in CAUTIONS:
            aim = shortlist.aimed(caution)
            cost = np.where(aim.feasible, aim.scores + ANOTHER_SOLVE * ndtr(-caution), np.inf)
            designs[cost < costs], costs = aim.designs[cost < costs], np.minimum(cost, costs)
        return designs

    def _is_open(self, designs: Array) -> Array:
        return ~np.isin(self.combinations.keys(designs), self._refused)

    def _is_solved(self, designs: Array, level: int, within: float) -> Array:
        combinations, solved = self.combinations, self.corrections.designs[level]
        same = combinations.keys(designs)[:, None] == combinations.keys(solved)
        if (index := combinations.continuous) is not None:
            ours, theirs = (combinations.space.unit(each)[:, index] for each in (designs, solved))
            same &= abs(ours[:, None] - theirs) <= within
        return same.any(axis=1)

    def _truths(self) -> tuple[Array, Array]:
        """The designs that the last level has solved, and their ranks."""
        designs, outputs = self.corrections.solved(self.problem.last)
        objectives, constraints = self.problem.criteria(designs, outputs)
        excesses = violation(objectives, constraints)
        return designs, np.where(excesses > 0, _INFEASIBLE + excesses, scores(objectives[:, 0]))

    def _best(self) -> float:
        return float(self._truths()[1].min(initial=np.inf))

    def _conclude(self) -> Rounds[None]:
        """Check the runners-up cheaply, and say what is believed of the designs that were not solved."""
        for remaining in reversed(range(3)):
            shortlist = self._shortlist(self._leaders)
            runners_up = self._runners_up(shortlist)
            designs = np.reshape([each.design for each in runners_up], (-1, len(self.problem.variables)))
            unchecked = designs[~self._is_solved(designs, 0, CHECKED_WITHIN)]
            if not (remaining and self.problem.last and len(unchecked)):
                break
            yield [Request(0, unchecked)]
        best, optimistic = self._best(), shortlist.aimed(-OPTIMISM)
        bound = min((_ranks(optimistic) - OPTIMISM * shortlist.whole[:, 0] * optimistic.feasible).min(), best)
        if best >= _INFEASIBLE:
            self.outlook = Outlook(float(objectives_of(bound)) if bound < _INFEASIBLE else np.inf)
            return
        now, easing = min(_ranks(shortlist.expected).min(), best), []
        for shifts in -EASING * np.eye(shortlist.whole.shape[1] - 1):
            eased = _ranks(shortlist.line.best(REACH, shifts[None])).min()
            easing.append(float(objectives_of(now) - objectives_of(eased)) if eased < now - CHEAP_GAIN else 0.0)
        self.outlook = Outlook(float(objectives_of(bound)), runners_up, tuple(easing))

    def _runners_up(self, shortlist: Shortlist) -> tuple[RunnerUp, ...]:
        """The best of other options of the main choice, and then of any. A solve stands for its combination."""
        solved, solved_ranks = self._truths()
        if solved_ranks.min(initial=np.inf) >= _INFEASIBLE:
            return ()
        keys, expected = self.combinations.keys, shortlist.expected
        unsolved = ~np.isin(keys(expected.designs), keys(solved[solved_ranks < _INFEASIBLE]))
        unsolved &= self._is_open(expected.designs)
        designs = np.vstack([solved, expected.designs[unsolved]])
        ranks = np.append(solved_ranks, np.maximum(_ranks(expected)[unsolved], solved_ranks.min()))
        deviations = np.append(0 * solved_ranks, shortlist.whole[unsolved, 0])
        order = ranks.argsort(kind="stable")[: (ranks < _INFEASIBLE).sum()]
        order = order[self.combinations.firsts(designs[order], self.combinations.choices)]
        # The first is the answer itself.
        _, *rows = dict.fromkeys([*self._spread(designs, order)[:MOST_RUNNERS_UP].tolist(), *order.tolist()])
        objectives = objectives_of(np.minimum(ranks, _INFEASIBLE / 2))
        deviations *= abs(objectives)
        return tuple(
            RunnerUp(designs[row], float(objectives[row]), float(deviations[row]), solved=row < len(solved))
            for row in sorted(rows[:MOST_RUNNERS_UP], key=ranks.__getitem__)
        )


def _ranks(placed: Placed) -> Array:
    """The scores of the feasible designs. The others follow, by their excesses."""
    return np.where(placed.feasible, placed.scores, np.where(placed.fits, _INFEASIBLE + placed.excesses, np.inf))
