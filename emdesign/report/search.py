"""Pictures of how an optimisation went."""

import numpy as np

from emdesign.jobs.result import Result
from emdesign.report.page import BLUE, GREY, ORANGE, RED, WIDE_RANGE, Picture, figure, label, logarithmic
from emdesign.report.values import objective_name

_FEWEST = 4  # solves: fewer show nothing that their table does not
_NOTABLE = 0.01  # of the objective


def objective_axis(result: Result, number: int = 0) -> tuple[float, str]:
    """The factor from an objective, as it is minimised, to what is plotted, and the axis's label."""
    objective = result.study.objectives[number]
    size, text = label(objective_name(objective), objective.expression.unit, result.best.objectives[number])
    return objective.sign / size, text


def made_progress(result: Result) -> bool:
    """Whether the designs on the last model got better by enough to plot. Often the quick model had found the best."""
    feasible = [trial.objectives[0] for trial in result.final if trial.violation == 0]
    return len(result.final) >= _FEWEST and (not feasible or feasible[0] - min(feasible) > _NOTABLE * abs(feasible[0]))


def convergence(result: Result) -> Picture:
    scale, text = objective_axis(result)
    values = np.array([trial.objectives[0] for trial in result.final])
    feasible = np.array([trial.violation == 0 for trial in result.final])
    count = np.arange(1, len(values) + 1)
    best = np.fmin.accumulate(np.where(feasible, values, np.nan))
    made, axes = figure()
    axes.step(count, scale * best, where="post", color=BLUE, label="best so far")
    axes.plot(count[feasible], scale * values[feasible], "o", color=BLUE, ms=4, label="feasible")
    if not feasible.all():
        axes.plot(count[~feasible], scale * values[~feasible], "x", color=RED, ms=5, label="infeasible")
    axes.set(xlabel=f"designs solved on {result.models[-1]}", ylabel=text, xlim=(0.5, len(values) + 0.5))
    if 0 < WIDE_RANGE * np.nanmin(scale * values) < np.nanmax(scale * values):
        logarithmic(axes, "y")
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    axes.legend(loc="best")
    axes.grid(True)
    return Picture(made, "The objective of each design solved, in order.")


def pareto(result: Result) -> list[Picture]:
    """Of the first two objectives."""
    count, front = len(result.study.objectives), result.pareto
    if count < 2 or not front:
        return []
    scales, texts = zip(objective_axis(result, 0), objective_axis(result, 1), strict=True)
    feasible = np.array([trial.objectives[:2] for trial in result.final if trial.violation == 0]) * scales
    ahead = np.array([trial.objectives[:2] for trial in front]) * scales
    made, axes = figure()
    axes.plot(*feasible.T, ".", color=GREY, label="feasible")
    axes.plot(*ahead.T, "o-" if count == 2 else "o", color=ORANGE, ms=4, label="Pareto front")
    axes.set(xlabel=texts[0], ylabel=texts[1])
    axes.legend(loc="best")
    axes.grid(True)
    return [Picture(made, f"The Pareto front: {len(front)} designs, none of which another beats in every objective.")]
