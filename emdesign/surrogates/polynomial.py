"""Response surfaces: polynomials by weighted, regularised least squares (Hadžiefendić 2022, equation 3.64)."""

from itertools import combinations_with_replacement
from math import comb
from typing import Any, Self

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.polynomial.polynomial import polyvander
from scipy.linalg import lstsq
from scipy.special import factorial
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from emdesign.arrays import Array
from emdesign.errors import InputError, unknown
from emdesign.surrogates.unit_box import UnitBox

BASES = ("chebyshev", "bernstein", "monomial")
MOST_TERMS = 5_000


class Polynomial(RegressorMixin, BaseEstimator):
    """A response surface: the polynomial that minimises Σ weight·residual² + alpha·|c − c₀|².

    c holds its coefficients, and c₀ those of the constant through the mean. It may have up to 5,000 terms.

    Args:
        degree: The highest total degree of a term.
        basis: "chebyshev", "bernstein" or "monomial", which span the same polynomials. "monomial" takes the variables
            as they are, so that `coef_` and `powers_` read as a formula. The other two stay well conditioned at high
            degree.
        alpha: The weight of the penalty on the coefficients.

    Attributes:
        coef_: After fitting, each term's coefficient.
        powers_: After fitting, the power of each variable in each term, as (terms, variables).
    """

    def __init__(self, degree: int = 2, basis: str = "chebyshev", alpha: float = 0.0) -> None:
        self.degree, self.basis, self.alpha = degree, basis, alpha

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        """Fit the values y (n,) at the points X (n, variables), with weights (n,), and return the estimator."""
        if self.basis not in BASES:
            raise unknown("basis", self.basis, BASES)
        if self.degree < 0 or self.alpha < 0:
            raise InputError("degree and alpha cannot be negative")
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        weight = _weights(sample_weight, len(X))
        self.box_ = UnitBox.around(X[weight > 0])
        self.powers_ = _powers(X.shape[1], self.degree)

        mean, count = np.average(y, weights=weight), len(self.powers_)
        matrix = np.sqrt(weight)[:, None] * self._terms(X)
        right = np.sqrt(weight) * (y - mean)
        if self.alpha:
            matrix = np.vstack([matrix, np.sqrt(self.alpha) * np.eye(count)])
            right = np.append(right, np.zeros(count))
        norms = np.linalg.norm(matrix, axis=0)
        norms[norms == 0] = 1
        one = np.ones(count) if self.basis == "bernstein" else np.eye(1, count)[0]
        self.coef_ = mean * one + lstsq(matrix / norms, right, cond=1e-13)[0] / norms
        return self

    def predict(self, X: Array) -> Array:
        check_is_fitted(self)
        return self._terms(validate_data(self, X, reset=False, dtype=float)) @ self.coef_

    def _terms(self, X: Array) -> Array:
        if self.basis == "monomial":
            return _products(polyvander(X, self.degree), self.powers_)
        if self.basis == "chebyshev":
            return _products(chebvander(2 * self.box_(X) - 1, self.degree), self.powers_)
        # Barycentric coordinates of the smallest simplex that holds the box.
        corners = self.box_(X) / X.shape[1]
        corners = np.column_stack([corners, 1 - corners.sum(axis=1)])
        powers = np.column_stack([self.powers_, self.degree - self.powers_.sum(axis=1)])
        multinomials = factorial(self.degree) / factorial(powers).prod(axis=1)
        return multinomials * _products(polyvander(corners, self.degree), powers)


def _weights(sample_weight: Any, count: int) -> Array:
    """One for each sample, from a list, a single number or None."""
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(count, 1.0 if sample_weight is None else sample_weight)
    weight = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weight.shape != (count,):
        raise InputError(f"sample_weight has the shape {weight.shape}. Give one weight for each of {count} samples.")
    if weight.min() < 0 or not weight.any():
        raise InputError("sample_weight cannot be negative, and needs at least one weight above zero.")
    return weight


def _powers(dimensions: int, degree: int) -> Array:
    """The power of each variable in each term (terms, d), by rising total degree."""
    if (terms := comb(dimensions + degree, degree)) > MOST_TERMS:
        raise InputError(f"degree {degree} in {dimensions} variables has {terms:,} terms. The limit is {MOST_TERMS:,}.")
    factors = combinations_with_replacement(range(dimensions + 1), degree)
    return np.array([np.bincount(np.array(term, int), minlength=dimensions + 1)[1:] for term in factors])


def _products(single: Array, powers: Array) -> Array:
    """single (n, d, degree + 1), powers (terms, d) → (n, terms)"""
    terms = np.ones((len(single), len(powers)))
    for axis, power in enumerate(powers.T):
        terms *= single[:, axis, power]
    return terms
