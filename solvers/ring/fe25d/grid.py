"""The tensor grid about the ring's section, in s = ln r and z ≥ 0. Lengths are in units of the outer radius."""

import math
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import Choke
from emdesign.solvers.ring.fe25d.harmonics import AzimuthalHarmonics
from emdesign.solvers.splines import SplineAxis, gauss_points, graded
from emdesign.units import show

MOST_SLENDER = 10_000  # the core's size over its smallest feature
_DIGITS = 12  # places along a turn that agree so far differ only by rounding


@dataclass(frozen=True)
class GridFineness:
    first_cell: float  # at the core's faces, over the smallest feature
    growth: float  # from cell to cell
    far: float  # distance of the outer boundary, over the choke's size
    highest_harmonic: float  # over outer radius / the wire's distance from the core
    harmonic_growth: float  # from each solved harmonic to the next
    corner_points: int  # of each bend of a turn


RESOLUTIONS = {
    "coarse": GridFineness(
        first_cell=0.8, growth=4.0, far=8, highest_harmonic=2.0, harmonic_growth=2.0, corner_points=4
    ),
    "normal": GridFineness(
        first_cell=0.2, growth=2.7, far=16, highest_harmonic=3.5, harmonic_growth=1.55, corner_points=7
    ),
    "fine": GridFineness(
        first_cell=0.025, growth=2.0, far=40, highest_harmonic=5.0, harmonic_growth=1.3, corner_points=13
    ),
}


class TensorGrid:
    """Two pairs of axes for a `choke` at this `fineness`: `core` covers the section, and `space` everything.

    The splines on the core's surface have the axial numbers `columns`, and the radial numbers `core_rows` on the first
    pair and `space_rows` on the second.
    """

    def __init__(self, choke: Choke, fineness: GridFineness) -> None:
        self.unit = unit = choke.outer_radius
        smallest = min(choke.offset(), choke.section.width, choke.height)
        largest = max(unit, choke.height)
        if largest > MOST_SLENDER * smallest:
            raise BuildError(
                "the core's thickness, its height and core_clearance + wire_radius must each be at least "
                f"{show(largest / MOST_SLENDER, 'm')} to solve a ring of this size in harmonics."
            )
        highest = fineness.highest_harmonic * unit / choke.offset()
        self.harmonics = AzimuthalHarmonics(highest, fineness.harmonic_growth)
        radius, height = choke.envelope
        self.far = fineness.far * max(radius, height / 2) / unit

        first = fineness.first_cell * smallest / unit
        hole, radial, beyond = self._radial_breaks(choke, fineness, first)
        top = choke.height / 2 / unit
        axial = top - graded(top, first, fineness.growth)[::-1]
        above = top + graded(self.far - top, first, fineness.growth)
        self.core = SplineAxis(radial), SplineAxis(axial)
        self.space = SplineAxis.joined(hole, radial, beyond), SplineAxis.joined(axial, above)

        on_surface = np.ones([axis.size for axis in self.core], bool)
        on_surface[1:-1, :-1] = False
        self.core_rows, self.columns = np.nonzero(on_surface)
        # The hole's last spline is the core's first.
        self.space_rows = self.core_rows + SplineAxis(hole).size - 1

    def _radial_breaks(self, choke: Choke, fineness: GridFineness, first: float) -> tuple[Array, Array, Array]:
        """In s: within the hole, across the core and beyond it, graded from the `first` cell at each face."""
        growth = fineness.growth
        inner = choke.inner_radius / self.unit
        inner_face = math.log(inner)
        first_inside = min(first / inner, fineness.first_cell)

        # The grid ends as many times closer to the axis than the innermost wire as it reaches outwards, twice over.
        innermost_wire = 1 - choke.offset(choke.layers - 1) / choke.inner_radius
        depth = math.log(2 * fineness.far / innermost_wire)
        hole = inner_face - graded(depth, first_inside, growth)[::-1]

        half_width = -inner_face / 2
        inner_half = inner_face + graded(half_width, first_inside, growth)
        outer_half = -graded(half_width, first, growth)[::-1]
        beyond = np.log1p(graded(self.far - 1, first, growth))
        return hole, np.append(inner_half, outer_half[1:]), beyond

    def along(self, path: Array) -> tuple[Array, Array, Array, Array]:
        """Gauss points on a `path` (V, 2), the upper half of a turn in metres: their s, z, weights and segments."""
        r, z = path.T / self.unit
        arc = np.append(0, np.cumsum(np.hypot(np.diff(r), np.diff(z))))

        # The integrand is smooth between the path's vertices and the grid's lines across its straight parts.
        radial, axial = self.core
        radii = np.exp(radial.breaks)
        start_of_top = arc[np.argmin(abs(r - radii[0]))]
        on_top = start_of_top + radii - radii[0]
        on_outer_leg = arc[-1] - axial.breaks
        breaks = np.concatenate([arc, axial.breaks, on_top, on_outer_leg])
        places, weights = gauss_points(np.unique(breaks.round(_DIGITS)))

        segments = np.searchsorted(arc, places).clip(1, len(arc) - 1) - 1
        s = np.log(np.interp(places, arc, r))
        return s, np.interp(places, arc, z), weights, segments


def upper_half(outline: Array) -> Array:
    """The part z ≥ 0 of a turn's `outline` (V, 2), from the inner leg to the outer one."""
    # The vertex before the upper half and the one after it, raised to z = 0, are the middles of the legs.
    vertices = np.arange(-1, len(outline) // 2 + 1)
    return outline[vertices].clip(0)
