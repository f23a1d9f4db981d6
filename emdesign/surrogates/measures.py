"""How far predictions lie from the truth (Hadžiefendić 2022, equations 3.21 to 3.31)."""

from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array


@dataclass(frozen=True)
class Errors:
    """How far predictions lie from the true values. A measure that constant values leave undefined is NaN.

    Attributes:
        rmse: The root mean square error.
        maximum: The largest error.
        nege: The mean square error over the range of the true values. It has their unit, so it suits only comparisons.
        nrege: The root mean square error over that range.
        r2: The squared correlation. It judges shape alone: a model that is twice too large scores 1.
    """

    rmse: float
    maximum: float
    nege: float
    nrege: float
    r2: float


def errors(true: Array, predicted: Array) -> Errors:
    """Compare predictions with the truth.

    Args:
        true: (n,).
        predicted: (n,), in the same unit.

    Returns:
        The measures of their difference.
    """
    true, predicted = np.asarray(true, float), np.asarray(predicted, float)
    miss = np.abs(predicted - true)
    square, span = float(np.mean(miss**2)), float(np.ptp(true)) or np.nan
    return Errors(square**0.5, float(miss.max()), square / span, square**0.5 / span, correlation(true, predicted) ** 2)


def correlation(first: Array, second: Array) -> float:
    """Pearson's r, or NaN if either is constant."""
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) > 0 and np.ptp(second) > 0 else np.nan
