"""Kriging as a scikit-learn estimator (Sacks et al. 1989)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from emdesign.arrays import Array
from emdesign.errors import InputError, unknown
from emdesign.surrogates.gaussian_process import GaussianProcess, Observations, Prior, fit
from emdesign.surrogates.kernels import GAUSSIAN, MATERN32, MATERN52, Kernel, power_exponential
from emdesign.surrogates.unit_box import UnitBox
from emdesign.surrogates.warps import Warp, natural_warp

KERNELS = {
    "auto": (GAUSSIAN, MATERN52),
    "gaussian": (GAUSSIAN,),
    "matern32": (MATERN32,),
    "matern52": (MATERN52,),
    "power_exponential": tuple(power_exponential(power) for power in (2, 1.9, 1.5, 1)),
}
TRENDS = ("constant", "linear", "quadratic")
MOST_POINTS = 5_000
# The kernel is chosen, and the parameters are roughed out, on this many points.
PILOT_POINTS = 250
# The logarithm can run away beyond the data, so its log-likelihood has to be better by this much.
LOGARITHM_HANDICAP = 3
# The median size of the shift and stretch between two levels, in the unit box, and the deviation of its logarithm.
MAPPING = (0.01, 2)
# Likewise, in standard deviations of the data: a term of the trend, the kernel's amplitude, and an estimated noise.
TREND_TERM, AMPLITUDE, UNKNOWN_NOISE = (1.0, 2), (1.0, 3), (1e-6, 5)
# From a smooth fit with this much noise, the search finds an interpolant if there is one. The reverse may fail.
FIRST_NOISE = 0.03
# Points that are predicted at a time, so that memory does not grow with their number.
BLOCK = 1000


class Kriging(RegressorMixin, BaseEstimator):
    """A trend plus a Gaussian process, with a length for each variable. It needs no scaling and no tuning.

    Values of one sign are modelled by their logarithm if that is clearly likelier. It takes up to 5,000 points.

    Args:
        kernel: "gaussian", "matern32", "matern52", "power_exponential" (the likeliest exponent of 1, 1.5, 1.9 and 2),
            or "auto" for the likelier of the Gaussian and Matérn 5/2.
        trend: "constant", "linear" or "quadratic".
        noise: The standard deviation of the errors in y. 0 interpolates. "auto" estimates it, which interpolates too
            when the data are smooth.

    Attributes:
        length_scales_: After fitting, each variable's correlation length, in the units of X.
        noise_: After fitting, the noise's standard deviation, in the unit of y.
    """

    def __init__(self, kernel: str = "auto", trend: str = "constant", noise: float | str = "auto") -> None:
        self.kernel, self.trend, self.noise = kernel, trend, noise

    def fit(self, X: Array, y: Array) -> Self:
        """Fit the values y (n,) at the points X (n, variables), and return the estimator."""
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.box_ = UnitBox.around(X)
        self.level_ = krige(self.box_(X) - 0.5, y, np.empty((len(y), 0)), self.kernel, self.trend, self.noise)
        self.length_scales_ = self.level_.process.lengths * np.ptp(X, axis=0)
        typical_slope = np.exp(self.level_.warp.log_slope(y).mean())
        self.noise_ = self.level_.scale * np.sqrt(self.level_.process.noise) / typical_slope
        return self

    def predict(self, X: Array, return_std: bool = False) -> Any:
        """Predict the function, without its noise.

        Args:
            X: (n, variables).
            return_std: Whether to give the standard deviation too.

        Returns:
            The mean (n,), or the mean and the standard deviation.
        """
        check_is_fitted(self)
        x = self.box_(validate_data(self, X, reset=False, dtype=float)) - 0.5
        return in_blocks(lambda block: self.level_.predict(block, np.empty((len(block), 0))), x, return_std)


@dataclass(frozen=True)
class KrigedLevel:
    """A process of (warp(y) − centre) / scale, whose trend is a polynomial and any further `columns`.

    The first of those is the level below, and the rest are its changes under a shift and a stretch of the variables.
    """

    process: GaussianProcess
    degree: int
    warp: Warp
    centre: float
    scale: float
    misfit: float

    def predict(self, x: Array, columns: Array) -> tuple[Array, Array]:
        mean, variance = self.process.predict(x, _trend(x, self.degree, columns)[0])
        y = self.warp.invert(self.centre + self.scale * mean)
        return y, (self.scale / np.exp(self.warp.log_slope(y))) ** 2 * variance

    def slopes(self, x: Array, y: Array) -> Array:
        """The gradient (q, d) where y is predicted, under a constant trend. A rough kernel has none, and gives zero."""
        if self.process.kernel.power < 2:
            return np.zeros_like(x)
        return self.process.gradient(x) * (self.scale / np.exp(self.warp.log_slope(y)))[:, None]

    def left_out_errors(self, y: Array) -> Array:
        return y - self.warp.invert(self.warp(y) - self.scale * self.process.left_out_errors())


def krige(x: Array, y: Array, columns: Array, kernel: str, trend: str, noise: float | str) -> KrigedLevel:
    """Fit one level to points x in the unit box about the origin."""
    if kernel not in KERNELS:
        raise unknown("kernel", str(kernel), KERNELS)
    if trend not in TRENDS:
        raise unknown("trend", str(trend), TRENDS)
    if noise != "auto" and (isinstance(noise, str) or not 0 <= noise < np.inf):
        raise InputError(f'noise = {noise!r} is neither "auto" nor a standard deviation of 0 or more.')
    if len(y) > MOST_POINTS:
        raise InputError(f"kriging takes at most {MOST_POINTS:,} points, not {len(y):,}. Use BoostedTrees.")
    degree, pilot = TRENDS.index(trend), np.random.default_rng(0).permutation(len(y))[:PILOT_POINTS]
    # A given noise, and ρ between levels, hold in the unit of y.
    warps = {Warp()} if columns.size or (noise and noise != "auto") else {Warp(), natural_warp(y)}
    trials = [
        _tune(x[pilot], y[pilot], columns[pilot], each, degree, warp, noise)
        for each in KERNELS[kernel]
        for warp in sorted(warps, key=lambda warp: abs(warp.sign))
    ]
    if len(y) <= PILOT_POINTS:
        return min(trials, key=lambda level: level.misfit + LOGARITHM_HANDICAP * abs(level.warp.sign))
    # So many points can judge the warps directly, by their leave-one-out errors in the unit of y.
    leading = {level.warp: level.process for level in sorted(trials, key=lambda level: -level.misfit)}
    trials = [_tune(x, y, columns, p.kernel, degree, warp, noise, p.parameters) for warp, p in leading.items()]
    return min(trials, key=lambda level: float(np.linalg.norm(level.left_out_errors(y))))


def _tune(
    x: Array,
    y: Array,
    columns: Array,
    kernel: Kernel,
    degree: int,
    warp: Warp,
    noise: float | str,
    start: Array | None = None,
) -> KrigedLevel:
    n, d = x.shape
    z = warp(y)
    centre = float(z.mean())
    scale = float(z.std() or 1e-9 * abs(z[0]) or 1e-100)  # Constant data are then predicted all but exactly.
    basis, groups = _trend(x, degree, columns)
    prior = _prior(d, degree, bool(columns.size), None if isinstance(noise, str) else noise / scale)
    if start is None:
        start = prior.mean - 0.5 * (np.arange(len(prior.mean)) < d)
        if noise == "auto" and n > 3 * d + 10:
            start[d + 1] = np.log(FIRST_NOISE)
    data = Observations(x, (z - centre) / scale, basis, groups)
    process = fit(kernel, data, prior, start, tolerance=min(1e-5 * n**2, 1))
    misfit = process.misfit + prior.penalty(process.parameters) + n * np.log(scale) - warp.log_slope(y).sum()
    return KrigedLevel(process, degree, warp, centre, scale, misfit)


def _prior(d: int, degree: int, has_level_below: bool, noise: float | None) -> Prior:
    """A length is expected to be half the box's diagonal. A `noise` that is given is held by a narrow prior."""
    lengths = 0.5 * d**0.5, 1, 1.5
    deviation = UNKNOWN_NOISE if noise is None else (max(noise, 1e-9), 1e-4)
    scales = [TREND_TERM] * (degree + 1)
    if has_level_below:
        scales += [TREND_TERM, MAPPING]
    return Prior.of(d, lengths, AMPLITUDE, deviation, *scales)


def _trend(x: Array, degree: int, columns: Array) -> tuple[Array, Array]:
    """The trend functions (n, t) and their groups (t,): one for each degree, and two for the further columns."""
    first, second = np.triu_indices(x.shape[1] if degree == 2 else 0)
    polynomial = [np.ones((len(x), 1)), 2 * x, 4 * x[:, first] * x[:, second]][: degree + 1]
    blocks = [*polynomial, columns[:, :1], columns[:, 1:]]
    return np.hstack(blocks), np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])


def in_blocks(predict: Callable[[Array], tuple[Array, Array]], x: Array, return_std: bool) -> Any:
    """The mean, and on request the standard deviation, from a function that gives the mean and the variance."""
    mean, variance = np.hstack([predict(x[rows]) for rows in gen_batches(len(x), BLOCK)])
    return (mean, np.sqrt(variance)) if return_std else mean
