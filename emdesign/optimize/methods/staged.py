"""Methods in stages: find the optimum of something cheap, then correct it on the truth.

The procedures SBO-DFLF, SBO-SPLF and SGO-SPLF are those of Hadžiefendić (2022), sections 3.2 and 3.3.2. Their cheap
model is the last level but one.
"""

from collections.abc import Callable

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.methods.direct import descend, polish, working
from emdesign.optimize.methods.mapping import SpaceMapping
from emdesign.optimize.methods.scaled import Scaled, merit
from emdesign.optimize.methods.search import Response, UnitProblem
from emdesign.optimize.methods.sequential import Fit, co_kriged
from emdesign.sampling import plan
from emdesign.surrogates.measures import correlation

# The least r² at which the thesis trusts a cheap model.
GATE = 0.75
# In the unit box: the first step of the closing local search, and the reach of a local fit.
_NEAR, _VICINITY = 0.03, 0.2
# The global optimum of something cheap is sought from so many starts, this far apart in the unit box.
_STARTS, _APART = 4, 0.3


def sbo_dflf(search: UnitProblem) -> None:
    """Kriging of a sample, its global optimum, and a local search from there."""
    points, _ = search.sample(search.last, max(2, min(10 * search.dimensions + 1, search.budget // 2)))
    _finish(search, _surrogate_optimum(search, Fit(search, [search.last]).response(), points))


def _gated(steps: Callable[[UnitProblem], None]) -> Callable[[UnitProblem], str | None]:
    """Falls back on SBO-DFLF unless every output of the cheap model follows the truth on a sample."""

    def gated(search: UnitProblem) -> str | None:
        points, true = search.sample(search.last, max(3, min(5 + 2 * search.dimensions, search.budget // 3)), working=3)
        cheap = search.solve(search.last - 1, points)
        both = np.isfinite(cheap).all(axis=1)
        pairs = [(a, b) for a, b in zip(true[both].T, cheap[both].T, strict=True) if both.sum() > 2 and np.ptp(a)]
        # A model that falls where the truth rises has a high r² too, but the wrong optimum.
        r2 = min((max(np.nan_to_num(correlation(*pair)), 0) ** 2 for pair in pairs), default=0)
        if r2 >= GATE:
            steps(search)
            return None
        sbo_dflf(search)
        return f"the cheap model has r² = {r2:.2f}, below {GATE}, so sbo-dflf was run instead"

    return gated


@_gated
def sbo_splf(search: UnitProblem) -> None:
    """The cheap model's global optimum, and a local search from there."""
    _finish(search, _cheap_optimum(search))


@_gated
def sgo_splf(search: UnitProblem) -> None:
    """The cheap model's global optimum, space mapping on kriging of it there, and a local search as a check."""
    start = _cheap_optimum(search)
    low, high = np.clip([start - _VICINITY, start + _VICINITY], 0, 1)
    unit = plan("maximin", 10 * search.dimensions, search.dimensions, search.seed)
    search.solve(search.last - 1, low + (high - low) * unit)
    cheap = Fit(search, [search.last - 1]).response()
    _finish(search, SpaceMapping(search, cheap, inputs=True, outputs=False).run(start, _VICINITY))


def trasm(search: UnitProblem) -> None:
    _map(search, inputs=True, outputs=False)


def manifold_mapping(search: UnitProblem) -> None:
    _map(search, inputs=False, outputs=True)


def response_parameter_mapping(search: UnitProblem) -> None:
    _map(search, inputs=True, outputs=True)


def trasm_co_kriging(search: UnitProblem) -> None:
    cheap = co_kriged(search, 5 * search.dimensions + 5).response()
    start = _surrogate_optimum(search, cheap, search.sample(search.last, 1)[0])
    SpaceMapping(search, cheap, inputs=True, outputs=False).run(start)


def _map(search: UnitProblem, *, inputs: bool, outputs: bool) -> None:
    SpaceMapping(search, search.model(search.last - 1), inputs=inputs, outputs=outputs).run(_cheap_optimum(search))


def _finish(search: UnitProblem, start: Array) -> None:
    polish(search, working(search, search.last, start), _NEAR)


def _cheap_optimum(search: UnitProblem) -> Array:
    return _optimum(search, search.model(search.last - 1), search.sample(search.last - 1, 15 * search.dimensions)[0])


def _surrogate_optimum(search: UnitProblem, surrogate: Response, solved: Array) -> Array:
    return _optimum(search, surrogate, np.vstack([solved, search.rng.random((1_000, search.dimensions))]))


def _optimum(search: UnitProblem, response: Response, candidates: Array) -> Array:
    """The best end of SLSQP from a few good candidates that lie apart. The first candidate must not fail."""
    scaled, ends = Scaled(search, response, candidates), list[Array]()
    candidates = candidates[np.isfinite(response(candidates)).all(axis=1)]
    candidates = candidates[np.argsort(merit(scaled(candidates), weight=1))]
    while len(candidates) and len(ends) < _STARTS:
        ends.append(descend(search, response, candidates[0]))
        candidates = candidates[np.abs(candidates - candidates[0]).max(axis=1) > _APART]
    return ends[merit(scaled(np.array(ends)), weight=100).argmin()]
