"""Tuning the variables that need no solve, such as a filter's capacitors, around one solved design."""

from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.contenders import Contenders
from emdesign.optimize.auto.forecast import Forecast
from emdesign.optimize.auto.linearisation import Aim
from emdesign.optimize.auto.predictors import KnownOutputs
from emdesign.optimize.auto.proposals import cautious_optima
from emdesign.optimize.auto.space import SearchSpace
from emdesign.optimize.free import FreeVariables
from emdesign.optimize.problem import Variable


def retune(forecast: Forecast, design: Array, outputs: Array, rng: np.random.Generator) -> Array:
    """The best design (1, d) that shares this one's solve, or the least infeasible."""
    problem = forecast.space.problem
    variables = tuple(Variable(x, x) if v.solved else v for v, x in zip(problem.variables, design, strict=True))
    free = FreeVariables(replace(problem, variables=variables))
    space = SearchSpace(free.problem)
    start = space.unit(design[None, free.mask])
    own = np.linalg.norm(forecast.solved - forecast.space.unit(design), axis=1).argmin()
    exact = replace(
        forecast,
        space=space,
        predictor=KnownOutputs(outputs),
        solved=start,
        worked=start,
        failed=start[:0],
        refinements=None if forecast.refinements is None else forecast.refinements[[own]],
    )
    found = Contenders(space, rng).search(exact, Aim(), start).points[:1]
    return free.expand(space.designs(cautious_optima(exact, found if len(found) else start)))
