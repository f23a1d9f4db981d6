"""One axis of a tensor grid: B-spline finite elements, graded towards a core's faces."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from emdesign.arrays import Array
from emdesign.numerics import gauss_panels

DEGREE = 3  # the lowest whose field has a continuous slope


def graded(length: float, first: float, growth: float) -> Array:
    """Distances from 0 to `length`, in cells that start near `first` and grow by at most the factor `growth`."""
    stretch = math.log1p(length / first * (growth - 1))
    cells = math.ceil(stretch / math.log(growth))
    exponents = np.linspace(0, stretch, cells + 1)
    return length * np.expm1(exponents) / math.expm1(stretch)


def gauss_points(breaks: Array) -> tuple[Array, Array]:
    """Points and weights on the cells between `breaks`, exact for the product of two splines."""
    points, weights = gauss_panels(breaks, DEGREE + 1)
    return points.ravel(), weights.ravel()


@dataclass(frozen=True)
class SplineAxis:
    """Cubic splines on `breaks`. A break that is given three times allows a kink, and one spline is 1 there."""

    breaks: Array

    @classmethod
    def joined(cls, *parts: Array) -> "SplineAxis":
        """One axis with a kink wherever two `parts`' breaks meet. The last spline of each is the first of the next."""
        breaks = parts[0]
        for part in parts[1:]:
            repeated = np.full(DEGREE - 1, breaks[-1])
            breaks = np.concatenate([breaks, repeated, part[1:]])
        return cls(breaks)

    @cached_property
    def knots(self) -> Array:
        """The last is repeated once more than the splines need, for `integrals`."""
        start = [self.breaks[0]] * DEGREE
        end = [self.breaks[-1]] * (DEGREE + 1)
        return np.concatenate([start, self.breaks, end])

    @property
    def size(self) -> int:
        return len(self.breaks) + DEGREE - 1

    @property
    def nodes(self) -> Array:
        """(size,): Greville's points, the means of each spline's inner knots, at which interpolation is stable."""
        return sliding_window_view(self.knots[1:-2], DEGREE).mean(axis=1)

    def _splines(self, x: Array, degree: int) -> Array:
        """The recurrence of Cox and de Boor (de Boor, *A Practical Guide to Splines*, ch. 9)."""
        knots = self.knots
        just_inside = np.nextafter(knots[-1], -np.inf)
        x = np.clip(x, knots[0], just_inside)[:, None]
        in_cell = (knots[:-1] <= x) & (x < knots[1:])
        splines = in_cell.astype(float)
        for step in range(1, degree + 1):
            rising = (x - knots[:-step]) * self._inverse_spans(step) * splines
            falling = splines - rising
            splines = rising[:, :-1] + falling[:, 1:]
        return splines

    def _inverse_spans(self, step: int) -> Array:
        spans = self.knots[step:] - self.knots[:-step]
        return 1 / np.where(spans > 0, spans, np.inf)

    def values(self, x: Array) -> Array:
        """(n, size): of every spline at `x` (n,)."""
        return self._splines(x, DEGREE)[:, :-1]

    def slopes(self, x: Array) -> Array:
        """(n, size): their derivatives."""
        lower = self._splines(x, DEGREE - 1) * self._inverse_spans(DEGREE)
        return -DEGREE * np.diff(lower)[:, :-1]

    def integrals(self, x: Array) -> Array:
        """(n, size): their integrals from the start of the axis. Each is a sum of the later splines of next degree."""
        supports = self.knots[DEGREE + 1 : -1] - self.knots[: self.size]
        backwards = self._splines(x, DEGREE + 1)[:, ::-1]
        later = np.cumsum(backwards, axis=1)[:, ::-1]
        return supports / (DEGREE + 1) * later

    def matrices(self, rate: float = 0.0) -> tuple[Array, Array, Array]:
        """∫u′v′, ∫uv and ∫uv·exp(`rate`·x)."""
        x, weights = gauss_points(np.unique(self.breaks))
        values = self.values(x)
        slopes = self.slopes(x)
        stiffness = slopes.T * weights @ slopes
        mass = values.T * weights @ values
        weighted = values.T * (weights * np.exp(rate * x)) @ values
        return stiffness, mass, weighted
