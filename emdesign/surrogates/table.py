"""What a table of past results can predict, how well, and where (after Chen, Huang and Zheng 2025)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from emdesign import surrogates
from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.surrogates.measures import Errors, errors
from emdesign.surrogates.unit_box import UnitBox

# Up to this many rows, kriging competes too, and every row is left out once. Above it, a tenth is held out.
_SMALL = 500
# A positive column that spans more than this ratio is fitted by its logarithm.
_WIDE = 1_000
# About so many rows tell how far rows lie apart.
_SAMPLED_ROWS = 300


@dataclass(frozen=True)
class ColumnFit:
    """The surrogates of one output: the best of all `predicts`, and the best smooth one `guides` a search."""

    fitted: dict[str, Any]
    # Of every candidate, on rows that it was not fitted to.
    errors: dict[str, Errors]
    predicts: str
    guides: str

    @classmethod
    def of(cls, X: Array, y: Array, seed: int = 0) -> Self:
        from emdesign.surrogates.validation import validate

        if len(y) < (fewest := max(5, X.shape[1] + 2)):
            raise InputError(f"{len(y)} rows are too few for {X.shape[1]} inputs. At least {fewest} are needed.")
        candidates = _candidates(y, seed)
        if len(y) <= _SMALL:
            found = {name: validate(each, X, y, seed=seed) for name, each in candidates.items()}
        else:
            test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 10])
            for each in candidates.values():
                each.fit(X[train], y[train])
            found = {name: errors(y[test], each.predict(X[test])) for name, each in candidates.items()}
        order = sorted(found, key=lambda name: found[name].rmse)
        predicts, guides = order[0], next(name for name in order if name != "boosted trees")
        fitted = {name: candidates[name] for name in (predicts, guides)}
        if len(y) <= _SMALL:  # A large table's are fitted already.
            for each in fitted.values():
                each.fit(X, y)
        return cls(fitted, found, predicts, guides)

    def predict(self, X: Array) -> Array:
        return self.fitted[self.predicts].predict(X)

    def guide(self, X: Array) -> Array:
        return self.fitted[self.guides].predict(X)


def _candidates(y: Array, seed: int) -> dict[str, Any]:
    from sklearn.compose import TransformedTargetRegressor

    found = {
        "boosted trees": surrogates.BoostedTrees(trees=100 if len(y) <= _SMALL else 500, random_state=seed),
        "neural network": surrogates.NeuralNetwork(random_state=seed),
    }
    if len(y) <= _SMALL:
        found["kriging"] = surrogates.Kriging()
    if 0 < _WIDE * y.min() < y.max():
        return {
            name: TransformedTargetRegressor(each, func=np.log, inverse_func=np.exp) for name, each in found.items()
        }
    return found


class Coverage:
    """Where the rows (n, d) of a table lie."""

    def __init__(self, X: Array) -> None:
        self._box = UnitBox.around(X)
        self._rows = np.unique(self._box(X), axis=0)

    def remoteness(self, x: Array) -> float:
        """The distance to the nearest row, over the distance within which 99 % of the rows have a neighbour.

        Well above 1, the point lies in a gap of the data, even if each input is within its range.
        """
        return float(cdist(self._box(x[None]), self._rows).min() / self._spacing)

    @cached_property
    def _spacing(self) -> float:
        some = self._rows[:: max(1, len(self._rows) // _SAMPLED_ROWS)]
        # The nearest row of all is the row itself.
        nearest = KDTree(self._rows).query(some, k=[2])[0]
        return float(np.quantile(nearest, 0.99, method="lower"))
