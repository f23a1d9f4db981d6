"""The build sheet: one printable page for each wound part, with all that a winder needs."""

import math
from dataclasses import dataclass
from typing import Any

from emdesign.errors import InputError
from emdesign.filters.subject import FilterEvaluation
from emdesign.geometries import Component, Winding
from emdesign.geometries.roles import Role
from emdesign.geometries.turns import CoaxialTurns
from emdesign.materials import Conductor, Core
from emdesign.operation import acceptance
from emdesign.operation.acceptance import AcceptanceLimit, acceptance_limits
from emdesign.operation.field_model import FieldModel
from emdesign.operation.operation import Operation
from emdesign.operation.subject import ComponentEvaluation
from emdesign.operation.tolerances import CoreTolerances
from emdesign.report.dimensions import dimensioned
from emdesign.report.page import Grid, Picture, styled, template
from emdesign.report.perspective import is_cut_away, perspective
from emdesign.report.values import in_words, written
from emdesign.report.wording import (
    component_words,
    counted_noun,
    material_words,
    millimetres,
    own_keys,
    shape_name,
    size_words,
    wire_words,
)
from emdesign.study.parameters import parameters_of
from emdesign.study.subject import Evaluation
from emdesign.units import rounded, show

LEADS = 0.1  # m of each wire, for its two ends together
_PLACES = 5  # of a metre: a winder works to a hundredth of a millimetre at best
_DIGITS = 3  # of a test limit
# The keys that the tables of core and windings give in their own words.
_TOLD = ("core", "shape", "gap", "gaps", "turns", "layers", "strands", "strand_radius", "winding", "bobbin", "parallel")
_CONNECTIONS = {
    "common_mode_inductance": "the windings in parallel, fluxes adding",
    "leakage_inductance": "two windings in series, fluxes opposing",
}


@dataclass(frozen=True)
class BuildSheet:
    part: str  # its name in a filter
    summary: str
    pictures: list[Picture]
    tables: list[Grid]
    tests: Grid
    notes: list[str]


def sheet_page(evaluation: Evaluation, title: str) -> str:
    """Of a component, or of each of a filter's modelled parts."""
    parts = _wound_parts(evaluation)
    if not parts:
        raise InputError("this design has no wound part on a built-in model, and so no build sheet.")
    with styled():
        sheets = [_sheet(name, component, tolerances, at) for name, (component, tolerances, at) in parts.items()]
        return template("sheet.html").render(title=title, sheets=sheets)


def _wound_parts(evaluation: Evaluation) -> dict[str, tuple[Component, CoreTolerances, Operation]]:
    """By name: each as the study gives it, its tolerances, and its operation in service."""
    if isinstance(evaluation, ComponentEvaluation):
        corners = evaluation.corners
        heaviest = max(corners.nominal.each, key=lambda at: at.winding_currents.peak_current)
        return {"": (corners.component, corners.tolerances, heaviest)}
    if isinstance(evaluation, FilterEvaluation):
        parts = [(part, part.subject.builder, part.own(evaluation.values)) for part in evaluation.subject.parts]
        return {
            part.name: (builder.component(own), builder.tolerances(own), evaluation.operations[part.name])
            for part, builder, own in parts
        }
    return {}


def _sheet(name: str, component: Component, tolerances: CoreTolerances, in_service: Operation) -> BuildSheet:
    single = component.alone
    model = FieldModel.named(in_service.model.name, single.assembly) if single is not component else in_service.model
    limits = acceptance_limits(single, tolerances, model, in_service.winding_currents.peak_current)
    view = "Cut away, without" if is_cut_away(single.assembly) else "Without"
    pictures = [
        Picture(dimensioned(single.assembly, own_keys(single).get("gap") or 0.0), "Cross-section, in millimetres."),
        Picture(perspective(single.assembly, 3.0, 3.4), f"{view} leads and insulation."),
    ]
    tables = [_core(single, limits[0]), *_windings(single), _whole(single)]
    notes = [
        f"Designed for {_service(in_service)}. Solved on {model.name}.",
        "The limits allow for the tolerances of the core, the gap and the winding. Measure without the leads.",
        *_untoleranced(single, tolerances),
        *_unconfirmed(single),
        *in_service.warnings,
    ]
    return BuildSheet(name, component_words(component), pictures, tables, _tests(limits, single.role), notes)


def _service(at: Operation) -> str:
    rms, peak = show(at.winding_currents.rms_current, "A", 3), show(at.winding_currents.peak_current, "A", 3)
    return f"{rms} rms and {peak} peak at {show(at.frequency[0], 'Hz')}" if at.frequency[0] else f"{peak} DC"


def _untoleranced(component: Component, tolerances: CoreTolerances) -> list[str]:
    if tolerances.permeability_tolerance is not None or all(core.material.spread for core in component.assembly.cores):
        return []
    return ["The core's material has no tolerance, so these limits are too narrow. Give permeability_tolerance."]


def _unconfirmed(component: Component) -> list[str]:
    if not shape_name(component):
        return []
    return ["Not every shape is sold in every material. Confirm this pair with your supplier."]


def _core(component: Component, inductance: AcceptanceLimit) -> Grid:
    regions = component.assembly.regions
    if not regions:
        return Grid("Core", (), [("none", "")])
    rows = [("shape", shape_name(component))] if shape_name(component) else []
    if len(regions) == 1 and component.assembly.cores:
        rows.append(("material", material_words(regions[0].material)))
    else:
        rows += [(each.name, f"{material_words(each.material)}, {size_words(each.solid.extent)}") for each in regions]
    rows += component.build_notes.items()
    if component.assembly.cores:
        turns = component.assembly.windings[0].turns
        rows.append(("A_L, wound", show(inductance.nominal / turns**2, "H", 3)))
    return Grid("Core", (), rows)


def _windings(component: Component) -> list[Grid]:
    """Equal windings share a table."""
    alike: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for winding in component.assembly.windings:
        alike.setdefault(_winding_rows(winding), []).append(in_words(winding.name))
    return [
        Grid(", ".join(names).capitalize() + (", each" if len(names) > 1 else ""), (), rows)
        for rows, names in alike.items()
    ]


def _winding_rows(winding: Winding) -> tuple[tuple[str, str], ...]:
    conductor, wires = winding.conductor, winding.parallel
    length = winding.length / wires
    in_parallel, each = (f"{wires} in parallel, of ", ", each") if wires > 1 else ("", "")
    rows = [
        ("wire", in_parallel + wire_words(conductor)),
        ("turns", str(winding.turns)),
        ("layers", _layers([row.count * conductor.passes for row in winding.rows[::wires]])),
        (f"length{each}", f"{length:.3g} m; cut {rounded(length + LEADS, math.ceil, 2):.3g} m"),
    ]
    if all(isinstance(row, CoaxialTurns) for row in winding.rows):
        rows.append(("wound size", size_words(winding.extent)))
    return tuple(rows)


def _layers(turns: list[int]) -> str:
    if len(turns) == 1:
        return "1"
    if len(set(turns)) == 1:
        return f"{len(turns)}, of {counted_noun(turns[0], 'turn')} each"
    return f"{' + '.join(map(str, turns))} turns, first to last"


def _whole(component: Component) -> Grid:
    """Its size and mass, and its other keys that are not at their defaults."""
    assembly = component.assembly
    radius, height = assembly.parts[0].envelope
    rows = [("fits within", f"Ø {millimetres(2 * radius)} × {millimetres(height)} mm")]
    masses = [_mass(region.material, region.solid.volume) for region in assembly.regions]
    masses += [_mass(each.conductor.metal, _metal_volume(each)) for each in assembly.windings]
    if all(masses):
        rows.append(("mass of core and metal", f"{1e3 * sum(masses):.3g} g"))
    parameters = parameters_of(type(component))
    for name, value in own_keys(component).items():
        if type(value) in (int, float, str) and value != parameters[name].default and not _is_told(name):
            unit = parameters[name].unit
            rows.append((in_words(name), written(name, round(value, _PLACES) if unit == "m" else value, unit)))
    return Grid("The part", (), rows)


def _is_told(key: str) -> bool:
    return key in _TOLD or key.startswith("wire")


def _metal_volume(winding: Winding) -> float:
    return winding.volume * winding.conductor.metal_area / winding.conductor.area


def _mass(material: Any, volume: float) -> float:
    """0 for a material whose density is not known."""
    return material.density * volume if isinstance(material, Core | Conductor) else 0.0


def _tests(limits: list[AcceptanceLimit], role: Role) -> Grid:
    def bound(value: float | None, unit: str, outwards: Any) -> str:
        return "" if value is None else show(rounded(value, outwards, _DIGITS), unit, _DIGITS)

    rows = [
        (
            in_words(each.quantity).replace("dc resistance", "DC resistance"),
            _conditions(each, role),
            bound(each.least, each.unit, math.floor),
            show(each.nominal, each.unit, _DIGITS),
            bound(each.most, each.unit, math.ceil),
        )
        for each in limits
    ]
    caption = f"Tests, at {acceptance.TEST_TEMPERATURE:g} °C"
    return Grid(caption, ("quantity", "conditions", "min.", "nominal", "max."), rows)


def _conditions(limit: AcceptanceLimit, role: Role) -> str:
    if not limit.frequency:
        return "four-wire"
    words = [show(limit.frequency, "Hz"), show(limit.voltage, "V")]
    if limit.quantity in _CONNECTIONS:
        words.append(_CONNECTIONS[limit.quantity])
    elif limit.quantity == "inductance" and role.windings > 1:
        words.append(_driven(role))
    if limit.bias:
        words.append(f"{show(limit.bias, 'A', 3)} DC load current")
    return ", ".join(words)


def _driven(role: Role) -> str:
    """Which of several coupled windings carry the current."""
    if not role.magnetising[1:].any():
        return f"across {in_words(role.names[0])}, with the others open"
    return f"with currents of {' : '.join(f'{each:g}' for each in role.magnetising)} in the windings"
