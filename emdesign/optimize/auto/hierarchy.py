"""What the levels' nominal costs imply: which take part, how densely they are sampled, and which to solve next."""

from collections.abc import Sequence

import numpy as np

from emdesign.arrays import Array

# A round is taken to last at least this long, however quick the last level: the search itself takes time too.
ROUND_SECONDS = 0.1
# The share of a round in which optima are checked on the cheapest level, and the most that are.
SCREENING_SHARE, MOST_SCREENED = 0.2, 24
# What a round costs besides its solves, as a share of solving every level.
OVERHEAD = 0.3


def useful_levels(costs: Sequence[float]) -> list[int]:
    """The first, the last, and those between that cost under a third of the next.

    A design is solved on every level below the one chosen, so a level that is barely cheaper would only add time.
    """
    levels = [len(costs) - 1]
    for level in reversed(range(len(costs) - 1)):
        if level == 0 or 3 * costs[level] < costs[levels[0]]:
            levels.insert(0, level)
    return levels


def affordable(costs: Sequence[float], level: int, fraction: float) -> int:
    """How many solves of a level take the given fraction of a round."""
    return int(fraction * max(costs[-1], ROUND_SECONDS) / max(costs[level], 1e-9))


def survey_size(costs: Sequence[float], level: int, d: int) -> int:
    """For d inputs of the surrogates. A quick last level gets a small survey, since kriging it would cost more."""
    most = min(10 * d * (d + 1), 40 * d, 240) if costs[-1] > ROUND_SECONDS else min(10 + 12 * d, 150)
    return max(min(affordable(costs, level, 1), most), 2 * d + 1)


def screened_at_once(costs: Sequence[float], level: int) -> int:
    """How many optima a round checks on this level; none on the last."""
    return int(np.clip(affordable(costs, level, SCREENING_SHARE), 1, MOST_SCREENED)) if level < len(costs) - 1 else 0


def best_depth(costs: Sequence[float], shares: Array) -> int:
    """How many levels to solve, from the cheapest, to remove the most variance per second.

    `shares` is the fraction that each depth removes. A round has a cost of its own, so that a nearly free level is not
    solved for next to nothing.
    """
    seconds = np.cumsum(costs)
    return 1 + int(np.argmax(shares / (seconds + OVERHEAD * seconds[-1])))
