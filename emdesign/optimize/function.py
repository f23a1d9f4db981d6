"""`emdesign.minimize`: the optimiser for any Python function, with SciPy's conventions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.optimize.calls import Caller, Failure
from emdesign.optimize.limits import Limit, Ranges, read_limits, read_variables
from emdesign.optimize.loop import optimize
from emdesign.optimize.problem import Method, Problem

Function = Callable[[Array], Any]
Probes = Iterator[tuple[Array, list[Array]]]

_MOST_PROBES = 30  # random designs at which constraint functions may fail before they count as broken


def minimize(
    fun: Function,
    bounds: Any,
    *,
    constraints: Any = (),
    low_fidelity: Function | Sequence[Function] | None = None,
    integrality: Any = None,
    x0: Any = None,
    method: str | Method = "auto",
    budget: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    time_limit: float | None = None,
) -> OptimizeResult:
    """Minimise an expensive function in few calls, with SciPy's conventions.

    A design at which a function raises an exception or gives NaN has failed, and is avoided.

    Args:
        fun: From the array x of the variables to the objective.
        bounds: A pair (low, high) for each variable, or a `scipy.optimize.Bounds`.
        constraints: SciPy's objects or dictionaries. Their functions are called wherever `fun` is.
        low_fidelity: Cheap approximations of `fun`, cheapest first. Each may return the nonlinear constraints' values
            after its objective. If it does not, their own functions are called with it.
        integrality: For each variable, whether it is a whole number.
        x0: A design to start from.
        method: "auto", or the name of another method.
        budget: The most calls of `fun`. By default 20, and 20 more for each variable.
        seed: Fixes the whole run.
        jobs: How many processes call `fun` side by side.
        time_limit: In seconds, for each call. With it, or with several `jobs`, no function runs in this process, and a
            crash or a hang is a failure too.

    Returns:
        A `scipy.optimize.OptimizeResult` with `x`, `fun`, `success` (x is feasible), `message`, `maxcv` (the largest
        violation), `nfev` (calls of `fun`), `nfev_low_fidelity` and `history`.
    """
    variables = read_variables(bounds, integrality)
    functions = [*([low_fidelity] if callable(low_fidelity) else low_fidelity or ()), fun]
    if not all(callable(function) for function in functions):
        raise InputError("fun and each entry of low_fidelity must be a function of the array x.")
    if x0 is not None and (np.size(x0) != len(variables) or not np.isfinite(x0).all()):
        raise InputError(f"x0 must hold {len(variables)} finite numbers, one for each variable.")
    caller = Caller.of(jobs, time_limit)
    limits = read_limits(constraints, len(variables))
    # Nominal: the cheap functions' costs are not known, so they are taken as far below the last one's.
    costs = (*np.geomspace(1e-4, 1e-2, len(functions) - 1), 1.0)
    problem = Problem(variables, costs, 1, lambda _, outputs: (outputs, outputs[:, :0]))
    probes = _probes(problem, limits, x0, seed, caller)
    first, samples = next(probes)
    ranges = Ranges.of(limits, _magnitudes(problem, limits, samples, probes))
    nonlinear = [sample for limit, sample in zip(limits, samples, strict=True) if limit.function]
    solver = _Solver(functions, limits[: len(nonlinear)], {first.tobytes(): nonlinear}, caller)

    def values(designs: Array, outputs: Array) -> Array:
        return np.hstack([outputs[:, 1:], *((limit.matrix @ designs.T).T for limit in limits[len(nonlinear) :])])

    problem = replace(
        problem,
        outputs=solver.width,
        criteria=lambda designs, outputs: (outputs[:, :1], ranges.constraints(values(designs, outputs))),
        start=tuple(first) if nonlinear or x0 is not None else None,
    )
    outcome = optimize(problem, solver, method=method, budget=budget, seed=seed, jobs=caller.jobs)
    history = outcome.history
    counts = np.bincount(history.levels[history.paid], minlength=len(functions)).tolist()
    result = OptimizeResult(x=np.full(len(variables), np.nan), fun=np.nan, maxcv=np.nan, success=outcome.feasible)
    result.update(status=int(not outcome.feasible), nfev=counts[-1], nfev_low_fidelity=counts[:-1], history=history)
    if outcome.best is None:
        result.message = f"Every design failed: {solver.complaint}."
        return result
    design, outputs = history.designs[[outcome.best]], history.outputs[[outcome.best]]
    result.update(x=design[0], fun=float(outputs[0, 0]), maxcv=ranges.excess(values(design, outputs)))
    result.message = f"{'Done' if outcome.feasible else 'No feasible design was found'}: {outcome.reason}."
    return result


def _probes(problem: Problem, limits: list[Limit], x0: Any, seed: int, caller: Caller) -> Probes:
    """Designs, the one to start from first, with each constraint's values: only a call tells how many there are."""
    low, high = problem.bounds
    rng = np.random.default_rng(seed)
    # Near the middle but not on it, where a symmetric function may be singular; then anywhere, if that fails.
    unit = np.vstack([rng.normal(0.5, 0.05, len(low)), rng.random((_MOST_PROBES, len(low)))])
    designs = low + unit * (high - low)
    if x0 is not None:
        designs = np.vstack([np.ravel(x0), designs])

    def sample(design: Array) -> list[Array]:
        return [_numbers(each.function(design.copy()) if each.function else each.matrix @ design) for each in limits]

    if not any(limit.function for limit in limits):
        caller = Caller()  # None of the user's code is called yet.
    worked = False
    for design in problem.snap(designs):
        [samples] = caller.map(sample, [design])
        if not isinstance(samples, Failure):
            worked = True
            yield design, samples
        elif not worked:
            complaint = samples.reason
    if not worked:
        raise InputError(f"a constraint function fails at every design tried: {complaint}")


def _magnitudes(problem: Problem, limits: list[Limit], samples: list[Array], probes: Probes) -> list[Array]:
    """How large each constraint's values typically are, in whatever unit the user has chosen."""
    # The first design may well meet an equality, and then tells nothing of its scale.
    needs_more = any(limit.function and limit.equals_zero for limit in limits)
    others = next(probes, (None, samples))[1] if needs_more else samples
    widths = np.ptp(problem.bounds, axis=0)
    return [
        np.fmax(np.abs(first), np.abs(other)) if limit.function else abs(limit.matrix) @ widths
        for limit, first, other in zip(limits, samples, others, strict=True)
    ]


def _numbers(value: Any) -> Array:
    return np.ravel(np.asarray(value, float))


class _Solver:
    """Gives the objective and the values of the nonlinear constraints, or NaN."""

    def __init__(
        self, functions: list[Function], limits: list[Limit], known: dict[bytes, list[Array]], caller: Caller
    ) -> None:
        self.functions, self.known, self.caller = functions, known, caller
        self.constraints = [limit.function for limit in limits if limit.function]
        self.width = 1 + sum(len(values) for values in next(iter(known.values())))
        self.complaint = "the value is not a finite number"

    def __call__(self, level: int, designs: Array) -> Array:
        cheap = level < len(self.functions) - 1
        results = self.caller.map(partial(self._solve, level), list(designs), cheap)
        outputs = np.full((len(designs), self.width), np.nan)
        for row, result in zip(outputs, results, strict=True):
            if isinstance(result, Failure):
                self.complaint = result.reason
            elif len(result) == self.width:
                row[:] = result
            else:
                raise InputError(f"expected {self.width} values (the objective, then any constraints), not {result}.")
        return outputs

    def _solve(self, level: int, design: Array) -> Array:
        values = _numbers(self.functions[level](design.copy()))
        if len(values) != 1:
            return values
        rest = self.known.get(design.tobytes()) or [_numbers(each(design.copy())) for each in self.constraints]
        return np.concatenate([values, *rest])
