"""A smooth neural network that scales its own data."""

import warnings
from typing import Self

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.utils.validation import check_is_fitted, validate_data

from emdesign.arrays import Array
from emdesign.surrogates.unit_box import UnitBox

# Up to this many points, quasi-Newton steps on all of them fit better than stochastic ones in the same time.
_FULL_BATCH = 1_500
_BATCH = 128
# Inputs span ±_REACH, about the range over which tanh bends.
_REACH = 2


class NeuralNetwork(RegressorMixin, BaseEstimator):
    """scikit-learn's perceptron with tanh units, which make it smooth. It scales its own data.

    Args:
        layers: The units in each hidden layer. By default there are two, sized for the data.
        alpha: The weight decay.
        steps: Bounds the training: iterations of L-BFGS up to 1,500 points, and sixty times as many batches above.
        random_state: The seed.
    """

    def __init__(
        self, layers: tuple[int, ...] | None = None, alpha: float = 1e-3, steps: int = 300, random_state: int | None = 0
    ) -> None:
        self.layers, self.alpha, self.steps, self.random_state = layers, alpha, steps, random_state

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.box_, self.mean_, self.spread_ = UnitBox.around(X), y.mean(), y.std()
        inputs, targets = self._inputs(X), (y - self.mean_) / (self.spread_ or 1)
        small = len(X) <= _FULL_BATCH
        layers = self.layers or ((24, 24) if small else (max(64, 6 * X.shape[1]), 32))
        network = MLPRegressor(hidden_layer_sizes=layers, activation="tanh", alpha=self.alpha, tol=0)
        network.set_params(random_state=self.random_state)
        with warnings.catch_warnings():
            # Training ends at its step limit by design.
            warnings.simplefilter("ignore", ConvergenceWarning)
            if small:
                network.set_params(solver="lbfgs", max_iter=self.steps).fit(inputs, targets)
            else:
                epochs = max(1, 20 * self.steps * _BATCH // len(X))
                network.set_params(batch_size=_BATCH, max_iter=epochs, n_iter_no_change=3 * epochs, warm_start=True)
                for rate in (1e-2, 3e-3, 3e-4):
                    network.set_params(learning_rate_init=rate).fit(inputs.astype("f4"), targets.astype("f4"))
        self.network_ = network
        return self

    def predict(self, X: Array) -> Array:
        check_is_fitted(self)
        inputs = self._inputs(validate_data(self, X, reset=False, dtype=float))
        return self.mean_ + self.spread_ * self.network_.predict(inputs)

    def _inputs(self, X: Array) -> Array:
        return _REACH * (2 * self.box_(X) - 1)
