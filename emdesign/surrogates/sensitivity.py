"""Which variables matter. A function here maps points (n, d) to values (n,), as a surrogate's `predict` does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.sampling import plan

Function = Callable[[Array], Array]
_STEP = 1e-5


def gradient_sensitivities(function: Function, bounds: Array, points: int = 4096, seed: int = 0) -> Array:
    """Each variable's share of Σᵢ ∫ (∂f/∂xᵢ)² dx (Hadžiefendić 2022, equation 2.51).

    The shares depend on the variables' units. Where those differ, give a function of variables scaled from 0 to 1.

    Args:
        function: From points (n, variables) to values (n,), as a surrogate's `predict`.
        bounds: A pair (low, high) for each variable.
        points: At which the gradient is sampled.
        seed: Fixes that sample.

    Returns:
        (variables,): shares that add up to 1.
    """
    low, high = np.asarray(bounds, float).T
    unit = _STEP + (1 - 2 * _STEP) * plan("sobol", points, len(low), seed)
    centres, squares = low + unit * (high - low), np.zeros(len(low))
    for axis in np.flatnonzero(high > low):
        step = _STEP * (high - low) * np.eye(len(low))[axis]
        squares[axis] = np.mean(((function(centres + step) - function(centres - step)) / (2 * step[axis])) ** 2)
    return squares / (squares.sum() or 1)


def sensitivity_error(finer: Array, coarser: Array) -> Array:
    """How much sensitivities change from a coarser model or sample to a finer one (Hadžiefendić 2022, equation 3.37).

    Args:
        finer: (variables,).
        coarser: (variables,).

    Returns:
        (finer − coarser) / finer, or NaN where `finer` is zero.
    """
    finer = np.asarray(finer, float)
    return np.divide(finer - coarser, finer, out=np.full(finer.shape, np.nan), where=finer != 0)


@dataclass(frozen=True)
class SobolIndices:
    """Each variable's share of a function's variance.

    Attributes:
        first: (variables,): by itself.
        total: (variables,): with all its interactions.
    """

    first: Array
    total: Array


def sobol_indices(function: Function, bounds: Array, points: int = 4096, seed: int = 0) -> SobolIndices:
    """Sobol's indices, for variables that are uniform within their bounds.

    Args:
        function: From points (n, variables) to values (n,), as a surrogate's `predict`.
        bounds: A pair (low, high) for each variable.
        points: The sample's size, rounded up to a power of two. The function gets (variables + 3) times as many.
        seed: Fixes that sample.

    Returns:
        Each variable's share of the variance.
    """
    from scipy import stats

    low, high = np.asarray(bounds, float).T
    # SciPy fails on a single variable, so it is given an idle one more.
    found = stats.sobol_indices(
        func=lambda unit: function(low + unit[:-1].T * (high - low))[None],
        n=1 << (points - 1).bit_length(),
        dists=[stats.uniform()] * (len(low) + 1),
        rng=seed,
    )
    return SobolIndices(found.first_order[:-1].clip(0, 1), found.total_order[:-1].clip(0, 1))
