"""Least squares in the logarithms of a circuit's values, which so stay positive."""

import warnings
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from emdesign.arrays import Array

# Of a refinement, in natural logarithms of the values: the longest first step, and the most that one may move in all.
_FIRST_STEP, _FARTHEST = 1.0, 20.0
# Added to the diagonal, in proportion and outright, so that it can be factored where the data leave values free.
_RIDGE, _LEAST_CURVATURE = 1e-10, 1e-20
_LEAST_GAIN = 1e-3  # the share of the squared misses that a step must remove for another to follow


def refined(values: Array, residual: Callable[[Array], Array], jacobian: Callable[[Array], Array], steps: int) -> Array:
    """Positive values with a smaller residual, by SciPy's Levenberg–Marquardt in their logarithms.

    Args:
        values: (n,), positive: where to start.
        residual: (n,) values → (m,) real misses.
        jacobian: (n,) values → (n, m): the misses' derivatives by the logarithm of each value.
        steps: The most steps to try, counting those that fail.
    """
    from scipy.optimize import leastsq

    def moved(change: tuple[float, ...]) -> Array:
        return np.asarray(values * np.exp(np.clip(change, -_FARTHEST, _FARTHEST)))

    @lru_cache(maxsize=1)
    def misses(change: tuple[float, ...]) -> Array:
        return residual(moved(change))

    # MINPACK spends its time on factoring m rows. It takes the same steps on the n + 1 rows of the triangular factor of
    # [misses, Jacobian], whose first column is the misses' length above zeros, and which BLAS gives far sooner.
    def short_misses(change: Array) -> Array:
        length = np.linalg.norm(misses(tuple(change.tolist())))
        return np.append(length, np.zeros(len(values)))

    @lru_cache(maxsize=1)
    def short_jacobian(change: tuple[float, ...]) -> Array:
        columns = np.vstack([misses(change), jacobian(moved(change))])
        products = columns @ columns.T
        products[np.diag_indices_from(products)] += _RIDGE * products.diagonal() + _LEAST_CURVATURE
        return np.linalg.cholesky(products)[1:]

    with warnings.catch_warnings(action="ignore"):  # It warns when the steps are used up, which is as intended.
        change, _ = leastsq(
            short_misses,
            np.zeros(len(values)),
            Dfun=lambda change: short_jacobian(tuple(change.tolist())),
            col_deriv=True,
            ftol=_LEAST_GAIN,
            maxfev=steps + 1,
            factor=_FIRST_STEP,
            diag=np.ones(len(values)),
        )
    return moved(tuple(change))
