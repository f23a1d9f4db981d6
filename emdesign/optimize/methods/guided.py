"""SLSQP on the gradients of a smooth guide, for a truth that is cheap but has none, such as boosted trees.

This is the method of Chen, Huang and Zheng (PLoS One, 2025), with several starts and discrete variables added.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.free import FreeVariables
from emdesign.optimize.methods.direct import descend, holding
from emdesign.optimize.methods.procedure import Procedure
from emdesign.optimize.methods.scaled import Scaled, merit
from emdesign.optimize.methods.search import DeadEndError, Response, UnitProblem
from emdesign.optimize.problem import Method, Problem, Variable

_STARTS, _DRAWS = 8, 2_000  # SLSQP starts from the best of so many random designs.
# How often the guide is shifted to the truth, until the truth too meets the constraints.
_SHIFTS = 5


def guided(problem: Problem, guide: Callable[[Array], Array]) -> Method:
    """The method for this problem. `guide` maps designs (n, d) to outputs (n, m), smoothly and at no cost."""
    free = FreeVariables(problem)
    return partial(Procedure, partial(_steps, guide=lambda designs: guide(free.expand(designs))))


def _steps(search: UnitProblem, guide: Callable[[Array], Array]) -> str:
    variables = search.problem.variables
    relaxed = search.on(replace(search.problem, variables=tuple(map(_relaxed, variables))))

    def shifted(shift: Array | float) -> Response:
        return lambda points: guide(relaxed.designs(points)) + shift

    points = search.points(search.designs(search.rng.random((_DRAWS, search.dimensions))))
    points = points[np.isfinite(search.criteria(points, shifted(0)(points))[:, 0])]
    if len(points) < 2:
        raise DeadEndError("the objective has no value at any design")
    scaled = Scaled(relaxed, shifted(0), points)
    starts = points[np.argsort(merit(scaled(points), weight=1))[:_STARTS]]
    categorical = [each.categorical for each in variables]
    discrete = [each.discrete for each in variables]
    for point in starts:
        response = shifted(0)
        for _ in range(_SHIFTS):
            point = descend(relaxed, response, point, holding(point, categorical))
            if any(discrete):
                point = search.points(search.designs(point))[0]
                point = point if all(discrete) else descend(relaxed, response, point, holding(point, discrete))
            true = search.solve(search.last, point[None])
            if not (search.criteria(point[None], true)[0, 1:] > 0).any():
                break
            response = shifted(true - shifted(0)(point[None]))
    return f"SLSQP has ended from each of {len(starts)} starts"


def _relaxed(variable: Variable) -> Variable:
    return variable if variable.categorical else Variable(variable.low, variable.high)
