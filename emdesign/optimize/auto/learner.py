"""Fitting an output's emulator: its priors, and the choice of warp, kernel and levels by their posterior probability.

Lengths are in the unit box and amplitudes in standard deviations of the first level. Each prior is a median and the
deviation of its logarithm.
"""

from collections.abc import Hashable
from dataclasses import replace
from functools import cache

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.emulator import Emulator, polynomials
from emdesign.optimize.auto.space import Inputs
from emdesign.surrogates.gaussian_process import GaussianProcess, Observations, Prior, fit
from emdesign.surrogates.kernels import GAUSSIAN, MATERN52, Kernel
from emdesign.surrogates.measures import correlation
from emdesign.surrogates.warps import Warp, natural_warp

# The inputs of n solves on one level, and one output's values (n,).
Samples = tuple[Inputs, Array]

# Log-odds before any data: for a logarithm and against a shifted one, and for keeping the cheaper levels.
PREFERENCE = 2.0
TRUST = 1.0
# A warp that has lost by these log-odds on the first level is not fitted again.
DECISIVE = 20.0
# The cheaper levels follow the truth if they leave this share of its deviation, or are so well correlated with it.
SMALL_RESIDUAL, CLOSE_CORRELATION = 0.5, 0.9
# Parameters that were tuned to more than so many points are kept until their number has grown by this factor.
MANY_POINTS, GROWTH = 25, 1.15


@cache
def first_prior(d: int, labels: int, kernel: Kernel, power_law: bool) -> Prior:
    length = 0.35 * d**0.5 * (1 if kernel is GAUSSIAN else 1.4)
    amplitude, noise, constant, linear, quadratic = (2.0, 1), (1e-5, 3), (1, 0.5), (0.1, 1.0), (0.2, 1)
    if power_law:
        amplitude, linear, quadratic = (0.5, 1), (0.8, 0.7), (0.1, 1)
    label = (0.01, 1.5)
    return Prior.of(d, (length, 0.4, 0.8), amplitude, noise, constant, linear, quadratic, *[label] * labels)


@cache
def correction_prior(d: int, labels: int) -> Prior:
    amplitude, noise, offset, gain, shift = (0.15, 1.2), (1e-4, 2.5), (1, 1.5), (0.2, 1.3), (0.01, 1)
    label = (0.003, 1.5)
    return Prior.of(d, (0.6 * d**0.5, 0.5, 0.4), amplitude, noise, offset, gain, shift, *[label] * labels)


class Learner:
    """Fits one output again and again, each time from the parameters found before.

    Where the inputs are `logarithmic`, an output's logarithm is expected to be nearly linear in them: a power law.
    """

    def __init__(self, logarithmic: bool) -> None:
        self._logarithmic = logarithmic
        # For each role: the parameters, and the number of points that they were tuned to.
        self._memory: dict[Hashable, tuple[Array, int]] = {}
        self._bases: dict[Warp, Emulator] = {}
        self._beaten: set[Warp] = set()

    def fit(self, levels: list[Samples]) -> Emulator:
        """The emulator of the truth, which is the last of the levels. It leaves out the others if they mislead."""
        inputs, y = levels[-1]
        if len(levels) == 1:
            return self._alone(inputs, y)
        chained = self.chain(levels)
        truth, residual = chained.warp(y), chained.scale * chained.processes[-1].data.y
        # While the cheaper levels follow most of what varies, there is no need to try without them.
        if residual.std() <= SMALL_RESIDUAL * truth.std() or correlation(truth, truth - residual) > CLOSE_CORRELATION:
            return chained
        alone = self._alone(inputs, y)
        return alone if alone.misfit + TRUST < chained.misfit else chained

    def chain(self, levels: list[Samples]) -> Emulator:
        """The emulator through all the levels."""
        warps = dict.fromkeys([Warp(), natural_warp(np.concatenate([y for _, y in levels]))])
        if self._beaten >= warps.keys():
            self._beaten.clear()
        bases = {warp: self._base(*levels[0], warp) for warp in warps if warp not in self._beaten}
        emulator = min(bases.values(), key=lambda each: each.misfit)
        self._beaten |= {warp for warp, base in bases.items() if base.misfit > emulator.misfit + DECISIVE}
        warp, d = emulator.warp, levels[0][0].x.shape[1]
        for level, (inputs, y) in enumerate(levels[1:]):
            below, _, trend = emulator.through_levels(inputs, beyond=True)
            residual = (warp(y) - emulator.centre) / emulator.scale - below
            data = Observations(inputs.x, residual, trend, np.repeat([0, 1, 2], [1, 1, 2 * d]), inputs.labels)
            process, misfit = self._tune((level, warp), MATERN52, data, correction_prior(d, len(inputs.labels)))
            misfit += len(y) * np.log(emulator.scale) - warp.log_slope(y).sum()
            emulator = replace(emulator, processes=(*emulator.processes, process), misfit=misfit)
        return emulator

    def _base(self, inputs: Inputs, y: Array, warp: Warp) -> Emulator:
        if warp not in self._bases or not np.array_equal(self._bases[warp].processes[0].data.x, inputs.x):
            self._bases[warp] = self._first(("base", warp), inputs, y, warp, GAUSSIAN, PREFERENCE * abs(warp.sign))
        return self._bases[warp]

    def _alone(self, inputs: Inputs, y: Array) -> Emulator:
        choices = [("plain", Warp(), 0.0)]
        if (logarithm := natural_warp(y)).sign:
            choices.append(("logarithm", logarithm, PREFERENCE))
        # A few very large values would hide the shape of the small ones.
        lower_half = np.median(y) - y.min()
        if len(y) > 5 and 0 < 4 * lower_half < np.ptp(y):
            choices.append(("shifted logarithm", Warp(1, y.min() - max(lower_half, 0.01 * np.ptp(y))), -PREFERENCE))
        fits = [
            self._first((name, kernel), inputs, y, warp, kernel, preference)
            for name, warp, preference in choices
            for kernel in (GAUSSIAN, MATERN52)
        ]
        return min(fits, key=lambda emulator: emulator.misfit)

    def _first(
        self, role: Hashable, inputs: Inputs, y: Array, warp: Warp, kernel: Kernel, preference: float
    ) -> Emulator:
        x, labels = inputs
        d = x.shape[1]
        z = warp(y)
        centre, scale = float(z.mean()), _scale(z, warp)
        data = Observations(x, (z - centre) / scale, polynomials(x), np.repeat([0, 1, 2], [1, d, d]), labels)
        prior = first_prior(d, len(labels), kernel, self._logarithmic and bool(warp.sign) and not warp.pole)
        process, misfit = self._tune(role, kernel, data, prior)
        misfit += len(y) * np.log(scale) - warp.log_slope(y).sum() - preference
        return Emulator(warp, centre, scale, (process,), misfit)

    def _tune(self, role: Hashable, kernel: Kernel, data: Observations, prior: Prior) -> tuple[GaussianProcess, float]:
        """The process, and its negative log-posterior. A few more points among many do not move the parameters."""
        parameters, count = self._memory.get(role, (prior.mean, 0))
        if MANY_POINTS < count <= len(data.y) < GROWTH * count:
            process = GaussianProcess(kernel, data, parameters)
        else:
            process = fit(kernel, data, prior, parameters, tolerance=0.2 * max(1, len(data.y) / 10))
            self._memory[role] = process.parameters, len(data.y)
        return process, process.misfit + prior.penalty(process.parameters)


def _scale(z: Array, warp: Warp) -> float:
    """The warped values' deviation. Where they have none, it is taken to be as large as the output itself."""
    if np.ptp(z):
        return float(z.std())
    if len(z) == 1 and warp.sign:
        return 1.0
    return float(abs(z[0]) or 1)
