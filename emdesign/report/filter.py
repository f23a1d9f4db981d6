"""The sections about a filter: its margins, its schematic, its emission and responses, and its parts."""

from collections.abc import Mapping
from typing import Any

from emdesign.filters.entry import Entry
from emdesign.filters.evaluation import FilterEvaluation
from emdesign.geometries import Component
from emdesign.jobs.result import Result
from emdesign.report.board import board_picture, coupling_tables
from emdesign.report.compliance import spectra, stability, verdict
from emdesign.report.page import Grid, Picture, Section, attempted
from emdesign.report.perspective import perspective
from emdesign.report.responses import responses
from emdesign.report.schematic import schematic
from emdesign.report.values import in_words, written
from emdesign.report.wording import component_words
from emdesign.study.subject import Evaluation
from emdesign.units import show

MOST_SYMBOLS, MOST_PARTS_DRAWN = 40, 4
_KEY_NAMES = {"value": "", "esr": "ESR", "esl": "ESL"}


def sections(evaluation: Evaluation, result: Result | None) -> list[Section]:
    if not isinstance(evaluation, FilterEvaluation):
        return []
    wound = {
        part.name: part.subject.builder.component(part.own(evaluation.values)) for part in evaluation.subject.parts
    }
    pictures = [
        Picture(perspective(component.assembly), f'The part "{name}", to scale.')
        for name, component in list(wound.items())[:MOST_PARTS_DRAWN]
    ]
    return [
        verdict(evaluation),
        Section("The filter", _circuit(evaluation)),
        attempted("Layout", lambda: [*board_picture(evaluation), *coupling_tables(evaluation)]),
        attempted("Against the limits", lambda: [*spectra(evaluation), *stability(evaluation)]),
        attempted("Responses", lambda: responses(evaluation, result)),
        Section("Parts", [_parts(evaluation, wound), *pictures]),
    ]


def _circuit(design: FilterEvaluation) -> list[Picture]:
    netlist, values = design.subject.netlist.chosen(design.values)
    if len(netlist.entries) > MOST_SYMBOLS:
        return []
    cores = {part.name: part.cores for part in design.subject.parts}
    words = ["The circuit."]
    if cores:
        words.append("A dot marks the start of a winding.")
    if netlist.converter:
        words.append("The converter's parts are orange.")
    return [Picture(schematic(netlist, values, cores), " ".join(words), wide=True)]


def _parts(design: FilterEvaluation, wound: Mapping[str, Component]) -> Grid:
    netlist, chosen = design.subject.netlist.chosen(design.values)
    modelled = {part.name: part for part in design.subject.parts}
    rows = []
    for entry in (*netlist.entries, *(pair.entry for pair in netlist.couplings)):
        if part := modelled.get(entry.original):
            kind = in_words(part.subject.builder.kind)
            words = component_words(wound[part.name]).removesuffix(".")
            volume = design.metrics[part.metric_key("envelope_volume")]
        else:
            kind = chosen.get(f"{entry.original}_part", in_words(entry.kind))
            words = ", ".join(_ratings(entry, chosen))
            volume = entry.volume(chosen)
        rows.append((entry.name, kind, words, show(volume, "m³", 3) if volume else ""))
    return Grid("", ("part", "kind", "values", "volume"), rows)


def _ratings(entry: Entry, chosen: Mapping[str, Any]) -> list[str]:
    """Of a bought part or a source."""
    if entry.capture:
        return [str(entry.table["waveform"]["file"]), show(entry.capture.frequency, "Hz")]
    words = []
    for key, parameter in entry.parameters.items():
        if (value := entry.get(chosen, key)) and "volume" not in key:
            name = _KEY_NAMES.get(key, in_words(key))
            described = f"{name} {written(key, value, parameter.unit)}".strip()
            words.append(f"±{100 * value:g} %" if key == "tolerance" else described)
    words += [str(name) for key, name in entry.table.items() if key in ("file", "parts")]
    if entry.derating:
        words.append(f"derated to {100 * entry.derating.at(entry.get(chosen, 'bias')):.0f} %")
    return words
