"""Interpolation by radial basis functions, plain and extended (Messac 2015, section 15.4.3)."""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy.linalg import eigh, lstsq
from scipy.spatial.distance import cdist
from scipy.special import xlogy
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from emdesign.arrays import Array
from emdesign.errors import InputError, unknown
from emdesign.surrogates.unit_box import UnitBox

# distance, width → value
KERNELS: dict[str, Callable[[Array, float], Array]] = {
    "linear": lambda r, width: r,
    "cubic": lambda r, width: r**3,
    "thin_plate": lambda r, width: xlogy(r**2, r),
    "gaussian": lambda r, width: np.exp(-0.5 * (r / width) ** 2),
    "multiquadric": lambda r, width: np.hypot(r, width),
    "inverse_multiquadric": lambda r, width: 1 / np.hypot(r, width),
}
_WITH_WIDTH = ("gaussian", "multiquadric", "inverse_multiquadric")
MOST_POINTS = 3_000
# Points closer than this, in the unit box, count as one.
_SAME = 1e-6
# The smallest eigenvalue of the system that is trusted, relative to the largest.
_RESOLVED = 1e-14


class RadialBasis(RegressorMixin, BaseEstimator):
    """Σ wᵢ·φ(|x − xᵢ|), plus a linear trend, through each of up to 3,000 points.

    Repeated points count once, with their mean. `trend=False, scale=False` gives the textbook's form.

    Args:
        kernel: φ: "linear", "cubic", "thin_plate", "gaussian", "multiquadric" or "inverse_multiquadric".
        width: Of the last three, as a distance. By default, the one with the least leave-one-out error.
        trend: Whether to add the linear trend.
        scale: Whether distances are measured with each variable scaled to its range in the data.
    """

    def __init__(
        self, kernel: str = "cubic", width: float | None = None, trend: bool = True, scale: bool = True
    ) -> None:
        self.kernel, self.width, self.trend, self.scale = kernel, width, trend, scale

    def fit(self, X: Array, y: Array) -> Self:
        if self.kernel not in KERNELS:
            raise unknown("kernel", self.kernel, KERNELS)
        if self.width is not None and not self.width > 0:
            raise InputError(f"width must be positive, not {self.width}")
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.box_ = UnitBox.around(X) if self.scale else UnitBox(np.zeros(1), np.ones(1))
        X, y = _merge_repeats(X, y)
        self.centres_ = self.box_(X)
        self.offset_ = y.mean() if self.trend else 0.0

        widths = [self.width or 1.0]
        if self.width is None and self.kernel in _WITH_WIDTH:
            spacing = (np.linalg.norm(np.ptp(self.centres_, axis=0)) or 1) / len(y) ** (1 / X.shape[1])
            widths = list(spacing * 2.0 ** np.arange(-2, 4))
        fits = [(*self._solve(y - self.offset_, width), width) for width in widths]
        _, coefficients, self.width_ = min(fits, key=lambda fit: fit[0])
        self.weights_, self.trend_ = np.split(coefficients, [len(y)])
        return self

    def predict(self, X: Array) -> Array:
        check_is_fitted(self)
        points = self.box_(validate_data(self, X, reset=False, dtype=float))
        coefficients = np.r_[self.weights_, self.trend_]
        return self.offset_ + _in_batches(lambda rows: self._terms(rows, self.width_) @ coefficients, points)

    def _terms(self, points: Array, width: float) -> Array:
        radial = KERNELS[self.kernel](cdist(points, self.centres_), width)
        return np.column_stack([radial, np.ones(len(points)), points]) if self.trend else radial

    def _solve(self, y: Array, width: float) -> tuple[float, Array]:
        """The leave-one-out error, which is cᵢ / (A⁻¹)ᵢᵢ at point i (Rippa's formula), and the coefficients c."""
        count, terms = len(y), self._terms(self.centres_, width)
        system = np.zeros((terms.shape[1],) * 2)
        system[:count], system[:, :count] = terms, terms.T
        values, vectors = eigh(system)
        kept = np.abs(values) > _RESOLVED * np.abs(values).max()
        values, vectors = values[kept], vectors[:, kept]
        coefficients = vectors @ (vectors[:count].T @ y / values)
        with np.errstate(all="ignore"):
            left_out = np.linalg.norm(coefficients[:count] / (vectors[:count] ** 2 @ (1 / values)))
        # The formula holds only for a system that still interpolates.
        interpolates = np.linalg.norm(terms @ coefficients - y) <= 1e-5 * np.linalg.norm(y)
        return (float(left_out) if interpolates and np.isfinite(left_out) else np.inf), coefficients


class ExtendedRadialBasis(RegressorMixin, BaseEstimator):
    """Multiquadrics, joined by non-radial functions of each coordinate's offset ξ from each point (E-RBF).

    These are ξ itself, and for each side of the point a function that grows as ξ² and then linearly. Of the many
    interpolants, the one with the least coefficients is taken. It takes up to 3,000 points.

    Args:
        width: Of the multiquadrics, with each variable scaled to its range in the data.
        reach: The |ξ| at which ξ² turns linear, on the same scale.
    """

    def __init__(self, width: float = 0.9, reach: float = 1.0) -> None:
        self.width, self.reach = width, reach

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.box_ = UnitBox.around(X)
        X, y = _merge_repeats(X, y)
        self.centres_, self.offset_ = self.box_(X), y.mean()
        self.weights_ = lstsq(self._terms(self.centres_), y - self.offset_, cond=1e-12, lapack_driver="gelsy")[0]
        return self

    def predict(self, X: Array) -> Array:
        check_is_fitted(self)
        points = self.box_(validate_data(self, X, reset=False, dtype=float))
        return self.offset_ + _in_batches(lambda rows: self._terms(rows) @ self.weights_, points)

    def _terms(self, points: Array) -> Array:
        offsets = (points[:, None] - self.centres_).reshape(len(points), -1)
        near = np.minimum(np.abs(offsets), self.reach)
        bowl = near * (2 * np.abs(offsets) - near)
        radial = KERNELS["multiquadric"](cdist(points, self.centres_), self.width)
        return np.hstack([radial, bowl * (offsets < 0), bowl * (offsets > 0), offsets])


def _merge_repeats(X: Array, y: Array) -> tuple[Array, Array]:
    if len(X) > MOST_POINTS:
        raise InputError(
            f"radial basis functions take at most {MOST_POINTS:,} points, not {len(X):,}. Use BoostedTrees."
        )
    unit = UnitBox.around(X)(X)
    first, group = np.unique((cdist(unit, unit) < _SAME).argmax(axis=1), return_inverse=True)
    return X[first], np.bincount(group, y.astype(float)) / np.bincount(group)


def _in_batches(function: Callable[[Array], Array], points: Array) -> Array:
    return np.concatenate([function(points[rows]) for rows in gen_batches(len(points), 512)])
