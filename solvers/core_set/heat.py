"""The paths of heat through a winding in the window of a core set."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Number
from emdesign.geometries import CoreSet
from emdesign.geometries.component import SMALLEST
from emdesign.geometries.core_shape import CoreShape
from emdesign.geometries.fit import row_length
from emdesign.materials.thermal import PLASTIC, metal_conductivity
from emdesign.solvers.heat.network import AIR_BETWEEN_TURNS, FERRITE, AirGap, HeatPaths, WireSection

_TUBE_WALL = 0.75  # of the room that a bobbin's tube takes. The rest is its play.


class Window(NamedTuple):
    """What heat sees of a shape."""

    width: Number
    height: Number
    leg_perimeter: Number
    leg_area: Number
    covered: Number  # the share of a turn that lies under the yokes
    walled: Number  # and the share that faces an outer leg
    outside: Number  # the core's area that the air cools

    @classmethod
    def of(cls, shape: CoreShape) -> "Window":
        plan, width = shape.plan, shape.window_width
        all_round = width * (plan.leg.perimeter + np.pi * width)
        covered = min((plan.yoke.area - plan.leg.area - shape.wall_area) / all_round, 1.0)
        walled = covered * bool(plan.walls)
        facing = walled * (plan.leg.perimeter + 2 * np.pi * width)
        of_walls = max(sum(wall.perimeter for wall in plan.walls) - facing, 0.0) * 2 * shape.D
        # The window's openings count half, since heat reaches them through still air.
        openings = max(plan.yoke.perimeter * 2 * shape.D - of_walls, 0.0) * walled
        of_yokes = 2 * plan.yoke.area + plan.yoke.perimeter * 2 * (shape.B - shape.D)
        outside = of_yokes + of_walls + openings / 2
        return cls(width, 2 * shape.D, plan.leg.perimeter, shape.leg_area, covered, walled, outside)


def heat_paths(part: CoreSet) -> HeatPaths:
    conductor, wire = part.conductor, WireSection.of(part.conductor)
    paths = window_paths(
        Window.of(part.halves),
        wire,
        tube=part.fitted_bobbin.tube,
        clearance=part.core_clearance,
        counts=(part.radial_count, part.turns_per_layer * part.bundle[1]),
        sizes=(conductor.width, conductor.height),
        gaps=(part.layer_gap, part.turn_gap),
    )
    strips = part.layers * part.parallel  # of wire, each of which runs from end to end
    through_wire = metal_conductivity(part.wire) * conductor.metal_area * strips**2 / part.wire_length
    return replace(paths, places=part.turns_per_layer, through_wire=through_wire)


def window_paths(
    window: Window,
    wire: WireSection,
    *,
    tube: Number,
    clearance: Number,
    counts: tuple[Number, Number],
    sizes: tuple[Number, Number],
    gaps: tuple[Number, Number],
) -> HeatPaths:
    """Of one core set, or of many. Each pair is away from the leg, and along it.

    Args:
        window: Of the shape.
        wire: Round or flat.
        tube: The room that the bobbin's tube takes, or 0.
        clearance: From the centre leg to the metal of the first layer.
        counts: Of wires.
        sizes: Of one wire's metal.
        gaps: From metal to metal.
    """
    build, length = (row_length(*each) for each in zip(counts, sizes, gaps, strict=True))
    across, along = (wire.through(*each) for each in zip(counts, sizes, gaps, strict=True))
    to_wall = np.maximum(window.width - clearance - build, SMALLEST)
    to_yoke = np.maximum(window.height - length, SMALLEST) / 2

    def girth(offset: Number) -> Number:
        return window.leg_perimeter + 2 * np.pi * offset

    middle = girth(clearance + build / 2)
    outer = girth(clearance + build)
    plastic = _TUBE_WALL * tube * (tube <= clearance)  # A winding that lies within the tube's room has no bobbin.
    to_leg = wire.air_to(clearance - plastic) + plastic * AIR_BETWEEN_TURNS / PLASTIC
    # Heat spreads from the ends of a face, by about the width of the gap that it crosses.
    facing_leg = girth(clearance / 2) * (length + np.minimum(clearance, to_yoke))
    spread = np.minimum(to_wall, to_yoke)
    facing_wall = window.walled * girth(window.width - to_wall / 2) * (length + spread)
    facing_yokes = 2 * window.covered * middle * (build + spread)

    # A drum's winding sheds its heat through the still air between its flanges.
    is_drum = window.walled == 0
    between_flanges = girth(window.width) * window.height
    beside_walls = (1 - window.walled) * (outer * length + 2 * middle * build)
    return HeatPaths(
        across=across / (middle * length),
        along=along / (middle * build),
        inward=AirGap(facing_leg, to_leg),
        outward=AirGap(facing_wall, wire.air_to(to_wall)),
        ends=AirGap(facing_yokes, wire.air_to(to_yoke)),
        winding_area=np.where(is_drum, between_flanges, beside_walls),
        shelter=is_drum * to_wall,
        core_area=window.outside,
        core_resistance=window.height / (12 * FERRITE * window.leg_area),
    )
