"""The logarithm of a level's outputs over those of the level below, as a Gaussian process for each output.

Each source of an output's error has a constant, a power law, a smooth rest, and an effect of each option of a choice
and of each combination. Their variances start from the estimate's uncertainties, and follow the solves by MacKay's
updates ("Bayesian interpolation", 1992).

Shapes: n designs, N solves, m outputs, S sources of error, K kernels.
"""

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.catalogue.combinations import Combinations
from emdesign.surrogates.kernels import MATERN32

_LENGTH = 0.45  # of the smooth rest, in the unit box
# The shares of the variance that are expected: constant, power law, smooth rest, all choices, and the combination.
_CONSTANT, _POWER_LAW, _SMOOTH, _OPTIONS, _COMBINATION = 1.0, 0.3, 0.3, 0.15, 0.02
_NOISE = 0.01  # of the uncertainty: what iterations and meshes leave
# In uncertainties. A solve so far from the others, as of a part that overheats, tells of its own combination alone.
_OUTLYING = 4.0
_PRIOR_WEIGHT, _UPDATES = 1.5, 3  # in solves, and for each fit


class Discrepancy:
    """`size` scales the estimate's uncertainties to what is expected of this level."""

    def __init__(self, combinations: Combinations, size: float) -> None:
        self.combinations, self.size = combinations, size
        self._groups = [[index] for index in combinations.choices] + [combinations.discrete]
        options = [_OPTIONS / max(len(combinations.choices), 1)] * len(combinations.choices)
        self._prior = np.array([_CONSTANT, _POWER_LAW, _SMOOTH, *options, _COMBINATION])
        self._variances: dict[int, Array] = {}  # by output: (sources that it has, K)
        self._designs = np.empty((0, len(combinations.problem.variables)))
        # By output: the uncertainties (N, S), the inverse covariance, and the weights.
        self._fits: list[tuple[Array, Array, Array]] = []

    def fit(self, designs: Array, uncertainties: Array, residuals: Array) -> None:
        """`uncertainties` are (N, m, S), and `residuals` (N, m)."""
        self._designs, self._fits = designs, []
        self._centre = self._inputs(designs).mean(axis=0)
        kernels = self._kernels(designs)
        apart = abs(residuals - np.median(residuals, axis=0))
        apart *= apart > _OUTLYING * self.size * np.linalg.norm(uncertainties, axis=2) + _NOISE
        self._own_variances = (kernels[-1][:, :, None] * apart**2).max(axis=1)
        for output, residual in enumerate(residuals.T):
            uncertainty = self.size * uncertainties[:, output]
            variances = self._variances.get(output, np.tile(self._prior, (uncertainty.shape[1], 1)))
            sources = np.flatnonzero(uncertainty.any(axis=0))
            noise = np.diag(_NOISE**2 * (uncertainty**2).sum(axis=1) + 1e-18)
            noise += kernels[-1] * self._own_variances[:, output]
            for remaining in reversed(range(_UPDATES + 1)):
                inverse = np.linalg.inv(_covariance(kernels, variances, uncertainty, uncertainty) + noise)
                weights = inverse @ residual
                for source in sources if remaining else ():
                    variances[source] = self._updated(
                        variances[source], kernels, uncertainty[:, source], inverse, weights
                    )
            self._variances[output] = variances
            self._fits.append((uncertainty, inverse, weights))

    def _updated(self, variances: Array, kernels: Array, uncertainty: Array, inverse: Array, weights: Array) -> Array:
        """One source's variances (K,) by MacKay's update: each term's squared size over its degrees of freedom."""
        scaled = uncertainty * weights
        squares = variances**2 * (kernels @ scaled @ scaled)
        freedom = variances * np.tensordot(kernels, inverse * np.outer(uncertainty, uncertainty))
        return (_PRIOR_WEIGHT * self._prior + squares) / (_PRIOR_WEIGHT + freedom)

    def predict(self, designs: Array, uncertainties: Array) -> tuple[Array, Array]:
        """The mean and the variance, each (n, m)."""
        uncertainties = self.size * uncertainties
        if not self._fits:
            return np.zeros(uncertainties.shape[:2]), (uncertainties**2).sum(axis=2) * self._prior[1:].sum()
        kernels = self._kernels(designs)
        diagonals = np.ones((len(designs), len(self._prior)))
        diagonals[:, 1] = ((self._inputs(designs) - self._centre) ** 2).sum(axis=1) / _LENGTH**2
        mean, variance = np.empty((2, *uncertainties.shape[:2]))
        for output, (known, inverse, weights) in enumerate(self._fits):
            uncertainty, variances = uncertainties[:, output], self._variances[output]
            own = kernels[-1] * self._own_variances[:, output]
            covariance = _covariance(kernels, variances, uncertainty, known) + own
            whole = (uncertainty**2 * (diagonals @ variances.T + _NOISE**2)).sum(axis=1) + own.max(axis=1)
            mean[:, output] = covariance @ weights
            variance[:, output] = whole - (covariance @ inverse * covariance).sum(axis=1)
        return mean, np.maximum(variance, 0)

    def _inputs(self, designs: Array) -> Array:
        return self.combinations.space.inputs(self.combinations.space.unit(designs)).x

    def _kernels(self, designs: Array) -> Array:
        """(K, n, N)."""
        ours, theirs = ((self._inputs(each) - self._centre) / _LENGTH for each in (designs, self._designs))
        kernels = np.ones((len(self._prior), len(ours), len(theirs)))
        kernels[1] = ours @ theirs.T
        kernels[2] = MATERN32(ours / 2, theirs / 2)[0]
        for kernel, group in zip(kernels[3:], self._groups, strict=True):
            kernel[:] = self.combinations.keys(designs, group)[:, None] == self.combinations.keys(self._designs, group)
        return kernels


def _covariance(kernels: Array, variances: Array, ours: Array, theirs: Array) -> Array:
    """(n, N), of designs with the uncertainties `ours` (n, S) and solves with `theirs` (N, S)."""
    covariance = np.zeros(kernels.shape[1:])
    for source in np.flatnonzero(theirs.any(axis=0)):
        covariance += np.tensordot(variances[source], kernels, 1) * np.outer(ours[:, source], theirs[:, source])
    return covariance
