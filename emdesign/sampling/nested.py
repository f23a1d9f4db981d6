"""Plans that hold smaller plans."""

from collections.abc import Sequence

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.sampling.latin import maximin, random_hypercube
from emdesign.sampling.limits import MOST_SPREAD_POINTS, checked_count


def extend(existing: Array, points: int, seed: int = 0) -> Array:
    """New points, each in the largest gap that a plan and the earlier new ones leave.

    Args:
        existing: (n, dimensions), each number from 0 to 1.
        points: How many to add, up to 2,000.
        seed: Fixes the result.

    Returns:
        (points, dimensions): the new points alone.
    """
    from scipy.spatial import KDTree

    checked_count(points, MOST_SPREAD_POINTS, "the extension of a plan")
    existing = np.asarray(existing, dtype=float)
    if existing.ndim != 2 or not np.all((existing >= 0) & (existing <= 1)):
        raise InputError("the existing points must be rows of numbers from 0 to 1. Scale them to the unit box.")
    candidates = random_hypercube(20 * points + 500, existing.shape[1], np.random.default_rng(seed))
    # A wall counts as a mirror, or most new points would lie on the walls.
    gaps = 2 * np.sqrt(existing.shape[1]) * np.minimum(candidates, 1 - candidates).min(axis=1)
    gaps = np.minimum(gaps, KDTree(existing).query(candidates)[0])
    chosen = []
    for _ in range(points):
        chosen.append(candidates[gaps.argmax()])
        gaps = np.minimum(gaps, np.linalg.norm(candidates - chosen[-1], axis=1))
    return np.array(chosen)


def nested(sizes: Sequence[int], dimensions: int, seed: int = 0) -> list[Array]:
    """Plans of which every smaller one is the first rows of every larger one, as for co-kriging.

    Args:
        sizes: The number of points in each.
        dimensions: The number of variables.
        seed: Fixes the result.

    Returns:
        A plan (size, dimensions) for each size, in the order given. Each number is from 0 to 1.
    """
    smallest, *larger = sorted({checked_count(size) for size in sizes})
    largest = maximin(smallest, dimensions, np.random.default_rng(seed))
    if larger:
        largest = np.vstack([largest, extend(largest, larger[-1] - smallest, seed)])
    return [largest[:size].copy() for size in sizes]
