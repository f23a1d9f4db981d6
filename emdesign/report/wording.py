"""A component in an engineer's words, from its assembly."""

import math
from dataclasses import fields
from typing import Any

from emdesign.geometries import Component, Winding
from emdesign.geometries.assembly import Material
from emdesign.geometries.solids import Rectangle
from emdesign.geometries.wires import RectangularWire, RoundWire, Wire
from emdesign.materials import Conductor, Core
from emdesign.materials.wire_sizes import SERIES
from emdesign.units import show

_FOIL = 10  # a flat conductor that is this many times as high as it is thick is called foil


def component_words(component: Component) -> str:
    """One sentence: the windings, and what they are wound on."""
    single = component.alone
    part = single.assembly.parts[0]
    windings = [winding_words(winding) for winding in part.windings]
    if len(windings) > 1 and len(set(windings)) == 1:
        wound = f"{len(windings)} windings of {windings[0]}"
    else:
        wound = " and ".join(windings)
    copies = len(component.assembly.parts)
    sentence = f"{wound}, {core_words(single)}"
    return f"{copies} parts, each with {sentence}." if copies > 1 else f"{sentence}."


def winding_words(winding: Winding) -> str:
    turns = counted_noun(winding.turns, "turn")
    layers = f" in {len(winding.rows)} layers" if len(winding.rows) > 1 else ""
    return f"{turns} of {wire_words(winding.conductor)}{layers}"


def wire_words(wire: Wire) -> str:
    metal = f"{wire.metal.name} " if wire.metal.name else ""
    if isinstance(wire, RectangularWire):
        form = "foil" if wire.height >= _FOIL * wire.width else "flat wire"
        return f"{millimetres(wire.width)} × {millimetres(wire.height)} mm {metal}{form}"
    if not isinstance(wire, RoundWire):
        return wire_words(wire.wire)
    if wire.strands > 1:
        return f"{wire.strands} × {millimetres(2 * wire.strand_radius)} mm {metal}litz"
    gauge = next((name for name, radius in SERIES["AWG"].items() if math.isclose(radius, wire.radius)), None)
    diameter = f"Ø {millimetres(wire.width)} mm"
    return f"{gauge} ({diameter}) {metal}wire" if gauge else f"{diameter} {metal}wire"


def core_words(component: Component) -> str:
    materials = dict.fromkeys(material_words(core.material) for core in component.assembly.cores)
    if not materials:
        return f"without a core, {size_words(component.assembly.parts[0].extent)} in all"
    keys, cores = own_keys(component), component.assembly.cores
    shape = shape_name(component)
    if shape and keys.get("stacks", 1) > 1:
        shape = f"{keys['stacks']} stacked {shape}"
    if shape:
        base = f"{shape} in"
    else:
        base = f"a {size_words(cores[0].solid.extent)} core of" if len(cores) == 1 else f"{len(cores)} cores of"
    gap = f", with a gap of {show(keys['gap'], 'm', 3)}" if keys.get("gap") else ""
    return f"on {base} {' and '.join(materials)}{gap}"


def shape_name(component: Component) -> str:
    """Of its core, if that is from a catalogue."""
    return getattr(own_keys(component).get("shape"), "name", "")


def size_words(cylinder: Rectangle) -> str:
    """The outer diameter, any inner one, and the height."""
    bore = f"/{millimetres(2 * cylinder.inner)}" if cylinder.inner else ""
    return f"Ø {millimetres(2 * cylinder.outer)}{bore} × {millimetres(cylinder.height)} mm"


def material_words(material: Material) -> str:
    if isinstance(material, Core):
        return material.name or f"μr = {material.mu_r.real:g}"
    return (material.name or "metal") if isinstance(material, Conductor) else "insulator"


def own_keys(component: Component) -> dict[str, Any]:
    """The component's keys and their values, defaults included."""
    return {field.name: getattr(component, field.name) for field in fields(component)}


def millimetres(length: float) -> str:
    return show(1e3 * length, "", 3)


def counted_noun(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
