"""Judging a surrogate on points that it was not fitted to."""

from collections.abc import Iterator

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import KFold, ShuffleSplit

from emdesign.arrays import Array
from emdesign.errors import InputError, unknown
from emdesign.surrogates.measures import Errors, errors

SCHEMES = ("k-fold", "hold-out", "bootstrap")


def validate(
    surrogate: BaseEstimator, X: Array, y: Array, scheme: str = "k-fold", rounds: int = 5, seed: int = 0
) -> Errors:
    """Judge a surrogate on points that it was not fitted to.

    Args:
        surrogate: Any scikit-learn regressor. Copies of it are fitted.
        X: The points, as (n, variables).
        y: Their values, as (n,).
        scheme: "k-fold" leaves out each point once, "hold-out" a random fifth, and "bootstrap" what a draw with
            replacement misses.
        rounds: How many fits are made.
        seed: Fixes which points are left out.

    Returns:
        The errors of all rounds' predictions together. Fold by fold, r² would be 1 for any fold of two points.
    """
    X, y = np.asarray(X), np.asarray(y)
    if len(y) < 2:
        raise InputError("validation needs two points or more, not 1 sample or none")
    true, predicted = [], []
    for train, test in _splits(len(y), scheme, rounds, seed):
        true.append(y[test])
        predicted.append(clone(surrogate).fit(X[train], y[train]).predict(X[test]))
    return errors(np.concatenate(true), np.concatenate(predicted))


def _splits(count: int, scheme: str, rounds: int, seed: int) -> Iterator[tuple[Array, Array]]:
    rows = np.arange(count)
    if scheme == "k-fold":
        yield from KFold(min(rounds, count), shuffle=True, random_state=seed).split(rows)
    elif scheme == "hold-out":
        yield from ShuffleSplit(rounds, test_size=0.2, random_state=seed).split(rows)
    elif scheme == "bootstrap":
        rng = np.random.default_rng(seed)
        while rounds > 0:
            drawn = rng.choice(rows, count)
            if len(missed := np.setdiff1d(rows, drawn)):
                rounds -= 1
                yield drawn, missed
    else:
        raise unknown("scheme", scheme, SCHEMES)
