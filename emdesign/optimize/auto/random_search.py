"""A random search that closes in on the best, for scores with many peaks, such as the expected improvement."""

from collections.abc import Callable

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.space import SearchSpace

# Points of the unit box (q, d) → their merit (q,), the higher the better.
Score = Callable[[Array], Array]

REGIONS = 3  # that are followed at once
CHECKED_AT_ONCE = 16  # points: after one that cannot be built, those next in rank are likely to fail too


def leaders(space: SearchSpace, points: Array, scores: Array, count: int, apart: float = 0.15) -> Array:
    """Rows of the best buildable points that lie apart from each other. Only contenders are checked."""
    order = np.argsort(-scores, kind="stable")
    chosen: list[int] = []
    while len(order) and len(chosen) < count:
        if space.buildable(points[order[:1]])[0]:
            chosen.append(order[0])
            order = order[((points[order] - points[order[0]]) ** 2).sum(axis=1) > apart**2]
        else:
            head, tail = order[1:CHECKED_AT_ONCE], order[CHECKED_AT_ONCE:]
            order = np.concatenate([head[space.buildable(points[head])], tail])
    return np.array(chosen, int)


def close_in(space: SearchSpace, score: Score, anchors: Array, rng: np.random.Generator, effort: int = 1) -> Array:
    """The best points (≤ 3, d) of separate regions, best first, from the whole box and from around the anchors."""
    d = len(space.low)
    size = effort * (8 + 4 * d)
    points = np.vstack([space.random(8 * size, rng), anchors, space.around(anchors, size, (1e-3, 0.3), rng)])
    scores = score(points)
    for radius in np.geomspace(0.2, 0.03, min(d, 5) + effort - 1):
        rows = leaders(space, points, scores, REGIONS)
        if not len(rows):
            break
        near = space.around(points[rows], size, (radius / 10, radius), rng)
        points, scores = np.vstack([points[rows], near]), np.append(scores[rows], score(near))
    return points[leaders(space, points, scores, REGIONS)]
