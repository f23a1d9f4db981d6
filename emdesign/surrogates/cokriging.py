"""Co-kriging over any number of levels (Kennedy and O'Hagan 2000), fitted level by level (Le Gratiet 2014)."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.surrogates.kriging import KrigedLevel, in_blocks, krige
from emdesign.surrogates.unit_box import UnitBox


class CoKriging(RegressorMixin, BaseEstimator):
    """Kriging of an accurate model that also learns from the results of cheaper ones.

    y_l(x) = ρ_l · y_{l−1}(x) + ∇y_0(x) · (shift_l + stretch_l · x) + δ_l(x), with each δ_l kriged. The middle term is a
    linearised space mapping, for a cheap model whose features lie a little off their places. It stays near zero unless
    the data call for it. The levels' points need not be nested: each is regressed on the prediction of the one below.

    Args:
        kernel: As for `Kriging`.
        trend: That of δ: "constant", "linear" or "quadratic".
        noise: As for `Kriging`.

    Attributes:
        rho_: After fitting, ρ for every level but the first.
    """

    def __init__(self, kernel: str = "auto", trend: str = "linear", noise: float | str = "auto") -> None:
        self.kernel, self.trend, self.noise = kernel, trend, noise

    def fit(self, X: Array, y: Array, level: Array | None = None) -> Self:
        """Fit the results of all levels.

        Args:
            X: (n, variables).
            y: (n,).
            level: (n,): a number for each row's model, the most accurate highest. Without it, this is kriging.

        Returns:
            The estimator.
        """
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        level = np.zeros(len(y)) if level is None else np.asarray(level, float)
        if level.shape != y.shape or not np.isfinite(level).all():
            raise InputError(f"level must hold one number for each of the {len(y)} rows.")
        self.box_ = UnitBox.around(X)
        self.levels_: list[KrigedLevel] = []
        self.rho_ = np.empty(0)
        # The mean and the deviation of each level's values, by which it enters the trend of the next.
        self.norms_: list[tuple[float, float]] = []
        for rows in level == np.unique(level)[:, None]:
            x, trend = self.box_(X[rows]) - 0.5, self.trend if self.levels_ else "constant"
            below = self._climb(x)[2]
            fitted = krige(x, y[rows], below, self.kernel, trend, self.noise)
            if self.levels_:
                gain = fitted.process.coefficients[-below.shape[1]]
                self.rho_ = np.append(self.rho_, gain * fitted.scale / self.norms_[-1][1])
            self.levels_.append(fitted)
            self.norms_.append((y[rows].mean(), y[rows].std() or 1))
        return self

    def predict(self, X: Array, return_std: bool = False) -> Any:
        """As `Kriging.predict`, for the most accurate level."""
        check_is_fitted(self)
        x = self.box_(validate_data(self, X, reset=False, dtype=float)) - 0.5
        return in_blocks(lambda block: self._climb(block)[:2], x, return_std)

    def _climb(self, x: Array) -> tuple[Array, Array, Array]:
        """The mean and variance of the highest level so far, and the trend columns that it gives the next."""
        mean, variance, below = np.zeros(len(x)), np.zeros(len(x)), np.empty((len(x), 0))
        for level, rho, (centre, deviation) in zip(self.levels_, [0, *self.rho_], self.norms_, strict=False):
            mean, own = level.predict(x, below)
            variance = own + rho**2 * variance
            if level is self.levels_[0]:
                slopes = level.slopes(x, mean) / deviation
            below = np.column_stack([(mean - centre) / deviation, slopes, 2 * x * slopes])
        return mean, variance, below
