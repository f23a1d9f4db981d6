"""A part's capacitance to the chassis, from the charges on its wires and regions and their images.

The part is solved twice on one mesh: earthed through the plane, and floating in open space, as its own model has it.
The difference is what the plane adds. The large capacitances from turn to turn cancel in it, so a coarse mesh serves.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import EPSILON0
from emdesign.errors import BuildError, SolveError
from emdesign.geometries.assembly import Assembly, Part, Region, Winding
from emdesign.geometries.footprints import footprint
from emdesign.geometries.pose import UNMOVED, Vector
from emdesign.geometries.solids import Extruded, Prism, Rectangle, Revolved, built_in
from emdesign.materials.dielectric import COATING_OR_BOBBIN
from emdesign.numerics import lagrange_stencils
from emdesign.solvers.layout.charges import Charges
from emdesign.solvers.ring import choke_of

_CHORDS = (3, 16)  # of a quarter of a round turn: the fewest and the most
_CLOSE = 0.6  # in diameters of the wire: within this gap its charge crowds so much that it takes twice the lines
_SLACK = 0.999  # of the capacitance in open space: far from the plane, rounding may leave a little less
_NON_RECIPROCAL = 0.05  # of what the plane adds: the accuracy that is promised for it
_CUBIC = 4
_DIGITS = 12  # of a height in metres and of a direction: poses that agree so far share a solve

_charges = lru_cache(2)(Charges)  # Each holds a dense matrix of up to 650 MB.


def added_capacitance(part: Part, plane: float, varying: bool) -> Array:
    """(2W, 2W). The arguments are those of `capacitance_to_plane`."""
    lowest = min(box.bottom for box in footprint(Assembly((part,))))
    gap = round(lowest - plane, _DIGITS)
    if not gap > 0:
        raise BuildError("a part must lie above the chassis, and not touch it.")
    x, y, z = np.round(part.pose.rows[2], _DIGITS).tolist()
    to_lowest = round(part.pose.centre[2] - lowest, _DIGITS)
    gaps, weights = np.array([gap]), np.ones(1)
    if varying:
        octaves = math.floor(math.log2(gap)) + np.arange(-1.0, _CUBIC - 1)
        gaps, weights = 2**octaves, lagrange_stencils(octaves, np.array(math.log2(gap)), _CUBIC)[1]
    regions = _bare_regions(part)
    solved = [_added(regions, part.windings, (x, y, z), to_lowest, each) for each in gaps.tolist()]
    # It is positive semi-definite but for the errors of the mesh, and must be so for a circuit to be passive.
    values, vectors = np.linalg.eigh(np.tensordot(weights, solved, axes=1))
    return np.asarray(vectors * values.clip(0) @ vectors.T)


def _bare_regions(part: Part) -> tuple[Region[Any], ...]:
    """With a core grown until the air that is left drops the voltage of its coating, or of its bobbin's tube."""
    if choke := choke_of(Assembly((replace(part, pose=UNMOVED),))):
        return choke.uncoated.assembly.regions
    if not (tube := part.tube):
        return part.regions
    core, *others = part.regions
    growth = COATING_OR_BOBBIN.beyond_air(tube.width)
    solid = built_in(core.solid)
    if isinstance(solid, Revolved):
        leg = min(solid.rectangles, key=lambda each: each.outer)
        solid = Revolved((*solid.rectangles, Rectangle(leg.inner, leg.outer + growth, tube.bottom, tube.top)))
    else:
        prism = min(solid.prisms, key=lambda each: each.outline.reach)
        corners = np.array(prism.outline.corners)
        is_round = any(prism.outline.arcs)
        corners += growth * (corners / abs(corners) if is_round else np.sign(corners.real) + 1j * np.sign(corners.imag))
        grown = Prism(replace(prism.outline, corners=tuple(corners.tolist())), tube.bottom, tube.top, prism.bore)
        solid = Extruded((*solid.prisms, grown))
    return (replace(core, solid=solid), *others)


@lru_cache(256)
def _added(
    regions: tuple[Region[Any], ...], windings: tuple[Winding, ...], up: Vector, to_lowest: float, gap: float
) -> Array:
    """The plane is normal to `up` in the part's own frame, and lies `to_lowest` + `gap` below its origin."""
    # A chord of a turn that stands on its edge may fall short of it by an eighth of the gap.
    radius = max(winding.extent.outer for winding in windings) * math.hypot(*up[:2])
    chords = int(np.clip(math.ceil(math.pi / 2 * math.sqrt(radius / gap)), *_CHORDS))
    is_close = gap < _CLOSE * max(winding.conductor.width for winding in windings)
    charges = _charges(regions, windings, chords, 8 if is_close else 4)
    earthed = charges.above(np.array(up), to_lowest + gap)
    added = EPSILON0 * (earthed - charges.floating)
    # A plane can only add to the capacitance, and matching at points leaves reciprocity as a check.
    is_sound = earthed.sum() > _SLACK * charges.to_infinity > 0
    if not (is_sound and abs(added - added.T).max() < _NON_RECIPROCAL * added.sum()):
        raise SolveError("the capacitance to the chassis could not be solved: some of the part's gaps are too narrow.")
    return np.asarray(added + added.T) / 2
