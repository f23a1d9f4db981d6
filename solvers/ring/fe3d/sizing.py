"""Where a choke's ring needs small elements, and how many harmonics round it the mesh must take.

The factors below are empirical. With them, `benchmarks/fe3d_accuracy.py` stays within 1 % of `fe2.5d:fine`.
"""

from dataclasses import dataclass

from emdesign.arrays import Array
from emdesign.solvers import Resolution
from emdesign.solvers.fe3d.cores import PlacedCore
from emdesign.solvers.fe3d.plan import MOST_ELEMENTS, MeshPlan, SizeZone
from emdesign.solvers.ring.fe3d.source import RingSource

_PHASE_AT_RIM = 1.5  # a harmonic's number times the arc of a rim's elements, at most: four of them to a wavelength
_PHASE_ON_FACE = 1.5 * _PHASE_AT_RIM  # the same on a face, where the field is not singular
_SMALL_HOLE = 3  # the arcs round a hole may be so many times wider than those outside
# A slender section limits the elements. They measure at most the arc times these multiples of its sides.
_RIM_PER_LONG_SIDE, _RIM_PER_SHORT_SIDE = 3.5, 18
_CURVED_FACE_PER_SHORT_SIDE, _FLAT_FACE_PER_SHORT_SIDE = 30, 60
_FEWER_HARMONICS = 0.9  # the share that is kept at each try, while the mesh is too large


@dataclass(frozen=True)
class RingFineness:
    arc: float  # in radians, the most that an element at a rim spans
    growth: float  # as in `MeshPlan`
    air_ratio: float
    corner_points: int  # of a turn's polygon, on each bend
    tolerance: float  # of any inductance, from the harmonics that are left to the method of images


# Each has about three times the elements of the one before.
FINENESS: dict[Resolution, RingFineness] = {
    "coarse": RingFineness(arc=0.22, growth=0.5, air_ratio=6, corner_points=4, tolerance=0.015),
    "normal": RingFineness(arc=0.13, growth=0.35, air_ratio=10, corner_points=5, tolerance=0.003),
    "fine": RingFineness(arc=0.075, growth=0.24, air_ratio=20, corner_points=9, tolerance=0.0015),
}


def sized(core: PlacedCore, source: RingSource, air: Array, fineness: RingFineness) -> tuple[MeshPlan, int]:
    """The mesh, and the highest harmonic that it takes. Few turns of thin wire on a slender core need the most.

    Args:
        core: The ring.
        source: Of the windings on it.
        air: (W, W), the inductances of the windings in air.
        fineness: One of `FINENESS`.
    """
    least = round(_PHASE_AT_RIM / fineness.arc)
    highest = max(least, source.harmonics_to_mesh(air, fineness.tolerance))
    while highest > least and _mesh_plan(core, fineness, highest).elements > MOST_ELEMENTS:
        highest = max(least, int(_FEWER_HARMONICS * highest))
    plan = _mesh_plan(core, fineness, highest)
    return plan.affordable("Use fe2.5d for a single choke."), highest


def _mesh_plan(core: PlacedCore, fineness: RingFineness, highest: int) -> MeshPlan:
    section, arc = core.solid.extent, fineness.arc
    top = section.top
    short_side, long_side = sorted([section.height, section.width])
    face_arc = _PHASE_ON_FACE / highest
    rim_limit = arc * min(_RIM_PER_LONG_SIDE * long_side, _RIM_PER_SHORT_SIDE * short_side)
    curved_limit = arc * _CURVED_FACE_PER_SHORT_SIDE * short_side
    flat_limit = arc * _FLAT_FACE_PER_SHORT_SIDE * short_side

    on_flat_face = min(face_arc * section.outer, flat_limit)
    zones = [SizeZone(section.inner, section.outer, top, top, on_flat_face)]
    for radius in (section.inner, section.outer):
        scale = min(_SMALL_HOLE * radius, section.outer)
        at_rim = min(arc * scale, rim_limit)
        on_curved_face = min(face_arc * scale, curved_limit)
        zones.append(SizeZone(radius, radius, top, top, at_rim))
        zones.append(SizeZone(radius, radius, 0, top, on_curved_face))
    return MeshPlan([core], [zones], fineness.growth, fineness.air_ratio)
