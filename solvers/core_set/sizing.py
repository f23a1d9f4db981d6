"""Many core sets at once, by hand formulas."""

import numpy as np

from emdesign.geometries.component import SMALLEST
from emdesign.geometries.core_path import path_of
from emdesign.geometries.core_set import USUAL_GRADE
from emdesign.geometries.core_shape import CoreShape
from emdesign.geometries.fit import room_in_window, row_length
from emdesign.solvers.core_set.analytic.circuit import round_the_outside
from emdesign.solvers.core_set.heat import Window, window_paths
from emdesign.solvers.heat.network import HeatPaths
from emdesign.solvers.sizing import Columns, Sizing, layering, sized_wire

# The reluctance that saturation adds goes about as this power of the flux density, so the narrow pieces count most.
_KNEE = 6
_ENAMELLED = ("enamel", "enamel_grade", "litz")
_STACKED_OUTSIDE = 0.55  # of an E core's outside, about: what each further set of a stack adds
_SMALL_GAP = 20e-6  # metres: about as much reluctance as a ferrite set's own


def sizing(keys: Columns) -> Sizing:
    width, half_height, set_height, residual, tube, flange, rim = keys.of("shape", _window)
    core_factor, area, saturating_area, leg_area, wall_area, outside = keys.of("shape", _path)
    perimeter, leg_width, depth, reach = keys.of("shape", _plan)
    stacks, wires, layers, gaps = (keys.get(name, 1) for name in ("stacks", "parallel", "layers", "gaps"))
    tube, flange, rim = (each * keys.get("bobbin", True) for each in (tube, flange, rim))
    wire = sized_wire(keys, USUAL_GRADE)
    turn_gap, layer_gap = (keys.get(name, 2 * wire.enamel) for name in ("turn_gap", "layer_gap"))
    clearance = keys.get("core_clearance", tube + wire.enamel)
    has_enamel = keys.get("turn_gap") is None or any(keys.get(name) is not None for name in _ENAMELLED)
    enamel = wire.enamel * has_enamel

    per_layer, mean_layer, filled = layering(keys)
    diameter = 2 * wire.radius
    pitch = diameter + layer_gap
    first = clearance + wire.radius
    last = first + (layers - 1) * pitch
    build = last + wire.radius + enamel
    length = row_length(per_layer * wires, diameter, turn_gap, enamel)
    outer_gap = keys.get("spacer", 0.0) + residual
    window_height = 2 * half_height + outer_gap
    gap = keys.get("gap", 0.0) + outer_gap
    room_across, room_along = room_in_window((width, window_height), clearance - enamel, rim, flange)
    margins = (
        room_along / length - 1,
        room_across / row_length(layers, diameter, layer_gap, enamel) - 1,
        1 - gap / window_height,
        np.where((stacks > 1) & (depth == 0), -1.0, filled),  # A round leg cannot be stacked.
    )

    perimeter = perimeter + 2 * depth * (stacks - 1)
    turn_length = perimeter + 2 * np.pi * (first + mean_layer * pitch)
    # A gap's field reaches the turns along semicircles, out to their mean distance from it.
    distance = np.sqrt(first * last)
    each_gap = np.maximum(gap / gaps, SMALLEST)
    fringe_diameter = np.hypot(2 * distance, length / 2)
    fringing = perimeter / np.pi * np.log1p(fringe_diameter / (gaps * each_gap))
    of_centre_gaps = gaps / (stacks * leg_area / each_gap + fringing)
    of_outer_gap = 1 / (stacks * wall_area / np.maximum(outer_gap, SMALLEST) + outside)

    # The mean square field at the wires. On the leg's face, a gap is a line current with its image: H = N·I/(π·r).
    subtended = 2 * np.arctan(length / (2 * distance))
    of_fringing = subtended / (np.pi**2 * distance * length * gaps)
    without_gap = 1 / (3 * window_height**2)  # It rises evenly across the winding.
    in_gap = gap / (gap + _SMALL_GAP)  # the share of the ampere-turns

    core_radius = np.sqrt(reach**2 + (stacks**2 - 1) * depth**2 / 4)
    winding_radius = np.hypot(leg_width, stacks * depth) / 2 + build

    def heat_paths() -> HeatPaths:
        one = Window(*keys.of("shape", Window.of))
        outside_area = one.outside * (1 + (stacks - 1) * _STACKED_OUTSIDE)
        return window_paths(
            one._replace(leg_perimeter=perimeter, leg_area=stacks * leg_area, outside=outside_area),
            wire.section,
            tube=tube,
            clearance=clearance,
            counts=(layers, per_layer * wires),
            sizes=(diameter, diameter),
            gaps=(layer_gap, turn_gap),
        )

    return Sizing(
        margins=margins,
        wire=wire,
        wires=wires,
        turn_length=turn_length,
        field_square=in_gap**2 * of_fringing + (1 - in_gap) ** 2 * without_gap,
        core_factor=core_factor / stacks,
        area=area * stacks,
        saturating_area=saturating_area * stacks,
        gap_reluctance=of_centre_gaps + of_outer_gap,
        air_permeance=turn_length * first / (2 * window_height),
        radius=np.maximum(core_radius, winding_radius),
        height=set_height + outer_gap,
        window_area=width * window_height,
        heat_paths=heat_paths,
    )


def _window(shape: CoreShape) -> tuple[float, ...]:
    bobbin = (shape.bobbin.tube, shape.bobbin.flange, shape.bobbin.rim) if shape.bobbin else (0.0, 0.0, 0.0)
    return shape.window_width, shape.D, 2 * shape.B, shape.residual_gap, *bobbin


def _path(shape: CoreShape) -> tuple[float, ...]:
    path = path_of(shape)
    reluctances = path.lengths / path.areas
    saturating_area = np.average(path.areas**-_KNEE, weights=reluctances) ** (-1 / _KNEE)
    areas = path.effective_area, saturating_area, shape.leg_area, shape.wall_area
    return path.core_factor, *areas, round_the_outside(shape)


def _plan(shape: CoreShape) -> tuple[float, ...]:
    """A turn's length on the leg, the leg's width, its depth if it is flat, and the yoke's reach."""
    sides = shape.leg_sides
    return 2 * sum(sides) or np.pi * shape.F, shape.F, sides[1], shape.plan.yoke.reach
