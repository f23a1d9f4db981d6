"""Where solves work and where they fail, for limits that no margin describes, such as a core's saturation."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from emdesign.arrays import Array
from emdesign.surrogates.kernels import MATERN32

# Of the kernel's local part, which lets the border bend or close round a lone failure: its length in the unit box,
# and its weight beside the plane's.
LENGTH, BENDING = 0.25, 0.02
# On the diagonal, so that a success and a failure may coincide.
SOFTNESS = 1e-8


class FailureBorder:
    """The border with the widest margin between the two, as a support vector machine draws it (Cortes and Vapnik 1995).

    It prefers a plane, so that a search can follow it to where no solve has yet been.
    """

    def __init__(self, worked: Array, failed: Array) -> None:
        x, signs = np.vstack([worked, failed]), np.repeat([1.0, -1.0], [len(worked), len(failed)])
        # The dual problem, to minimise ½ aᵀQa − Σ a over a ≥ 0, is one of non-negative least squares.
        factor = cholesky(np.outer(signs, signs) * _kernel(x, x) + SOFTNESS * np.eye(len(x)))
        weights = nnls(factor, solve_triangular(factor, np.ones(len(x)), trans="T"), maxiter=30 * len(x))[0]
        self._supports, self._weights = x[weights > 0], (signs * weights)[weights > 0]
        self.steepness = float(np.sqrt(weights.sum()))

    def __call__(self, x: Array) -> Array:
        """(q,): at least 1 at the points that worked, and at most −1 at those that failed."""
        return _kernel(x, self._supports) @ self._weights


def _kernel(a: Array, b: Array) -> Array:
    return 1 + a @ b.T + BENDING * MATERN32(a / LENGTH, b / LENGTH)[0]
