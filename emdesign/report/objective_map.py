"""The objective over the two leading variables, with the feasible region and the solved designs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError, SolveError
from emdesign.jobs.result import Result
from emdesign.operation.subject import ComponentSubject
from emdesign.report.page import BLUE, INK, ORANGE, RED, Picture, colour_scale, figure, label
from emdesign.study.axis import Axis
from emdesign.study.subject import as_number
from emdesign.surrogates.interpolant import Interpolant

SIDE = 21
# In the variables' ranges. It is short, so that solves which lie close together do not tilt the whole map.
CORRECTION_LENGTH = 0.3


def objective_map(result: Result) -> list[Picture]:
    study, objective = result.study, result.study.objectives[0]
    axes_of = [axis for axis in study.space.axes.values() if not axis.labels and axis.count > 1]
    shown = sorted(axes_of, key=lambda axis: -min(axis.count, SIDE))[:2]
    if not shown:
        return []
    names = [axis.parameter.name for axis in shown]
    size, text = label(objective.expression.text, objective.expression.unit, result.best.objectives[0])
    scale = objective.sign / size
    made, axes = figure(scale=len(shown) == 2)
    sizes, texts = zip(
        *(label(name, axis.parameter.unit, axis.variable.high) for name, axis in zip(names, shown, strict=True)),
        strict=True,
    )
    axes.set(xlabel=texts[0], ylabel=texts[1] if texts[1:] else text)

    def place(trial: Any) -> list[float]:
        return [
            *(trial.step.design[name] / each for name, each in zip(names, sizes, strict=True)),
            scale * trial.objectives[0],
        ]

    solved = np.array([place(trial) for trial in result.final])
    caption = f"The designs tried on {result.models[-1]}. The star is the answer."
    if estimate := _estimate(result, shown):
        grid, values, excess = estimate
        grid = [each / unit for each, unit in zip(grid, sizes, strict=True)]
        caption += " The map is the analytic model's, corrected to pass through them."
        caption += f" {'Pale' if len(shown) == 2 else 'Dashed'} parts break a constraint." * bool(np.nanmax(excess) > 0)
        caption += " Where it is blank, nothing can be built or that model gives no answer." * bool(
            np.isnan(values).any()
        )
        caption += " Other variables are as in the answer." * (len(study.space.axes) > len(shown))
        if len(shown) == 1:
            axes.plot(grid[0], scale * values, "--", color=BLUE, lw=0.8)
            axes.plot(grid[0], np.where(excess <= 0, scale * values, np.nan), color=BLUE, lw=2)
        else:
            colour_scale(
                axes, axes.contourf(*grid, scale * values, 14, cmap="viridis_r" if scale > 0 else "viridis"), text
            )
            if np.nanmax(excess) > 0:
                axes.contourf(*grid, excess, [0, np.nanmax(excess) + 1], colors="white", alpha=0.62)
                axes.contour(*grid, excess, [0], colors=INK, linewidths=1)
    elif len(shown) == 2:
        colour_scale(
            axes, axes.scatter(*solved[:, :2].T, 60, solved[:, 2], cmap="viridis_r" if scale > 0 else "viridis"), text
        )
    feasible = np.array([trial.violation == 0 for trial in result.final])
    marks = {"clip_on": False, "ls": "", "zorder": 4}
    axes.plot(*solved[feasible, :2].T, marker="o", ms=4, mfc="white", mec=INK, **marks)
    axes.plot(*solved[~feasible, :2].T, marker="x", ms=5, color=RED, **marks)
    axes.plot(*place(result.best)[:2], marker="*", ms=14, mfc=ORANGE, mec=INK, **marks)
    return [Picture(made, caption)]


def _estimate(result: Result, shown: list[Axis]) -> tuple[list[Array], Array, Array] | None:
    """A grid through the answer, with the objective and the worst constraint on it. NaN where nothing can be built."""
    study = result.study
    if not isinstance(study.subject, ComponentSubject) or "analytic" not in study.subject.models:
        return None
    level = study.subject.level("analytic")
    slow = any(name in study.wanted for name in study.subject.costly(level)) or "waveform" in study.space.fixed
    side = (SIDE // 2 if slow else SIDE) * (3 - len(shown))
    best = result.best.step.design
    grid = np.meshgrid(
        *(np.union1d(axis.spread(np.linspace(0, 1, side)), axis.place(best[axis.parameter.name])) for axis in shown)
    )
    rows = zip(*(each.ravel() for each in grid), strict=True)
    designs = [best | {a.parameter.name: a.value(x) for a, x in zip(shown, row, strict=True)} for row in rows]
    anchors = [trial for trial in result.final if trial.solved][-40:]

    def numbers_of(metrics: Mapping[str, Any]) -> list[Any]:
        return [as_number(metrics[name], study.traits.get(name)) for name in study.wanted]

    def cheap(design: dict[str, Any]) -> list[Any]:
        try:
            metrics = study.subject.evaluate(study.space.values(design), level).metrics
            return numbers_of(metrics)
        except (InputError, SolveError, KeyError):
            return [None] * len(study.wanted)

    at_anchors, on_grid = (
        np.array([cheap(each) for each in some], float) for some in ([t.step.design for t in anchors], designs)
    )
    truth = np.array([numbers_of(trial.solved.results) for trial in anchors if trial.solved], float)
    usable = np.isfinite(at_anchors + truth).all(axis=1)
    if not usable.any() or np.isfinite(on_grid).all(axis=1).sum() < 4:
        return None
    spans = np.array([(axis.variable.high - axis.variable.low) or 1.0 for axis in study.space.axes.values()])
    solved = study.space.rows([t.step.design for t in anchors])[usable] / spans
    # Interpolating the identity gives each solve's weight at each point of the grid.
    weights = Interpolant(solved, np.eye(len(solved)), length=CORRECTION_LENGTH)(study.space.rows(designs) / spans)[0]
    at_anchors, truth = at_anchors[usable], truth[usable]
    with np.errstate(all="ignore"):
        by_ratio = on_grid * np.exp(weights @ np.log(truth / at_anchors))
    corrected = np.where(
        ((truth > 0) & (at_anchors > 0)).all(axis=0), by_ratio, on_grid + weights @ (truth - at_anchors)
    )
    numbers = study.space.columns(study.space.rows(designs)) | dict(zip(study.wanted, corrected.T, strict=True))
    blank = np.where(np.isfinite(on_grid).all(axis=1), 0.0, np.nan)
    excess = np.max([blank - 1, *(blank + each.violation(numbers) for each in study.constraints)], axis=0)
    return list(grid), (blank + study.objectives[0](numbers)).reshape(grid[0].shape), excess.reshape(grid[0].shape)
