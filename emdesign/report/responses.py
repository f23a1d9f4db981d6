"""A filter's attenuation and reflection over its band, with its masks, tolerances and stray couplings."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from emdesign.arrays import Array
from emdesign.errors import InputError, SolveError
from emdesign.filters.evaluation import FilterEvaluation
from emdesign.filters.measures import Measure
from emdesign.filters.metrics import WORST
from emdesign.jobs.result import Result
from emdesign.network.responses import Transfer, decibels, transfer
from emdesign.report.board import NOTABLE, SMALL
from emdesign.report.page import BLUE, GREY, ORANGE, RED, Picture, figure, logarithmic
from emdesign.report.values import in_words

MOST_PLOTS, MOST_POINTS, MOST_MARKS = 8, 2001, 20
_WIDE = 90  # per cent of the band in which a coupling costs less than the caption says
_HEADROOM = 20  # decibels that an axis reaches beyond the usual levels, at most
_MODES = {"Scc21": "Common mode", "Sdd21": "Differential mode"}
_ALWAYS_DRAWN = {1: ("S11",), **dict.fromkeys((4, 6, 8), tuple(_MODES))}  # by the number of ports. Otherwise, S21.

# By the transfer, and by whether it is drawn as a gain and not as an attenuation: the metrics that measure it.
Plots = dict[tuple[Transfer, bool], dict[str, Measure]]


def responses(design: FilterEvaluation, result: Result | None) -> list[Picture]:
    band = design.subject.band.frequency
    band = band[np.linspace(0, len(band) - 1, min(len(band), MOST_POINTS)).astype(int)]
    design.batch.netlist.check_files_cover(band)
    s = design.over_band.scattering(band)[0]
    before = None if result is None else _at_the_start(design, result, band)
    spread = design.under_tolerances(band)
    plots = _plots(design.subject.figures.measures, ports=s.shape[-1])
    floors = _floors(design, [path for path, gain in plots if not gain], band)
    found = []
    for (path, gain), measures in plots.items():
        made, axes = figure()
        sign = 1 if gain else -1
        if spread is not None:
            levels = sign * decibels(path(spread, band))
            axes.fill_between(band, levels.min(0), levels.max(0), color=BLUE, alpha=0.22, lw=0, label="tolerances")
        if before is not None:
            axes.plot(band, sign * decibels(path(before, band)), "--", color=GREY, lw=1.1, label="starting design")
        levels = sign * decibels(path(s, band))
        axes.plot(band, levels, color=BLUE, label="this design")
        lowest, of_coupling = (levels, []) if gain else _floor(axes, band, levels, floors[path])
        _limits(axes, measures, sign)
        quantity = f"|{path.label}|" if gain else "insertion loss" if path.terminations else "attenuation"
        _frame(axes, band, np.append(levels, lowest), f"{quantity} (dB)")
        mode = _MODES.get(path.label[:5])
        opening = f"{mode}, {path.label}." if mode else f"{path.label}."
        found.append(Picture(made, " ".join([opening, *(_value(design, name) for name in measures), *of_coupling])))
    return found


def _at_the_start(design: FilterEvaluation, result: Result, band: Array) -> Array | None:
    """The S-parameters of the study's own design, which need not be one that can be built."""
    with suppress(InputError, SolveError):
        start = result.study.space.values(result.study.middle)
        level = design.subject.level(design.subject.default_model) if design.level.checks else design.level
        return design.subject.design(start, level).scattering(band)
    return None


def _plots(measures: Mapping[str, Measure], ports: int) -> Plots:
    plots: Plots = {}
    for name, measure in measures.items():
        assert isinstance(measure.transfer, Transfer)
        plots.setdefault((measure.transfer, measure.gain), {})[name] = measure
    for name in _ALWAYS_DRAWN.get(ports, ("S21",)):
        if not any(path.label.startswith(name) for path, _ in plots):
            plots[transfer(name, ports), name == "S11"] = {}
    return dict(list(plots.items())[:MOST_PLOTS])


def _floors(design: FilterEvaluation, paths: list[Transfer], band: Array) -> dict[Transfer, dict[str, Array]]:
    """For each path, and each two parts that are taken as far apart, the attenuation (F,) with a small coupling."""
    floors: dict[Transfer, dict[str, Array]] = {path: {} for path in paths}
    for pair, s in design.with_small_couplings(band):
        for path in paths:
            floors[path][" and ".join(pair)] = -decibels(path(s, band)).max(0)
    return floors


def _floor(axes: Axes, band: Array, attenuation: Array, by_pair: Mapping[str, Array]) -> tuple[Array, list[str]]:
    """Draws the least of them, if that matters: a narrow notch that fills does not.

    Returns:
        The lowest curve on the axes, and a sentence on the pair that sets it.
    """
    losses = {pair: float(np.percentile(attenuation - levels, _WIDE)) for pair, levels in by_pair.items()}
    pair = max(losses, key=losses.__getitem__, default=None)
    if pair is None or losses[pair] < NOTABLE:
        return attenuation, []
    least = np.min([attenuation, *by_pair.values()], axis=0)
    axes.plot(band, least, "-.", color=ORANGE, lw=1.1, label=f"with {SMALL} of coupling")
    cost = f"{losses[pair]:.0f} dB of attenuation, and more in places"
    return least, [f"A coupling of {SMALL} between {pair} would cost {cost}."]


def _value(design: FilterEvaluation, name: str) -> str:
    worst = design.metrics.get(WORST + name)
    at_worst = "" if worst is None else f", and {worst:.1f} dB at the worst tolerances"
    return f"The {in_words(name)} is {design.metrics[name]:.1f} dB{at_worst}."


def _limits(axes: Axes, measures: Mapping[str, Measure], sign: int) -> None:
    for measure in measures.values():
        if mask := measure.mask:
            marker = "" if measure.continuous else "^"
            axes.plot(mask.frequency, -sign * np.array(mask.level), marker=marker, color=RED, label="mask")
        elif measure.continuous:
            axes.axvspan(*measure.frequencies, color=RED, alpha=0.06, lw=0)
        else:
            for frequency in measure.frequencies[:MOST_MARKS]:
                axes.axvline(frequency, color=RED, lw=0.8, ls=":")


def _frame(axes: Axes, band: Array, levels: Array, label: str) -> None:
    """An exact zero, as at 0 Hz, is kept from flattening the rest."""
    low, high = axes.get_ylim()
    usual_low, usual_high = np.percentile(levels, [1, 99])
    axes.set(ylim=(max(low, usual_low - _HEADROOM), min(high, usual_high + _HEADROOM)), ylabel=label)
    axes.set(xlim=band[[0, -1]], xlabel="frequency")
    if band[0]:
        logarithmic(axes, "x", "Hz")
    else:
        axes.xaxis.set_major_formatter(EngFormatter("Hz"))
        axes.locator_params("x", nbins=4)
        axes.grid(True)
    axes.legend()
