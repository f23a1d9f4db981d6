"""Newton's method on a B–H curve, for any finite-element formulation.

B rises with H, so the field minimises a convex energy (or co-energy). Steps that each go near to its minimum along the
Newton direction therefore converge from any start (Nocedal and Wright, *Numerical Optimization*, chapter 3).
"""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import SolveError

MOST_STEPS = 100  # it only ends an iteration that has stalled
_MOST_TRIALS = 60  # of a step's length: bisection has then used up double precision
_SLOPE_LEFT = 0.3  # the share of the energy's first slope that may remain at a step's end: Wolfe's c₂


class ConvexEnergy(Protocol):
    """A field that is improved in place. A `length` is measured along the last direction, whose full step is 1."""

    def find_direction(self) -> float | None:
        """Solve the tangent system. Return residual · step, which is positive, or None if the field has converged."""

    def slope(self, length: float) -> float:
        """The energy's first derivative by the length. At 0 it is −residual · step."""

    def curvature(self, length: float) -> float:
        """Its second derivative. It is only asked for at the length last given to `slope`."""

    def advance(self, length: float) -> None:
        """Move the field, by the length last given to `slope`."""


def minimise_energy(energy: ConvexEnergy) -> None:
    """Bring the field that `energy` holds to its minimum, or raise `SolveError`."""
    for _ in range(MOST_STEPS):
        decrement = energy.find_direction()
        if decrement is None:
            return
        energy.advance(_line_search(energy, decrement))
    raise SolveError(f"Newton's method found no field along the core's B–H curve in {MOST_STEPS} steps.")


def interpolated_start(loads: Sequence[Array], fields: Sequence[Array], load: Array) -> Array:
    """A first field for a `load`, from the `fields` of earlier `loads` that are multiples of it. One of them is zero.

    It is never extrapolated: past the knee of a B–H curve, too much flux is a worse start than too little.
    """
    multiples = np.array([each @ load for each in loads]) / (load @ load or 1.0)
    below = int(np.where(multiples <= 1, multiples, -np.inf).argmax())
    above = int(np.where(multiples > 1, multiples, np.inf).argmin())
    if multiples[above] <= 1:
        return fields[below]
    share = (1 - multiples[below]) / (multiples[above] - multiples[below])
    return (1 - share) * fields[below] + share * fields[above]


def _line_search(energy: ConvexEnergy, decrement: float) -> float:
    """The length at which the slope is near zero: by Newton's method again, and by bisection where that overshoots."""
    too_short, too_long = 0.0, math.inf
    length = 1.0
    slope = energy.slope(length)
    for _ in range(_MOST_TRIALS):
        if abs(slope) < _SLOPE_LEFT * decrement:
            break
        if slope < 0:
            too_short = length
        else:
            too_long = length
        length -= slope / energy.curvature(length)
        if not too_short < length < too_long:
            length = (too_short + too_long) / 2
        slope = energy.slope(length)
    return length
