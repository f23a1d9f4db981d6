"""The analytic model on a grid through a run's answer, corrected to pass through the run's own solves."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError, SolveError
from emdesign.jobs.result import Result
from emdesign.operation.subject import ComponentSubject
from emdesign.study.axis import Axis
from emdesign.study.definition import Definition
from emdesign.study.subject import Level, as_number
from emdesign.surrogates.interpolant import Interpolant

SIDE = 21  # points along each of two variables
# In the variables' ranges. It is short, so that solves which lie close together do not tilt the whole map.
_CORRECTION_LENGTH = 0.3
_MOST_SOLVES = 40  # that correct it
_FEWEST_POINTS = 4


@dataclass(frozen=True)
class Landscape:
    """Arrays of one shape. Both results are NaN where nothing can be built."""

    grid: Sequence[Array]  # of each variable
    objective: Array  # as it is minimised
    excess: Array  # of the worst constraint, and positive where that is not met


def landscape(result: Result, axes: Sequence[Axis]) -> Landscape | None:
    """Over one or two variables. None if the study has no analytic model, or that solves too little."""
    study, best = result.study, result.best.step.design
    if not isinstance(study.subject, ComponentSubject) or "analytic" not in study.subject.models:
        return None
    level = study.subject.level("analytic")
    is_slow = any(name in study.wanted for name in study.subject.costly(level)) or "waveform" in study.space.fixed
    shares = np.linspace(0, 1, (SIDE // 2 if is_slow else SIDE) * (3 - len(axes)))
    grid = np.meshgrid(*(np.union1d(axis.spread(shares), axis.place(best[axis.parameter.name])) for axis in axes))
    designs = [
        best | {axis.parameter.name: axis.value(place) for axis, place in zip(axes, point, strict=True)}
        for point in zip(*(each.ravel() for each in grid), strict=True)
    ]
    on_grid = _solved(study, level, designs)
    is_known = np.isfinite(on_grid).all(axis=1)
    if is_known.sum() < _FEWEST_POINTS or (corrected := _corrected(result, level, designs, on_grid)) is None:
        return None
    numbers = study.space.columns(study.space.rows(designs)) | dict(zip(study.wanted, corrected.T, strict=True))
    blank = np.where(is_known, 0.0, np.nan)
    excess = np.max([blank - 1, *(blank + each.violation(numbers) for each in study.constraints)], axis=0)
    objective = blank + study.objectives[0](numbers)
    return Landscape(grid, objective.reshape(grid[0].shape), excess.reshape(grid[0].shape))


def _corrected(result: Result, level: Level, designs: list[dict[str, Any]], metrics: Array) -> Array | None:
    """The `metrics` of the `designs`, by a factor where they are positive and else by a difference."""
    study = result.study
    trials = [trial for trial in result.final if trial.solved][-_MOST_SOLVES:]
    solved = [trial.step.design for trial in trials]
    quick = _solved(study, level, solved)
    truth = np.array([_numbers(study, trial.solved.results) for trial in trials if trial.solved], float)
    usable = np.isfinite(quick + truth).all(axis=1)
    if not usable.any():
        return None
    quick, truth = quick[usable], truth[usable]
    spans = np.array([(axis.variable.high - axis.variable.low) or 1.0 for axis in study.space.axes.values()])
    # Interpolating the identity gives each solve's weight at each design.
    identity = Interpolant(study.space.rows(solved)[usable] / spans, np.eye(len(truth)), length=_CORRECTION_LENGTH)
    weights = identity(study.space.rows(designs) / spans)[0]
    with np.errstate(all="ignore"):
        by_factor = metrics * np.exp(weights @ np.log(truth / quick))
    is_positive = ((truth > 0) & (quick > 0)).all(axis=0)
    return np.where(is_positive, by_factor, metrics + weights @ (truth - quick))


def _solved(study: Definition, level: Level, designs: list[dict[str, Any]]) -> Array:
    """(designs, wanted metrics), with NaN for a design that fails."""
    rows = np.full((len(designs), len(study.wanted)), np.nan)
    for row, design in zip(rows, designs, strict=True):
        with suppress(InputError, SolveError, KeyError):
            row[:] = np.array(_numbers(study, study.subject.evaluate(study.space.values(design), level).metrics), float)
    return rows


def _numbers(study: Definition, metrics: Mapping[str, Any]) -> list[Any]:
    return [as_number(metrics[name], study.traits.get(name)) for name in study.wanted]
