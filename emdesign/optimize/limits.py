"""SciPy's ways of writing bounds and constraints, brought to one form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.optimize.problem import Variable

# An equality is met within this fraction of its right-hand side.
EQUALITY_TOLERANCE = 1e-5
# An equality to zero is never held more closely than that tolerance of its typical values over this.
WIDEST_RANGE = 30


@dataclass(frozen=True)
class Limit:
    """low ≤ values ≤ high, where the values are `matrix @ x` if there is a matrix, and else `function(x)`."""

    low: Any
    high: Any
    function: Callable[[Array], Any] | None = None
    matrix: Any = None

    @property
    def equals_zero(self) -> bool:
        return bool(np.any((np.asarray(self.low) == 0) & (np.asarray(self.high) == 0)))


@dataclass(frozen=True)
class Ranges:
    """The allowed range of each of v values, and the size against which it is judged."""

    low: Array
    high: Array
    size: Array

    @classmethod
    def of(cls, limits: list[Limit], magnitudes: list[Array]) -> "Ranges":
        """`magnitudes` holds how large each limit's values typically are."""

        def for_each_value(ends: list[Any]) -> Array:
            spread = [np.broadcast_to(end, len(values)) for end, values in zip(ends, magnitudes, strict=True)]
            return np.concatenate([[], *spread])

        try:
            low = for_each_value([each.low for each in limits])
            high = for_each_value([each.high for each in limits])
        except ValueError:
            raise InputError("a constraint has not as many lower and upper limits as values.") from None
        if not (low <= high).all():
            raise InputError("a constraint's lower limit is above its upper limit, or is NaN.")
        size = np.maximum(*(np.where(np.isfinite(end), np.abs(end), 0) for end in (low, high)))
        # A limit of zero has no size of its own: take 1, unless the values are smaller or far larger.
        typical = np.nan_to_num(np.concatenate([[], *magnitudes]), posinf=0)
        typical = np.clip(1, typical / WIDEST_RANGE, typical)
        return cls(low, high, np.where(size > 0, size, np.where(typical > 0, typical, 1)))

    def constraints(self, values: Array) -> Array:
        """values (n, v) → one column, met where ≤ 0, for each finite limit."""
        slack = EQUALITY_TOLERANCE * (self.low == self.high)
        below = (self.low - values) / self.size - slack
        above = (values - self.high) / self.size - slack
        return np.hstack([below[:, np.isfinite(self.low)], above[:, np.isfinite(self.high)]])

    def excess(self, values: Array) -> float:
        return float(np.max(np.maximum(self.low - values, values - self.high), initial=0))


def read_limits(constraints: Any, d: int) -> list[Limit]:
    """The nonlinear ones first."""
    if constraints is None:
        return []
    given = constraints if isinstance(constraints, list | tuple) else [constraints]
    return sorted((_limit(each, d) for each in given), key=lambda limit: limit.function is None)


def _limit(given: Any, d: int) -> Limit:
    if isinstance(given, NonlinearConstraint):
        return Limit(given.lb, given.ub, function=given.fun)
    if isinstance(given, LinearConstraint):
        if given.A.shape[1] != d:
            raise InputError(f"a LinearConstraint has {given.A.shape[1]} columns for {d} variables.")
        return Limit(given.lb, given.ub, matrix=given.A)
    if isinstance(given, dict) and callable(given.get("fun")) and str(given.get("type")).lower() in ("eq", "ineq"):
        high = 0 if given["type"].lower() == "eq" else np.inf
        return Limit(0, high, function=lambda x: given["fun"](x, *given.get("args", ())))
    raise InputError(
        f"{given!r} is not a constraint. Write NonlinearConstraint(function, low, high), "
        'LinearConstraint(matrix, low, high) or {"type": "ineq", "fun": function}.'
    )


def read_variables(bounds: Any, integrality: Any) -> tuple[Variable, ...]:
    try:
        pairs = np.array(np.column_stack([bounds.lb, bounds.ub]) if isinstance(bounds, Bounds) else bounds, float)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise InputError("bounds must be a pair (low, high) for each variable, such as [(0, 1), (-5, 5)].")
    if integrality is not None and np.size(integrality) not in (1, len(pairs)):
        raise InputError(f"integrality has {np.size(integrality)} entries for {len(pairs)} variables.")
    whole = np.broadcast_to(np.array(integrality, bool), len(pairs))
    for index, (low, high) in enumerate(pairs):
        if not (np.isfinite(low) and np.isfinite(high) and low <= high):
            raise InputError(f"bounds[{index}] is ({low:g}, {high:g}). Write two finite numbers, the lower first.")
        if whole[index] and np.ceil(low) > high:
            raise InputError(f"bounds[{index}] is ({low:g}, {high:g}), which holds no whole number.")
    pairs[whole] = np.column_stack([np.ceil(pairs[whole, 0]), np.floor(pairs[whole, 1])])
    return tuple(Variable(low, high, bool(flag)) for (low, high), flag in zip(pairs.tolist(), whole, strict=True))
