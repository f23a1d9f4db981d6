"""How placed parts change each other's inductances, and what a chassis does to them. See docs/models/layout.md.

The chassis is an infinite, earthed, perfectly conducting plane z = `plane` below all parts, or None.
Shapes: n placements, P parts, F frequencies, W windings of all parts in their order.
"""

from collections.abc import Sequence

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.assembly import Assembly, Part
from emdesign.geometries.imported import Imported
from emdesign.geometries.pose import UNMOVED
from emdesign.materials import Conductor
from emdesign.solvers.model import Resolution

# Raised whenever the results of any model of a layout change, so that no stored solve is reused.
VERSION = 2


def placed_parts(assembly: Assembly) -> Assembly | None:
    """The assembly, if it has several parts or one that has been moved, and no metal region or imported solid."""
    first, *others = assembly.parts
    has_metal = any(isinstance(region.material, Conductor) for region in assembly.regions)
    is_imported = any(isinstance(region.solid, Imported) for region in assembly.regions)
    is_placed = others or first.pose != UNMOVED
    return assembly if is_placed and not has_metal and not is_imported else None


def interaction(
    model: str, assembly: Assembly, frequency: Array, *, plane: float | None = None, resolution: Resolution = "normal"
) -> Array:
    """(F, W, W), complex henries: the inductances of all windings as placed, less each part's own alone in open space.

    Args:
        model: "fe3d" meshes all cores together, and "ngsolve" the turns too. Any other name gives the quick model.
        assembly: The placed parts, whose envelopes may touch but not overlap.
        frequency: (F,), in hertz.
        plane: The height of the chassis.
        resolution: Of the model.
    """
    if model == "ngsolve":
        from emdesign.solvers import ngsolve

        return ngsolve.interaction(assembly, np.asarray(frequency, float), plane, resolution)
    if model == "fe3d":
        from emdesign.solvers.layout.fe3d.model import solve

        return solve(assembly, np.asarray(frequency, float), plane, resolution).inductance
    centres = np.array([[part.pose.centre for part in assembly.parts]])
    frames = np.array([[part.pose.frame for part in assembly.parts]])
    return interactions(assembly.parts, centres, frames, frequency, plane=plane, resolution=resolution)[0]


def interactions(
    parts: Sequence[Part],
    centres: Array,
    frames: Array,
    frequency: Array,
    *,
    plane: float | None = None,
    resolution: Resolution = "normal",
    permeability_shares: Sequence[float] | None = None,
) -> Array:
    """(n, F, W, W): the quick model's `interaction` for many placements of the same parts.

    Each part's field is solved once and kept, whatever its pose. Placements in which parts overlap give finite
    numbers that mean nothing.

    Args:
        parts: Their own poses are ignored.
        centres: (n, P, 3), as in `Pose`.
        frames: (n, P, 3, 3), as in `Pose`.
        frequency: (F,), in hertz.
        plane: The height of the chassis.
        resolution: Of the stored fields.
        permeability_shares: (P,), what their currents leave of the parts' permeabilities. By default all.
    """
    from emdesign.solvers.layout.coupling import coupled
    from emdesign.solvers.layout.stored import biased_field, stored_field

    unbiased = [stored_field(part.regions, part.windings, resolution) for part in parts]
    fields = list(map(biased_field, unbiased, permeability_shares or [1.0] * len(parts)))
    return coupled(fields, np.asarray(centres, float), np.asarray(frames, float), np.asarray(frequency, float), plane)


def capacitance_to_plane(assembly: Assembly, plane: float, *, varying: bool = False) -> Array:
    """(2W, 2W), nodal: what the chassis adds to the capacitance of a part that floats in open space.

    Winding w runs from node 2w to node 2w + 1, and its potential falls evenly from turn to turn. The matrix is positive
    semi-definite. A row's sum is that end's capacitance to earth, with a floating core's share. The entries beside the
    diagonal hold what the plane takes from the capacitance across and between the windings.

    Args:
        assembly: One placed part, whose axis is vertical or level.
        plane: The height of the chassis.
        varying: Whether many heights will be asked for. They are then interpolated from one solve an octave.
    """
    from emdesign.solvers.layout.chassis import added_capacitance

    (part,) = assembly.parts
    return added_capacitance(part, plane, varying)
