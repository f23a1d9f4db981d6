"""Choosing a surrogate by cross-validation."""

from collections.abc import Sequence
from math import comb
from typing import Self

from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from emdesign import surrogates
from emdesign.arrays import Array
from emdesign.surrogates.validation import validate

# A fold is fitted to four fifths of the points, which must outnumber a polynomial's terms.
_TERMS_PER_POINT = 0.7
# The cost of a fit grows as the cube of these: a polynomial's terms, and the points of an interpolant.
_MOST_TERMS, _MOST_INTERPOLATED = 500, 1_000
_FEWEST_LEARNT = 200  # points, for a network or trees


class BestSurrogate(RegressorMixin, BaseEstimator):
    """The candidate with the least cross-validated RMSE, fitted to all points.

    Args:
        candidates: Any scikit-learn regressors. By default, those of this package that suit the number of points.
        folds: Of the cross-validation.
        random_state: The seed that deals the points into folds.

    Attributes:
        best_: After fitting, the chosen surrogate.
        candidates_: After fitting, all that were tried.
        errors_: After fitting, the `Errors` of each of those.
    """

    def __init__(
        self, candidates: Sequence[BaseEstimator] | None = None, folds: int = 5, random_state: int = 0
    ) -> None:
        self.candidates, self.folds, self.random_state = candidates, folds, random_state

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.candidates_ = list(self.candidates or _candidates(*X.shape))
        self.errors_ = [validate(each, X, y, rounds=self.folds, seed=self.random_state) for each in self.candidates_]
        best = min(range(len(self.errors_)), key=lambda index: self.errors_[index].rmse)
        self.best_ = clone(self.candidates_[best]).fit(X, y)
        return self

    def predict(self, X: Array) -> Array:
        check_is_fitted(self)
        return self.best_.predict(validate_data(self, X, reset=False, dtype=float))


def _candidates(count: int, dimensions: int) -> list[BaseEstimator]:
    most_terms = min(_TERMS_PER_POINT * count, _MOST_TERMS)
    degrees = [degree for degree in (2, 3) if comb(dimensions + degree, degree) <= most_terms]
    found = [surrogates.Polynomial(degree) for degree in (1, *degrees)]
    if count <= _MOST_INTERPOLATED:
        found += [surrogates.Kriging(), surrogates.RadialBasis()]
    if count >= _FEWEST_LEARNT:
        found += [surrogates.NeuralNetwork(), surrogates.BoostedTrees()]
    return found
