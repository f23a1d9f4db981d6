"""A search in which some variables need a new solve on the dearest levels alone, as a filter's placement does.

They are searched at no cost on the levels below, and the last level checks the answer. Its outputs then correct the
criteria nearby, and the answer is moved and checked again for as long as that pays.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.single import SingleSearch
from emdesign.optimize.history import History
from emdesign.optimize.loop import Outcome, default_budget, optimize
from emdesign.optimize.problem import Criteria, Problem, Request, Variable

Known = Sequence[tuple[Request, Array]]
# a problem, the most solves of its last level or None, earlier solves → what the search found
Search = Callable[[Problem, int | None, Known], Outcome]

MOST_MOVES = 3
FRONT_CHECKS = 8  # designs, where no budget is given
_REACH = 0.08  # of a variable's range: how far one check's correction is trusted
_OVERSHOOT = 0.25  # of what a check missed a constraint by: the correction changes with the move, so it aims beyond
_WORTH_A_CHECK = 0.02  # of the objective


def checked_search(
    problem: Problem, search: Search, moving: Array, quick: int, budget: int | None, known: Known, seed: int
) -> Outcome:
    """The outcome of the stage that found the best design on the last level.

    Args:
        problem: In which the variables that are `moving` (d,) count as not solved.
        search: Optimises a problem with real solves.
        moving: Whether the levels from `quick` on need a new solve for each variable.
        quick: How many levels do not.
        budget: The most solves of the last level.
        known: Earlier solves.
        seed: Of the searches that need no solve.
    """
    found = search(replace(problem, costs=problem.costs[:quick]), None, [k for k in known if k[0].level < quick])
    if found.best is None:
        return found
    history, everything = found.history, np.ones(len(moving), bool)
    if history.objectives.shape[1] > 1:
        rows = found.front if found.feasible else np.array([found.best])
        spaced = np.unique(np.linspace(0, len(rows) - 1, budget or FRONT_CHECKS).round().astype(int))
        checks = [search(_pinned(problem, history.designs[row], everything), 1, ()) for row in rows[spaced]]
        return replace(min(checks, key=_rank), reason=f"{len(checks)} designs of the front were checked")

    promised = _rank(found)
    best = latest = search(_pinned(problem, _design(found), everything), 1, ())
    left = (default_budget(problem) if budget is None else budget) - 1
    for _ in range(min(MOST_MOVES, left)):
        if latest.best is None or not _is_better(promised, _rank(best)):
            break
        nearby = _nearby(problem, _design(latest), latest.history.outputs[latest.best], seed)
        if not _is_better(_rank(nearby), _rank(best)):
            break
        latest, left = search(_pinned(problem, _design(nearby), everything), 1, ()), left - 1
        best = min(best, latest, key=_rank)

    # What no move has made up for, the variables that need a solve may.
    can_resize = any(variable.solved and variable.low < variable.high for variable in problem.variables)
    if can_resize and left and best.best is not None and _is_better(promised, _rank(best)):
        earlier = [*_moved_to(history, _design(best), moving), *_moved_to(best.history, _design(best), moving)]
        best = min(best, search(_pinned(problem, _design(best), moving), left, earlier), key=_rank)
    reason = "the last model has checked the answer, and further moves are unlikely to improve it"
    return replace(best, reason=reason if left else "the budget is spent", outlook=None)


def _design(outcome: Outcome) -> Array:
    """Its best."""
    return np.asarray(outcome.history.designs[outcome.best])


def _rank(outcome: Outcome) -> tuple[float, float]:
    """Its best design's violation and objective."""
    if outcome.best is None:
        return np.inf, np.inf
    return outcome.history.violations[outcome.best], outcome.history.objectives[outcome.best, 0]


def _is_better(one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether the first `_rank` is so much better that a check is due."""
    return one[0] < other[0] if other[0] else not one[0] and one[1] < other[1] - _WORTH_A_CHECK * abs(other[1])


def _pinned(problem: Problem, design: Array, pinned: Array) -> Problem:
    """With the `pinned` (d,) variables at the `design`'s values, from which the others start."""
    own = zip(problem.variables, design.tolist(), pinned, strict=True)
    variables = tuple(Variable(x, x, solved=each.solved) if is_pinned else each for each, x, is_pinned in own)
    return replace(problem, variables=variables, start=tuple(design.tolist()))


def _moved_to(history: History, design: Array, moving: Array) -> Known:
    """The solves so far, which hold for the `design`'s values of the `moving` variables too."""
    designs = np.where(moving, design, history.designs)
    by_level = {level: history.paid & (history.levels == level) for level in np.unique(history.levels).tolist()}
    return [(Request(level, designs[rows]), history.outputs[rows]) for level, rows in by_level.items()]


def _nearby(problem: Problem, design: Array, outputs: Array, seed: int) -> Outcome:
    """The best design near one that was checked, if its `outputs` held there too."""
    held = _pinned(problem, design, np.array([each.solved or each.categorical for each in problem.variables]))
    variables = tuple(map(_within_reach, held.variables, design.tolist()))
    missed = np.maximum(problem.criteria(design[None], outputs[None])[1], 0)

    def tightened(criteria: Criteria) -> Criteria:
        def inside(designs: Array, known: Array) -> tuple[Array, Array]:
            objectives, constraints = criteria(designs, known)
            return objectives, constraints + _OVERSHOOT * missed

        return inside

    rough = problem.rough_criteria and tightened(problem.rough_criteria)
    local = replace(
        held, variables=variables, costs=problem.costs[:1], criteria=tightened(problem.criteria), rough_criteria=rough
    )
    return optimize(local, lambda _, designs: np.tile(outputs, (len(designs), 1)), method=SingleSearch, seed=seed)


def _within_reach(variable: Variable, x: float) -> Variable:
    if variable.discrete:
        return variable
    reach = _REACH * (variable.high - variable.low)
    return replace(variable, low=max(variable.low, x - reach), high=min(variable.high, x + reach), periodic=False)
