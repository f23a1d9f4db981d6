"""The surrogate of one output on all levels: kriging on the cheapest, and on each next one a correction of it.

In the warped output, level l is

    z_l(u) = z_{l−1}(u) + offset + gain · z_{l−1}(u) + ∇z_{l−1}(u) · (shift + stretch · u) + δ_l(u),

which is Kennedy and O'Hagan's model in Le Gratiet's recursive form, with a linearised space mapping added. The
coefficients are normal about zero, and δ_l is a Gaussian process. With one or two solves the priors decide, and they
say that a cheap model is roughly right; the data can overrule them.
"""

from dataclasses import dataclass, replace

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.space import Inputs
from emdesign.surrogates.gaussian_process import GaussianProcess, Observations
from emdesign.surrogates.warps import Warp


@dataclass(frozen=True)
class Emulator:
    """`processes` models (warp(y) − centre) / scale on the first level, and what each further level adds."""

    warp: Warp
    centre: float
    scale: float
    processes: tuple[GaussianProcess, ...]
    # The negative log-posterior of the last level's values, in their own unit.
    misfit: float = 0.0

    def predict(self, inputs: Inputs) -> tuple[Array, Array]:
        """The warped output's mean (q,), and the part of its variance (levels, q) that comes from each level."""
        mean, variances, _ = self.through_levels(inputs)
        return self.centre + self.scale * mean, self.scale**2 * variances

    def through_levels(self, inputs: Inputs, beyond: bool = False) -> tuple[Array, Array, Array]:
        """The scaled mean and variances of the top level, and on request the trend functions of a level beyond it."""
        x, labels = inputs
        variances = np.empty((len(self.processes), len(x)))
        trend = polynomials(x)
        mean, variances[0] = self.processes[0].predict(x, trend, labels)
        if beyond or len(self.processes) > 1:
            slopes = self.processes[0].gradient(x) + _polynomial_gradient(x, self.processes[0].coefficients)
            for level, process in enumerate(self.processes[1:], 1):
                correction, variances[level] = process.predict(x, _corrections(x, mean, slopes), labels)
                variances[:level] *= (1 + process.coefficients[1]) ** 2
                mean = mean + correction
            if beyond:
                trend = _corrections(x, mean, slopes)
        return mean, variances, trend

    def believing(self, inputs: Inputs) -> "Emulator":
        """As if the points had been solved on every level, and found as predicted: the kriging believer."""
        x, labels = inputs
        processes, trend = [], polynomials(x)
        for level, process in enumerate(self.processes, 1):
            data = process.data
            y = np.append(data.y, process.predict(x, trend, labels)[0])
            all_labels = np.hstack([data.labels, labels])
            grown = Observations(np.vstack([data.x, x]), y, np.vstack([data.trend, trend]), data.groups, all_labels)
            processes.append(GaussianProcess(process.kernel, grown, process.parameters))
            trend = replace(self, processes=self.processes[:level]).through_levels(inputs, beyond=True)[2]
        return replace(self, processes=tuple(processes))


def polynomials(x: Array) -> Array:
    return np.hstack([np.ones((len(x), 1)), 2 * x, 4 * x**2 - 1 / 3])


def _polynomial_gradient(x: Array, coefficients: Array) -> Array:
    d = x.shape[1]
    return 2 * coefficients[1 : d + 1] + 8 * x * coefficients[d + 1 :]


def _corrections(x: Array, mean: Array, slopes: Array) -> Array:
    return np.hstack([np.ones((len(x), 1)), mean[:, None], slopes, 2 * x * slopes])
