"""Many wound rings at once, by hand formulas."""

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.catalogue import Toroid
from emdesign.geometries.choke import Choke
from emdesign.geometries.fit import room_in_hole
from emdesign.materials import Core
from emdesign.solvers.ring.heat import ring_paths
from emdesign.solvers.sizing import Columns, Sizing, layering, sized_wire

# Nave, "On modeling the common mode inductor" (1991): the effective permeability of a rod, against its slenderness.
_ROD_FACTOR, _ROD_EXPONENT = 2.5, 1.45


def sizing(keys: Columns) -> Sizing:
    inner, outer, height, coating, powder_fill = keys.of("shape", _ring)
    height = height * keys.get("stacks", 1)
    windings = keys.get("windings", Choke.windings)
    layers = keys.get("layers", 1)
    span = keys.get("winding_span")
    sectors = 1 if keys.get("arrangement") == "bifilar" else windings
    wire = sized_wire(keys)
    per_layer, mean_layer, filled = layering(keys)
    layer_gap = keys.get("layer_gap", Choke.layer_gap)
    clearance = keys.get("core_clearance", coating + wire.enamel)
    outside_radius = wire.radius + wire.enamel

    # From the core to the wires' centres
    pitch = 2 * wire.radius + layer_gap
    first = clearance + wire.radius
    last = first + (layers - 1) * pitch
    offset = first + mean_layer * pitch

    def room(offset: Array, turns: Array) -> Array:
        wires = np.maximum(turns, 1) * windings / sectors
        return room_in_hole(inner - offset, wires, span, sectors, outside_radius) / outside_radius

    of_last = room(last, keys.get("turns") - (layers - 1) * per_layer)
    of_last_full = room(np.maximum(last - pitch, first), per_layer)

    width = outer - inner
    middle = (inner + outer) / 2
    turn_length = 2 * (width + height + np.pi * offset)
    logarithm = np.log(outer / inner)
    magnetic_height = height * np.where(keys.of("core", _is_powder), powder_fill, 1)
    core_factor = 2 * np.pi / (magnetic_height * logarithm)
    area = magnetic_height * logarithm**2 / (1 / inner - 1 / outer)

    # For the leakage flux, each winding lies on a rod of half the ring's length.
    slenderness = np.sqrt(np.pi / area) * np.pi * middle
    rod_permeability = _ROD_FACTOR * slenderness**_ROD_EXPONENT
    path_share = np.sqrt(span / (2 * np.pi) + np.sin(span / 2) / np.pi)
    leakage = rod_permeability / (core_factor * path_share)

    # The field falls evenly through the layers, from N·I over the winding's arc at the core.
    mean_square = 1 / 3 - 1 / (12 * layers**2)
    squared_arc = span**2 * np.maximum(inner - offset, wire.radius) * outer
    return Sizing(
        margins=(of_last, of_last_full, filled),
        wire=wire,
        wires=np.ones(1),
        turn_length=turn_length,
        field_square=mean_square / squared_arc,
        core_factor=core_factor,
        area=area,
        saturating_area=area,
        gap_reluctance=np.zeros(1),
        air_permeance=turn_length * offset / (span * middle),
        radius=outer + last + outside_radius,
        height=height + 2 * (last + outside_radius),
        window_area=np.pi * inner**2,
        heat_paths=lambda: ring_paths(
            (inner, outer, height),
            wire.section,
            clearance=clearance,
            layers=layers,
            layer_gap=layer_gap,
            sectors=sectors,
            span=span,
            per_layer=windings * per_layer,
        ),
        leakage_permeance=leakage,
    )


def _ring(shape: Toroid) -> tuple[float, ...]:
    return shape.B / 2, shape.A / 2, shape.C, shape.coating, shape.powder_fill


def _is_powder(core: Core | None) -> bool:
    return core is not None and core.is_powder
