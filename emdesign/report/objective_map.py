"""The objective over the two leading variables, with the feasible region and the solved designs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from emdesign.arrays import Array
from emdesign.jobs.result import Result, ScoredDesign
from emdesign.report.landscape import SIDE, Landscape, landscape
from emdesign.report.page import BLUE, INK, ORANGE, RED, Picture, colour_scale, figure, label
from emdesign.report.search import objective_axis

_BANDS = 14  # of colour
_INFEASIBLE = "#dde1e6"
_MOST_DOTS = 60
_MOST_VARIABLES = 3  # with more, the designs tried lie far from any plane through the answer
_WORST_SHOWN = 0.9  # the quantile of the objective at which the colour scale ends, so that outliers do not flatten it


def objective_map(result: Result) -> list[Picture]:
    """Nothing for a search that has many variables, or that chooses by name, as from a catalogue."""
    varied = [axis for axis in result.study.space.axes.values() if axis.count > 1]
    if not 0 < len(varied) <= _MOST_VARIABLES or any(axis.labels for axis in varied):
        return []
    shown = sorted(varied, key=lambda axis: -min(axis.count, SIDE))[:2]
    estimate = landscape(result, shown)
    names = [axis.parameter.name for axis in shown]
    labels = [label(axis.parameter.name, axis.parameter.unit, axis.variable.high) for axis in shown]
    sizes, texts = zip(*labels, strict=True)
    scale, text = objective_axis(result)
    made, axes = figure(scale=len(shown) == 2)
    axes.set(xlabel=texts[0], ylabel=[*texts, text][1])

    def places(trials: Sequence[ScoredDesign]) -> Array:
        """A row for each variable shown, and one for the objective."""
        variables = np.array([[trial.step.design[name] for name in names] for trial in trials]) / sizes
        return np.vstack([variables.T, [scale * trial.objectives[0] for trial in trials]])

    words = [f"The designs tried on {result.models[-1]}. The star is the answer."]
    if estimate:
        grid = [each / size for each, size in zip(estimate.grid, sizes, strict=True)]
        words += _draw_landscape(axes, replace(estimate, grid=grid), scale, text)
        if len(varied) > len(shown):
            words.append("The other variables are as in the answer.")
    elif len(shown) == 2:
        quick = _on_first_model(result)
        x, y, values = places(quick or result.final)
        best, worst = _colour_range(values / scale)
        low, high = sorted([scale * best, scale * worst])
        colour_scale(axes, axes.scatter(x, y, 45, values, cmap=_colours(scale), vmin=low, vmax=high), text)
        if quick:
            words.append(f"The coloured dots were tried on {result.models[0]}.")

    solved = places(result.final)[:2]
    feasible = np.array([trial.violation == 0 for trial in result.final])
    marks: Any = {"clip_on": False, "ls": "", "zorder": 4}
    axes.plot(*solved[:, feasible], marker="o", ms=4, mfc="white", mec=INK, **marks)
    axes.plot(*solved[:, ~feasible], marker="x", ms=5, color=RED, **marks)
    axes.plot(*places([result.best])[:2], marker="*", ms=14, mfc=ORANGE, mec=INK, **marks)
    return [Picture(made, " ".join(words))]


def _on_first_model(result: Result) -> list[ScoredDesign]:
    """Nothing, if that is also the last."""
    steps = [step for step in result.steps if step.model in result.models[:-1][:1] and step.attempt.solved]
    return [ScoredDesign.of(result.study, step) for step in steps[:_MOST_DOTS]]


def _draw_landscape(axes: Axes, estimate: Landscape, scale: float, text: str) -> list[str]:
    """As a curve or a map. Returns the sentences that explain it."""
    grid, values, excess = estimate.grid, scale * estimate.objective, estimate.excess
    breaks_limits = np.nanmax(excess) > 0
    if len(grid) == 1:
        axes.plot(grid[0], values, "--", color=BLUE, lw=0.8)
        axes.plot(grid[0], np.where(excess <= 0, values, np.nan), color=BLUE, lw=2)
    else:
        ends = sorted(scale * end for end in _colour_range(estimate.objective, excess <= 0))
        levels = MaxNLocator(_BANDS).tick_values(*ends)
        colour_scale(axes, axes.contourf(*grid, values, levels, cmap=_colours(scale), extend="both"), text)
        if breaks_limits:
            axes.contourf(*grid, excess, [0, np.nanmax(excess) + 1], colors=_INFEASIBLE)
            axes.contour(*grid, excess, [0], colors=INK, linewidths=1)
    kind, breaking = ("curve", "Dashed") if len(grid) == 1 else ("map", "Grey")
    words = [f"The {kind} is from the analytic model, corrected to match them."]
    if breaks_limits:
        words.append(f"{breaking} parts break a constraint.")
    if np.isnan(values).any():
        words.append("Where it is blank, nothing can be built or solved.")
    return words


def _colour_range(objectives: Array, feasible: Array | None = None) -> tuple[float, float]:
    """The best and the worst that the scale tells apart: of the `feasible` designs, if they can span it."""
    if feasible is not None and feasible.sum() >= _BANDS:
        objectives = objectives[feasible]
    best, worst = np.nanquantile(objectives[np.isfinite(objectives)], [0, _WORST_SHOWN])
    return best, worst


def _colours(scale: float) -> str:
    """Bright is good."""
    return "viridis_r" if scale > 0 else "viridis"
