"""The sections about a filter: its verdict, its schematic, its emission and responses, and its parts."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from emdesign.arrays import Array
from emdesign.errors import InputError, SolveError
from emdesign.filters.evaluation import FilterEvaluation
from emdesign.filters.measures import Measure
from emdesign.jobs.result import Result
from emdesign.network.responses import Transfer, decibels, transfer
from emdesign.report.board import NOTABLE, SMALL, board_picture, coupling_tables
from emdesign.report.compliance import spectra, stability, verdict
from emdesign.report.page import BLUE, GREY, ORANGE, RED, Grid, Picture, Section, attempted, figure, logarithmic
from emdesign.report.perspective import perspective
from emdesign.report.schematic import schematic
from emdesign.report.values import written
from emdesign.study.subject import Evaluation
from emdesign.units import show

MOST_PLOTS, MOST_SYMBOLS, MOST_POINTS = 8, 40, 2001
_WIDE = 90  # per cent of the band in which a coupling costs less than the caption says
_MODES = {"Scc21": "common mode", "Sdd21": "differential mode"}


def sections(evaluation: Evaluation, result: Result | None) -> list[Section]:
    if not isinstance(evaluation, FilterEvaluation):
        return []
    netlist, values = evaluation.subject.netlist.chosen(evaluation.values)
    cores = {part.name: part.cores for part in evaluation.subject.parts}
    caption = "A dot marks the start of a winding." + " The converter's parts are orange." * bool(netlist.converter)
    drawn = (
        [Picture(schematic(netlist, values, cores), caption, wide=True)] if len(netlist.entries) <= MOST_SYMBOLS else []
    )
    built = {
        part.name: part.subject.builder.component(part.own(evaluation.values)) for part in evaluation.subject.parts
    }
    parts = [Picture(perspective(each.assembly), f"The part {name} is drawn to scale.") for name, each in built.items()]
    return [
        verdict(evaluation),
        Section("The filter", drawn),
        attempted("Layout", lambda: [*board_picture(evaluation), *coupling_tables(evaluation)]),
        attempted("Against the limits", lambda: [*spectra(evaluation), *stability(evaluation)]),
        attempted("Responses", lambda: _responses(evaluation, result)),
        Section("Parts", [_parts(evaluation), *parts[:4]]),
    ]


def _responses(design: FilterEvaluation, result: Result | None) -> list[Picture]:
    figures, band = design.subject.figures, design.subject.band.frequency
    band = band[np.linspace(0, len(band) - 1, min(len(band), MOST_POINTS)).astype(int)]
    design.batch.netlist.check_files_cover(band)
    s, before = design.over_band.scattering(band)[0], None
    if result is not None:
        with suppress(InputError, SolveError):  # The study's own design need not be one that can be built.
            start = result.study.space.values(result.study.middle)
            level = design.subject.level(design.subject.default_model) if design.level.checks else design.level
            before = design.subject.design(start, level).scattering(band)
    spread = design.under_tolerances(band)
    plots: dict[tuple[Transfer, bool], dict[str, Measure]] = {}
    for name, measure in figures.measures.items():
        assert isinstance(measure.transfer, Transfer)
        plots.setdefault((measure.transfer, measure.gain), {})[name] = measure
    for name in {1: ("S11",), **dict.fromkeys((4, 6, 8), tuple(_MODES))}.get(s.shape[-1], ("S21",)):
        if not any(path.label.startswith(name) for path, _ in plots):
            plots[transfer(name, s.shape[-1]), name == "S11"] = {}
    found, plots = [], dict(list(plots.items())[:MOST_PLOTS])
    floors = _floors(design, [path for path, gain in plots if not gain], band)
    for (path, gain), measures in plots.items():
        sign, (made, axes) = 1 if gain else -1, figure()
        if spread is not None:
            levels = sign * decibels(path(spread, band))
            axes.fill_between(band, levels.min(0), levels.max(0), color=BLUE, alpha=0.22, lw=0, label="tolerances")
        if before is not None:
            axes.plot(band, sign * decibels(path(before, band)), "--", color=GREY, lw=1.1, label="before tuning")
        levels = sign * decibels(path(s, band))
        axes.plot(band, levels, color=BLUE, label="this design" if result is None else "tuned")
        floor = [] if gain else _floor(axes, band, levels, floors[path])
        _limits(axes, measures, sign)
        _frame(
            axes,
            band,
            levels,
            f"|{path.label}| (dB)" if gain else f"{'insertion loss' if path.terminations else 'attenuation'} (dB)",
        )
        values = [_verdict(design, name) for name in measures] + floor
        mode = _MODES.get(path.label[:5])
        opening = f"This is the {mode}, {path.label}." if mode else f"This is {path.label}."
        found.append(Picture(made, " ".join([opening, *values])))
    return found


def _floors(design: FilterEvaluation, paths: list[Transfer], band: Array) -> dict[Transfer, dict[str, Array]]:
    """For each path, and each two parts that are taken as far apart, the attenuation (F,) with a small coupling."""
    floors: dict[Transfer, dict[str, Array]] = {path: {} for path in paths}
    for pair, s in design.with_small_couplings(band):
        for path in paths:
            floors[path][" and ".join(pair)] = -decibels(path(s, band)).max(0)
    return floors


def _floor(axes: Axes, band: Array, attenuation: Array, by_pair: Mapping[str, Array]) -> list[str]:
    """Draws the least of them, if that matters, and says which pair sets it. A narrow notch that fills does not."""
    losses = {pair: float(np.percentile(attenuation - levels, _WIDE)) for pair, levels in by_pair.items()}
    pair = max(losses, key=losses.__getitem__, default=None)
    if pair is None or losses[pair] < NOTABLE:
        return []
    least = np.min([attenuation, *by_pair.values()], axis=0)
    axes.plot(band, least, "-.", color=ORANGE, lw=1.1, label=f"with {SMALL} of coupling")
    return [f"A coupling of {SMALL} between {pair} would take off {losses[pair]:.0f} dB, and more in places."]


def _verdict(design: FilterEvaluation, name: str) -> str:
    worst = design.metrics.get(f"worst_case_{name}")
    return f"Its {name} is {design.metrics[name]:.2f} dB" + (
        "." if worst is None else f", and {worst:.2f} dB at the worst tolerances."
    )


def _limits(axes: Axes, measures: Mapping[str, Measure], sign: int) -> None:
    for measure in measures.values():
        if measure.mask:
            marker = "" if measure.continuous else "^"
            axes.plot(
                measure.mask.frequency, -sign * np.array(measure.mask.level), marker=marker, color=RED, label="mask"
            )
        elif measure.continuous:
            axes.axvspan(*measure.frequencies, color=RED, alpha=0.06, lw=0)
        else:
            for frequency in measure.frequencies[:20]:
                axes.axvline(frequency, color=RED, lw=0.8, ls=":")


def _frame(axes: Axes, band: Array, levels: Array, label: str) -> None:
    """An exact zero, as at 0 Hz, is kept from flattening the rest."""
    (low, high), (usual_low, usual_high) = axes.get_ylim(), np.percentile(levels, [1, 99])
    axes.set(
        xlim=band[[0, -1]],
        ylim=(max(low, usual_low - 20), min(high, usual_high + 20)),
        xlabel="frequency",
        ylabel=label,
    )
    if band[0]:
        logarithmic(axes, "x", "Hz")
    else:
        axes.xaxis.set_major_formatter(EngFormatter("Hz"))
        axes.locator_params("x", nbins=4)
        axes.grid(True)
    axes.legend()


def _parts(design: FilterEvaluation) -> Grid:
    rows, (netlist, chosen) = [], design.subject.netlist.chosen(design.values)
    for entry in (*netlist.entries, *(pair.entry for pair in netlist.couplings)):
        part = next((part for part in design.subject.parts if part.name == entry.original), None)
        if part is None:
            values = {key: (entry.get(chosen, key), each.unit) for key, each in entry.parameters.items()}
            words = [_described(key, *value) for key, value in values.items() if value[0] and "volume" not in key]
            words += [str(name) for key, name in entry.table.items() if key in ("file", "parts")]
            if entry.derating:
                words.append(f"keeps {100 * entry.derating.at(entry.get(chosen, 'bias')):.0f} %")
            if entry.capture:
                words = [str(entry.table["waveform"]["file"]), show(entry.capture.frequency, "Hz")]
            kind, volume = chosen.get(f"{entry.original}_part", entry.kind.replace("_", " ")), entry.volume(chosen)
        else:
            own = {
                name: design.values[key]
                for name, key in part.keys.items()
                if key in design.values and name not in part.shared
            }
            words = [
                _described(name, getattr(value, "name", value), part.subject.parameters[name].unit)
                for name, value in own.items()
                if getattr(value, "name", value)
            ]
            kind, volume = (
                part.subject.builder.kind.replace("_", " "),
                design.metrics[part.metric_key("envelope_volume")],
            )
        rows.append((entry.name, kind, ", ".join(words), f"{volume * 1e6:.3g}" if volume else ""))
    return Grid("", ("part", "kind", "values", "cm³"), rows)


def _described(key: str, value: Any, unit: str) -> str:
    if key == "tolerance":
        return f"±{100 * value:g} %"
    name = {"value": "", "esr": "ESR", "esl": "ESL"}.get(key, key.replace("_", " "))
    return f"{name} {written(key, value, unit)}".strip()
