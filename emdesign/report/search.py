"""Pictures of how an optimisation went."""

import numpy as np

from emdesign.jobs.result import Result
from emdesign.report.page import BLUE, GREY, ORANGE, RED, Picture, figure, label


def convergence(result: Result) -> Picture:
    objective = result.study.objectives[0]
    values = np.array([trial.objectives[0] for trial in result.final])
    feasible, count = np.array([trial.violation == 0 for trial in result.final]), np.arange(1, len(values) + 1)
    size, text = label(objective.expression.text, objective.expression.unit, result.best.objectives[0])
    scale = objective.sign / size
    made, axes = figure()
    best = np.fmin.accumulate(np.where(feasible, values, np.nan))
    axes.step(count, scale * best, where="post", color=BLUE, label="best so far")
    axes.plot(count[feasible], scale * values[feasible], "o", color=BLUE, ms=4, label="feasible")
    if not feasible.all():
        axes.plot(count[~feasible], scale * values[~feasible], "x", color=RED, ms=5, label="infeasible")
    axes.set(xlabel=f"designs tried on {result.models[-1]}", ylabel=text, xlim=(0.5, len(values) + 0.5))
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    axes.legend(loc="best")
    axes.grid(True)
    return Picture(made, "The objective of each design tried, in order.")


def pareto(result: Result) -> list[Picture]:
    objectives, front = result.study.objectives, result.pareto
    if len(objectives) < 2 or not front:
        return []
    made, axes = figure()
    scales = []
    for column, (objective, axis) in enumerate(zip(objectives, (axes.xaxis, axes.yaxis), strict=False)):
        size, text = label(
            objective.expression.text, objective.expression.unit, max(abs(t.objectives[column]) for t in front)
        )
        scales.append(objective.sign / size)
        axis.set_label_text(text)
    every = np.array([trial.objectives[:2] for trial in result.final if trial.violation == 0]) * scales
    axes.plot(*every.T, ".", color=GREY, label="feasible")
    line = "o-" if len(objectives) == 2 else "o"
    axes.plot(
        *(np.array([trial.objectives[:2] for trial in front]) * scales).T,
        line,
        color=ORANGE,
        ms=4,
        label="Pareto front",
    )
    axes.legend(loc="best")
    axes.grid(True)
    return [Picture(made, f"The Pareto front: {len(front)} designs, none of which another beats in every objective.")]
