"""Whether a filter passes: its verdict, each line's spectrum against the limits, and its output impedance."""

import numpy as np
from matplotlib.axes import Axes

from emdesign.arrays import Array
from emdesign.filters.emission import Emission
from emdesign.filters.emission_spectrum import EmissionSpectrum
from emdesign.filters.evaluation import FilterEvaluation
from emdesign.filters.metrics import STABILITY
from emdesign.filters.spectra import worst_in_bins
from emdesign.network.standards import AVERAGE, PEAK, QUASI_PEAK, Standard
from emdesign.report.board import SMALL, notable_trials
from emdesign.report.lead import VERDICT
from emdesign.report.margins import passing, worst_margins
from emdesign.report.page import BLUE, GREEN, GREY, INK, RED, Grid, Picture, Section, figure, logarithmic
from emdesign.report.values import in_words
from emdesign.units import show

MOST_SPECTRA = 12
_DOTS_A_DECADE = 100  # Of harmonics that lie closer, the highest is drawn.
_LIMIT_STYLES = {PEAK: ":", QUASI_PEAK: "-", AVERAGE: "--"}


def verdict(design: FilterEvaluation) -> Section:
    """Of every margin, at the worst of the stated tolerances."""
    if not (worst := worst_margins(design)):
        return Section("")
    has_tolerances = design.subject.figures.has_tolerances(design.values)
    rows = []
    for name, margin in worst.items():
        state = "not known" if margin is None else "met" if margin >= 0 else "NOT MET"
        margins = (design.metrics[name], margin) if has_tolerances else (margin,)
        rows.append((in_words(name), _limit(design, name), *map(_decibels, margins), state))
    columns = ("nominal", "worst case") if has_tolerances else ("margin",)
    notes = [passing(design)]
    for (one, other), cost in list(notable_trials(design).items())[:1]:
        notes.append(f"Keep {one} and {other} apart: a coupling of {SMALL} between them would cost {cost:.0f} dB.")
    return Section(VERDICT, [Grid("", ("", "against", *columns, ""), rows)], notes)


def _limit(design: FilterEvaluation, margin: str) -> str:
    """What the metric of that name is a margin to."""
    if margin == STABILITY:
        return "V²/P"
    test = design.subject.figures.emissions.get(margin)
    if test is None:
        return "its mask"
    return f"{test.standard.name}, less {test.headroom:g} dB" if test.headroom else test.standard.name


def _decibels(margin: float | None) -> str:
    return "none" if margin is None else f"{margin:+.1f} dB"


def spectra(design: FilterEvaluation) -> list[Picture]:
    figures, pictures = design.subject.figures, list[Picture]()
    for name in (name for name in figures.emissions if name in figures.margins):
        test, spectrum = figures.emissions[name], design.emission(name)
        for row, line in enumerate(spectrum.lines[: MOST_SPECTRA - len(pictures)]):
            made, axes = figure()
            nearest = _draw(axes, spectrum, row, test.standard)
            which = f" ({in_words(name)})" if len(figures.margins) > 1 else ""
            caption = f"The emission on {line}, against {test.standard.name}{which}. {nearest}"
            if isinstance(test, Emission):
                kept = ", ".join(sorted(design.subject.netlist.converter))
                caption += f" The grey dots are for the converter alone ({kept})."
            elif test.other:
                caption += " The other mode is added, up to this one's size."
            pictures.append(Picture(made, caption))
    return pictures


def _draw(axes: Axes, spectrum: EmissionSpectrum, row: int, standard: Standard) -> str:
    """Returns where the line comes nearest to a limit."""
    highest = next(name for name in (PEAK, QUASI_PEAK, AVERAGE) if name in spectrum.levels)
    filtered, unfiltered = spectrum.levels[highest][row], spectrum.unfiltered[highest][row]
    _dots(axes, spectrum.frequency, unfiltered, GREY, "without the filter")
    _dots(axes, spectrum.frequency, filtered, BLUE, "with it")
    if AVERAGE in spectrum.levels and np.abs(spectrum.levels[AVERAGE][row] - filtered).max() > 0.5:
        _dots(axes, spectrum.frequency, spectrum.levels[AVERAGE][row], GREEN, "with it, average")
    is_one = len(set(standard.limits.values())) == 1
    for detector, masks in list(standard.limits.items())[: 1 if is_one else None]:
        for number, mask in enumerate(masks):
            style, label = ("-", "limit") if is_one else (_LIMIT_STYLES[detector], detector)
            axes.plot(mask.frequency, mask.level, style, color=RED, lw=1.2, label=None if number else label)
    limits = [level for masks in standard.limits.values() for mask in masks for level in mask.level]
    top = max(unfiltered.max(), filtered.max(), *limits)
    bottom = min(min(limits) - 35, filtered.max() - 20)
    axes.set(xlim=np.multiply(standard.span, [0.9, 1.1]), ylim=(bottom, top + 0.3 * (top - bottom)))
    axes.set(xlabel="frequency", ylabel="level (dBµV)")
    logarithmic(axes, "x", "Hz")
    axes.legend(ncols=3, loc="upper center", columnspacing=1, handlelength=1.6, handletextpad=0.4)

    margins = {name: limit - spectrum.levels[name][row] for name, limit in spectrum.limits.items()}
    detector = min(margins, key=lambda name: margins[name].min())
    column = margins[detector].argmin()
    if not np.isfinite(margin := margins[detector][column]):
        return "No harmonic lies in a band."
    axes.plot(spectrum.frequency[column], spectrum.levels[detector][row, column], "o", mfc="none", color=INK, ms=9)
    limit = "the limit" if is_one else f"the {detector} limit"
    side = "under" if margin >= 0 else "over"
    frequency = show(spectrum.frequency[column], "Hz", 3)
    return f"The circled harmonic, at {frequency}, is {abs(margin):.1f} dB {side} {limit}."


def _dots(axes: Axes, frequency: Array, levels: Array, colour: str, label: str) -> None:
    axes.plot(*worst_in_bins(frequency, levels, _DOTS_A_DECADE), ".", color=colour, ms=3.5, label=label)


def stability(design: FilterEvaluation) -> list[Picture]:
    figures = design.subject.figures
    if figures.impedance is None:
        return []
    low, high = figures.impedance.frequencies
    frequency = np.geomspace(low, high, 801)
    made, axes = figure()
    ohms = figures.impedance.transfer(design.batch.scattering(frequency), frequency)[0]
    axes.plot(frequency, ohms, color=BLUE, label="the filter's output")
    axes.axhline(figures.converter_resistance, color=RED, label="the converter's V²/P")
    axes.set(xlim=frequency[[0, -1]], xlabel="frequency", ylabel="impedance", yscale="log")
    logarithmic(axes, "x", "Hz")
    logarithmic(axes, "y", "Ω")
    axes.legend()
    return [Picture(made, "Middlebrook's criterion, with an ideal supply or the LISN, whichever is worse.")]
