"""Where a solenoid's rod needs small cells.

The method of images holds for waves that are short against the rod's radius, the winding's length and its distance
from the rim. The grid takes all longer ones. `benchmarks/fe3d_accuracy.py` measures what that leaves of an error.
"""

import math
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import Solenoid
from emdesign.solvers import Resolution
from emdesign.solvers.fe2d.curves import divide
from emdesign.solvers.splines import graded

MOST_CELLS = 2500  # along the rod, counted at their size under the winding: about 1.2 GB
_MOST_COARSENING = 2.2  # of a longer rod's cells, which then still follow a wave round it
_CUTOFF = 2.0  # over the cell under the winding: three of them to a wavelength
_RIM_SHARE = 0.8  # of the last turn's distance from the rim, over which the field under it varies
# However short that is, or the winding, the cells follow no less than these shares of the rod's length or radius.
# That costs at most 0.3 % of the resistance, and keeps the cells to some hundreds unless the rod is slender.
_LENGTH_SHARE, _RADIUS_SHARE = 1 / 100, 1 / 3.5
_FRONT = 0.7  # times the side's cell: within a biased rod, the edge of the saturated part may lie anywhere
_SIDE_GROWTH = 0.3  # of the cells along the bare side, with their distance from the winding
_SAMPLES = 400  # of the cells' size, evenly along the rod and as many towards its rim and the winding's end


@dataclass(frozen=True)
class RodFineness:
    side: float  # the cell under the winding, over the scale on which the field varies
    rim: float  # the cell at the rim, where the field is singular, over the rod's radius or half its length
    growth: float  # from cell to cell, away from the rod's faces
    air_ratio: float  # the distance at which space ends, over the radius that encloses the rod and its winding
    end_harmonics: int  # round the rod beyond the helix's own, for its ends and leads
    foldings: float  # as in `orders_for`
    usual_orders: int


FINENESS: dict[Resolution, RodFineness] = {
    "coarse": RodFineness(side=0.4, rim=0.1, growth=2.8, air_ratio=30, end_harmonics=2, foldings=2.5, usual_orders=7),
    "normal": RodFineness(side=0.24, rim=0.03, growth=2.3, air_ratio=60, end_harmonics=3, foldings=4, usual_orders=16),
    "fine": RodFineness(side=0.145, rim=0.008, growth=1.8, air_ratio=100, end_harmonics=8, foldings=6, usual_orders=28),
}


@dataclass(frozen=True)
class RodGrid:
    """The breaks between cells. The rod and the grid are their own mirror images in z = 0."""

    radii: Array  # from the axis to the rod's side
    heights: Array  # from its lower end to its upper one
    air: Array  # distances from any of its faces, from 0
    cell: float  # the cell under the winding

    @property
    def cutoff(self) -> float:
        """The highest wavenumber that the cells follow."""
        return _CUTOFF / self.cell


def rod_grid(solenoid: Solenoid, fineness: RodFineness, is_biased: bool) -> RodGrid:
    """The grid for a rod, or `BuildError` if it is too slender.

    Args:
        solenoid: With a core.
        fineness: One of `FINENESS`.
        is_biased: Whether the rod may saturate.
    """
    radius, pitch = solenoid.core_radius, solenoid.pitch
    top = solenoid.core_length / 2
    winding_end = solenoid.turns_per_layer * pitch / 2
    depth = solenoid.coil_radius - radius  # from the wire's centre to the rod
    to_rim = math.hypot(depth, solenoid.core_overhang + pitch / 2)

    wanted_scale = min(radius, _RIM_SHARE * to_rim, 2 * (winding_end + depth))
    least_scale = min(_LENGTH_SHARE * solenoid.core_length, _RADIUS_SHARE * radius)
    scale = max(wanted_scale, least_scale)
    side = _affordable(fineness.side, solenoid.core_length / scale)
    cell = side * scale
    at_rim = min(fineness.rim * min(radius, top), cell / 2)
    longest = _FRONT * side * radius if is_biased else math.inf
    slope = math.log(fineness.growth)  # of the size against distance

    towards = np.geomspace(at_rim / 2, top, _SAMPLES)
    z = np.unique(np.r_[np.linspace(0, top, _SAMPLES), top - towards, winding_end + towards].clip(max=top))
    from_winding = np.maximum(z - winding_end - cell, 0)
    sizes = np.minimum(cell + _SIDE_GROWTH * from_winding, at_rim + slope * (top - z))
    upper = divide(z, sizes.clip(max=longest), np.array([0, top]))

    r = np.append(radius - np.geomspace(radius, at_rim / 2, _SAMPLES), radius)
    sizes = at_rim + slope * (radius - r)
    radii = divide(r, sizes.clip(max=longest), np.array([0, radius]))

    outer_radius, _ = solenoid.envelope
    air = graded(fineness.air_ratio * math.hypot(outer_radius, top), at_rim, fineness.growth)
    return RodGrid(radii, np.r_[-upper[:0:-1], upper], air, cell)


def _affordable(side: float, slenderness: float) -> float:
    """A cell's share `side` of the field's scale, or more on a rod that is `slenderness` times that scale long."""
    needed = slenderness / MOST_CELLS
    if needed > _MOST_COARSENING * side:
        raise BuildError(
            f"fe3d would need {round(slenderness / side):,} cells along so slender a core, "
            f"and its limit is {round(_MOST_COARSENING * MOST_CELLS):,}. Use fe2d."
        )
    return max(side, needed)
