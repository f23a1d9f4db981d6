"""Space mapping: a cheap model c, bent to agree with the truth f, guides steps within a trust region.

At the current point xₖ the surrogate is s(x) = f(xₖ) + S·[c(zₖ + B·(x − xₖ)) − c(zₖ)], where zₖ is the point at which
the cheap model responds as the truth does at xₖ (Hadžiefendić 2022, section 3.3.2). Aggressive space mapping learns
z and B, manifold mapping learns S, and response-parameter mapping learns all three. Each step costs one true solve.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth, pinv
from scipy.optimize import least_squares

from emdesign.arrays import Array
from emdesign.optimize.methods.direct import descend, working
from emdesign.optimize.methods.scaled import DIFFERENCE_STEP, MARGIN, Scaled, merit, stencil
from emdesign.optimize.methods.search import Response, UnitProblem

# The thesis's η₁ and η₂: the share of the predicted gain at which a step is taken, and at which the region grows.
_ACCEPT, _WIDEN = 1e-5, 0.1
_SMALLEST_STEP = 1e-4
# √α of equation 3.134, which picks the nearest z where several respond alike.
_NEARNESS = 0.02
# Directions that past steps span less well than this are not learnt.
_SPANNED = 1e-2
_REACH = -0.5, 1.5  # of z, which may lie half the box's width outside it


@dataclass(frozen=True)
class _Visit:
    point: Array  # x
    true: Array  # f(x)
    mapped: Array  # z
    cheap: Array  # c(z)


def broyden(matrix: Array, step: Array, change: Array) -> Array:
    """The least change to the matrix after which it maps `step` to `change`."""
    return matrix + np.outer(change - matrix @ step, step) / (step @ step)


def secant_map(before: Array, after: Array) -> Array:
    """The matrix that takes the columns of `before` to those of `after`, and leaves alone what they do not span."""
    lengths = np.maximum(np.linalg.norm(before, axis=0), 1e-12)
    before, after, identity = before / lengths, after / lengths, np.eye(len(before))
    rest_before, rest_after = (identity - (basis := orth(each, _SPANNED)) @ basis.T for each in (before, after))
    return after @ pinv(before, rtol=_SPANNED) + rest_after @ rest_before


class SpaceMapping:
    """Maps the `inputs` of the cheap model, its `outputs`, or both."""

    def __init__(self, search: UnitProblem, cheap: Response, *, inputs: bool, outputs: bool) -> None:
        self.search, self.cheap, self.inputs, self.outputs = search, _continued(cheap), inputs, outputs

    def run(self, start: Array, radius: float = 0.25) -> Array:
        """The best point found."""
        search, truth = self.search, self.search.model(self.search.last)
        start = working(search, search.last, start)
        around = np.vstack([start, stencil(start, 0.1)])
        responses = self.cheap(around)
        if not np.isfinite(responses[0]).all():
            return start
        # Outputs are compared in units of their change across the box.
        self._units = 10 * np.nanmax(np.abs(responses - responses[0]), axis=0)
        self._units = np.where(self._units > 0, self._units, np.inf)
        scaled = Scaled(search, self.cheap, around)

        here = self._visit(start, truth(start[None])[0], start)
        visits = [here]
        slope = np.eye(search.dimensions)  # B
        turn = np.eye(search.problem.outputs)  # S
        for _ in range(2 * search.budget):
            surrogate = self._surrogate(here, slope, turn)
            region = np.clip(here.point[:, None] + [-radius, radius], 0, 1)
            trial = descend(search, surrogate, here.point, region)
            now = scaled.of(here.point[None], here.true[None])[0]
            length = np.abs(trial - here.point).max()
            if length < (_SMALLEST_STEP if (now[1:] <= MARGIN).all() else 1e-3 * _SMALLEST_STEP):
                break
            true = truth(trial[None])
            predicted = merit(now) - merit(scaled.of(trial[None], surrogate(trial[None])))[0]
            actual = merit(now) - merit(scaled.of(trial[None], true))[0]
            accepted = actual > _ACCEPT * max(predicted, 0)
            if not accepted:
                radius = length / 4
            elif actual >= _WIDEN * predicted:
                radius = max(radius, 2 * length)
            if np.isfinite(true).all():
                # A step that is not taken still tells how the models differ.
                step = trial - here.point
                there = self._visit(trial, true[0], here.mapped + slope @ step)
                slope = broyden(slope, step, there.mapped - here.mapped)
                visits.append(there)
                here = there if accepted else here
                turn = self._turn(here, visits) if self.outputs else turn
        return here.point

    def _visit(self, point: Array, true: Array, guess: Array) -> _Visit:
        """Parameter extraction: z = argmin |c(z) − f(x)|² + α·|z − x|²."""

        def misses(z: Array) -> Array:
            outputs = np.nan_to_num((self.cheap(z) - true) / self._units, nan=10)
            return np.hstack([outputs, _NEARNESS * (z - point)])

        def jacobian(z: Array) -> Array:
            values = misses(np.vstack([z, z + DIFFERENCE_STEP * np.eye(len(z))]))
            return (values[1:] - values[0]).T / DIFFERENCE_STEP

        mapped = point
        if self.inputs:
            guess = np.clip(guess, *_REACH)
            found = least_squares(lambda z: misses(z[None])[0], guess, jacobian, _REACH, xtol=1e-6, max_nfev=20)
            mapped = found.x
        return _Visit(point, true, mapped, self.cheap(mapped[None])[0])

    def _turn(self, here: _Visit, visits: list[_Visit]) -> Array:
        """S of equation 3.159h, from the differences to the last d other points."""
        others = [visit for visit in visits if visit is not here][-self.search.dimensions :]
        cheap = np.nan_to_num([(visit.cheap - here.cheap) / self._units for visit in others])
        true = np.array([(visit.true - here.true) / self._units for visit in others])
        units = np.where(np.isfinite(self._units), self._units, 1)
        return secant_map(cheap.T, true.T) * units[:, None] / units

    def _surrogate(self, here: _Visit, slope: Array, turn: Array) -> Response:
        def surrogate(points: Array) -> Array:
            change = self.cheap(here.mapped + (points - here.point) @ slope.T) - here.cheap
            return here.true + np.where((points == here.point).all(axis=1, keepdims=True), 0, change) @ turn.T

        return surrogate


def _continued(model: Response) -> Response:
    """The model, continued beyond the box by point reflection: where the optimum is on a bound, z lies outside."""

    def continued(points: Array) -> Array:
        inside = np.clip(points, 0, 1)
        if (inside == points).all():
            return model(points)
        on_wall, mirrored = np.split(model(np.vstack([inside, np.clip(2 * inside - points, 0, 1)])), 2)
        return 2 * on_wall - mirrored

    return continued
