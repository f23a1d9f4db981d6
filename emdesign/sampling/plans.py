"""The sampling plans by name."""

import re
from collections.abc import Sequence

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError, unknown
from emdesign.sampling import grids, latin
from emdesign.sampling.limits import checked_count


def _random(points: int, dimensions: int, rng: np.random.Generator) -> Array:
    return rng.random((points, dimensions))


def _sobol(points: int, dimensions: int, rng: np.random.Generator) -> Array:
    """The start of a scrambled Sobol sequence, so a larger plan with the same seed holds a smaller one."""
    from scipy.stats.qmc import Sobol

    return Sobol(dimensions, rng=rng).random_base2((points - 1).bit_length())[:points]


_GRIDS = {"grid": grids.uniform_axis, "chebyshev": grids.chebyshev_axis}
_SCATTERED = {
    "sobol": _sobol,
    "random": _random,
    "latin": latin.random_hypercube,
    "maximin": latin.maximin,
    "audze-eglais": latin.audze_eglais,
}
_TWO_LEVEL = {
    "factorial": lambda points, dimensions: grids.factorial(dimensions),
    "fractional-factorial": grids.fractional_factorial,
    "central-composite": grids.central_composite,
}
PLANS = (*_GRIDS, *_SCATTERED, *_TWO_LEVEL)


def plan(name: str, points: int | Sequence[int], dimensions: int, seed: int = 0) -> Array:
    """Points at which to sample a function.

    Args:
        name: The scattered plans are "sobol", "random", "latin", "maximin" and "audze-eglais". The grids are "grid"
            and "chebyshev". The others are "factorial", "fractional-factorial" and "central-composite".
        points: A scattered plan has exactly so many. A grid has the nearest count that fills every axis alike, or takes
            a count for each axis. "factorial" is all corners. The fractional and composite plans take the largest
            fraction of the corners that `points` allows.
        dimensions: The number of variables.
        seed: Fixes a scattered plan.

    Returns:
        (n, dimensions), each number from 0 to 1.
    """
    key = re.sub(r"[_ –]", "-", name.strip().casefold())
    if key not in PLANS:
        raise unknown("plan", name, PLANS)
    if dimensions < 1:
        raise InputError("a plan needs at least one variable")
    if key in _GRIDS:
        return grids.product([_GRIDS[key](count) for count in grids.axis_counts(points, dimensions)])
    if np.ndim(points):
        raise InputError(f"the plan {key!r} takes one number of points. Only {' and '.join(_GRIDS)} take one an axis.")
    if key in _TWO_LEVEL:
        return _TWO_LEVEL[key](checked_count(points), dimensions)
    return _SCATTERED[key](checked_count(points), dimensions, np.random.default_rng(seed))
