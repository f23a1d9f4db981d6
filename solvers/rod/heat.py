"""The paths of heat through a winding on a rod."""

import math

from emdesign.geometries import Solenoid
from emdesign.solvers.heat.network import AirGap, HeatPaths, WireSection, rounded_cylinder


def heat_paths(coil: Solenoid) -> HeatPaths:
    """In an air coil, the air of the bore stands for the core."""
    wire = WireSection.of(coil.conductor)
    radius = coil.conductor.outside_radius
    extent = coil.assembly.windings[0].extent
    covered = min(2 * math.pi * radius / coil.pitch, 1.0)  # Turns that lie far apart leave the rest open.
    inner_face, outer_face = (2 * math.pi * r * extent.height * covered for r in (extent.inner, extent.outer))
    mean_face = (inner_face + outer_face) / 2
    across = wire.through(coil.layers, 2 * coil.wire_radius, coil.turn_gap) / mean_face
    across /= 1 + (extent.width / extent.height) ** 2  # A short, deep winding sheds its heat by its ends too.
    hull = rounded_cylinder(extent.outer, extent.height, radius)
    if coil.core is None:
        exposed = inner_face + outer_face + 2 * math.pi * (extent.outer**2 - extent.inner**2)
        half = min(hull, exposed) / 2
        inward = AirGap(inner_face, wire.air_to(0.0))
        return HeatPaths(across=across, inward=inward, winding_area=half, core_area=half, stands_on_core=False)

    beneath = 2 * math.pi * coil.core_radius * extent.height
    overhang = max(coil.core_length - extent.height, 0.0) / 2
    rod_ends = 2 * coil.core_area + 4 * math.pi * coil.core_radius * overhang
    # Heat enters the rod evenly under the winding, and leaves it evenly along both its ends.
    along_rod = (extent.height / 12 + overhang / 6) / (coil.core.thermal_conductivity * coil.core_area)
    # A row of wires with gaps between them conducts as if it lay further off, by about a fifth of a gap.
    spread = (covered * coil.pitch - 2 * radius) / 5
    bare = (1 - covered) * beneath
    between_turns = (1 - covered) * 2 * math.pi * extent.outer * extent.height
    return HeatPaths(
        across=across,
        inward=AirGap((inner_face + covered * beneath) / 2, wire.air_to(coil.core_clearance) + spread),
        winding_area=hull - 2 * coil.core_area - between_turns,
        core_area=rod_ends + bare,
        core_resistance=along_rod * (rod_ends / (rod_ends + bare)) ** 2,
    )
