"""The direct methods that SciPy lacks, from the libraries of the extra "methods"."""

from contextlib import suppress
from functools import partial
from importlib import import_module
from types import ModuleType

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.optimize.methods.direct import LAST_STEP, scaled_around, scaled_by, truth_and_start
from emdesign.optimize.methods.scaled import DIFFERENCE_STEP, MARGIN
from emdesign.optimize.methods.search import UnitProblem
from emdesign.sampling import plan


def mma(search: UnitProblem) -> None:
    """NLopt's method of moving asymptotes, in Svanberg's globally convergent form (2002), on finite differences."""
    nlopt = _library("nlopt", "mma")
    truth, start = truth_and_start(search)
    scaled = scaled_around(search, truth, start, DIFFERENCE_STEP)
    solver = nlopt.opt(nlopt.LD_MMA, search.dimensions)
    interruptions: list[BaseException] = []

    def criterion(column: int, x: Array, gradient: Array) -> float:
        if interruptions:
            return 0.0
        try:
            if gradient.size:
                gradient[:] = scaled.jacobian(x)[column]
            return float(scaled(x)[column])
        except BaseException as error:
            # The end of the budget must not unwind through NLopt's C code.
            interruptions.append(error)
            solver.force_stop()
            return 0.0

    solver.set_min_objective(partial(criterion, 0))
    for column in range(1, len(scaled(start))):
        solver.add_inequality_constraint(partial(criterion, column), MARGIN)
    solver.set_lower_bounds(0.0)
    solver.set_upper_bounds(1.0)
    solver.set_xtol_abs(LAST_STEP)
    solver.set_maxeval(20 * search.budget)
    with suppress(nlopt.ForcedStop, nlopt.RoundoffLimited):
        solver.optimize(start)
    if interruptions:
        raise interruptions[0]


def particle_swarm(search: UnitProblem) -> None:
    """pymoo's adaptive particle swarm (Zhan et al. 2009). Each generation is one batch, and there are about twenty."""
    swarms = _library("pymoo.algorithms.soo.nonconvex.pso", "particle-swarm")
    from pymoo.core.problem import Problem

    size = int(np.clip(search.budget // 20, max(6, search.dimensions + 2), 25))
    particles = plan("latin", size, search.dimensions, search.seed)
    scaled = scaled_by(search, particles)

    class ScaledProblem(Problem):
        def _evaluate(self, x: Array, out: dict[str, Array], *_: object, **__: object) -> None:
            out["F"], out["G"] = np.hsplit(scaled(x), [1])

    problem = ScaledProblem(n_var=search.dimensions, n_ieq_constr=scaled(particles).shape[1] - 1, xl=0.0, xu=1.0)
    swarm = swarms.PSO(pop_size=size, sampling=particles)
    swarm.setup(problem, termination=("n_gen", 2 + 2 * search.budget // size), seed=search.seed).run()


def _library(module: str, method: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f'the method {method} needs an extra. In the clone, run: pip install ".[methods]"') from None
