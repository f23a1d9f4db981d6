"""Gradient-boosted trees, for large tables and responses with steps."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.utils.validation import check_is_fitted, validate_data

from emdesign.arrays import Array
from emdesign.errors import InputError, unknown
from emdesign.surrogates.unit_box import UnitBox

LIBRARIES = ("scikit-learn", "xgboost")


class BoostedTrees(RegressorMixin, BaseEstimator):
    """Gradient-boosted trees, for large tables and for responses with steps.

    It scales its own data, since both libraries work in single precision and ignore gains below a fixed size.

    Args:
        trees: How many.
        depth: The greatest depth of each.
        rate: The learning rate.
        library: "scikit-learn", or "xgboost", which needs the extra `trees`.
        random_state: The seed.
    """

    def __init__(
        self,
        trees: int = 300,
        depth: int = 4,
        rate: float = 0.15,
        library: str = "scikit-learn",
        random_state: int | None = 0,
    ) -> None:
        self.trees, self.depth, self.rate, self.library, self.random_state = trees, depth, rate, library, random_state

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.box_, self.mean_, self.spread_ = UnitBox.around(X), y.mean(), y.std()
        self.booster_ = self._booster(leaf=int(np.clip(len(X) // 50, 1, 20)))
        self.booster_.fit(self.box_(X), (y - self.mean_) / (self.spread_ or 1))
        return self

    def predict(self, X: Array) -> Array:
        check_is_fitted(self)
        points = self.box_(validate_data(self, X, reset=False, dtype=float))
        return self.mean_ + self.spread_ * self.booster_.predict(points).astype(float)

    def _booster(self, leaf: int) -> Any:
        shared: dict[str, Any] = {
            "max_depth": self.depth,
            "learning_rate": self.rate,
            "random_state": self.random_state,
        }
        if self.library not in LIBRARIES:
            raise unknown("library", self.library, LIBRARIES)
        if self.library == "scikit-learn":
            return HistGradientBoostingRegressor(
                max_iter=self.trees, min_samples_leaf=leaf, early_stopping=False, **shared
            )
        try:
            from xgboost import XGBRegressor
        except ImportError:
            raise InputError('XGBoost is not installed. Run pip install "emdesign[trees]".') from None
        return XGBRegressor(n_estimators=self.trees, min_child_weight=leaf, **shared)
