"""What the report of a table study adds: how well the table is predicted, and where the answer lies among its rows."""

import numpy as np

from emdesign import units
from emdesign.jobs.result import Result
from emdesign.report.page import GREY, RED, Grid, Picture, Section, figure, label
from emdesign.study.subject import Evaluation
from emdesign.user_models.table import TableLevel

MOST_ROWS, MOST_PICTURES = 400, 6


def sections(evaluation: Evaluation, result: Result | None) -> list[Section]:
    level = evaluation.level
    if not isinstance(level, TableLevel) or result is None:
        return []
    rows = []
    for output in result.study.wanted:
        fit, unit = level.fit(output).surrogates, level.outputs[output]
        for name, errors in fit.errors.items():
            roles = [role for role, chosen in (("predicts", fit.predicts), ("guides", fit.guides)) if chosen == name]
            sizes = [units.show(error, unit, 3) for error in (errors.rmse, errors.maximum)]
            rows.append([output, name, *sizes, f"{errors.r2:.4f}", " and ".join(roles)])
    grid = Grid("Errors on rows left out of the fit", ["output", "surrogate", "RMSE", "worst", "r²", "role"], rows)
    inputs = [name for name, each in level.inputs.items() if each.numeric and name in result.study.space.axes]
    pictures = [
        _among_rows(evaluation, level, name, each)
        for each in result.study.wanted[:1]
        for name in inputs[:MOST_PICTURES]
    ]
    return [Section(f"The table {level.table.path.name}", [grid, *pictures])]


def _among_rows(evaluation: Evaluation, level: TableLevel, name: str, output: str) -> Picture:
    x, y = level.column(name), level.column(output)
    x_size, x_label = label(name, level.inputs[name].unit, np.nanmax(np.abs(x)))
    y_size, y_label = label(output, level.outputs[output], np.nanmax(np.abs(y)))
    some = np.random.default_rng(0).permutation(len(x))[:MOST_ROWS]
    made, axes = figure()
    axes.plot(x[some] / x_size, y[some] / y_size, ".", color=GREY, markersize=4, label="rows")
    axes.plot(
        evaluation.values[name] / x_size,
        evaluation.metrics[output] / y_size,
        "*",
        color=RED,
        markersize=11,
        label="answer",
    )
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.legend()
    return Picture(made, f"The predicted answer among {len(some)} of the {len(x):,} rows.")
