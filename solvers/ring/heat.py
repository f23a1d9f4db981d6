"""The paths of heat through windings on a ring."""

import numpy as np

from emdesign.arrays import Number
from emdesign.geometries import Choke
from emdesign.geometries.fit import row_length
from emdesign.solvers.heat.network import FERRITE, AirGap, HeatPaths, WireSection, rounded_cylinder

_LEAST_BARE = 1e-6  # of the winding's surface: keeps 0/0 away from a ring that is wound all over


def heat_paths(choke: Choke) -> HeatPaths:
    return ring_paths(
        (choke.inner_radius, choke.outer_radius, choke.height),
        WireSection.of(choke.conductor),
        clearance=choke.core_clearance,
        layers=choke.layers,
        layer_gap=choke.layer_gap,
        sectors=choke.sectors,
        span=choke.winding_span,
        per_layer=choke.windings * choke.turns_per_layer,
    )


def ring_paths(
    ring: tuple[Number, Number, Number],
    wire: WireSection,
    *,
    clearance: Number,
    layers: Number,
    layer_gap: Number,
    sectors: Number,
    span: Number,
    per_layer: Number,
) -> HeatPaths:
    """Of one ring, or of many.

    Args:
        ring: Its inner radius, its outer radius and its height.
        wire: Which is round.
        clearance: From the ring to the metal of the first layer.
        layers: Of each winding.
        layer_gap: From metal to metal.
        sectors: How many the windings fill.
        span: The angle of each.
        per_layer: The turns of all windings in one layer.
    """
    inner, outer, height = ring
    middle = (inner + outer) / 2
    radius = wire.rounding + wire.enamel
    build = clearance + row_length(layers, 2 * wire.rounding, layer_gap) + wire.enamel
    wound = sectors * span
    # Turns that lie further apart than their own circumference leave the rest of the ring open.
    covered = np.minimum(wound * middle, per_layer * 2 * np.pi * radius)

    def perimeter(offset: Number) -> Number:
        return 2 * (outer - inner + height + np.pi * offset)

    of_winding = covered * perimeter(build)
    of_core = (2 * np.pi * middle - covered) * perimeter(0.0)
    # Surfaces that face each other share their air, so the ring sheds no more than its hull would.
    hull = rounded_cylinder(outer + build, height + 2 * build, build)
    seen = np.minimum(hull / (of_winding + of_core), 1.0)
    # What the arcs between the sectors shed flows there along the core, by two ends of each.
    all_round = 2 * np.pi * middle / (FERRITE * (outer - inner) * height)
    along_core = all_round / (3 * (2 * sectors) ** 2)
    of_arcs = (2 * np.pi - wound) * middle * perimeter(0.0)
    arcs_share = of_arcs / np.maximum(of_core, of_winding * _LEAST_BARE)
    through_layers = wire.through(layers, 2 * wire.rounding, layer_gap)
    return HeatPaths(
        across=through_layers / (covered * perimeter((clearance + build) / 2)),
        inward=AirGap(covered * perimeter(clearance / 2), wire.air_to(clearance)),
        winding_area=seen * of_winding,
        core_area=seen * of_core,
        core_resistance=along_core * arcs_share**2,
        stands_on_core=False,
    )
