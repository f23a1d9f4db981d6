"""Latin hypercubes: each variable takes the middle of each of n equal slots once."""

import numpy as np

from emdesign.arrays import Array
from emdesign.sampling.limits import MOST_SPREAD_POINTS, checked_count

# These bound the time: the swaps that are tried in all, and the points among which each finds its best partner.
_MOST_SWAPS, _PARTNERS = 2_000, 16


def random_hypercube(points: int, dimensions: int, rng: np.random.Generator) -> Array:
    return (rng.permuted(np.tile(np.arange(points), (dimensions, 1)), axis=1).T + 0.5) / points


def maximin(points: int, dimensions: int, rng: np.random.Generator) -> Array:
    """Keeps the closest pair apart, by the criterion Σ 1/distance¹⁶ of Morris and Mitchell (1995)."""
    return _spread(points, dimensions, rng, power=16)


def audze_eglais(points: int, dimensions: int, rng: np.random.Generator) -> Array:
    """Lowers Σ 1/distance², the energy of points that repel each other."""
    return _spread(points, dimensions, rng, power=2)


def _spread(points: int, dimensions: int, rng: np.random.Generator, power: int) -> Array:
    """Descends on Σ 1/distance^power by swapping one coordinate of two points, which keeps the plan Latin."""
    checked_count(points, MOST_SPREAD_POINTS, "an optimised Latin hypercube")
    plan = random_hypercube(points, dimensions, rng)
    if points < 3 or dimensions == 1:
        return plan
    squares = np.zeros((points, points))
    for column in plan.T:
        squares += np.subtract.outer(column, column) ** 2
    np.fill_diagonal(squares, np.inf)

    for _ in range(min(10 * points + 100, _MOST_SWAPS)):
        # The nearest neighbour of a point is likelier than that point to be in a crowd.
        moved, axis = squares[rng.integers(points)].argmin(), rng.integers(dimensions)
        partners = (moved + rng.integers(1, points, size=min(points, _PARTNERS))) % points
        column = plan[:, axis]
        change = (column[partners, None] - column) ** 2 - (column[moved] - column) ** 2  # (partners, n)
        change[:, moved] = change[np.arange(len(partners)), partners] = 0
        before = np.stack(np.broadcast_arrays(squares[moved], squares[partners]))
        after = before + np.stack([change, -change])
        gain = (before ** (-power / 2) - after ** (-power / 2)).sum(axis=(0, 2))
        if gain[best := gain.argmax()] > 0:
            pair = [moved, partners[best]]
            column[pair] = column[pair[::-1]]
            squares[pair] = after[:, best]
            squares[:, pair] = after[:, best].T
    return plan
